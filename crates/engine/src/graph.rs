//! A graph whose subgraphs are flattened and whose boxes are lowered to ops: what the planner reads.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use gedae_document::{Diagnostic, Severity, Span};
use gedae_primitives::ir::{BoxId, Count, Program};
use gedae_primitives::{Params, Sink, Source, Value, Wire};

use crate::Tables;

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub program: Program,
    /// By [`BoxId`], in the order written. A subgraph's boxes follow its `graph` box.
    pub boxes: Vec<BoxInfo>,
    /// By `SourceId`. One with no file comes from memory, under its box's name.
    pub sources: Vec<Source>,
    /// One with no file is collected in memory, under its box's name.
    pub sinks: Vec<Sink>,
    pub tables: Tables,
    /// The top file's params, evaluated.
    pub params: Arc<Params>,
    /// By `LengthId`: what is known of each length before the run.
    pub counts: Vec<Count>,
    /// Every file that the graph reads, graph files included.
    pub reads: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct BoxInfo {
    /// `inner` of the subgraph `sub` is `sub/inner`.
    pub name: String,
    pub kind: String,
    pub location: Location,
    /// The box itself and, for a subgraph, all that it holds.
    pub members: Range<usize>,
    /// The params of the file that it is written in, for this use of that file.
    pub params: Arc<Params>,
    /// The names of its inputs.
    pub inputs: Vec<String>,
    /// The names of a subgraph's outputs, each with the `output` box that carries it.
    pub outputs: Vec<(String, BoxId)>,
    /// `None` for a sink, for a subgraph with several outputs, and where an error hides the type.
    pub output: Option<Wire>,
    /// The arguments that were written and that params alone decide, evaluated.
    pub arguments: Vec<(String, Value)>,
}

/// Where something was written. The default is nowhere: an entry that a program made.
#[derive(Clone, Debug, Default)]
pub struct Location(Option<(Arc<gedae_document::Source>, Span)>);

impl Location {
    pub fn new(file: &Arc<gedae_document::Source>, span: Span) -> Self {
        Self(Some((file.clone(), span)))
    }

    pub(crate) fn is_in_another_file(&self, other: &Location) -> bool {
        matches!((&self.0, &other.0), (Some((file, _)), Some((other, _))) if !Arc::ptr_eq(file, other))
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        match &self.0 {
            Some((file, span)) => Diagnostic::error(message).at(file, *span),
            None => Diagnostic::error(message),
        }
    }
}

impl Graph {
    pub fn error_at(&self, id: BoxId, message: impl Into<String>) -> Diagnostic {
        self.boxes[id.0].location.error(message).in_box(self.name(id))
    }

    pub fn warning_at(&self, id: BoxId, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self.error_at(id, message) }
    }

    pub fn name(&self, id: BoxId) -> &str {
        &self.boxes[id.0].name
    }

    /// The box with this flattened name.
    pub fn find(&self, name: &str) -> Option<BoxId> {
        self.boxes.iter().position(|info| info.name == name).map(BoxId)
    }

    /// How many tokens a stream has, if that is known before the run.
    pub fn tokens(&self, wire: Wire) -> Option<u64> {
        self.counts.get(wire.length?.0)?.known()
    }

    /// Tokens a second, where a source says.
    pub fn rate(&self, wire: Wire) -> Option<f64> {
        self.program.lengths.rate(wire.length?)
    }

    /// Adds an in-memory sink on a box's output, and gives its place in [`Graph::sinks`].
    pub fn probe(&mut self, id: BoxId) -> Option<usize> {
        self.sinks.push(Sink { wire: self.boxes[id.0].output?, origin: id, file: None });
        Some(self.sinks.len() - 1)
    }
}
