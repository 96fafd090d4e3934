//! Stages whose short rows are spliced end to end in each lane.

use gedae_engine::Graph;
use gedae_engine::plan::{PlanOptions, plan};
use gedae_engine::run::{Control, RunOptions, run};

use crate::{graph, in_a_row};

/// Takes noise of this shape through `chain`. A second sink gives the noise a stage of its own.
fn through(shape: &str, count: usize, chain: &[&str]) -> Graph {
    let (boxes, arrows) = in_a_row(chain);
    graph(&format!(
        r#"boxes: {{ "in": noise(shape: {shape}, count: {count}), {boxes} "out": output(), "raw": output() }},
        wires: ["in -> {arrows}out", "in -> raw"]"#
    ))
}

/// Whether a stage was spliced, and the bits of the output.
fn outcome(graph: &Graph, options: PlanOptions) -> (bool, Vec<u32>) {
    let plan = plan(graph, &options).unwrap();
    let results = run(graph, &plan, RunOptions::new(&Control::default())).unwrap().results;
    let (_, numbers) = results.into_iter().find(|(name, _)| name == "out").unwrap();
    let is_spliced = plan.stages().any(|(_, stage)| stage.line != stage.tiling.line);
    (is_spliced, numbers.into_iter().map(f32::to_bits).collect())
}

#[test]
fn spliced_rows_give_the_bits_of_single_ones() {
    let chains: [&[&str]; 7] = [
        &["fft()"],
        &["ifft()"],
        &["fft()", "power()"],
        &["fft()", "fft_shift()", "imag()"],
        &["window()", "fft()", "fft_shift()", "power()", "decibels()"],
        &["fft()", r#"formula(value: "=x * cis(0.1 * col^2)")"#, "ifft()"],
        &["fft()", "slice(start: 2)", "ifft()", "pad(length: LENGTH, before: 2)"],
    ];
    for (length, leading, count) in [(4, "", 1), (12, "", 5003), (15, "3, 7,", 41), (32, "", 49), (21, "500,", 3)] {
        for chain in chains {
            let chain: Vec<_> = chain.iter().map(|kind| kind.replace("LENGTH", &length.to_string())).collect();
            let chain: Vec<_> = chain.iter().map(String::as_str).collect();
            let graph = through(&format!("[{leading} {length}]"), count, &chain);
            let (is_spliced, spliced) = outcome(&graph, PlanOptions { spes: Some(3), ..PlanOptions::default() });
            let (stays_spliced, single) = outcome(&graph, PlanOptions { strip: Some(16), ..PlanOptions::default() });
            assert!(is_spliced && !stays_spliced, "{length} points through {chain:?}");
            assert!(spliced == single, "{length} points through {chain:?}");
        }
    }
}

#[test]
fn rows_that_need_their_tick_or_change_their_length_stay_single() {
    for last in [r#"formula(value: "=x * tick")"#, "slice(stop: 5)", "cumsum()"] {
        assert!(!outcome(&through("[12]", 100, &["fft()", last]), PlanOptions::default()).0, "{last}");
    }
}

#[test]
fn each_row_is_divided_by_a_bin_of_its_own() {
    let graph = graph(
        r#"boxes: { "in": noise(shape: [12], count: 500), "raw": output(), "fft": fft(), "first": slice(stop: 1),
                    "ratio": divide(), "out": output() },
        wires: ["in -> raw", "in -> fft -> ratio -> out", "fft -> first -> ratio.y"]"#,
    );
    let (_, bits) = outcome(&graph, PlanOptions::default());
    assert!(bits.chunks(2 * 12).all(|row| (f32::from_bits(row[0]) - 1.0).abs() < 1e-6));
}
