//! Sizes the rings between tasks, and finds the graphs for which no size would do.
//!
//! Each task gets a period, the time that one of its ticks takes, and a lag. Block `j` of a task could then run at
//! `lag + (j + 1) * block * period`, after everything that it reads. The rings are made large enough for that
//! timetable. The runtime does not follow it, but a network of bounded queues that has one way to finish cannot
//! deadlock in any.

use std::collections::HashMap;

use gedae_document::Diagnostic;
use gedae_primitives::ir::NodeId;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::orient::LARGEST_BLOCK;
use super::{Context, streaming};
use crate::schedule::{Choice, Envelope, Job, Phase, Reason, Storage, Task};
use crate::text;

/// Allows for rounding in rates and lags.
const TOLERANCE: f64 = 1e-9;
/// The share of L3 that one buffer can count on keeping, beside the other streams and whatever else runs.
const SHARE_OF_L3: usize = 4;

/// One input of a task that another task writes.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub producer: usize,
    pub reader: usize,
    pub envelope: Envelope,
}

impl Edge {
    /// How many of the producer's ticks, at most, must be done beyond the reader's own end.
    fn lead(&self, tasks: &[Task]) -> f64 {
        let (written, read) = (tasks[self.producer].block as f64, self.envelope.rate * tasks[self.reader].block as f64);
        let in_step = ((read / written).round() - read / written).abs() < TOLERANCE;
        let ahead = self.envelope.ahead;
        if in_step { ((ahead + TOLERANCE).floor() / written).ceil() * written } else { ahead + written - 1.0 }
    }
}

pub(super) fn edges(phase: &Phase) -> Vec<Edge> {
    let inputs = phase
        .tasks
        .iter()
        .enumerate()
        .flat_map(|(reader, task)| task.inputs.iter().map(move |access| (reader, access)));
    let edge = |(reader, access): (usize, &crate::schedule::Access)| {
        Some(Edge { producer: phase.buffers[access.buffer.0].producer?.0, reader, envelope: access.envelope()? })
    };
    inputs.filter_map(edge).collect()
}

fn error_at(context: &Context, task: &Task, message: String) -> Diagnostic {
    context.graph.error_at(task.boxes[task.boxes.len() - 1], message)
}

/// The time that each task's tick takes, relative to the tasks that it is connected to, and the first of those.
fn periods(context: &Context, tasks: &[Task], edges: &[Edge]) -> Result<(Vec<f64>, Vec<usize>), Diagnostic> {
    let mut neighbours = vec![Vec::new(); tasks.len()];
    for edge in edges {
        neighbours[edge.producer].push((edge.reader, edge.envelope.rate, edge));
        neighbours[edge.reader].push((edge.producer, 1.0 / edge.envelope.rate, edge));
    }
    let (mut periods, mut networks) = (vec![0.0; tasks.len()], vec![0; tasks.len()]);
    for first in 0..tasks.len() {
        let mut pending = Vec::from_iter((periods[first] == 0.0).then_some((first, 1.0)));
        while let Some((task, period)) = pending.pop() {
            if periods[task] == 0.0 {
                (periods[task], networks[task]) = (period, first);
                pending.extend(neighbours[task].iter().map(|(other, ratio, _)| (*other, period * ratio)));
            }
        }
    }
    let ratio = |edge: &Edge| periods[edge.producer] * edge.envelope.rate / periods[edge.reader];
    match edges.iter().find(|edge| (ratio(edge) - 1.0).abs() > TOLERANCE) {
        None => Ok((periods, networks)),
        Some(edge) => {
            let ratio = text::rounded(ratio(edge).max(1.0 / ratio(edge)));
            let message = format!(
                "streams that come from one source meet at different rates: one has {ratio} tokens for each of the other's"
            );
            Err(error_at(context, &tasks[edge.reader], message)
                .with_help("match them with decimate, repeat, stack or split, or read the file twice"))
        }
    }
}

