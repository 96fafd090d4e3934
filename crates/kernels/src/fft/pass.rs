//! One pass of butterflies over one block of a transform.

use fearless_simd::prelude::*;

use super::butterfly::{Butterflies, Points};
use super::factors::{Entries, Factors};
use super::{Legs, Pass, Work};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{Bundle, Strided};
use crate::transfer::Packing;
use crate::transpose::transpose;
use crate::{Core, LANES, Writable};

impl Pass {
    /// The points of the butterfly whose first is in `slot`.
    #[inline(always)]
    fn legs<'a, const R: usize>(&self, local: Writable<'a>, base: usize, slot: u32) -> Strided<'a, true, PAIR> {
        local.strided(base + slot as usize * PAIR, (self.stride as usize * PAIR) as isize, R)
    }

    /// Butterflies, then twiddles. The points come from `source` if there is one, and are tapered by `window`.
    #[inline(never)]
    pub(super) fn forward<const R: usize, const ALONG: bool>(
        &self,
        core: &mut Core,
        base: usize,
        source: Option<&Legs>,
        window: Option<&Factors>,
    ) {
        let count = self.slots.len();
        let remote = source.map(|legs| Bundle::<false, PAIR, R>::new(legs.step, count, |leg| legs.starts[leg]));
        let interleaved = source.is_some_and(|legs| legs.packing == Packing::Interleaved);
        dispatch!(core.level, simd => {
            let (local, butterflies) = (core.local, Butterflies::new(simd));
            for (index, &slot) in self.slots.iter().enumerate() {
                let legs = self.legs::<R>(local, base, slot);
                let twiddles = self.twiddles.entries::<ALONG>(index * 2 * (R - 1), 2 * (R - 1));
                for part in parts(simd) {
                    let mut x = butterflies.zeros();
                    match &remote {
                        None => unroll!(k < R => x[k] = Complex::load(simd, legs, k, part)),
                        Some(from) if interleaved => {
                            unroll!(k < R => x[k] = Complex::load_interleaved(simd, from.run(k), index, part));
                        }
                        Some(from) => unroll!(k < R => x[k] = Complex::load(simd, from.run(k), index, part)),
                    }
                    if let Some(window) = window {
                        let weights = window.entries::<ALONG>(index * R, R);
                        unroll!(k < R => x[k] = x[k].scaled(weights.real(simd, k, part)));
                    }
                    butterflies.forward::<R>(&mut x);
                    unroll!(k < R => twiddled(simd, x[k], twiddles, k, part).store(legs, k, part));
                }
                core.prefetch.advance(R);
            }
        });
    }

    /// Twiddles, then butterflies: undoes [`Pass::forward`].
    #[inline(never)]
    pub(super) fn inverse<const R: usize, const ALONG: bool>(&self, core: &mut Core, base: usize) {
        dispatch!(core.level, simd => {
            let (local, butterflies) = (core.local, Butterflies::new(simd));
            for (index, &slot) in self.slots.iter().enumerate() {
                let legs = self.legs::<R>(local, base, slot);
                let twiddles = self.twiddles.entries::<ALONG>(index * 2 * (R - 1), 2 * (R - 1));
                for part in parts(simd) {
                    let mut x = butterflies.zeros();
                    unroll!(k < R => {
                        x[k] = twiddled(simd, Complex::load(simd, legs, k, part).swapped(), twiddles, k, part);
                    });
                    butterflies.forward::<R>(&mut x);
                    unroll!(k < R => x[k].swapped().store(legs, k, part));
                }
                core.prefetch.advance(R);
            }
        });
    }
}

#[inline(always)]
fn twiddled<S: Simd, const ALONG: bool>(
    simd: S,
    value: Complex<S>,
    twiddles: Entries<ALONG>,
    leg: usize,
    part: usize,
) -> Complex<S> {
    if leg == 0 { value } else { value.times(twiddles.complex(simd, leg - 1, part)) }
}

