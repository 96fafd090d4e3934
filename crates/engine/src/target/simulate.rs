//! The discrete-event model: each SPE follows its program, and waits for its transfers and for other stages.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use super::bus::{Bus, Load};
use super::{Route, Schedule, Stage, Target};
use crate::trace::{Awaited, Kind, Recorder, Step, Trace};

impl Target {
    /// Times a schedule that [`Target::schedule`] made, and keeps at most `events` events.
    pub fn simulate(&self, schedule: &Schedule, events: usize) -> Trace {
        let mut steps = Vec::new();
        let mut stages: Vec<_> = schedule
            .stages
            .iter()
            .enumerate()
            .map(|(index, stage)| StageState::new(self, index, stage, &mut steps))
            .collect();
        let mut spes: Vec<_> =
            (0..schedule.spes).map(|spe| Spe::new(spe, steps.len(), events / schedule.spes)).collect();
        let mut bus = Bus::new(self, schedule.spes);
        loop {
            // One SPE's progress may free another at the same instant.
            while spes.iter_mut().fold(false, |moved, spe| spe.run(self, schedule, &mut stages, &mut bus) | moved) {}
            let wake_ns =
                spes.iter().map(|spe| spe.busy_until_ns).filter(|&ns| ns > bus.now_ns).fold(f64::INFINITY, f64::min);
            let ended = |spe: usize, tag: Tag, start_ns: f64, end_ns: f64| {
                spes[spe].transfers_done += 1;
                spes[spe].recorder.record_overlapped(tag.step, tag.strip, start_ns as u64..end_ns as u64, tag.bytes);
                if let Some(stage) = tag.completes {
                    stages[stage].complete(tag.strip);
                }
            };
            if !bus.advance(wake_ns, ended) {
                break;
            }
        }
        debug_assert!(spes.iter().all(|spe| spe.program.is_empty()), "the verifier passed a schedule that deadlocks");
        let names = schedule.stages.iter().map(|stage| stage.name.clone()).collect();
        let recorders = spes.into_iter().map(|spe| spe.recorder).collect();
        Trace { modelled: Some(self.name.clone()), ..Trace::new(names, steps, recorders, schedule.frames) }
    }
}

#[derive(Clone, Copy)]
struct Tag {
    step: usize,
    strip: u64,
    bytes: u64,
    /// The stage whose strip is done when this transfer is.
    completes: Option<usize>,
}

struct StageState {
    /// Its gets, firings, put and waits are the trace's steps from here on.
    first_step: usize,
    first_wait: usize,
    gets: Vec<Load>,
    put: Load,
    /// Every strip before this one is done.
    done: u64,
    done_early: BTreeSet<u64>,
}

impl StageState {
    fn new(target: &Target, index: usize, stage: &Stage, steps: &mut Vec<Step>) -> Self {
        let step = |kind, boxes, flops| Step { stage: index, kind, boxes, flops };
        let first_step = steps.len();
        steps.extend(stage.gets.iter().map(|get| step(Kind::Get, vec![get.box_name.clone()], 0.0)));
        steps.extend(stage.firings.iter().map(|firing| step(Kind::Fire, firing.boxes.clone(), firing.flops)));
        steps.push(step(Kind::Put, vec![stage.put.box_name.clone()], 0.0));
        let first_wait = steps.len();
        steps.extend(Awaited::ALL.map(|awaited| step(Kind::Wait(awaited), Vec::new(), 0.0)));
        let gets = stage.gets.iter().map(|get| Load::new(target, get, &target.routines.get)).collect();
        let put = Load::new(target, &stage.put, &target.routines.put);
        Self { first_step, first_wait, gets, put, done: 0, done_early: BTreeSet::new() }
    }

    fn complete(&mut self, strip: u64) {
        self.done_early.insert(strip);
        while self.done_early.remove(&self.done) {
            self.done += 1;
        }
    }
}

#[derive(Clone, Copy)]
enum Action {
    /// Until that many of a stage's strips are done.
    AwaitStage {
        stage: usize,
        strips: u64,
        awaited: Awaited,
    },
    /// Until that many of the SPE's own transfers are done.
    AwaitTransfers(u64),
    Dispatch,
    Issue(Load, Tag),
    Fire {
        step: usize,
        ns: f64,
    },
}

struct Spe {
    index: usize,
    /// What is left of its share of one stage in one round, with the strip that each action is for.
    program: VecDeque<(Action, u64)>,
    /// How many such shares it has begun.
    shares: u64,
    stage: usize,
    transfers_issued: u64,
    transfers_done: u64,
    /// In the past while it waits.
    busy_until_ns: f64,
    recorder: Recorder,
}

impl Spe {
    fn new(index: usize, steps: usize, events: usize) -> Self {
        let (program, recorder) = (VecDeque::new(), Recorder::new(index, steps, events));
        Self {
            index,
            program,
            shares: 0,
            stage: 0,
            transfers_issued: 0,
            transfers_done: 0,
            busy_until_ns: 0.0,
            recorder,
        }
    }

