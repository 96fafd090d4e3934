//! Rows of system memory, one for each lane.

use std::ops::Range;

use crate::memory::Bundle;
use crate::{LANES, Memory};

/// How system memory holds one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Real,
    /// The imaginary part follows the real part.
    Interleaved,
    /// The imaginary part is [`LANES`] numbers after the real part.
    Planar,
}

impl Packing {
    /// Numbers in a value.
    pub fn parts(self) -> usize {
        if self == Self::Real { 1 } else { 2 }
    }

    /// The distance between values that are neighbours.
    pub fn unit(self) -> usize {
        if self == Self::Interleaved { 2 } else { 1 }
    }

    pub(super) fn imag(self) -> usize {
        if self == Self::Planar { LANES } else { 1 }
    }
}

/// Where each lane's row starts.
#[derive(Clone, Copy, Debug)]
pub enum Starts<'a> {
    Even { first: usize, step: isize },
    Each(&'a [usize; LANES]),
}

/// A row of system memory for each lane.
#[derive(Clone, Copy, Debug)]
pub struct Patch<'a> {
    pub packing: Packing,
    /// Bit `n` is set if lane `n` has a row. A get gives the others zeros; a put skips them.
    pub present: u16,
    pub starts: Starts<'a>,
    /// The distance between a row's elements.
    pub step: isize,
    /// The distance between a row's blocks of 16 elements: `16 * step`, unless the memory is blocked along the row,
    /// which interleaved memory cannot be.
    pub block_step: isize,
}

impl Patch<'_> {
    /// Whether the lanes of each element form one stretch of memory.
    #[inline]
    pub fn lanes_adjoin(&self) -> bool {
        let adjoin = matches!(self.starts, Starts::Even { step, .. } if step == self.packing.unit() as isize);
        adjoin && self.present == u16::MAX && self.is_unblocked()
    }

    /// The lanes that are present and the distance between them, if they follow each other evenly.
    #[inline]
    pub(super) fn even_lanes(&self) -> Option<(Range<usize>, isize)> {
        let first = self.present.trailing_zeros() as usize;
        let lanes = first..first + self.present.unbounded_shr(first as u32).trailing_ones() as usize;
        let step = match self.starts {
            _ if self.present.bit_width() as usize != lanes.end || !self.is_unblocked() => {
                return None;
            }
            Starts::Even { step, .. } => step,
            Starts::Each(starts) => {
                let mut steps = starts[lanes.clone()].array_windows().map(|[start, next]| next.wrapping_sub(*start));
                steps.next().filter(|step| steps.all(|other| other == *step))? as isize
            }
        };
        Some((lanes, step))
    }

    /// The lanes that are present, if there are several and they form one stretch of memory in each element.
    #[inline]
    pub(super) fn adjoining_lanes(&self) -> Option<Range<usize>> {
        let (lanes, step) = self.even_lanes()?;
        (lanes.len() > 2 && step == self.packing.unit() as isize).then_some(lanes)
    }

    /// Whether each element starts a cache line, where the lanes adjoin.
    #[inline]
    fn has_aligned_vectors<const WRITABLE: bool>(&self, memory: Memory<WRITABLE>) -> bool {
        self.starts_a_line(memory, 0) && self.step % LANES as isize == 0
    }

    #[inline]
    fn starts_a_line<const WRITABLE: bool>(&self, memory: Memory<WRITABLE>, lane: usize) -> bool {
        memory.address(self.start(lane)).is_multiple_of(LANES * size_of::<f32>())
    }

    /// The patch without its first `elements`. Its lanes must adjoin, unless those are none.
    #[inline]
    pub fn skip(&self, elements: usize) -> Self {
        let starts = match self.starts {
            Starts::Even { first, step } => {
                Starts::Even { first: first.wrapping_add_signed(elements as isize * self.step), step }
            }
            each => each,
        };
        Self { starts, ..*self }
    }

    #[inline(always)]
    pub fn start(&self, lane: usize) -> usize {
        match &self.starts {
            Starts::Even { first, step } => first.wrapping_add_signed(lane as isize * step),
            Starts::Each(starts) => starts[lane],
        }
    }

    /// Whether enough of each row's elements form one stretch of memory to be worth a transpose.
    pub(super) fn elements_adjoin(&self, count: usize) -> bool {
        let unit = self.packing.unit();
        self.step == unit as isize && self.block_step > 0 && count * unit >= LANES && self.present.count_ones() > 1
    }

    /// Whether its elements are evenly spaced throughout.
    #[inline]
    pub(super) fn is_unblocked(&self) -> bool {
        self.block_step == LANES as isize * self.step
    }

    pub(super) fn lanes(&self) -> impl Iterator<Item = usize> {
        (0..LANES).filter(|lane| self.has(*lane))
    }

    #[inline(always)]
    pub(super) fn has(&self, lane: usize) -> bool {
        self.present >> lane & 1 == 1
    }

    #[inline(always)]
    pub(super) fn offset(&self, lane: usize, element: usize) -> usize {
        let within = (element / LANES) as isize * self.block_step + (element % LANES) as isize * self.step;
        self.start(lane).wrapping_add_signed(within)
    }

    /// The rows from `further` numbers on, as `count` items that are `step` apart. An absent lane borrows
    /// a row, so that loads need no branch.
    #[inline(always)]
    pub(super) fn rows<'a, const WRITABLE: bool, const WIDTH: usize>(
        &self,
        memory: Memory<'a, WRITABLE>,
        further: usize,
        step: isize,
        count: usize,
    ) -> Bundle<'a, WRITABLE, WIDTH, LANES> {
        if let (Starts::Even { step: apart, .. }, u16::MAX) = (self.starts, self.present) {
            return Bundle::even(memory, self.start(0) + further, apart, step, count);
        }
        let any = self.present.trailing_zeros() as usize;
        Bundle::new(step, count, |lane| (memory, self.start(if self.has(lane) { lane } else { any }) + further))
    }

    /// Covers `count` adjoining elements with squares, in each plane. Blocked rows may leave some over at the end.
    #[inline(always)]
    pub(super) fn stretch(&self, count: usize) -> Stretch {
        let unit = self.packing.unit();
        let (whole, step) = (count * unit / LANES, self.block_step.unsigned_abs() / unit);
        match self.packing != Packing::Planar && self.is_unblocked() {
            true => Stretch { elements: count, step, last: count * unit - LANES },
            false => Stretch { elements: whole * LANES / unit, step, last: (whole - 1) * step },
        }
    }

    /// Whether a put of `count` elements would write whole cache lines. One that is streamed in pieces costs far more than
    /// one that is cached.
    #[inline]
    pub fn fills_lines<const WRITABLE: bool>(&self, memory: Memory<WRITABLE>, count: usize) -> bool {
        if self.lanes_adjoin() {
            return self.has_aligned_vectors(memory);
        }
        let all_start_lines = match self.starts {
            Starts::Even { step, .. } => self.starts_a_line(memory, 0) && step % LANES as isize == 0,
            Starts::Each(_) => (0..LANES).all(|lane| self.starts_a_line(memory, lane)),
        };
        all_start_lines
            && self.present == u16::MAX
            && self.elements_adjoin(count)
            && self.stretch(count).last.is_multiple_of(LANES)
    }
}

/// Squares of 16 lanes by 16 numbers that follow each other along the rows. The last may overlap the one before.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// How many of the rows' first elements they cover.
    pub elements: usize,
    /// The numbers in memory from one square to the next, and from the first to the last.
    pub step: usize,
    pub last: usize,
}
