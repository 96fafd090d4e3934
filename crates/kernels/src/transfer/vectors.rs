//! The gets, puts and copies that fill or store one vector at a time.

use fearless_simd::{f32x16, prelude::*};

use super::{Outlet, Packing, Patch, Slots};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{Strided, Table};
use crate::{Core, LANES, Readable, Writable};

/// Elements that are moved between one prefetch and the next.
const RUN: usize = 8;

/// Calls `copy(element, its place in the local store)` for each of `elements`, which have `WIDTH` numbers each.
#[inline(always)]
fn each_element<const WIDTH: usize>(core: &mut Core, elements: Slots, copy: impl Fn(usize, Strided<true, WIDTH>)) {
    let (count, mut first) = (elements.slots.len(), 0);
    let local = core.local.indexed::<WIDTH>(elements.base, Table::new(elements.slots), WIDTH, (1, 0));
    while count - first >= RUN {
        let run = local.entries(first, RUN);
        unroll!(element < RUN => copy(first + element, run.at(element)));
        core.prefetch.advance(RUN / 2);
        first += RUN;
    }
    (first..count).for_each(
        #[inline(always)]
        |element| copy(element, local.at(element)),
    );
    core.prefetch.advance((count - first).div_ceil(2));
}

pub(super) fn get(core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    dispatch!(core.level, simd => {
        let count = to.slots.len();
        if patch.packing == Packing::Real {
            let from = memory.strided::<LANES>(patch.start(0), patch.step, count);
            return inlined!(each_element(core, to, |element, to: Strided<true, LANES>| {
                to.store(0, 0, from.load::<_, f32x16<_>>(simd, element, 0));
            }));
        }
        let from = memory.strided::<PAIR>(patch.start(0), patch.step, count);
        if patch.packing == Packing::Interleaved {
            return inlined!(each_element(core, to, |element, to| for part in parts(simd) {
                Complex::load_interleaved(simd, from, element, part).store(to, 0, part);
            }));
        }
        inlined!(each_element(core, to, |element, to| for part in parts(simd) {
            Complex::load(simd, from, element, part).store(to, 0, part);
        }));
    });
}

pub(super) fn put_complex(core: &mut Core, from: Slots, outlet: Outlet) {
    with_store!(outlet, store => dispatch!(core.level, simd => {
        let to = store.elements(outlet).window(0, from.slots.len());
        inlined!(each_element(core, from, |element, from| store.element(simd, from, to, element)));
    }));
}

pub(super) fn put_real<const STREAMING: bool>(core: &mut Core, from: Slots, memory: Writable, patch: &Patch) {
    #[inline(always)]
    fn put<S: Simd, const STREAMING: bool>(simd: S, core: &mut Core, from: Slots, to: Strided<true, LANES>) {
        inlined!(each_element(core, from, |element, from: Strided<true, LANES>| for part in parts(simd) {
            to.put::<S, STREAMING>(element, part, from.load(simd, 0, part));
        }));
    }
    let count = from.slots.len();
    dispatch!(core.level, simd => put::<_, STREAMING>(simd, core, from, memory.strided(patch.start(0), patch.step, count)));
}

/// Copies elements of `parts` vectors within the local store. A slot of `u32::MAX` in `from` gives zeros.
pub fn rearrange(core: &mut Core, from: Slots, to: Slots, parts: usize) {
    #[inline(always)]
    fn copy<S: Simd, const WIDTH: usize>(simd: S, core: &mut Core, from: Slots, to: Slots) {
        let (local, slots) = (core.local, &from.slots[..to.slots.len()]);
        inlined!(each_element(core, to, |element, to: Strided<true, WIDTH>| {
            if slots[element] == u32::MAX {
                return unroll!(part < WIDTH / LANES => to.store(0, part * LANES, f32x16::splat(simd, 0.0)));
            }
            let source = local.item::<WIDTH>(from.base + slots[element] as usize * WIDTH);
            unroll!(part < WIDTH / LANES => to.store(0, part * LANES, source.load::<S, f32x16<S>>(simd, 0, part * LANES)));
        }));
    }
    match parts {
        1 => dispatch!(core.level, simd => copy::<_, LANES>(simd, core, from, to)),
        _ => dispatch!(core.level, simd => copy::<_, PAIR>(simd, core, from, to)),
    }
}

/// Gets evenly spaced elements whose lanes lie anywhere. Absent lanes get a copy of another.
pub(super) fn get_scattered(core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    dispatch!(core.level, simd => gather(simd, core, memory, patch, to));
}

/// Fills each vector in a register, which spares a store for each number.
#[inline(always)]
fn gather<S: Simd>(simd: S, core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    let (count, width) = (to.slots.len(), S::f32s::LEN);
    let targets = to.vectors(core.local, patch.packing.parts());
    if patch.packing == Packing::Interleaved {
        let rows = patch.rows::<_, 2>(memory, 0, patch.step, count);
        for element in 0..count {
            for part in parts(simd) {
                let mut pairs = [S::u64s::splat(simd, 0); 2];
                unroll!(half < 2 => unroll!(lane < S::u64s::LEN => {
                    pairs[half % 2][lane] = rows.run(part + half * width / 2 + lane).get_pair(element);
                }));
                let (re, im) = pairs[0].bitcast::<S::f32s>().deinterleave(pairs[1].bitcast::<S::f32s>());
                targets.at(element).store(0, part, re);
                targets.at(element).store(1, part, im);
            }
            core.prefetch.advance(2);
        }
        return;
    }
    for plane in 0..patch.packing.parts() {
        let rows = patch.rows::<_, 1>(memory, plane * LANES, patch.step, count);
        for element in 0..count {
            let mut numbers = f32x16::splat(simd, 0.0);
            unroll!(lane < LANES => numbers[lane] = rows.run(lane).get(element, 0));
            targets.at(element).store(plane, 0, numbers);
            core.prefetch.advance(2);
        }
    }
}
