//! Expands subgraphs, so that later passes see one list of boxes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use gedae_document::{BoxEntry, Diagnostic, Document};
use gedae_files::{FileIdentity, file_identity};
use gedae_primitives::ir::BoxId;
use gedae_primitives::{ArgumentType, BoxError, FromValue, Registry};

use super::Options;
use super::flat::{Flat, FlatBox, Role, Scope};
use super::params::{self, Replacements};
use crate::Diagnostics;

/// The most boxes that a graph may have, with its subgraphs expanded.
pub const MAX_BOXES: usize = 100_000;
/// How deep subgraphs may nest.
pub const MAX_DEPTH: usize = 32;

pub(super) fn flatten<'r>(
    document: &Document,
    registry: &'r Registry,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Flat<'r> {
    diagnostics.0.extend_from_slice(document.problems());
    let replacements = params::read_overrides(document, &options.overrides, diagnostics);
    let mut flattener = Flattener {
        flat: Flat { scopes: Vec::new(), boxes: Vec::new(), by_name: HashMap::new() },
        registry,
        diagnostics,
        documents: options.unsaved.iter().filter_map(|it| Some((file_identity(it.path()?)?, Ok(it.clone())))).collect(),
        including: vec![document.path().and_then(file_identity)],
        reported: HashSet::new(),
        is_full: false,
    };
    flattener.expand(document, String::new(), &replacements);
    if flattener.is_full {
        // Wires and tables would name the boxes that were left out.
        flattener.flat.boxes.clear();
        flattener.flat.by_name.clear();
        flattener.flat.scopes.truncate(1);
        flattener.flat.scopes[0].document = Document::default();
    }
    flattener.flat
}

struct Flattener<'r, 'd> {
    flat: Flat<'r>,
    registry: &'r Registry,
    diagnostics: &'d mut Diagnostics,
    documents: HashMap<FileIdentity, Result<Document, Diagnostic>>,
    /// The files whose mistakes of form have been reported.
    reported: HashSet<FileIdentity>,
    /// The files that are being expanded, outermost first.
    including: Vec<Option<FileIdentity>>,
    is_full: bool,
}

