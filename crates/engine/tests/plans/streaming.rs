//! Puts that bypass the caches.

use gedae_engine::plan::{PlanOptions, plan};
use gedae_engine::schedule::Work;
use gedae_kernels::Level;

use crate::{graph, in_a_row};

/// Whether the last stage streams its 64 MiB, and whether its put is a step of its own.
fn put(shape: &str, chain: &[&str], level: Level) -> (bool, bool) {
    let (boxes, arrows) = in_a_row(chain);
    let graph = graph(&format!(
        r#"boxes: {{ "in": noise(shape: {shape}, count: 32), {boxes} "out": output() }}, wires: ["in -> {arrows}out"]"#
    ));
    let plan = plan(&graph, &PlanOptions { level: Some(level), in_memory: true, ..PlanOptions::default() }).unwrap();
    let (_, stage) = plan.stages().last().unwrap();
    (stage.streaming, matches!(stage.code.steps.last().unwrap().work, Work::Put(_)))
}

#[test]
fn narrow_vectors_are_not_streamed_to_one_cache_set() {
    for level in Level::available() {
        let is_wide = level.name() == "avx512";
        assert_eq!(put("[240, 1040]", &["fft(axis: 0)"], level), (true, true));
        assert_eq!(put("[240, 1024]", &["fft(axis: 0)"], level), (is_wide, true));
        assert_eq!(put("[64, 4096]", &["fft()"], level), (true, true));
        assert_eq!(put("[64, 4096]", &["scale(by: 2)"], level), (true, false));
        assert_eq!(put("[16, 16384]", &["fft()", "scale(by: 2)"], level), (true, !is_wide));
    }
}
