//! `rustfft-peer LENGTH ROWS RUNS` prints the median seconds to transform the rows out of place, on all cores.

use std::error::Error;
use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

fn main() -> Result<(), Box<dyn Error>> {
    let numbers: Vec<usize> = std::env::args().skip(1).map(|word| word.parse()).collect::<Result<_, _>>()?;
    let [length, rows, runs] = numbers[..] else { return Err("usage: rustfft-peer LENGTH ROWS RUNS".into()) };
    let fft = FftPlanner::new().plan_fft_forward(length);
    let threads = thread::available_parallelism()?.get().min(rows);
    let barrier = Barrier::new(threads);

    let time_share = |thread: usize| -> Vec<f64> {
        let input = vec![Complex32::new(1.0, -1.0); (rows + thread) / threads * length];
        let (mut output, mut scratch) = (input.clone(), vec![Complex32::ZERO; fft.get_immutable_scratch_len()]);
        let run = |_| {
            barrier.wait();
            let start = Instant::now();
            fft.process_immutable_with_scratch(&input, &mut output, &mut scratch);
            start.elapsed().as_secs_f64()
        };
        (0..runs).map(run).collect()
    };
    let shares: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|thread| scope.spawn(move || time_share(thread))).collect();
        workers.into_iter().flat_map(|worker| worker.join()).collect()
    });
    let mut seconds: Vec<_> = (0..runs).map(|run| shares.iter().map(|share| share[run]).fold(0.0, f64::max)).collect();
    seconds.sort_by(f64::total_cmp);
    println!("{}", seconds[runs / 2]);
    Ok(())
}
