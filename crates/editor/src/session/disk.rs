//! Opening, saving, noticing changes on disk, and backing up.

use std::path::{self, Path, PathBuf};

use gedae_document::{Diagnostic, Document, Value};
use gedae_files::write_whole;
use gedae_primitives::{ArgumentType, Registry};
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
fn read_text(path: &Path) -> Result<String, Diagnostic> {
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
        if let Some(file) = live.iter().map(|&index| &self.files[index]).find(|file| file.newer_text().is_some()) {
            let error = Diagnostic::error(format!("{} has changed on disk", file.path.display()));
            return Err(error.with_help("choose which version to keep, then save again"));
        }
        self.revision += 1;
        for index in live.into_iter().rev() {
            let file = &mut self.files[index];
            if file.differs_from_disk() || !file.path.exists() {
                file.write()?;
            }
        }
        Ok(())
    }

    /// Saves under a new path. Subgraphs that were never saved move along, and input paths keep their meaning.
    pub fn save_as(&mut self, path: &Path, registry: &Registry) -> Result<(), Diagnostic> {
        let (old_folder, folder) = (self.files[0].folder().to_owned(), path.parent().unwrap_or(path));
        let unsaved = self.files.iter().enumerate().skip(1).filter(|(_, file)| file.saved.is_none());
        let moves: Vec<(usize, PathBuf)> = unsaved
            .filter_map(|(index, file)| Some((index, folder.join(file.path.strip_prefix(&old_folder).ok()?))))
            .collect();
        let live = self.live_files();
        if let Some((_, taken)) = moves.iter().find(|(index, to)| live.contains(index) && (to.exists() || to == path)) {
            let error = Diagnostic::error(format!("a subgraph would be saved over {}", taken.display()));
            return Err(error.with_help("choose another folder"));
        }
        let mut files: Vec<OpenFile> = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let moved = moves.iter().find(|(moved, _)| *moved == index).map(|(_, to)| to.as_path());
            files.push(match moved.or((index == 0).then_some(path)) {
                Some(to) if folder == old_folder => OpenFile::new(to.into(), file.source.text().into(), None),
                Some(to) => OpenFile::new(to.into(), anchored(file, registry)?, None),
                None => OpenFile::new(file.path.clone(), file.source.text().into(), file.saved.clone()),
            });
        }
        // The user has agreed to replace whatever is at `path`.
        files[0].saved = read_text(path).ok();
        let before = std::mem::replace(&mut self.files, files);
        self.save().inspect(|()| self.is_untitled = false).inspect_err(|_| self.files = before)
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

/// A file's text, with each relative path to an existing input made absolute.
fn anchored(file: &OpenFile, registry: &Registry) -> Result<String, Diagnostic> {
    let Ok(document) = &file.document else { return Ok(file.source.text().into()) };
    let mut copy = document.clone();
    copy.edit(|draft| {
        for entry in document.boxes() {
            let declared = registry.get(&entry.kind).into_iter().flat_map(|kind| &kind.arguments);
            let inputs = declared.filter(|it| matches!(it.accepts, ArgumentType::InputPath | ArgumentType::InputPaths));
            for (name, value) in inputs.filter_map(|input| Some((input.name, entry.argument(input.name)?))) {
                if let Some(value) = anchor(value, file.folder()) {
                    draft.set_argument(&entry.name, name, value);
                }
                for param in document.params().iter().filter(|param| value.mentions(&param.name)) {
                    anchor(&param.value, file.folder())
                        .into_iter()
                        .for_each(|value| draft.set_param(&param.name, value));
                }
            }
        }
    })?;
    Ok(copy.text().into())
}

fn anchor(value: &Value, folder: &Path) -> Option<Value> {
    let anchored = match value {
        Value::List(items) => Value::List(items.iter().map(|it| anchor(it, folder).unwrap_or(it.clone())).collect()),
        _ => Some(folder.join(value.as_text()?)).filter(|path| path.exists() && !path.is_dir())?.to_str()?.into(),
    };
    (anchored != *value).then_some(anchored)
}
