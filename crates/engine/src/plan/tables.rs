//! Finds a task's entries in the graph's tables, and gives stages names that those tables can use.

use std::collections::HashMap;

use gedae_document::Diagnostic;
use gedae_primitives::ir::BoxId;

use crate::schedule::{Job, Phase};
use crate::{Graph, Settings};

/// For each box, the partition that holds it.
pub(super) fn partitions_of_boxes(graph: &Graph) -> Vec<Option<usize>> {
    let mut partitions = vec![None; graph.boxes.len()];
    for (index, partition) in graph.tables.partitions.iter().enumerate() {
        partition.boxes.iter().for_each(|member| partitions[member.0] = Some(index));
    }
    partitions
}

/// The entries of a task's partition, joined with those that name one of its boxes.
pub(super) fn settings(graph: &Graph, partition: Option<usize>, boxes: &[BoxId]) -> Result<Settings, Diagnostic> {
    let mut joined = partition.map(|index| graph.tables.partitions[index].settings.clone()).unwrap_or_default();
    for (id, entry) in graph.tables.by_box.iter().filter(|(id, _)| boxes.contains(id)) {
        let clash = |table: &str| {
            format!("{} is in a stage that already has another entry in the {table} table", graph.name(*id))
        };
        let help = "put the boxes in partitions of their own";
        if entry.spes.is_some() {
            if joined.spes.is_some() && joined.spes != entry.spes {
                return Err(entry.map_location.error(clash("map")).with_help(help));
            }
            (joined.spes, joined.map_location) = (entry.spes.clone(), entry.map_location.clone());
        }
        let strip = |settings: &Settings| {
            Some((settings.rows, settings.buffers, settings.tile)).filter(|strip| *strip != (None, None, None))
        };
        if let Some(wanted) = strip(entry) {
            if strip(&joined).is_some_and(|earlier| earlier != wanted) {
                return Err(entry.strips_location.error(clash("strips")).with_help(help));
            }
            (joined.rows, joined.buffers, joined.tile) = wanted;
            joined.strips_location = entry.strips_location.clone();
        }
    }
    Ok(joined)
}

/// Numbers the later stages of a box or partition that makes several: `filter`, `filter.2`.
pub(super) fn number_namesakes(phases: &mut [Phase]) {
    let mut seen: HashMap<String, usize> = HashMap::new();
    for task in phases.iter_mut().flat_map(|phase| &mut phase.tasks).filter(|task| matches!(task.job, Job::Stage(_))) {
        let count = seen.entry(task.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            task.name = format!("{}.{count}", task.name);
        }
    }
}
