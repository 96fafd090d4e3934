//! What computing takes on a target.

use gedae_primitives::ir::{Function, Node, Op, Program};

use super::Routines;
use super::footprint::Line;

/// The nanoseconds and floating-point operations that a line of `node` takes. Each op costs as much as the published
/// routine that is most like it, scaled by its work.
pub(super) fn cost(program: &Program, node: &Node, line: Line, routines: &Routines) -> (f64, f64) {
    const SERIES_FLOPS: f64 = 20.0;
    let (elements, parts) = (line.elements as f64, node.parts() as f64);
    let second = || program[node.inputs[1]].shape;
    let fft_flops = |points: f64| 5.0 * points * points.log2();
    // Loops that only stream through the local store go at the real multiply's pace, and dense ones at the FFT's.
    let streaming = |flops: f64| (routines.real_multiply.linear_ns(elements) * flops / 2.0, elements * flops);
    let dense =
        |flops: f64| (routines.fft.ns(1024.0, fft_flops) / fft_flops(1024.0) * elements * flops, elements * flops);
    match &node.op {
        Op::Fft { .. } => (routines.fft.ns(elements, fft_flops), fft_flops(elements)),
        Op::Map(Function::Multiply) if node.inputs.iter().all(|&input| program[input].complex) => {
            (routines.complex_multiply.linear_ns(elements), 6.0 * elements)
        }
        Op::Map(function) => match function {
            Function::Identity | Function::Literal(_) => (0.0, 0.0),
            Function::Cis | Function::Pow | Function::Atan2 | Function::Tan => dense(2.0 * SERIES_FLOPS),
            Function::Sin | Function::Cos | Function::Asin | Function::Acos | Function::Uniform { .. } => {
                dense(SERIES_FLOPS)
            }
            Function::Exp | Function::Log | Function::Log2 | Function::Log10 | Function::Decibels => {
                dense(SERIES_FLOPS)
            }
            Function::Power | Function::Hypot | Function::Sqrt | Function::Divide | Function::Modulo => streaming(3.0),
            _ => streaming(parts),
        },
        Op::Fir { up, .. } => dense(2.0 * parts * second().elements() as f64 / *up as f64),
        Op::Matrix { .. } => dense(2.0 * parts * program[node.inputs[1]].scalars() as f64 / elements),
        Op::Interpolate { taps, .. } => dense((2.0 * parts + SERIES_FLOPS) * *taps as f64),
        Op::Mix => (2.0 * routines.complex_multiply.linear_ns(elements), 12.0 * elements),
        Op::Reduce { window, .. } => streaming(parts * *window as f64),
        Op::Scan { .. } if node.inputs.len() > 1 => streaming(1.5 * parts * second().elements() as f64),
        Op::Scan { .. } | Op::Index(_) => streaming(parts),
        // Nothing is known of a user's kernel.
        Op::Rows { .. } => dense(SERIES_FLOPS),
        _ => (0.0, 0.0),
    }
}
