//! Where the time went, from a trace's exact totals.

use std::fmt;

use super::{Awaited, Kind, Total, Trace};
use crate::text::{self, Table};

/// Times are in seconds.
#[derive(Clone, Debug)]
pub struct Summary {
    pub caption: String,
    pub seconds: f64,
    pub frames: u64,
    pub stages: Vec<StageSummary>,
    pub gflops: f64,
    /// The share of the SPEs' time that was spent waiting, or idle before a first strip or after a last one.
    pub waiting: f64,
    /// The share of the SPEs' time that was spent between events.
    pub overhead: f64,
    /// Which stage limits the rate, and why.
    pub limit: String,
}

#[derive(Clone, Debug)]
pub struct StageSummary {
    pub name: String,
    /// How many SPEs ran it.
    pub spes: usize,
    pub strips: u64,
    /// Gets, fires and puts.
    pub firings: u64,
    /// The time that it took of each of its SPEs, on average, waits and scheduling included.
    pub seconds: f64,
    /// The part of `seconds` that was waits.
    pub waiting: f64,
    pub flops: f64,
    pub bytes: u64,
    /// Those that ran.
    pub steps: Vec<StepSummary>,
}

#[derive(Clone, Debug)]
pub struct StepSummary {
    /// An index into [`Trace::steps`].
    pub step: usize,
    pub kind: Kind,
    pub label: String,
    /// Over all SPEs.
    pub total: Total,
    pub flops: f64,
    /// Of the transfers that have events.
    pub spread: Option<Spread>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub least: f64,
    pub median: f64,
    pub percentile_99: f64,
    pub most: f64,
}

impl Spread {
    fn of(mut durations_ns: Vec<u64>) -> Option<Self> {
        durations_ns.sort_unstable();
        let last = durations_ns.len().checked_sub(1)?;
        let [least, median, percentile_99, most] =
            [0, 50, 99, 100].map(|rank| seconds(durations_ns[last * rank / 100]));
        Some(Self { least, median, percentile_99, most })
    }
}

fn seconds(ns: u64) -> f64 {
    ns as f64 * 1e-9
}

/// Nothing out of nothing is none.
fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Trace {
    pub fn summary(&self) -> Summary {
        let mut transfers = vec![Vec::new(); self.steps.len()];
        for event in self.events.iter().filter(|event| self.step(event).kind.is_transfer()) {
            transfers[event.step as usize].push(event.end_ns - event.start_ns);
        }
        let mut steps = vec![Vec::new(); self.stages.len()];
        for ((index, step), durations) in self.steps.iter().enumerate().zip(transfers) {
            let total: Total = self.totals.iter().map(|totals| totals[index]).sum();
            if total.count > 0 {
                let (flops, spread) = (step.flops * total.count as f64, Spread::of(durations));
                steps[step.stage].push(StepSummary {
                    step: index,
                    kind: step.kind,
                    label: step.label(),
                    total,
                    flops,
                    spread,
                });
            }
        }
        let stages: Vec<_> =
            self.stages.iter().zip(steps).map(|(name, steps)| self.stage_summary(name, steps)).collect();

        let whole = seconds(self.duration_ns);
        let available = whole * self.spes as f64;
        let working: f64 = stages.iter().map(|stage| (stage.seconds - stage.waiting) * stage.spes as f64).sum();
        let overhead = seconds(self.totals.iter().flatten().map(|total| total.overhead_ns).sum());
        Summary {
            caption: self.caption(),
            seconds: whole,
            frames: self.frames,
            gflops: ratio(stages.iter().map(|stage| stage.flops).sum(), whole) * 1e-9,
            waiting: ratio(available - working, available).max(0.0),
            overhead: ratio(overhead, available),
            limit: self.limit(&stages),
            stages,
        }
    }

    fn stage_summary(&self, name: &str, steps: Vec<StepSummary>) -> StageSummary {
        let spes = self.totals.iter().filter(|totals| steps.iter().any(|step| totals[step.step].count > 0)).count();
        let work = || steps.iter().filter(|step| !step.kind.is_wait());
        let per_spe = |wanted: &dyn Fn(Kind) -> bool| {
            ratio(seconds(steps.iter().filter(|step| wanted(step.kind)).map(|step| step.total.ns).sum()), spes as f64)
        };
        StageSummary {
            name: name.into(),
            spes,
            strips: work().map(|step| step.total.count).min().unwrap_or(0),
            firings: work().map(|step| step.total.count).sum(),
            seconds: per_spe(&|kind| self.occupies_spe(kind))
                + ratio(seconds(steps.iter().map(|step| step.total.overhead_ns).sum()), spes as f64),
            waiting: per_spe(&Kind::is_wait),
            flops: work().map(|step| step.flops).sum(),
            bytes: work().map(|step| step.total.bytes).sum(),
            steps,
        }
    }

    /// A wait for another stage is that stage's doing, so it does not count against the one that waits.
    fn limit(&self, stages: &[StageSummary]) -> String {
        let is_own = |step: &&StepSummary| {
            self.occupies_spe(step.kind) && (!step.kind.is_wait() || step.kind == Kind::Wait(Awaited::Transfer))
        };
        let own_ns = |stage: &StageSummary| stage.steps.iter().filter(is_own).map(|step| step.total.ns).sum::<u64>();
        let slowest =
            stages.iter().filter(|stage| stage.spes > 0).max_by_key(|stage| own_ns(stage) / stage.spes as u64);
        let Some(stage) = slowest else { return "No strip ran.".into() };
        for outside in [Awaited::Input, Awaited::Output] {
            let waits = stages.iter().flat_map(|stage| &stage.steps).filter(|step| step.kind == Kind::Wait(outside));
            let ns = waits.map(|step| step.total.ns).sum::<u64>() / self.spes as u64;
            if ns > own_ns(stage) / stage.spes as u64 {
                let share = text::percent(ratio(ns as f64, self.duration_ns as f64));
                return format!("The {} limits the rate: the SPEs wait for it for {share} of the run.", outside.name());
            }
        }
        let ns_of = |kind| {
            stage
                .steps
                .iter()
                .filter(is_own)
                .filter(|step| cause(step.kind) == cause(kind))
                .map(|step| step.total.ns)
                .sum::<u64>()
        };
        let longest = stage.steps.iter().filter(is_own).max_by_key(|step| (ns_of(step.kind), step.total.ns));
        let Some(step) = longest else { return "No strip ran.".into() };
        let of_run = text::percent(ratio(own_ns(stage) as f64 / stage.spes as f64, self.duration_ns as f64));
        let of_stage = text::percent(ratio(ns_of(step.kind) as f64, own_ns(stage) as f64));
        let most = if step.kind.is_wait() { String::new() } else { format!(", most of all in {}", step.label) };
        format!(
            "Stage {:?} limits the rate: its work is {of_run} of the run, and {of_stage} of that is {}{most}.",
            stage.name,
            cause(step.kind)
        )
    }
}

