//! The boxes that join graph files. The engine replaces them when it flattens a graph, so they are only declared here.

use crate::ArgumentType::InputPath;
use crate::{BoxError, BoxKind, Family, OtherPorts};

pub(super) fn boxes() -> Vec<BoxKind> {
    let graph = "Another graph file, used as a box. Any other argument overrides the param of that name. The file's \
                 `input` and `output` boxes are its ports; with only one of either, a wire may leave out its name.";
    let kinds = [
        BoxKind::new("graph", Family::Subgraphs, graph).other_ports(OtherPorts::Any).required(
            "path",
            InputPath,
            "The graph file.",
        ),
        BoxKind::new(
            "input",
            Family::Subgraphs,
            "An input of this graph when it is used as a box, under this box's name.",
        ),
        BoxKind {
            has_output: false,
            ..BoxKind::new(
                "output",
                Family::Subgraphs,
                "An output of this graph when it is used as a box, under this box's name.",
            )
            .input("x", "What the port gives.")
        },
    ];
    let unflattened =
        |kind: BoxKind| kind.lower(|_, _| Err(BoxError::new("this box is left over from flattening a subgraph")));
    kinds.map(unflattened).into()
}
