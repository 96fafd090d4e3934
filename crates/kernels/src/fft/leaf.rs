//! The innermost butterflies, which have no twiddles. In a convolution they go forward, multiply and come back at once.

use fearless_simd::prelude::*;

use super::butterfly::{Butterflies, Points};
use super::factors::Entries;
use super::{Factors, Kind};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{Indexed, OwnedTable};
use crate::transpose::transpose_in_place;
use crate::{Core, LANES};

/// Some leaves of a transform.
pub(super) struct Leaves<'a> {
    pub base: usize,
    /// Across the lanes, each leaf's first element, which the others follow. Along them, all 16 elements of each.
    pub slots: &'a OwnedTable,
    /// The number of the first leaf within the transform.
    pub first: usize,
}

/// One part of the lanes of one leaf.
#[derive(Clone, Copy)]
struct Leaf<'a, S: Simd, const R: usize, const ALONG: bool> {
    butterflies: Butterflies<S>,
    points: Indexed<'a, 'a, true, PAIR>,
    number: usize,
    part: usize,
}

impl<S: Simd, const R: usize, const ALONG: bool> Leaf<'_, S, R, ALONG> {
    #[inline(always)]
    fn load(self, point: usize) -> Complex<S> {
        let (entry, item) = if ALONG { (point, 0) } else { (0, point) };
        Complex::load(self.butterflies.simd, self.points.at(entry), item, self.part)
    }

    #[inline(always)]
    fn store(self, point: usize, value: Complex<S>) {
        let (entry, item) = if ALONG { (point, 0) } else { (0, point) };
        value.store(self.points.at(entry), item, self.part);
    }

    /// Four points `step` apart from `first` on. The leaf's first `count` points are in `kept`, and the rest in memory.
    #[inline(always)]
    fn four(self, kept: &Points<S>, count: usize, first: usize, step: usize) -> Points<S> {
        let mut x = self.butterflies.zeros();
        unroll!(k < 4 => {
            let point = first + k * step;
            x[k] = if point < count { kept[point] } else { self.load(point) };
        });
        x
    }

    /// The reverse of [`Leaf::four`].
    #[inline(always)]
    fn set_four(self, kept: &mut Points<S>, count: usize, first: usize, step: usize, x: &Points<S>) {
        unroll!(k < 4 => {
            let point = first + k * step;
            if point < count { kept[point] = x[k] } else { self.store(point, x[k]) }
        });
    }

    #[inline(always)]
    fn filtered(self, value: Complex<S>, spectrum: Entries<ALONG>, point: usize) -> Complex<S> {
        value.times(spectrum.complex(self.butterflies.simd, point, self.part))
    }
}

/// Evaluates `$body`, which does `$transforms` butterflies, for each part of each leaf.
macro_rules! sweep {
    ($core:ident, $leaves:ident, $transforms:literal, $leaf:ident => $body:expr) => {
        dispatch!($core.level, simd => {
            let (entries, items) = if ALONG { (R, 1) } else { (1, R) };
            let all = $core.local.indexed($leaves.base, $leaves.slots.table(), PAIR, (items, PAIR));
            for index in 0..$leaves.slots.len() / entries {
                let (butterflies, points) = (Butterflies::new(simd), all.entries(index * entries, entries));
                for part in parts(simd) {
                    let $leaf = Leaf::<_, R, ALONG> { butterflies, points, number: $leaves.first + index, part };
                    $body;
                }
                $core.prefetch.advance($transforms * R);
            }
        })
    };
}

