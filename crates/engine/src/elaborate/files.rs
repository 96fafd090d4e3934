//! The graph's files: which are read, and whether an output would destroy an input or another output.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use gedae_files::{Input, file_identity, is_standard_output};
use gedae_primitives::ir::BoxId;

use super::flat::Flat;
use crate::{Diagnostics, Graph};

/// The files of the graph's streams and constants, each with its box.
fn inputs<'a>(graph: &'a Graph, loaded: &'a [(BoxId, Input)]) -> impl Iterator<Item = (BoxId, &'a Input)> {
    let streamed = graph.sources.iter().filter_map(|source| Some((source.origin, source.file.as_ref()?)));
    streamed.chain(loaded.iter().map(|(origin, file)| (*origin, file)))
}

pub(super) fn warn_of_guesses(graph: &Graph, loaded: &[(BoxId, Input)], diagnostics: &mut Diagnostics) {
    for (origin, file) in inputs(graph, loaded) {
        diagnostics.0.extend(file.warnings().map(|warning| graph.warning_at(origin, warning)));
    }
}

pub(super) fn reads(flat: &Flat, graph: &Graph, loaded: &[(BoxId, Input)]) -> Vec<PathBuf> {
    let mut paths: Vec<_> = flat.scopes.iter().filter_map(|scope| scope.document.path().map(PathBuf::from)).collect();
    paths.extend(inputs(graph, loaded).flat_map(|(_, file)| file.paths()));
    paths.sort();
    paths.dedup();
    paths
}

pub(super) fn check_clashes(graph: &Graph, diagnostics: &mut Diagnostics) {
    let reads: HashSet<_> = graph.reads.iter().filter_map(|path| file_identity(path)).collect();
    let mut writers = HashMap::new();
    for sink in &graph.sinks {
        for path in sink.file.iter().flat_map(|file| file.paths()) {
            // `None` stands for standard output. Any number of sinks may share a device such as /dev/null.
            let identity = file_identity(&path);
            let problem = match &identity {
                None if !is_standard_output(&path) => continue,
                Some(identity) if reads.contains(identity) => "is also an input, which the run would replace".into(),
                _ => match *writers.entry(identity).or_insert(sink.origin) {
                    first if first == sink.origin => continue,
                    first => format!("is also written by `{}`", graph.name(first)),
                },
            };
            let error = graph.error_at(sink.origin, format!("the output {} {problem}", path.display()));
            diagnostics.push(error.with_help("give this output another path"));
            break;
        }
    }

    let mut pipe_readers = HashMap::new();
    for source in &graph.sources {
        for path in source.file.iter().filter(|file| file.tokens().is_none()).flat_map(|file| file.paths()) {
            if let Some(first) = pipe_readers.insert(path.clone(), source.origin) {
                let message = format!("the pipe {} is also read by `{}`", path.display(), graph.name(first));
                diagnostics.push(graph.error_at(source.origin, message).with_help("one `read` may feed many boxes"));
            }
        }
    }
}
