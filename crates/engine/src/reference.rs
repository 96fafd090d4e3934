//! Runs a graph one op at a time, on whole arrays, in double precision. It shares no kernel and no plan with a real run.

use std::collections::HashMap;

use gedae_document::Diagnostic;
use gedae_files::{FileError, Finished, Written};
use gedae_primitives::ir::{Array, Count, Supply};
use gedae_primitives::{Sink, Source, reference};

use crate::Graph;
use crate::run::Results;

/// Writes the files, and gives what the sinks with no file received. `inputs` are as for a real run.
pub fn run(graph: &Graph, inputs: &[(&str, &[f32])]) -> Result<(Vec<Written>, Results), Diagnostic> {
    let read = |source: &Source| Ok((source.node, read(graph, source, inputs)?));
    let supplied: HashMap<_, _> = graph.sources.iter().map(read).collect::<Result<_, Diagnostic>>()?;
    let supply = |supply| match supply {
        Supply::Source(source) => Count::exactly(supplied[&graph.sources[source.0].node].ticks as u64),
        Supply::Endless => Count::ENDLESS,
    };
    let counts = graph.program.lengths.order().counts(supply);
    let counts = counts.map_err(|mismatch| graph.error_at(mismatch.at, mismatch.to_string()))?;
    let wanted: Vec<_> = graph.sinks.iter().map(|sink| sink.wire.node).collect();
    let arrays = reference::evaluate(&graph.program, &wanted, supplied, &counts);
    let arrays = arrays.map_err(|failure| graph.error_at(failure.at, failure.message))?;

    let (mut finished, mut results) = (Vec::new(), Results::new());
    for (Sink { origin, file, .. }, array) in graph.sinks.iter().zip(arrays) {
        let tokens = array.ticks as u64;
        let Some(file) = file else {
            results.push((graph.name(*origin).into(), array.scalars.iter().map(|double| *double as f32).collect()));
            continue;
        };
        let write = || -> Result<Finished, FileError> {
            let writer = file.create(Some(tokens))?;
            writer.write_doubles(&array.scalars)?;
            writer.finish(tokens)
        };
        finished.push(write().map_err(|error| graph.error_at(*origin, error.to_string()))?);
    }
    Ok((Finished::commit_all(finished).map_err(|error| Diagnostic::error(error.to_string()))?, results))
}

fn read(graph: &Graph, source: &Source, inputs: &[(&str, &[f32])]) -> Result<Array, Diagnostic> {
    let node = &graph.program[source.node];
    let scalars = match (&source.file, inputs.iter().find(|(name, _)| *name == graph.name(source.origin))) {
        (Some(file), _) => file.read_all_f64().map_err(|error| graph.error_at(source.origin, error.to_string()))?,
        (None, Some((_, numbers))) if numbers.len().is_multiple_of(node.scalars()) => {
            numbers.iter().copied().map(f64::from).collect()
        }
        (None, _) => return Err(graph.error_at(source.origin, "this input needs data that is a whole count of tokens")),
    };
    Ok(Array { ticks: scalars.len() / node.scalars(), shape: node.shape, complex: node.complex, scalars })
}