impl Leaves<'_> {
    pub fn run<const R: usize, const ALONG: bool>(&self, core: &mut Core, kind: Kind) {
        match kind {
            Kind::Forward => self.forward::<R, ALONG>(core),
            Kind::Inverse => self.inverse::<R, ALONG>(core),
            Kind::Convolve(spectrum) => self.convolve::<R, ALONG>(core, spectrum),
        }
    }

    #[inline(never)]
    fn forward<const R: usize, const ALONG: bool>(&self, core: &mut Core) {
        sweep!(core, self, 1, leaf => leaf.butterflies.forward::<R>(
            #[inline(always)]
            |k| leaf.load(k),
            #[inline(always)]
            |k, value| leaf.store(k, value),
        ));
    }

    #[inline(never)]
    fn inverse<const R: usize, const ALONG: bool>(&self, core: &mut Core) {
        sweep!(core, self, 1, leaf => leaf.butterflies.forward::<R>(
            #[inline(always)]
            |k| leaf.load(k).swapped(),
            #[inline(always)]
            |k, value| leaf.store(k, value.swapped()),
        ));
    }

    /// The bits of [`Leaves::forward`], a product with `spectrum`, and [`Leaves::inverse`].
    #[inline(never)]
    fn convolve<const R: usize, const ALONG: bool>(&self, core: &mut Core, spectrum: &Factors) {
        if const { R != 16 } {
            sweep!(core, self, 1, leaf => {
                let spectrum = spectrum.group(leaf.number, 2 * R);
                leaf.butterflies.forward::<R>(
                    #[inline(always)]
                    |k| leaf.load(k),
                    #[inline(always)]
                    |k, value| leaf.store(k, leaf.filtered(value, spectrum, k)),
                );
            });
            return self.inverse::<R, ALONG>(core);
        }
        // Sixteen points do not fit the registers, so the last four wait in their own slots between the three steps.
        // Left to itself, the compiler spills far more.
        const KEPT: usize = 12;
        sweep!(core, self, 2, leaf => {
            let (spectrum, mut kept) = (spectrum.group(leaf.number, 2 * R), leaf.butterflies.zeros());
            unroll!(b < 4 => {
                let mut x = leaf.four(&kept, 0, b, 4);
                leaf.butterflies.column::<4>(b, &mut x);
                leaf.set_four(&mut kept, KEPT, b, 4, &x);
            });
            unroll!(a < 4 => {
                let mut x = leaf.four(&kept, KEPT, 4 * a, 1);
                leaf.butterflies.simple::<4>(&mut x);
                unroll!(b < 4 => x[b] = leaf.filtered(x[b], spectrum, 4 * b + a).swapped());
                leaf.butterflies.column::<4>(a, &mut x);
                leaf.set_four(&mut kept, KEPT, 4 * a, 1, &x);
            });
            unroll!(b < 4 => {
                let mut x = leaf.four(&kept, KEPT, b, 4);
                leaf.butterflies.simple::<4>(&mut x);
                unroll!(a < 4 => leaf.store(4 * a + b, x[a].swapped()));
            });
        });
    }

    /// Along the lanes, a leaf's points start out in one element. This gives each of 16 leaves a lane, or undoes that.
    #[inline(never)]
    pub fn transpose(&self, core: &mut Core) {
        dispatch!(core.level, simd => {
            let all = core.local.indexed::<LANES>(self.base, self.slots.table(), PAIR, (2, LANES));
            for tile in 0..self.slots.len() / LANES {
                let rows = all.entries(tile * LANES, LANES);
                unroll!(plane < 2 => transpose_in_place(
                    simd,
                    #[inline(always)]
                    |row, at| rows.at(row).load(simd, plane, at),
                    #[inline(always)]
                    |row, at, vector| rows.at(row).store(plane, at, vector),
                ));
                core.prefetch.advance(LANES);
            }
        });
    }
}

/// Multiplies the result of a transform that is a single leaf, and so has no pass to do it.
pub(super) fn scale(core: &mut Core, base: usize, count: usize, factor: f32) {
    let elements = core.local.strided::<PAIR>(base, PAIR as isize, count);
    dispatch!(core.level, simd => {
        for element in 0..count {
            for part in parts(simd) {
                Complex::load(simd, elements, element, part).scaled_by(simd, factor).store(elements, element, part);
            }
        }
    });
}
