//! Forward transforms of up to 16 points, in registers.

use std::f32::consts::FRAC_1_SQRT_2;

use fearless_simd::prelude::*;

use crate::complex::Complex;

/// Room for the largest butterfly. A smaller one uses the first points.
pub(super) type Points<S> = [Complex<S>; 16];

/// Expands `$body` with `$radix` as a constant, for each radix that has a butterfly.
macro_rules! with_radix {
    ($value:expr, $radix:ident => $body:expr) => {
        with_radix!(@among $value, $radix, $body, 2 3 4 5 6 7 8 9 10 11 12 13 15 16)
    };
    ($value:expr, twiddled $radix:ident => $body:expr) => {
        with_radix!(@among $value, $radix, $body, 2 3 4 5 6 7 8 9 10 11 12 13)
    };
    (@among $value:expr, $radix:ident, $body:expr, $($each:literal)*) => {
        match $value {
            $($each => {
                const $radix: usize = $each;
                $body
            })*
            other => unreachable!("there is no butterfly of radix {other}"),
        }
    };
}

/// Each radix, with the vector operations of its butterfly.
pub(super) const RADICES: [(usize, usize); 14] = [
    (2, 4),
    (3, 12),
    (4, 16),
    (5, 36),
    (6, 36),
    (7, 66),
    (8, 56),
    (9, 88),
    (10, 92),
    (11, 150),
    (12, 96),
    (13, 204),
    (15, 168),
    (16, 144),
];

/// `ROOTS[n][k]` is the cosine and sine of `2πk / n`.
const ROOTS: [[(f32, f32); 16]; 17] = {
    let mut roots = [[(0.0, 0.0); 16]; 17];
    let mut entry = 16;
    while entry < 17 * 16 {
        let (n, k) = (entry / 16, entry % 16);
        let angle = std::f64::consts::TAU * (k % n) as f64 / n as f64;
        // The Taylor series of exp(i * angle), as `sin` and `cos` are not const.
        let (mut sum, mut term, mut order) = ((0.0, 0.0), (1.0, 0.0), 1);
        while order < 50 {
            sum = (sum.0 + term.0, sum.1 + term.1);
            term = (-term.1 * angle / order as f64, term.0 * angle / order as f64);
            order += 1;
        }
        roots[n][k] = (sum.0 as f32, sum.1 as f32);
        entry += 1;
    }
    roots
};

/// The butterflies at one SIMD level.
#[derive(Clone, Copy)]
pub(super) struct Butterflies<S: Simd> {
    pub simd: S,
}

