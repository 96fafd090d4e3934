//! `gedae-run` as a process, in a folder of its own.

#[cfg(target_os = "linux")]
mod faults;
mod flags;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use gedae_files::{Input, ReadOptions};

struct Folder(tempfile::TempDir);

/// How a process ended.
struct Ended {
    status: Option<i32>,
    stdout: Vec<u8>,
    stderr: String,
}

impl Folder {
    /// With `graph.ron`, made of these fields.
    fn new(fields: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("graph.ron", format!("Graph({fields})"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn values(&self, name: &str) -> Vec<f64> {
        Input::open(&ReadOptions::path(self.path(name))).unwrap().read_all_f64().unwrap().to_vec()
    }

    /// Sorted, with hidden ones.
    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are separated by spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gedae-run"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    fn run(&self, arguments: &str) -> Ended {
        self.command(arguments).output().unwrap().into()
    }
}

impl From<Output> for Ended {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        Self { status: status.code(), stdout, stderr: String::from_utf8_lossy_owned(stderr) }
    }
}

impl Ended {
    /// What it printed, given that it succeeded.
    #[track_caller]
    fn printed(&self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        String::from_utf8_lossy(&self.stdout).into()
    }

    #[track_caller]
    fn assert_failed(&self, status: i32, message: &str) {
        assert!(self.status == Some(status) && self.stderr.contains(message), "{:?}: {}", self.status, self.stderr);
    }
}

fn raw(samples: impl IntoIterator<Item = f32>) -> Vec<u8> {
    samples.into_iter().flat_map(f32::to_le_bytes).collect()
}
