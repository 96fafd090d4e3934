//! From the host's plan to a target's schedule: the same stages, with strips that keep to that machine's rules.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use gedae_document::Diagnostic;
use gedae_primitives::ir::{Axis, Count, NodeId, Op};

use super::footprint::Line;
use super::strip::{Lowered, Size, Stored, Work};
use super::{Link, Route, Schedule, Stage, Strip, Target};
use crate::schedule::{self as host, Job, Plan};
use crate::text::{bytes, counted};
use crate::{Diagnostics, Graph, Settings};

/// One strip is got and one is put while a third is worked on.
const BUFFERS: usize = 3;
/// A tile is not turned in place, so its gets and puts have two each.
const TILE_BUFFERS: usize = 4;
const LONGEST_PIECE: usize = 2048;
/// With fewer, an SPE's first get and last put, which overlap nothing, start to count.
const STRIPS_PER_SPE: u64 = 8;

impl Target {
    /// Lowers and verifies. `counts` are the streams' lengths, and `rows` sets one strip size for every stage.
    pub fn schedule(
        &self,
        graph: &Graph,
        plan: &Plan,
        counts: &[Count],
        rows: Option<usize>,
    ) -> Result<Schedule, Diagnostics> {
        if plan.spes > self.spes {
            let error =
                Diagnostic::error(format!("the plan has {} SPEs, but {} has {}", plan.spes, self.name, self.spes));
            return Err(error.with_help(format!("keep --spes and the map table to SPEs 0-{}", self.spes - 1)).into());
        }
        // A stream whose length is not known yet is planned as one block.
        let ticks = |task: &host::Task| counts.get(task.length.0).and_then(|count| count.known()).unwrap_or(task.block);
        let first_source = graph.sources.first().and_then(|source| graph.program[source.node].length);
        let frames = first_source.and_then(|length| counts.get(length.0)?.known());
        let frames = frames.or_else(|| plan.stages().next().map(|(task, _)| ticks(task))).unwrap_or(0);
        let mut schedule =
            Schedule { spes: plan.spes, stages: Vec::new(), links: Vec::new(), rounds: u64::MAX, frames };
        let mut diagnostics = Diagnostics::default();
        for phase in &plan.phases {
            let mut lowering = Lowering::new(self, graph, phase, rows);
            for (task, stage) in phase.tasks.iter().filter_map(|task| Some((task, task.stage()?))) {
                match lowering.add_stage(task, stage, ticks(task), &mut schedule) {
                    Ok(()) => schedule.rounds = schedule.rounds.min(ticks(task)),
                    Err(error) => diagnostics.push(error),
                }
            }
        }
        let rounds = schedule.stages.iter().map(|stage| stage.strips / (STRIPS_PER_SPE * stage.spes.len() as u64));
        // A later phase needs the whole of an earlier one.
        let most = if plan.phases.len() > 1 { 1 } else { schedule.rounds };
        schedule.rounds = rounds.min().unwrap_or(1).min(most).max(1);
        shorten_routes(&mut schedule);
        let schedule = diagnostics.or(schedule)?;
        self.verify(&schedule).map_err(|broken| {
            Diagnostic::error(format!("the schedule for {} breaks a rule: {broken}", self.name))
                .with_help("this is a bug in gedae")
        })?;
        Ok(schedule)
    }
}

struct Lowering<'a> {
    target: &'a Target,
    graph: &'a Graph,
    phase: &'a host::Phase,
    rows: Option<usize>,
    /// The nodes that a sink takes.
    written: HashSet<NodeId>,
    /// Each node that a stage reads, with each axis that it reads along.
    read_along: HashSet<(NodeId, Axis)>,
    stored: HashMap<NodeId, Stored>,
    producers: HashMap<NodeId, usize>,
}

impl<'a> Lowering<'a> {
    fn new(target: &'a Target, graph: &'a Graph, phase: &'a host::Phase, rows: Option<usize>) -> Self {
        let sinks = phase.tasks.iter().filter(|task| matches!(task.job, Job::Write(_) | Job::Hold { .. }));
        let written = sinks.flat_map(|task| &task.inputs).map(|access| phase.buffers[access.buffer.0].node).collect();
        let (read_along, stored, producers) = Default::default();
        let mut lowering = Self { target, graph, phase, rows, written, read_along, stored, producers };
        for (task, stage) in phase.tasks.iter().filter_map(|task| Some((task, task.stage()?))) {
            let fetched = lowering.work(task, stage).footprint(1).fetched;
            lowering
                .read_along
                .extend(fetched.iter().flat_map(|(&id, lines)| lines.values().map(move |line| (id, line.axis))));
        }
        lowering
    }

