//! Stages that compute what a short sum reads, one index at a time.

use gedae_engine::plan::{PlanOptions, plan};
use gedae_engine::run::{Control, RunOptions, run};

use crate::{graph, in_a_row};

/// The stages, and the bits of the first output, of a graph that sums `chain` over five antennas.
fn summed(chain: &[&str], others: &str, wires: &str, tables: &str) -> (usize, Vec<u32>) {
    let (boxes, arrows) = in_a_row(chain);
    let graph = graph(&format!(
        r#"boxes: {{
            "in": noise(shape: [40, 5, 370], count: 3), {boxes} "sum": sum(axis: 1), "out": output(), {others}
        }},
        wires: ["in -> {arrows}sum -> out", {wires}], {tables}"#
    ));
    let plan =
        plan(&graph, &PlanOptions { spes: Some(2), local_store: Some(1 << 20), ..PlanOptions::default() }).unwrap();
    let results = run(&graph, &plan, RunOptions::new(&Control::default())).unwrap().results;
    let (_, numbers) = results.into_iter().find(|(name, _)| name == "out").unwrap();
    (plan.stages().count(), numbers.into_iter().map(f32::to_bits).collect())
}

#[test]
fn a_sum_in_its_inputs_stage_gives_the_bits_of_one_in_its_own() {
    let cases: [(&[&str], _, _); 4] = [
        (&["window(axis: 0)", "fft(axis: 0)", "fft_shift(axis: 0)", "power()"], "", ""),
        // Indices, a table and a large constant, all of which differ from one antenna to the next.
        (&["fft(axis: 0)", r#"formula(value: "=x * cis(0.3 * row * tick)")"#], "", ""),
        (
            &["fft(axis: 0)", "multiply()"],
            r#""k": constant(shape: [5, 370], value: "=cis(row * col)")"#,
            r#""k -> b1.y""#,
        ),
        (
            &["fft(axis: 0)", "add()"],
            r#""k": constant(shape: [40, 5, 370], value: "=row + 0.1 * col")"#,
            r#""k -> b1.y""#,
        ),
    ];
    for (chain, others, wires) in cases {
        let (stages, together) = summed(chain, others, wires, "");
        let (more_stages, apart) = summed(chain, others, wires, r#"partitions: { "alone": ["sum"] }"#);
        assert!(stages < more_stages, "{chain:?} takes {stages} stages either way");
        assert!(together == apart, "{chain:?}");
    }
}

#[test]
fn what_another_box_reads_too_is_computed_once() {
    let chain = ["fft(axis: 0)", "power()"];
    let (stages, alone) = summed(&chain, "", "", "");
    let (more_stages, shared) = summed(&chain, r#""cube": output()"#, r#""b1 -> cube""#, "");
    assert!(stages < more_stages && alone == shared);
}

#[test]
fn a_slice_that_is_spread_over_its_axis_again_is_stored() {
    let graph = graph(
        r#"boxes: {
            "in": noise(shape: [20, 8, 19], count: 1000), "phase": phase(), "one": slice(axis: 1, start: 1, stop: 2),
            "add": add(), "out": output(),
        },
        wires: ["in -> phase -> one -> add -> out", "in -> add.y"]"#,
    );
    let plan = plan(&graph, &PlanOptions::default()).unwrap();
    let (last, _) = plan.stages().last().unwrap();
    assert!(!last.boxes.contains(&graph.find("phase").unwrap()));
}
