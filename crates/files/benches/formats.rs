//! Times each format on one thread, in pieces of 256 KiB, beside a plain copy of the same samples.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use gedae_files::{ImageOptions, Input, Output, PlotOptions, ReadOptions, StreamType, WriteOptions};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const SHAPE: [usize; 2] = [3072, 2048];
const PIECE: usize = 1 << 16;
const RUNS: usize = 3;

fn best_milliseconds(mut work: impl FnMut() -> Outcome) -> Outcome<f64> {
    (0..RUNS).try_fold(f64::MAX, |best, _| {
        let start = Instant::now();
        work().map(|()| best.min(start.elapsed().as_secs_f64() * 1e3))
    })
}

fn write(output: &Output, samples: &[f32]) -> Outcome {
    let tokens = samples.len() as u64 / output.stream_type().token_scalars();
    let writer = output.create(Some(tokens))?;
    let mut scratch = vec![0; writer.scratch_bytes()];
    for (piece, first) in samples.chunks(PIECE).zip((0..).step_by(PIECE)) {
        writer.write(first, piece, &mut scratch)?;
    }
    writer.finish(tokens)?.commit()?;
    Ok(())
}

fn read(options: &ReadOptions, scalars: usize) -> Outcome {
    let reader = Input::open(options)?.reader()?;
    let (mut piece, mut scratch) = (vec![0.0; PIECE], vec![0; reader.scratch_bytes()]);
    for first in (0..scalars).step_by(PIECE) {
        reader.read(first as u64, &mut piece[..PIECE.min(scalars - first)], &mut scratch)?;
    }
    Ok(())
}

/// Nearly Gaussian noise, within full scale.
fn noise(count: usize) -> Vec<f32> {
    let mut state = 1u64;
    let mut uniform = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32 - 0.5
    };
    (0..count).map(|_| (0..4).map(|_| uniform()).sum::<f32>() / 2.0).collect()
}

fn main() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    let samples = noise(2 * SHAPE[0] * SHAPE[1]);
    let stream = |shape: &[usize]| StreamType { shape: shape.into(), complex: true, rate: Some(48_000.0) };
    let time_write = |output: &Output| best_milliseconds(|| write(output, &samples));
    let time_read =
        |path: &Path, axis| best_milliseconds(|| read(&ReadOptions { axis, ..ReadOptions::path(path) }, samples.len()));

    println!("{}×{} complex samples, best of {RUNS}\n{:16}{:>10}{:>10}", SHAPE[0], SHAPE[1], "", "write ms", "read ms");
    for name in ["a.npy", "a.sigmf-data", "a.wav", "a.cs16", "a.cu8", "a.mat", "a.csv"] {
        let output = Output::samples(path(name), &WriteOptions::default(), stream(&SHAPE[1..]))?;
        println!("{:16}{:10.1}{:10.1}", &name[2..], time_write(&output)?, time_read(&path(name), 0)?);
    }
    println!("{:26}{:10.1}", "npy, axis: 1", time_read(&path("a.npy"), 1)?);
    println!(
        "{:16}{:10.1}",
        "image",
        time_write(&Output::image(path("a.png"), &ImageOptions::default(), stream(&SHAPE))?)?
    );
    println!("{:16}{:10.1}", "plot", time_write(&Output::plot(path("b.png"), &PlotOptions::default(), stream(&[]))?)?);
    let copy = best_milliseconds(|| {
        std::fs::copy(path("a.npy"), path("copy"))?;
        Ok(std::fs::remove_file(path("copy"))?)
    });
    println!("{:16}{:20.1}", "copying the npy", copy?);
    Ok(())
}
