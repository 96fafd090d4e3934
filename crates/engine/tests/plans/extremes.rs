//! Very large graphs and very small numbers.

use std::collections::HashMap;

use gedae_engine::plan::{PlanOptions, plan};
use gedae_engine::run::{Control, RunOptions, run};

use crate::graph;

const BOXES: usize = 10_000;
/// Under 64 bytes for each box, so nothing may recurse from one box to the next all the way.
const STACK: usize = 512 << 10;
const RAMP: &str = r#""b0": signal(value: "=tick", count: 3)"#;

/// Each output's numbers.
fn outputs(boxes: &str, wires: &str) -> HashMap<String, Vec<f32>> {
    let work = || {
        let graph = graph(&format!("boxes: {{ {boxes} }}, wires: [{wires}]"));
        let plan = plan(&graph, &PlanOptions { spes: Some(2), ..PlanOptions::default() }).unwrap();
        run(&graph, &plan, RunOptions::new(&Control::default())).unwrap().results.into_iter().collect()
    };
    let small = std::thread::Builder::new().stack_size(STACK);
    std::thread::scope(|scope| small.spawn_scoped(scope, work).unwrap().join().unwrap())
}

#[test]
fn a_chain_of_ten_thousand_boxes_runs() {
    let boxes: String = (1..=BOXES).map(|index| format!(r#""b{index}": formula(value: "=abs(x) + 1"),"#)).collect();
    let chain: String = (0..=BOXES).map(|index| format!("b{index} -> ")).collect();
    let outputs = outputs(&format!(r#"{RAMP}, {boxes} "out": output()"#), &format!(r#""{chain}out""#));
    assert_eq!(outputs["out"], [0, 1, 2].map(|tick| (tick + BOXES) as f32));
}

#[test]
fn a_fan_of_ten_thousand_boxes_runs() {
    let branches = || 1..=BOXES / 2;
    let boxes: String =
        branches().map(|index| format!(r#""b{index}": scale(by: {index}), "o{index}": output(),"#)).collect();
    let wires: String = branches().map(|index| format!(r#""b0 -> b{index} -> o{index}","#)).collect();
    let outputs = outputs(&format!("{RAMP}, {boxes}"), &wires);
    for index in branches() {
        assert_eq!(outputs[&format!("o{index}")], [0, 1, 2].map(|tick| (tick * index) as f32));
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn denormals_are_zero_as_inputs_and_as_results() {
    let (folder, denormal) = (tempfile::tempdir().unwrap(), f32::MIN_POSITIVE / 2.0);
    let path = folder.path().join("in.raw");
    std::fs::write(&path, [denormal, f32::MIN_POSITIVE, 1.0].map(f32::to_le_bytes).concat()).unwrap();
    let boxes = format!(
        r#""in": read(path: {path:?}, format: "rf32_le"),
        "up": scale(by: 4), "raised": output(), "down": scale(by: 0.5), "lowered": output()"#
    );
    let outputs = outputs(&boxes, r#""in -> up -> raised", "in -> down -> lowered""#);
    assert_eq!(outputs["raised"], [0.0, 4.0 * f32::MIN_POSITIVE, 4.0]);
    assert_eq!(outputs["lowered"], [0.0, 0.0, 0.5]);
}