fn cause(kind: Kind) -> &'static str {
    match kind {
        Kind::Fire => "computing",
        Kind::Get | Kind::Put => "moving data",
        Kind::Wait(_) => "waiting for memory",
    }
}

impl Summary {
    /// The whole run in two sentences.
    pub fn headline(&self) -> String {
        format!(
            "{} of {} each, {} GFLOPS. The SPEs wait {} of the time, and scheduling takes {}.",
            text::counted(self.frames, "frame"),
            text::seconds(self.per_frame(self.seconds)),
            text::rounded(self.gflops),
            text::percent(self.waiting),
            text::percent(self.overhead),
        )
    }

    fn per_frame(&self, amount: f64) -> f64 {
        amount / self.frames.max(1) as f64
    }

    pub fn stage_table(&self) -> Table {
        let mut table = Table::new(&[
            "stage",
            ">SPEs",
            ">strips",
            ">firings/SPE/frame",
            ">per strip",
            ">per frame",
            ">waiting",
            ">GFLOPS",
            ">GB/s",
        ]);
        for stage in self.stages.iter().filter(|stage| stage.spes > 0) {
            table.row([
                stage.name.clone(),
                stage.spes.to_string(),
                stage.strips.to_string(),
                text::rounded(self.per_frame(ratio(stage.firings as f64, stage.spes as f64))),
                text::seconds(ratio(stage.seconds * stage.spes as f64, stage.strips as f64)),
                text::seconds(self.per_frame(stage.seconds)),
                text::percent(ratio(stage.waiting, stage.seconds)),
                text::rounded(ratio(stage.flops, stage.seconds) * 1e-9),
                text::rounded(ratio(stage.bytes as f64, stage.seconds) * 1e-9),
            ]);
        }
        table
    }

    pub fn step_table(&self) -> Table {
        let mut table = Table::new(&[
            "stage",
            "event",
            "box",
            ">count",
            ">each",
            ">per frame",
            ">rate of one SPE",
            "least / median / 99% / most",
        ]);
        for stage in &self.stages {
            for step in &stage.steps {
                let time = seconds(step.total.ns);
                let rate = |amount: f64, unit| format!("{} {unit}", text::rounded(ratio(amount, time) * 1e-9));
                let spread = step.spread.map(|spread| [spread.least, spread.median, spread.percentile_99, spread.most]);
                table.row([
                    stage.name.clone(),
                    step.kind.name().into(),
                    step.label.clone(),
                    step.total.count.to_string(),
                    text::seconds(time / step.total.count as f64),
                    text::seconds(self.per_frame(time / stage.spes as f64)),
                    match step.kind {
                        Kind::Fire if step.flops > 0.0 => rate(step.flops, "GFLOPS"),
                        Kind::Get | Kind::Put => rate(step.total.bytes as f64, "GB/s"),
                        _ => String::new(),
                    },
                    spread.map(|times| times.map(text::seconds).join(" / ")).unwrap_or_default(),
                ]);
            }
        }
        table
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "Trace ({})\n{}\n{}", self.caption, self.stage_table(), self.step_table())?;
        writeln!(formatter, "{}\n{}", self.headline(), self.limit)
    }
}
