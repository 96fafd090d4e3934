//! Saving a graph under a new path, so that its inputs and subgraphs are still the same ones.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use gedae_document::{BoxEntry, Diagnostic, Document, Setting, Value};
use gedae_primitives::{ArgumentType, Registry};

use super::disk::read_text;
use super::subgraph::{file_of, group_file_name};
use super::{OpenFile, Session, Step};

impl Session {
    /// Subgraphs that were never saved move along and take the new name, unless a saved one uses them.
    pub fn save_as(&mut self, path: &Path, registry: &Registry) -> Result<(), Diagnostic> {
        let mut new_paths = HashMap::from([(self.path(), path.to_owned())]);
        let staying = self.with_their_subgraphs(self.saved_subgraphs().collect());
        for file in (1..self.files.len()).filter(|index| !staying.contains(index)).map(|index| &self.files[index]) {
            let name = group_file_name(path, |wanted| new_paths.values().any(|taken| taken == wanted));
            new_paths.insert(&file.path, path.with_file_name(name));
        }
        let relocation = Relocation { session: self, registry, new_paths };
        let mut files = self.files.iter().map(|file| relocation.file(file, file.source.text())).collect::<Vec<_>>();
        // An undo must not bring back paths that lead nowhere from the new place.
        let step = |step: &Step| {
            let file = &self.files[step.trail.last().map_or(0, |visit| visit.file)];
            Step { trail: step.trail.clone(), source: relocation.file(file, step.source.text()).source }
        };
        let [undo, redo] = [&self.undo, &self.redo].map(|steps| steps.iter().map(step).collect());
        // The user has agreed to replace whatever is at `path`.
        files[0].saved = read_text(path).ok();

        let before = std::mem::replace(&mut self.files, files);
        self.save().inspect_err(|_| self.files = before)?;
        (self.undo, self.redo, self.is_untitled) = (undo, redo, false);
        Ok(())
    }
}

struct Relocation<'a> {
    session: &'a Session,
    registry: &'a Registry,
    /// Of the files that move.
    new_paths: HashMap<&'a Path, PathBuf>,
}

impl Relocation<'_> {
    /// A file with this text, in its new place.
    fn file(&self, file: &OpenFile, text: &str) -> OpenFile {
        let mut moved = OpenFile::new(file.path.clone(), text.into(), file.saved.clone());
        let Some(new_path) = self.new_paths.get(file.path.as_path()) else { return moved };
        let leaves_folder = new_path.parent() != Some(file.folder());
        // Text that cannot be edited as a graph is saved as it is.
        let rewritten = moved.document.as_mut().ok().and_then(|it| self.rewrite(it, file.folder(), leaves_folder).ok());
        OpenFile::new(new_path.clone(), rewritten.unwrap_or_else(|| text.into()), None)
    }

    /// The text with each moved subgraph's new name and, if it `leaves_folder`, with absolute paths to its inputs.
    fn rewrite(&self, document: &mut Document, folder: &Path, leaves_folder: bool) -> Result<String, Diagnostic> {
        let old = document.clone();
        let inputs = self.inputs(&old, folder, &mut HashMap::new());
        let relocated = |value: &Value| self.value(value, folder, leaves_folder);
        document.edit(|draft| {
            for (entry, argument) in &inputs.arguments {
                if let Some(value) = relocated(&argument.value) {
                    draft.set_argument(&entry.name, &argument.name, value);
                }
            }
            for param in old.params().iter().filter(|param| inputs.params.contains(param.name.as_str())) {
                if let Some(value) = relocated(&param.value) {
                    draft.set_param(&param.name, value);
                }
            }
        })?;
        Ok(document.text().into())
    }

    /// What an input path, or a list of them, must change to.
    fn value(&self, value: &Value, folder: &Path, leaves_folder: bool) -> Option<Value> {
        let new = if let Value::List(items) = value {
            Value::List(items.iter().map(|it| self.value(it, folder, leaves_folder).unwrap_or(it.clone())).collect())
        } else {
            let path = folder.join(value.as_text()?);
            let is_there = (path.exists() && !path.is_dir()) || self.session.files.iter().any(|file| file.path == path);
            match self.new_paths.get(path.as_path()).filter(|_| path != self.session.path()) {
                Some(subgraph) => subgraph.file_name()?.to_str()?.into(),
                None if leaves_folder && is_there => path.to_str()?.into(),
                None => return None,
            }
        };
        (new != *value).then_some(new)
    }

    /// `seen` has the params that are input paths of each subgraph so far, so that none is searched twice.
    fn inputs<'d>(
        &self,
        document: &'d Document,
        folder: &Path,
        seen: &mut HashMap<PathBuf, Vec<String>>,
    ) -> Inputs<'d> {
        let mut inputs = Inputs::default();
        for entry in document.boxes() {
            let declared = self.registry.get(&entry.kind).into_iter().flat_map(|kind| &kind.arguments);
            let paths = declared.filter(|it| matches!(it.accepts, ArgumentType::InputPath | ArgumentType::InputPaths));
            let mut names: HashSet<String> = paths.map(|argument| argument.name.into()).collect();
            if let Some(path) = file_of(entry, document, folder).map(|path| path.canonicalize().unwrap_or(path)) {
                if !seen.contains_key(&path) {
                    // A subgraph may include itself.
                    seen.insert(path.clone(), Vec::new());
                    if let Some(inner) = self.document_at(&path) {
                        let params = self.inputs(&inner, path.parent().unwrap_or(folder), seen).params;
                        seen.insert(path.clone(), params.into_iter().map(String::from).collect());
                    }
                }
                names.extend(seen[&path].iter().cloned());
            }
            let given = entry.arguments.iter().filter(|argument| names.contains(argument.name.as_str()));
            inputs.arguments.extend(given.map(|argument| (entry, argument)));
        }
        let mut users: Vec<&Setting> = inputs.arguments.iter().map(|&(_, argument)| argument).collect();
        while let Some(user) = users.pop() {
            let used = document.params().iter().filter(|param| user.value.mentions(&param.name));
            users.extend(used.filter(|param| inputs.params.insert(param.name.as_str())));
        }
        inputs
    }

    fn document_at(&self, path: &Path) -> Option<Document> {
        let open =
            self.session.files.iter().find(|file| file.path.canonicalize().as_deref().unwrap_or(&file.path) == path);
        open.map_or_else(|| Document::open(path), |file| file.document.clone()).ok()
    }
}

/// What in a file stands for a file to read, there or in a subgraph that it is passed to.
#[derive(Default)]
struct Inputs<'a> {
    arguments: Vec<(&'a BoxEntry, &'a Setting)>,
    params: HashSet<&'a str>,
}
