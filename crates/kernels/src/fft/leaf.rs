//! The innermost butterflies, which have no twiddles. In a convolution they go forward, multiply and come back at once.

use std::sync::atomic::{Ordering, compiler_fence};

use fearless_simd::prelude::*;

use super::Kind;
use super::butterfly::{Butterflies, Points};
use super::factors::{Entries, Factors};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{OwnedTable, Strided};
use crate::{Core, LANES};

/// One part of the lanes of one leaf.
#[derive(Clone, Copy)]
pub(super) struct Leaf<'a, S: Simd, const R: usize> {
    butterflies: Butterflies<S>,
    points: Strided<'a, true, PAIR>,
    part: usize,
}

impl<'a, S: Simd, const R: usize> Leaf<'a, S, R> {
    #[inline(always)]
    pub fn new(simd: S, points: Strided<'a, true, PAIR>, part: usize) -> Self {
        Self { butterflies: Butterflies::new(simd), points, part }
    }

    #[inline(always)]
    fn load(self, point: usize) -> Complex<S> {
        Complex::load(self.butterflies.simd, self.points, point, self.part)
    }

    #[inline(always)]
    pub fn store(self, point: usize, value: Complex<S>) {
        value.store(self.points, point, self.part);
    }

    /// Transforms its points, and gives each to `store`.
    #[inline(always)]
    pub fn forward(self, store: impl Fn(usize, Complex<S>)) {
        self.butterflies.forward::<R>(
            #[inline(always)]
            |k| self.load(k),
            store,
        );
    }

    /// Makes its points the inverse transform of those that `load` gives.
    #[inline(always)]
    pub fn inverse(self, load: impl Fn(usize) -> Complex<S>) {
        self.butterflies.forward::<R>(
            #[inline(always)]
            |k| load(k).swapped(),
            #[inline(always)]
            |k, value| self.store(k, value.swapped()),
        );
    }

    #[inline(always)]
    fn filtered(self, value: Complex<S>, spectrum: Entries, point: usize) -> Complex<S> {
        value.times(spectrum.complex(self.butterflies.simd, point, self.part))
    }
}

impl<S: Simd> Leaf<'_, S, 16> {
    /// Sixteen points do not fit the registers, so those from this one on wait in their own slots between the three steps
    /// of a convolution. Left to itself, the compiler spills far more.
    const KEPT: usize = if S::f32s::LEN == LANES { 12 } else { 4 };

    /// The bits of [`Leaf::forward`], a product with `spectrum`, and [`Leaf::inverse`].
    #[inline(always)]
    pub fn convolve(self, spectrum: Entries) {
        let (butterflies, mut kept) = (self.butterflies, self.butterflies.zeros());
        unroll!(b < 4 => {
            let mut x = self.four(&kept, 0, b, 4);
            butterflies.simple::<4>(&mut x);
            self.set_four(&mut kept, b, 4, &x);
        });
        unroll!(a < 4 => {
            // The fences emit nothing. They keep the compiler from starting one row before it has finished the last.
            compiler_fence(Ordering::SeqCst);
            let mut x = self.four(&kept, Self::KEPT, 4 * a, 1);
            butterflies.row::<4>(a, &mut x);
            unroll!(b < 4 => x[b] = self.filtered(x[b], spectrum, 4 * b + a).swapped());
            butterflies.simple::<4>(&mut x);
            self.set_four(&mut kept, 4 * a, 1, &x);
        });
        compiler_fence(Ordering::SeqCst);
        unroll!(b < 4 => {
            let mut x = self.four(&kept, Self::KEPT, b, 4);
            butterflies.row::<4>(b, &mut x);
            unroll!(a < 4 => self.store(4 * a + b, x[a].swapped()));
        });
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
    fn set_four(self, kept: &mut Points<S>, first: usize, step: usize, x: &Points<S>) {
        unroll!(k < 4 => {
            let point = first + k * step;
            if point < Self::KEPT { kept[point] = x[k] } else { self.store(point, x[k]) }
        });
    }
}

/// Some leaves of a transform that lies across the lanes.
pub(super) struct Leaves<'a> {
    pub base: usize,
    /// Where each leaf's first element is. The others follow it.
    pub offsets: &'a OwnedTable,
    /// The number of the first leaf within the transform.
    pub first: usize,
}

/// Evaluates `$body`, which does `$transforms` butterflies of `$radix` points, for each part of each leaf.
macro_rules! sweep {
    ($core:ident, $leaves:ident, $radix:tt * $transforms:literal, $number:pat, $leaf:ident => $body:expr) => {
        dispatch!($core.level, simd => {
            let all = $core.local.indexed($leaves.base, $leaves.offsets.table(), 1, ($radix, PAIR));
            for index in 0..$leaves.offsets.len() {
                for part in parts(simd) {
                    let ($number, $leaf) = ($leaves.first + index, Leaf::<_, $radix>::new(simd, all.at(index), part));
                    $body;
                }
                $core.prefetch.advance($transforms * $radix);
            }
        })
    };
}

impl Leaves<'_> {
    #[inline(never)]
    pub fn run<const R: usize>(&self, core: &mut Core, kind: Kind<&Factors>) {
        match kind {
            Kind::Forward => {
                sweep!(core, self, R * 1, _, leaf => inlined!(leaf.forward(|k, value| leaf.store(k, value))))
            }
            Kind::Power => {
                sweep!(core, self, R * 1, _, leaf => inlined!(leaf.forward(|k, value| leaf.points.store(k, leaf.part, value.power()))))
            }
            Kind::Inverse => sweep!(core, self, R * 1, _, leaf => inlined!(leaf.inverse(|k| leaf.load(k)))),
            Kind::Convolve(spectrum) if const { R == 16 } => {
                sweep!(core, self, 16 * 2, number, leaf => leaf.convolve(spectrum.group::<false>(number, 2 * R)));
            }
            Kind::Convolve(spectrum) => {
                sweep!(core, self, R * 1, number, leaf => {
                    let spectrum = spectrum.group::<false>(number, 2 * R);
                    inlined!(leaf.forward(|k, value| leaf.store(k, leaf.filtered(value, spectrum, k))));
                });
                self.run::<R>(core, Kind::Inverse);
            }
        }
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
