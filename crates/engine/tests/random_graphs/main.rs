//! Random graphs give the reference's values, and the same bits under every schedule, from a file or a pipe.
//!
//! `GEDAE_SEEDS=0..10000 cargo test --release -p gedae-engine --test random_graphs` tries more of them.
#![cfg(unix)]

mod generate;

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::Path;

use fastrand::Rng;
use gedae_engine::Graph;
use gedae_engine::plan::{PlanOptions, plan};
use gedae_engine::run::{Control, RunOptions, run};
use gedae_kernels::Level;
use gedae_primitives::ir::Array;
use gedae_primitives::{Registry, reference};
use generate::{Sketch, Theme};

/// Seeds whose graphs have shown a fault, which every run tries.
const ONCE_FAILED: [u64; 7] = [77, 102, 135, 1202, 4081, 9272, 11360];

/// Each output's numbers, or `None` if the planner refuses for one of the `fair` reasons.
fn outputs(
    graph: &Graph,
    options: &PlanOptions,
    fair: &[&str],
    feed: impl FnOnce() + Send,
) -> Result<Option<Vec<Vec<f32>>>, String> {
    let plan = match plan(graph, options) {
        Err(refusal) if fair.iter().any(|reason| refusal.message.contains(reason)) => return Ok(None),
        other => other.map_err(|refusal| refusal.message)?,
    };
    let control = Control::default();
    let outcome = std::thread::scope(|scope| {
        scope.spawn(feed);
        run(graph, &plan, RunOptions { runs: 1 + usize::from(options.in_memory), ..RunOptions::new(&control) })
    });
    Ok(Some(outcome.map_err(|error| format!("{error:?}"))?.results.into_iter().map(|(_, numbers)| numbers).collect()))
}

fn compare_with_reference(sketch: &Sketch, graph: &Graph, input: &[f32], actual: &[Vec<f32>]) -> Result<(), String> {
    let (source, scalars) = (graph.sources[0].node, input.iter().map(|number| f64::from(*number)).collect());
    let array = Array { ticks: sketch.ticks, shape: graph.program[source].shape, complex: sketch.complex, scalars };
    let wire = |name: &str| graph.boxes[graph.find(name).unwrap().0].output.unwrap().node;
    let wanted: Vec<_> = sketch.taps.iter().map(|(name, _)| wire(name)).collect();
    let expected = reference::evaluate(&graph.program, &wanted, HashMap::from([(source, array)]), &graph.counts);
    let expected = expected.map_err(|failure| failure.message)?;
    for (&tap, actual) in sketch.outputs.iter().zip(actual) {
        let ((name, jumps), wanted) = (&sketch.taps[tap], &*expected[tap].scalars);
        if actual.len() != wanted.len() {
            return Err(format!("{name} has {} numbers, not {}", actual.len(), wanted.len()));
        }
        // Rounding errors are relative to the largest number on the way, which a difference may cancel.
        let scale = expected[..=tap].iter().flat_map(|array| array.scalars.iter()).filter(|number| number.is_finite());
        let tolerance = 2e-5 * scale.fold(1.0_f64, |most, number| most.max(number.abs()));
        let is_close = |(actual, wanted): &(&f32, &f64)| {
            (f64::from(**actual) - **wanted).abs() <= tolerance || !wanted.is_finite()
        };
        let wrong: Vec<_> = actual.iter().zip(wanted).enumerate().filter(|(_, pair)| !is_close(pair)).collect();
        // A jumping box is checked only on the input itself, which holds no rounding error to push it over an edge.
        if !wrong.is_empty() && (*jumps == 0 || tap == 1) {
            return Err(format!("{name} differs from the reference at {} numbers, first {:?}", wrong.len(), wrong[0]));
        }
    }
    Ok(())
}

fn same_bits(expected: &[Vec<f32>], actual: Option<Vec<Vec<f32>>>, how: &str) -> Result<(), String> {
    for (output, (expected, actual)) in expected.iter().zip(actual.iter().flatten()).enumerate() {
        let differs = |(a, b): (&f32, &f32)| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan());
        let first = expected.iter().zip(actual).position(differs);
        if first.is_some() || expected.len() != actual.len() {
            let values = first.map(|at| (at, expected[at], actual[at]));
            return Err(format!(
                "output {output} changes {how}: {values:?}, lengths {} and {}",
                expected.len(),
                actual.len()
            ));
        }
    }
    Ok(())
}

