//! Sets up one phase, and runs it: starts its workers, and joins them. The calling thread hands out no work.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use gedae_document::Diagnostic;
use gedae_files::OutOfMemory;
use gedae_primitives::ir::{Array, Count, LengthOrder, NodeId, Op, Supply};

use super::Control;
use super::crew::Crew;
use super::ends::{Ends, failure};
use super::ledger::{Ledger, Stopwatch};
use super::live::Supplies;
use super::moving::{self, Total};
use super::progress::Board;
use super::worker::{Duty, Worker, strips_of};
use crate::Graph;
use crate::host::{Bound, Constants, Memories, Pages, Region, SystemMemory, Workspace};
use crate::schedule::{Buffer, Job, Plan, Rounds, Storage, Task};

/// About 100 µs: longer than most waits, and short beside a time slice.
const SPINS: usize = 4000;

/// What stays the same for the whole of a run.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub graph: &'a Graph,
    pub plan: &'a Plan,
    pub ends: &'a Ends<'a>,
    pub lengths: &'a LengthOrder,
    pub ledger: &'a Ledger,
    pub control: &'a Control,
}

impl Setting<'_> {
    pub fn supply(&self, supplies: &Supplies, supply: Supply) -> Count {
        match supply {
            Supply::Endless => supplies.endless,
            Supply::Source(source) => supplies
                .pipes
                .iter()
                .find(|pipe| pipe.0 == source)
                .map_or_else(|| self.ends.count(source), |pipe| pipe.1),
        }
    }

    /// What is known of each length now.
    pub fn counts(&self) -> Result<Vec<Count>, Diagnostic> {
        let supplies = self.ends.live.supplies();
        self.lengths
            .counts(|supply| self.supply(&supplies, supply))
            .map_err(|mismatch| failure(self.graph, mismatch.at, mismatch))
    }

    /// Whether the task is a write that waits until the timed runs are over.
    pub fn is_deferred(&self, task: &Task) -> bool {
        self.plan.in_memory && matches!(task.job, Job::Write(sink) if self.graph.sinks[sink].file.is_some())
    }
}

/// A phase with its memory, tables and workers.
pub(super) struct Prepared<'a> {
    setting: Setting<'a>,
    number: usize,
    system: SystemMemory<'a>,
    bound: Bound,
    workers: Vec<Worker<'a>>,
    /// Each task's counters on the board, one for each of its workers.
    counters: Vec<Range<usize>>,
}

fn out_of_memory(error: OutOfMemory) -> Diagnostic {
    Diagnostic::error(format!("there is not enough memory for the run: {error}"))
}

impl<'a> Prepared<'a> {
    pub fn new(setting: Setting<'a>, number: usize, held: &HashMap<NodeId, Array>) -> Result<Self, Diagnostic> {
        let (graph, phase) = (setting.graph, &setting.plan.phases[number]);
        let (constants, counts) = (Constants::of_phase(graph, phase, held)?, setting.counts()?);
        let region = |buffer: &Buffer| {
            let node = &graph.program[buffer.node];
            let ticks = match (buffer.storage, &node.op) {
                (Storage::Table | Storage::Words { .. }, _) => return Bound::table(buffer, &constants),
                (Storage::Whole, Op::Source(source)) => {
                    return Ok(Region::Fixed(setting.ends.whole(*source).unwrap_or_default()));
                }
                (Storage::Whole, _) => node.length.map_or(0, |length| counts[length.0].tokens),
                (Storage::Ring { ticks }, _) => ticks,
            };
            Pages::aligned(ticks.saturating_mul(buffer.layout.pitch() as u64)).map(Region::shared)
        };
        let system = SystemMemory(phase.buffers.iter().map(region).collect::<Result<_, _>>().map_err(out_of_memory)?);
        let counters = (phase.tasks.iter())
            .scan(0, |next, task| Some(std::mem::replace(next, *next + task.spes.len().max(1))..*next))
            .collect();
        let bound = Bound::new(&graph.program, phase, &constants);
        let mut prepared = Self { setting, number, system, bound, workers: Vec::new(), counters };
        for spe in 0..setting.plan.spes {
            prepared.hire(Some(spe), |_, task| task.spes.iter().position(|each| *each == spe), &counts)?;
        }
        for own in (0..phase.tasks.len()).filter(|task| phase.tasks[*task].spes.is_empty()) {
            prepared.hire(None, |index, _| (index == own).then_some(0), &counts)?;
        }
        Ok(prepared)
    }

    /// Adds a worker, if `rank` gives it a place in any task.
    fn hire(
        &mut self,
        spe: Option<usize>,
        rank: impl Fn(usize, &Task) -> Option<usize>,
        counts: &[Count],
    ) -> Result<(), Diagnostic> {
        let phase = &self.setting.plan.phases[self.number];
        let duty = |(index, task): (usize, &Task)| {
            let mut duty = Duty {
                rank: rank(index, task)?,
                workers: task.spes.len().max(1),
                workspace: Workspace::default(),
                flat: task.output.is_none().then(|| task.inputs[0].flattened(1)),
                total: matches!(task.job, Job::Hold { .. }).then(|| Total::new(task.token)),
            };
            if let (Some(stage), Some(bound)) = (task.stage(), &self.bound.stages[index]) {
                let strips = strips_of(&duty, stage, 0, stage.tiling.strips(1));
                duty.workspace = Workspace::new(task, stage, bound, || stage.tiling.groups(0..1, strips).count());
            }
            Some(duty)
        };
        let duties: Vec<_> = phase.tasks.iter().enumerate().map(duty).collect();
        if duties.iter().all(Option::is_none) {
            return Ok(());
        }
        let mut arena = Pages::aligned(spe.map_or(0, |_| self.bound.scratch + self.bound.tables.len()) as u64)
            .map_err(out_of_memory)?;
        if spe.is_some() {
            arena[self.bound.scratch..].copy_from_slice(&self.bound.tables);
        }
        self.workers.push(Worker {
            index: self.workers.len(),
            spe,
            duties,
            arena,
            scratch: vec![0; self.setting.ends.scratch_bytes()],
            rounds: Rounds::new(phase),
            counts: counts.to_vec(),
            supplies: self.setting.ends.live.supplies(),
            ends: Vec::with_capacity(phase.tasks.iter().map(|task| task.inputs.len()).max().unwrap_or(0)),
        });
        Ok(())
    }

