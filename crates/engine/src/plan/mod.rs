//! From a graph to a [`Plan`]: partition, orient and compile the stages, map them to SPEs, and size the rings.

mod blocks;
mod compile;
mod dataflow;
mod flops;
mod layout;
mod machine;
mod map;
mod memory;
mod orient;
mod partition;
mod phases;
mod prefetch;
mod rings;
mod slices;
mod splice;
mod streaming;
mod strips;
mod tables;
mod tasks;
mod views;

use std::collections::HashMap;

use gedae_document::Diagnostic;
use gedae_kernels::Level;
use gedae_primitives::ir::{Count, Node, SourceId, Supply};
use machine::Machine;

use crate::schedule::{Job, Phase, Plan, Schedule};
use crate::{Graph, MAX_SPES, verify};

/// What the user may overrule besides the graph's own tables.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlanOptions {
    pub spes: Option<usize>,
    /// Each SPE's budget in bytes. A stage that cannot keep to it is refused.
    pub local_store: Option<usize>,
    /// Rows in every stage's strips.
    pub strip: Option<usize>,
    pub level: Option<Level>,
    /// Read files whole before the run and write them after it, so that the run can be repeated and timed.
    pub in_memory: bool,
}

/// What every pass may look at.
struct Context<'a> {
    graph: &'a Graph,
    options: &'a PlanOptions,
    machine: Machine,
    level: Level,
    spes: usize,
    /// Bytes of local store.
    budget: usize,
    /// The same, for a stage that is repeated for each of some slices. A modelled target has no such stages.
    unrolling_budget: usize,
    /// By box.
    partitions: Vec<Option<usize>>,
}

impl Context<'_> {
    fn known_ticks(&self, node: &Node) -> Option<u64> {
        self.graph.counts[node.length?.0].known()
    }
}

/// Plans a run. It reads no data and computes no constant.
pub fn plan(graph: &Graph, options: &PlanOptions) -> Result<Plan, Diagnostic> {
    plan_for(graph, options, false)
}

/// The same, with stages that a modelled target can take over if `is_modelled`.
pub(crate) fn plan_for(graph: &Graph, options: &PlanOptions, is_modelled: bool) -> Result<Plan, Diagnostic> {
    let machine = Machine::here();
    let spes = options.spes.unwrap_or(machine.cores.max(graph.tables.spes_named()));
    // The rest of L2 is for the strip that is being prefetched.
    let budget = options.local_store.unwrap_or(machine.l2 * 3 / 4);
    let (unrolling_budget, partitions) = (if is_modelled { 0 } else { budget }, tables::partitions_of_boxes(graph));
    let level = options.level.unwrap_or_else(Level::best);
    let context = Context { graph, options, machine, level, spes, budget, unrolling_budget, partitions };
    refuse_impossible(&context)?;

    let phases = phases::phases(graph)?.into_iter().map(|goals| plan_phase(&context, &goals));
    let mut phases = phases.collect::<Result<Vec<_>, _>>()?;
    refuse_rereading_pipes(graph, &phases)?;
    tables::number_namesakes(&mut phases);
    let memory_bytes = memory::memory(&context, &phases)?;

    let plan = Schedule { spes, level, local_store: budget, in_memory: options.in_memory, memory_bytes, phases };
    verify::verify(graph, &plan)
        .map_err(|fault| Diagnostic::error(format!("the planner made a faulty plan: {fault}")))?;
    Ok(Plan(plan))
}

fn plan_phase(context: &Context, goals: &[phases::Goal]) -> Result<Phase, Diagnostic> {
    let cuts = partition::partition(context, goals);
    let build = |block_limits: &HashMap<_, _>| {
        let (mut phase, settings) = tasks::tasks(context, &cuts, goals, block_limits)?;
        map::map(context, &mut phase, &settings, block_limits)?;
        blocks::blocks(context, &mut phase, block_limits);
        Ok::<_, Diagnostic>((phase, settings))
    };
    let (mut phase, mut settings) = build(&HashMap::new())?;
    // How short some blocks must be shows only once all tasks exist, and then their rows are cut to match.
    let block_limits = rings::shorten_blocks(context, &mut phase)?;
    if !block_limits.is_empty() {
        (phase, settings) = build(&block_limits)?;
        rings::shorten_blocks(context, &mut phase)?;
    }
    rings::rings(context, &mut phase)?;
    prefetch::prefetch(context, &mut phase, &settings);
    Ok(phase)
}

/// Whether the source's length is known only as it arrives.
fn is_pipe(graph: &Graph, source: SourceId) -> bool {
    graph.sources[source.0].file.as_ref().is_some_and(|file| file.tokens().is_none())
}

/// The sinks whose streams do not end by themselves when `ends` says which supplies do.
fn unending_sinks(graph: &Graph, ends: impl Fn(Supply) -> bool) -> impl Iterator<Item = &gedae_primitives::Sink> {
    let lengths = graph.program.lengths.order();
    let supply = |supply| match supply {
        Supply::Source(source) if ends(supply) => {
            let tokens = graph.sources[source.0].file.as_ref().and_then(|file| file.tokens());
            Count::exactly(tokens.unwrap_or(0))
        }
        _ => Count { tokens: 0, complete: false },
    };
    let counts = lengths.counts(supply).unwrap_or_default();
    graph.sinks.iter().filter(move |sink| {
        sink.wire.length.and_then(|length| counts.get(length.0)).is_some_and(|count| !count.complete)
    })
}

/// Whether a pipe or an endless generator feeds a sink, so that ending the input is the way to finish.
pub fn is_open_ended(graph: &Graph) -> bool {
    let ends = |supply| matches!(supply, Supply::Source(source) if !is_pipe(graph, source));
    unending_sinks(graph, ends).any(|sink| graph.tokens(sink.wire).is_none())
}

fn refuse_impossible(context: &Context) -> Result<(), Diagnostic> {
    let (graph, options) = (context.graph, context.options);
    if !(1..=MAX_SPES).contains(&context.spes) {
        return Err(Diagnostic::error(format!("a plan has 1 to {MAX_SPES} SPEs, not {}", context.spes)));
    }
    if options.strip == Some(0) {
        return Err(Diagnostic::error("a strip has at least one row"));
    }
    let mut nodes = graph.program.ids().map(|id| &graph.program[id]);
    if let Some(empty) = nodes.find(|node| !node.is_constant() && node.shape.elements() == 0) {
        return Err(graph.error_at(empty.origin, "its tokens have no elements"));
    }
    let mut endless =
        unending_sinks(graph, |supply| supply != Supply::Endless).filter(|sink| graph.tokens(sink.wire).is_none());
    match endless.next().filter(|_| options.in_memory) {
        Some(sink) => Err(graph
            .error_at(sink.origin, "this stream never ends, so it cannot be kept in memory and timed")
            .with_help("give its generator a count")),
        None => Ok(()),
    }
}

fn refuse_rereading_pipes(graph: &Graph, phases: &[Phase]) -> Result<(), Diagnostic> {
    let mut read = vec![false; graph.sources.len()];
    for task in phases.iter().flat_map(|phase| &phase.tasks) {
        if let Job::Read(source) = task.job
            && std::mem::replace(&mut read[source.0], true)
            && is_pipe(graph, source)
        {
            let message = "a value held from this stream is used on the stream itself, and a pipe cannot be read twice";
            return Err(graph.error_at(task.boxes[0], message).with_help("save the stream to a file first"));
        }
    }
    Ok(())
}
