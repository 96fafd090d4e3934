//! Views of one index along a short axis, such as the antennas that a sum reads one by one.
//!
//! A stage can compute what such a view looks at for that index alone. It then does its work once for each index, and
//! only what it makes of them all goes to system memory.

use gedae_kernels::LANES;
use gedae_primitives::ir::{Axis, IndexMap, NodeId, Op, Program};

/// The most copies of its work that a stage should have.
const LONGEST_AXIS: usize = 16;

/// One index along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slice {
    pub axis: Axis,
    pub index: i64,
}

/// What the node takes of its input, if it is such a view. Vectors must still lie together within the slice.
pub(super) fn slice_of(program: &Program, id: NodeId) -> Option<Slice> {
    let node = &program[id];
    let Op::Remap { axis, map: IndexMap::Affine { add: index, div: 1, .. } } = node.op else { return None };
    let shape = program[node.inputs[0]].shape;
    let is_one = axis != Axis::TIME && node.shape[axis] == 1 && (0..shape[axis] as i64).contains(&index);
    (is_one && (2..=LONGEST_AXIS).contains(&shape[axis]) && shape.stride(axis) >= LANES)
        .then_some(Slice { axis, index })
}

/// Whether a stage whose rows lie along `line` of the slice's input can hold a row for each index in `budget` bytes, and
/// still has rows enough to fill its lanes.
pub(super) fn can_unroll(program: &Program, id: NodeId, line: Option<Axis>, budget: usize) -> bool {
    slice_of(program, id).is_some_and(|Slice { axis, .. }| {
        let shape = program[program[id].inputs[0]].shape;
        let held = shape[axis] * line.map_or(1, |line| shape[line]);
        line.is_none_or(|line| line != axis && line != Axis::TIME)
            && held * 2 * LANES * size_of::<f32>() <= budget / 2
            && shape.elements() / held >= LANES
    })
}

/// For each elementwise node that reads such views, the line of what they look at, if a stage along it could unroll them.
pub(super) fn lines_beneath(program: &Program, lines: &[Option<Axis>], budget: usize) -> Vec<Option<Axis>> {
    let mut beneath: Vec<Option<Axis>> = Vec::with_capacity(program.len());
    for id in program.ids() {
        let inputs = &program[id].inputs;
        beneath.push(match program[id].op {
            Op::Map(_) => inputs.iter().find_map(|input| beneath[input.0]),
            Op::Remap { .. } => lines[inputs[0].0].filter(|line| can_unroll(program, id, Some(*line), budget)),
            _ => None,
        });
    }
    beneath
}
