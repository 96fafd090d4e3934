//! Tuned tables as the text of a graph file.

use gedae_document::{Draft, StripSettings};

use super::Tuning;
use super::candidates::is_own;
use crate::{Graph, Settings};

impl Tuning {
    /// Puts these tables in place of those of the graph's file.
    pub fn apply(&self, graph: &Graph, draft: &mut Draft) {
        draft.clear_tables();
        for partition in self.tables.partitions.iter().filter(|partition| is_own(graph, &partition.location)) {
            // A subgraph's name stands for its boxes, which follow it and may not be listed again.
            let mut covered = 0..0;
            let listed = partition.boxes.iter().filter(|id| {
                let is_new = !covered.contains(&id.0);
                if is_new {
                    covered = graph.boxes[id.0].members.clone();
                }
                is_new
            });
            draft.assign(&partition.name, listed.map(|&id| graph.name(id)));
        }
        let partitions = self.tables.partitions.iter().map(|partition| (partition.name.as_str(), &partition.settings));
        for (key, settings) in
            partitions.chain(self.tables.by_box.iter().map(|(id, settings)| (graph.name(*id), settings)))
        {
            let &Settings { ref spes, rows, buffers, tile, .. } = settings;
            if is_own(graph, &settings.map_location) {
                draft.set_map(key, spes.as_ref().map(ToString::to_string).as_deref());
            }
            if is_own(graph, &settings.strips_location) {
                draft.set_strips(key, StripSettings { rows, buffers, tile });
            }
        }
    }
}
