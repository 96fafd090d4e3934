//! Finds a group's rows in system memory, as few evenly spaced patches as the views and the ring's end allow.

use std::ops::Range;

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_kernels::transfer::{Patch, Starts};
use gedae_primitives::ir::{AXES, Axis};

use crate::schedule::{Access, Group, Limits, Span, Tiling};

/// The indices of one value that a group holds: a line of elements in each lane.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    origin: [i64; AXES],
    line: Axis,
    element_step: i64,
    lane_axis: Axis,
    lane_step: i64,
    pub lanes: usize,
    /// The value's indices from one row to the next, along the tiling's lane axis.
    row_step: i64,
}

impl Footprint {
    pub fn new(tiling: &Tiling, group: &Group, span: Span) -> Self {
        let (line, lane_axis, mut origin) = (tiling.line, tiling.lane_axis, group.origin);
        origin[line.0] = span.first(origin[line.0]);
        let row_step = if lane_axis == line { span.first(tiling.row_length() as i64) - span.start } else { 1 };
        let across =
            Self { origin, line, element_step: 1, lane_axis, lane_step: row_step, lanes: group.rows, row_step };
        match tiling.lanes {
            Lanes::Across => across,
            Lanes::Along => Self { element_step: LANES as i64, lane_axis: line, lane_step: 1, lanes: LANES, ..across },
        }
    }

    pub fn index(&self, lane: usize, element: usize) -> [i64; AXES] {
        let mut index = self.origin;
        index[self.lane_axis.0] += lane as i64 * self.lane_step;
        index[self.line.0] += element as i64 * self.element_step;
        index
    }

    /// The patch that starts at `elements.start`, and how many of those elements it covers.
    fn patch<'s>(
        &self,
        access: &Access,
        limits: &Limits,
        elements: Range<usize>,
        starts: &'s mut [usize; LANES],
    ) -> (Patch<'s>, usize) {
        let along =
            |lane, most| access.run(limits, &self.index(lane, elements.start), self.line, self.element_step, most);
        let first = along(0, elements.len());
        let across = access.run(limits, &self.index(0, elements.start), self.lane_axis, self.lane_step, self.lanes);
        let mut patch = Patch {
            packing: access.packing,
            present: u16::MAX >> (LANES - self.lanes),
            starts: Starts::Even { first: across.start.unwrap_or(0), step: across.step },
            step: first.step,
            block_step: first.block_step,
        };
        if across.start.is_some() && across.count == self.lanes {
            // The region in which an access is linear is convex, so its corners speak for all lanes. Unless lanes and
            // elements move along one axis or one flat run, so does the first lane alone.
            let coupled = self.lane_axis == self.line || !access.windows.is_empty();
            return (patch, if coupled { along(self.lanes - 1, first.count).count } else { first.count });
        }
        let mut count = first.count;
        patch.present = 0;
        for (lane, start) in starts.iter_mut().enumerate().take(self.lanes) {
            let run = along(lane, count);
            count = run.count;
            if let Some(found) = run.start {
                // Lanes at different places in a blocked run, or in a repeat, part ways after one element.
                if patch.present != 0 && (patch.step, patch.block_step) != (run.step, run.block_step) {
                    count = 1;
                }
                patch =
                    Patch { present: patch.present | 1 << lane, step: run.step, block_step: run.block_step, ..patch };
                *start = found;
            }
        }
        (Patch { starts: Starts::Each(starts), ..patch }, count)
    }
}

/// One buffer's part in a stage: what is moved, and between which bounds.
#[derive(Clone, Copy)]
pub(super) struct Movement<'a> {
    pub access: &'a Access,
    pub limits: Limits<'a>,
    pub span: Span,
    pub elements: usize,
}

/// Follows one movement from group to group. Nearly always each of the next group's patches is the last one moved on
/// by a fixed distance, which spares working through the views again.
#[derive(Clone, Default)]
pub(super) struct Cursor {
    pieces: Vec<Piece>,
    /// The number and size of the group that would follow, and how many more could.
    next: usize,
    rows: usize,
    left: usize,
}

