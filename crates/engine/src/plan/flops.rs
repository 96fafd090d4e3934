//! Floating-point operations by the usual conventions: `5 n log2 n` for a transform, and 6 for a complex product.

use gedae_primitives::ir::{Function, NodeId, Op, Program, Scan};

/// For each element of the node's result.
pub(super) fn per_element(program: &Program, id: NodeId) -> f64 {
    let node = &program[id];
    let parts = node.parts() as f64;
    let coefficients = || program[node.inputs[1]].shape.elements() as f64;
    match node.op {
        Op::Map(Function::Identity | Function::Real | Function::Imag | Function::Complex | Function::Literal(_)) => 0.0,
        Op::Map(Function::Multiply) if node.inputs.iter().all(|input| program[*input].complex) => 6.0,
        Op::Map(Function::Power) => 3.0,
        Op::Map(_) => parts,
        Op::Fft { axis, .. } => 5.0 * (node.shape[axis] as f64).log2(),
        Op::Fir { up, .. } => 2.0 * parts * coefficients() / up as f64,
        Op::Reduce { window, .. } => parts * window as f64,
        Op::Scan { scan: Scan::Biquads, .. } => 9.0 * parts * coefficients() / 6.0,
        Op::Scan { .. } => parts,
        Op::Mix => 6.0,
        Op::Matrix { axis } => {
            2.0 * parts * program[node.inputs[1]].parts() as f64 * program[node.inputs[0]].shape[axis] as f64
        }
        Op::Interpolate { taps, .. } => 2.0 * parts * taps as f64,
        _ => 0.0,
    }
}
