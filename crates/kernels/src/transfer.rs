//! Gets and puts: copies between system memory, where rows lie anywhere, and the lanes of a local buffer.
//!
//! Any patch can be moved number by number. Two cases are faster: lanes that are neighbours in memory move as vectors,
//! and elements that are neighbours move through a transpose.

use fearless_simd::prelude::*;

use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::Bundle;
use crate::transpose::transpose;
use crate::{Core, LANES, Memory, Prefetch, Readable, Writable};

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

    fn imag(self) -> usize {
        if self == Self::Planar { LANES } else { 1 }
    }
}

/// A row of system memory for each lane.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub packing: Packing,
    /// Bit `n` is set if lane `n` has a row. A get gives the others zeros; a put skips them.
    pub present: u16,
    /// Where each row starts.
    pub starts: [usize; LANES],
    /// The distance between a row's elements.
    pub step: isize,
    /// The distance between a row's blocks of 16 elements: `16 * step`, unless the memory is blocked along the row.
    pub block_step: isize,
}

impl Patch {
    /// Whether the lanes of each element form one stretch of memory.
    pub fn lanes_adjoin(&self) -> bool {
        let unit = self.packing.unit();
        let adjoin = |all, lane: usize| all & (self.starts[lane] == self.starts[0] + lane * unit);
        self.present == u16::MAX && self.block_step == LANES as isize * self.step && (0..LANES).fold(true, adjoin)
    }

    /// Whether enough of each row's elements form one stretch of memory to be worth a transpose.
    fn elements_adjoin(&self, count: usize) -> bool {
        let unit = self.packing.unit();
        self.step == unit as isize && count * unit >= LANES && self.present.count_ones() > 1
    }

    fn lanes(&self) -> impl Iterator<Item = usize> {
        (0..LANES).filter(|lane| self.has(*lane))
    }

    #[inline(always)]
    fn has(&self, lane: usize) -> bool {
        self.present >> lane & 1 == 1
    }

    #[inline(always)]
    fn offset(&self, lane: usize, element: usize) -> usize {
        let within = (element / LANES) as isize * self.block_step + (element % LANES) as isize * self.step;
        self.starts[lane].wrapping_add_signed(within)
    }

    /// The rows from `element` on, 16 numbers an item. An absent lane borrows a row, so that loads need no branch.
    #[inline(always)]
    fn rows<'a, const WRITABLE: bool>(
        &self,
        memory: Memory<'a, WRITABLE>,
        stretch: Stretch,
    ) -> Bundle<'a, WRITABLE, LANES, LANES> {
        let any = self.present.trailing_zeros() as usize;
        let start = |lane| self.offset(if self.has(lane) { lane } else { any }, stretch.element) + stretch.plane;
        let step = self.block_step / self.packing.unit() as isize;
        Bundle::new(step, stretch.squares, |lane| (memory, start(lane)))
    }

    /// Covers `count` adjoining elements with squares, and returns how many elements that leaves at the end.
    #[inline(always)]
    fn stretches(&self, count: usize) -> ([Stretch; 2], usize) {
        let per_square = LANES / self.packing.unit();
        let body = Stretch { element: 0, plane: 0, squares: count / per_square };
        let left = count % per_square;
        match self.packing {
            Packing::Planar => ([body, Stretch { plane: LANES, ..body }], left),
            _ if self.block_step != LANES as isize * self.step => ([body, Stretch { squares: 0, ..body }], left),
            // One more square, which overlaps the last, takes what is left.
            _ => ([body, Stretch { element: count - per_square, plane: 0, squares: left.min(1) }], 0),
        }
    }

    /// Adds the first `count` elements of each row to the prefetch list.
    pub fn prefetch(&self, memory: Readable, count: usize, prefetch: &mut Prefetch) {
        const NUMBER: usize = size_of::<f32>();
        let vector_bytes = LANES * self.packing.parts() * NUMBER;
        if self.lanes_adjoin() {
            prefetch.add(memory.address(self.starts[0]), vector_bytes, self.step * NUMBER as isize, count);
        } else if self.elements_adjoin(count) {
            let step = self.block_step * NUMBER as isize;
            for lane in self.lanes() {
                prefetch.add(memory.address(self.starts[lane]), vector_bytes, step, count.div_ceil(LANES));
            }
        }
    }
}

/// Squares of 16 lanes by 16 numbers that follow each other along the rows.
#[derive(Clone, Copy)]
struct Stretch {
    element: usize,
    /// [`LANES`] for the imaginary parts of planar memory.
    plane: usize,
    squares: usize,
}

