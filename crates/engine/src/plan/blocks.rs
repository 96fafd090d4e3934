//! Gives each task a block large enough to keep its SPEs busy between one wait and the next.
//!
//! Where neighbouring tasks' blocks cover the same ticks and each SPE's share is whole ticks, an SPE reads only what it
//! wrote itself, and nothing travels between the cores' caches.

use std::collections::HashMap;

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_primitives::ir::{Axis, NodeId};

use super::Context;
use super::orient::LARGEST_BLOCK;
use super::rings::{Edge, edges};
use crate::schedule::{Phase, Task};

/// A block grows to give each SPE whole tokens if that leaves it under this share of L3, and so in the caches.
const WHOLE_TOKENS_SHARE_OF_L3: usize = 5;

/// A task that another reads, or that reads it.
#[derive(Clone, Copy)]
struct Neighbour {
    task: usize,
    /// The other's ticks for one of this task's.
    ratio: f64,
    /// Whether a tick of the reader is made from neighbouring ticks too.
    overlaps: bool,
}

pub(super) fn blocks(context: &Context, phase: &mut Phase, limits: &HashMap<NodeId, u64>) {
    // Stages lead, since a read or a write can take any block.
    let (stages, movers): (Vec<_>, Vec<_>) =
        (0..phase.tasks.len()).partition(|task| phase.tasks[*task].stage().is_some());
    let (mut settled, neighbours) = (vec![false; phase.tasks.len()], neighbours(phase));
    for index in stages.into_iter().chain(movers) {
        let (task, neighbours) = (&phase.tasks[index], &neighbours[index]);
        let (unit, own) = block(context, task, !neighbours.iter().any(|neighbour| neighbour.overlaps));
        let is_serial = task.stage().is_some_and(|stage| stage.tiling.serial);
        let in_step =
            neighbours.iter().filter(|neighbour| settled[neighbour.task] && !is_serial).find_map(|neighbour| {
                let leader = &phase.tasks[neighbour.task];
                let ticks = leader.block as f64 * neighbour.ratio;
                let shares_alike = leader.spes == task.spes && ticks % (unit * task.spes.len() as u64) as f64 == 0.0;
                let is_no_larger = bytes_per_tick(task) * ticks <= bytes_per_tick(leader) * leader.block as f64;
                (shares_alike && (ticks <= own as f64 || is_no_larger)).then_some(ticks as u64)
            });
        let limit = task.stage().and_then(|stage| limits.get(&stage.root));
        (phase.tasks[index].block, settled[index]) = (in_step.unwrap_or(own).min(*limit.unwrap_or(&u64::MAX)), true);
    }
}

/// By task.
fn neighbours(phase: &Phase) -> Vec<Vec<Neighbour>> {
    let mut neighbours = vec![Vec::new(); phase.tasks.len()];
    for Edge { producer, reader, envelope } in edges(phase) {
        let overlaps = envelope.behind >= 1.0 || envelope.ahead >= 1.0;
        neighbours[reader].push(Neighbour { task: producer, ratio: 1.0 / envelope.rate, overlaps });
        neighbours[producer].push(Neighbour { task: reader, ratio: envelope.rate, overlaps });
    }
    neighbours
}

/// The most that one tick takes up in any buffer that the task touches.
pub(super) fn bytes_per_tick(task: &Task) -> f64 {
    let inputs = task.inputs.iter().filter_map(|access| Some(access.envelope()?.rate * access.pitch as f64));
    inputs.fold(task.token as f64, f64::max) * size_of::<f32>() as f64
}

/// The fewest ticks that make whole strips, and the block that suits the task by itself. It `is_self_contained` if no tick
/// that it reads or writes serves another tick too.
fn block(context: &Context, task: &Task, is_self_contained: bool) -> (u64, u64) {
    let (spes, bytes) = (task.spes.len().max(1) as u64, bytes_per_tick(task));
    let (unit, strips) = match task.stage().map(|stage| &stage.tiling) {
        Some(tiling) if tiling.serial => return (tiling.row_length() as u64, tiling.row_length() as u64),
        Some(tiling) if tiling.per_tick > 1 => {
            // Blocks that end on a whole vector keep every row aligned.
            let unit = (tiling.width() * tiling.row_length()).div_ceil(tiling.per_tick) as u64;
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
    let wanted = ((context.budget.min(LARGEST_BLOCK) / 3 * 2) as u64 * spes).min(LARGEST_BLOCK as u64 / 2);
    let mut units = ((wanted as f64 / (bytes * unit as f64)).round() as u64).max(1);
    let even = spes / num_integer::gcd(spes, strips);
    if units * strips < 8 * spes && (units.next_multiple_of(even) * unit) as f64 * bytes <= LARGEST_BLOCK as f64 {
        units = units.next_multiple_of(even);
    }
    let whole = units.next_multiple_of(spes);
    if is_self_contained && (whole * unit) as f64 * bytes <= (context.machine.l3 / WHOLE_TOKENS_SHARE_OF_L3) as f64 {
        units = whole;
    }
    let length = context.graph.counts[task.length.0].known();
    (unit, unit * length.map_or(units, |ticks| units.min(ticks.div_ceil(unit)).max(1)))
}