/// Writes in pieces of any size, so that the run sees many lengths on the way.
fn dribble(pipe: &Path, mut bytes: &[u8], mut rng: Rng) {
    let (mut pipe, most) = (std::fs::OpenOptions::new().write(true).open(pipe).unwrap(), bytes.len() / 8 + 1);
    while !bytes.is_empty() {
        let piece = bytes.split_off(..rng.usize(1..=most.min(bytes.len()))).unwrap();
        // A graph that needs only the start of its input closes the pipe.
        if pipe.write_all(piece).is_err() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
}

fn try_seed(seed: u64, registry: &Registry, folder: &Path, taken: &mut BTreeSet<&str>) -> Result<(), String> {
    let (mut rng, file, pipe) = (Rng::with_seed(seed), folder.join("in.raw"), folder.join(format!("pipe{seed}")));
    let mut sketch = Sketch::new(&mut rng, Theme::of(seed));
    let count = sketch.ticks * sketch.shape.iter().product::<usize>() * (1 + usize::from(sketch.complex));
    let input: Vec<f32> = (0..count).map(|_| 2.0 * rng.f32() - 1.0).collect();
    let bytes: Vec<u8> = input.iter().flat_map(|number| number.to_le_bytes()).collect();
    std::fs::write(&file, &bytes).unwrap();
    taken.extend(sketch.grow(&mut rng, registry, &file));
    let context = |tables: &str, fault: String| {
        format!("seed {seed}, {} ticks: {fault}\n{}", sketch.ticks, sketch.text(&file, tables))
    };

    let levels = Level::available();
    let plain = PlanOptions { level: Some(levels[seed as usize % levels.len()]), ..PlanOptions::default() };
    let graph = sketch.graph(registry, &file, "").expect("outputs fit any wire");
    let Some(expected) = outputs(&graph, &plain, &["different rates"], || ()).map_err(|fault| context("", fault))?
    else {
        return Ok(());
    };
    compare_with_reference(&sketch, &graph, &input, &expected).map_err(|fault| context("", fault))?;

    for round in 0..3 {
        let spes = [1, 2, 3, 5, 64][rng.usize(..if round == 0 { 5 } else { 4 })];
        let tables = if rng.bool() { sketch.tables(&mut rng, spes) } else { String::new() };
        let options = PlanOptions {
            spes: Some(spes),
            strip: rng.bool().then(|| [1, 5, 16, 33][rng.usize(..4)]).filter(|_| rng.bool()),
            local_store: rng.bool().then(|| [24 << 10, 64 << 10, 256 << 10][rng.usize(..3)]),
            in_memory: round == 1,
            ..plain
        };
        let piped = round == 2;
        if piped {
            assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        }
        // A stream that meets one of a fixed length is known to match it only if it comes from a file.
        let Some(graph) = sketch.graph(registry, if piped { &pipe } else { &file }, &tables) else { continue };
        let is_read = graph.sinks.iter().any(|sink| graph.tokens(sink.wire).is_none());
        if piped && !is_read {
            continue;
        }
        let feed = || if piped { dribble(&pipe, &bytes, Rng::with_seed(seed)) } else { Default::default() };
        let actual = outputs(&graph, &options, &["bytes of local store", "read twice"], feed);
        let how = format!("with {options:?}{}", if piped { " from a pipe" } else { "" });
        actual
            .map_err(|fault| format!("{fault} {how}"))
            .and_then(|actual| same_bits(&expected, actual, &how))
            .map_err(|fault| context(&tables, fault))?;
    }
    Ok(())
}

#[test]
fn random_graphs_match_the_reference_under_any_schedule() {
    let seeds = std::env::var("GEDAE_SEEDS").unwrap_or_else(|_| "0..60".into());
    let (first, end) = seeds.split_once("..").expect("GEDAE_SEEDS is a range, such as 0..100");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let (registry, folder, mut taken) = (Registry::standard(), tempfile::tempdir().unwrap(), BTreeSet::new());
    let attempt = |seed| {
        let attempt = std::panic::AssertUnwindSafe(|| try_seed(seed, &registry, folder.path(), &mut taken));
        std::panic::catch_unwind(attempt).unwrap_or_else(|_| Err(format!("seed {seed} panicked"))).err()
    };
    let failures: Vec<_> =
        seeds.clone().chain(ONCE_FAILED).collect::<BTreeSet<_>>().into_iter().filter_map(attempt).take(8).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    let untried: Vec<_> = generate::PROPOSALS.iter().filter(|proposal| !taken.contains(*proposal)).collect();
    assert!(seeds.count() < 2000 || untried.is_empty(), "these never fitted a graph: {untried:?}");
}