impl<'r> Flattener<'r, '_> {
    fn expand(&mut self, document: &Document, prefix: String, replacements: &Replacements) -> usize {
        let scope = self.flat.scopes.len();
        self.flat.scopes.push(Scope {
            document: document.clone(),
            prefix,
            params: params::evaluate(document, replacements, self.diagnostics),
            boxes: Vec::new(),
            malformed: document.problems().iter().filter_map(|problem| problem.box_name.clone()).collect(),
        });
        for (index, entry) in document.boxes().iter().enumerate() {
            if !self.is_full && self.flat.boxes.len() == MAX_BOXES {
                let message = format!("the graph has over {MAX_BOXES} boxes, with its subgraphs expanded");
                let help = "let one box work on a token's rows, in place of a box for each row";
                self.diagnostics.push(document.error(entry.name.span, message).with_help(help));
                self.is_full = true;
            }
            if self.is_full {
                break;
            }
            self.add_box(document, scope, index);
        }
        scope
    }

    fn add_box(&mut self, document: &Document, scope: usize, index: usize) {
        let entry = &document.boxes()[index];
        let Scope { prefix, params, malformed, .. } = &self.flat.scopes[scope];
        let (id, name) = (BoxId(self.flat.boxes.len()), format!("{prefix}{}", *entry.name));
        if let Some(other) = self.flat.by_name.get(&name) {
            // The document has reported a name that one file uses twice.
            if self.flat.boxes[other.0].scope != scope {
                let error = document.error(entry.name.span, format!("two boxes have the full name `{name}`"));
                self.diagnostics.push(error.in_box(name).with_help("take the `/` out of the name that has one"));
            }
            return;
        }
        let arguments = entry.arguments.iter();
        let arguments: Vec<_> =
            arguments.map(|it| (it.name.value.clone(), params::written(&it.value, document))).collect();
        let spoilt = malformed.contains(entry.name.as_str()) || arguments.iter().any(|(_, value)| params.spoils(value));
        self.flat.by_name.insert(name.clone(), id);
        self.flat.scopes[scope].boxes.push(id);
        let (role, feeds, end) = (Role::Unknown, Vec::new(), id.0 + 1);
        self.flat.boxes.push(FlatBox { name, scope, entry: index, role, arguments, feeds, end, spoilt });
        self.flat.boxes[id.0].role = self.role(id, entry).unwrap_or(Role::Unknown);
        self.flat.boxes[id.0].end = self.flat.boxes.len();
    }

    fn role(&mut self, id: BoxId, entry: &BoxEntry) -> Option<Role<'r>> {
        match entry.kind.as_str() {
            "graph" if self.flat.boxes[id.0].spoilt => None,
            "graph" => self.subgraph(id, entry),
            kind @ ("input" | "output") => {
                for argument in &entry.arguments {
                    let message = format!("`{kind}` has no argument `{}`", *argument.name);
                    self.diagnostics.push(self.flat.error(id, argument.name.span, message).with_help("it takes none"));
                }
                Some(if kind == "input" { Role::Input } else { Role::Output })
            }
            kind => match self.registry.find(kind) {
                Ok(kind) => Some(Role::Primitive(kind)),
                Err(error) => {
                    self.diagnostics
                        .push(Diagnostic { help: error.fix, ..self.flat.error(id, entry.kind.span, error.message) });
                    None
                }
            },
        }
    }

    fn subgraph(&mut self, id: BoxId, entry: &BoxEntry) -> Option<Role<'r>> {
        let found = self.find_file(id).map_err(|error| self.flat.locate(id, error.at_argument("path")));
        let (path, identity) = found.map_err(|error| self.diagnostics.push(error)).ok()?;
        let name = &self.flat.boxes[id.0].name;
        let document = self.documents.entry(identity.clone()).or_insert_with(|| Document::open(&path));
        if self.reported.insert(identity.clone()) {
            let problems = document.as_ref().map_or_else(std::slice::from_ref, Document::problems);
            self.diagnostics.0.extend(problems.iter().map(|problem| match &problem.box_name {
                Some(inner) => problem.clone().in_box(format!("{name}/{inner}")),
                None => problem.clone().in_box(name),
            }));
        }
        let document = document.as_ref().ok()?.clone();

        let mut replacements = Replacements::new();
        let arguments = entry.arguments.iter().zip(&self.flat.boxes[id.0].arguments);
        for (setting, (argument, value)) in arguments.filter(|(_, (argument, _))| argument != "path") {
            if document.params().iter().all(|param| *param.name != *argument) {
                let error =
                    self.flat.error(id, setting.name.span, format!("{} has no param `{argument}`", path.display()));
                params::report_unknown(&document, argument, error, self.diagnostics);
                continue;
            }
            let value = value.evaluate(&self.flat.scope(id).params.known);
            let value = value.map_err(|error| self.diagnostics.push(self.flat.locate(id, error.at_argument(argument))));
            replacements.insert(argument.clone(), value.ok());
        }
        self.including.push(Some(identity));
        let (name, earlier) = (name.clone(), self.diagnostics.len());
        let scope = self.expand(&document, format!("{name}/"), &replacements);
        for diagnostic in &mut self.diagnostics.0[earlier..] {
            diagnostic.box_name.get_or_insert_with(|| name.clone());
        }
        self.including.pop();
        Some(Role::Subgraph { scope })
    }

    fn find_file(&self, id: BoxId) -> Result<(PathBuf, FileIdentity), BoxError> {
        let missing = || BoxError::new("`graph` needs the argument `path`").fix("add `path:` with a graph file");
        let (_, value) = self.flat.boxes[id.0].arguments.iter().find(|(name, _)| name == "path").ok_or_else(missing)?;
        let value = ArgumentType::InputPath.accept(value, &self.flat.scope(id).params.known)?;
        // One that is not saved yet must not give way to a namesake in the working directory.
        let is_known = |path: &PathBuf| file_identity(path).is_some_and(|it| self.documents.contains_key(&it));
        let path = value.path_beside_graph().filter(is_known).or_else(|| PathBuf::from_value(&value));
        let path = path.ok_or_else(missing)?;
        let identity = file_identity(&path).filter(|identity| path.is_file() || self.documents.contains_key(identity));
        let identity = identity.ok_or_else(|| {
            BoxError::new(format!("there is no graph file {}", path.display()))
                .fix("a relative path starts at the folder of the graph file that it is written in")
        })?;
        if self.including.iter().flatten().any(|outer| *outer == identity) {
            Err(BoxError::new(format!("{} includes itself", path.display())).fix("for feedback, wire a `delay` back"))
        } else if self.including.len() > MAX_DEPTH {
            Err(BoxError::new(format!("subgraphs nest over {MAX_DEPTH} deep")).fix("ungroup some of them"))
        } else {
            Ok((path, identity))
        }
    }
}
