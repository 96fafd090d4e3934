//! The gets and puts of parts of vectors: some lanes that follow each other, and adjoin in memory.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Packing, Patch, Slots};
use crate::level::parts;
use crate::memory::{Ragged, Strided};
use crate::{Core, LANES, Memory, Readable, Writable};

/// The other lanes get zeros.
pub(super) fn get(core: &mut Core, memory: Readable, patch: &Patch, lanes: Range<usize>, to: Slots) {
    dispatch!(core.level, simd => {
        let targets = to.vectors(core.local, patch.packing.parts());
        inlined!(each_vector(simd, core, memory, patch, lanes, to, |vector| {
            let (target, low) = (targets.at(vector.element), vector.load(0));
            if patch.packing == Packing::Interleaved {
                let (re, im) = low.deinterleave(vector.load(1));
                target.store(0, vector.part, re);
                target.store(1, vector.part, im);
            } else {
                target.store(vector.plane, vector.part, low);
            }
        }));
    });
}

pub(super) fn put(core: &mut Core, from: Slots, memory: Writable, patch: &Patch, lanes: Range<usize>) {
    dispatch!(core.level, simd => {
        let sources = from.vectors(core.local, patch.packing.parts());
        inlined!(each_vector(simd, core, memory, patch, lanes, from, |vector| {
            let source = sources.at(vector.element);
            if patch.packing == Packing::Interleaved {
                let (low, high) = vector.local(source, 0).interleave(vector.local(source, 1));
                vector.store(0, low);
                vector.store(1, high);
            } else {
                vector.store(0, vector.local(source, vector.plane));
            }
        }));
    });
}

/// The memory that belongs to one native vector of the local store, or where parts alternate to two.
#[derive(Clone, Copy)]
struct Vector<'a, S: Simd, const WRITABLE: bool> {
    simd: S,
    rows: Ragged<'a, WRITABLE>,
    /// Where it starts in its element's lanes in memory.
    at: isize,
    element: usize,
    plane: usize,
    part: usize,
}

impl<S: Simd, const WRITABLE: bool> Vector<'_, S, WRITABLE> {
    #[inline(always)]
    fn local(self, element: Strided<true, LANES>, plane: usize) -> S::f32s {
        element.load(self.simd, plane, self.part)
    }

    #[inline(always)]
    fn load(self, half: usize) -> S::f32s {
        self.rows.load(self.simd, self.element, self.at + (half * S::f32s::LEN) as isize)
    }
}

impl<S: Simd> Vector<'_, S, true> {
    #[inline(always)]
    fn store(self, half: usize, value: S::f32s) {
        self.rows.store(self.simd, self.element, self.at + (half * S::f32s::LEN) as isize, value);
    }
}

#[inline(always)]
fn each_vector<'a, S: Simd, const WRITABLE: bool>(
    simd: S,
    core: &mut Core,
    memory: Memory<'a, WRITABLE>,
    patch: &Patch,
    lanes: Range<usize>,
    local: Slots,
    copy: impl Fn(Vector<'a, S, WRITABLE>),
) {
    let (count, unit) = (local.slots.len(), patch.packing.unit());
    for plane in 0..patch.packing.parts() / unit {
        let rows = memory.ragged(patch.start(lanes.start) + plane * LANES, lanes.len() * unit, patch.step, count);
        for part in parts(simd) {
            let at = (part as isize - lanes.start as isize) * unit as isize;
            for element in 0..count {
                copy(Vector { simd, rows, at, element, plane, part });
                core.prefetch.every(element);
            }
        }
    }
}
