use std::f64::consts::TAU;

use num_complex::Complex64;

use crate::{Run, argmax, assert_near, decibels};

/// The amplitude of a real tone of this many cycles a sample, and the level of all else relative to it in dB.
fn fit_tone(samples: &[Complex64], frequency: f64) -> (f64, f64) {
    let tone = |tick: usize| Complex64::cis(TAU * frequency * tick as f64);
    let count = samples.len() as f64;
    let phasor = samples.iter().enumerate().map(|(tick, x)| x * tone(tick).conj()).sum::<Complex64>() * 2.0 / count;
    let rest = samples.iter().enumerate().map(|(tick, x)| (x.re - (phasor * tone(tick)).re).powi(2)).sum::<f64>();
    (phasor.norm(), decibels((2.0 * rest / count).sqrt() / phasor.norm()))
}

#[test]
fn the_spectrogram_follows_each_tone() {
    let run = Run::new("spectrogram.ron", &[]);
    run.assert_picture("spectrogram.png");
    let (_, levels) = run.read("spectrogram.npy");
    assert_eq!(levels.len(), 781 * 1024);
    for (frame, row) in levels.chunks(1024).enumerate().take(780) {
        let tick = 512.0 * (frame + 1) as f64;
        let sweep = -0.25 + 0.5 * tick / 400_000.0;
        let warble = 0.375 + 0.25 / TAU * (tick / 16_000.0).cos();
        for (band, frequency) in [(0..200, -0.375), (200..800, sweep), (800..1024, warble)] {
            let peak = band.start + argmax(row[band].iter().map(|level| level.re));
            assert_near("the bin", peak as f64, 512.0 + 1024.0 * frequency, 1.0);
        }
        assert_near("the steady tone's level", row[128].re, decibels(0.35875 * 1024.0), 0.05);
    }
}

#[test]
fn the_fm_receiver_plays_the_tone_and_not_the_next_station() {
    let (stream, sound) = Run::new("fm_receiver.ron", &[]).read("fm.wav");
    assert_eq!((stream.rate, sound.len()), (Some(48_000.0), 48_000));
    let (amplitude, rest) = fit_tone(&sound[6000..42_000], 440.0 / 48_000.0);
    assert_near("the amplitude", amplitude, 0.25 / (TAU * 440.0 * 50e-6).hypot(1.0), 0.002);
    assert!(rest < -45.0, "noise and distortion are at {rest} dB");
}

#[test]
fn the_channelizer_puts_each_tone_in_its_channel_alone() {
    let run = Run::new("channelizer.ron", &[]);
    run.assert_picture("channels.png");
    let (_, channels) = run.read("channels.npy");
    assert_eq!(channels.len(), (4096 - 11) * 16);
    for (index, pair) in channels.windows(17).enumerate() {
        let (amplitude, step) = match index % 16 {
            3 => (1.0, 0.1),
            12 => (0.1, -0.2),
            _ => (0.0, 0.0),
        };
        assert_near("the amplitude", pair[0].norm(), amplitude, 2e-4);
        assert_near("the turn", (pair[16] - pair[0] * Complex64::cis(TAU * step)).norm(), 0.0, 2e-4);
    }
}

#[test]
fn the_resampler_gives_the_same_tones_at_the_new_rate() {
    let first = Run::new("resampler.ron", &[]);
    let second =
        Run::new("resampler.ron", &[&format!("input={}", first.path("resampled.wav").display()), "rate=16000"]);
    // At 16 kHz, the tone of 15 kHz must vanish and not alias.
    for (run, rate, amplitudes) in [(&first, 48_000, [0.5, 0.5]), (&second, 16_000, [0.5, 0.0])] {
        let (stream, sound) = run.read("resampled.wav");
        assert_eq!((stream.rate, sound.len()), (Some(rate as f64), 2 * rate));
        for (tick, pair) in sound.chunks(2).enumerate().take(rate - 200).skip(200) {
            for ((sample, amplitude), frequency) in pair.iter().zip(amplitudes).zip([1000.0, 15_000.0]) {
                assert_near(
                    "a sample",
                    sample.re,
                    amplitude * (TAU * frequency * tick as f64 / rate as f64).sin(),
                    1e-5,
                );
            }
        }
    }
}
