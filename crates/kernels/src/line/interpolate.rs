//! A row's values at fractional indices, which differ from lane to lane.

use std::f64::consts::PI;

use fearless_simd::prelude::*;

use crate::level::parts;
use crate::memory::Strided;
use crate::{Core, LANES, Line, math};

/// Linear interpolation for two taps, and Lanczos for more.
#[derive(Clone, Debug)]
pub struct Interpolator {
    /// For each tap: its distance from the whole index, and the cosine and sine that shift the window there, with
    /// the sign of that lobe.
    taps: Vec<(i32, f32, f32)>,
}

impl Interpolator {
    pub fn new(taps: usize) -> Self {
        let reach = (taps / 2) as i32;
        let tap = |distance: i32| {
            let (sin, cos) = (PI * f64::from(distance) / f64::from(reach)).sin_cos();
            let sign = if distance % 2 == 0 { 1.0 } else { -1.0 };
            (distance, (sign * cos) as f32, (sign * sin) as f32)
        };
        Self { taps: (1 - reach..=reach).map(tap).collect() }
    }
}

/// Output `m` is `input`, which has `length` elements of `planes` vectors, at `whole[m] + fraction[m]`.
pub fn interpolate(
    core: &mut Core,
    interpolator: &Interpolator,
    (input, length, planes): (Line, usize, usize),
    [whole, fraction]: [Line; 2],
    output: Line,
    count: usize,
) {
    let local = core.local;
    let (wholes, fractions) = (local.line::<LANES>(whole, count), local.line::<LANES>(fraction, count));
    let rows = [input, if planes == 2 { input.imag() } else { input }].map(|plane| local.line::<LANES>(plane, length));
    let results =
        [output, if planes == 2 { output.imag() } else { output }].map(|plane| local.line::<LANES>(plane, count));
    dispatch!(core.level, simd => {
        for m in 0..count {
            for part in parts(simd) {
                let place = Place { simd, whole: wholes.load(simd, m, part), fraction: fractions.load(simd, m, part) };
                let sums = place.value(interpolator, rows, part);
                unroll!(plane < 2 => results[plane % 2].store(m, part, sums[plane % 2]));
            }
            core.prefetch.advance(4 * interpolator.taps.len());
        }
    });
}

/// The planes of a row. A real one has the same twice.
type Planes<'a> = [Strided<'a, true, LANES>; 2];

/// A fractional index in each lane.
#[derive(Clone, Copy)]
struct Place<S: Simd> {
    simd: S,
    whole: S::f32s,
    fraction: S::f32s,
}

impl<S: Simd> Place<S> {
    #[inline(always)]
    fn value(self, interpolator: &Interpolator, rows: Planes, part: usize) -> [S::f32s; 2] {
        const FAR: f32 = (1 << 30) as f32;
        let (simd, zeros) = (self.simd, [S::f32s::splat(self.simd, 0.0); 2]);
        let index: S::i32s = self.whole.max_precise(-FAR).min(FAR).to_int();
        let (least, most) = (index.reduce_min(), index.reduce_max());
        let inside = |index: i32| usize::try_from(index).ok().filter(|at| *at < rows[0].count().min(rows[1].count()));
        // Where the lanes share one index or a few, whole vectors are picked; otherwise each lane fetches its own.
        if least == most {
            return inlined!(self.weigh(interpolator, |distance| match inside(least + distance) {
                Some(at) => [rows[0].load(simd, at, part), rows[1].load(simd, at, part)],
                None => zeros,
            }));
        }
        inlined!(self.weigh(interpolator, |distance| {
            let mut values = zeros;
            if i64::from(most) - i64::from(least) < 4 {
                for shared in least..most + 1 {
                    let Some(at) = inside(shared + distance) else { continue };
                    unroll!(plane < 2 => {
                        let vector: S::f32s = rows[plane % 2].load(simd, at, part);
                        values[plane % 2] = index.simd_eq(shared).select(vector, values[plane % 2]);
                    });
                }
                return values;
            }
            for lane in 0..S::f32s::LEN {
                let Some(at) = inside(index[lane] + distance) else { continue };
                (values[0][lane], values[1][lane]) = (rows[0].get(at, part + lane), rows[1].get(at, part + lane));
            }
            values
        }))
    }

    /// The weighted mean of `values(distance from the whole index)`.
    #[inline(always)]
    fn weigh(self, interpolator: &Interpolator, values: impl Fn(i32) -> [S::f32s; 2]) -> [S::f32s; 2] {
        let Self { simd, fraction, .. } = self;
        let (zero, one) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
        if interpolator.taps.len() == 2 {
            let (below, above, rest) = (values(0), values(1), one - fraction);
            return [above[0].mul_add(fraction, below[0] * rest), above[1].mul_add(fraction, below[1] * rest)];
        }
        let angle = 2.0 * PI / interpolator.taps.len() as f64;
        let (low, high) = fraction.widen();
        let (cos, sin) = math::cis_single(simd, low * angle, high * angle);
        // Near the next sample the shifted sine cancels, and that tap weighs the most, so it has a sine of its own.
        let (_, sin_of_next) = math::cis_single(simd, (low - 1.0) * angle, (high - 1.0) * angle);
        let on_sample = fraction.simd_lt(1e-12) | fraction.simd_ge(1.0);
        let (mut sums, mut total) = ([zero; 2], zero);
        for &(distance, shift_cos, shift_sin) in &interpolator.taps {
            let gap = fraction - distance as f32;
            // sinc(gap) * sinc(gap / reach), without the factors that all taps share.
            let window = if distance == 1 { -sin_of_next } else { sin.mul_sub(shift_cos, cos * shift_sin) };
            let weight = on_sample.select(gap.abs().simd_lt(0.5).select(one, zero), window / (gap * gap));
            let values = values(distance);
            sums = [values[0].mul_add(weight, sums[0]), values[1].mul_add(weight, sums[1])];
            total += weight;
        }
        [sums[0] / total, sums[1] / total]
    }
}