/// The innermost butterflies, which have no twiddles: forward, the spectrum's multiply and inverse, as `work` asks.
#[inline(always)]
fn leaf<S: Simd, const R: usize, const ALONG: bool>(
    simd: S,
    butterflies: Butterflies<S>,
    x: &mut Points<S>,
    work: &Work,
    index: usize,
    part: usize,
) {
    if work.forward {
        butterflies.forward::<R>(x);
    }
    if let Some(spectrum) = work.spectrum {
        let spectrum = spectrum.entries::<ALONG>(index * 2 * R, 2 * R);
        unroll!(k < R => x[k] = x[k].times(spectrum.complex(simd, k, part)));
    }
    if work.inverse {
        if let Some(scale) = work.scale {
            unroll!(k < R => x[k] = x[k].scaled(S::f32s::splat(simd, scale)));
        }
        unroll!(k < R => x[k] = x[k].swapped());
        butterflies.forward::<R>(x);
        unroll!(k < R => x[k] = x[k].swapped());
    }
}

/// The leaves numbered `leaves`, whose blocks of `R` elements lie `stride` elements apart from `base` on.
#[inline(never)]
pub(super) fn leaves_across<const R: usize>(
    core: &mut Core,
    base: usize,
    stride: usize,
    leaves: std::ops::Range<usize>,
    work: &Work,
) {
    dispatch!(core.level, simd => {
        let (local, butterflies) = (core.local, Butterflies::new(simd));
        for (block, index) in leaves.enumerate() {
            let legs = local.strided::<PAIR>(base + block * stride * PAIR, PAIR as isize, R);
            for part in parts(simd) {
                let mut x = butterflies.zeros();
                unroll!(k < R => x[k] = Complex::load(simd, legs, k, part));
                leaf::<_, R, false>(simd, butterflies, &mut x, work, index, part);
                unroll!(k < R => x[k].store(legs, k, part));
            }
            core.prefetch.advance(R * (usize::from(work.forward) + usize::from(work.inverse)));
        }
    });
}

#[repr(align(64))]
struct Tile([f32; LANES * PAIR]);

/// The leaves of a row that lies along the lanes. There each leaf is one element, so 16 at a time are transposed.
#[inline(never)]
pub(super) fn leaves_along(core: &mut Core, base: usize, slots: &[u32], work: &Work) {
    let mut tile = Tile([0.0; LANES * PAIR]);
    let tile = Writable::from(&mut tile.0[..]).strided::<PAIR>(0, PAIR as isize, LANES);
    dispatch!(core.level, simd => {
        let (local, butterflies) = (core.local, Butterflies::new(simd));
        for (index, slots) in slots.as_chunks::<LANES>().0.iter().enumerate() {
            let element = |leaf: usize| local.item::<PAIR>(base + slots[leaf] as usize * PAIR);
            for plane in [0, LANES].into_iter().filter(|_| work.forward) {
                transpose(
                    simd,
                    #[inline(always)]
                    |row, at| element(row).load(simd, 0, plane + at),
                    #[inline(always)]
                    |row, at, vector| tile.store(row, plane + at, vector),
                );
                core.prefetch.advance(LANES / 2);
            }
            for part in parts(simd) {
                let mut x = butterflies.zeros();
                if work.forward {
                    unroll!(k < LANES => x[k] = Complex::load(simd, tile, k, part));
                } else {
                    unroll!(k < LANES => x[k] = Complex::load(simd, element(k), 0, part));
                }
                leaf::<_, LANES, true>(simd, butterflies, &mut x, work, index, part);
                if work.inverse {
                    unroll!(k < LANES => x[k].store(tile, k, part));
                } else {
                    unroll!(k < LANES => x[k].store(element(k), 0, part));
                }
            }
            core.prefetch.advance(LANES * (usize::from(work.forward) + usize::from(work.inverse)));
            for plane in [0, LANES].into_iter().filter(|_| work.inverse) {
                transpose(
                    simd,
                    #[inline(always)]
                    |row, at| tile.load(simd, row, plane + at),
                    #[inline(always)]
                    |row, at, vector| element(row).store(0, plane + at, vector),
                );
                core.prefetch.advance(LANES / 2);
            }
        }
    });
}
