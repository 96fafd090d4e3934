//! What the planner and the verifier refuse, and how plans run at the limits.

mod extremes;
mod refusals;
mod slices;
mod splices;
mod streaming;
mod verifier;

use gedae_document::Document;
use gedae_engine::elaborate::Options;
use gedae_engine::{Graph, elaborate};
use gedae_primitives::Registry;

/// The graph with these fields.
#[track_caller]
fn graph(fields: &str) -> Graph {
    let document = Document::parse(format!("Graph({fields})")).unwrap();
    match elaborate(&document, &Registry::standard(), &Options::default()).into_graph() {
        Ok(graph) => graph,
        Err(errors) => panic!("{errors}"),
    }
}

/// The boxes of `chain`, named `b0` and on, and the part of a wire that goes through them.
fn in_a_row(chain: &[&str]) -> (String, String) {
    let boxes: String = chain.iter().enumerate().map(|(index, kind)| format!(r#""b{index}": {kind},"#)).collect();
    let arrows: String = (0..chain.len()).map(|index| format!("b{index} -> ")).collect();
    (boxes, arrows)
}
