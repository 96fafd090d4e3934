//! The boxes that join graph files. The engine replaces them when it flattens a graph, so they are only declared here.

use crate::ArgumentType::InputPath;
use crate::{BoxError, BoxKind, Family, OtherPorts};

pub(super) fn boxes() -> Vec<BoxKind> {
    let graph = "Another graph file, used as a box. Any other argument overrides the param of that name. The file's \
                 `input` and `output` boxes are its ports; with only one of either, a wire may leave out its name.";
    let input = "An input of this graph when it is used as a box, under this box's name.";
    let output = "An output of this graph when it is used as a box, under this box's name.";
    let declare = |name, help| BoxKind::new(name, Family::Subgraphs, help);
    let kinds = [
        declare("graph", graph).other_ports(OtherPorts::Any).required("path", InputPath, "The graph file."),
        declare("input", input),
        BoxKind { has_output: false, ..declare("output", output).input("x", "What the port gives.") },
    ];
    let unflattened =
        |kind: BoxKind| kind.lower(|_, _| Err(BoxError::new("this box is left over from flattening a subgraph")));
    kinds.map(unflattened).into()
}