    /// Does all that it can at this instant, and says whether that was anything.
    fn run(&mut self, target: &Target, schedule: &Schedule, stages: &mut [StageState], bus: &mut Bus<Tag>) -> bool {
        let (now, mut moved) = (bus.now_ns, false);
        while self.busy_until_ns <= now {
            let Some(&(action, strip)) = self.program.front() else {
                if self.shares == schedule.rounds * stages.len() as u64 {
                    break;
                }
                self.begin_share(schedule, stages);
                continue;
            };
            let (is_ready, awaited) = match action {
                Action::AwaitStage { stage, strips, awaited } => (stages[stage].done >= strips, awaited),
                Action::AwaitTransfers(count) => (self.transfers_done >= count, Awaited::Transfer),
                Action::Issue(load, _) => (bus.has_room(self.index, &load), Awaited::Transfer),
                Action::Dispatch | Action::Fire { .. } => (true, Awaited::Transfer),
            };
            if !is_ready {
                break;
            }
            if self.busy_until_ns < now {
                let step = stages[self.stage].first_wait + awaited as usize;
                self.recorder.record(step, strip, self.busy_until_ns as u64..now as u64, 0);
            }
            self.program.pop_front();
            (self.busy_until_ns, moved) = (now, true);
            match action {
                Action::Dispatch => self.busy_until_ns += target.fitted.dispatch_ns,
                Action::Issue(load, tag) => bus.issue(self.index, load, tag),
                Action::Fire { step, ns } => {
                    self.busy_until_ns += ns;
                    self.recorder.record(step, strip, now as u64..self.busy_until_ns as u64, 0);
                }
                Action::AwaitStage { .. } | Action::AwaitTransfers(_) => {}
            }
        }
        moved
    }

    /// Writes the program for the next share: each strip is got while earlier ones are worked on and put.
    fn begin_share(&mut self, schedule: &Schedule, states: &[StageState]) {
        let count = states.len() as u64;
        let (round, index) = (self.shares / count, (self.shares % count) as usize);
        (self.shares, self.stage) = (self.shares + 1, index);
        let (stage, state) = (&schedule.stages[index], &states[index]);
        let Some(turn) = stage.spes.iter().position(|&spe| spe == self.index) else { return };
        let in_round = |stage: usize, round| strips_of_round(schedule.stages[stage].strips, schedule.rounds, round);
        let strips: Vec<_> =
            in_round(index, round).filter(|strip| *strip as usize % stage.spes.len() == turn).collect();
        let Some(&last) = strips.last() else { return };

        let producers = || schedule.links.iter().filter(|link| link.to == index);
        let consumers = || schedule.links.iter().filter(|link| link.from == index);
        let data = |stage, strips| Action::AwaitStage { stage, strips, awaited: Awaited::Data };
        let room = |stage, strips| Action::AwaitStage { stage, strips, awaited: Awaited::Room };
        for link in producers().filter(|link| link.route == Route::Memory) {
            self.program.push_back((data(link.from, in_round(link.from, round).end), strips[0]));
        }
        for link in consumers().filter(|link| link.route == Route::Memory && round > 0) {
            self.program.push_back((room(link.to, in_round(link.to, round - 1).start), strips[0]));
        }

        let (mut got, mut put) = (Vec::new(), Vec::new());
        for (at, &strip) in strips.iter().enumerate() {
            while got.len() < strips.len().min(at + 1 + stage.in_flight / 2) {
                let next = strips[got.len()];
                if let Some(earlier) = got.len().checked_sub(stage.in_flight) {
                    self.program.push_back((Action::AwaitTransfers(put[earlier]), next));
                }
                for (offset, (load, get)) in state.gets.iter().zip(&stage.gets).enumerate() {
                    let (step, bytes) = (state.first_step + offset, get.bytes() as u64);
                    self.issue(*load, Tag { step, strip: next, bytes, completes: None });
                }
                got.push(if stage.gets.is_empty() { 0 } else { self.transfers_issued });
            }
            self.program.push_back((Action::AwaitTransfers(got[at]), strip));
            for link in producers().filter(|link| link.route == Route::LocalStores) {
                self.program.push_back((data(link.from, strip + 1), strip));
            }
            let mut step = state.first_step + stage.gets.len();
            for firing in &stage.firings {
                self.program.extend([(Action::Dispatch, strip), (Action::Fire { step, ns: firing.ns }, strip)]);
                step += 1;
            }
            for link in consumers().filter(|link| link.route == Route::LocalStores) {
                let consumer = &schedule.stages[link.to];
                let held = (consumer.in_flight * consumer.spes.len()) as u64;
                self.program.push_back((room(link.to, (strip + 1).saturating_sub(held)), strip));
            }
            self.issue(state.put, Tag { step, strip, bytes: stage.put.bytes() as u64, completes: Some(index) });
            put.push(self.transfers_issued);
        }
        // The next stage takes over the local store.
        self.program.push_back((Action::AwaitTransfers(self.transfers_issued), last));
    }

    fn issue(&mut self, load: Load, tag: Tag) {
        self.program.extend([(Action::Dispatch, tag.strip), (Action::Issue(load, tag), tag.strip)]);
        self.transfers_issued += 1;
    }
}

fn strips_of_round(strips: u64, rounds: u64, round: u64) -> Range<u64> {
    let boundary = |round| (u128::from(strips) * u128::from(round) / u128::from(rounds)) as u64;
    boundary(round)..boundary(round + 1)
}
