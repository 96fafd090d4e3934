use std::f64::consts::TAU;

use num_complex::Complex64;

use crate::response::Response;
use crate::{Run, argmax, assert_near};

const C: f64 = 299_792_458.0;

/// A taper's response: its width at half power, over the reciprocal of the bandwidth, and its highest sidelobe in dB.
struct Theory {
    width: f64,
    sidelobe: f64,
}

const HAMMING: Theory = Theory { width: 1.30, sidelobe: -42.7 };
const HANN: Theory = Theory { width: 1.44, sidelobe: -31.5 };
const UNIFORM: Theory = Theory { width: 0.886, sidelobe: -13.26 };

#[track_caller]
fn assert_focused(response: Response, theory: &Theory, oversampling: f64) {
    let width = theory.width * oversampling;
    assert_near("the offset", response.offset, 0.0, 0.1);
    assert_near("the width", response.width, width, 0.04 * width);
    assert_near("the highest sidelobe", response.sidelobe, theory.sidelobe, 0.7);
}

#[test]
fn sar_focuses_its_targets_as_theory_says() {
    let run = Run::new("sar.ron", &[]);
    run.assert_picture("sar.png");
    let (stream, image) = run.read("sar.npy");
    assert_eq!((stream.shape, image.len()), (vec![2048, 512], 2 * 2048 * 512));
    // Put the two frames side by side.
    let image: Vec<_> =
        (0..2048).flat_map(|bin| [bin, 2048 + bin]).flat_map(|row| &image[row * 512..][..512]).copied().collect();
    for target in 0..12 {
        let (sin, cos) = (TAU * f64::from(target) / 12.0).sin_cos();
        let [bin, pulse] = [1024.0 + 348.16 * sin, 640.0 + 345.6 * cos].map(|place| place.round() as usize);
        let (wavelength, range) = (C / 35.75e9, 600e3 + bin as f64 * C / 200e6);
        let doppler_bandwidth = 2.0 * 7500.0 * 7500.0 / (wavelength * range) * 256.0 / 2700.0;
        assert_focused(Response::measure(&image, bin * 1024 + pulse, 1024), &HAMMING, 1.0);
        // The beam and its matched filter each weight the aperture by a cosine.
        assert_focused(Response::measure(&image, bin * 1024 + pulse, 1), &HANN, 2700.0 / doppler_bandwidth);
    }
}

#[test]
fn sar_takes_a_file_in_place_of_its_scene() {
    let first = Run::new("sar.ron", &["pulses=32", "bins=64", "frames=3"]);
    let second = Run::new("sar.ron", &[&format!("input={}", first.path("sar.npy").display()), "pulses=64"]);
    let (stream, image) = second.read("sar.npy");
    assert_eq!((stream.shape, image.len()), (vec![32, 64], 3 * 32 * 64));
}

#[test]
fn range_doppler_sar_corrects_migration() {
    let run = Run::new("sar_range_doppler.ron", &[]);
    run.assert_picture("sar_range_doppler.png");
    let (_, image) = run.read("sar_range_doppler.npy");
    let doppler_bandwidth = 2.0 * 150.0 * 0.1 / (C / 1.3e9);
    for (line, cell) in [(384, 128), (512, 192), (640, 256), (448, 320), (576, 384)] {
        assert_focused(Response::measure(&image, line * 512 + cell, 1), &UNIFORM, 75.0 / 60.0);
        assert_focused(Response::measure(&image, line * 512 + cell, 512), &UNIFORM, 160.0 / doppler_bandwidth);
    }
}

#[test]
fn chirp_scaling_focuses_a_squinted_scene() {
    let run = Run::new("chirp_scaling.ron", &["n=2048", "lines=1536"]);
    let (_, image) = run.read("chirp_scaling.npy");
    let doppler_bandwidth = 2.0 * 7062.0 * 7062.0 / (C / 5.3e9 * 994.9e3) * 0.5;
    for (line, cell) in [(384, 896), (768, 1024), (1152, 1152)] {
        assert_focused(Response::measure(&image, line * 2048 + cell, 1), &UNIFORM, 32.317 / (0.72135 * 41.75));
        assert_focused(Response::measure(&image, line * 2048 + cell, 2048), &UNIFORM, 1256.98 / doppler_bandwidth);
    }
}

#[test]
fn fmcw_lists_each_target_in_each_frame_and_nothing_else() {
    let run = Run::new("fmcw.ron", &[]);
    run.assert_picture("fmcw.png");
    let list = std::fs::read_to_string(run.path("fmcw.csv")).unwrap();
    let mut lines = list.lines();
    assert!(lines.next().unwrap().ends_with("range_m,speed_m_s,snr_db"));
    let rows: Vec<Vec<f64>> = lines.map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    assert_eq!(rows.len(), 4 * 3);
    for (index, row) in rows.iter().enumerate() {
        let (frame, (range, speed)) = ((index / 3) as f64, [(1.5, -1.2), (3.0, 0.0), (4.5, 2.0)][index % 3]);
        assert_eq!(row[0], frame);
        assert_near("the range", row[3], range + speed * (frame + 0.5) * 128.0 * 184e-6, 0.0488);
        assert_near("the speed", row[4], speed, 0.0822);
        // A gain of 128² over two Hann tapers' noise bandwidths, against a noise power of 16.
        assert_near("the SNR", row[5], 10.0 * (128.0 * 128.0 / 2.25 / 16.0f64).log10(), 3.0);
    }
}

#[test]
fn the_beamformer_finds_both_bearings_and_isolates_the_weak_signal() {
    let run = Run::new("beamformer.ron", &[]);
    run.assert_picture("bearings.png");
    let (_, scan) = run.read("bearings.npy");
    for (side, bearing, level) in [(0..90, -20.0, 0.0), (90..181, 30.0, 20.0)] {
        let peak = side.start + argmax(scan[side].iter().map(|level| level.re));
        assert_near("the bearing", peak as f64 - 90.0, bearing, 0.0);
        assert_near("the level", scan[peak].re, level, 0.1);
    }
    let (_, beam) = run.read("beam.npy");
    let errors = beam.iter().enumerate().map(|(tick, got)| (got - Complex64::cis(TAU * 0.05 * tick as f64)).norm_sqr());
    // The other signal is 20 dB stronger, and lies in sidelobes about 40 dB down.
    assert!(errors.sum::<f64>() / 20_000.0 < 0.015);
}
