use rustfft::num_complex::Complex64;

use super::*;
use crate::{Level, Prefetch, uniform};

fn signal(length: usize, row: usize) -> Vec<[f32; 2]> {
    (0..length).map(|point| [0, 1].map(|part| uniform(row as u64, 2 * point as u64 + part) - 0.5)).collect()
}

/// Does `work` on the rows that one buffer holds, with junk in its padding, and returns the last row.
fn transform(level: Level, length: usize, lanes: Lanes, works: &[Work]) -> Vec<[f32; 2]> {
    let layout = Layout::new(length, lanes);
    let order = |spectral| if spectral { layout.spectrum_slots() } else { layout.signal_slots() };
    let place = |slots: &[u32], row: usize, point: usize| match lanes {
        Lanes::Across => slots[point] as usize * PAIR + row,
        Lanes::Along => slots[point / LANES] as usize * PAIR + point % LANES,
    };
    let mut local = vec![f32::NAN; layout.slot_count() * PAIR];
    let slots = order(!works[0].forward);
    for row in 0..LANES {
        for (point, [re, im]) in signal(length, row).into_iter().enumerate() {
            local[place(&slots, row, point)] = re;
            local[place(&slots, row, point) + LANES] = im;
        }
    }
    let (fft, mut prefetch) = (Fft::new(layout.clone()), Prefetch::with_capacity(0));
    for work in works {
        fft.run(&mut Core { level, local: local.as_mut_slice().into(), prefetch: &mut prefetch }, 0, None, work);
    }
    let slots = order(!works[works.len() - 1].inverse);
    (0..length).map(|point| place(&slots, LANES - 1, point)).map(|at| [local[at], local[at + LANES]]).collect()
}

const FORWARD: Work = Work { window: None, forward: true, spectrum: None, scale: None, inverse: false };
const INVERSE: Work = Work { forward: false, inverse: true, ..FORWARD };

#[test]
fn every_length_matches_rustfft_at_every_level() {
    let mut planner = rustfft::FftPlanner::<f64>::new();
    for length in (1..=1000).chain([1001, 1536, 2000, 4096, 8192]).filter(|length| supports(*length)) {
        for (work, direction) in [(FORWARD, rustfft::FftDirection::Forward), (INVERSE, rustfft::FftDirection::Inverse)]
        {
            let widen = |[re, im]: [f32; 2]| Complex64::new(re.into(), im.into());
            let mut expected: Vec<_> = signal(length, LANES - 1).into_iter().map(widen).collect();
            planner.plan_fft(length, direction).process(&mut expected);
            let power: f64 = expected.iter().map(Complex64::norm_sqr).sum();
            for level in Level::available() {
                let actual = transform(level, length, Lanes::Across, &[work]);
                let error: f64 = actual.iter().zip(&expected).map(|(a, e)| (widen(*a) - e).norm_sqr()).sum();
                assert!((error / power).sqrt() < 3e-7, "{length} points, {direction}, {}", level.name());
            }
        }
    }
}

#[test]
fn both_layouts_give_the_same_bits_fused_or_not() {
    for level in Level::available() {
        for length in [256, 512, 768, 1024, 1280, 2048, 8192] {
            let convolve = |lanes, fused: bool| {
                let fft = Fft::new(Layout::new(length, lanes));
                let window = fft.window(|point| uniform(1, point as u64));
                let spectrum = fft.spectrum(|bin| [uniform(2, bin as u64), uniform(3, bin as u64)]);
                let there = Work { window: Some(&window), ..FORWARD };
                let back = Work { spectrum: Some(&spectrum), scale: Some(0.3), ..INVERSE };
                let both = Work { window: there.window, forward: true, ..back };
                transform(level, length, lanes, &if fused { vec![both] } else { vec![there, back] })
            };
            let expected = convolve(Lanes::Across, false);
            for (lanes, fused) in [(Lanes::Across, true), (Lanes::Along, false), (Lanes::Along, true)] {
                assert!(convolve(lanes, fused) == expected, "{length} points, {lanes:?}, {}", level.name());
            }
            let [across, along] =
                [Lanes::Across, Lanes::Along].map(|lanes| transform(level, length, lanes, &[FORWARD]));
            assert!(across == along, "{length} points, {}", level.name());
        }
    }
}
