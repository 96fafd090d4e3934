//! What each flag does.

use serde_json::Value;

use crate::{Folder, raw};

const RAMP: &str = r#"
    params: { "gain": 2, "count": 3, "shape": [2], "output": "out.npy" },
    boxes: {
        "ramp": signal(value: "=tick + col / 2", shape: "=shape", count: "=count"),
        "=1+1": scale(by: "=gain"),
        "out": write(path: "=output"),
    },
    wires: ["ramp -> =1+1 -> out"],
"#;

fn report(folder: &Folder) -> Value {
    serde_json::from_str(&folder.text("report.json")).unwrap()
}

#[test]
fn a_run_writes_its_outputs_and_sums_itself_up() {
    let folder = Folder::new(RAMP);
    let printed = folder.run("graph.ron --spes 3").printed();
    assert!(printed.contains("3 tokens on 3 SPEs") && printed.contains("Wrote out.npy"), "{printed}");
    assert_eq!(folder.values("out.npy"), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_eq!(folder.run("graph.ron --quiet --reference --set output=exact.npy").printed(), "");
    assert_eq!(folder.values("exact.npy"), folder.values("out.npy"));
}

#[test]
fn set_reads_a_value_as_its_default_is_typed() {
    let folder = Folder::new(RAMP);
    folder.run("graph.ron --set gain==count*5 --set count=2 --set shape=[1] --set output=1e3.npy").printed();
    assert_eq!(folder.values("1e3.npy"), [0.0, 10.0]);
    folder.run("graph.ron --set gain=loud").assert_failed(2, "like its default, it must be a number");
    folder.run("graph.ron --set gian=1").assert_failed(2, "did you mean `gain`?");
    folder.run("graph.ron --set gain==cuont").assert_failed(2, "did you mean `count`?");
    folder.run("graph.ron --set gain").assert_failed(2, "NAME=VALUE");
}

#[test]
fn inputs_start_at_the_graph_and_outputs_at_the_working_directory() {
    let folder = Folder::new("");
    let graph = r#"Graph(
        params: { "input": "é.RF32" },
        boxes: { "in": read(path: "=input", format: "rf32_le"), "out": write(path: "out.npy") },
        wires: ["in -> out"],
    )"#;
    folder.write("deep/graph.ron", format!("\u{feff}{}", graph.replace('\n', "\r\n")));
    folder.write("deep/é.RF32", raw([1.0]));
    folder.write("é.RF32", raw([2.0]));
    folder.run("deep/graph.ron").printed();
    assert_eq!(folder.values("out.npy"), [1.0]);
    folder.run("deep/graph.ron --set input=é.RF32").printed();
    assert_eq!(folder.values("out.npy"), [2.0]);
}

#[test]
fn check_and_plan_write_nothing() {
    let folder = Folder::new(RAMP);
    assert!(folder.run("graph.ron --check").printed().contains("is sound"));
    for target in ["host", "ps3"] {
        let plan = folder.run(&format!("graph.ron --plan --strip 2 --target {target}")).printed();
        assert!(
            ["Partition table", "Map table", "2 rows", "--strip", "Local store"].iter().all(|it| plan.contains(it)),
            "{plan}"
        );
    }
    assert_eq!(folder.names(), ["graph.ron"]);
}

#[test]
fn errors_show_their_place() {
    let folder = Folder::new("\nboxes: { \"range\": ftt() }");
    folder.run("graph.ron").assert_failed(2, "graph.ron:2:19");
    folder.run("missing.ron").assert_failed(2, "cannot read the graph file");
    folder.run("graph.ron --target qs21").assert_failed(2, "a target is host, qs20, ps3 or a RON file");
    folder.run("graph.ron --spes 0").assert_failed(2, "--spes");
    folder.run("graph.ron --trace trace.png").assert_failed(2, ".csv, .json or .svg");
}

