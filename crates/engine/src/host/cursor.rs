//! Follows a get or a put from group to group. Nearly always a group's patches are those of an earlier one, moved on by
//! a fixed distance for each step through the batch, which spares working through the views again.

use std::ops::Range;

use gedae_kernels::LANES;
use gedae_kernels::transfer::{Patch, Starts};
use gedae_primitives::ir::{AXES, Axis};

use super::patches::Footprint;
use crate::schedule::{Access, Group, Limits, Span, Tiling};

/// One buffer's part in a stage: what is moved, and between which bounds.
#[derive(Clone, Copy)]
pub(super) struct Movement<'a> {
    pub access: &'a Access,
    pub limits: Limits<'a>,
    pub span: Span,
    pub elements: usize,
    /// The tick at which the block ends.
    pub end: u64,
}

#[derive(Clone, Default)]
pub(super) struct Cursor {
    /// The patches of the group that starts at `anchor` and has `rows` rows. No group has none.
    pieces: Vec<Piece>,
    anchor: [i64; AXES],
    rows: usize,
    /// The pieces serve groups that start fewer than this many indices further on.
    reach: [u64; AXES],
    /// The two axes along which they can move, each with the indices in one step.
    ways: [(usize, u64); 2],
}

#[derive(Clone)]
struct Piece {
    elements: Range<usize>,
    /// If `starts` has any, they stand for the patch's own.
    patch: Patch<'static>,
    starts: Option<[usize; LANES]>,
    /// For one step each way.
    distances: [isize; 2],
}

impl Cursor {
    /// Rows in more pieces than this are worked out afresh each time.
    const MOST_PIECES: usize = 6;

    pub fn new() -> Self {
        Self { pieces: Vec::with_capacity(Self::MOST_PIECES), ..Self::default() }
    }

    /// Call this for each new block.
    pub fn forget(&mut self) {
        self.rows = 0;
    }

    /// Visits the patches that cover the group's elements. `movement` is called only if they must be worked out.
    #[inline(always)]
    pub fn patches<'a>(
        &mut self,
        tiling: &Tiling,
        movement: impl FnOnce() -> Movement<'a>,
        group: &Group,
        mut visit: impl FnMut(&Patch, Range<usize>),
    ) {
        let Some(steps) = self.steps_to(group) else { return self.find(tiling, &movement(), group, &mut visit) };
        for Piece { elements, patch, starts, distances } in &self.pieces {
            let distance = steps[0] * distances[0] + steps[1] * distances[1];
            let moved;
            let starts = match (starts, patch.starts) {
                (Some(starts), _) => {
                    moved = starts.map(|start| start.wrapping_add_signed(distance));
                    Starts::Each(&moved)
                }
                (None, Starts::Even { first, step }) => {
                    Starts::Even { first: first.wrapping_add_signed(distance), step }
                }
                (None, Starts::Each(_)) => unreachable!("a piece owns its starts"),
            };
            visit(&Patch { starts, ..*patch }, elements.clone());
        }
    }

    /// How many steps each way lead from the anchor to the group, if the pieces serve it.
    #[inline(always)]
    fn steps_to(&self, group: &Group) -> Option<[isize; 2]> {
        let further = |axis: usize| group.origin[axis].wrapping_sub(self.anchor[axis]) as u64;
        if group.rows != self.rows || (0..AXES).any(|axis| further(axis) >= self.reach[axis]) {
            return None;
        }
        let steps = |(axis, size): (usize, u64)| match (further(axis), size) {
            (indices @ 0, _) | (indices, 1) => Some(indices as isize),
            (indices, size) => indices.is_multiple_of(size).then(|| (indices / size) as isize),
        };
        Some([steps(self.ways[0])?, steps(self.ways[1])?])
    }

    #[inline(never)]
    fn find(
        &mut self,
        tiling: &Tiling,
        movement: &Movement,
        group: &Group,
        visit: &mut dyn FnMut(&Patch, Range<usize>),
    ) {
        let (footprint, mut done, mut starts) = (Footprint::new(tiling, group, movement.span), 0, [0; LANES]);
        let mut ways = Way::both(tiling, movement, group);
        self.pieces.clear();
        (self.anchor, self.rows) = (group.origin, group.rows);
        while done < movement.elements {
            let (patch, length) =
                footprint.patch(movement.access, &movement.limits, done..movement.elements, &mut starts);
            let elements = done..done + length;
            visit(&patch, elements.clone());
            done = elements.end;
            if self.pieces.len() == Self::MOST_PIECES {
                self.forget();
                continue;
            }
            let (even, starts) = match patch.starts {
                Starts::Even { first, step } => (Starts::Even { first, step }, None),
                Starts::Each(starts) => (Starts::Even { first: 0, step: 0 }, Some(*starts)),
            };
            let corners = |axis| footprint.corners(movement.access, &patch, &elements, axis);
            let distances = ways.each_mut().map(|way| way.distance(tiling, movement, corners(way.axis)));
            let Patch { packing, present, step, block_step, .. } = patch;
            let patch = Patch { packing, present, starts: even, step, block_step };
            self.pieces.push(Piece { elements, patch, starts, distances });
        }
        self.reach = [1; AXES];
        self.ways = ways.map(|Way { axis, size, groups }| {
            self.reach[axis.0] = (size * (groups - 1) + 1) as u64;
            (axis.0, size as u64)
        });
    }
}

/// Evenly spaced groups along one axis of the batch.
struct Way {
    axis: Axis,
    /// The root's indices from one to the next.
    size: usize,
    groups: usize,
}

impl Way {
    /// The groups that follow along the lane axis, and along the innermost other axis of the batch.
    fn both(tiling: &Tiling, movement: &Movement, group: &Group) -> [Self; 2] {
        let along = |axis: Axis, rows: usize| {
            let size = rows * tiling.pace(axis);
            let end = if axis == Axis::TIME { movement.end as usize * tiling.per_tick } else { tiling.shape[axis] };
            Self { axis, size, groups: end.saturating_sub(group.origin[axis.0] as usize).div_ceil(size).max(1) }
        };
        let lanes = tiling.lane_axis;
        let moves = |axis: &Axis| *axis != lanes && (*axis == Axis::TIME || tiling.count(*axis, 1) > 1);
        // Without a regrouping each axis has bounds of its own, so two ways that are even span a plane that is.
        let comes_again = lanes == Axis::TIME || group.origin[lanes.0] == 0 || group.rows < tiling.width();
        let repeats = movement.access.windows.is_empty() && comes_again;
        let outer = Axis::all().rev().find(moves).filter(|_| repeats);
        let nowhere = Self { axis: if lanes == Axis::TIME { Axis::LAST } else { Axis::TIME }, size: 1, groups: 1 };
        [along(lanes, group.rows), outer.map_or(nowhere, |axis| along(axis, 1))]
    }

    /// How far a patch with these corners moves at each step. Keeps only the groups over which that holds.
    fn distance(&mut self, tiling: &Tiling, movement: &Movement, corners: impl Iterator<Item = [i64; AXES]>) -> isize {
        let (span, size, mut distance) = (movement.span, self.size as i64, None);
        let step = if self.axis == tiling.line { span.first(size) - span.start } else { size };
        for corner in corners {
            if self.groups == 1 {
                break;
            }
            let run = movement.access.run(&movement.limits, &corner, self.axis, step, self.groups);
            let even = run.start.is_none()
                || run.block_step == run.step * LANES as isize && *distance.get_or_insert(run.step) == run.step;
            self.groups = if even { run.count } else { 1 };
        }
        distance.unwrap_or(0)
    }
}