    fn work(&self, task: &host::Task, stage: &host::Stage) -> Work<'_> {
        let (Self { target, graph, stored, .. }, root) = (self, stage.root);
        let inputs = task.inputs.iter().map(|access| self.phase.buffers[access.buffer.0].node).collect();
        let is_written = self.written.contains(&root);
        let mut work = Work { target, graph, root, axis: stage.line, inputs, stored, is_written, is_crossed: false };
        // Only an op with an axis of its own needs rows that cross the order of memory.
        let computed = work.footprint(1).computed;
        if computed.keys().all(|&id| matches!(graph.program[id].op, Op::Map(_) | Op::Index(_))) {
            work.axis = graph.program[root].shape.innermost();
        }
        work.is_crossed = Axis::all().any(|axis| axis != work.axis && self.read_along.contains(&(root, axis)));
        work
    }

    /// The stage's entry in the strips table, under its partition or any of its boxes. The planner has refused clashes.
    fn settings(&self, task: &host::Task, stage: &host::Stage) -> Settings {
        let tables = &self.graph.tables;
        let by_box = tables.by_box.iter().filter(|(id, _)| task.boxes.contains(id)).map(|(_, settings)| settings);
        let mut entries = stage.partition.map(|index| &tables.partitions[index].settings).into_iter().chain(by_box);
        let settings = entries.find(|entry| entry.has_strips()).cloned().unwrap_or_default();
        Settings { rows: self.rows.or(settings.rows), tile: settings.tile.filter(|_| self.rows.is_none()), ..settings }
    }

    fn add_stage(
        &mut self,
        task: &host::Task,
        stage: &host::Stage,
        ticks: u64,
        schedule: &mut Schedule,
    ) -> Result<(), Diagnostic> {
        let program = &self.graph.program;
        let origin = program[stage.root].origin;
        if stage.nodes.iter().any(|&id| matches!(program[id].op, Op::Feedback(_))) {
            let error = self.graph.error_at(origin, format!("the model of {} cannot time a cycle", self.target.name));
            return Err(error.with_help("use `iir` for a linear recurrence, or the host as the target"));
        }
        let work = self.work(task, stage);
        let shape = program[stage.root].shape;
        let extent = if work.axis == Axis::TIME { ticks.max(1) as usize } else { shape[work.axis] };
        let lines = (shape.elements() as u64).saturating_mul(ticks) / extent as u64;
        let strips = |size: Size| lines.saturating_mul(extent.div_ceil(size.length) as u64).div_ceil(size.rows as u64);
        let spes =
            if stage.tiling.serial { &task.spes[..task.spes.len().min(lines.max(1) as usize)] } else { &task.spes };

        let settings = self.settings(task, stage);
        let footprint = work.footprint(1);
        let crosses = |(&id, lines): (&NodeId, &BTreeMap<_, Line>)| {
            lines.values().any(|line| line.axis != work.stored(id, *line).along)
        };
        let is_turn = footprint.computed.is_empty() && footprint.fetched.iter().any(crosses);
        let sizes = sizes(&settings, is_turn, footprint.is_whole, extent);
        let fits = |lowered: &Lowered| {
            lowered.local_bytes() <= self.target.local_store
                && lowered.transfers().all(|it| it.commands <= self.target.dma.queue)
        };
        let fitting = || sizes.iter().map(|&size| (size, work.lower(size))).filter(|(_, lowered)| fits(lowered));
        let Some((largest, _)) = fitting().next() else {
            return Err(self.refusal(&work, &settings, sizes[sizes.len() - 1]));
        };
        let is_plenty = |size: Size| strips(size) >= STRIPS_PER_SPE * spes.len() as u64;
        let chosen =
            fitting().find(|&(size, _)| size.buffers == largest.buffers && (size.rows == 1 || is_plenty(size)));
        let (size, lowered) = chosen.unwrap_or_else(|| (largest, work.lower(largest)));

        let reason = match () {
            () if self.rows.is_some() => "set by --strip".into(),
            () if settings.rows.is_some() || settings.tile.is_some() => "set by the strips table".into(),
            () if size.rows < largest.rows => format!("small enough to give each SPE {STRIPS_PER_SPE} strips"),
            () => format!("the largest that fits in local store with {}", counted(size.buffers as u64, "buffer")),
        };
        let index = schedule.stages.len();
        let producers: BTreeSet<_> =
            lowered.gets.iter().filter_map(|(id, _)| self.producers.get(id).copied()).collect();
        schedule.links.extend(producers.into_iter().map(|from| Link { from, to: index, route: Route::Memory }));
        schedule.stages.push(Stage {
            name: task.name.clone(),
            spes: spes.to_vec(),
            strip: if is_turn { Strip::Tile([size.length, size.rows]) } else { Strip::Rows(size.rows) },
            strips: strips(size),
            buffers: size.buffers,
            in_flight: (size.buffers - usize::from(is_turn)).max(1),
            is_written: work.is_written,
            gets: lowered.gets.into_iter().map(|(_, get)| get).collect(),
            firings: lowered.firings,
            put: lowered.put,
            store: lowered.store,
            reason,
        });
        self.stored.insert(stage.root, lowered.output);
        self.producers.insert(stage.root, index);
        Ok(())
    }

    fn refusal(&self, work: &Work, settings: &Settings, size: Size) -> Diagnostic {
        let (program, Target { name, local_store, dma, .. }) = (&self.graph.program, self.target);
        let largest = work.footprint(size.length).largest_row(program);
        let culprit = largest.map_or(program[work.root].origin, |(_, id)| id);
        let needed = work.lower(size).local_bytes();
        let strip =
            format!("a strip of {} in {}", counted(size.rows as u64, "row"), counted(size.buffers as u64, "buffer"));
        let message = match needed > *local_store {
            true => format!(
                "{strip} needs {needed} bytes of local store, code included, but {name} has {local_store} ({})",
                bytes(*local_store as u64)
            ),
            false => format!("{strip} needs more than {} DMA lists, which is all that {name} can queue", dma.queue),
        };
        let help = match size.rows > 1 || size.buffers > 1 || settings.tile.is_some() {
            true => "ask for a smaller strip or fewer buffers, or leave them to the planner",
            false => "shorten the rows that this box works along",
        };
        self.graph.error_at(culprit, message).with_help(help)
    }
}