/// Some elements of a local buffer.
#[derive(Clone, Copy, Debug)]
pub struct Slots<'a> {
    pub base: usize,
    /// Where each element is, counted in elements from `base`.
    pub slots: &'a [u32],
}

impl Slots<'_> {
    #[inline(always)]
    fn offset(&self, element: usize, packing: Packing) -> usize {
        self.base + self.slots[element] as usize * LANES * packing.parts()
    }

    /// Where the 16 vectors are that make one square of `stretch`.
    #[inline(always)]
    fn square(&self, stretch: Stretch, square: usize, packing: Packing) -> [usize; LANES] {
        let slots = &self.slots[stretch.element + square * LANES / packing.unit()..];
        if packing == Packing::Interleaved {
            let slots = &slots[..LANES / 2];
            std::array::from_fn(|row| self.base + slots[row / 2] as usize * PAIR + row % 2 * LANES)
        } else {
            let slots = &slots[..LANES];
            std::array::from_fn(|row| self.base + slots[row] as usize * LANES * packing.parts() + stretch.plane)
        }
    }
}

/// Copies `patch` of `memory` to `to`.
pub fn get(core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    let count = to.slots.len();
    let mut done = 0;
    if patch.lanes_adjoin() {
        dispatch!(core.level, simd => get_vectors(simd, core, memory, patch, to));
        return;
    }
    if patch.elements_adjoin(count) {
        let (stretches, left) = patch.stretches(count);
        for stretch in stretches.into_iter().filter(|stretch| stretch.squares > 0) {
            dispatch!(core.level, simd => get_squares(simd, core, memory, patch, stretch, to));
        }
        done = count - left;
    }
    if patch.present != u16::MAX {
        clear(core, Slots { slots: &to.slots[done..], ..to }, patch.packing.parts());
    }
    let local = core.local;
    each_number(core, patch, to, done, |remote, at| local.set(at, memory.get(remote)));
}

/// Copies `from` to `patch` of `memory`; past the caches where it can, if `streaming`.
pub fn put(core: &mut Core, from: Slots, memory: Writable, patch: &Patch, streaming: bool) {
    let count = from.slots.len();
    let mut done = 0;
    // A cache line that is streamed in pieces costs far more than one that is cached.
    let aligned = |lane: usize| memory.address(patch.starts[lane]).is_multiple_of(LANES * size_of::<f32>());
    if patch.lanes_adjoin() {
        let streaming = streaming && aligned(0) && patch.step % LANES as isize == 0;
        dispatch!(core.level, simd => put_vectors(simd, core, from, memory, patch, streaming));
        return;
    }
    if patch.elements_adjoin(count) {
        let (stretches, left) = patch.stretches(count);
        let streaming = streaming && patch.lanes().all(aligned) && count.is_multiple_of(LANES / patch.packing.unit());
        for stretch in stretches.into_iter().filter(|stretch| stretch.squares > 0) {
            dispatch!(core.level, simd => put_squares(simd, core, from, memory, patch, stretch, streaming));
        }
        done = count - left;
    }
    let local = core.local;
    each_number(core, patch, from, done, |remote, at| memory.set(remote, local.get(at)));
}

/// Zeroes elements of `parts` vectors.
pub fn clear(core: &mut Core, elements: Slots, parts: usize) {
    dispatch!(core.level, simd => {
        for slot in elements.slots {
            for part in 0..parts {
                let vector = core.local.item::<LANES>(elements.base + (*slot as usize * parts + part) * LANES);
                vector.store(0, 0, fearless_simd::f32x16::splat(simd, 0.0));
            }
        }
    });
}

/// Copies elements of `parts` vectors within the local store. A slot of `u32::MAX` in `from` gives zeros.
pub fn rearrange(core: &mut Core, from: Slots, to: Slots, parts: usize) {
    dispatch!(core.level, simd => {
        for (&source, &target) in from.slots.iter().zip(to.slots) {
            for part in 0..parts {
                let vector = |base, slot: u32| core.local.item::<LANES>(base + (slot as usize * parts + part) * LANES);
                let value = match source {
                    u32::MAX => fearless_simd::f32x16::splat(simd, 0.0),
                    _ => vector(from.base, source).load(simd, 0, 0),
                };
                vector(to.base, target).store(0, 0, value);
            }
            core.prefetch.advance(1);
        }
    });
}

