//! Lays out a buffer for the stage that reads it. A corner turn is nothing more than this choice.

use gedae_kernels::LANES;
use gedae_kernels::transfer::Packing;
use gedae_primitives::ir::{AXES, Axis, Node};

use crate::schedule::Layout;

/// Rows a multiple of this many `f32`s apart soon come back to the same cache sets.
const CROWDED: usize = 256;

/// How a reader would like a node's axes to lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wish {
    COrder,
    /// With this axis contiguous.
    Innermost(Axis),
    /// As the local store holds it: runs of `lanes` together, one after another along `line`.
    Blocked {
        lanes: Axis,
        line: Axis,
    },
}

pub(super) fn dense(node: &Node) -> Layout {
    let strides = std::array::from_fn(|axis| node.shape.stride(Axis(axis)) * node.parts());
    Layout { packing: if node.complex { Packing::Interleaved } else { Packing::Real }, strides, blocked: None }
}

pub(super) fn layout(node: &Node, wish: Wish) -> Layout {
    let (inner, blocked) = match wish {
        Wish::COrder => return dense(node),
        Wish::Innermost(axis) => (vec![axis], None),
        Wish::Blocked { lanes, line } => (vec![line, lanes], Some(lanes)),
    };
    let mut layout = Layout { strides: [0; AXES], blocked, ..dense(node) };
    let mut stride = node.parts();
    if blocked.is_some() {
        stride *= LANES;
        layout.packing = if node.complex { Packing::Planar } else { Packing::Real };
    }
    let outer = Axis::all().rev().filter(|axis| !inner.contains(axis));
    for (position, axis) in inner.iter().copied().chain(outer).enumerate() {
        if position == 1 && stride > 4 * LANES {
            stride = stride.next_multiple_of(LANES);
            stride += if stride.is_multiple_of(CROWDED) { 2 * LANES } else { 0 };
        }
        layout.strides[axis.0] = stride;
        stride *= node.shape[axis].div_ceil(if blocked == Some(axis) { LANES } else { 1 });
    }
    layout
}
