//! One SPE, or the thread of a sink that may block. It works out the rounds for itself and does its share of each.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use gedae_document::Diagnostic;
use gedae_kernels::Prefetch;
use gedae_primitives::ir::{Count, Supply};

use super::Progress;
use super::crew::Crew;
use super::ends::failure;
use super::ledger::{Ledger, Stopwatch, bytes_moved};
use super::live::Supplies;
use super::moving::{self, Total};
use crate::host::{Firer, Memories, Observer, Pages, Workspace};
use crate::schedule::{Access, Firing, Group, Job, Rounds, Stage, Task, TaskId};
use crate::trace::{Awaited, Recorder};

/// A worker's part in one task.
pub(super) struct Duty {
    /// Its place among the task's workers, and how many those are.
    pub rank: usize,
    pub workers: usize,
    pub workspace: Workspace,
    pub flat: Option<Access>,
    pub total: Option<Total>,
}

/// Everything that a worker needs, allocated before the run. It shares no cache line with its neighbour in a list.
#[repr(align(128))]
pub(super) struct Worker<'a> {
    /// Its place in the crew.
    pub index: usize,
    /// `None` for a sink's own thread.
    pub spe: Option<usize>,
    /// By task.
    pub duties: Vec<Option<Duty>>,
    pub arena: Pages,
    pub scratch: Vec<u8>,
    pub rounds: Rounds<'a>,
    pub counts: Vec<Count>,
    pub supplies: Supplies,
    /// For each input of the current block, the first tick that it may not read.
    pub ends: Vec<u64>,
}

/// The strips of block `number` that fall to a worker: a contiguous run, so that its memory traffic is too.
pub(super) fn strips_of(duty: &Duty, stage: &Stage, number: u64, strips: usize) -> Range<usize> {
    // Taking turns evens out blocks with fewer strips than workers; but a recurrence's state must stay where it is.
    let turn = if stage.tiling.serial || strips.is_multiple_of(duty.workers) { 0 } else { number };
    let rank = ((duty.rank as u64 + turn) % duty.workers as u64) as usize;
    strips * rank / duty.workers..strips * (rank + 1) / duty.workers
}

