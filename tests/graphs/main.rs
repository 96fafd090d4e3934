//! Runs each shipped graph as a user would, and checks what it writes against the truth of its simulated scene.

mod radar;
mod radio;
mod response;

use std::path::{Path, PathBuf};
use std::process::Command;

use gedae_files::{Input, ReadOptions, StreamType};
use num_complex::Complex64;
use tempfile::TempDir;

/// The folder that a graph ran in.
struct Run(TempDir);

impl Run {
    fn new(graph: &str, settings: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_gedae-run"))
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("graphs").join(graph))
            .args(settings.iter().flat_map(|setting| ["--set", setting]))
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Self(folder)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    /// A file's tokens, and all their elements in order.
    fn read(&self, file: &str) -> (StreamType, Vec<Complex64>) {
        let input = Input::open(&ReadOptions::path(self.path(file))).unwrap();
        let (stream, scalars) = (input.stream_type().clone(), input.read_all_f64().unwrap().to_vec());
        let elements = match stream.complex {
            true => bytemuck::cast_slice(&scalars).to_vec(),
            false => scalars.iter().map(Complex64::from).collect(),
        };
        (stream, elements)
    }

    fn assert_picture(&self, file: &str) {
        assert!(std::fs::read(self.path(file)).unwrap().starts_with(b"\x89PNG"));
    }
}

/// The index of the first largest value.
fn argmax(values: impl IntoIterator<Item = f64>) -> usize {
    values.into_iter().enumerate().min_by(|(_, first), (_, second)| second.total_cmp(first)).unwrap().0
}

fn decibels(amplitude: f64) -> f64 {
    20.0 * amplitude.log10()
}

#[track_caller]
fn assert_near(what: &str, got: f64, wanted: f64, tolerance: f64) {
    assert!((got - wanted).abs() <= tolerance, "{what} is {got}, not within {tolerance} of {wanted}");
}
