//! An open graph with its subgraphs, their history and their files. Nothing here needs a window.

mod action;
mod disk;
mod save_as;
mod subgraph;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use action::{Action, Attachment};
pub use disk::Backup;
use gedae_document::{Diagnostic, Document, Draft, Setting, Source};
pub use subgraph::SUBGRAPH;

/// The oldest steps are forgotten once the history holds this much text.
const HISTORY_BYTES: usize = 256 << 20;

pub struct Session {
    /// The graph itself, then each subgraph that has been made or entered.
    files: Vec<OpenFile>,
    trail: Vec<Visit>,
    undo: Vec<Step>,
    redo: Vec<Step>,
    /// Until it is saved, an untitled graph has a path in the scratch folder.
    is_untitled: bool,
    revision: u64,
}

struct OpenFile {
    path: PathBuf,
    source: Arc<Source>,
    document: Result<Document, Diagnostic>,
    /// The text when it was last read or written. `None` if it has never been on disk.
    saved: Option<String>,
}

/// A subgraph that has been entered.
#[derive(Clone)]
struct Visit {
    box_name: String,
    file: usize,
}

/// The file at the end of `trail`, as it was on the other side of one gesture.
struct Step {
    trail: Vec<Visit>,
    source: Arc<Source>,
}

impl OpenFile {
    fn new(path: PathBuf, text: String, saved: Option<String>) -> Self {
        let document = Document::parse_at(&path, text.as_str());
        let source = Arc::new(Source::new(Some(path.clone()), text));
        Self { path, source, document, saved }
    }

    fn set_text(&mut self, text: &str) {
        *self = Self::new(self.path.clone(), text.into(), self.saved.take());
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn differs_from_disk(&self) -> bool {
        self.saved.as_deref() != Some(self.source.text())
    }
}

impl Session {
    /// A graph that has no file yet. `path` gives its folder and the name to offer when it is saved.
    pub fn untitled(path: PathBuf, text: &str) -> Self {
        Self::new(vec![OpenFile::new(path, text.into(), Some(text.into()))], true)
    }

    fn new(files: Vec<OpenFile>, is_untitled: bool) -> Self {
        Self { files, trail: Vec::new(), undo: Vec::new(), redo: Vec::new(), is_untitled, revision: 0 }
    }

    /// Changes whenever a file, or the choice of which one is shown, does.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn is_untitled(&self) -> bool {
        self.is_untitled
    }

    pub fn path(&self) -> &Path {
        &self.files[0].path
    }

    pub fn root(&self) -> Result<&Document, &Diagnostic> {
        self.files[0].document.as_ref()
    }

    /// The subgraphs as they are in the editor, which the engine must prefer to their files.
    pub fn subgraphs(&self) -> Result<Vec<Document>, Diagnostic> {
        self.live_files()[1..].iter().map(|&index| self.files[index].document.clone()).collect()
    }

    fn shown_index(&self) -> usize {
        self.trail.last().map_or(0, |visit| visit.file)
    }

    fn shown(&self) -> &OpenFile {
        &self.files[self.shown_index()]
    }

    /// The graph or subgraph that is shown, or why its text cannot be read as one.
    pub fn document(&self) -> Result<&Document, &Diagnostic> {
        self.shown().document.as_ref()
    }

    pub fn text(&self) -> &str {
        self.shown().source.text()
    }

    pub fn folder(&self) -> &Path {
        self.shown().folder()
    }

    /// The boxes that have been entered, outermost first.
    pub fn trail(&self) -> impl ExactSizeIterator<Item = &str> {
        self.trail.iter().map(|visit| visit.box_name.as_str())
    }

    /// What the engine puts before the names of the boxes that are shown.
    pub fn scope(&self) -> String {
        self.trail().flat_map(|name| [name, "/"]).collect()
    }

    /// Goes back out until only `depth` subgraphs are entered.
    pub fn leave_to(&mut self, depth: usize) {
        self.trail.truncate(depth);
        self.revision += 1;
    }

    /// Changes the shown document, as one step of the history.
    fn edit<T>(&mut self, change: impl FnOnce(&mut Draft) -> T) -> Result<T, Diagnostic> {
        let mut document = self.document().map_err(Clone::clone)?.clone();
        let outcome = document.edit(change)?;
        if document.text() != self.text() {
            self.checkpoint();
            let shown = self.shown_index();
            self.files[shown].source = document.source().clone();
            self.files[shown].document = Ok(document);
        }
        Ok(outcome)
    }

    /// Replaces the shown text. Keys typed in one go are one step, so all but the first `continue_step`.
    pub fn set_text(&mut self, text: &str, continue_step: bool) {
        if !continue_step {
            self.checkpoint();
        }
        self.revision += 1;
        let shown = self.shown_index();
        self.files[shown].set_text(text);
    }

    fn step(&self) -> Step {
        Step { trail: self.trail.clone(), source: self.shown().source.clone() }
    }

    fn checkpoint(&mut self) {
        self.undo.push(self.step());
        self.redo.clear();
        self.revision += 1;
        if self.undo.iter().map(|step| step.source.text().len()).sum::<usize>() > HISTORY_BYTES {
            self.undo.remove(0);
        }
    }

    /// Goes to a step, and gives the step that leads back.
    fn restore(&mut self, step: Step) -> Step {
        self.trail = step.trail;
        let back = self.step();
        self.set_text(step.source.text(), true);
        back
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn undo(&mut self) {
        let back = self.undo.pop().map(|step| self.restore(step));
        self.redo.extend(back);
    }

    pub fn redo(&mut self) {
        let back = self.redo.pop().map(|step| self.restore(step));
        self.undo.extend(back);
    }

    /// A digest of all that can change a run, which leaves out comments and positions. It takes in `surroundings` too.
    pub fn meaning(&self, surroundings: &impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        surroundings.hash(&mut hasher);
        let mut add = |part: String| part.hash(&mut hasher);
        let setting = |setting: &Setting| format!("{:?}: {}", *setting.name, *setting.value);
        let changed = self.live_files().into_iter().filter(|&index| index == 0 || self.was_edited(index));
        for document in changed.filter_map(|index| self.files[index].document.as_ref().ok()) {
            document.params().iter().map(setting).for_each(&mut add);
            for entry in document.boxes() {
                add(format!("{:?}: {}", *entry.name, *entry.kind));
                entry.arguments.iter().map(setting).for_each(&mut add);
            }
            document.links().iter().for_each(|link| add(format!("{} -> {}", link.from.pin(), link.to.pin())));
            for partition in document.partitions() {
                partition.boxes.iter().for_each(|member| add(format!("{:?} in {:?}", **member, *partition.name)));
            }
            document.map().iter().for_each(|entry| add(format!("{:?} on {}", *entry.partition, *entry.spes)));
            document.strips().iter().for_each(|entry| add(format!("{:?} {:?}", *entry.partition, entry.settings())));
        }
        hasher.finish()
    }

    /// Merely entering a subgraph opens its file, and must not count as a change of meaning.
    fn was_edited(&self, file: usize) -> bool {
        self.undo.iter().any(|step| step.trail.last().is_some_and(|visit| visit.file == file))
    }
}

#[cfg(test)]
mod tests;
