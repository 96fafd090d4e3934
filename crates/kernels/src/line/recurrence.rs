//! Recurrences: serial along a row, in double precision.

use fearless_simd::{f32x16, f64x2, f64x8, prelude::*};

use crate::{Core, LANES, Line};

/// One number of memory for each lane.
pub type State = [[f64; LANES / 2]; 2];

/// A second-order section whose leading denominator coefficient is 1.
#[derive(Clone, Copy, Debug)]
pub struct Biquad {
    pub numerator: [f64; 3],
    pub denominator: [f64; 2],
}

impl Biquad {
    /// One step of transposed direct form II.
    #[inline(always)]
    fn step<S: Simd, V: SimdFloat<S, Element = f64>>(self, simd: S, [first, second]: &mut [V; 2], value: V) -> V {
        let (Self { numerator: [b0, b1, b2], denominator: [a1, a2] }, splat) = (self, V::splat);
        let result = value.mul_add(splat(simd, b0), *first);
        *first = result.mul_add(splat(simd, -a1), value.mul_add(splat(simd, b1), *second));
        *second = result.mul_add(splat(simd, -a2), value * splat(simd, b2));
        result
    }
}

/// What the lanes of a recurrence hold.
#[derive(Clone, Copy, Debug)]
pub enum Channels {
    /// One point of each of this many.
    Across(usize),
    /// Consecutive points of the only one.
    Along,
}

/// Runs `step` over the first `count` points of a row that lies along the lanes, an element's points at a time.
#[inline(always)]
fn recur_along<S: Simd>(
    simd: S,
    core: &mut Core,
    [input, output]: [Line; 2],
    count: usize,
    mut step: impl FnMut(&mut [f64]),
) {
    let elements = count.div_ceil(LANES);
    let (values, results) = (core.local.line::<LANES>(input, elements), core.local.line::<LANES>(output, elements));
    for element in 0..elements {
        let (low, high) = values.load::<S, f32x16<S>>(simd, element, 0).widen();
        let mut points = [*low, *high];
        match count - element * LANES {
            LANES.. => step(points.as_flattened_mut()),
            left => step(&mut points.as_flattened_mut()[..left]),
        }
        results.store(element, 0, f64x8::load_array(simd, points[0]).narrow(f64x8::load_array(simd, points[1])));
        core.prefetch.advance(LANES);
    }
}

/// Runs `step(half of the lanes, value)` over the first `lanes` lanes of each element.
#[inline(always)]
fn recur<S: Simd>(
    simd: S,
    core: &mut Core,
    [input, output]: [Line; 2],
    count: usize,
    lanes: usize,
    mut step: impl FnMut(usize, f64x8<S>) -> f64x8<S>,
) {
    let (values, results) = (core.local.line::<LANES>(input, count), core.local.line::<LANES>(output, count));
    for element in 0..count {
        let (low, high) = values.load::<S, f32x16<S>>(simd, element, 0).widen();
        let low = step(0, low);
        results.store(element, 0, low.narrow(if lanes > LANES / 2 { step(1, high) } else { high }));
        core.prefetch.advance(1);
    }
}

/// Filters `count` points by each section in turn. `state` has two entries a section.
pub fn biquads(
    core: &mut Core,
    sections: &[Biquad],
    state: &mut [State],
    lines: [Line; 2],
    count: usize,
    channels: Channels,
) {
    let state = state.as_chunks_mut::<2>().0;
    dispatch!(core.level, simd => match channels {
        Channels::Across(lanes) => recur(
            simd,
            core,
            lines,
            count,
            lanes,
            #[inline(always)]
            |half, mut value| {
                for (section, [first, second]) in sections.iter().zip(&mut *state) {
                    let mut held = [f64x8::load_array(simd, first[half]), f64x8::load_array(simd, second[half])];
                    value = section.step(simd, &mut held, value);
                    (first[half], second[half]) = (*held[0], *held[1]);
                }
                value
            },
        ),
        Channels::Along => recur_along(
            simd,
            core,
            lines,
            count,
            #[inline(always)]
            |points| {
                for (sections, state) in sections.chunks(3).zip(state.chunks_mut(3)) {
                    match sections.len() {
                        1 => cascade::<_, 1>(simd, sections, state, points),
                        2 => cascade::<_, 2>(simd, sections, state, points),
                        _ => cascade::<_, 3>(simd, sections, state, points),
                    }
                }
            },
        ),
    });
}

/// Filters one channel by `N` sections, whose states stay in registers so that their latencies overlap.
#[inline(always)]
fn cascade<S: Simd, const N: usize>(simd: S, sections: &[Biquad], state: &mut [[State; 2]], points: &mut [f64]) {
    let mut held = [[f64x2::splat(simd, 0.0); 2]; N];
    for (held, [first, second]) in held.iter_mut().zip(&state[..N]) {
        *held = [f64x2::splat(simd, first[0][0]), f64x2::splat(simd, second[0][0])];
    }
    for point in points {
        let mut value = f64x2::splat(simd, *point);
        for (section, held) in sections[..N].iter().zip(&mut held) {
            value = section.step(simd, held, value);
        }
        *point = value[0];
    }
    for (held, [first, second]) in held.iter().zip(state) {
        (first[0][0], second[0][0]) = (held[0][0], held[1][0]);
    }
}

/// The sum so far; with `wrap`, less its nearest whole number.
pub fn running_sum(core: &mut Core, wrap: bool, state: &mut State, lines: [Line; 2], count: usize, channels: Channels) {
    dispatch!(core.level, simd => {
        let mut sums = [f64x8::load_array(simd, state[0]), f64x8::load_array(simd, state[1])];
        let mut add = {
            #[inline(always)]
            |half: usize, value| {
                let sum: f64x8<_> = sums[half] + value;
                sums[half] = if wrap { sum - sum.round_ties_even() } else { sum };
                sums[half]
            }
        };
        match channels {
            Channels::Across(lanes) => recur(simd, core, lines, count, lanes, add),
            Channels::Along => recur_along(
                simd,
                core,
                lines,
                count,
                #[inline(always)]
                |points| {
                    for point in points {
                        *point = add(0, f64x8::splat(simd, *point))[0];
                    }
                },
            ),
        }
        *state = [*sums[0], *sums[1]];
    });
}
