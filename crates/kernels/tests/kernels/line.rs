//! Filters, reductions, mixing and interpolation against plain loops.

use std::f64::consts::PI;

use gedae_kernels::fft::Lanes;
use gedae_kernels::line::{Interpolator, Oscillator, Reduction, fir, interpolate, mix, reduce};
use gedae_kernels::{Core, LANES, Level, Line};

use crate::{after, assert_needs_local, noise};

/// A row with room for complex elements. Rows are 256 elements apart.
const fn row(index: usize) -> Line {
    Line { offset: index * 256 * 2 * LANES, step: 2 * LANES }
}

const INPUT: Line = row(0);
const OUTPUT: Line = row(1);

fn at(line: Line, element: usize, lane: usize) -> usize {
    line.skip(element).offset + lane
}

/// `kernel` writes `formula(element, lane)` to `count` elements of [`OUTPUT`], and changes nothing else. The lanes of
/// a second plane count on from those of the first.
#[track_caller]
fn assert_computes(
    local: &[f32],
    (count, planes): (usize, usize),
    tolerance: f32,
    kernel: impl Fn(&mut Core),
    formula: impl Fn(usize, usize) -> f64,
) {
    let mut wanted = local.to_vec();
    for element in 0..count {
        (0..planes * LANES).for_each(|lane| wanted[at(OUTPUT, element, lane)] = formula(element, lane) as f32);
    }
    for level in Level::available() {
        for (index, (actual, wanted)) in after(level, local, &kernel).into_iter().zip(&wanted).enumerate() {
            let agree = (actual - wanted).abs() <= tolerance || actual.is_nan() && wanted.is_nan();
            assert!(agree, "{}: number {index} is {actual}, not {wanted}", level.name());
        }
    }
}

#[test]
fn fir_sums_each_window() {
    let local = noise(1, row(2).offset);
    for (taps, hop, count) in [(1, 1, 1), (5, 1, 8), (31, 1, 23), (16, 3, 13), (2, 7, 4), (9, 2, 0)] {
        let taps = noise(2, taps);
        let term = |m, lane, k: usize| f64::from(taps[k]) * f64::from(local[at(INPUT, m * hop + k, lane)]);
        let formula = |m: usize, lane| (0..taps.len()).map(|k| term(m, lane, k)).sum();
        assert_computes(&local, (count, 1), 2e-6, |core| fir(core, INPUT, hop, &taps, OUTPUT, count), formula);
    }
}

#[test]
fn reductions_round_once_and_keep_a_nan() {
    let mut local = noise(1, row(2).offset);
    local[at(INPUT, 2, 5)] = f32::NAN;
    // A sum in single precision would lose all that lies between these.
    (local[at(INPUT, 0, 9)], local[at(INPUT, 200, 9)]) = (1e6, -1e6);
    for reduction in [Reduction::Sum, Reduction::Max, Reduction::Min, Reduction::ArgMax] {
        let join = |a: f64, b: f64| match reduction {
            Reduction::Max | Reduction::ArgMax if !(a + b).is_nan() => a.max(b),
            Reduction::Min if !(a + b).is_nan() => a.min(b),
            _ => a + b,
        };
        for (window, count) in [(1, 5), (3, 7), (4, 2), (17, 9), (255, 1)] {
            let value = |m: usize, k: usize, lane| f64::from(local[at(INPUT, m * window + k, lane)]);
            let formula = |m, lane| {
                let mut values = (0..window).map(|k| value(m, k, lane));
                let joined = values.clone().reduce(join).unwrap();
                match reduction {
                    Reduction::ArgMax => values.position(|value| value == joined || value.is_nan()).unwrap() as f64,
                    _ => joined,
                }
            };
            assert_computes(
                &local,
                (count, 1),
                0.0,
                |core| reduce(core, reduction, INPUT, window, OUTPUT, count),
                formula,
            );
        }
    }
}

fn weight(taps: usize, gap: f64) -> f64 {
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    if taps == 2 { 1.0 - gap.abs() } else { sinc(gap) * sinc(gap / (taps / 2) as f64) }
}

#[test]
fn interpolation_is_linear_or_lanczos_with_zeros_outside_the_row() {
    let (length, count, places @ [wholes, fractions]) = (40, 48, [row(2), row(3)]);
    // Lanes that want the same index, nearly the same, and any.
    for (spread, taps, planes) in [(0.0, 2, 1), (1.4, 4, 2), (1.4, 64, 1), (30.0, 2, 2), (30.0, 8, 2), (1e12, 8, 1)] {
        let mut local = noise(1, row(4).offset);
        for (m, lane) in (0..count).flat_map(|m| (0..LANES).map(move |lane| (m, lane))) {
            let (whole, fraction) = (at(wholes, m, lane), at(fractions, m, lane));
            local[whole] = (m as f32 - 4.0 + spread * local[whole]).round();
            local[fraction] = [0.0, 1e-9, 0.999_999].get(lane).copied().unwrap_or(local[fraction].abs());
        }
        let formula = |m, lane: usize| {
            let [whole, fraction] = places.map(|line| f64::from(local[at(line, m, lane % LANES)]));
            let (mut sum, mut total) = (0.0, 0.0);
            for distance in (1..=taps).map(|tap| tap as f64 - (taps / 2) as f64) {
                let (index, weight) = (whole + distance, weight(taps, fraction - distance));
                if (0.0..length as f64).contains(&index) {
                    sum += weight * f64::from(local[at(INPUT, index as usize, lane)]);
                }
                total += weight;
            }
            sum / total
        };
        let interpolator = Interpolator::new(taps);
        let kernel = |core: &mut Core| interpolate(core, &interpolator, (INPUT, length, planes), places, OUTPUT, count);
        assert_computes(&local, (count, planes), 3e-6, kernel, formula);
    }
}

#[test]
fn a_line_kernel_cannot_leave_the_local_store() {
    let (long, short, size) = (Line { offset: 0, step: LANES }, Line::default(), 12 * LANES);
    let linear = Interpolator::new(2);
    for (input, output) in [(long, short), (short, long)] {
        assert_needs_local(size, |core| fir(core, input, 1, &[1.0], output, 12));
        assert_needs_local(size, |core| reduce(core, Reduction::Sum, input, 1, output, 12));
        assert_needs_local(size, |core| interpolate(core, &linear, (input, 12, 1), [short; 2], output, 12));
    }
}

#[test]
fn a_mixer_keeps_its_phase_wherever_a_row_starts() {
    let (local, step) = (noise(1, row(2).offset), -0.731);
    for (lanes, first, apart, count) in
        [(Lanes::Across, -100, 37, 150), (Lanes::Across, 1 << 26, 1120, 5), (Lanes::Along, 123_456_789, 1, 23)]
    {
        let oscillator = Oscillator { step, ticks: std::array::from_fn(|lane| first + apart * lane as i64), lanes };
        let formula = |element: usize, lane: usize| {
            let tick = oscillator.ticks[lane % LANES] + (element * lanes.points_per_element()) as i64;
            let (sin, cos) = (step * tick as f64).sin_cos();
            let [re, im] = [0, LANES].map(|plane| f64::from(local[at(INPUT, element, plane + lane % LANES)]));
            if lane < LANES { re * cos - im * sin } else { re * sin + im * cos }
        };
        let kernel = |core: &mut Core| mix(core, &oscillator, [INPUT.offset, OUTPUT.offset], count);
        assert_computes(&local, (count, 2), 5e-7, kernel, formula);
    }
}
