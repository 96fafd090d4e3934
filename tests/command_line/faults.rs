//! Outputs appear whole or not at all, whatever happens to the run.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Ended, Folder, raw};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(30);
/// Far more than the pipes and rings hold, so a run that nobody reads cannot get to the end.
const LONG: u64 = 1 << 30;

/// `in` goes to `out.npy`, which already exists, and to standard output, by which a test paces the run.
fn two_sinks(source: &str) -> Folder {
    let sinks = r#""out": write(path: "out.npy"), "pace": write(path: "-", format: "rf32_le")"#;
    let folder = Folder::new(&format!(r#"boxes: {{ "in": {source}, {sinks} }}, wires: ["in -> out", "in -> pace"]"#));
    folder.write("out.npy", "precious");
    folder
}

fn long_file() -> Folder {
    let folder = two_sinks(r#"read(path: "in.raw", format: "ru8")"#);
    File::create(folder.path("in.raw")).unwrap().set_len(LONG / 8).unwrap();
    folder
}

fn start(folder: &Folder) -> Child {
    folder
        .command("graph.ron --spes 4")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn await_output(child: &mut Child, bytes: usize) {
    child.stdout.as_mut().unwrap().read_exact(&mut vec![0; bytes]).unwrap();
}

fn interrupt(child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
}

/// Waits for the end without closing its input, or reading its output unless `drains`.
fn end_of(mut child: Child, drains: bool) -> Ended {
    if drains && let Some(mut stdout) = child.stdout.take() {
        std::thread::spawn(move || std::io::copy(&mut stdout, &mut std::io::sink()));
    }
    let deadline = Instant::now() + PATIENCE;
    while child.try_wait().unwrap().is_none() {
        if Instant::now() > deadline {
            child.kill().unwrap();
            panic!("the run hangs");
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    child.wait_with_output().unwrap().into()
}

#[track_caller]
fn assert_untouched(folder: &Folder) {
    assert_eq!(folder.text("out.npy"), "precious");
    assert!(folder.names().iter().all(|name| ["graph.ron", "in.raw", "out.npy"].contains(&name.as_str())));
}

#[test]
fn a_full_disk_stops_the_run() {
    let folder = two_sinks(r#"signal(value: "=tick")"#);
    let mut command = folder.command("graph.ron --spes 4");
    let child = command.stdout(File::create("/dev/full").unwrap()).stderr(Stdio::piped()).spawn().unwrap();
    end_of(child, false).assert_failed(1, "the disk is full");
    assert_untouched(&folder);
}

#[test]
fn a_file_that_cannot_grow_stops_the_run() {
    let folder = two_sinks(r#"signal(value: "=tick")"#);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap "" XFSZ; ulimit -f 1000; exec "$0" graph.ron"#, env!("CARGO_BIN_EXE_gedae-run")]);
    let child = limited.current_dir(&folder.0).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    end_of(child, false).assert_failed(1, "out.npy");
    assert_untouched(&folder);
}

#[test]
fn a_closed_pipe_stops_the_run() {
    let folder = two_sinks(r#"signal(value: "=tick")"#);
    let mut child = start(&folder);
    await_output(&mut child, 4);
    child.stdout = None;
    end_of(child, false).assert_failed(1, "the pipe was closed");
    assert_untouched(&folder);
}

#[test]
fn an_input_that_shrinks_stops_the_run() {
    let folder = long_file();
    let mut child = start(&folder);
    await_output(&mut child, 4);
    File::create(folder.path("in.raw")).unwrap();
    end_of(child, true).assert_failed(1, "the file shrank");
    assert_untouched(&folder);
}

#[test]
fn a_killed_run_leaves_nothing_behind() {
    let folder = long_file();
    let mut child = start(&folder);
    await_output(&mut child, 4);
    child.kill().unwrap();
    assert_eq!(end_of(child, true).status, None);
    assert_untouched(&folder);
}

#[test]
fn ctrl_c_abandons_a_run_on_a_file_even_if_its_output_is_stuck() {
    let folder = long_file();
    let mut child = start(&folder);
    await_output(&mut child, 4);
    interrupt(&child);
    end_of(child, false).assert_failed(130, "Interrupted");
    assert_untouched(&folder);
}

#[test]
fn ctrl_c_on_a_pipe_keeps_every_whole_token() {
    let folder = two_sinks(r#"read(path: "-", format: "rf32_le", shape: [2])"#);
    let mut child = start(&folder);
    child.stdin.as_mut().unwrap().write_all(&raw((0..1001).map(|tick| tick as f32))).unwrap();
    await_output(&mut child, 4000);
    interrupt(&child);
    end_of(child, true).printed();
    assert_eq!(folder.values("out.npy"), (0..1000).map(f64::from).collect::<Vec<_>>());
}

#[test]
fn ctrl_c_on_an_endless_source_keeps_what_was_made() {
    let folder = two_sinks(r#"signal(value: "=tick % 1000")"#);
    let mut child = start(&folder);
    await_output(&mut child, 4000);
    interrupt(&child);
    end_of(child, true).printed();
    let values = folder.values("out.npy");
    assert!(values.len() >= 1000 && values.iter().enumerate().all(|(tick, &value)| value == (tick % 1000) as f64));
}

#[test]
fn half_a_sample_at_the_end_of_a_pipe_is_named() {
    let folder = two_sinks(r#"read(path: "-", format: "rf32_le")"#);
    let mut child = start(&folder);
    child.stdin.take().unwrap().write_all(&[0; 6]).unwrap();
    end_of(child, true).assert_failed(1, "it ends in part of a sample: 2 of 4 bytes");
}

#[test]
fn an_output_that_is_an_input_under_another_name_is_refused() {
    let folder = two_sinks(r#"read(path: "in.raw", format: "ru8")"#);
    fs::hard_link(folder.path("out.npy"), folder.path("in.raw")).unwrap();
    folder.run("graph.ron").assert_failed(2, "is also an input");
    assert_untouched(&folder);
}

#[test]
fn a_nan_in_an_input_is_reported_with_its_place() {
    let folder = two_sinks(r#"read(path: "in.raw", format: "rf32_le", shape: [2])"#);
    folder.write("in.raw", raw([0.0, 1.0, 2.0, f32::NAN, f32::INFINITY, 5.0]));
    folder.run("graph.ron").assert_failed(0, "first in token 1, at [1]");
}
