use std::process::Command;

use gedae::{Complex32, Feed, Setup};

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_program_finds_the_tone() {
    let found = printed(&mut Command::new(env!("CARGO_BIN_EXE_in-memory")));
    assert_eq!(found.trim(), "The tone is in bins [37.0, 37.0, 37.0, 37.0]");
}

#[test]
fn the_command_line_lists_and_runs_our_boxes() {
    let own_run = || Command::new(env!("CARGO_BIN_EXE_own-run"));
    assert!(printed(own_run().args(["--list", "blank"])).contains("ratio"));
    let folder = tempfile::tempdir().unwrap();
    printed(own_run().arg(concat!(env!("CARGO_MANIFEST_DIR"), "/interference.ron")).current_dir(&folder));
    assert!(folder.path().join("interference.png").exists());
}

#[test]
fn limit_keeps_the_phase() {
    let text =
        r#"Graph(boxes: { "in": input(), "cap": limit(level: 2.5), "out": output() }, wires: ["in -> cap -> out"])"#;
    let runner =
        Setup::parse(text).unwrap().registry(own_box::registry()).input::<Complex32>("in", &[]).plan().unwrap();
    let outputs = runner.run(&[Feed::new("in", &[Complex32::new(3.0, -4.0), Complex32::I])]).unwrap();
    assert_eq!(outputs.get::<Complex32>("out").unwrap().values, [Complex32::new(1.5, -2.0), Complex32::I]);
}
