//! What is known of each box, for the planner's messages and for an editor.

use gedae_document::Span;
use gedae_primitives::ir::BoxId;
use gedae_primitives::{OtherPorts, Wire};

use super::flat::{Flat, Role};
use crate::{BoxInfo, Location};

pub(super) fn outline(flat: &Flat, wires: &[Option<Wire>]) -> Vec<BoxInfo> {
    let info = |id: BoxId| {
        let (flat_box, entry, scope) = (&flat.boxes[id.0], flat.entry(id), flat.scope(id));
        let outputs: Vec<_> = match flat_box.role {
            Role::Subgraph { scope } => flat.ports(scope, true).map(|(name, id)| (name.to_owned(), id)).collect(),
            _ => Vec::new(),
        };
        let arguments = flat_box.arguments.iter();
        let arguments =
            arguments.filter_map(|(name, value)| Some((name.clone(), value.evaluate(&scope.params.known).ok()?)));
        BoxInfo {
            name: flat_box.name.clone(),
            kind: entry.kind.value.clone(),
            location: Location::new(scope.document.source(), Span::new(entry.name.span.start, entry.kind.span.end)),
            members: id.0..flat_box.end,
            params: scope.params.known.clone(),
            inputs: inputs(flat, id),
            output: if let [(_, only)] = outputs[..] { wires[only.0] } else { wires[id.0] },
            outputs,
            arguments: arguments.collect(),
        }
    };
    flat.ids().map(info).collect()
}

fn inputs(flat: &Flat, id: BoxId) -> Vec<String> {
    let (flat_box, params) = (&flat.boxes[id.0], &flat.scope(id).params);
    let wired = flat_box.feeds.iter().map(|feed| feed.port.clone());
    match flat_box.role {
        Role::Primitive(kind) => {
            let is_param = |name: &str| params.known.contains_key(name) || params.failed.contains(name);
            let mut ports: Vec<_> =
                kind.ports_for(&flat_box.arguments, is_param).into_iter().map(|port| port.name).collect();
            if kind.other_ports == OtherPorts::Any {
                ports.extend(wired.filter(|name| kind.ports.iter().all(|port| port.name != *name)));
            }
            ports
        }
        Role::Subgraph { scope } => flat.ports(scope, false).map(|(name, _)| name.into()).collect(),
        Role::Input => Vec::new(),
        Role::Output => vec!["x".into()],
        Role::Unknown => wired.collect(),
    }
}
