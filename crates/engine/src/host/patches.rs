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

/// Follows one movement from group to group. Nearly always the next patch is the last one moved on by a fixed distance,
/// which spares working through the views again.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor(Option<Stride>);

#[derive(Clone, Copy)]
struct Stride {
    patch: Patch<'static>,
    group: Group,
    distance: isize,
    /// How many more groups follow at that distance.
    left: usize,
}

impl Cursor {
    /// The evenly spaced patch that covers all of the group's elements, if one does.
    #[inline]
    pub fn whole(&mut self, tiling: &Tiling, movement: &Movement, group: &Group) -> Option<&Patch<'static>> {
        let follows = self.0.as_mut().is_some_and(|stride| {
            stride.group.origin[tiling.lane_axis.0] += (group.rows * tiling.pace(tiling.lane_axis)) as i64;
            if let Starts::Even { first, .. } = &mut stride.patch.starts {
                *first = first.wrapping_add_signed(stride.distance);
            }
            let left = stride.left.checked_sub(1).inspect(|left| stride.left = *left);
            let moved =
                stride.group.origin.iter().zip(group.origin).fold(0, |any, (expected, found)| any | expected ^ found);
            left.is_some() && moved == 0 && stride.group.rows == group.rows
        });
        if !follows {
            self.0 = Stride::find(tiling, movement, group);
        }
        self.0.as_ref().map(|stride| &stride.patch)
    }

    /// Visits the patches that cover the group's elements.
    #[inline]
    pub fn patches(
        &mut self,
        tiling: &Tiling,
        movement: &Movement,
        group: &Group,
        mut visit: impl FnMut(&Patch, Range<usize>),
    ) {
        if let Some(patch) = self.whole(tiling, movement, group) {
            return visit(patch, 0..movement.elements);
        }
        let (footprint, mut done, mut starts) = (Footprint::new(tiling, group, movement.span), 0, [0; LANES]);
        while done < movement.elements {
            let (patch, length) =
                footprint.patch(movement.access, &movement.limits, done..movement.elements, &mut starts);
            visit(&patch, done..done + length);
            done += length;
        }
    }
}

impl Stride {
    /// Looking further ahead than this saves nothing more.
    const FURTHEST: usize = 1 << 12;

    fn find(tiling: &Tiling, Movement { access, limits, span, elements }: &Movement, group: &Group) -> Option<Self> {
        let footprint = Footprint::new(tiling, group, *span);
        let starts = &mut [0; LANES];
        let (Patch { packing, present, starts: Starts::Even { first, step: lane_step }, step, block_step }, covered) =
            footprint.patch(access, limits, 0..*elements, starts)
        else {
            return None;
        };
        if covered < *elements {
            return None;
        }
        let patch = Patch { packing, present, starts: Starts::Even { first, step: lane_step }, step, block_step };
        let mut stride = Self { patch, group: *group, distance: 0, left: 0 };
        let is_last = tiling.lane_axis != Axis::TIME
            && group.origin[tiling.lane_axis.0] as usize + group.rows * tiling.pace(tiling.lane_axis)
                >= tiling.shape[tiling.lane_axis];
        if !is_last {
            let (last_lane, step) = (footprint.lanes - 1, footprint.row_step * group.rows as i64);
            let mut count = Self::FURTHEST;
            for (lane, element) in [(0, 0), (last_lane, 0), (0, elements - 1), (last_lane, elements - 1)] {
                let run = access.run(limits, &footprint.index(lane, element), tiling.lane_axis, step, count);
                (count, stride.distance) =
                    (if run.block_step == run.step * LANES as isize { run.count } else { 1 }, run.step);
            }
            stride.left = count - 1;
        }
        Some(stride)
    }
}
