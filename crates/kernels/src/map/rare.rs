//! The functions that are too rare on streams, or too long, to be worth keeping the accumulators in registers for.

use fearless_simd::prelude::*;

use super::Arithmetic;
use super::tile::Tile;
use crate::memory::Strided;
use crate::{LANES, math};

/// Of both accumulators, into the first.
pub(super) fn single<S: Simd, const N: usize>(tile: &mut Tile<S, N>, function: Arithmetic) {
    let (scalar, [first, second]) = (lane_function(function), &mut tile.halves);
    for (a, b) in first.iter_mut().zip(second) {
        (0..S::f32s::LEN).for_each(|lane| a[lane] = scalar(a[lane].into(), b[lane].into()) as f32);
    }
}

/// `other` is the second argument, or takes the second result.
#[inline(always)]
pub(super) fn double<S: Simd, const N: usize>(
    tile: &mut Tile<S, N>,
    function: Arithmetic,
    other: Strided<true, { 2 * LANES }>,
) {
    for (half, vectors) in tile.halves.iter_mut().enumerate() {
        for (n, vector) in vectors.iter_mut().enumerate() {
            let (mut a, (element, at)) = (vector.bitcast::<S::f64s>(), Tile::<S, N>::place(n));
            if function == Arithmetic::Cis {
                let (cos, sin) = math::cis_double(tile.simd, a);
                other.store(element, half * LANES + at, sin);
                a = cos;
            } else {
                let (scalar, b) =
                    (lane_function(function), other.load::<S, S::f64s>(tile.simd, element, half * LANES + at));
                (0..S::f64s::LEN).for_each(|lane| a[lane] = scalar(a[lane], b[lane]));
            }
            *vector = a.bitcast();
        }
    }
}

/// [`crate::uniform`] of each position.
#[inline(always)]
pub(super) fn draw<S: Simd>(key: u64, low: S::f64s, high: S::f64s) -> S::f32s {
    let (mut numbers, half) = (low.bitcast::<S::f32s>(), S::f64s::LEN);
    let (low, high): (S::i64s, S::i64s) = (low.to_int(), high.to_int());
    for lane in 0..half {
        numbers[lane] = crate::uniform(key, low[lane] as u64);
        numbers[half + lane] = crate::uniform(key, high[lane] as u64);
    }
    numbers
}

/// The functions that take one lane at a time.
fn lane_function(function: Arithmetic) -> fn(f64, f64) -> f64 {
    match function {
        Arithmetic::Hypot => f64::hypot,
        Arithmetic::Atan2 => f64::atan2,
        Arithmetic::Pow => f64::powf,
        Arithmetic::Exp => |x, _| x.exp(),
        Arithmetic::Log => |x, _| x.ln(),
        Arithmetic::Log2 => |x, _| x.log2(),
        Arithmetic::Log10 => |x, _| x.log10(),
        Arithmetic::Decibels => |x, floor| if x.is_nan() { x } else { (10.0 * x.max(0.0).log10()).max(floor) },
        Arithmetic::Tan => |x, _| x.tan(),
        Arithmetic::Asin => |x, _| x.asin(),
        Arithmetic::Acos => |x, _| x.acos(),
        other => unreachable!("{other:?} has a vector form"),
    }
}
