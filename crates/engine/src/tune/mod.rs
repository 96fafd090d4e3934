//! Finds faster tables by timing them: on the host by running the graph in memory, and for a target in its model.
//!
//! The search starts from the planner's own choices and changes one at a time: partitions first, since they decide what
//! the stages are, then maps, then strips. A change is kept only if it wins again in turns with the best so far.

mod candidates;
#[cfg(test)]
mod tests;
mod write;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use gedae_document::Diagnostic;

use crate::plan::{PlanOptions, is_open_ended};
use crate::run::{Control, RunError, RunOptions, run};
use crate::target::Target;
use crate::{Diagnostics, Graph, Mapping, Tables};

/// The search stops trying new tables after this long.
pub const SEARCH_TIME: Duration = Duration::from_secs(60);
/// A smaller gain is within the noise of a timing, and not worth an entry in a table.
const WORTHWHILE: f64 = 0.97;
/// One timing repeats the graph for about this long.
const TIMING_SECONDS: f64 = 0.03;
const TURNS: usize = 5;

/// Times are for one run, in seconds, and come from fresh timings after the search.
#[derive(Clone, Debug)]
pub struct Tuning {
    pub tables: Tables,
    /// With the graph's own tables.
    pub before: f64,
    /// With no tables.
    pub automatic: f64,
    pub after: f64,
    /// How many different plans were timed.
    pub tried: usize,
    /// Whether [`SEARCH_TIME`] ran out.
    pub was_cut_short: bool,
}

#[derive(Debug)]
pub enum TuneError {
    /// The graph cannot be planned, or cannot be timed.
    Refused(Diagnostics),
    Run(RunError),
}

/// Of at least one time.
pub fn median(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds[(seconds.len() - 1) / 2].midpoint(seconds[seconds.len() / 2])
}

/// Blocks until the search is over or `control` stops it. It writes no file.
pub fn tune(
    graph: &Graph,
    options: &PlanOptions,
    target: Option<&Target>,
    control: &Control,
) -> Result<Tuning, TuneError> {
    if is_open_ended(graph) {
        let error =
            Diagnostic::error("tuning runs the graph many times, so it needs an input that ends and can be read again");
        return Err(TuneError::Refused(error.with_help("tune on a recording, or give the generator a `count`").into()));
    }
    let options = PlanOptions { in_memory: target.is_none(), ..*options };
    let mut bench = Bench { graph: graph.clone(), options, target, control, runs: 1 };
    let written = bench.contender(graph.tables.clone()).map_err(TuneError::Refused)?;
    // A map that names more SPEs than there are cores must not change the count from one contender to the next.
    bench.options.spes = Some(written.mapping.plan.spes);
    let automatic = bench.contender(candidates::without_own_entries(graph)).map_err(TuneError::Refused)?;
    bench.runs = (TIMING_SECONDS / bench.time(&automatic)?).clamp(2.0, 1000.0) as usize;

    let deadline = Instant::now() + SEARCH_TIME;
    let mut seen = HashSet::from([automatic.signature(graph)]);
    let (mut best, mut best_seconds) = (automatic.clone(), bench.time(&automatic)?);
    for kind in candidates::KINDS {
        // Each improvement changes what the other candidates are, so they are drawn up again.
        'improved: loop {
            for tables in kind(graph, &best.mapping, &best.tables).take_while(|_| Instant::now() < deadline) {
                let Some(rival) = bench.contender(tables).ok().filter(|rival| seen.insert(rival.signature(graph)))
                else {
                    continue;
                };
                if bench.time(&rival)? < best_seconds * WORTHWHILE {
                    let [holder, challenger] = bench.time_in_turns([&best, &rival])?;
                    best_seconds = holder;
                    if challenger < holder * WORTHWHILE {
                        (best, best_seconds) = (rival, challenger);
                        continue 'improved;
                    }
                }
            }
            break;
        }
    }

    let was_cut_short = Instant::now() >= deadline;
    let contenders = [&automatic, &written, &best];
    let mut seconds = bench.time_in_turns(contenders)?;
    // Two timings of one plan differ only by noise, which is no gain.
    let signatures = contenders.map(|contender| contender.signature(graph));
    seconds =
        std::array::from_fn(|at| seconds[signatures.iter().position(|other| *other == signatures[at]).unwrap_or(at)]);
    let winner = (1..contenders.len())
        .fold(0, |winner, at| if seconds[at] < seconds[winner] * WORTHWHILE { at } else { winner });
    let (tables, [automatic, before, _]) = (contenders[winner].tables.clone(), seconds);
    Ok(Tuning { tables, before, automatic, after: seconds[winner], tried: seen.len(), was_cut_short })
}

#[derive(Clone)]
struct Contender {
    tables: Tables,
    mapping: Mapping,
}

impl Contender {
    /// The same for tables that give the same plan.
    fn signature(&self, graph: &Graph) -> String {
        let stages = self.mapping.stages(graph).into_iter();
        format!("{:?}", stages.map(|it| (it.boxes, it.spes, it.strip, it.buffers, it.local_bytes)).collect::<Vec<_>>())
    }
}

struct Bench<'a> {
    graph: Graph,
    options: PlanOptions,
    target: Option<&'a Target>,
    control: &'a Control,
    runs: usize,
}

impl Bench<'_> {
    fn contender(&mut self, tables: Tables) -> Result<Contender, Diagnostics> {
        self.graph.tables = tables.clone();
        Ok(Contender { tables, mapping: Mapping::new(&self.graph, &self.options, self.target)? })
    }

    fn time(&self, Contender { mapping, .. }: &Contender) -> Result<f64, TuneError> {
        if self.control.is_stopped() {
            return Err(TuneError::Run(RunError::Stopped));
        }
        if let Some(modelled) = &mapping.modelled {
            return Ok(modelled.target.simulate(&modelled.schedule, 0).duration_ns as f64 * 1e-9);
        }
        // The first run also pays for touching its memory.
        let options = RunOptions { runs: 1 + self.runs, write_files: false, ..RunOptions::new(self.control) };
        Ok(median(run(&self.graph, &mapping.plan, options).map_err(TuneError::Run)?.seconds.split_off(1)))
    }

    /// Taking turns shares out whatever else the machine is doing.
    fn time_in_turns<const N: usize>(&self, contenders: [&Contender; N]) -> Result<[f64; N], TuneError> {
        let mut seconds = [const { Vec::new() }; N];
        for _ in 0..if self.target.is_some() { 1 } else { TURNS } {
            for (contender, seconds) in contenders.iter().zip(&mut seconds) {
                seconds.push(self.time(contender)?);
            }
        }
        Ok(seconds.map(median))
    }
}