impl<S: Simd> Butterflies<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { simd }
    }

    #[inline(always)]
    pub fn zeros(self) -> Points<S> {
        [Complex::splat(self.simd, 0.0, 0.0); 16]
    }

    /// Transforms `R` points. Every `load` comes before the first `store`.
    #[inline(always)]
    pub fn forward<const R: usize>(self, load: impl Fn(usize) -> Complex<S>, store: impl Fn(usize, Complex<S>)) {
        if const { R == 8 } {
            return self.eight(load, store);
        } else if const { R == 9 } {
            return self.square::<3>(load, store);
        } else if const { R == 16 } {
            return self.square::<4>(load, store);
        }
        let x = &mut self.zeros();
        unroll!(k < R => x[k] = load(k));
        if const { R == 6 } {
            self.coprime::<2, 3>(x);
        } else if const { R == 10 } {
            self.coprime::<2, 5>(x);
        } else if const { R == 12 } {
            self.coprime::<4, 3>(x);
        } else if const { R == 15 } {
            self.coprime::<3, 5>(x);
        } else if const { !matches!(R, 8 | 9 | 16) } {
            self.simple::<R>(x);
        }
        unroll!(k < R => store(k, x[k]));
    }

    /// A radix that is not split further.
    #[inline(always)]
    pub fn simple<const R: usize>(self, x: &mut Points<S>) {
        if const { R == 2 } {
            (x[0], x[1]) = (x[0] + x[1], x[0] - x[1]);
        } else if const { R == 4 } {
            [x[0], x[1], x[2], x[3]] = self.four([x[0], x[1], x[2], x[3]]);
        } else {
            self.odd::<R>(x);
        }
    }

    #[inline(always)]
    fn four(self, [a, b, c, d]: [Complex<S>; 4]) -> [Complex<S>; 4] {
        let (even, even_less) = ((a + c).settled(), (a - c).settled());
        let (odd, odd_less) = ((b + d).settled(), (b - d).settled());
        let (first, third) = even_less.cross(odd_less);
        [(even + odd).settled(), first.settled(), (even - odd).settled(), third.settled()]
    }

    #[inline(always)]
    fn eight(self, load: impl Fn(usize) -> Complex<S>, store: impl Fn(usize, Complex<S>)) {
        let even = self.four([load(0), load(2), load(4), load(6)]);
        let odd = self.four([load(1), load(3), load(5), load(7)]);
        store(0, even[0] + odd[0]);
        store(4, even[0] - odd[0]);
        let (second, sixth) = even[2].cross(odd[2]);
        store(2, second);
        store(6, sixth);
        // The eighth roots of unity are (1 - i) / √2 and -(1 + i) / √2; the division joins the last additions.
        let (first, fifth) = self.two(even[1], odd[1].cross(odd[1]).0, FRAC_1_SQRT_2);
        store(1, first);
        store(5, fifth);
        let (seventh, third) = self.two(even[3], odd[3].cross(odd[3]).1, FRAC_1_SQRT_2);
        store(3, third);
        store(7, seventh);
    }

    /// An odd radix, from the sums and differences of the points that mirror each other.
    #[inline(always)]
    fn odd<const R: usize>(self, x: &mut Points<S>) {
        let (origin, mut sums, mut differences) = (x[0], *x, *x);
        for j in 1..=R / 2 {
            (sums[j], differences[j]) = (x[j] + x[R - j], x[j] - x[R - j]);
            x[0] = x[0] + sums[j];
        }
        unroll!(half < R / 2 => {
            let k = half + 1;
            let (mut even, mut odd) = (origin, origin);
            for j in 1..=R / 2 {
                let (cos, sin) = ROOTS[R][j * k % R];
                let root = Complex::splat(self.simd, cos, sin);
                even = sums[j].scale_add(root.re, even);
                odd = if j == 1 { differences[j].scaled(root.im) } else { differences[j].scale_add(root.im, odd) };
            }
            (x[k % 16], x[(R + 16 - k) % 16]) = even.cross(odd);
        });
    }

    /// `A * B` points by the prime-factor algorithm, which needs no twiddles.
    #[inline(always)]
    fn coprime<const A: usize, const B: usize>(self, x: &mut Points<S>) {
        let (mut grid, mut short) = (*x, *x);
        unroll!(b < B => {
            unroll!(a < A => short[a] = x[(a * B + b * A) % (A * B)]);
            self.simple::<A>(&mut short);
            unroll!(a < A => grid[(a * B + b) % 16] = short[a]);
        });
        unroll!(a < A => {
            unroll!(b < B => short[b] = grid[(a * B + b) % 16]);
            self.simple::<B>(&mut short);
            unroll!(k < A * B => if k % A == a { x[k] = short[k % B] });
        });
    }

    /// `A * A` points by Cooley and Tukey's algorithm. They fill the registers, so each is loaded as late and stored as
    /// early as it can be.
    #[inline(always)]
    fn square<const A: usize>(self, load: impl Fn(usize) -> Complex<S>, store: impl Fn(usize, Complex<S>)) {
        let (mut grid, mut short) = (self.zeros(), self.zeros());
        unroll!(b < A => {
            unroll!(a < A => short[a] = load(a * A + b));
            self.simple::<A>(&mut short);
            unroll!(a < A => grid[(a * A + b) % 16] = short[a]);
        });
        unroll!(a < A => {
            unroll!(b < A => short[b] = grid[(a * A + b) % 16]);
            self.row::<A>(a, &mut short);
            unroll!(b < A => store(b * A + a, short[b]));
        });
    }

    /// The second half of [`Self::square`]: turns the points of one row, and transforms them.
    #[inline(always)]
    pub fn row<const A: usize>(self, row: usize, x: &mut Points<S>) {
        if A != 4 || row == 0 {
            unroll!(b < A => if row * b > 0 {
                let (cos, sin) = ROOTS[A * A][row * b % 16];
                x[b] = x[b].times(Complex::splat(self.simd, cos, -sin));
            });
            return self.simple::<A>(x);
        }
        // Each turn leaves out a real factor, which the additions that follow take on for nothing.
        let [(b, of_b), (c, of_c), (d, of_d)] =
            [self.turn(x[1], row), self.turn(x[2], 2 * row), self.turn(x[3], 3 * row)];
        let ((even, even_less), (odd, odd_less)) = (self.two(x[0], c, of_c), self.two(b, d, of_d / of_b));
        (x[0], x[2]) = self.two(even, odd, of_b);
        (x[1], x[3]) = self.two(even_less, odd_less.over_i(), of_b);
    }

    /// `a ± factor * b`.
    #[inline(always)]
    fn two(self, a: Complex<S>, b: Complex<S>, factor: f32) -> (Complex<S>, Complex<S>) {
        let factor = S::f32s::splat(self.simd, factor);
        (b.scale_add(factor, a), b.scale_add(-factor, a))
    }

    /// `value * exp(-2πik / 16)` for a constant `k`, as a number and a factor that is still to multiply it.
    #[inline(always)]
    fn turn(self, value: Complex<S>, k: usize) -> (Complex<S>, f32) {
        let (cos, sin) = ROOTS[16][k % 16];
        if k == 4 {
            (value.over_i(), 1.0)
        } else if cos.abs() >= sin.abs() {
            (value.over_i().scale_add(S::f32s::splat(self.simd, sin / cos), value), cos)
        } else {
            (value.scale_add(S::f32s::splat(self.simd, cos / sin), value.over_i()), sin)
        }
    }
}
