//! An order of the boxes in which inputs come first, and the places where cycles are cut.

use std::collections::{BTreeSet, HashMap};

use gedae_document::list_names;
use gedae_primitives::ir::BoxId;
use petgraph::graph::{DiGraph, NodeIndex};

use super::flat::{Flat, Role};
use crate::Diagnostics;

pub(super) enum Group {
    Single(BoxId),
    /// Boxes that feed each other. Only a box that breaks cycles comes before one that feeds it.
    Cycle(Vec<BoxId>),
    /// Boxes whose error has been reported.
    Deadlocked(Vec<BoxId>),
}

/// The strongly connected components, each ascending, with what is used before its users and otherwise in the order
/// given.
pub(super) fn components(uses: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    uses.iter().for_each(|_| _ = graph.add_node(()));
    for (user, used) in uses.iter().enumerate() {
        graph.extend_with_edges(used.iter().map(|&used| (NodeIndex::new(used), NodeIndex::new(user))));
    }
    // Unlike petgraph's Tarjan, this does not recurse.
    let components = petgraph::algo::kosaraju_scc(&graph).into_iter().rev();
    let ascending = |nodes: Vec<NodeIndex>| nodes.into_iter().map(NodeIndex::index).collect::<BTreeSet<_>>();
    components.map(|nodes| ascending(nodes).into_iter().collect()).collect()
}

pub(super) fn order(flat: &Flat, diagnostics: &mut Diagnostics) -> Vec<Group> {
    let feeders = |id: BoxId| flat.boxes[id.0].feeds.iter().filter_map(|feed| Some(feed.from?.0)).collect();
    let uses: Vec<Vec<usize>> = flat.ids().map(feeders).collect();
    let group = |members: Vec<usize>| match members[..] {
        [only] if !uses[only].contains(&only) => Group::Single(BoxId(only)),
        _ => order_cycle(flat, &uses, &members, diagnostics),
    };
    components(&uses).into_iter().map(group).collect()
}

fn order_cycle(flat: &Flat, uses: &[Vec<usize>], members: &[usize], diagnostics: &mut Diagnostics) -> Group {
    let local: HashMap<_, _> = members.iter().enumerate().map(|(local, &member)| (member, local)).collect();
    let uses_uncut = |&member: &usize| match flat.boxes[member].role {
        Role::Primitive(kind) if kind.breaks_cycle => Vec::new(),
        _ => uses[member].iter().filter_map(|used| local.get(used).copied()).collect(),
    };
    let uses: Vec<Vec<usize>> = members.iter().map(uses_uncut).collect();
    let components = components(&uses);
    let mut is_live = true;
    for cycle in components.iter().filter(|cycle| cycle.len() > 1 || uses[cycle[0]].contains(&cycle[0])) {
        is_live = false;
        let names = list_names(cycle.iter().map(|&local| flat.boxes[members[local]].name.as_str()));
        let error = flat.error_at_name(BoxId(members[cycle[0]]), format!("the cycle through {names} has no `delay`"));
        diagnostics
            .push(error.with_help("put a `delay` on one of its wires, so that each token needs only earlier ones"));
    }
    let ordered = components.into_iter().flatten().map(|local| BoxId(members[local])).collect();
    if is_live { Group::Cycle(ordered) } else { Group::Deadlocked(ordered) }
}
