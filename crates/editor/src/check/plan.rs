//! A plan, for the host or for a target, in the terms of the tables.

use std::collections::HashSet;

use gedae_document::StripSettings;
use gedae_engine::plan::is_open_ended;
use gedae_engine::schedule::Stage;
use gedae_engine::target::Strip;
use gedae_engine::{Graph, Mapping};

pub struct PlanView {
    pub spes: usize,
    /// Each SPE's, in bytes.
    pub local_store: usize,
    pub stages: Vec<TableRow>,
    /// The boxes whose output passes through system memory.
    pub stored: HashSet<String>,
    pub is_open_ended: bool,
}

/// A stage, or an entry of the tables that is in none.
#[derive(Clone, Default)]
pub struct TableRow {
    pub name: String,
    /// The partition, or else the box, whose entries in the tables are this stage's.
    pub entry: String,
    pub boxes: Vec<String>,
    pub spes: Vec<usize>,
    pub strips: StripSettings,
    pub reasons: Vec<String>,
    pub local_bytes: usize,
    /// What its buffers in local store hold, and their sizes.
    pub store: Vec<(String, usize)>,
}

impl PlanView {
    pub fn new(graph: &Graph, mapping: &Mapping) -> Self {
        let stages = mapping.stages(graph).into_iter().zip(mapping.plan.stages());
        let buffers = mapping.plan.phases.iter().flat_map(|phase| &phase.buffers);
        let nodes: HashSet<_> = buffers.filter(|buffer| buffer.producer.is_some()).map(|buffer| buffer.node).collect();
        let stored = graph.boxes.iter().filter(|info| info.output.is_some_and(|wire| nodes.contains(&wire.node)));
        Self {
            spes: mapping.plan.spes,
            local_store: mapping.local_store(),
            stages: stages.map(|(view, (_, stage))| TableRow::new(graph, view, stage)).collect(),
            stored: stored.map(|info| info.name.clone()).collect(),
            is_open_ended: is_open_ended(graph),
        }
    }
}

impl TableRow {
    fn new(graph: &Graph, view: gedae_engine::StageView, stage: &Stage) -> Self {
        // Later stages of one box are numbered: `filter.2`.
        let own_box = view.boxes.iter().filter(|name| view.name.starts_with(*name)).max_by_key(|name| name.len());
        let partition = stage.partition.map(|index| &graph.tables.partitions[index].name);
        let strips = StripSettings { buffers: Some(view.buffers), ..StripSettings::default() };
        Self {
            entry: partition.or(own_box).unwrap_or(&view.name).clone(),
            strips: match view.strip {
                Strip::Rows(rows) => StripSettings { rows: Some(rows), ..strips },
                Strip::Tile(tile) => StripSettings { tile: Some(tile), ..strips },
            },
            reasons: view.reasons.into_iter().map(|reason| reason.text).collect(),
            name: view.name,
            boxes: view.boxes,
            spes: view.spes,
            local_bytes: view.local_bytes,
            store: view.store,
        }
    }
}
