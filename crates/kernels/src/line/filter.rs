//! Weighted sums and reductions. Each output adds its terms in order, however many are computed at once.

use fearless_simd::{f32x16, f64x8, prelude::*};

use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::math::{larger, smaller};
use crate::memory::{Bundle, Strided};
use crate::{Core, LANES, Line};

/// Output `m` is the sum of `taps[k]` times the element `m * hop + k` of `input`.
pub fn fir(core: &mut Core, input: Line, hop: usize, taps: &[f32], output: Line, count: usize) {
    dispatch!(core.level, simd => {
        // Eight sums hide the latency of two multiply-add units.
        let mut done = fir_blocks::<_, 8>(simd, core, input, hop, taps, output, 0..count);
        done = fir_blocks::<_, 4>(simd, core, input, hop, taps, output, done..count);
        fir_blocks::<_, 1>(simd, core, input, hop, taps, output, done..count);
    });
}

/// Computes `outputs`, `N` at a time, and returns the first that is left over.
#[inline(always)]
fn fir_blocks<S: Simd, const N: usize>(
    simd: S,
    core: &mut Core,
    input: Line,
    hop: usize,
    taps: &[f32],
    output: Line,
    outputs: std::ops::Range<usize>,
) -> usize {
    let (local, mut first) = (core.local, outputs.start);
    while first + N <= outputs.end {
        let (start, step) = (input.skip(first * hop).offset, input.step as isize);
        let windows = Bundle::<true, LANES, N>::even(local, start, hop as isize * step, step, taps.len());
        let results = local.line::<LANES>(output.skip(first), N);
        for part in parts(simd) {
            let mut sums = [S::f32s::splat(simd, 0.0); N];
            for (k, &tap) in taps.iter().enumerate() {
                unroll!(index < N => {
                    let value: S::f32s = windows.run(index).load(simd, k, part);
                    sums[index % N] = value.mul_add(tap, sums[index % N]);
                });
            }
            unroll!(index < N => results.store(index, part, sums[index % N]));
        }
        core.prefetch.advance(N * taps.len() / 16 + 1);
        first += N;
    }
    first
}

/// A complex entry of a matrix.
pub type Coefficient = [f32; 2];

/// Complex output `j` is the sum over `k` of `entries[j * inputs + k]` times complex input `k`.
pub fn matrix(core: &mut Core, input: Line, inputs: usize, entries: &[Coefficient], output: Line) {
    let count = entries.len() / inputs.max(1);
    let (values, results) = (core.local.line(input, inputs), core.local.line(output, count));
    dispatch!(core.level, simd => {
        // Each output is four sums, and three outputs hide the latency of the multiply-add units.
        let done = matrix_rows::<_, 3>(simd, core, values, entries, results, 0);
        matrix_rows::<_, 1>(simd, core, values, entries, results, done);
    });
}

type Elements<'a> = Strided<'a, true, PAIR>;

/// Computes the results from `first` on, `N` at a time, and returns the first that is left over.
#[inline(always)]
fn matrix_rows<S: Simd, const N: usize>(
    simd: S,
    core: &mut Core,
    values: Elements,
    entries: &[Coefficient],
    results: Elements,
    mut first: usize,
) -> usize {
    let inputs = values.count();
    while first + N <= results.count() {
        let mut rows = [&entries[..inputs]; N];
        unroll!(row < N => rows[row % N] = &entries[(first + row) * inputs..][..inputs]);
        for part in parts(simd) {
            let mut sums = [[Complex::splat(simd, 0.0, 0.0); 2]; N];
            for (k, _) in rows[0].iter().enumerate() {
                let value = Complex::load(simd, values, k, part);
                unroll!(row < N => {
                    let ([re, im], [by_real, by_imag]) = (rows[row % N][k], &mut sums[row % N]);
                    let entry = Complex::splat(simd, re, im);
                    (*by_real, *by_imag) = (value.scale_add(entry.re, *by_real), value.scale_add(entry.im, *by_imag));
                });
            }
            unroll!(row < N => sums[row % N][0].cross(sums[row % N][1]).1.store(results, first + row, part));
        }
        core.prefetch.advance(N * inputs / 2 + 1);
        first += N;
    }
    first
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Accumulates in double precision.
    Sum,
    Max,
    Min,
    /// The place in its window of the first NaN, or else of the first largest value.
    ArgMax,
}

