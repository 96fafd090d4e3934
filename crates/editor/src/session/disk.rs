//! Opening, saving, noticing changes on disk, and backing up.

use std::path::{self, Path, PathBuf};

use gedae_document::{Diagnostic, Document};
use gedae_files::write_whole;
use serde::{Deserialize, Serialize};

use super::{OpenFile, Session, Visit};

/// Enough to bring a session back after a crash.
#[derive(Serialize, Deserialize)]
pub struct Backup {
    is_untitled: bool,
    /// Each file's path, its text, and its text as last saved.
    files: Vec<(PathBuf, String, Option<String>)>,
}

impl Backup {
    pub fn path(&self) -> &Path {
        self.files.first().map_or(Path::new(""), |(path, ..)| path)
    }
}

/// A file's text, even if that is not a graph.
pub(super) fn read_text(path: &Path) -> Result<String, Diagnostic> {
    match Document::open(path) {
        Ok(document) => Ok(document.text().into()),
        Err(error) => error.file.as_ref().filter(|_| error.span.is_some()).map(|file| file.text().into()).ok_or(error),
    }
}

impl OpenFile {
    pub(super) fn read(path: PathBuf) -> Result<Self, Diagnostic> {
        read_text(&path).map(|text| Self::new(path, text.clone(), Some(text)))
    }

    /// The text on disk, if another program has changed it.
    fn newer_text(&self) -> Option<String> {
        read_text(&self.path).ok().filter(|text| Some(text) != self.saved.as_ref())
    }

    /// Refuses if a save would replace what another program has written.
    fn check_unchanged(&self) -> Result<(), Diagnostic> {
        let help = match read_text(&self.path) {
            Ok(text) if Some(&text) != self.saved.as_ref() => "choose which version to keep, then save again",
            Err(_) if self.saved.is_some() && self.path.exists() => "it cannot be read as text now, so use Save as",
            _ => return Ok(()),
        };
        Err(Diagnostic::error(format!("{} has changed on disk", self.path.display())).with_help(help))
    }

    fn write(&mut self) -> Result<(), Diagnostic> {
        write_whole(&self.path, |file| file.write_all(self.source.text().as_bytes()))
            .map_err(|error| Diagnostic::error(format!("not saved: {error}")))?;
        self.saved = Some(self.source.text().into());
        Ok(())
    }
}

impl Session {
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        Ok(Self::new(vec![OpenFile::read(path::absolute(path).unwrap_or_else(|_| path.into()))?], false))
    }

    pub fn backup(&self) -> Backup {
        let file = |file: &OpenFile| (file.path.clone(), file.source.text().into(), file.saved.clone());
        Backup { is_untitled: self.is_untitled, files: self.files.iter().map(file).collect() }
    }

    pub fn recover(backup: &Backup) -> Option<Self> {
        let files = backup.files.iter().cloned().map(|(path, text, saved)| OpenFile::new(path, text, saved));
        (!backup.files.is_empty()).then(|| Self::new(files.collect(), backup.is_untitled))
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.live_files().into_iter().any(|index| self.files[index].differs_from_disk())
    }

    /// Writes each file that has changed, subgraphs first so that no saved graph names a missing one.
    pub fn save(&mut self) -> Result<(), Diagnostic> {
        let live = self.live_files();
        live.iter().try_for_each(|&index| self.files[index].check_unchanged())?;
        self.revision += 1;
        for index in live.into_iter().rev() {
            let file = &mut self.files[index];
            if file.differs_from_disk() || !file.path.exists() {
                file.write()?;
            }
        }
        Ok(())
    }

    /// The files whose changes on disk matter.
    pub fn watched(&self) -> Vec<PathBuf> {
        self.files.iter().skip(usize::from(self.is_untitled)).map(|file| file.path.clone()).collect()
    }

    /// Takes in files that have changed on disk, as steps that can be undone. One that has unsaved edits too is left
    /// alone, unless `discard_edits`. Gives the first that was left alone.
    pub fn reload(&mut self, discard_edits: bool) -> Option<PathBuf> {
        let mut conflict = None;
        for index in usize::from(self.is_untitled)..self.files.len() {
            let Some(text) = self.files[index].newer_text() else { continue };
            if self.files[index].differs_from_disk() && !discard_edits {
                conflict.get_or_insert_with(|| self.files[index].path.clone());
                continue;
            }
            let trail = self.trail.clone();
            if index != self.shown_index() {
                let box_name = self.files[index].path.file_stem().unwrap_or_default().display().to_string();
                self.trail = (index > 0).then_some(Visit { box_name, file: index }).into_iter().collect();
            }
            self.set_text(&text, false);
            self.files[index].saved = Some(text);
            self.trail = trail;
        }
        conflict
    }

    /// Lets the next save replace what has changed on disk.
    pub fn overrule_disk(&mut self) {
        for file in &mut self.files {
            file.saved = file.newer_text().or(file.saved.take());
        }
        self.revision += 1;
    }
}
