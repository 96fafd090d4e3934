//! Tables that differ from a plan's in one choice.

use gedae_primitives::ir::BoxId;

use crate::target::Strip;
use crate::{Graph, Location, Mapping, Partition, Settings, SpeSet, Tables};

type Candidates<'a> = Box<dyn Iterator<Item = Tables> + 'a>;
type Kind = for<'a> fn(&'a Graph, &Mapping, &Tables) -> Candidates<'a>;

/// In the order in which they are tried.
pub(super) const KINDS: [Kind; 3] = [partitions, maps, strips];

/// A long stage is cut at this many evenly spaced places.
const MOST_CUTS: usize = 8;

/// Whether an entry is the top file's, or new. A subgraph's entries stay, since the top file cannot remove them.
pub(super) fn is_own(graph: &Graph, location: &Location) -> bool {
    graph.boxes.first().is_none_or(|first| !location.is_in_another_file(&first.location))
}

pub(super) fn without_own_entries(graph: &Graph) -> Tables {
    let mut tables = graph.tables.clone();
    tables.partitions.retain(|partition| !is_own(graph, &partition.location));
    let partitions = tables.partitions.iter_mut().map(|partition| &mut partition.settings);
    for settings in partitions.chain(tables.by_box.iter_mut().map(|(_, settings)| settings)) {
        if is_own(graph, &settings.map_location) {
            settings.spes = None;
        }
        if is_own(graph, &settings.strips_location) {
            (settings.rows, settings.buffers, settings.tile) = (None, None, None);
        }
    }
    tables.by_box.retain(|(_, settings)| settings.spes.is_some() || settings.has_strips());
    tables
}

/// Each stage's key in the tables: the box whose output it puts.
fn keys(graph: &Graph, mapping: &Mapping) -> Vec<BoxId> {
    mapping.plan.stages().map(|(_, stage)| graph.program[stage.root].origin).collect()
}

fn settings_of(tables: &mut Tables, key: BoxId) -> &mut Settings {
    if let Some(partition) = tables.partitions.iter_mut().find(|partition| partition.boxes.contains(&key)) {
        return &mut partition.settings;
    }
    let at = tables.by_box.iter().position(|(id, _)| *id == key).unwrap_or(tables.by_box.len());
    if at == tables.by_box.len() {
        tables.by_box.push((key, Settings::default()));
    }
    &mut tables.by_box[at].1
}

/// Cuts a stage in two.
fn partitions<'a>(graph: &'a Graph, mapping: &Mapping, tables: &Tables) -> Candidates<'a> {
    let mut heads = Vec::new();
    for (task, _) in mapping.plan.stages().filter(|(_, stage)| stage.partition.is_none()) {
        let cuts = (1..task.boxes.len()).step_by(task.boxes.len().div_ceil(MOST_CUTS).max(1));
        heads.extend(cuts.map(|cut| task.boxes[..cut].to_vec()));
    }
    let tables = tables.clone();
    Box::new(heads.into_iter().filter_map(move |boxes| {
        let name = graph.name(*boxes.last()?).to_owned();
        let clashes = |other: &Partition| other.name == name || other.boxes.iter().any(|id| boxes.contains(id));
        // A box that a subgraph's own table names may not be in a partition.
        if tables.partitions.iter().any(clashes) || tables.by_box.iter().any(|(id, _)| boxes.contains(id)) {
            return None;
        }
        let mut tables = tables.clone();
        tables.partitions.push(Partition { name, boxes, ..Partition::default() });
        Some(tables)
    }))
}

/// Puts one stage on one SPE or on all, or pipelines the first stages on some SPEs and the rest on the others.
fn maps<'a>(graph: &'a Graph, mapping: &Mapping, tables: &Tables) -> Candidates<'a> {
    let (keys, spes, tables) = (keys(graph, mapping), mapping.plan.spes, tables.clone());
    let list = |spes: std::ops::Range<usize>| SpeSet::List(spes.collect());
    let singles =
        keys.clone().into_iter().flat_map(move |key| [SpeSet::All, list(spes - 1..spes)].map(|set| vec![(key, set)]));
    let cuts = (1..keys.len()).step_by(keys.len().div_ceil(MOST_CUTS).max(1));
    let splits = cuts.flat_map(move |cut| (1..spes).step_by(spes.div_ceil(MOST_CUTS)).map(move |split| (cut, split)));
    let pipelines = splits.map(move |(cut, split)| {
        keys.iter().enumerate().map(|(at, &key)| (key, list(if at < cut { 0..split } else { split..spes }))).collect()
    });
    Box::new(pipelines.chain(singles).map(move |entries: Vec<(BoxId, SpeSet)>| {
        let mut tables = tables.clone();
        for (key, spes) in entries {
            let settings = settings_of(&mut tables, key);
            (settings.spes, settings.map_location) = (Some(spes), Location::default());
        }
        tables
    }))
}

/// Changes one stage's rows, tile or buffers.
fn strips<'a>(graph: &'a Graph, mapping: &Mapping, tables: &Tables) -> Candidates<'a> {
    let mut changes = Vec::new();
    for (key, stage) in keys(graph, mapping).into_iter().zip(mapping.stages(graph)) {
        let sizes = match stage.strip {
            Strip::Rows(_) => [1, 2, 4, 8, 16, 32, 64, 256].map(Strip::Rows).to_vec(),
            Strip::Tile(_) => [[16, 16], [32, 32], [32, 64], [64, 64], [32, 128], [64, 96]].map(Strip::Tile).to_vec(),
        };
        changes.extend(sizes.into_iter().map(|strip| (key, Some(strip), None)));
        changes.extend((1..=4).map(|buffers| (key, None, Some(buffers))));
    }
    let tables = tables.clone();
    Box::new(changes.into_iter().map(move |(key, strip, buffers)| {
        let mut tables = tables.clone();
        let settings = settings_of(&mut tables, key);
        match strip {
            Some(Strip::Rows(rows)) => (settings.rows, settings.tile) = (Some(rows), None),
            Some(Strip::Tile(tile)) => (settings.rows, settings.tile) = (None, Some(tile)),
            None => settings.buffers = buffers,
        }
        settings.strips_location = Location::default();
        tables
    }))
}
