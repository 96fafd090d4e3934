//! Numbers the steps of a plan for the trace, and records them against one clock.

use std::time::Instant;

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_primitives::ir::BoxId;

use crate::Graph;
use crate::schedule::{Job, Plan, Task, Work};
use crate::trace::{Awaited, Kind, Recorder, Step};

/// Each task's first steps are its waits, in the order of [`WAITS`].
const WAITS: [Awaited; 4] = [Awaited::Data, Awaited::Room, Awaited::Input, Awaited::Output];

/// The trace's stages and steps. The plan's stages come first, then the tasks that read and write.
pub(super) struct Ledger {
    pub names: Vec<String>,
    pub steps: Vec<Step>,
    /// For each phase and task, its first step.
    pub first_steps: Vec<Vec<usize>>,
    /// Whether each step of each strip is timed. If not, a task has one step for its whole share of a block.
    pub detailed: bool,
}

impl Ledger {
    pub fn new(graph: &Graph, plan: &Plan, detailed: bool) -> Self {
        let first_steps = plan.phases.iter().map(|phase| vec![0; phase.tasks.len()]).collect();
        let mut ledger = Self { names: Vec::new(), steps: Vec::new(), first_steps, detailed };
        for stages in [true, false] {
            for (phase, tasks) in plan.phases.iter().map(|phase| &phase.tasks).enumerate() {
                for (index, task) in tasks.iter().enumerate().filter(|(_, task)| task.stage().is_some() == stages) {
                    ledger.first_steps[phase][index] = ledger.steps.len();
                    ledger.add(graph, task);
                }
            }
        }
        ledger
    }

    fn add(&mut self, graph: &Graph, task: &Task) {
        let stage = self.names.len();
        self.names.push(task.name.clone());
        let mut add = |kind, boxes: &[BoxId], flops| {
            self.steps.push(Step {
                stage,
                kind,
                boxes: boxes.iter().map(|id| graph.name(*id).to_owned()).collect(),
                flops,
            });
        };
        WAITS.into_iter().for_each(|awaited| add(Kind::Wait(awaited), &[], 0.0));
        match &task.job {
            Job::Stage(stage) if self.detailed => {
                for step in &stage.code.steps {
                    let kind = match step.work {
                        Work::Get(_) => Kind::Get,
                        Work::Put(_) => Kind::Put,
                        _ => Kind::Fire,
                    };
                    add(kind, &step.boxes, step.flops * stage.tiling.width() as f64);
                }
            }
            Job::Stage(stage) => add(Kind::Fire, &task.boxes, stage.flops * task.block as f64 / task.spes.len() as f64),
            Job::Read(_) => add(Kind::Get, &task.boxes, 0.0),
            Job::Write(_) => add(Kind::Put, &task.boxes, 0.0),
            Job::Hold { .. } => add(Kind::Fire, &task.boxes, 0.0),
        }
    }

    pub fn wait_step(first: usize, awaited: Awaited) -> usize {
        first + WAITS.iter().position(|wait| *wait == awaited).unwrap_or(0)
    }

    pub fn work_step(first: usize, step: usize) -> usize {
        first + WAITS.len() + step
    }
}

/// The bytes that a step moves to or from system memory for `rows` rows.
pub(super) fn bytes_moved(work: &Work, lanes: Lanes, rows: usize) -> u64 {
    let vectors: usize =
        work.gets().iter().map(|get| &get.place).chain(work.put()).map(|place| place.order.len() * place.parts).sum();
    (vectors * if lanes == Lanes::Along { LANES } else { rows } * size_of::<f32>()) as u64
}

/// One worker's recorder. Each event starts where the last one ended, so it reads the clock once.
pub(super) struct Stopwatch {
    pub recorder: Recorder,
    pub origin: Instant,
    last_ns: u64,
}

impl Stopwatch {
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, origin: Instant::now(), last_ns: 0 }
    }

    pub fn restart(&mut self) {
        self.recorder.clear();
        self.last_ns = 0;
    }

    /// Leaves the time since the last event to scheduling.
    pub fn skip(&mut self) {
        self.last_ns = self.origin.elapsed().as_nanos() as u64;
    }

    pub fn lap(&mut self, step: usize, strip: u64, bytes: u64) {
        let start = self.last_ns;
        self.skip();
        self.recorder.record(step, strip, start..self.last_ns, bytes);
    }
}
