//! One list of boxes, with the file that each is written in: what the passes work on.

use std::collections::{HashMap, HashSet};

use gedae_document::{BoxEntry, Diagnostic, Document, Span};
use gedae_primitives::ir::BoxId;
use gedae_primitives::{BoxError, BoxKind, Place, Value};

use super::params::{self, Evaluated};

pub(super) struct Flat<'r> {
    /// The top file is first.
    pub scopes: Vec<Scope>,
    pub boxes: Vec<FlatBox<'r>>,
    pub by_name: HashMap<String, BoxId>,
}

/// One use of one file.
pub(super) struct Scope {
    pub document: Document,
    /// What its boxes' names start with.
    pub prefix: String,
    pub params: Evaluated,
    /// Its own boxes, in the order written.
    pub boxes: Vec<BoxId>,
    /// The names of boxes whose mistakes of form have been reported.
    pub malformed: HashSet<String>,
}

pub(super) struct FlatBox<'r> {
    pub name: String,
    pub scope: usize,
    /// Its place among its document's boxes.
    pub entry: usize,
    pub role: Role<'r>,
    pub arguments: Vec<(String, Value)>,
    pub feeds: Vec<Feed>,
    /// The id after its last member.
    pub end: usize,
    /// Whether an error that has been reported leaves it unfit to check.
    pub spoilt: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Role<'r> {
    Primitive(&'r BoxKind),
    Subgraph {
        scope: usize,
    },
    Input,
    Output,
    /// An unknown kind, or a subgraph that could not be read.
    Unknown,
}

impl Role<'_> {
    pub fn is_sink(self) -> bool {
        matches!(self, Self::Output) || matches!(self, Self::Primitive(kind) if !kind.has_output)
    }
}

/// A wire into a box.
pub(super) struct Feed {
    pub port: String,
    /// `None` if the wire's other end is wrong.
    pub from: Option<BoxId>,
    /// The end of the wire that names this box.
    pub span: Span,
}

impl Flat<'_> {
    pub fn scope(&self, id: BoxId) -> &Scope {
        &self.scopes[self.boxes[id.0].scope]
    }

    pub fn entry(&self, id: BoxId) -> &BoxEntry {
        &self.scope(id).document.boxes()[self.boxes[id.0].entry]
    }

    pub fn ids(&self) -> impl Iterator<Item = BoxId> + use<> {
        (0..self.boxes.len()).map(BoxId)
    }

    /// The `input` boxes or the `output` boxes of a scope, with their names there.
    pub fn ports(&self, scope: usize, outputs: bool) -> impl Iterator<Item = (&str, BoxId)> {
        let is_port =
            move |id: &&BoxId| matches!((self.boxes[id.0].role, outputs), (Role::Input, false) | (Role::Output, true));
        self.scopes[scope].boxes.iter().filter(is_port).map(|&id| (self.entry(id).name.as_str(), id))
    }

    /// An error at a span of the file that the box is written in.
    pub fn error(&self, id: BoxId, span: Span, message: impl Into<String>) -> Diagnostic {
        self.scope(id).document.error(span, message).in_box(&self.boxes[id.0].name)
    }

    pub fn error_at_name(&self, id: BoxId, message: impl Into<String>) -> Diagnostic {
        self.error(id, self.entry(id).name.span, message)
    }

    /// Gives a box's refusal its place in the file.
    pub fn locate(&self, id: BoxId, error: BoxError) -> Diagnostic {
        let (entry, flat_box) = (self.entry(id), &self.boxes[id.0]);
        let argument = |name: &str| entry.arguments.iter().find(|argument| *argument.name == name);
        let span = match &error.place {
            Place::Argument(name) if let Some(argument) = argument(name) => {
                let error = params::error_in_value(&self.scope(id).document, argument.value.span, error);
                return error.in_box(&flat_box.name);
            }
            Place::ArgumentName(name) => argument(name).map(|argument| argument.name.span),
            Place::Port(port) => flat_box.feeds.iter().find(|feed| feed.port == *port).map(|feed| feed.span),
            Place::Argument(_) | Place::Box => None,
        };
        let span = span.unwrap_or(Span::new(entry.name.span.start, entry.kind.span.end));
        Diagnostic { help: error.fix, ..self.error(id, span, error.message) }
    }
}