impl Worker<'_> {
    /// Runs the phase `runs` times, and returns when each began and ended. `traced` records the last, which follows the
    /// `earlier_phases` of its run.
    pub fn repeat(
        &mut self,
        crew: &Crew,
        runs: usize,
        mut traced: Option<&mut Stopwatch>,
        earlier_phases: Duration,
    ) -> Result<Vec<Range<Instant>>, Diagnostic> {
        // The other runs are recorded as well, though nobody reads that, so that all take the same time.
        let events = traced.as_ref().filter(|_| runs > 1).map_or(0, |stopwatch| stopwatch.recorder.capacity());
        let mut spare = Stopwatch::new(Recorder::new(0, crew.ledger.steps.len(), events));
        // Kernels write it all the time, so it lies on this thread's stack, far from anything that another reads.
        let (mut times, prefetch) = (Vec::with_capacity(runs), &mut Prefetch::default());
        for run in 0..runs {
            spare.restart();
            crew.line_up(self.index, run);
            if crew.is_abandoned() {
                break;
            }
            let start = Instant::now();
            let stopwatch = traced.take_if(|_| run + 1 == runs).map_or(&mut spare, |traced| {
                traced.origin = *crew.origin.get_or_init(|| start) - earlier_phases;
                traced
            });
            self.work(crew, stopwatch, prefetch)?;
            times.push(start..Instant::now());
        }
        Ok(times)
    }

    fn work(&mut self, crew: &Crew, stopwatch: &mut Stopwatch, prefetch: &mut Prefetch) -> Result<(), Diagnostic> {
        self.rounds.restart();
        for duty in self.duties.iter_mut().flatten() {
            duty.workspace.restart();
            duty.total.iter_mut().for_each(Total::restart);
        }
        stopwatch.skip();
        let mut idle = false;
        self.believe(crew)?;
        loop {
            self.rounds.commit();
            if crew.is_live {
                self.listen(crew, idle, stopwatch)?;
            }
            self.rounds.advance(&self.counts, !self.supplies.pipes.is_empty());
            if self.rounds.is_over() || crew.is_abandoned() {
                return Ok(());
            }
            idle = self.rounds.firings().is_empty();
            if idle && self.supplies.pipes.iter().all(|(_, count)| count.complete) {
                return Err(Diagnostic::error("the run cannot go on: every task is waiting for another"));
            }
            for position in 0..self.rounds.firings().len() {
                let firing = self.rounds.firings()[position].clone();
                if self.duties[firing.task.0].is_some() {
                    self.fire(crew, &firing, stopwatch, prefetch)?;
                }
            }
        }
    }

    /// Works out every length from the supplies.
    fn believe(&mut self, crew: &Crew) -> Result<(), Diagnostic> {
        let evaluated = crew.lengths.evaluate(|supply| crew.supply(&self.supplies, supply), &mut self.counts);
        evaluated.map_err(|mismatch| failure(crew.graph, mismatch.at, mismatch))
    }

    /// Learns what the pipes have brought for the next round.
    fn listen(&mut self, crew: &Crew, idle: bool, stopwatch: &mut Stopwatch) -> Result<(), Diagnostic> {
        let enough = |supplies: &Supplies| {
            let covers = |tokens: u64| {
                let supply = |supply| {
                    if supply == Supply::Endless { Count::exactly(tokens) } else { crew.supply(supplies, supply) }
                };
                let reached = |counts: Vec<Count>| {
                    crew.phase
                        .tasks
                        .iter()
                        .enumerate()
                        .all(|(id, task)| counts[task.length.0].tokens >= self.rounds.progress(TaskId(id)))
                };
                crew.lengths.counts(supply).is_ok_and(reached)
            };
            // The least such length, bit by bit.
            (0..53)
                .rev()
                .fold((1 << 53) - 1, |most: u64, bit| if covers(most ^ 1 << bit) { most ^ 1 << bit } else { most })
        };
        let heard = crew.ends.live.next_round(
            self.index,
            &mut self.supplies,
            idle,
            crew.control,
            || crew.is_abandoned(),
            enough,
        );
        heard.map_err(|(source, error)| failure(crew.graph, crew.graph.sources[source.0].origin, error))?;
        if idle {
            stopwatch.lap(Ledger::wait_step(crew.first_steps[0], Awaited::Input), 0, 0);
        }
        self.believe(crew)
    }

    fn fire(
        &mut self,
        crew: &Crew,
        firing: &Firing,
        stopwatch: &mut Stopwatch,
        prefetch: &mut Prefetch,
    ) -> Result<(), Diagnostic> {
        let task = &crew.phase.tasks[firing.task.0];
        if !crew.is_deferred(task) {
            self.wait_for_input(crew, firing, stopwatch);
            self.wait_for_room(crew, firing, stopwatch);
            if crew.is_abandoned() {
                return Ok(());
            }
            let first_step = crew.first_steps[firing.task.0];
            let traced = task.stage().filter(|_| crew.ledger.detailed);
            let mut witness = Witness { crew, task, traced, stopwatch, first_step, first_strip: 0, step: 0 };
            witness.stopwatch.skip();
            // A user's kernel may panic. The run then ends, so nothing that it left half done is looked at again.
            let done = catch_unwind(AssertUnwindSafe(|| self.do_share(crew, firing, &mut witness, prefetch)));
            done.unwrap_or_else(|panic| Err(witness.blame(panic.as_ref())))?;
            if crew.is_abandoned() {
                return Ok(());
            }
        }
        let rank = self.duties[firing.task.0].as_ref().map_or(0, |duty| duty.rank);
        crew.board.publish(crew.counters[firing.task.0].start + rank, firing.ticks.end);
        if firing.task == TaskId(0) && rank == 0 {
            crew.control.report(Progress { tokens: firing.ticks.end, total: self.counts[task.length.0].known() });
        }
        Ok(())
    }

    fn wait_for_input(&mut self, crew: &Crew, firing: &Firing, stopwatch: &mut Stopwatch) {
        self.ends.clear();
        for access in &crew.phase.tasks[firing.task.0].inputs {
            let Some(producer) = crew.phase.buffers[access.buffer.0].producer else {
                self.ends.push(u64::MAX);
                continue;
            };
            let end = access.needs(firing.ticks.clone()).end.min(self.rounds.progress(producer));
            let awaited = if crew.phase.tasks[producer.0].stage().is_some() { Awaited::Data } else { Awaited::Input };
            crew.wait(producer, |done| done >= end, firing, awaited, stopwatch);
            self.ends.push(end);
        }
    }

    fn wait_for_room(&self, crew: &Crew, firing: &Firing, stopwatch: &mut Stopwatch) {
        let overwritten = self.rounds.overwritten(firing.task, firing.ticks.end);
        for &(reader, input) in self.rounds.readers(firing.task) {
            let is_past =
                |done| done >= self.rounds.progress(reader) || self.rounds.is_past(reader, input, done, overwritten);
            let awaited = if crew.phase.tasks[reader.0].stage().is_some() { Awaited::Room } else { Awaited::Output };
            crew.wait(reader, is_past, firing, awaited, stopwatch);
        }
    }

    fn do_share(
        &mut self,
        crew: &Crew,
        firing: &Firing,
        witness: &mut Witness,
        prefetch: &mut Prefetch,
    ) -> Result<(), Diagnostic> {
        let (task, ticks) = (witness.task, &firing.ticks);
        let duty = self.duties[firing.task.0].as_mut().expect("only a task's own workers fire it");
        let memories = &Memories { system: crew.system, counts: &self.counts, ends: &self.ends, ticks: ticks.clone() };
        let (number, numbers) = (ticks.start / task.block, moving::share(task, ticks, duty.rank, duty.workers));
        let (bytes, scratch) = ((numbers.end - numbers.start) * size_of::<f32>() as u64, &mut self.scratch);
        let moved = match (&task.job, task.output, &duty.flat, &crew.bound.stages[firing.task.0]) {
            (Job::Stage(stage), _, _, Some(bound)) => {
                let tiling = &stage.tiling;
                let groups = |number: u64, ticks: Range<u64>| {
                    let strips = strips_of(duty, stage, number, tiling.strips(ticks.end - ticks.start));
                    tiling.groups(ticks, strips)
                };
                let (now, later) =
                    (groups(number, ticks.clone()), groups(number + 1, ticks.end..ticks.end + task.block));
                witness.first_strip = number * tiling.strips(task.block) as u64;
                let firer = Firer { stage, bound, memories, level: crew.plan.level };
                firer.share([now, later], (&mut self.arena, prefetch), &mut duty.workspace, witness);
                if crew.ledger.detailed {
                    return Ok(());
                }
                Ok(())
            }
            (Job::Read(source), Some(ring), ..) => moving::read(crew.ends, *source, memories, ring, numbers, scratch),
            (Job::Write(sink), _, Some(flat), _) => {
                moving::drain(flat, memories, numbers, |first, piece| crew.ends.write(*sink, first, piece, scratch))
            }
            (Job::Hold { .. }, _, Some(flat), _) => moving::drain(flat, memories, numbers, |_, piece| {
                duty.total.iter_mut().for_each(|total| total.add(crew.plan.level, piece));
                Ok(())
            }),
            _ => unreachable!("each duty is equipped for its job"),
        };
        witness.stopwatch.lap(Ledger::work_step(witness.first_step, 0), number, bytes);
        moved.map_err(|error| failure(crew.graph, task.boxes[0], error))
    }
}

