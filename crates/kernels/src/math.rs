//! Elementary functions on vectors: a range reduction, then a Taylor series short enough for what is left.

use std::f32::consts as single;
use std::f64::consts as double;

use fearless_simd::prelude::*;

/// Adding this leaves a double's nearest whole number in the low bits of its significand.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
/// What `FRAC_2_PI` falls short of 2/π by.
const FRAC_2_PI_REST: f64 = -3.935_735_335_036_497e-17;

/// The coefficients of the sine (`first` = 1) or cosine (0) of `x` quarter turns, in powers of `x²`.
const fn quarter_turn_series<const TERMS: usize>(first: usize) -> [f64; TERMS] {
    let mut series = [if first == 1 { double::FRAC_PI_2 } else { 1.0 }; TERMS];
    let mut term = 1;
    while term < TERMS {
        let order = (2 * term + first) as f64;
        series[term] = -series[term - 1] * double::FRAC_PI_2 * double::FRAC_PI_2 / (order * (order - 1.0));
        term += 1;
    }
    series
}

/// `scale` times `1, sign/3, 1/5, sign/7, …`: the series of `atanh(x) / x` or, with a negative sign, of `atan(x) / x`.
const fn odd_reciprocals<const TERMS: usize>(scale: f64, sign: f64) -> [f64; TERMS] {
    let mut series = [scale; TERMS];
    let mut term = 1;
    while term < TERMS {
        series[term] = scale * if term % 2 == 1 { sign } else { 1.0 } / (2 * term + 1) as f64;
        term += 1;
    }
    series
}

#[inline(always)]
fn polynomial<S: Simd, V: SimdFloat<S>, const TERMS: usize>(x: V, series: [f64; TERMS], splat: impl Fn(f64) -> V) -> V {
    let mut sum = splat(series[TERMS - 1]);
    for term in (0..TERMS - 1).rev() {
        sum = sum.mul_add(x, splat(series[term]));
    }
    sum
}

#[inline(always)]
fn single_polynomial<S: Simd, const TERMS: usize>(simd: S, x: S::f32s, series: [f64; TERMS]) -> S::f32s {
    polynomial(
        x,
        series,
        #[inline(always)]
        |coefficient| S::f32s::splat(simd, coefficient as f32),
    )
}

/// An angle as whole quarter turns, in the low bits of the first result, and at most half of one more.
#[inline(always)]
fn quarter_turns<S: Simd>(angle: S::f64s) -> (S::f64s, S::f64s) {
    let rounded = angle.mul_add(double::FRAC_2_PI, ROUNDER);
    (rounded, angle.mul_sub(double::FRAC_2_PI, rounded - ROUNDER))
}

/// The cosine and sine in single precision of angles in double precision.
#[inline(always)]
pub(crate) fn cis_single<S: Simd>(simd: S, low: S::f64s, high: S::f64s) -> (S::f32s, S::f32s) {
    let (low, high) = (quarter_turns::<S>(low), quarter_turns::<S>(high));
    let quadrant = low.0.bitcast::<S::u32s>().unzip_low(high.0.bitcast::<S::u32s>());
    let rest: S::f32s = low.1.narrow(high.1);
    let cos = single_polynomial(simd, rest * rest, const { quarter_turn_series::<5>(0) });
    let sin = single_polynomial(simd, rest * rest, const { quarter_turn_series::<5>(1) }) * rest;
    let even = (quadrant & 1).simd_eq(0);
    let cos_bits = even.select(cos, sin).to_bits() ^ (((quadrant + 1) & 2) << 30);
    let sin_bits = even.select(sin, cos).to_bits() ^ ((quadrant & 2) << 30);
    (S::f32s::from_bits(cos_bits), S::f32s::from_bits(sin_bits))
}

