use rustfft::num_complex::Complex64;

use super::*;
use crate::transfer::{Patch, Starts};
use crate::{Level, Prefetch, uniform};

fn signal(length: usize, row: usize) -> Vec<[f32; 2]> {
    (0..length).map(|point| [0, 1].map(|part| uniform(row as u64, 2 * point as u64 + part) - 0.5)).collect()
}

fn place(lanes: Lanes, slots: &[u32], row: usize, point: usize) -> usize {
    match lanes {
        Lanes::Across => slots[point] as usize * PAIR + row,
        Lanes::Along => slots[point / LANES] as usize * PAIR + point % LANES,
    }
}

/// A buffer whose rows lie in `slots`, with junk in its padding.
fn filled(layout: &Layout, slots: &[u32]) -> Vec<f32> {
    let mut local = vec![f32::NAN; layout.slot_count() * PAIR];
    for row in 0..LANES {
        for (point, [re, im]) in signal(layout.length(), row).into_iter().enumerate() {
            let at = place(layout.lanes(), slots, row, point);
            (local[at], local[at + LANES]) = (re, im);
        }
    }
    local
}

/// Does `works` on the rows that one buffer holds, and returns the last row.
fn transform(level: Level, length: usize, lanes: Lanes, works: &[Work]) -> Vec<[f32; 2]> {
    let layout = Layout::new(length, lanes);
    let order = |spectral| if spectral { layout.spectrum_slots() } else { layout.signal_slots() };
    let mut local = filled(&layout, &order(!works[0].kind.starts_forward()));
    let (fft, mut prefetch) = (Fft::new(layout.clone()), Prefetch::default());
    for work in works {
        fft.run(&mut Core { level, local: local.as_mut_slice().into(), prefetch: &mut prefetch }, 0, None, None, work);
    }
    let slots = order(!works[works.len() - 1].kind.ends_inverse());
    (0..length).map(|point| place(lanes, &slots, LANES - 1, point)).map(|at| [local[at], local[at + LANES]]).collect()
}

const FORWARD: Work = Work { kind: Kind::Forward, window: None, scale: None, first_needed: 0 };
const INVERSE: Work = Work { kind: Kind::Inverse, ..FORWARD };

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
fn both_layouts_give_the_same_bits() {
    for level in Level::available() {
        for length in [256, 512, 768, 1024, 1280, 2048, 8192] {
            let [across, along] = [Lanes::Across, Lanes::Along].map(|lanes| {
                let fft = Fft::new(Layout::new(length, lanes));
                let window = fft.window(|point| uniform(1, point as u64));
                let spectrum = fft.spectrum(|bin| [uniform(2, bin as u64), uniform(3, bin as u64)]);
                let convolve =
                    Work { kind: Kind::Convolve(&spectrum), window: Some(&window), scale: Some(0.3), first_needed: 0 };
                [FORWARD, INVERSE, convolve].map(|work| transform(level, length, lanes, &[work]))
            });
            assert!(across == along, "{length} points, {}", level.name());
        }
    }
}

#[test]
fn a_target_takes_the_spectrum_in_order() {
    for level in Level::available() {
        for (length, streaming) in [(256, false), (768, true), (4096, false)] {
            let (layout, mut prefetch) = (Layout::new(length, Lanes::Along), Prefetch::default());
            let mut elements = vec![u32::MAX; layout.slot_count()];
            (0..).zip(layout.spectrum_slots()).for_each(|(element, slot)| elements[slot as usize] = element);
            let order = layout.target_order(&elements);
            let (mut local, fft) = (filled(&layout, &layout.signal_slots()), Fft::new(layout));

            let mut memory = vec![f32::NAN; 2 * length + LANES];
            let first = memory.as_ptr().align_offset(LANES * size_of::<f32>());
            let (starts, step) = (Starts::Even { first, step: 2 }, PAIR as isize);
            let block_step = LANES as isize * step;
            let patch = Patch { packing: Packing::Interleaved, present: u16::MAX, starts, step, block_step };
            let outlet = Outlet::new(memory.as_mut_slice().into(), &patch, length / LANES, streaming).unwrap();
            let target = Target { outlet, order: &order };
            let core = &mut Core { level, local: local.as_mut_slice().into(), prefetch: &mut prefetch };
            fft.run(core, 0, None, Some(&target), &FORWARD);
            crate::finish_streaming();

            let expected = transform(level, length, Lanes::Along, &[FORWARD]);
            assert!(memory[first..][..2 * length] == *expected.as_flattened(), "{length} points, {}", level.name());
        }
    }
}

#[test]
fn a_convolution_gives_the_bits_of_its_two_transforms() {
    for level in Level::available() {
        for length in [12, 64, 1000] {
            let ones = Fft::new(Layout::new(length, Lanes::Across)).spectrum(|_| [1.0, 0.0]);
            let back = Work { scale: Some(0.3), ..INVERSE };
            let fused = transform(level, length, Lanes::Across, &[Work { kind: Kind::Convolve(&ones), ..back }]);
            assert!(
                fused == transform(level, length, Lanes::Across, &[FORWARD, back]),
                "{length} points, {}",
                level.name()
            );
        }
    }
}

#[test]
fn leaves_take_the_power_of_each_bin() {
    for level in Level::available() {
        for (length, lanes) in [(12, Lanes::Across), (360, Lanes::Across), (512, Lanes::Along)] {
            let powers = transform(level, length, lanes, &[Work { kind: Kind::Power, ..FORWARD }]);
            for ([power, _], [re, im]) in powers.into_iter().zip(transform(level, length, lanes, &[FORWARD])) {
                assert!((power - (re * re + im * im)).abs() <= 2e-7 * power, "{length} points, {}", level.name());
            }
        }
    }
}