/// The strips that the tables allow, best first.
fn sizes(settings: &Settings, is_turn: bool, is_whole: bool, extent: usize) -> Vec<Size> {
    let halving = |from: usize| std::iter::successors(Some(from), |&size| (size > 1).then_some(size / 2));
    // Anything larger is sure to be refused, and this keeps the arithmetic in range.
    let capped = |size: usize| size.min(1 << 20);
    let longest = extent.min(LONGEST_PIECE);
    let shapes: Vec<(usize, usize)> = match (settings.tile, settings.rows.map(capped)) {
        (Some([length, rows]), _) if is_turn => vec![(capped(rows), length.min(extent))],
        (_, Some(rows)) if is_whole => vec![(rows, extent)],
        (_, Some(rows)) => halving(longest).map(|length| (rows, length)).collect(),
        (_, None) if is_turn => halving(256).map(|side| (side, side.min(extent))).collect(),
        (_, None) if is_whole => halving(4096).map(|rows| (rows, extent)).collect(),
        (_, None) => {
            halving(4096).map(|rows| (rows, longest)).chain(halving(longest).map(|length| (1, length))).collect()
        }
    };
    let buffers = match settings.buffers {
        Some(buffers) => capped(buffers)..=capped(buffers),
        None => 1..=if is_turn { TILE_BUFFERS } else { BUFFERS },
    };
    buffers.rev().flat_map(|buffers| shapes.iter().map(move |&(rows, length)| Size { rows, length, buffers })).collect()
}

/// Where two stages have SPEs to themselves and the same strips, the first puts straight into the second's buffers.
fn shorten_routes(schedule: &mut Schedule) {
    let Schedule { spes, stages, links, .. } = schedule;
    let mut tenants = vec![0; *spes];
    stages.iter().flat_map(|stage| &stage.spes).for_each(|&spe| tenants[spe] += 1);
    let mut readers = vec![0; stages.len()];
    links.iter().for_each(|link| readers[link.from] += 1);
    let shapes = |transfers: &[super::Transfer]| transfers.iter().map(|it| (it.runs, it.run_bytes)).collect::<Vec<_>>();
    for link in links {
        let (from, to) = (&stages[link.from], &stages[link.to]);
        let are_apart = from.spes.iter().chain(&to.spes).all(|&spe| tenants[spe] == 1);
        let are_alike = (from.strip, from.strips, shapes(std::slice::from_ref(&from.put)))
            == (to.strip, to.strips, shapes(&to.gets));
        if are_apart && are_alike && readers[link.from] == 1 && !from.is_written {
            link.route = Route::LocalStores;
            stages[link.from].put.route = Route::LocalStores;
            stages[link.to].gets.clear();
        }
    }
}