/// Calls `copy(offset in memory, offset in the local store)` for each number from element `first` on.
#[inline(always)]
fn each_number(core: &mut Core, patch: &Patch, local: Slots, first: usize, copy: impl Fn(usize, usize)) {
    // Short runs of elements keep both sides in L1 while each lane takes its turn.
    const RUN: usize = 64;
    let count = local.slots.len();
    for start in (first..count).step_by(RUN) {
        for lane in patch.lanes() {
            for element in start..count.min(start + RUN) {
                let (remote, at) = (patch.offset(lane, element), local.offset(element, patch.packing) + lane);
                copy(remote, at);
                if patch.packing != Packing::Real {
                    copy(remote + patch.packing.imag(), at + LANES);
                }
            }
        }
        core.prefetch.advance(RUN);
    }
}

#[inline(always)]
fn get_vectors<S: Simd>(simd: S, core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    let (local, count) = (core.local, to.slots.len());
    if patch.packing == Packing::Real {
        let from = memory.strided::<LANES>(patch.starts[0], patch.step, count);
        for element in 0..count {
            let vector: fearless_simd::f32x16<S> = from.load(simd, element, 0);
            local.item::<LANES>(to.offset(element, Packing::Real)).store(0, 0, vector);
            core.prefetch.advance(1);
        }
        return;
    }
    let from = memory.strided::<PAIR>(patch.starts[0], patch.step, count);
    for element in 0..count {
        let target = local.item(to.offset(element, Packing::Planar));
        for part in parts(simd) {
            match patch.packing {
                Packing::Interleaved => Complex::load_interleaved(simd, from, element, part).store(target, 0, part),
                _ => Complex::load(simd, from, element, part).store(target, 0, part),
            }
        }
        core.prefetch.advance(1);
    }
}

#[inline(always)]
fn put_vectors<S: Simd>(simd: S, core: &mut Core, from: Slots, memory: Writable, patch: &Patch, streaming: bool) {
    let (local, count) = (core.local, from.slots.len());
    if patch.packing == Packing::Real {
        let to = memory.strided::<LANES>(patch.starts[0], patch.step, count);
        for element in 0..count {
            let source = local.item::<LANES>(from.offset(element, Packing::Real));
            for part in parts(simd) {
                to.put::<S>(element, part, source.load(simd, 0, part), streaming);
            }
            core.prefetch.advance(1);
        }
        return;
    }
    let to = memory.strided::<PAIR>(patch.starts[0], patch.step, count);
    for element in 0..count {
        let source = local.item(from.offset(element, Packing::Planar));
        for part in parts(simd) {
            let Complex { re, im } = Complex::load(simd, source, 0, part);
            if patch.packing == Packing::Interleaved {
                let (low, high) = re.interleave(im);
                to.put::<S>(element, 2 * part, low, streaming);
                to.put::<S>(element, 2 * part + S::f32s::LEN, high, streaming);
            } else {
                to.put::<S>(element, part, re, streaming);
                to.put::<S>(element, LANES + part, im, streaming);
            }
        }
        core.prefetch.advance(1);
    }
}

#[inline(always)]
fn get_squares<S: Simd>(simd: S, core: &mut Core, memory: Readable, patch: &Patch, stretch: Stretch, to: Slots) {
    let (local, rows) = (core.local, patch.rows(memory, stretch));
    let zero = S::f32s::splat(simd, 0.0);
    for square in 0..stretch.squares {
        let targets = to.square(stretch, square, patch.packing);
        transpose(
            simd,
            #[inline(always)]
            |lane, at| if patch.has(lane) { rows.run(lane).load(simd, square, at) } else { zero },
            #[inline(always)]
            |row, at, vector| local.item::<LANES>(targets[row]).store(0, at, vector),
        );
        core.prefetch.advance(LANES);
    }
}

#[inline(always)]
fn put_squares<S: Simd>(
    simd: S,
    core: &mut Core,
    from: Slots,
    memory: Writable,
    patch: &Patch,
    stretch: Stretch,
    streaming: bool,
) {
    let (local, rows) = (core.local, patch.rows(memory, stretch));
    for square in 0..stretch.squares {
        let sources = from.square(stretch, square, patch.packing);
        transpose(
            simd,
            #[inline(always)]
            |row, at| local.item::<LANES>(sources[row]).load(simd, 0, at),
            #[inline(always)]
            |lane, at, vector| {
                if patch.has(lane) {
                    rows.run(lane).put::<S>(square, at, vector, streaming);
                }
            },
        );
        core.prefetch.advance(LANES);
    }
}
