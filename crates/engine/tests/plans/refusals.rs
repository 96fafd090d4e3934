//! Graphs that are well formed but have no plan.

use gedae_document::Diagnostic;
use gedae_engine::MAX_SPES;
use gedae_engine::plan::{PlanOptions, plan};

use crate::graph;

const TRANSFORM: &str = r#"
    boxes: { "in": read(path: "-", format: "cf32", shape: [16, 1024]), "range": fft(), "out": output() },
    wires: ["in -> range -> out"],
    partitions: { "alone": ["range"] }"#;
const PIPE: &str = r#""in": read(path: "-", format: "rf32_le"), "sum": add(), "out": output()"#;

#[track_caller]
fn refused(fields: &str, options: PlanOptions, message: &str) -> Diagnostic {
    let refusal = plan(&graph(fields), &options).map(drop).unwrap_err();
    assert!(refusal.message.contains(message), "{}", refusal.message);
    refusal
}

#[test]
fn a_small_local_store_is_told_the_box_and_the_bytes_that_would_do() {
    let store = |bytes| PlanOptions { local_store: Some(bytes), ..PlanOptions::default() };
    let refusal = refused(TRANSFORM, store(6000), "bytes of local store, and an SPE has 6000");
    assert_eq!(refusal.box_name.as_deref(), Some("range"));
    let needed: usize = refusal.message.split(' ').find_map(|word| word.parse().ok()).unwrap();
    refused(TRANSFORM, store(needed - 1), &format!("needs {needed} bytes"));
    assert!(plan(&graph(TRANSFORM), &store(needed)).is_ok());
}

#[test]
fn streams_from_one_source_meet_at_one_rate() {
    let fields = format!(
        r#"boxes: {{ {PIPE}, "slow": decimate(factor: 3) }}, wires: ["in -> sum -> out", "in -> slow -> sum.y"]"#
    );
    let refusal = refused(&fields, PlanOptions::default(), "different rates: one has 3");
    assert_eq!(refusal.box_name.as_deref(), Some("sum"));
}

#[test]
fn a_loop_needs_a_delay_as_long_as_what_it_gathers() {
    let fields = |delay: usize| {
        format!(
            r#"boxes: {{
                {PIPE}, "late": delay(count: {delay}),
                "gather": stack(count: 4), "turn": fft(), "size": magnitude(), "scatter": split(),
            }},
            wires: ["in -> sum -> out", "sum -> late -> gather -> turn -> size -> scatter -> sum.y"]"#
        )
    };
    refused(&fields(3), PlanOptions::default(), "would deadlock");
    plan(&graph(&fields(4)), &PlanOptions::default()).unwrap();
}

#[test]
fn a_pipe_is_read_once() {
    let fields = format!(
        r#"boxes: {{ {PIPE}, "mean": average(), "held": hold() }},
        wires: ["in -> sum -> out", "in -> mean -> held -> sum.y"]"#
    );
    let refusal = refused(&fields, PlanOptions::default(), "a pipe cannot be read twice");
    assert_eq!(refusal.box_name.as_deref(), Some("in"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_plan_must_fit_in_memory() {
    let fields = r#"
        boxes: {
            "in": read(path: "-", format: "cf32", shape: [1024, 1024]),
            "late": delay(count: 16777216), "sum": add(), "out": output(),
        },
        wires: ["in -> sum -> out", "in -> late -> sum.y"]"#;
    refused(fields, PlanOptions::default(), "the plan needs 128");
}

#[test]
fn a_map_names_only_spes_that_exist() {
    let options = PlanOptions { spes: Some(2), ..PlanOptions::default() };
    let fields = format!(r#"{TRANSFORM}, map: {{ "alone": "1-2" }}"#);
    refused(&fields, options, "the map names SPE 2, but the SPEs are numbered 0 to 1");
}

#[test]
fn a_transform_takes_no_tile() {
    let fields = format!(r#"{TRANSFORM}, strips: {{ "alone": (tile: [16, 16]) }}"#);
    refused(&fields, PlanOptions::default(), "such as a corner turn, takes a tile");
}

#[test]
fn options_have_limits() {
    for spes in [0, MAX_SPES + 1] {
        let options = PlanOptions { spes: Some(spes), ..PlanOptions::default() };
        refused(TRANSFORM, options, &format!("1 to {MAX_SPES} SPEs, not {spes}"));
    }
    refused(TRANSFORM, PlanOptions { strip: Some(0), ..PlanOptions::default() }, "at least one row");
}
