//! Gets and puts: copies between system memory, where rows lie anywhere, and the lanes of a local buffer.
//!
//! Any patch can be moved number by number. Lanes that are neighbours in memory move faster, as vectors, and so do
//! elements that are neighbours, through a transpose.

#[macro_use]
mod outlet;
mod lines;
mod partial;
mod patch;
mod squares;
mod stream;
mod vectors;

use fearless_simd::{f32x16, prelude::*};
pub use outlet::Outlet;
pub(crate) use outlet::Store;
pub use patch::{Packing, Patch, Starts};
pub use stream::streams_smoothly;
pub use vectors::rearrange;

use crate::memory::{Indexed, Strided, Table};
use crate::{Core, LANES, Readable, Writable};

/// Some elements of a local buffer.
#[derive(Clone, Copy, Debug)]
pub struct Slots<'a> {
    pub base: usize,
    /// Where each element is, counted in elements from `base`.
    pub slots: &'a [u32],
}

impl<'s> Slots<'s> {
    /// The elements, each with its `parts` vectors as the items of a view.
    #[inline(always)]
    fn vectors<'a>(self, local: Writable<'a>, parts: usize) -> Indexed<'a, 's, true, LANES> {
        local.indexed(self.base, Table::new(self.slots), parts * LANES, (parts, LANES))
    }
}

/// Copies `patch` of `memory` to `to`.
pub fn get(core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    let (count, parts, mut done) = (to.slots.len(), patch.packing.parts(), 0);
    if patch.lanes_adjoin() {
        return vectors::get(core, memory, patch, to);
    }
    if patch.elements_adjoin(count) {
        let stretch = patch.stretch(count);
        squares::get(core, memory, patch, stretch, to);
        done = stretch.elements;
    } else if let Some(lanes) = patch.adjoining_lanes() {
        return partial::get(core, memory, patch, lanes, to);
    } else if patch.is_unblocked() && patch.present.count_ones() as usize > LANES / 4 {
        vectors::get_scattered(core, memory, patch, to);
        done = count;
    }
    if patch.present != u16::MAX {
        keep_lanes(core, to, parts, patch.present);
    }
    match parts {
        1 => each_number::<_, 1>(core, memory, patch, to, done, |remote, local| local.set(remote.get())),
        _ => each_number::<_, 2>(core, memory, patch, to, done, |remote, local| local.set(remote.get())),
    }
}

/// Copies `from` to `patch` of `memory`; past the caches where it can, if `streaming`.
pub fn put(core: &mut Core, from: Slots, memory: Writable, patch: &Patch, streaming: bool) {
    let (count, mut done) = (from.slots.len(), 0);
    if let Some(outlet) = Outlet::new(memory, patch, count, streaming) {
        return vectors::put_complex(core, from, outlet);
    }
    let streaming = streaming && patch.fills_lines(memory, count);
    if patch.lanes_adjoin() {
        return match streaming {
            true => vectors::put_real::<true>(core, from, memory, patch),
            false => vectors::put_real::<false>(core, from, memory, patch),
        };
    }
    if patch.elements_adjoin(count) {
        let stretch = patch.stretch(count);
        match (streaming, patch.present == u16::MAX) {
            (true, _) => squares::put::<true, true>(core, from, memory, patch, stretch),
            (false, true) => squares::put::<false, true>(core, from, memory, patch, stretch),
            (false, false) => squares::put::<false, false>(core, from, memory, patch, stretch),
        }
        done = stretch.elements;
    } else if let Some(lanes) = patch.adjoining_lanes() {
        return partial::put(core, from, memory, patch, lanes);
    }
    match patch.packing.parts() {
        1 => each_number::<_, 1>(core, memory, patch, from, done, |remote, local| remote.set(local.get())),
        _ => each_number::<_, 2>(core, memory, patch, from, done, |remote, local| remote.set(local.get())),
    }
}

/// Zeroes the lanes whose bit in `kept` is clear.
fn keep_lanes(core: &mut Core, elements: Slots, parts: usize, kept: u16) {
    dispatch!(core.level, simd => {
        let (vectors, kept) = (elements.vectors(core.local, parts), fearless_simd::mask32x16::from_bitmask(simd, kept.into()));
        for element in 0..elements.slots.len() {
            for part in 0..parts {
                let vector: f32x16<_> = vectors.at(element).load(simd, part, 0);
                vectors.at(element).store(part, 0, kept.select(vector, f32x16::splat(simd, 0.0)));
            }
        }
    });
}

/// One number of some memory: its item, and its place in that.
struct Number<'a, const WRITABLE: bool, const WIDTH: usize>(Strided<'a, WRITABLE, WIDTH>, usize, usize);

impl<const WRITABLE: bool, const WIDTH: usize> Number<'_, WRITABLE, WIDTH> {
    #[inline(always)]
    fn get(self) -> f32 {
        self.0.get(self.1, self.2)
    }
}

impl<const WIDTH: usize> Number<'_, true, WIDTH> {
    #[inline(always)]
    fn set(self, value: f32) {
        self.0.set(self.1, self.2, value);
    }
}

/// Calls `copy(in memory, in the local store)` for each number from element `first` on.
#[inline(always)]
fn each_number<const WRITABLE: bool, const PARTS: usize>(
    core: &mut Core,
    memory: crate::Memory<WRITABLE>,
    patch: &Patch,
    local: Slots,
    first: usize,
    copy: impl Fn(Number<WRITABLE, 1>, Number<true, LANES>),
) {
    // Short runs of elements keep both sides in L1 while each lane takes its turn. In a blocked row, they must not
    // cross a block; `first` is then at the start of one.
    let run = if patch.is_unblocked() { 4 * LANES } else { LANES };
    for start in (first..local.slots.len()).step_by(run) {
        let slots = &local.slots[start..local.slots.len().min(start + run)];
        let vectors = Slots { slots, ..local }.vectors(core.local, PARTS);
        for lane in patch.lanes() {
            let rows: [_; PARTS] = std::array::from_fn(|part| {
                memory.strided::<1>(patch.offset(lane, start) + part * patch.packing.imag(), patch.step, slots.len())
            });
            for element in 0..slots.len() {
                let vector = vectors.at(element);
                (0..PARTS).for_each(|part| copy(Number(rows[part], element, 0), Number(vector, part, lane)));
            }
        }
        core.prefetch.advance(run);
    }
}
