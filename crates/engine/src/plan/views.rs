//! Folds a chain of views into one [`Access`] to the buffer at its end.

use gedae_primitives::ir::{AXES, Axis, IndexMap, Node, NodeId, Op, Program};

use super::slices::Slice;
use crate::schedule::{Access, Bound, BufferId, Layout, Route, Span, Window};

/// For each axis of a node, the axis of the stage that it lies along.
pub(super) type Axes = [Axis; AXES];

pub(super) const SAME_AXES: Axes = [Axis(0), Axis(1), Axis(2), Axis(3), Axis(4), Axis(5)];

/// The axes of the input of an [`Op::Permute`], given those of its result.
pub(super) fn through(axes: Axes, from: Axes) -> Axes {
    let mut input = axes;
    for (axis, origin) in from.iter().enumerate() {
        input[origin.0] = axes[axis];
    }
    input
}

pub(super) fn is_view(op: &Op) -> bool {
    matches!(op, Op::Permute { .. } | Op::Remap { .. } | Op::Regroup { .. } | Op::Feedback(_))
}

/// What a view looks at.
pub(super) fn viewed(node: &Node) -> NodeId {
    match node.op {
        Op::Feedback(target) => target.expect("elaboration closes every loop"),
        _ => node.inputs[0],
    }
}

/// If the view is its input's elements in their flat order, how many later it starts.
pub(super) fn flat_shift(program: &Program, id: NodeId) -> Option<i64> {
    let node = &program[id];
    match node.op {
        Op::Feedback(_) => Some(0),
        Op::Regroup { hop, offset } => (hop == node.shape.elements()).then_some(offset),
        Op::Remap { axis: Axis::TIME, map: IndexMap::Affine { mul: 1, add, div: 1 } } => {
            add.checked_mul(node.shape.elements() as i64)
        }
        Op::Permute { from } => {
            Axis::all().filter(|axis| node.shape[*axis] > 1).map(|axis| from[axis.0]).is_sorted().then_some(0)
        }
        _ => None,
    }
}

/// Whether every view from `top` down to `stored` keeps the flat order.
pub(super) fn is_flat(program: &Program, top: NodeId, stored: NodeId) -> bool {
    let mut views = std::iter::successors(Some(top), |id| (*id != stored).then(|| viewed(&program[*id])));
    views.all(|id| id == stored || flat_shift(program, id).is_some())
}

pub(super) fn bound(node: &Node, axis: Axis) -> Bound {
    match node.length {
        Some(length) if axis == Axis::TIME => Bound::Length(length),
        _ => Bound::Extent(node.shape[axis]),
    }
}

/// The views between a node and the stored one behind it.
#[derive(Clone, Debug)]
pub(super) struct Chain {
    pub stored: NodeId,
    /// One for each axis of the stage, with no stride yet.
    routes: [Route; AXES],
    /// The axes of the last node that the routes reach.
    axes: Axes,
    /// Set if that node is not `stored` but a flat run of its elements.
    flat: Option<Flat>,
}

#[derive(Clone, Debug)]
struct Flat {
    layout: Layout,
    reach: i64,
    shift: i64,
    windows: Vec<Window>,
}

impl Chain {
    /// Follows views from `top` until `is_stored`. If `flat`, `top` is read as a flat run too.
    pub fn new(
        program: &Program,
        top: NodeId,
        mut axes: Axes,
        flat: bool,
        is_stored: impl Fn(NodeId, usize) -> bool,
    ) -> Self {
        let mut routes: [Route; AXES] = std::array::from_fn(|axis| Route {
            axis: Axis(axis),
            bound: Bound::Extent(1),
            maps: Vec::new(),
            stride: 0,
            blocked: None,
        });
        Axis::all().for_each(|axis| routes[axes[axis.0].0].bound = bound(&program[top], axis));
        let (mut id, mut depth) = (top, 0);
        while !flat && !is_stored(id, depth) {
            let node = &program[id];
            match node.op {
                Op::Regroup { .. } => break,
                Op::Permute { from } => axes = through(axes, from),
                Op::Remap { axis, map } => routes[axes[axis.0].0].maps.push((map, bound(&program[viewed(node)], axis))),
                _ => {}
            }
            (id, depth) = (viewed(node), depth + 1);
        }
        if is_stored(id, depth) {
            return Self { stored: id, routes, axes, flat: None };
        }

        let parts = program[id].parts() as i64;
        let mut run = Flat {
            layout: super::layout::dense(&program[id]),
            reach: program[id].scalars() as i64,
            shift: 0,
            windows: Vec::new(),
        };
        if let Op::Regroup { hop, .. } = program[id].op {
            run.layout.strides[Axis::TIME.0] = hop * parts as usize;
        }
        while !is_stored(id, depth) {
            let offset = match program[id].op {
                Op::Regroup { offset, .. } => offset,
                _ => flat_shift(program, id).expect("other views are stored where they are read flat"),
            };
            // Positions are counted in the stored node, so each shift moves the windows of the nodes before it.
            run.shift += offset * parts;
            run.windows.iter_mut().for_each(|window| window.start += offset * parts);
            (id, depth) = (viewed(&program[id]), depth + 1);
            let length = program[id].length.expect("views of constants are tables");
            run.windows.push(Window { start: 0, length, token: program[id].scalars() as i64 });
        }
        Self { stored: id, routes, axes, flat: Some(run) }
    }

    /// The same for one index alone, if `slice` has one.
    pub fn at(mut self, slice: Option<Slice>) -> Self {
        if let Some(Slice { axis, index }) = slice {
            let route = &mut self.routes[axis.0];
            route.maps.insert(0, (IndexMap::shift(index), std::mem::replace(&mut route.bound, Bound::Extent(1))));
        }
        self
    }

    /// The stored node's axis that lies along this axis of the stage, unless the two are regrouped.
    pub fn stored_axis(&self, axis: Axis) -> Option<Axis> {
        Axis::all().find(|stored| self.axes[stored.0] == axis).filter(|_| self.flat.is_none())
    }

    /// Whether a view moves the indices along this axis of the stage.
    pub fn moves(&self, axis: Axis) -> bool {
        !self.routes[axis.0].maps.is_empty()
    }

    /// `ticks` is what the stage needs of the first view.
    pub fn access(&self, buffer: BufferId, stored: &Layout, ticks: Span) -> Access {
        let layout = self.flat.as_ref().map_or(stored, |flat| &flat.layout);
        let mut routes = self.routes.clone();
        for axis in Axis::all() {
            let route = &mut routes[self.axes[axis.0].0];
            route.stride = layout.strides[axis.0] as i64;
            route.blocked = (layout.blocked == Some(axis)).then_some(layout.packing.unit() as i64);
        }
        let matters = |route: &Route| route.bound != Bound::Extent(1) || !route.maps.is_empty();
        let pitch = stored.pitch() as i64;
        let (shift, reach, windows) =
            self.flat.clone().map_or((0, pitch, Vec::new()), |flat| (flat.shift, flat.reach, flat.windows));
        Access {
            buffer,
            packing: stored.packing,
            routes: routes.into_iter().filter(matters).collect(),
            shift,
            windows,
            ticks,
            reach,
            pitch,
        }
    }
}

/// The axis of a node that lies along the stage's `axis`.
pub(super) fn own_axis(axes: Axes, axis: Axis) -> Axis {
    Axis::all().find(|own| axes[own.0] == axis).expect("axes are a permutation")
}
