//! The gets and puts that move whole vectors.

use fearless_simd::{f32x16, prelude::*};

use super::patch::Stretch;
use super::{Packing, Patch, Slots};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{Indexed, Strided};
use crate::transpose::transpose;
use crate::{Core, LANES, Readable, Writable};

pub(super) fn get_vectors(core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    dispatch!(core.level, simd => {
        let (count, packing) = (to.slots.len(), patch.packing);
        if packing == Packing::Real {
            let (from, to) = (memory.strided::<LANES>(patch.start(0), patch.step, count), to.vectors(core.local, 1));
            for element in 0..count {
                to.at(element).store(0, 0, from.load::<_, f32x16<_>>(simd, element, 0));
                core.prefetch.every(element);
            }
            return;
        }
        let from = memory.strided::<PAIR>(patch.start(0), patch.step, count);
        let to = core.local.indexed(to.base, to.slots, PAIR, (1, 0));
        for element in 0..count {
            for part in parts(simd) {
                match packing {
                    Packing::Interleaved => Complex::load_interleaved(simd, from, element, part).store(to.at(element), 0, part),
                    _ => Complex::load(simd, from, element, part).store(to.at(element), 0, part),
                }
            }
            core.prefetch.every(element);
        }
    });
}

pub(super) fn put_vectors<const STREAMING: bool>(core: &mut Core, from: Slots, memory: Writable, patch: &Patch) {
    dispatch!(core.level, simd => put_each::<_, STREAMING>(simd, core, from, memory, patch));
}

#[inline(always)]
fn put_each<S: Simd, const STREAMING: bool>(simd: S, core: &mut Core, from: Slots, memory: Writable, patch: &Patch) {
    let (count, packing) = (from.slots.len(), patch.packing);
    if packing == Packing::Real {
        let (from, to) = (from.vectors(core.local, 1), memory.strided::<LANES>(patch.start(0), patch.step, count));
        for element in 0..count {
            for part in parts(simd) {
                to.put::<S, STREAMING>(element, part, from.at(element).load(simd, 0, part));
            }
            core.prefetch.every(element);
        }
        return;
    }
    let from = core.local.indexed(from.base, from.slots, PAIR, (1, 0));
    let to = memory.strided::<PAIR>(patch.start(0), patch.step, count);
    for element in 0..count {
        for part in parts(simd) {
            let Complex { re, im } = Complex::load(simd, from.at(element), 0, part);
            if packing == Packing::Interleaved {
                let (low, high) = re.interleave(im);
                to.put::<S, STREAMING>(element, 2 * part, low);
                to.put::<S, STREAMING>(element, 2 * part + S::f32s::LEN, high);
            } else {
                to.put::<S, STREAMING>(element, part, re);
                to.put::<S, STREAMING>(element, LANES + part, im);
            }
        }
        core.prefetch.every(element);
    }
}

/// The local side of a stretch. Each element gives `VECTORS` rows of a square: 2 if parts alternate in memory.
#[derive(Clone, Copy)]
struct Squares<'a, 's, const VECTORS: usize>(Indexed<'a, 's, true, LANES>);

impl<'a, 's, const VECTORS: usize> Squares<'a, 's, VECTORS> {
    #[inline(always)]
    fn new(local: Writable<'a>, elements: Slots<'s>, packing: Packing, stretch: Stretch) -> Self {
        let slots = &elements.slots[stretch.element..][..stretch.squares * LANES / VECTORS];
        Self(local.indexed(elements.base + stretch.plane, slots, packing.parts() * LANES, (VECTORS, LANES)))
    }

    #[inline(always)]
    fn square(self, square: usize) -> Self {
        Self(self.0.entries(square * LANES / VECTORS, LANES / VECTORS))
    }

    /// The view that holds a row of the first square, and the row's item in it.
    #[inline(always)]
    fn row(self, row: usize) -> (Strided<'a, true, LANES>, usize) {
        (self.0.at(row / VECTORS), row % VECTORS)
    }
}

/// Absent lanes get a copy of another.
pub(super) fn get_squares(core: &mut Core, memory: Readable, patch: &Patch, stretch: Stretch, to: Slots) {
    fn get<const VECTORS: usize>(core: &mut Core, memory: Readable, patch: &Patch, stretch: Stretch, to: Slots) {
        dispatch!(core.level, simd => {
            let (rows, squares) = (patch.rows(memory, stretch), Squares::<VECTORS>::new(core.local, to, patch.packing, stretch));
            for square in 0..stretch.squares {
                let targets = squares.square(square);
                transpose(
                    simd,
                    #[inline(always)]
                    |lane, at| rows.run(lane).load(simd, square, at),
                    #[inline(always)]
                    |row, at, vector| targets.row(row).0.store(targets.row(row).1, at, vector),
                );
                core.prefetch.advance(LANES / 2);
            }
        });
    }
    (if patch.packing == Packing::Interleaved { get::<2> } else { get::<1> })(core, memory, patch, stretch, to);
}

/// `FULL` says that no lane is absent.
pub(super) fn put_squares<const STREAMING: bool, const FULL: bool>(
    core: &mut Core,
    from: Slots,
    memory: Writable,
    patch: &Patch,
    stretch: Stretch,
) {
    match patch.packing {
        Packing::Interleaved => {
            dispatch!(core.level, simd => put_turned::<_, 2, STREAMING, FULL>(simd, core, from, memory, patch, stretch))
        }
        _ => {
            dispatch!(core.level, simd => put_turned::<_, 1, STREAMING, FULL>(simd, core, from, memory, patch, stretch))
        }
    }
}

#[inline(always)]
fn put_turned<S: Simd, const VECTORS: usize, const STREAMING: bool, const FULL: bool>(
    simd: S,
    core: &mut Core,
    from: Slots,
    memory: Writable,
    patch: &Patch,
    stretch: Stretch,
) {
    let (rows, squares) =
        (patch.rows(memory, stretch), Squares::<VECTORS>::new(core.local, from, patch.packing, stretch));
    for square in 0..stretch.squares {
        let sources = squares.square(square);
        transpose(
            simd,
            #[inline(always)]
            |row, at| sources.row(row).0.load(simd, sources.row(row).1, at),
            #[inline(always)]
            |lane, at, vector| {
                if FULL || patch.has(lane) {
                    rows.run(lane).put::<S, STREAMING>(square, at, vector);
                }
            },
        );
        core.prefetch.advance(if STREAMING { 1 } else { LANES / 2 });
    }
}
