//! From a document to a [`Graph`].
//!
//! Every pass goes on after an error, and keeps quiet about what only follows from an earlier one. So a user sees all
//! their mistakes at once, and an editor still learns the types of the wires that can be worked out.

mod connect;
mod feedback;
mod files;
mod flat;
mod flatten;
mod lower;
mod order;
mod outline;
mod params;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gedae_document::{Diagnostic, Document};
use gedae_files::StreamType;
use gedae_primitives::ir::{Count, Op, Summary, Supply};
use gedae_primitives::{Registry, Value};

use crate::{Diagnostics, Graph};
pub use flatten::{MAX_BOXES, MAX_DEPTH};

/// What a caller changes about a graph without editing its file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// New values for the top file's params. The last for a name counts.
    pub overrides: Vec<(String, Override)>,
    /// Streams that come from memory, by the name of the box whose output each replaces, such as an `input` or a `read`.
    pub memory_inputs: BTreeMap<String, StreamType>,
    /// Sinks whose input `x` is collected in memory and not written. A top-level `output` box always is.
    pub memory_outputs: BTreeSet<String>,
    /// Where relative output paths start. Empty for the working directory.
    pub output_folder: PathBuf,
    /// Subgraphs that are not saved yet. Each stands for the file at its path.
    pub unsaved: Vec<Document>,
}

#[derive(Clone, Debug)]
pub enum Override {
    /// As typed after `--set`: read as the type of the param's default, or as an expression after `=`.
    Typed(String),
    Value(Value),
}

#[derive(Clone, Debug)]
pub struct Elaboration {
    /// Fit to plan only if there are no errors. Its boxes and params can be shown in any case.
    pub graph: Graph,
    /// By file, then by place.
    pub diagnostics: Diagnostics,
}

impl Elaboration {
    pub fn into_graph(self) -> Result<Graph, Diagnostics> {
        self.diagnostics.or(self.graph)
    }
}

/// Checks a graph and lowers it. It reads subgraphs and the headers of inputs, and writes nothing.
pub fn elaborate(document: &Document, registry: &Registry, options: &Options) -> Elaboration {
    let mut diagnostics = Diagnostics::default();
    let mut flat = flatten::flatten(document, registry, options, &mut diagnostics);
    connect::connect(&mut flat, &mut diagnostics);
    let order = order::order(&flat, &mut diagnostics);
    let (builder, wires) = lower::lower(&flat, &order, options, &mut diagnostics);
    let mut graph = Graph {
        boxes: outline::outline(&flat, &wires),
        tables: tables::tables(&flat, &mut diagnostics),
        params: flat.scopes[0].params.known.clone(),
        program: builder.program,
        sources: builder.sources,
        sinks: builder.sinks,
        ..Graph::default()
    };
    graph.reads = files::reads(&flat, &graph, &builder.loaded);
    files::warn_of_guesses(&graph, &builder.loaded, &mut diagnostics);
    files::check_clashes(&graph, &mut diagnostics);
    count_tokens(&mut graph, &mut diagnostics);
    refuse_endless_means(&graph, &mut diagnostics);
    if graph.sinks.is_empty() && !graph.boxes.is_empty() && !diagnostics.has_errors() {
        let warning = Diagnostic::warning("the graph has no sink, so a run keeps nothing").in_file(document.source());
        diagnostics.push(warning.with_help("wire a `write` or an `image` box to its end"));
    }

    let place = |diagnostic: &Diagnostic| {
        let path = diagnostic.file.as_ref().and_then(|file| file.path());
        (path.filter(|_| path != document.path()).map(PathBuf::from), diagnostic.span.map(|span| span.start))
    };
    diagnostics.0.sort_by_cached_key(place);
    Elaboration { graph, diagnostics }
}

fn count_tokens(graph: &mut Graph, diagnostics: &mut Diagnostics) {
    let supply = |supply| match supply {
        Supply::Endless => Count::ENDLESS,
        Supply::Source(source) => {
            let tokens = graph.sources[source.0].file.as_ref().and_then(|file| file.tokens());
            tokens.map(Count::exactly).unwrap_or_default()
        }
    };
    match graph.program.lengths.order().counts(supply) {
        Ok(counts) => graph.counts = counts,
        Err(mismatch) => diagnostics.push(
            graph
                .error_at(mismatch.at, mismatch.to_string())
                .with_help("cut the longer with `head`, or make a constant of a single token with `hold`"),
        ),
    }
}

fn refuse_endless_means(graph: &Graph, diagnostics: &mut Diagnostics) {
    let program = &graph.program;
    for mean in program.ids().map(|id| &program[id]).filter(|node| matches!(node.op, Op::Hold(Summary::Mean))) {
        // Before the run a pipe has no tokens, so only an endless generator has some and is not complete.
        let count = program[mean.inputs[0]].length.and_then(|length| graph.counts.get(length.0));
        if count.is_some_and(|count| !count.complete && count.tokens > 0) {
            let error = graph.error_at(mean.origin, "this stream never ends, so it has no mean of all its tokens");
            diagnostics.push(error.with_help("give this box or the generator a `count`"));
        }
    }
}
