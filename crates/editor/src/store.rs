//! What the editor keeps between runs: preferences, and unsaved work.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use gedae_document::Diagnostic;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::session::Backup;

const RECENT_FILES: usize = 8;
const LOCK: &str = "lock";
const WORK: &str = "work.ron";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub recent: Vec<PathBuf>,
    /// `None` follows the system.
    pub dark: Option<bool>,
}

pub struct Store {
    folder: PathBuf,
    pub preferences: Preferences,
    /// This editor's backup. The lock dies with the process, which is how a later editor knows that it crashed.
    backup: Option<(File, PathBuf)>,
}

/// Unsaved work of an editor that is no longer running.
pub struct Orphan {
    pub backup: Backup,
    folder: PathBuf,
    _lock: File,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { preferences: read(&folder.join("preferences.ron")).unwrap_or_default(), folder, backup: None }
    }

    /// The folder of graphs that have not been saved yet, and so of their outputs.
    pub fn scratch(&self) -> PathBuf {
        self.folder.join("scratch")
    }

    pub fn remember(&mut self, path: &Path) {
        let recent = &mut self.preferences.recent;
        recent.retain(|other| other != path);
        recent.insert(0, path.into());
        recent.truncate(RECENT_FILES);
    }

    pub fn save_preferences(&self) -> Result<(), Diagnostic> {
        fs::create_dir_all(&self.folder).map_err(failed)?;
        write(&self.folder.join("preferences.ron"), &self.preferences)
    }

    pub fn back_up(&mut self, backup: &Backup) -> Result<(), Diagnostic> {
        let (_, folder) = match &mut self.backup {
            Some(existing) => existing,
            none => none.insert(locked_folder(&self.folder.join("unsaved")).map_err(failed)?),
        };
        write(&folder.join(WORK), backup)
    }

    pub fn drop_backup(&mut self) -> Result<(), Diagnostic> {
        self.backup.take().map_or(Ok(()), |(_lock, folder)| fs::remove_dir_all(folder).map_err(failed))
    }

    pub fn orphans(&self) -> Vec<Orphan> {
        let orphan = |folder: PathBuf| {
            let lock = File::open(folder.join(LOCK)).ok()?;
            lock.try_lock().ok()?;
            Some(Orphan { backup: read(&folder.join(WORK))?, folder, _lock: lock })
        };
        fs::read_dir(self.folder.join("unsaved"))
            .into_iter()
            .flatten()
            .filter_map(|entry| orphan(entry.ok()?.path()))
            .collect()
    }
}

impl Orphan {
    pub fn discard(self) -> Result<(), Diagnostic> {
        fs::remove_dir_all(self.folder).map_err(failed)
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    ron::from_str(&fs::read_to_string(path).ok()?).ok()
}

fn write(path: &Path, value: &impl Serialize) -> Result<(), Diagnostic> {
    let text = ron::to_string(value).map_err(failed)?;
    gedae_files::write_whole(path, |file| file.write_all(text.as_bytes())).map_err(failed)
}

fn locked_folder(parent: &Path) -> io::Result<(File, PathBuf)> {
    fs::create_dir_all(parent)?;
    let folder = TempDir::with_prefix_in("graph-", parent)?.keep();
    let lock = File::create(folder.join(LOCK))?;
    lock.lock()?;
    Ok((lock, folder))
}

fn failed(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::warning(format!("cannot keep preferences and backups: {error}"))
}
