//! What the workers of a phase share: the counters that they wait on, and the start of each run.

use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

use gedae_document::Diagnostic;

use super::ledger::{Ledger, Stopwatch};
use super::phase::Setting;
use super::progress::Board;
use crate::host::{Bound, SystemMemory};
use crate::schedule::{Firing, Phase, Task, TaskId};
use crate::trace::Awaited;

pub(super) struct Crew<'a> {
    pub setting: Setting<'a>,
    pub phase: &'a Phase,
    pub system: &'a SystemMemory<'a>,
    pub bound: &'a Bound,
    pub board: Board,
    /// Each task's counters on the board, one for each of its workers.
    pub counters: &'a [Range<usize>],
    /// The counters after those, one for each worker: how many meetings it has come to.
    pub arrivals: Range<usize>,
    pub first_steps: &'a [usize],
    pub is_live: bool,
    /// When the last run started, which is the one that is traced.
    pub origin: OnceLock<Instant>,
    pub failure: OnceLock<Diagnostic>,
}

impl<'a> std::ops::Deref for Crew<'a> {
    type Target = Setting<'a>;

    fn deref(&self) -> &Setting<'a> {
        &self.setting
    }
}

impl Crew<'_> {
    pub fn is_abandoned(&self) -> bool {
        self.failure.get().is_some() || self.control.is_stopped()
    }

    /// Waits until every worker is ready for this run. The first clears what the last run left, while none looks at it.
    pub fn line_up(&self, worker: usize, run: usize) {
        self.meet(worker, 2 * run as u64 + 1);
        if worker == 0 && !self.is_abandoned() {
            (0..self.arrivals.start).for_each(|counter| self.board.publish(counter, 0));
            self.ends.live.begin(self.arrivals.len());
        }
        self.meet(worker, 2 * run as u64 + 2);
    }

    fn meet(&self, worker: usize, meeting: u64) {
        self.board.publish(self.arrivals.start + worker, meeting);
        let all_came = || self.arrivals.clone().all(|counter| self.board.read(counter) >= meeting);
        self.wait_for(self.phase.tasks.iter(), all_came);
    }

    /// A sink's own thread has no core to itself. Spinning for it, or on it, would take time from the one that is awaited.
    fn wait_for<'t>(&self, mut parties: impl Iterator<Item = &'t Task>, ready: impl Fn() -> bool) {
        let is_over = || ready() || self.is_abandoned();
        match parties.any(|task| task.spes.is_empty()) {
            true => self.board.sleep_until(is_over),
            false => self.board.wait_until(is_over),
        }
    }

    /// Waits until every worker of `other` has `reached` far enough, or the run is abandoned.
    pub fn wait(
        &self,
        other: TaskId,
        reached: impl Fn(u64) -> bool,
        firing: &Firing,
        awaited: Awaited,
        stopwatch: &mut Stopwatch,
    ) {
        let ready = || self.counters[other.0].clone().all(|counter| reached(self.board.read(counter)));
        if !ready() {
            stopwatch.skip();
            self.wait_for([other, firing.task].iter().map(|task| &self.phase.tasks[task.0]), ready);
            let block = firing.ticks.start / self.phase.tasks[firing.task.0].block;
            stopwatch.lap(Ledger::wait_step(self.first_steps[firing.task.0], awaited), block, 0);
        }
    }

    pub fn fail(&self, diagnostic: Diagnostic) {
        // Only the first failure is a cause; the others follow from it.
        let _ = self.failure.set(diagnostic);
        self.board.ring();
    }
}