/// The cosine and sine.
#[inline(always)]
pub(crate) fn cis_double<S: Simd>(simd: S, angle: S::f64s) -> (S::f64s, S::f64s) {
    let (rounded, rest) = quarter_turns::<S>(angle);
    let (quadrant, rest) = (rounded.to_bits(), angle.mul_add(FRAC_2_PI_REST, rest));
    let cos = double_polynomial(simd, rest * rest, const { quarter_turn_series::<9>(0) });
    let sin = double_polynomial(simd, rest * rest, const { quarter_turn_series::<9>(1) }) * rest;
    let even = (quadrant & 1).simd_eq(0);
    let cos_bits = even.select(cos, sin).to_bits() ^ (((quadrant + 1) & 2) << 62);
    let sin_bits = even.select(sin, cos).to_bits() ^ ((quadrant & 2) << 62);
    (S::f64s::from_bits(cos_bits), S::f64s::from_bits(sin_bits))
}

#[inline(always)]
fn double_polynomial<S: Simd, const TERMS: usize>(simd: S, x: S::f64s, series: [f64; TERMS]) -> S::f64s {
    polynomial(
        x,
        series,
        #[inline(always)]
        |coefficient| S::f64s::splat(simd, coefficient),
    )
}

/// A logarithm in some base.
#[derive(Clone, Copy)]
pub(crate) struct Logarithm {
    of_two: f32,
    /// Of `log((1 + x) / (1 - x)) / x`, in powers of `x²`.
    series: [f64; 5],
    of_negative: f32,
}

impl Logarithm {
    pub const NATURAL: Self = Self::new(1.0);
    pub const BINARY: Self = Self::new(double::LOG2_E);
    pub const DECIMAL: Self = Self::new(double::LOG10_E);
    pub const DECIBELS: Self = Self { of_negative: f32::NEG_INFINITY, ..Self::new(10.0 * double::LOG10_E) };

    const fn new(of_e: f64) -> Self {
        Self { of_two: (of_e * double::LN_2) as f32, series: odd_reciprocals(2.0 * of_e, 1.0), of_negative: f32::NAN }
    }

    /// Replaces each vector by its logarithm. That is one long chain of operations, so they all advance together.
    #[inline(always)]
    pub fn apply<S: Simd, const N: usize>(self, simd: S, x: &mut [S::f32s; N]) {
        const LEAST: u32 = f32::MIN_POSITIVE.to_bits();
        let (splat, mut furthest) = (S::f32s::splat, S::u32s::splat(simd, 0));
        let (mut whole, mut ratio) = (*x, *x);
        unroll!(n < N => {
            // x is mantissa * 2^exponent, with the mantissa between √½ and √2.
            let bits = x[n % N].to_bits();
            let exponent = (bits - single::FRAC_1_SQRT_2.to_bits()).bitcast::<S::i32s>() >> 23;
            let mantissa = (bits - (exponent.bitcast::<S::u32s>() << 23)).bitcast::<S::f32s>();
            (whole[n % N], ratio[n % N]) = (exponent.to_float(), (mantissa - 1.0) / (mantissa + 1.0));
            // Anything but a positive, normal, finite number wraps around to a large unsigned one.
            furthest = furthest.max(bits - LEAST);
        });
        if furthest.simd_ge(f32::INFINITY.to_bits() - LEAST).any_true() {
            std::hint::cold_path();
            // The ratio is always finite, so the whole part settles the result.
            unroll!(n < N => {
                let (x, whole) = (x[n % N], &mut whole[n % N]);
                *whole = x.simd_lt(f32::INFINITY).select(*whole, x);
                *whole = x.simd_eq(0.0).select(splat(simd, f32::NEG_INFINITY), *whole);
                *whole = x.simd_lt(0.0).select(splat(simd, self.of_negative), *whole);
            });
        }
        let (mut square, mut sum) = (ratio, [splat(simd, self.series[4] as f32); N]);
        unroll!(n < N => square[n % N] *= ratio[n % N]);
        for term in (0..4).rev() {
            unroll!(n < N => sum[n % N] = sum[n % N].mul_add(square[n % N], self.series[term] as f32));
        }
        unroll!(n < N => x[n % N] = sum[n % N].mul_add(ratio[n % N], whole[n % N] * self.of_two));
    }
}

