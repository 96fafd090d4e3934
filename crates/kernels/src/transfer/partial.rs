//! The gets and puts whose lanes lie close together in memory, but do not make up whole vectors there.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Packing, Patch, Slots};
use crate::level::parts;
use crate::{Core, LANES, Readable, Writable};

/// Loads all that lies between the `lanes`, which are `step` apart, and shuffles each into its place. The others get zeros.
pub(super) fn get(core: &mut Core, memory: Readable, patch: &Patch, (lanes, step): (Range<usize>, isize), to: Slots) {
    let (count, planes) = (to.slots.len(), patch.packing.parts());
    dispatch!(core.level, simd => {
        let targets = to.vectors(core.local, planes);
        for part in parts(simd) {
            let sieve = Sieve::new(simd, &lanes, part, step);
            let lowest = patch.start(lanes.start).wrapping_add_signed(sieve.lowest);
            for plane in 0..planes {
                let rows = memory.ragged(lowest.wrapping_add(plane * patch.packing.imag()), sieve.span, patch.step, count);
                for element in 0..count {
                    targets.at(element).store(plane, part, inlined!(sieve.sift(|at| rows.load(simd, element, at))));
                    core.prefetch.every(element);
                }
            }
        }
    });
}

/// Picks the lanes of one native vector out of a stretch of memory.
#[derive(Clone, Copy)]
struct Sieve<S: Simd> {
    simd: S,
    /// Where the stretch starts, counted from the first lane that is present, and its numbers.
    lowest: isize,
    span: usize,
    /// For each lane, where the vector that holds it starts, and its bytes in that. No vector holds an absent one.
    sources: S::i32s,
    bytes: S::u32s,
}

impl<S: Simd> Sieve<S> {
    #[inline(always)]
    fn new(simd: S, lanes: &Range<usize>, part: usize, step: isize) -> Self {
        let width = S::f32s::LEN;
        let (first, end) = (lanes.start.max(part), lanes.end.min(part + width));
        let span = if first < end { (end - 1 - first) * step.unsigned_abs() + 1 } else { 0 };
        let origin = if step < 0 { end as isize - 1 } else { first as isize };
        let numbers = S::i32s::from_fn(simd, |lane| lane as i32) + part as i32;
        let places = (numbers - origin as i32) * step as i32;
        let present = numbers.simd_ge(first as i32) & numbers.simd_lt(end as i32);
        Self {
            simd,
            lowest: (origin - lanes.start as isize) * step,
            span,
            sources: present.select(places & -(width as i32), S::i32s::splat(simd, -1)),
            bytes: ((places & (width as i32 - 1)) * 0x0404_0404 + i32::from_ne_bytes([0, 1, 2, 3])).bitcast(),
        }
    }

    #[inline(always)]
    fn sift(self, load: impl Fn(usize) -> S::f32s) -> S::f32s {
        let (mut lanes, mut at) = (S::f32s::splat(self.simd, 0.0), 0);
        while at < self.span {
            lanes = self.sources.simd_eq(at as i32).select(load(at).swizzle_dyn(self.bytes.to_bytes()), lanes);
            at += S::f32s::LEN;
        }
        lanes
    }
}

/// Puts only these `lanes`, which adjoin.
pub(super) fn put(core: &mut Core, from: Slots, memory: Writable, patch: &Patch, lanes: Range<usize>) {
    dispatch!(core.level, simd => put_lanes(simd, core, from, memory, patch, lanes));
}

#[inline(always)]
fn put_lanes<S: Simd>(simd: S, core: &mut Core, from: Slots, memory: Writable, patch: &Patch, lanes: Range<usize>) {
    let (count, unit, start) = (from.slots.len(), patch.packing.unit(), patch.start(lanes.start));
    let sources = from.vectors(core.local, patch.packing.parts());
    for plane in 0..patch.packing.parts() / unit {
        let rows = memory.ragged(start + plane * LANES, lanes.len() * unit, patch.step, count);
        for part in parts(simd) {
            let at = (part as isize - lanes.start as isize) * unit as isize;
            for element in 0..count {
                let vector: S::f32s = sources.at(element).load(simd, plane, part);
                if patch.packing == Packing::Interleaved {
                    let (low, high) = vector.interleave(sources.at(element).load::<S, S::f32s>(simd, 1, part));
                    rows.store(simd, element, at, low);
                    rows.store(simd, element, at + S::f32s::LEN as isize, high);
                } else {
                    rows.store(simd, element, at, vector);
                }
                core.prefetch.every(element);
            }
        }
    }
}
