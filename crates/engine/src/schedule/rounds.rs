//! The order of a run, which every SPE works out for itself.
//!
//! In each round, every task that had its input and room for its output at the end of the last round does one block.
//! A block therefore waits only for blocks of earlier rounds. Each SPE does its shares in the order of the rounds, so the
//! earliest unfinished block can always run, under any map.

use std::ops::Range;

use gedae_primitives::ir::{Axis, Count};

use super::{Job, Phase, Storage, Task, TaskId, Work};

/// One block of one task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Firing {
    pub task: TaskId,
    pub ticks: Range<u64>,
}

#[derive(Clone, Debug)]
pub struct Rounds<'a> {
    phase: &'a Phase,
    /// For each task, the tasks that read its output, each with the index of that input.
    readers: Vec<Vec<(TaskId, usize)>>,
    /// Ticks done by the end of the last round.
    progress: Vec<u64>,
    finished: Vec<bool>,
    /// Whether an unfinished sink depends on the task.
    wanted: Vec<bool>,
    firings: Vec<Firing>,
    pending: Vec<TaskId>,
}

impl<'a> Rounds<'a> {
    pub fn new(phase: &'a Phase) -> Self {
        let tasks = phase.tasks.len();
        let mut readers = vec![Vec::new(); tasks];
        for (reader, task) in phase.tasks.iter().enumerate() {
            for (input, access) in task.inputs.iter().enumerate() {
                if let Some(producer) = phase.buffers[access.buffer.0].producer {
                    readers[producer.0].push((TaskId(reader), input));
                }
            }
        }
        let (firings, pending) = (Vec::with_capacity(tasks), Vec::with_capacity(tasks));
        let (progress, finished, wanted) = (vec![0; tasks], vec![false; tasks], vec![true; tasks]);
        Self { phase, readers, progress, finished, wanted, firings, pending }
    }

    /// Goes back to before the first round.
    pub fn restart(&mut self) {
        self.firings.clear();
        self.progress.fill(0);
        self.finished.fill(false);
        self.wanted.fill(true);
    }

    pub fn readers(&self, task: TaskId) -> &[(TaskId, usize)] {
        &self.readers[task.0]
    }

    /// Ticks that the task has done in earlier rounds.
    pub fn progress(&self, task: TaskId) -> u64 {
        self.progress[task.0]
    }

    /// The blocks of the current round.
    pub fn firings(&self) -> &[Firing] {
        &self.firings
    }

    /// Whether every sink has all of its stream.
    pub fn is_over(&self) -> bool {
        !self.wanted.contains(&true)
    }

    /// Closes the current round.
    pub fn commit(&mut self) {
        for firing in self.firings.drain(..) {
            self.progress[firing.task.0] = firing.ticks.end;
        }
    }

    /// Opens the next round, given what is known of each length. If `eager`, a task does not wait for a whole block.
    pub fn advance(&mut self, counts: &[Count], eager: bool) {
        self.commit();
        self.retire(counts);
        for (index, task) in self.phase.tasks.iter().enumerate() {
            if !self.wanted[index] {
                continue;
            }
            let (id, start, length) = (TaskId(index), self.progress[index], length_of(task, counts));
            let whole = (start / task.block + 1) * task.block;
            let end = match length {
                Count { tokens, .. } if tokens >= whole => whole,
                Count { tokens, complete: true } => tokens,
                Count { tokens, .. } if eager => tokens / task.granule * task.granule,
                _ => start,
            };
            let mut ticks = start..end;
            let possible =
                |ticks: Range<u64>| self.can_fire(id, ticks.clone()) && (!eager || is_settled(task, ticks, counts));
            if !ticks.is_empty() && !possible(ticks.clone()) {
                ticks.end = if eager { furthest(start..end, task.granule, possible) } else { start };
            }
            if !ticks.is_empty() {
                self.firings.push(Firing { task: id, ticks });
            }
        }
    }