/// Raises each task's lag until it runs after all that it reads. Fails if a loop keeps raising its own.
fn earliest_lags(tasks: &[Task], edges: &[Edge], periods: &[f64], lags: &mut [f64]) -> bool {
    let back_edges = edges.iter().filter(|edge| edge.producer >= edge.reader).count();
    (0..back_edges + 2).any(|_| {
        let mut settled = true;
        for edge in edges {
            // Blocks that are due at the same time run in the order of their tasks.
            let strictly = if edge.producer >= edge.reader { 1e-3 } else { 0.0 };
            let needed = lags[edge.producer] + (edge.lead(tasks) + strictly) * periods[edge.producer];
            if needed > lags[edge.reader] {
                (lags[edge.reader], settled) = (needed, false);
            }
        }
        settled
    })
}

/// Shortens the blocks that are too long for the tasks around them, and gives each such stage's block by its root.
pub(super) fn shorten_blocks(context: &Context, phase: &mut Phase) -> Result<HashMap<NodeId, u64>, Diagnostic> {
    let (edges, planned) = (edges(phase), phase.tasks.iter().map(|task| task.block).collect::<Vec<_>>());
    let (periods, networks) = periods(context, &phase.tasks, &edges)?;
    // While a stream of small tokens gathers a block, a stream of large ones that it later meets has to queue.
    let mut busiest = vec![0.0_f64; periods.len()];
    for (index, task) in phase.tasks.iter().enumerate() {
        busiest[networks[index]] =
            busiest[networks[index]].max((task.token * size_of::<f32>()) as f64 / periods[index]);
    }
    for (index, task) in phase.tasks.iter_mut().enumerate() {
        let affordable = LARGEST_BLOCK as f64 / (busiest[networks[index]] * periods[index]);
        task.block = task.block.min((affordable as u64 / task.granule).max(1) * task.granule);
    }
    shorten_loops(context, phase, &edges, &periods)?;
    let shortened = phase.tasks.iter().zip(planned).filter(|(task, planned)| task.block < *planned);
    Ok(shortened.filter_map(|(task, _)| Some((task.stage()?.root, task.block))).collect())
}

/// No block of a feedback loop may need its own output.
fn shorten_loops(context: &Context, phase: &mut Phase, edges: &[Edge], periods: &[f64]) -> Result<(), Diagnostic> {
    let graph: DiGraphMap<usize, ()> = edges.iter().map(|edge| (edge.producer, edge.reader)).collect();
    for members in kosaraju_scc(&graph)
        .into_iter()
        .filter(|members| members.len() > 1 || graph.contains_edge(members[0], members[0]))
    {
        let inside: Vec<_> = edges
            .iter()
            .filter(|edge| members.contains(&edge.producer) && members.contains(&edge.reader))
            .copied()
            .collect();
        // Every block of the loop spans the same time, which is halved until the loop's delays cover it.
        let spans = members.iter().map(|task| phase.tasks[*task].block as f64 * periods[*task]);
        let longest_delay = inside.iter().map(|edge| -edge.envelope.ahead * periods[edge.producer]).fold(0.0, f64::max);
        let mut span = spans.fold(f64::MAX, f64::min).min(longest_delay);
        loop {
            for &member in &members {
                let task = &mut phase.tasks[member];
                task.block = ((span / periods[member] + TOLERANCE) as u64 / task.granule).max(1) * task.granule;
            }
            if earliest_lags(&phase.tasks, &inside, periods, &mut vec![0.0; periods.len()]) {
                break;
            }
            if members.iter().all(|member| phase.tasks[*member].block == phase.tasks[*member].granule) {
                let message = "this feedback loop would deadlock: it needs tokens that it has yet to make".to_owned();
                return Err(error_at(context, &phase.tasks[inside[0].reader], message)
                    .with_help("raise the count of its delay"));
            }
            span /= 2.0;
        }
    }
    Ok(())
}

