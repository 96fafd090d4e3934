//! Fires a stage's steps on one group of rows after another.

use std::ops::Range;

use gedae_kernels::fft;
use gedae_kernels::line::State;
use gedae_kernels::transfer::{self, Slots};
use gedae_kernels::{Core, LANES, Level, Prefetch, Writable};
use gedae_primitives::ir::{Axis, Count};

use super::SystemMemory;
use super::bind::{BoundStage, Kernel};
use super::constants::words;
use super::line::Operands;
use super::mover::{Cursors, Mover};
use super::patches::Footprint;
use crate::schedule::{Access, Group, Groups, Limits, Place, Span, Stage, Task, Work};

/// System memory as one block may use it.
pub(crate) struct Memories<'a> {
    pub system: &'a SystemMemory<'a>,
    pub counts: &'a [Count],
    /// For each input of the task, the first tick that is not the block's to read.
    pub ends: &'a [u64],
    pub ticks: Range<u64>,
}

impl Memories<'_> {
    pub fn limits(&self, access: &Access, end: u64) -> Limits<'_> {
        let end = i64::try_from(end).unwrap_or(i64::MAX).saturating_mul(access.pitch);
        Limits { counts: self.counts, end, capacity: (self.system.len(access.buffer) as i64).max(1) }
    }
}

/// What an SPE keeps for one stage between blocks. It is written for each group, so it has cache lines to itself.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Workspace {
    /// The recurrences' state, for each group in the SPE's share if the stage is serial.
    state: Vec<State>,
    states_per_group: usize,
    /// The work that kernels counted in the last group, over which the next one's prefetches are spread.
    work: usize,
    cursors: Cursors,
    /// For the group that is being prefetched.
    cursors_ahead: Cursors,
}

impl Workspace {
    /// `groups` gives how many the SPE has in a block.
    pub fn new(task: &Task, stage: &Stage, bound: &BoundStage, groups: impl FnOnce() -> usize) -> Self {
        let states = stage.code.steps.iter().zip(&bound.kernels).map(|(step, kernel)| match (&step.work, kernel) {
            (Work::Line { output, .. }, Kernel::Line(kernel)) => kernel.states() * output.parts,
            _ => 0,
        });
        let states_per_group = states.sum();
        let state = vec![State::default(); states_per_group * if stage.tiling.serial { groups() } else { 1 }];
        let cursors = || Cursors::new(task.inputs.len());
        Self { state, states_per_group, work: 0, cursors: cursors(), cursors_ahead: cursors() }
    }

    pub fn restart(&mut self) {
        self.state.fill(State::default());
    }
}

/// Hears of each step as it ends.
pub(crate) trait Observer {
    fn step_done(&mut self, step: usize, group: &Group);
    /// Whether to give up the rest of the share.
    fn stopped(&self) -> bool;
}

/// One SPE at work on one block of a stage.
pub(crate) struct Firer<'a> {
    pub stage: &'a Stage,
    pub bound: &'a BoundStage,
    pub memories: &'a Memories<'a>,
    pub level: Level,
}

