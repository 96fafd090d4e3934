//! Graphs run from Rust, on slices in memory. Subgraphs and cycles are tried here for their values.

use std::assert_matches;
use std::fs;

use gedae::engine::run::{Control, RunError, RunOptions, run};
use gedae::{Complex32, Feed, Setup};

fn graph(boxes: &str, wires: &str) -> String {
    format!(r#"Graph(params: {{ "gain": 1 }}, boxes: {{ "in": input(), "out": output(), {boxes} }}, wires: [{wires}])"#)
}

fn through(setup: Setup, token: &[usize], samples: &[f32]) -> Vec<f32> {
    let outputs = setup.input::<f32>("in", token).plan().unwrap().run(&[Feed::new("in", samples)]).unwrap();
    outputs.get::<f32>("out").unwrap().values.to_vec()
}

#[test]
fn one_plan_serves_inputs_of_any_length() {
    let setup = Setup::parse(&graph(r#""twice": scale(by: "=gain")"#, r#""in -> twice -> out""#)).unwrap();
    let runner = setup.set("gain", 2).spes(3).input::<f32>("in", &[2]).plan().unwrap();
    for tokens in [0, 1, 100_001] {
        let samples: Vec<_> = (0..2 * tokens).map(|index| index as f32).collect();
        let outputs = runner.run(&[Feed::new("in", &samples)]).unwrap();
        let doubled = outputs.get::<f32>("out").unwrap();
        assert_eq!(doubled.shape, [tokens, 2]);
        assert!(doubled.values.iter().zip(&samples).all(|(y, x)| *y == 2.0 * x));
    }
}

#[test]
fn a_graph_of_files_runs_in_memory_unchanged() {
    let text = r#"Graph(boxes: { "in": read(path: "absent.npy"), "out": write(path: "absent/out.npy") }, wires: ["in -> out"])"#;
    assert_eq!(through(Setup::parse(text).unwrap().collect("out"), &[], &[3.0]), [3.0]);
}

#[test]
fn a_run_gives_the_warnings_of_the_check() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.csv");
    fs::write(&path, "about 150\n3\n").unwrap();
    let text = format!(r#"Graph(boxes: {{ "in": read(path: {path:?}), "out": output() }}, wires: ["in -> out"])"#);
    let warnings = Setup::parse(&text).unwrap().plan().unwrap().run(&[]).unwrap().outcome.warnings;
    assert_matches!(&warnings[..], [only] if only.message.contains("skipped as a heading"));
}

#[test]
fn wrong_names_and_types_are_errors() {
    let setup = Setup::parse(&graph("", r#""in -> out""#)).unwrap().input::<f32>("in", &[2]);
    assert!(setup.clone().collect("otu").plan().unwrap_err().to_string().contains("did you mean `out`?"));
    let runner = setup.plan().unwrap();
    let error = |feeds: &[Feed]| runner.run(feeds).unwrap_err().to_string();
    assert!(error(&[]).contains("no data was given"));
    assert!(error(&[Feed::new("inn", &[0.0; 2])]).contains("did you mean `in`?"));
    assert!(error(&[Feed::new("in", &[Complex32::I])]).contains("use `f32`"));
    assert!(error(&[Feed::new("in", &[0.0; 3])]).contains("not a whole count of tokens"));
    let outputs = runner.run(&[Feed::new("in", &[0.0; 2])]).unwrap();
    assert!(outputs.get::<Complex32>("out").unwrap_err().to_string().contains("are real"));
}

#[test]
fn a_cycle_feeds_back() {
    let boxes = r#""sum": add(), "last": delay(), "half": scale(by: 0.5)"#;
    let setup = Setup::parse(&graph(boxes, r#""in -> sum -> out", "sum -> last -> half -> sum.y""#)).unwrap();
    assert_eq!(through(setup, &[], &[8.0, 0.0, 0.0, 1.0]), [8.0, 4.0, 2.0, 2.0]);
}

#[test]
fn a_cycle_whose_boxes_need_an_axis_finds_its_shape() {
    let boxes = r#""sum": add(), "last": delay(), "turn": corner_turn()"#;
    let setup = Setup::parse(&graph(boxes, r#""in -> sum -> out", "sum -> last -> turn -> sum.y""#)).unwrap();
    assert_eq!(through(setup, &[2, 2], &[1.0, 2.0, 3.0, 4.0, 0.0, 0.0, 0.0, 0.0])[4..], [1.0, 3.0, 2.0, 4.0]);
}

#[test]
fn subgraphs_nest_and_each_use_has_its_own_params() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    write("parts/gain.ron", graph(r#""scale": scale(by: "=gain")"#, r#""in -> scale -> out""#));
    let pair = r#""a": graph(path: "gain.ron", gain: "=gain"), "b": graph(path: "gain.ron", gain: "=gain + 1")"#;
    write("parts/pair.ron", graph(pair, r#""in -> a -> b.in", "b.out -> out""#));
    let top = graph(r#""pair": graph(path: "parts/pair.ron", gain: "=2 * gain")"#, r#""in -> pair -> out""#);
    write("top.ron", top.replace("wires:", r#"partitions: { "whole": ["pair"] }, wires:"#));

    let setup = Setup::open(folder.path().join("top.ron")).unwrap().set("gain", 3);
    assert_eq!(through(setup.clone(), &[], &[1.0]), [42.0]);
    let runner = setup.input::<f32>("in", &[]).plan().unwrap();
    let (stage, _) = runner.plan().stages().next().unwrap();
    let boxes: Vec<_> = stage.boxes.iter().map(|&id| runner.graph().name(id)).collect();
    assert_eq!((stage.name.as_str(), &boxes[..]), ("whole", &["pair/a/scale", "pair/b/scale"][..]));
}

#[test]
fn standard_output_takes_one_sink_under_either_name() {
    let sinks = r#""a": write(path: "-", format: "csv"), "b": write(path: "/dev/stdout", format: "csv")"#;
    let setup = Setup::parse(&graph(sinks, r#""in -> out", "in -> a", "in -> b""#)).unwrap().input::<f32>("in", &[]);
    assert!(setup.plan().unwrap_err().to_string().contains("is also written by"));
}

#[test]
fn an_output_that_memory_cannot_hold_is_an_error() {
    let text = r#"Graph(boxes: { "in": noise(shape: [1024], count: 1e15), "out": output() }, wires: ["in -> out"])"#;
    let error = Setup::parse(text).unwrap().plan().unwrap().run(&[]).unwrap_err();
    assert!(error.to_string().contains("do not fit in memory"), "{error}");
}

#[test]
fn a_stop_after_the_last_token_still_writes_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.npy");
    let boxes = format!(r#""one": constant(value: 1), "out": output(), "file": write(path: {path:?})"#);
    let text = format!(r#"Graph(boxes: {{ {boxes} }}, wires: ["one -> out", "one -> file"])"#);
    let (runner, control) = (Setup::parse(&text).unwrap().plan().unwrap(), Control::default());
    // A constant reaches its sinks when every stream has ended.
    let stop = |_: u64, _: &[f32]| control.stop();
    let options = RunOptions { listeners: vec![("out", &stop)], ..RunOptions::new(&control) };
    assert_matches!(run(runner.graph(), runner.plan(), options), Err(RunError::Stopped));
    assert!(!path.exists());
}
