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
}

impl Footprint {
    pub fn new(tiling: &Tiling, group: &Group, span: Span) -> Self {
        let (line, lane_axis, mut origin) = (tiling.line, tiling.lane_axis, group.origin);
        origin[line.0] = span.first(origin[line.0]);
        let row_step = if lane_axis == line { span.first(tiling.row_length() as i64) - span.start } else { 1 };
        let across = Self { origin, line, element_step: 1, lane_axis, lane_step: row_step, lanes: group.rows };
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

    /// The corners of a patch that settle how far it can move along `axis`. Unless a regrouping ties the axes together,
    /// corners that differ only along the others say the same.
    pub fn corners(
        &self,
        access: &Access,
        patch: &Patch,
        elements: &Range<usize>,
        axis: Axis,
    ) -> impl Iterator<Item = [i64; AXES]> {
        let matters = |own: Axis| own == axis || !access.windows.is_empty();
        let last = self.lanes - 1;
        let lanes = match patch.starts {
            _ if !matters(self.lane_axis) && patch.present != 0 => patch.present.isolate_lowest_one(),
            Starts::Even { .. } => 1 | 1 << last,
            Starts::Each(_) => u16::MAX,
        };
        let ends = [elements.start, elements.end - 1].into_iter().take(1 + usize::from(matters(self.line)));
        let lanes = (0..=last).filter(move |lane| lanes >> lane & 1 == 1);
        lanes.flat_map(move |lane| ends.clone().map(move |element| self.index(lane, element)))
    }

    /// The patch that starts at `elements.start`, and how many of those elements it covers.
    pub fn patch<'s>(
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
        // The region in which an access is linear is convex, so its corners speak for all lanes. Unless lanes and
        // elements move along one axis or one flat run, so does the first lane alone.
        let coupled = self.lane_axis == self.line || !access.windows.is_empty();
        if across.start.is_some() && across.count == self.lanes {
            return (patch, if coupled { along(self.lanes - 1, first.count).count } else { first.count });
        }
        let mut count = first.count;
        patch.present = 0;
        if across.count == self.lanes && !coupled {
            return (patch, count);
        }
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
