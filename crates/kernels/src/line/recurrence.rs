//! Recurrences: serial along a row, in double precision.

use fearless_simd::{f32x16, f64x8, prelude::*};

use crate::{Core, LANES, Line};

/// One number of memory for each lane.
pub type State = [[f64; LANES / 2]; 2];

/// A second-order section whose leading denominator coefficient is 1.
#[derive(Clone, Copy, Debug)]
pub struct Biquad {
    pub numerator: [f64; 3],
    pub denominator: [f64; 2],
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

/// Filters by each section in turn, in transposed direct form II. `state` has two entries a section.
pub fn biquads(
    core: &mut Core,
    sections: &[Biquad],
    state: &mut [State],
    lines: [Line; 2],
    count: usize,
    lanes: usize,
) {
    dispatch!(core.level, simd => recur(
        simd,
        core,
        lines,
        count,
        lanes,
        #[inline(always)]
        |half, mut value| {
            for (section, [first, second]) in sections.iter().zip(state.as_chunks_mut().0) {
                let Biquad { numerator: [b0, b1, b2], denominator: [a1, a2] } = *section;
                let result = value.mul_add(b0, f64x8::load_array(simd, first[half]));
                first[half] = *result.mul_add(-a1, value.mul_add(b1, f64x8::load_array(simd, second[half])));
                second[half] = *result.mul_add(-a2, value * b2);
                value = result;
            }
            value
        },
    ));
}

/// The sum so far; with `wrap`, less its nearest whole number.
pub fn running_sum(core: &mut Core, wrap: bool, state: &mut State, lines: [Line; 2], count: usize, lanes: usize) {
    dispatch!(core.level, simd => {
        let mut sums = [f64x8::load_array(simd, state[0]), f64x8::load_array(simd, state[1])];
        recur(
            simd,
            core,
            lines,
            count,
            lanes,
            #[inline(always)]
            |half, value| {
                let sum = sums[half] + value;
                sums[half] = if wrap { sum - sum.round_ties_even() } else { sum };
                sums[half]
            },
        );
        *state = [*sums[0], *sums[1]];
    });
}