impl Firer<'_> {
    /// Fires `groups`, and as they run out prefetches for the `later` ones of the next block.
    pub fn share(
        &self,
        [mut groups, mut later]: [Groups; 2],
        (arena, prefetch): (&mut [f32], &mut Prefetch),
        workspace: &mut Workspace,
        observer: &mut impl Observer,
    ) {
        let (steps, depth) = (&self.stage.code.steps, self.stage.buffers.saturating_sub(1));
        let overwritten = steps.last().and_then(|step| step.work.put()).filter(|_| depth > 0);
        let (cursors, cursors_ahead) = (&mut workspace.cursors, &mut workspace.cursors_ahead);
        cursors.forget();
        cursors_ahead.forget();
        let mut upcoming = groups.clone();
        (&mut upcoming).chain(&mut later).take(depth).for_each(drop);
        for position in 0.. {
            let Some(group) = groups.step().filter(|_| !observer.stopped()) else { break };
            let mut mover = Mover { firer: self, group, cursors };
            prefetch.clear();
            overwritten.inspect(|place| mover.prefetch_output(place, prefetch));
            if depth > 0
                && let Some(group) = upcoming.step().or_else(|| later.step())
            {
                let mut ahead = Mover { firer: self, group, cursors: cursors_ahead };
                steps.iter().flat_map(|step| step.work.gets()).for_each(|get| ahead.prefetch_input(get, prefetch));
            }
            prefetch.start(workspace.work);

            let first = if self.stage.tiling.serial { position * workspace.states_per_group } else { 0 };
            let mut state = &mut workspace.state[first..][..workspace.states_per_group];
            if !self.stage.tiling.serial {
                state.fill(State::default());
            }
            for step in 0..self.bound.kernels.len() {
                self.step(step, (arena, prefetch), &mut state, &mut mover);
                observer.step_done(step, group);
            }
            workspace.work = prefetch.clear();
        }
        if self.stage.streaming {
            gedae_kernels::finish_streaming();
        }
    }

    fn footprint(&self, group: &Group, span: Span) -> Footprint {
        Footprint::new(&self.stage.tiling, group, span)
    }

    pub(super) fn slots<'p>(&self, place: &'p Place, elements: Range<usize>) -> Slots<'p> {
        Slots { base: self.bound.bases[place.local.0], slots: &place.order[elements] }
    }

    fn all_slots<'p>(&self, place: &'p Place) -> Slots<'p> {
        self.slots(place, 0..place.order.len())
    }

    fn step(
        &self,
        step: usize,
        (arena, prefetch): (&mut [f32], &mut Prefetch),
        state: &mut &mut [State],
        mover: &mut Mover,
    ) {
        let (work, kernel, group) = (&self.stage.code.steps[step].work, &self.bound.kernels[step], mover.group);
        if let (Work::Line { inputs, output, spans, scratch, .. }, Kernel::Line(kernel)) = (work, kernel) {
            let (bases, line) = (&self.bound.bases, self.stage.tiling.line);
            let first = group.origin[line.0] as u64;
            let left = if line == Axis::TIME { (self.memories.ticks.end - first) as usize } else { usize::MAX };
            let state = state.split_off_mut(..kernel.states() * output.parts).expect("each recurrence was counted");
            let scratch = scratch.map_or(0, |local| bases[local.0]);
            let (lanes, footprint) = (self.stage.tiling.lanes, self.footprint(group, spans[1]));
            let points = if lanes == fft::Lanes::Along { self.stage.tiling.row_length() } else { output.order.len() };
            let (rows, count) = (group.rows, left.min(points));
            let operands = Operands { bases, inputs, output, scratch, rows, lanes, footprint, first, count, state };
            return kernel.fire(self.level, arena, prefetch, operands);
        }
        let core = &mut Core { level: self.level, local: arena.into(), prefetch };
        match (work, kernel) {
            (Work::Get(get), _) => mover.get(core, get, 0),
            (Work::Put(place), _) => mover.put(core, place, 0),
            (Work::Copy { from, to }, _) => {
                transfer::rearrange(core, self.all_slots(from), self.all_slots(to), to.parts)
            }
            (Work::Index { to, axis, span, further }, _) => {
                let footprint = self.footprint(group, *span);
                for lane in 0..LANES {
                    for (word, bits) in
                        words((footprint.index(lane, 0)[axis.0] + further) as f64).into_iter().enumerate()
                    {
                        core.local.set(self.bound.bases[to.0] + 2 * lane + word, bits);
                    }
                }
            }
            (Work::Mask { place, span, bound }, _) => {
                self.mask(core.local, place, self.footprint(group, *span), bound.value(self.memories.counts))
            }
            (Work::Map(map), Kernel::Map(kernel)) => kernel.fire(core, map, mover),
            (Work::Transform(transform), Kernel::Transform(kernel)) => kernel.fire(core, transform, mover),
            _ => unreachable!("each step is bound to a kernel of its own kind"),
        }
    }

    /// Zeroes what lies outside `0..extent` along the line. Only the first and last rows of a stream have any.
    fn mask(&self, local: Writable, place: &Place, footprint: Footprint, extent: i64) {
        let (base, count) = (self.bound.bases[place.local.0], place.order.len() as i64);
        for lane in 0..footprint.lanes {
            let first = footprint.index(lane, 0)[self.stage.tiling.line.0];
            let outside = (0..(-first).min(count)).chain((extent - first).max(0)..count);
            for slot in outside.map(|element| place.order[element as usize] as usize) {
                (0..place.parts).for_each(|part| local.set(base + (slot * place.parts + part) * LANES + lane, 0.0));
            }
        }
    }
}