    /// Runs the phase once for each of `durations`, and adds to each. A run lasts from when every worker is ready until
    /// the last is done. `stopwatches` has one for each SPE, and they record the last run.
    pub fn run(
        &mut self,
        durations: &mut [Duration],
        stopwatches: &mut [Stopwatch],
        held: &mut HashMap<NodeId, Array>,
    ) -> Result<(), Diagnostic> {
        let (setting, phase) = (self.setting, &self.setting.plan.phases[self.number]);
        let (cores, progress) = (cores(setting.plan.spes), self.counters.last().map_or(0, |last| last.end));
        let crew = Crew {
            setting,
            phase,
            system: &self.system,
            bound: &self.bound,
            board: Board::new(progress + self.workers.len(), if cores.is_empty() { 0 } else { SPINS }),
            counters: &self.counters,
            arrivals: progress..progress + self.workers.len(),
            first_steps: &setting.ledger.first_steps[self.number],
            is_live: phase.tasks.iter().any(|task| !self.workers[0].counts[task.length.0].complete),
            origin: OnceLock::new(),
            failure: OnceLock::new(),
        };
        let (runs, earlier_phases) = (durations.len(), durations[durations.len() - 1]);
        let mut stopwatches: Vec<_> = stopwatches.iter_mut().map(Some).collect();
        let mut times = vec![Vec::new(); self.workers.len()];
        std::thread::scope(|scope| {
            for (worker, times) in self.workers.iter_mut().zip(&mut times) {
                let (crew, core) = (&crew, worker.spe.and_then(|spe| cores.get(spe)).copied());
                let stopwatch = worker.spe.and_then(|spe| stopwatches[spe].take());
                let name = worker.spe.map_or("sink".to_owned(), |spe| format!("SPE {spe}"));
                let started = std::thread::Builder::new().name(name).spawn_scoped(scope, move || {
                    core.map(core_affinity::set_for_current);
                    gedae_kernels::flush_denormals();
                    match worker.repeat(crew, runs, stopwatch, earlier_phases) {
                        Ok(taken) => *times = taken,
                        Err(failure) => crew.fail(failure),
                    }
                });
                if let Err(error) = started {
                    crew.fail(Diagnostic::error(format!("cannot start a thread for each SPE: {error}")));
                }
            }
        });
        if let Some(failure) = crew.failure.into_inner() {
            return Err(failure);
        }
        for (run, duration) in durations.iter_mut().enumerate() {
            let each = times.iter().filter_map(|times| times.get(run).cloned());
            let all = each.reduce(|first, second| first.start.min(second.start)..first.end.max(second.end));
            *duration += all.map_or(Duration::ZERO, |all| all.end - all.start);
        }
        for (task, duty) in self.workers.iter().flat_map(|worker| phase.tasks.iter().zip(&worker.duties)) {
            if let (Job::Hold { node, .. }, Some(Duty { total: Some(total), .. })) = (&task.job, duty) {
                held.insert(*node, total.mean(&setting.graph.program[*node]));
            }
        }
        Ok(())
    }

    /// Writes the outputs that the timed runs left in memory.
    pub fn write_deferred(&self) -> Result<(), Diagnostic> {
        let Setting { graph, plan, ends, .. } = self.setting;
        let (counts, mut scratch) = (self.setting.counts()?, vec![0; ends.scratch_bytes()]);
        for task in plan.phases[self.number].tasks.iter().filter(|task| self.setting.is_deferred(task)) {
            let Job::Write(sink) = task.job else { continue };
            let ticks = 0..counts[task.length.0].tokens;
            let (numbers, flat) = (moving::share(task, &ticks, 0, 1), task.inputs[0].flattened(1));
            let memories = Memories { system: &self.system, counts: &counts, ends: &[u64::MAX], ticks };
            let written =
                moving::drain(&flat, &memories, numbers, |first, piece| ends.write(sink, first, piece, &mut scratch));
            written.map_err(|error| failure(graph, task.boxes[0], error))?;
        }
        Ok(())
    }
}

/// A core for each SPE, or none if there are too few, since the system then shares them out better.
fn cores(spes: usize) -> Vec<core_affinity::CoreId> {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let mut cores = core_affinity::get_core_ids().unwrap_or_default();
    if cores.len() < spes {
        return Vec::new();
    }
    // Runs that use only some of the cores should not all crowd onto the first.
    if spes < cores.len() {
        let turn = std::process::id() as usize + RUNS.fetch_add(spes, Ordering::Relaxed);
        let count = cores.len();
        cores.rotate_left(turn % count);
    }
    cores
}