    fn can_fire(&self, id: TaskId, ticks: Range<u64>) -> bool {
        let task = &self.phase.tasks[id.0];
        let has_input = task.inputs.iter().all(|access| match self.phase.buffers[access.buffer.0].producer {
            Some(from) => self.finished[from.0] || access.needs(ticks.clone()).end <= self.progress[from.0],
            None => true,
        });
        let overwritten = self.overwritten(id, ticks.end);
        has_input
            && self.readers[id.0].iter().all(|&(reader, input)| {
                !self.wanted[reader.0] || self.is_past(reader, input, self.progress[reader.0], overwritten)
            })
    }

    /// The ticks of its output that are gone once the task has reached `tick`.
    pub fn overwritten(&self, task: TaskId, tick: u64) -> u64 {
        match self.phase.tasks[task.0].output.map(|buffer| self.phase.buffers[buffer.0].storage) {
            Some(Storage::Ring { ticks }) => tick.saturating_sub(ticks),
            _ => 0,
        }
    }

    /// Whether `reader`, having done `done` ticks, has no more use for the first `ticks` ticks of its `input`.
    pub fn is_past(&self, reader: TaskId, input: usize, done: u64, ticks: u64) -> bool {
        let task = &self.phase.tasks[reader.0];
        ticks == 0 || task.inputs[input].needs(done..done + task.granule).start >= ticks
    }

    /// Marks the tasks that have reached their end, and those that only such tasks read.
    fn retire(&mut self, counts: &[Count]) {
        let mut changed = false;
        for (index, task) in self.phase.tasks.iter().enumerate() {
            let length = length_of(task, counts);
            let finished = length.complete && self.progress[index] >= length.tokens;
            changed |= std::mem::replace(&mut self.finished[index], finished) != finished;
        }
        if !changed {
            return;
        }
        for (index, task) in self.phase.tasks.iter().enumerate() {
            self.wanted[index] = task.output.is_none() && !self.finished[index];
            self.pending.extend(self.wanted[index].then_some(TaskId(index)));
        }
        while let Some(task) = self.pending.pop() {
            let inputs = self.phase.tasks[task.0].inputs.iter();
            for producer in inputs.filter_map(|access| self.phase.buffers[access.buffer.0].producer) {
                if !self.finished[producer.0] && !std::mem::replace(&mut self.wanted[producer.0], true) {
                    self.pending.push(producer);
                }
            }
        }
    }
}

/// How many ticks the task has to do.
fn length_of(task: &Task, counts: &[Count]) -> Count {
    match (counts[task.length.0], &task.job) {
        (count, Job::Hold { ticks, .. }) if count.tokens >= *ticks => Count::exactly(*ticks),
        (count, _) => count,
    }
}

/// Whether every stream that the block looks at is known either to reach that far or to have ended.
fn is_settled(task: &Task, ticks: Range<u64>, counts: &[Count]) -> bool {
    let steps = task.stage().filter(|stage| stage.tiling.line == Axis::TIME).map_or(&[][..], |stage| &stage.code.steps);
    task.inputs.iter().all(|access| access.is_settled(ticks.clone(), counts))
        && steps.iter().all(|step| match step.work {
            Work::Mask { span, bound, .. } => bound.settles(span.of(ticks.start as i64..ticks.end as i64).end, counts),
            _ => true,
        })
}

/// The end of the longest possible run of whole granules at the start of `ticks`.
fn furthest(ticks: Range<u64>, granule: u64, possible: impl Fn(Range<u64>) -> bool) -> u64 {
    let (mut can, mut cannot) = (0, (ticks.end - ticks.start).div_ceil(granule));
    while can + 1 < cannot {
        let middle = can.midpoint(cannot);
        (can, cannot) =
            if possible(ticks.start..ticks.start + middle * granule) { (middle, cannot) } else { (can, middle) };
    }
    ticks.start + can * granule
}
