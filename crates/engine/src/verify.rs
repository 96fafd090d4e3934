//! Checks a plan from its own data, sharing no logic with the planner.

use gedae_kernels::LANES;
use gedae_primitives::ir::{Axis, Count, Shape};

use crate::Graph;
use crate::schedule::{
    Code, Layout, Map, Phase, Place, Rounds, Schedule, Stage, Storage, Task, TaskId, Transform, Work,
};

/// How much of a phase is walked, in steps of one task. A deadlock that comes later still ends the run with an error.
const WALK: usize = 1 << 13;

/// What is wrong with the plan, if anything.
pub fn verify(graph: &Graph, plan: &Schedule) -> Result<(), String> {
    for phase in &plan.phases {
        for (index, task) in phase.tasks.iter().enumerate() {
            check_task(plan, phase, TaskId(index)).map_err(|fault| format!("in {}, {fault}", task.name))?;
        }
        check_progress(graph, phase)?;
    }
    Ok(())
}

fn ensure(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

fn check_task(plan: &Schedule, phase: &Phase, id: TaskId) -> Result<(), String> {
    let task = &phase.tasks[id.0];
    ensure(
        task.granule > 0 && task.block > 0 && task.block.is_multiple_of(task.granule),
        "blocks are not whole granules",
    )?;
    ensure(
        task.spes.is_sorted_by(|a, b| a < b) && task.spes.iter().all(|spe| *spe < plan.spes),
        "the SPEs do not exist",
    )?;
    for access in &task.inputs {
        let buffer = phase.buffers.get(access.buffer.0).ok_or("an input does not exist")?;
        ensure(
            buffer.producer.is_some() || !matches!(buffer.storage, Storage::Ring { .. }),
            "nothing writes an input",
        )?;
        ensure(
            access.pitch == buffer.layout.pitch() as i64 && access.packing == buffer.layout.packing,
            "an input is misread",
        )?;
    }
    let output = task.output.map(|buffer| &phase.buffers[buffer.0]);
    ensure(output.is_none_or(|buffer| buffer.producer == Some(id)), "another task writes the output")?;
    let Some(stage) = task.stage() else { return Ok(()) };
    ensure(!task.spes.is_empty() && task.output == Some(stage.put.buffer), "the stage has no SPE or no output")?;
    let layout = &phase.buffers[stage.put.buffer.0].layout;
    check_layout(layout, stage.tiling.shape)?;
    let has_no_gaps = layout.pitch() == stage.tiling.per_tick * layout.packing.parts();
    ensure(stage.tiling.per_tick == 1 || has_no_gaps, "a flat run of elements does not match the output's tokens")?;
    check_cover(task, stage)?;
    check_local_store(&stage.code, task.inputs.len())
}

/// No two elements of a token share an address.
fn check_layout(layout: &Layout, shape: Shape) -> Result<(), String> {
    let runs = |axis: Axis| if layout.blocked == Some(axis) { shape[axis].div_ceil(LANES) } else { shape[axis] };
    let mut axes: Vec<_> =
        Axis::of_token().map(|axis| (layout.strides[axis.0], runs(axis))).filter(|axis| axis.1 > 1).collect();
    axes.sort_unstable();
    let mut covered = layout.packing.parts() * if layout.blocked.is_some() { LANES } else { 1 };
    for (stride, count) in axes.into_iter().chain([(layout.pitch(), 1)]) {
        ensure(stride >= covered, "elements of the output overlap")?;
        covered += stride * (count - 1);
    }
    Ok(())
}

/// The strips of a block write each of its rows once.
fn check_cover(task: &Task, stage: &Stage) -> Result<(), String> {
    let tiling = &stage.tiling;
    ensure(tiling.rows > 0 && tiling.row_length() > 0, "strips are empty")?;
    ensure(
        tiling.line != Axis::TIME || (tiling.row_length() as u64).is_multiple_of(task.granule),
        "rows are not whole granules",
    )?;
    let ticks = task.block.min((2 * LANES * tiling.pace(Axis::TIME)).div_ceil(tiling.per_tick) as u64);
    let extent = |axis: Axis| if axis == Axis::TIME { ticks as usize * tiling.per_tick } else { tiling.shape[axis] };
    let rows: usize = Axis::all().map(|axis| extent(axis).div_ceil(tiling.pace(axis))).product();
    if rows > 64 * WALK {
        return Ok(());
    }
    let mut written = vec![false; rows];
    for strip in 0..tiling.strips(ticks) {
        for group in tiling.groups(0..ticks, strip..strip + 1) {
            for lane in 0..group.rows {
                let row = Axis::all().try_fold(0, |row, axis| {
                    let index = group.origin[axis.0] as usize / tiling.pace(axis)
                        + if axis == tiling.lane_axis { lane } else { 0 };
                    let count = extent(axis).div_ceil(tiling.pace(axis));
                    (index < count).then_some(row * count + index)
                });
                let row = row.ok_or("a strip reaches outside the output")?;
                ensure(!std::mem::replace(&mut written[row], true), "a row is written twice")?;
            }
        }
    }
    ensure(!written.contains(&false), "a row is never written")
}

/// Rows lie inside their buffers, and buffers that are live together lie apart, inside the arena.
fn check_local_store(code: &Code, inputs: usize) -> Result<(), String> {
    let inside = |place: &Place| {
        let slots = place.order.iter().filter(|slot| **slot != Place::ZERO).map(|slot| *slot as usize + 1).max();
        ensure(slots.unwrap_or(0) * place.parts * LANES <= code.locals[place.local.0].size, "a row overruns its buffer")
    };
    let mut lives = vec![(usize::MAX, 0); code.locals.len()];
    for (position, step) in code.steps.iter().enumerate() {
        for local in step.work.locals() {
            lives[local.0] = (lives[local.0].0.min(position), position);
        }
        for get in step.work.gets() {
            ensure(get.input < inputs, "a get has no input")?;
            inside(&get.place)?;
        }
        step.work.put().map(inside).transpose()?;
        match &step.work {
            Work::Mask { place, .. } => inside(place)?,
            Work::Copy { from, to } => inside(from).and(inside(to))?,
            Work::Line { inputs, output, .. } => inputs.iter().chain([output]).try_for_each(inside)?,
            Work::Transform(Transform { layout, local, .. }) => {
                ensure(
                    layout.slot_count() * 2 * LANES <= code.locals[local.0].size,
                    "a transform overruns its buffer",
                )?;
            }
            Work::Map(Map { each, count, .. }) => {
                for operand in each.iter().flat_map(|instruction| instruction.inputs.iter().chain(&instruction.outputs))
                {
                    let count = if operand.temporary { gedae_kernels::map::TILE.min(*count) } else { *count };
                    let last = operand.offset + operand.step * count.saturating_sub(1);
                    ensure(last < code.locals[operand.local.0].size, "an operand overruns its buffer")?;
                }
            }
            Work::Get(_) | Work::Put(_) | Work::Index { .. } => {}
        }
    }
    ensure(code.steps.last().is_some_and(|step| step.work.put().is_some()), "nothing is put")?;
    let used: Vec<_> =
        code.locals.iter().zip(lives).filter(|(local, life)| local.size > 0 && life.0 != usize::MAX).collect();
    for (index, (local, life)) in used.iter().enumerate() {
        let room = if local.resident.is_some() { code.resident } else { code.scratch };
        ensure(
            local.offset.is_multiple_of(LANES) && local.offset + local.size <= room,
            "a buffer lies outside the arena",
        )?;
        for (other, other_life) in
            used[..index].iter().filter(|(other, _)| other.resident.is_some() == local.resident.is_some())
        {
            let together = local.resident.is_some() || life.0 <= other_life.1 && other_life.0 <= life.1;
            let apart = local.offset + local.size <= other.offset || other.offset + other.size <= local.offset;
            ensure(apart || !together, "live buffers overlap")?;
        }
    }
    Ok(())
}

/// Walks the first rounds: each has a block to run until every sink is done.
fn check_progress(graph: &Graph, phase: &Phase) -> Result<(), String> {
    let counts: Vec<_> =
        graph.counts.iter().map(|count| if count.complete { *count } else { Count::ENDLESS }).collect();
    let mut rounds = Rounds::new(phase);
    for _ in 0..(WALK / phase.tasks.len().max(1)).max(16) {
        rounds.advance(&counts, false);
        if rounds.firings().is_empty() {
            return ensure(rounds.is_over(), "its rings are too small for it to finish");
        }
    }
    Ok(())
}
