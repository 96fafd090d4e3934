//! Fires a stage's steps on one group of rows after another.

use std::ops::Range;

use gedae_kernels::fft::{self, Legs};
use gedae_kernels::line::{Channels, State};
use gedae_kernels::transfer::{self, Patch, Slots};
use gedae_kernels::{Core, LANES, Level, Prefetch, Writable, map};
use gedae_primitives::ir::{Axis, Count};

use super::SystemMemory;
use super::bind::{BoundStage, Kernel};
use super::constants::words;
use super::line::Operands;
use super::patches::{Cursor, Footprint, Movement};
use crate::schedule::{Access, Group, Limits, Place, Span, Stage, Task, Transfer, Transform, Work};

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

/// What an SPE keeps for one stage between blocks.
#[derive(Default)]
pub(crate) struct Workspace {
    /// The recurrences' state, for each group in the SPE's share if the stage is serial.
    state: Vec<State>,
    states_per_group: usize,
    /// The work that kernels counted in the last group, over which the next one's prefetches are spread.
    work: usize,
    /// One for each input, one for the put, and one for each input that a transform could not read in place.
    cursors: Vec<Cursor>,
    /// For the group that is being prefetched.
    cursors_ahead: Vec<Cursor>,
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
        let cursors = |per_input: usize| (0..=per_input * task.inputs.len()).map(|_| Cursor::new()).collect();
        Self { state, states_per_group, work: 0, cursors: cursors(2), cursors_ahead: cursors(1) }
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
        groups: impl Iterator<Item = Group> + Clone,
        later: impl Iterator<Item = Group>,
        (arena, prefetch): (&mut [f32], &mut Prefetch),
        workspace: &mut Workspace,
        observer: &mut impl Observer,
    ) {
        let depth = self.stage.buffers.saturating_sub(1);
        let (cursors, cursors_ahead) = (&mut workspace.cursors, &mut workspace.cursors_ahead);
        cursors.iter_mut().chain(cursors_ahead.iter_mut()).for_each(Cursor::forget);
        let mut upcoming = groups.clone().chain(later).skip(depth);
        for (position, group) in groups.enumerate() {
            if observer.stopped() {
                break;
            }
            prefetch.clear();
            if depth > 0 {
                self.list_prefetches(&group, upcoming.next(), cursors_ahead, prefetch);
            }
            prefetch.start(workspace.work);

            let first = if self.stage.tiling.serial { position * workspace.states_per_group } else { 0 };
            let mut state = &mut workspace.state[first..][..workspace.states_per_group];
            if !self.stage.tiling.serial {
                state.fill(State::default());
            }
            for step in 0..self.bound.kernels.len() {
                self.step(step, &group, (arena, prefetch), &mut state, cursors);
                observer.step_done(step, &group);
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

    fn slots<'p>(&self, place: &'p Place, elements: Range<usize>) -> Slots<'p> {
        Slots { base: self.bound.bases[place.local.0], slots: &place.order[elements] }
    }

    fn all_slots<'p>(&self, place: &'p Place) -> Slots<'p> {
        self.slots(place, 0..place.order.len())
    }

    #[inline]
    fn getting(&self, get: &Transfer) -> Movement<'_> {
        let access = &self.bound.inputs[get.input];
        let limits = self.memories.limits(access, self.memories.ends[get.input]);
        Movement { access, limits, span: get.span, elements: get.place.order.len() }
    }

    #[inline]
    fn putting(&self, place: &Place) -> Movement<'_> {
        let (access, elements) = (&self.bound.put, place.order.len());
        Movement { access, limits: self.memories.limits(access, self.memories.ticks.end), span: Span::SAME, elements }
    }

    /// Lists what will be needed first: the lines that this group's put overwrites, then a later group's input.
    fn list_prefetches(&self, group: &Group, later: Option<Group>, cursors: &mut [Cursor], prefetch: &mut Prefetch) {
        let (system, tiling, steps) = (self.memories.system, &self.stage.tiling, &self.stage.code.steps);
        if let (Some(Work::Put(place)), false) = (steps.last().map(|step| &step.work), self.stage.streaming) {
            let memory = system.writable(self.stage.put.buffer);
            let list = |patch: &Patch, elements: Range<usize>| patch.prefetch(memory, elements.len(), prefetch);
            cursors[self.bound.inputs.len()].patches(tiling, || self.putting(place), group, list);
        }
        let Some(later) = later else { return };
        for get in steps.iter().flat_map(|step| step.work.gets()) {
            let memory = system.readable(self.bound.inputs[get.input].buffer);
            let list = |patch: &Patch, elements: Range<usize>| patch.prefetch(memory, elements.len(), prefetch);
            cursors[get.input].patches(tiling, || self.getting(get), &later, list);
        }
    }

    fn step(
        &self,
        step: usize,
        group: &Group,
        (arena, prefetch): (&mut [f32], &mut Prefetch),
        state: &mut &mut [State],
        cursors: &mut [Cursor],
    ) {
        let (work, kernel) = (&self.stage.code.steps[step].work, &self.bound.kernels[step]);
        if let (Work::Line { inputs, output, scratch, .. }, Kernel::Line(kernel)) = (work, kernel) {
            let (bases, line) = (&self.bound.bases, self.stage.tiling.line);
            let first = group.origin[line.0] as u64;
            let left = if line == Axis::TIME { (self.memories.ticks.end - first) as usize } else { usize::MAX };
            let state = state.split_off_mut(..kernel.states() * output.parts).expect("each recurrence was counted");
            let scratch = scratch.map_or(0, |local| bases[local.0]);
            let (channels, points) = match self.stage.tiling.lanes {
                fft::Lanes::Across => (Channels::Across(group.rows), output.order.len()),
                fft::Lanes::Along => (Channels::Along, self.stage.tiling.row_length()),
            };
            let (rows, count) = (group.rows, left.min(points));
            let operands = Operands { bases, inputs, output, scratch, rows, channels, first, count, state };
            return kernel.fire(self.level, arena, prefetch, operands);
        }
        let core = &mut Core { level: self.level, local: arena.into(), prefetch };
        match (work, kernel) {
            (Work::Get(get), _) => self.get(core, get, group, &mut cursors[get.input]),
            (Work::Put(place), _) => self.put(core, place, group, &mut cursors[self.bound.inputs.len()]),
            (Work::Copy { from, to }, _) => {
                transfer::rearrange(core, self.all_slots(from), self.all_slots(to), to.parts)
            }
            (Work::Index { to, axis, span }, _) => {
                let footprint = self.footprint(group, *span);
                for lane in 0..LANES {
                    for (word, bits) in words(footprint.index(lane, 0)[axis.0] as f64).into_iter().enumerate() {
                        core.local.set(self.bound.bases[to.0] + 2 * lane + word, bits);
                    }
                }
            }
            (Work::Mask { place, span, bound }, _) => {
                self.mask(core.local, place, self.footprint(group, *span), bound.value(self.memories.counts))
            }
            (Work::Map { count, .. }, Kernel::Map { once, each }) => {
                if !once.is_empty() {
                    map::run(core, once, 1);
                }
                map::run(core, each, *count);
            }
            (Work::Transform(transform), Kernel::Transform { fft, window, spectrum, scale }) => {
                let mut legs = Legs::default();
                let legs = self.find_legs(core, &mut legs, transform, group, cursors).then_some(&legs);
                let kind = match spectrum {
                    Some(spectrum) => fft::Kind::Convolve(spectrum),
                    None if transform.inverse => fft::Kind::Inverse,
                    None => fft::Kind::Forward,
                };
                let work =
                    fft::Work { kind, window: window.as_ref(), scale: *scale, first_needed: transform.first_needed };
                fft.run(core, self.bound.bases[transform.local.0], legs, &work);
            }
            _ => unreachable!("each step is bound to a kernel of its own kind"),
        }
    }

    fn get(&self, core: &mut Core, get: &Transfer, group: &Group, cursor: &mut Cursor) {
        let memory = self.memories.system.readable(self.bound.inputs[get.input].buffer);
        let copy = |patch: &Patch, elements| transfer::get(core, memory, patch, self.slots(&get.place, elements));
        cursor.patches(&self.stage.tiling, || self.getting(get), group, copy);
    }

    fn put(&self, core: &mut Core, place: &Place, group: &Group, cursor: &mut Cursor) {
        let (memory, streaming) = (self.memories.system.writable(self.stage.put.buffer), self.stage.streaming);
        let copy = |patch: &Patch, elements| transfer::put(core, self.slots(place, elements), memory, patch, streaming);
        cursor.patches(&self.stage.tiling, || self.putting(place), group, copy);
    }

    /// Points `legs` at a transform's input in system memory, if its first pass can read it there. If not, gets it.
    fn find_legs<'m>(
        &'m self,
        core: &mut Core,
        legs: &mut Legs<'m>,
        transform: &Transform,
        group: &Group,
        cursors: &mut [Cursor],
    ) -> bool {
        let (length, mut found, mut usable) =
            (transform.layout.leg_length().unwrap_or(1), 0, !transform.gets.is_empty());
        for get in &transform.gets {
            let memory = self.memories.system.readable(self.bound.inputs[get.input].buffer);
            let note = |patch: &Patch, elements: Range<usize>| {
                let alike = found == 0 || (legs.step, legs.packing) == (patch.step, patch.packing);
                usable &= alike && patch.lanes_adjoin() && elements.len().is_multiple_of(length);
                (legs.step, legs.packing) = (patch.step, patch.packing);
                for element in (0..elements.len()).step_by(length).filter(|_| usable) {
                    legs.starts[found] = (memory, patch.start(0).wrapping_add_signed(element as isize * patch.step));
                    found += 1;
                }
            };
            cursors[get.input].patches(&self.stage.tiling, || self.getting(get), group, note);
        }
        for get in transform.gets.iter().filter(|_| !usable) {
            self.get(core, get, group, &mut cursors[self.bound.inputs.len() + 1 + get.input]);
        }
        usable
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
