//! Runs a plan: opens the graph's ends, runs each phase on its SPEs, and completes the outputs.

mod control;
mod crew;
mod ends;
mod ledger;
mod live;
mod moving;
mod phase;
mod progress;
mod worker;

use std::collections::HashMap;
use std::time::Duration;

pub use control::{Control, Progress};
use gedae_document::Diagnostic;
use gedae_files::{Finished, Written};
use gedae_primitives::ir::{Array, Count, NodeId};

use self::ends::{Ends, failure};
use self::ledger::{Ledger, Stopwatch};
use self::phase::{Prepared, Setting};
use crate::Graph;
use crate::host::Constants;
use crate::schedule::Plan;
use crate::trace::{Recorder, Trace};

/// Takes whole tokens, in order, with the tick of the first. An SPE calls it, so it should be quick.
pub type Listener<'a> = &'a (dyn Fn(u64, &[f32]) + Sync);

/// What each sink with no file and no listener received, by box name.
pub type Results = Vec<(String, Vec<f32>)>;

pub struct RunOptions<'a> {
    pub control: &'a Control,
    /// How often the whole graph runs. More than once needs a plan that is `in_memory`.
    pub runs: usize,
    /// Whether to record each step of each strip. Each task's totals are kept either way.
    pub trace: bool,
    /// The data of each source that has no file, by box name: whole tokens, with complex parts side by side.
    pub inputs: Vec<(&'a str, &'a [f32])>,
    /// For sinks that have no file, by box name. One with no listener is collected in [`Outcome::results`].
    pub listeners: Vec<(&'a str, Listener<'a>)>,
    pub write_files: bool,
}

impl<'a> RunOptions<'a> {
    /// One run that writes its files.
    pub fn new(control: &'a Control) -> Self {
        Self { control, runs: 1, trace: false, inputs: Vec::new(), listeners: Vec::new(), write_files: true }
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// Of each run, from when every SPE is ready until the last is done.
    pub seconds: Vec<f64>,
    /// Of the last run.
    pub trace: Trace,
    /// For each of the plan's stages, the time that its busiest SPE worked on it in the last run.
    pub stage_seconds: Vec<f64>,
    /// In one run.
    pub flops: f64,
    /// Of the first source, or if there is none of the first stream.
    pub tokens: u64,
    /// By length.
    pub counts: Vec<Count>,
    pub written: Vec<Written>,
    pub results: Results,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub enum RunError {
    /// By [`Control::stop`].
    Stopped,
    Failed(Diagnostic),
}

impl From<Diagnostic> for RunError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Failed(diagnostic)
    }
}

/// Blocks until the run is over. Unless it succeeds, no existing file is changed.
pub fn run(graph: &Graph, plan: &Plan, options: RunOptions) -> Result<Outcome, RunError> {
    if options.runs != 1 && (options.runs == 0 || !plan.in_memory) {
        return Err(Diagnostic::error("a plan runs once, or if it is in memory any number of times from 1").into());
    }
    let ends = Ends::open(graph, plan, &options)?;
    let (lengths, ledger) = (graph.program.lengths.order(), Ledger::new(graph, plan, options.trace));
    let setting = Setting { graph, plan, ends: &ends, lengths: &lengths, ledger: &ledger, control: options.control };
    let (seconds, recorders) = run_phases(setting, &options)?;
    let counts = setting.counts()?;

    let first_source = graph.sources.first().and_then(|source| graph.program[source.node].length);
    let tokens =
        first_source.or(plan.tasks().next().map(|task| task.length)).map_or(0, |length| counts[length.0].tokens);
    let trace = Trace::new(ledger.names, ledger.steps, recorders, tokens);
    let stage_seconds = busiest(&trace, plan.stages().count());
    let done = |task: &crate::schedule::Task| counts[task.length.0].known().unwrap_or(0) as f64;
    let flops = plan.stages().map(|(task, stage)| stage.flops * done(task)).sum();
    let warnings = ends.warnings();
    let (finished, results) =
        ends.finish(|sink| graph.sinks[sink].wire.length.map_or(1, |length| counts[length.0].tokens))?;
    // Completing a picture or a MAT-file takes long enough for a stop to come meanwhile.
    if options.control.is_stopped() {
        return Err(RunError::Stopped);
    }
    let written = Finished::commit_all(finished).map_err(|error| Diagnostic::error(error.to_string()))?;
    Ok(Outcome { seconds, trace, stage_seconds, flops, tokens, counts, written, results, warnings })
}

/// The seconds of each run, and each SPE's record of the last.
fn run_phases(setting: Setting, options: &RunOptions) -> Result<(Vec<f64>, Vec<Recorder>), RunError> {
    let (plan, mut held) = (setting.plan, HashMap::new());
    let events = if options.trace { Recorder::EVENTS / plan.spes } else { 0 };
    let stopwatch = |spe| Stopwatch::new(Recorder::new(spe, setting.ledger.steps.len(), events));
    let mut stopwatches: Vec<_> = (0..plan.spes).map(stopwatch).collect();
    let mut durations = vec![Duration::ZERO; options.runs];
    // A phase does all its runs, and gives up its memory, before the next takes any.
    for number in 0..plan.phases.len() {
        let mut phase = Prepared::new(setting, number, &held)?;
        phase.run(&mut durations, &mut stopwatches, &mut held)?;
        if setting.control.is_stopped() {
            return Err(RunError::Stopped);
        }
        phase.write_deferred()?;
    }
    deliver_constants(setting, &held)?;
    let seconds = durations.iter().map(Duration::as_secs_f64).collect();
    Ok((seconds, stopwatches.into_iter().map(|stopwatch| stopwatch.recorder).collect()))
}

/// Gives each sink of a constant its one token.
fn deliver_constants(Setting { graph, ends, .. }: Setting, held: &HashMap<NodeId, Array>) -> Result<(), Diagnostic> {
    for (index, sink) in graph.sinks.iter().enumerate().filter(|(_, sink)| sink.wire.length.is_none()) {
        let constants = Constants::new(graph, vec![sink.wire.node], held)?;
        ends.write_constant(index, constants.scalars(sink.wire.node))
            .map_err(|error| failure(graph, sink.origin, error))?;
    }
    Ok(())
}

fn busiest(trace: &Trace, stages: usize) -> Vec<f64> {
    let mut longest = vec![0.0_f64; stages];
    for totals in &trace.totals {
        let mut seconds = vec![0.0; trace.stages.len()];
        for (step, total) in trace.steps.iter().zip(totals).filter(|(step, _)| !step.kind.is_wait()) {
            seconds[step.stage] += total.ns as f64 * 1e-9;
        }
        longest.iter_mut().zip(seconds).for_each(|(longest, seconds)| *longest = longest.max(seconds));
    }
    longest
}