#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const SERIES: [f64; 8] = [1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    // Few enough bits that its product with the exponent is exact.
    const LN_2_HEAD: f32 = 355.0 / 512.0;
    const LN_2_REST: f32 = (double::LN_2 - LN_2_HEAD as f64) as f32;
    let bounded = x.max(-110.0).min(110.0);
    let exponent = (bounded * single::LOG2_E).round_ties_even();
    let rest = exponent.mul_add(-LN_2_REST, exponent.mul_add(-LN_2_HEAD, bounded));
    // Two factors, as the power of two may itself be out of range.
    let exponent: S::i32s = exponent.to_int();
    let half = exponent >> 1;
    let first = ((half + 127) << 23).bitcast::<S::f32s>();
    let second = ((exponent - half + 127) << 23).bitcast::<S::f32s>();
    x.is_nan().select(x, single_polynomial(simd, rest, SERIES) * first * second)
}

#[inline(always)]
pub(crate) fn atan2<S: Simd>(simd: S, y: S::f32s, x: S::f32s) -> S::f32s {
    let splat = S::f32s::splat;
    let steep = y.abs().simd_gt(x.abs());
    let (small, large) = (steep.select(x, y).abs(), steep.select(y, x).abs());
    // Past a sixteenth of a turn, measure from the diagonal. Halving large sides keeps their sum in range.
    let diagonal = small.simd_gt(large * (single::SQRT_2 - 1.0)) | small.simd_eq(f32::INFINITY);
    let scale = large.simd_gt(1.0).select(splat(simd, 0.5), splat(simd, 1.0));
    let rise = diagonal.select((small - large) * scale, small);
    let run = diagonal.select(small.mul_add(scale, large * scale), large);
    let slope = small.simd_eq(large).select(splat(simd, 0.0), rise / run);
    let start = diagonal.select(splat(simd, single::FRAC_PI_4), splat(simd, 0.0));
    let octant =
        single_polynomial(simd, slope * slope, const { odd_reciprocals::<9>(1.0, -1.0) }).mul_add(slope, start);
    let quadrant = steep.select(splat(simd, single::FRAC_PI_2) - octant, octant);
    x.is_sign_negative().select(splat(simd, single::PI) - quadrant, quadrant).copysign(y)
}

/// `sqrt(x² + y²)`, also where the squares are out of range.
#[inline(always)]
pub(crate) fn hypot<S: Simd>(simd: S, x: S::f32s, y: S::f32s) -> S::f32s {
    const LIMIT: f32 = (1_u64 << 40) as f32;
    const RESCUE: f32 = (1_u128 << 80) as f32;
    let splat = S::f32s::splat;
    let largest = x.abs().max_precise(y.abs());
    let (huge, tiny) = (largest.simd_gt(LIMIT), largest.simd_lt(1.0 / LIMIT));
    let (up, down, one) = (splat(simd, RESCUE), splat(simd, 1.0 / RESCUE), splat(simd, 1.0));
    let scale = huge.select(down, tiny.select(up, one));
    let (x, y) = (x * scale, y * scale);
    let length = x.mul_add(x, y * y).sqrt() * huge.select(up, tiny.select(down, one));
    // An infinite side settles it, even beside a NaN.
    largest.simd_eq(f32::INFINITY).select(largest, length)
}

/// `a² + b²`. Fused and unfused kernels share it, so that they round alike.
#[inline(always)]
pub(crate) fn power<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    a.mul_add(a, b * b)
}

/// The larger, or NaN if either is.
#[inline(always)]
pub(crate) fn larger<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    (a.simd_gt(b) | a.is_nan()).select(a, b)
}

/// The smaller, or NaN if either is.
#[inline(always)]
pub(crate) fn smaller<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    (a.simd_lt(b) | a.is_nan()).select(a, b)
}
