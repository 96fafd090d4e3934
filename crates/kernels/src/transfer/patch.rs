//! Rows of system memory, one for each lane.

use crate::memory::Bundle;
use crate::{LANES, Memory, Prefetch};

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
        adjoin && self.present == u16::MAX && self.block_step == LANES as isize * self.step
    }

    /// Whether each element starts a cache line, where the lanes adjoin. Only whole lines are worth streaming.
    #[inline]
    pub(crate) fn has_aligned_vectors<const WRITABLE: bool>(&self, memory: Memory<WRITABLE>) -> bool {
        self.starts_a_line(memory, 0) && self.step % LANES as isize == 0
    }

    #[inline]
    pub(super) fn starts_a_line<const WRITABLE: bool>(&self, memory: Memory<WRITABLE>, lane: usize) -> bool {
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
        self.step == unit as isize && count * unit >= LANES && self.present.count_ones() > 1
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

    /// The rows from `element` on, 16 numbers an item. An absent lane borrows a row, so that loads need no branch.
    #[inline(always)]
    pub(super) fn rows<'a, const WRITABLE: bool>(
        &self,
        memory: Memory<'a, WRITABLE>,
        stretch: Stretch,
    ) -> Bundle<'a, WRITABLE, LANES, LANES> {
        let step = if self.packing == Packing::Interleaved { self.block_step / 2 } else { self.block_step };
        if let (Starts::Even { step: apart, .. }, u16::MAX) = (self.starts, self.present) {
            return Bundle::even(memory, self.offset(0, stretch.element) + stretch.plane, apart, step, stretch.squares);
        }
        let any = self.present.trailing_zeros() as usize;
        let start = |lane| self.offset(if self.has(lane) { lane } else { any }, stretch.element) + stretch.plane;
        Bundle::new(step, stretch.squares, |lane| (memory, start(lane)))
    }

    /// Covers `count` adjoining elements with squares, and returns how many elements that leaves at the end.
    #[inline(always)]
    pub(super) fn stretches(&self, count: usize) -> ([Stretch; 2], usize) {
        let per_square = LANES / self.packing.unit();
        let body = Stretch { element: 0, plane: 0, squares: count / per_square };
        let left = count % per_square;
        match self.packing {
            Packing::Planar => ([body, Stretch { plane: LANES, ..body }], left),
            _ if self.block_step != LANES as isize * self.step => ([body, Stretch { squares: 0, ..body }], left),
            // One more square, which overlaps the last, takes what is left.
            _ if left > 0 => ([body, Stretch { element: count - per_square, plane: 0, squares: 1 }], 0),
            _ => ([body, Stretch { squares: 0, ..body }], 0),
        }
    }

    /// Adds the first `count` elements of each row to the prefetch list.
    pub fn prefetch<const WRITABLE: bool>(&self, memory: Memory<WRITABLE>, count: usize, prefetch: &mut Prefetch) {
        const NUMBER: usize = size_of::<f32>();
        let lines = self.packing.parts();
        if self.lanes_adjoin() {
            prefetch.add(memory.address(self.start(0)), lines, self.step * NUMBER as isize, count, WRITABLE);
        } else if self.elements_adjoin(count) {
            let step = self.block_step * NUMBER as isize;
            for lane in self.lanes() {
                prefetch.add(memory.address(self.start(lane)), lines, step, count.div_ceil(LANES), WRITABLE);
            }
        }
    }
}

/// Squares of 16 lanes by 16 numbers that follow each other along the rows.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub element: usize,
    /// [`LANES`] for the imaginary parts of planar memory.
    pub plane: usize,
    pub squares: usize,
}
