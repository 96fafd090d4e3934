//! Gets and puts against the formula for where each number lies.

use gedae_kernels::transfer::{Packing, Patch, Slots, Starts, get, put};
use gedae_kernels::{LANES, Level};

use crate::{after, assert_needs, assert_needs_local, noise};

const COUNTS: [usize; 11] = [1, 7, 8, 9, 15, 16, 17, 32, 45, 70, 72];
/// Room for any row, in whole cache lines.
const PITCH: isize = 512;
const MEMORY: usize = 18 * PITCH as usize;
const BASE: usize = 3 * LANES;

/// Every way that rows may lie, as the distances between lanes, elements and blocks of elements.
fn geometries(packing: Packing) -> Vec<[isize; 3]> {
    let (unit, vector) = (packing.unit() as isize, (packing.parts() * LANES) as isize);
    let even = |lane: isize, step: isize| [lane, step, 16 * step];
    let mut all = vec![even(unit, vector), even(unit, 3 * vector), even(unit, -vector), even(unit, vector + 2)];
    // Blocked memory holds complex values as planes, and planes come only in runs of 16.
    if packing != Packing::Interleaved {
        all.extend([[vector, 1, 16 * vector], [PITCH, 1, 2 * vector]]);
    }
    if packing != Packing::Planar {
        all.extend([even(PITCH, unit), even(PITCH + 2, unit), even(-PITCH, unit), even(PITCH, -unit)]);
        all.extend([even(PITCH, 3 * unit), even(PITCH, -2 * unit), even(PITCH, 6)]);
        all.extend([even(3 * unit, 100), even(-unit, 40), even(-5, 90), even(6, 100)]);
    }
    all
}

/// Calls `check` with each patch, its slots, and the index of each number in memory (`None` if its lane is absent)
/// and in the local store.
fn each_case(check: impl Fn(&Patch, Slots, &[(Option<usize>, usize)])) {
    for packing in [Packing::Real, Packing::Interleaved, Packing::Planar] {
        let (parts, imag) = (packing.parts(), if packing == Packing::Planar { LANES } else { 1 });
        for [lane_step, step, block_step] in geometries(packing) {
            for (count, shift) in COUNTS.into_iter().flat_map(|count| [(count, 0), (count, 3)]) {
                let first = (shift + (-15 * lane_step).max(0) + (-80 * step).max(0)) as usize;
                let starts = std::array::from_fn(|lane| first.wrapping_add_signed(lane as isize * lane_step));
                let (even, each) = (Starts::Even { first, step: lane_step }, Starts::Each(&starts));
                let slots: Vec<_> = (0..count as u32).map(|element| element * 29 % 73).collect();
                let some = [(0x07ff, even), (0xa5a4, each), (0x3fe0, each), (0xe000, each), (2, even), (0, even)];
                for (present, form) in [(u16::MAX, even), (u16::MAX, each)].into_iter().chain(some) {
                    let place = |number: usize| {
                        let (element, part, lane) = (number / LANES / parts, number / LANES % parts, number % LANES);
                        let along = (element / 16) as isize * block_step + (element % 16) as isize * step;
                        let remote = starts[lane].wrapping_add_signed(along) + part * imag;
                        let local = BASE + (slots[element] as usize * parts + part) * LANES + lane;
                        ((present >> lane & 1 == 1).then_some(remote), local)
                    };
                    let places: Vec<_> = (0..count * parts * LANES).map(place).collect();
                    let patch = Patch { packing, present, starts: form, step, block_step };
                    check(&patch, Slots { base: BASE, slots: &slots }, &places);
                }
            }
        }
    }
}

fn local_store() -> Vec<f32> {
    noise(1, 2 * BASE + 73 * 2 * LANES)
}

#[test]
fn a_get_fills_its_slots_and_nothing_else() {
    let (local, memory) = (local_store(), noise(2, MEMORY));
    each_case(|patch, to, places| {
        let mut wanted = local.clone();
        places.iter().for_each(|&(remote, local)| wanted[local] = remote.map_or(0.0, |remote| memory[remote]));
        for level in Level::available() {
            let actual = after(level, &local, |core| get(core, memory.as_slice().into(), patch, to));
            assert!(actual == wanted, "{} {patch:?}, {} elements", level.name(), to.slots.len());
        }
    });
}

#[test]
fn a_put_writes_its_rows_and_nothing_else() {
    let (local, junk) = (local_store(), noise(2, MEMORY));
    each_case(|patch, from, places| {
        let mut wanted = junk.clone();
        for (remote, at) in places.iter().filter_map(|(remote, at)| Some(((*remote)?, *at))) {
            wanted[remote] = local[at];
        }
        for (level, streaming) in Level::available().into_iter().flat_map(|level| [(level, false), (level, true)]) {
            // Only puts to whole cache lines stream.
            let mut room = vec![0.0_f32; MEMORY + LANES];
            let aligned = room.as_ptr().align_offset(64);
            let memory = &mut room[aligned..][..MEMORY];
            memory.copy_from_slice(&junk);
            after(level, &local, |core| put(core, from, (&mut *memory).into(), patch, streaming));
            gedae_kernels::finish_streaming();
            assert!(
                *memory == wanted,
                "{} {patch:?}, {} elements, streaming: {streaming}",
                level.name(),
                from.slots.len()
            );
        }
    });
}

#[test]
fn a_transfer_cannot_leave_either_memory() {
    let slots: Vec<_> = (0..32).collect();
    let (slots, local) = (Slots { base: 0, slots: &slots }, [0.0; 32 * LANES]);
    // As vectors, through a transpose, gathered from near and far, number by number, and as parts of vectors.
    for (lanes, lane_step, step) in [(16, 1, 16), (16, 32, 1), (16, 64, 2), (16, 640, 20), (3, 640, 20), (11, 1, 16)] {
        let (starts, present) = (Starts::Even { first: 0, step: lane_step }, u16::MAX >> (16 - lanes));
        let patch = &Patch { packing: Packing::Real, present, starts, step, block_step: 16 * step };
        let size = ((lanes - 1) * lane_step + 31 * step + 1) as usize;
        assert_needs(size, |level, memory| {
            drop(after(level, &local, |core| get(core, (&*memory).into(), patch, slots)))
        });
        assert_needs(size, |level, memory| {
            after(level, &local, |core| put(core, slots, memory.into(), patch, false));
        });
        assert_needs_local(local.len(), |core| get(core, vec![0.0; size].as_slice().into(), patch, slots));
        assert_needs_local(local.len(), |core| put(core, slots, vec![0.0; size].as_mut_slice().into(), patch, false));
    }
}