/// Output `m` reduces the `window` elements of `input` from `m * window` on.
pub fn reduce(core: &mut Core, reduction: Reduction, input: Line, window: usize, output: Line, count: usize) {
    dispatch!(core.level, simd => reduce_windows(simd, core, reduction, input, window, output, count));
}

#[inline(always)]
fn reduce_windows<S: Simd>(
    simd: S,
    core: &mut Core,
    reduction: Reduction,
    input: Line,
    window: usize,
    output: Line,
    count: usize,
) {
    let results = core.local.line::<LANES>(output, count);
    for m in 0..count {
        let values = core.local.line::<LANES>(input.skip(m * window), window);
        if reduction == Reduction::Sum {
            results.store(m, 0, sum(simd, core, values));
            continue;
        }
        for part in parts(simd) {
            let result = match reduction {
                Reduction::Max => extreme::<S, true>(simd, core, values, part),
                Reduction::Min => extreme::<S, false>(simd, core, values, part),
                _ => first_largest(simd, core, values, part),
            };
            results.store(m, part, result);
        }
    }
}

/// Takes whole elements, so that where those are several vectors their latencies overlap.
#[inline(always)]
fn sum<S: Simd>(simd: S, core: &mut Core, values: Strided<true, LANES>) -> f32x16<S> {
    let mut sums = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for k in 0..values.count() {
        let (low, high) = values.load::<S, f32x16<S>>(simd, k, 0).widen();
        sums = (sums.0 + low, sums.1 + high);
        core.prefetch.every(k);
    }
    sums.0.narrow(sums.1)
}

/// Calls `visit(value's place in its run, value)` for each of `values`, from the last to the first.
#[inline(always)]
fn each_backwards<S: Simd>(
    simd: S,
    core: &mut Core,
    values: Strided<true, LANES>,
    part: usize,
    mut visit: impl FnMut(usize, S::f32s),
) {
    const RUN: usize = 8;
    let whole = values.count() / RUN;
    for k in (whole * RUN..values.count()).rev() {
        visit(0, values.load(simd, k, part));
    }
    for number in (0..whole).rev() {
        let run = values.window(number * RUN, RUN);
        unroll!(k < RUN => visit(k, run.load(simd, RUN - 1 - k % RUN, part)));
        core.prefetch.advance(RUN / 2);
    }
}

/// Four chains hide the latency of a comparison.
#[inline(always)]
fn extreme<S: Simd, const MAX: bool>(simd: S, core: &mut Core, values: Strided<true, LANES>, part: usize) -> S::f32s {
    let mut chains = [values.load::<S, S::f32s>(simd, 0, part); 4];
    inlined!(each_backwards(simd, core, values, part, |k, value| {
        let chain = &mut chains[k % 4];
        *chain = if MAX { larger(*chain, value) } else { smaller(*chain, value) };
    }));
    let [a, b, c, d] = chains;
    if MAX { larger(larger(a, b), larger(c, d)) } else { smaller(smaller(a, b), smaller(c, d)) }
}

/// Finds the largest first, since a running comparison would be one long chain, and then looks for it from the end.
#[inline(always)]
fn first_largest<S: Simd>(simd: S, core: &mut Core, values: Strided<true, LANES>, part: usize) -> S::f32s {
    let (window, largest) = (values.count(), extreme::<S, true>(simd, core, values, part));
    let (mut found, mut place) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, window as f32));
    inlined!(each_backwards(simd, core, values, part, |_, value| {
        place -= 1.0;
        found = (value.simd_eq(largest) | value.is_nan()).select(place, found);
    }));
    found
}