#[test]
fn the_report_has_the_plan_and_its_timings() {
    let folder = Folder::new(RAMP);
    folder.run("graph.ron --plan --spes 3 --local-store 64K --report report.json").printed();
    let planned = report(&folder);
    assert!(planned["spes"] == 3 && planned["local_store"] == 65536 && planned["seconds"].is_null(), "{planned}");

    folder.run("graph.ron --bench 3 --report report.json").printed();
    let timed = report(&folder);
    let mut runs: Vec<_> = timed["host_seconds"].as_array().unwrap().iter().filter_map(Value::as_f64).collect();
    runs.sort_by(f64::total_cmp);
    assert!(runs.len() == 3 && timed["seconds"] == runs[1] && timed["modelled"] == false, "{timed}");
    for key in ["name", "boxes", "spes", "strip_rows", "buffers", "local_bytes", "seconds"] {
        assert!(!timed["stages"][0][key].is_null(), "{key}");
    }

    assert!(folder.run("graph.ron --target qs20 --report report.json").printed().contains("Modelled for qs20"));
    assert!(report(&folder)["modelled"] == true && report(&folder)["spes"] == 8);
}

#[test]
fn a_trace_is_written_in_each_format() {
    let folder = Folder::new(RAMP);
    let printed = folder.run("graph.ron --trace t.csv --trace t.JSON --trace t.svg --trace-rows box").printed();
    assert!(printed.contains("limits the rate"), "{printed}");
    assert!(folder.text("t.csv").contains(",fire,") && !folder.text("t.csv").contains(",=1+1"));
    assert!(serde_json::from_str::<Value>(&folder.text("t.JSON")).unwrap()["traceEvents"].is_array());
    assert!(folder.text("t.svg").contains("=1+1"));
}

#[test]
fn a_report_never_replaces_another_file_of_the_run() {
    let folder = Folder::new(RAMP);
    for flags in ["--report graph.ron", "--report ./out.npy", "--report t.json --trace t.json"] {
        folder.run(&format!("graph.ron {flags}")).assert_failed(2, "already an input or an output");
    }
    folder.run("graph.ron --report nowhere/report.json").assert_failed(2, "there is no folder nowhere");
    assert_eq!(folder.names(), ["graph.ron"]);
    // A built-in target is no file.
    folder.run("graph.ron --target ps3 --report ps3").printed();
}

#[test]
fn talk_stays_out_of_a_stream_of_samples() {
    let boxes = r#""in": signal(value: "=tick", count: 3), "out": write(path: "-", format: "rf32_le")"#;
    let ended = Folder::new(&format!(r#"boxes: {{ {boxes} }}, wires: ["in -> out"]"#)).run("graph.ron --trace t.csv");
    assert_eq!(ended.stdout, raw([0.0, 1.0, 2.0]));
    assert!(ended.stderr.contains("Wrote standard output"), "{}", ended.stderr);
}

#[test]
fn tuned_tables_can_be_pasted_into_the_graph() {
    let fields = r#"
        boxes: { "in": noise(shape: [64, 256], count: 4), "turn": corner_turn(), "fft": fft(), "out": write(path: "out.npy") },
        wires: ["in -> turn -> fft -> out"],
    "#;
    let folder = Folder::new(&format!(r#"{fields} map: {{ "fft": "0" }}"#));
    let seconds = || {
        folder.run("graph.ron --target qs20 --report report.json").printed();
        report(&folder)["seconds"].as_f64().unwrap()
    };
    let tables = folder.run("graph.ron --tune --target qs20").printed();
    assert_eq!(folder.names(), ["graph.ron"]);
    let before = seconds();
    folder.write("graph.ron", format!("Graph({fields}{tables})"));
    assert!(tables.contains(&format!("{:.2}x over the file's tables", before / seconds())), "{tables}");
    assert!(seconds() < before);
}

#[test]
fn the_catalogue_needs_no_graph() {
    let folder = Folder::new("");
    assert!(folder.run("--list").printed().contains("corner_turn"));
    assert!(folder.run("--list fir").printed().contains("taps"));
    folder.run("--list fri").assert_failed(2, "did you mean `fir`?");
    assert!(folder.run("--completions bash").printed().contains("--local-store"));
}

#[test]
fn every_example_can_be_written_out_and_checked() {
    let folder = Folder::new("");
    let list = folder.run("--examples").printed();
    assert!(list.contains("sar "));
    for example in gedae::examples::ALL {
        assert!(!example.summary().is_empty() && list.contains(&example.summary()), "{}", example.name);
        folder.run(&format!("--example {}", example.name)).printed();
        folder.run(&format!("{}.ron --check", example.name)).printed();
    }
    folder.write("sar.ron", "my changes");
    folder.run("--example sar").assert_failed(2, "already exists");
    assert_eq!(folder.text("sar.ron"), "my changes");
}