/// Follows a share step by step, for the trace and to name the box if one panics.
struct Witness<'a> {
    crew: &'a Crew<'a>,
    task: &'a Task,
    /// The task's stage, if each of its steps is to be timed.
    traced: Option<&'a Stage>,
    stopwatch: &'a mut Stopwatch,
    first_step: usize,
    first_strip: u64,
    /// The step that is running.
    step: usize,
}

impl Witness<'_> {
    fn blame(&self, panic: &(dyn std::any::Any + Send)) -> Diagnostic {
        let steps = self.task.stage().map_or(&[][..], |stage| &stage.code.steps);
        let boxes = steps.get(self.step % steps.len().max(1)).map_or(&self.task.boxes, |step| &step.boxes);
        failure(self.crew.graph, boxes[0], crate::text::panicked(panic))
    }
}

impl Observer for Witness<'_> {
    fn step_done(&mut self, step: usize, group: &Group) {
        self.step = step + 1;
        if let Some(stage) = self.traced {
            let bytes = bytes_moved(&stage.code.steps[step].work, stage.tiling.lanes, group.rows);
            self.stopwatch.lap(Ledger::work_step(self.first_step, step), self.first_strip + group.strip as u64, bytes);
        }
    }

    fn stopped(&self) -> bool {
        self.crew.is_abandoned()
    }
}
