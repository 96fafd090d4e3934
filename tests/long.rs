//! Memory does not grow with the length of a run: `cargo test --release --test long -- --ignored --nocapture`.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

const MIB: u64 = 1 << 20;

/// Takes the tokens of `source` through the stages of a SAR chain, to a picture and to nowhere.
fn start(folder: &Path, source: &str, spes: &str) -> Child {
    let graph = format!(
        r#"Graph(
            boxes: {{
                "in": {source}, "range": fft(), "turn": corner_turn(), "previous": delay(), "both": concat(),
                "doppler": fft(), "size": magnitude(), "out": write(path: "-", format: "rf32_le"),
                "view": image(path: "view.png"),
            }},
            wires: [
                "in -> range -> turn -> previous -> both -> doppler -> size -> out", "turn -> both.y", "size -> view",
            ],
        )"#
    );
    fs::write(folder.join("graph.ron"), graph).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gedae-run"));
    command.args(["graph.ron", "--spes", spes]).current_dir(folder).stdout(Stdio::null()).spawn().unwrap()
}

/// The bytes that the process holds apart from files, after each `interval` until it ends.
fn own_memory(child: &Child, interval: Duration) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        sleep(interval);
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
        Some(line.split_whitespace().next()?.parse::<u64>().unwrap() << 10)
    })
}

#[test]
#[ignore = "takes ten minutes"]
fn memory_is_flat_for_ten_minutes() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = start(folder.path(), "noise(shape: [64, 256])", "1");
    let samples: Vec<_> = own_memory(&child, Duration::from_secs(10)).take(60).collect();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert!(child.wait().unwrap().success());
    println!("bytes held, every ten seconds: {samples:?}");
    assert!(samples.len() == 60 && samples.iter().all(|bytes| *bytes <= samples[0] + MIB / 16));
}

#[test]
#[ignore = "reads 4 GiB"]
fn four_gibibytes_of_frames_need_under_a_hundred_mebibytes() {
    let folder = tempfile::tempdir().unwrap();
    File::create(folder.path().join("in.raw")).unwrap().set_len(4096 * MIB).unwrap();
    let mut child = start(folder.path(), r#"read(path: "in.raw", format: "cf32", shape: [512, 2048])"#, "2");
    let peak = own_memory(&child, Duration::from_millis(10)).max().unwrap();
    assert!(child.wait().unwrap().success());
    println!("at most {peak} bytes held");
    assert!(peak < 100 * MIB);
}
