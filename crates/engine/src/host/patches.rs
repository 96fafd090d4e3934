//! Finds a group's rows in system memory, as few evenly spaced patches as the views and the ring's end allow.

use std::ops::Range;

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_kernels::transfer::Patch;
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
        let (line, mut origin) = (tiling.line, group.origin);
        origin[line.0] = span.first(origin[line.0]);
        match tiling.lanes {
            Lanes::Along => {
                Self { origin, line, element_step: LANES as i64, lane_axis: line, lane_step: 1, lanes: LANES }
            }
            Lanes::Across => {
                let lane_step =
                    if tiling.lane_axis == line { span.first(tiling.row_length() as i64) - span.start } else { 1 };
                Self { origin, line, element_step: 1, lane_axis: tiling.lane_axis, lane_step, lanes: group.rows }
            }
        }
    }

    pub fn index(&self, lane: usize, element: usize) -> [i64; AXES] {
        let mut index = self.origin;
        index[self.lane_axis.0] += lane as i64 * self.lane_step;
        index[self.line.0] += element as i64 * self.element_step;
        index
    }

    /// The patch that starts at `elements.start`, and how many of those elements it covers.
    pub fn patch(&self, access: &Access, limits: &Limits, elements: Range<usize>) -> (Patch, usize) {
        let along =
            |lane, most| access.run(limits, &self.index(lane, elements.start), self.line, self.element_step, most);
        let first = along(0, elements.len());
        let mut patch = Patch {
            packing: access.packing,
            present: 0,
            starts: [0; LANES],
            step: first.step,
            block_step: first.block_step,
        };
        let across = access.run(limits, &self.index(0, elements.start), self.lane_axis, self.lane_step, self.lanes);
        if let Some(start) = across.start.filter(|_| across.count == self.lanes) {
            // The region in which an access is linear is convex, so its corners speak for all lanes. Unless lanes and
            // elements move along one axis or one flat run, so does the first lane alone.
            let coupled = self.lane_axis == self.line || !access.windows.is_empty();
            patch.present = u16::MAX >> (LANES - self.lanes);
            patch.starts = std::array::from_fn(|lane| start.wrapping_add_signed(lane as isize * across.step));
            return (patch, if coupled { along(self.lanes - 1, first.count).count } else { first.count });
        }
        let mut count = first.count;
        for lane in 0..self.lanes {
            let run = along(lane, count);
            count = run.count;
            if let Some(start) = run.start {
                // Lanes at different places in a blocked run, or in a repeat, part ways after one element.
                if patch.present != 0 && (patch.step, patch.block_step) != (run.step, run.block_step) {
                    count = 1;
                }
                patch =
                    Patch { present: patch.present | 1 << lane, step: run.step, block_step: run.block_step, ..patch };
                patch.starts[lane] = start;
            }
        }
        (patch, count)
    }

    /// Visits the patches that cover `count` elements.
    pub fn patches(&self, access: &Access, limits: &Limits, count: usize, mut visit: impl FnMut(&Patch, Range<usize>)) {
        let mut done = 0;
        while done < count {
            let (patch, length) = self.patch(access, limits, done..count);
            visit(&patch, done..done + length);
            done += length;
        }
    }
}
