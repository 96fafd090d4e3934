//! Gives each task its SPEs, and a block large enough to keep them all busy between one wait and the next.

use std::collections::HashMap;

use gedae_document::Diagnostic;
use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_primitives::ir::{Axis, NodeId};

use super::Context;
use super::orient::LARGEST_BLOCK;
use crate::schedule::{Buffer, Choice, Job, Phase, Reason, Task};
use crate::{Settings, SpeSet};

pub(super) fn map(
    context: &Context,
    phase: &mut Phase,
    settings: &[Settings],
    block_limits: &HashMap<NodeId, u64>,
) -> Result<(), Diagnostic> {
    // Tasks that one SPE must do alone take turns, so that they run side by side.
    let mut turn = (0..context.spes).cycle();
    for (task, settings) in phase.tasks.iter_mut().zip(settings) {
        let limit = task.stage().and_then(|stage| block_limits.get(&stage.root)).copied();
        let everyone = || (0..context.spes).collect::<Vec<_>>();
        let (spes, why) = match (&settings.spes, lone_reason(context, task, limit)) {
            _ if may_block(context, task) => {
                (Vec::new(), "it may have to wait for its output, so it has a thread of its own")
            }
            (Some(SpeSet::All), _) => (everyone(), "the map table says so"),
            (Some(SpeSet::List(spes)), _) => (spes.clone(), "the map table says so"),
            (None, Some(_)) if limit.is_some() => (vec![0], "its blocks are too short to share"),
            (None, Some(why)) => (turn.next().into_iter().collect(), why),
            (None, None) => (everyone(), "its strips are independent, so every SPE takes a share"),
        };
        if let Some(missing) = spes.last().filter(|last| **last >= context.spes) {
            let message = format!("the map names SPE {missing}, but the SPEs are numbered 0 to {}", context.spes - 1);
            return Err(settings.map_location.error(message).with_help(format!("run with --spes {}", missing + 1)));
        }
        task.spes = spes;
        if !matches!(task.job, Job::Stage(_)) && lone_reason(context, task, None).is_some() {
            task.spes.truncate(1);
        }
        task.reasons.push(Reason { choice: Choice::Map, text: why.into() });
        task.block = block(context, task, &phase.buffers).min(limit.unwrap_or(u64::MAX));
    }
    Ok(())
}

fn may_block(context: &Context, task: &Task) -> bool {
    let Job::Write(sink) = task.job else { return false };
    !context.options.in_memory && context.graph.sinks[sink].file.as_ref().is_some_and(|file| !file.is_positional())
}

/// Why the task's blocks are not worth sharing, if they are not.
fn lone_reason(context: &Context, task: &Task, limit: Option<u64>) -> Option<&'static str> {
    /// Sharing less than this costs more in waiting than it saves.
    const SMALLEST_SHARED: f64 = (32 << 10) as f64;
    let graph = context.graph;
    match &task.job {
        Job::Read(source) => {
            graph.sources[source.0].file.as_ref()?.tokens().is_none().then_some("a pipe is read in order")
        }
        Job::Write(sink) => graph.sinks[*sink].file.is_none().then_some("its tokens are handed over in order"),
        Job::Hold { .. } => Some("its tokens are taken in order"),
        Job::Stage(stage) if stage.tiling.serial && stage.tiling.strips(1) == 1 => {
            Some("a recurrence on few channels cannot be shared")
        }
        Job::Stage(_) => {
            limit.filter(|ticks| *ticks as f64 * bytes_per_tick(task) < SMALLEST_SHARED).map(|_| "its blocks are short")
        }
    }
}

/// The most that one tick takes up in any buffer that the task touches.
fn bytes_per_tick(task: &Task) -> f64 {
    let inputs = task.inputs.iter().filter_map(|access| Some(access.envelope()?.rate * access.pitch as f64));
    inputs.fold(task.token as f64, f64::max) * size_of::<f32>() as f64
}

fn block(context: &Context, task: &Task, buffers: &[Buffer]) -> u64 {
    let (spes, bytes) = (task.spes.len().max(1) as u64, bytes_per_tick(task));
    // Ticks that make whole strips, and how many strips those are.
    let (unit, strips) = match task.stage().map(|stage| &stage.tiling) {
        Some(tiling) if tiling.serial => return tiling.row_length() as u64,
        Some(tiling) if tiling.per_tick > 1 => {
            // Blocks that end on a whole vector keep every row aligned.
            let unit = tiling.row_length().div_ceil(tiling.per_tick) as u64;
            let aligned = unit.next_multiple_of((LANES / num_integer::gcd(LANES, tiling.per_tick)) as u64);
            (if aligned as f64 * bytes <= LARGEST_BLOCK as f64 { aligned } else { unit }, 8 * spes)
        }
        Some(tiling) => {
            let pace = tiling.pace(Axis::TIME) as u64;

            let needed = match tiling.lanes {
                Lanes::Across if tiling.lane_axis == Axis::TIME => tiling.rows as u64,
                _ if tiling.strips(pace) == 1 => {
                    (tiling.rows as u64).div_ceil(Axis::all().map(|axis| tiling.count(axis, pace) as u64).product())
                }
                _ => 1,
            };
            let unit = pace * needed.min((LARGEST_BLOCK as f64 / (bytes * pace as f64)) as u64).max(1);
            (unit, tiling.strips(unit) as u64)
        }
        None => (1, spes),
    };
    // Each SPE's share should stay in its L2 until the next task has read it.
    let touches_ring = task
        .inputs
        .iter()
        .map(|access| access.buffer)
        .chain(task.output)
        .any(|buffer| buffers[buffer.0].producer.is_some());
    let wanted = ((context.budget.min(LARGEST_BLOCK) / 3 * if touches_ring { 2 } else { 4 }) as u64 * spes)
        .min(LARGEST_BLOCK as u64 / 2);
    let mut units = ((wanted as f64 / (bytes * unit as f64)).round() as u64).max(1);
    let even = spes / num_integer::gcd(spes, strips);
    if units * strips < 8 * spes && (units.next_multiple_of(even) * unit) as f64 * bytes <= LARGEST_BLOCK as f64 {
        units = units.next_multiple_of(even);
    }
    let length = context.graph.counts[task.length.0].known();
    unit * length.map_or(units, |ticks| units.min(ticks.div_ceil(unit)).max(1))
}