pub(super) fn rings(context: &Context, phase: &mut Phase) -> Result<(), Diagnostic> {
    let (edges, tasks) = (edges(phase), &phase.tasks);
    let (periods, _) = periods(context, tasks, &edges)?;
    let mut lags = vec![0.0; tasks.len()];
    if !earliest_lags(tasks, &edges, &periods, &mut lags) {
        return Err(error_at(
            context,
            &tasks[edges[0].reader],
            "a feedback loop would deadlock with these strips".into(),
        ));
    }
    // Then as late as its readers allow, so that a branch with little delay does not queue up what it makes.
    let mut readers = vec![Vec::new(); tasks.len()];
    edges.iter().for_each(|edge| readers[edge.producer].push(edge));
    for (producer, edges) in readers.iter().enumerate().rev() {
        if edges.iter().all(|edge| edge.reader > producer) {
            let latest =
                edges.iter().map(|edge| lags[edge.reader] - edge.lead(tasks) * periods[producer]).reduce(f64::min);
            lags[producer] = latest.unwrap_or(lags[producer]);
        }
    }

    // The system writes a file for one SPE at a time. With a spare block in each ring, the SPEs fall out of step, so
    // that one computes while another writes. A sink with a thread of its own sets the pace anyway.
    let writes = || tasks.iter().filter(|task| matches!(task.job, Job::Write(_)));
    let take_turns = !context.options.in_memory
        && writes().any(|task| task.spes.len() > 1)
        && writes().all(|task| !task.spes.is_empty());
    let mut sizes = Vec::new();
    for (task, edges) in tasks.iter().zip(&readers) {
        let Some(buffer) = task.output else { continue };
        let (mut ticks, mut spare, mut apart) = (task.block, task.block, false);
        for edge in edges {
            let (reader, skew) =
                (&tasks[edge.reader], (lags[edge.reader] - lags[edge.producer]) / periods[edge.producer]);
            let read = edge.envelope.rate * reader.block as f64;
            ticks = ticks.max((skew + read + edge.envelope.behind + 0.01) as u64);
            (spare, apart) = (spare.max(task.block + read.ceil() as u64), apart || reader.spes != task.spes);
        }
        let bytes =
            |ticks: u64| ticks.saturating_mul((phase.buffers[buffer.0].layout.pitch() * size_of::<f32>()) as u64);
        // With spare room, neither side has to wait for the other's latest block. Tasks on different SPEs need that.
        let roomy = apart || bytes(ticks + spare) <= (context.machine.l3 / SHARE_OF_L3) as u64;
        // Room that is only for taking turns does not add to what is in use at once.
        let busy = bytes(ticks + if roomy { spare } else { 0 });
        let in_turns = take_turns && bytes(task.block) <= context.machine.l3 as u64;
        let spare = if roomy { spare } else { task.block * u64::from(in_turns) };
        let ticks = (ticks + spare).next_multiple_of(task.block);
        let length = context.graph.counts[task.length.0].known();
        let ticks = length.map_or(ticks, |length| ticks.min(length.max(1)));
        sizes.push((buffer, ticks, length.map(bytes), busy.min(bytes(ticks))));
    }
    for (buffer, ticks, whole_bytes, ring_bytes) in sizes {
        let buffer = &mut phase.buffers[buffer.0];
        let task = &mut phase.tasks[buffer.producer.expect("sizes are those of tasks' outputs").0];
        let (bytes, mut text) = match &mut buffer.storage {
            Storage::Ring { ticks: capacity } => {
                *capacity = ticks;
                (ring_bytes, format!("a ring of {}", text::counted(ticks, "token")))
            }
            _ => (whole_bytes.unwrap_or(u64::MAX), "all its tokens stay in memory".to_owned()),
        };
        if buffer.layout.blocked.is_some() {
            text += ", laid out as the next stage's lanes, so that turning it costs nothing more";
        }
        if let Job::Stage(stage) = &mut task.job
            && bytes > (context.machine.l3 / SHARE_OF_L3) as u64
        {
            text += streaming::stream(context, stage);
        }
        task.reasons.push(Reason { choice: Choice::Memory, text });
    }
    Ok(())
}
