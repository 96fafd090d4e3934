//! The cache lines that a patch covers, as runs for the prefetch list.

use super::{Patch, Starts};
use crate::{LANES, Memory, Prefetch};

impl Patch<'_> {
    /// Adds the first `count` elements of each row to the prefetch list, in runs that are as long as can be. Where
    /// neither lanes nor elements lie close together, there are too many lines to be worth it.
    pub fn prefetch<const WRITABLE: bool>(&self, memory: Memory<WRITABLE>, count: usize, prefetch: &mut Prefetch) {
        let lines = &mut Lines { memory, prefetch };
        if self.present == 0 || count == 0 {
            return;
        }
        if self.lanes_adjoin() {
            // Where vectors straddle lines, the group before this one has had the first.
            lines.spaced(self.start(0) + LANES - 1, self.packing.parts(), self.step, count);
        } else if !self.is_unblocked() {
            self.prefetch_blocks(lines, count);
        } else if self.step.unsigned_abs() >= LANES
            && let Some((lanes, step)) = self.even_lanes()
            && step.unsigned_abs() <= LANES
        {
            let start = self.start(if step < 0 { lanes.end - 1 } else { lanes.start });
            let span = (lanes.len() - 1) * step.unsigned_abs() + (self.packing.parts() - 1) * self.packing.imag() + 1;
            lines.stretches(start, span, self.step, count);
        } else if self.step.unsigned_abs() <= 2 * LANES {
            self.prefetch_rows(lines, count);
        }
    }

    fn prefetch_blocks<const WRITABLE: bool>(&self, lines: &mut Lines<WRITABLE>, count: usize) {
        let (parts, blocks) = (self.packing.parts(), count.div_ceil(LANES));
        match self.starts {
            Starts::Even { step, .. } if self.has(LANES - 1) => {
                (0..blocks).for_each(|block| lines.spaced(self.offset(0, block * LANES), parts, step, LANES));
            }
            _ => self.lanes().for_each(|lane| lines.spaced(self.start(lane), parts, self.block_step, blocks)),
        }
    }

    /// For rows whose elements lie close together.
    fn prefetch_rows<const WRITABLE: bool>(&self, lines: &mut Lines<WRITABLE>, count: usize) {
        let span = (count - 1) * self.step.unsigned_abs() + self.packing.unit();
        let start = |lane| self.offset(lane, if self.step < 0 { count - 1 } else { 0 });
        match self.starts {
            Starts::Even { step, .. } => lines.stretches(start(0), span, step, self.present.bit_width() as usize),
            Starts::Each(_) => self.lanes().for_each(|lane| lines.stretch(start(lane), span)),
        }
    }
}

/// Adds lines of one memory to the list. Places and distances count numbers.
struct Lines<'a, const WRITABLE: bool> {
    memory: Memory<'a, WRITABLE>,
    prefetch: &'a mut Prefetch,
}

impl<const WRITABLE: bool> Lines<'_, WRITABLE> {
    /// One line or two at each of `count` places.
    #[inline]
    fn spaced(&mut self, start: usize, lines: usize, step: isize, count: usize) {
        self.prefetch.add(self.memory.address(start), lines, step * size_of::<f32>() as isize, count, WRITABLE);
    }

    /// A stretch that starts in the middle of a line may reach into one more.
    fn covering(&self, start: usize, span: usize) -> usize {
        (self.memory.address(start) / size_of::<f32>() % LANES + span).div_ceil(LANES)
    }

    fn stretch(&mut self, start: usize, span: usize) {
        self.spaced(start, 1, LANES as isize, self.covering(start, span));
    }

    /// `count` stretches that are `step` apart.
    fn stretches(&mut self, start: usize, span: usize, step: isize, count: usize) {
        let nth = |number: usize| start.wrapping_add_signed(number as isize * step);
        if step.unsigned_abs() <= span + LANES {
            self.stretch(nth(if step < 0 { count - 1 } else { 0 }), span + (count - 1) * step.unsigned_abs());
        } else if 2 * span < count * LANES {
            (0..self.covering(start, span)).for_each(|line| self.spaced(start + line * LANES, 1, step, count));
        } else {
            (0..count).for_each(|number| self.stretch(nth(number), span));
        }
    }
}