#[derive(Clone)]
struct Piece {
    elements: Range<usize>,
    /// If `starts` has any, they stand for the patch's own.
    patch: Patch<'static>,
    starts: Option<[usize; LANES]>,
    distance: isize,
}

impl Cursor {
    /// Rows in more pieces than this are worked out afresh each time.
    const MOST_PIECES: usize = 6;
    /// Looking further ahead than this saves nothing more.
    const FURTHEST: usize = 1 << 12;

    pub fn new() -> Self {
        Self { pieces: Vec::with_capacity(Self::MOST_PIECES), ..Self::default() }
    }

    /// Call this for each new block.
    pub fn forget(&mut self) {
        self.left = 0;
    }

    /// Visits the patches that cover the group's elements. `movement` is called only if they must be worked out.
    #[inline]
    pub fn patches<'a>(
        &mut self,
        tiling: &Tiling,
        movement: impl FnOnce() -> Movement<'a>,
        group: &Group,
        mut visit: impl FnMut(&Patch, Range<usize>),
    ) {
        let follows = self.left > 0 && group.continues && (group.number, group.rows) == (self.next, self.rows);
        (self.next, self.rows) = (group.number + 1, group.rows);
        if !follows {
            return self.find(tiling, &movement(), group, &mut visit);
        }
        self.left -= 1;
        for Piece { elements, patch, starts, distance } in &mut self.pieces {
            match (starts, &mut patch.starts) {
                (Some(starts), _) => {
                    starts.iter_mut().for_each(|start| *start = start.wrapping_add_signed(*distance));
                    visit(&Patch { starts: Starts::Each(starts), ..*patch }, elements.clone());
                }
                (None, Starts::Even { first, .. }) => {
                    *first = first.wrapping_add_signed(*distance);
                    visit(patch, elements.clone());
                }
                (None, Starts::Each(_)) => unreachable!("a piece owns its starts"),
            }
        }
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
        let is_last = tiling.lane_axis != Axis::TIME
            && group.origin[tiling.lane_axis.0] as usize + group.rows * tiling.pace(tiling.lane_axis)
                >= tiling.shape[tiling.lane_axis];
        let mut groups = if is_last { 1 } else { Self::FURTHEST };
        self.pieces.clear();
        while done < movement.elements {
            let (patch, length) =
                footprint.patch(movement.access, &movement.limits, done..movement.elements, &mut starts);
            let elements = done..done + length;
            visit(&patch, elements.clone());
            done = elements.end;
            if groups == 1 || self.pieces.len() == Self::MOST_PIECES {
                groups = 1;
                continue;
            }
            let (even, starts) = match patch.starts {
                Starts::Even { first, step } => (Starts::Even { first, step }, None),
                Starts::Each(starts) => (Starts::Even { first: 0, step: 0 }, Some(*starts)),
            };
            let mut distance = None;
            let lanes =
                (0..footprint.lanes).filter(|lane| starts.is_some() || *lane == 0 || lane + 1 == footprint.lanes);
            for (lane, element) in lanes.flat_map(|lane| [(lane, elements.start), (lane, elements.end - 1)]) {
                let (index, step) = (footprint.index(lane, element), footprint.row_step * group.rows as i64);
                let run = movement.access.run(&movement.limits, &index, tiling.lane_axis, step, groups);
                let even = run.start.is_none()
                    || run.block_step == run.step * LANES as isize && *distance.get_or_insert(run.step) == run.step;
                groups = if even { run.count } else { 1 };
            }
            let Patch { packing, present, step, block_step, .. } = patch;
            let patch = Patch { packing, present, starts: even, step, block_step };
            self.pieces.push(Piece { elements, patch, starts, distance: distance.unwrap_or(0) });
        }
        self.left = groups - 1;
    }
}
