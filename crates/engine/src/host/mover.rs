//! A group's traffic with system memory: its gets and its put, and the prefetches for them.

use std::ops::Range;

use gedae_kernels::fft::{LegStarts, Legs};
use gedae_kernels::map::{Port, Ports};
use gedae_kernels::transfer::{self, Outlet, Patch};
use gedae_kernels::{Core, LANES, Memory, Prefetch, Readable};

use super::Firer;
use super::cursor::{Cursor, Movement};
use crate::schedule::{Group, Map, Place, Span, Transfer, Transform};

/// The cursors for each of a stage's inputs, and for its put. Full groups have one, and the short groups that end each run
/// of them another.
#[derive(Default)]
pub(super) struct Cursors {
    inputs: Vec<[Cursor; 2]>,
    put: [Cursor; 2],
}

impl Cursors {
    pub fn new(inputs: usize) -> Self {
        let pair = || [Cursor::new(), Cursor::new()];
        Self { inputs: (0..inputs).map(|_| pair()).collect(), put: pair() }
    }

    /// Call this for each new block.
    pub fn forget(&mut self) {
        self.inputs.iter_mut().chain([&mut self.put]).flatten().for_each(Cursor::forget);
    }
}

pub(super) struct Mover<'a> {
    pub firer: &'a Firer<'a>,
    pub group: &'a Group,
    pub cursors: &'a mut Cursors,
}

impl<'a> Mover<'a> {
    #[inline(always)]
    fn cursor(&self) -> usize {
        usize::from(self.group.rows < self.firer.stage.tiling.width())
    }

    #[inline(always)]
    fn input_patches(&mut self, get: &Transfer, mut visit: impl FnMut(Memory<'a, false>, &Patch, Range<usize>)) {
        let Firer { stage, bound, memories, .. } = self.firer;
        let access = &bound.inputs[get.input];
        let movement = || {
            let limits = memories.limits(access, memories.ends[get.input]);
            Movement { access, limits, span: get.span, elements: get.place.order.len(), end: memories.ticks.end }
        };
        let memory = memories.system.readable(access.buffer);
        let visit = |patch: &Patch, elements| visit(memory, patch, elements);
        let cursor = self.cursor();
        self.cursors.inputs[get.input][cursor].patches(&stage.tiling, movement, self.group, visit);
    }

    #[inline(always)]
    fn output_patches(&mut self, place: &Place, mut visit: impl FnMut(Memory<'a, true>, &Patch, Range<usize>)) {
        let Firer { stage, bound, memories, .. } = self.firer;
        let movement = || {
            let limits = memories.limits(&bound.put, memories.ticks.end);
            Movement {
                access: &bound.put,
                limits,
                span: Span::SAME,
                elements: place.order.len(),
                end: memories.ticks.end,
            }
        };
        let memory = memories.system.writable(bound.put.buffer);
        let visit = |patch: &Patch, elements| visit(memory, patch, elements);
        let cursor = self.cursor();
        self.cursors.put[cursor].patches(&stage.tiling, movement, self.group, visit);
    }

    pub fn prefetch_input(&mut self, get: &Transfer, prefetch: &mut Prefetch) {
        self.input_patches(get, |memory, patch, elements| patch.prefetch(memory, elements.len(), prefetch));
    }

    /// A line that is stored through the caches is read first.
    pub fn prefetch_output(&mut self, place: &Place, prefetch: &mut Prefetch) {
        let streaming = self.firer.stage.streaming;
        self.output_patches(place, |memory, patch, elements| {
            if !(streaming && patch.fills_lines(memory, elements.len())) {
                patch.prefetch(memory, elements.len(), prefetch);
            }
        });
    }

    /// Gets all but the first `done` elements, which must have been in a port.
    pub fn get(&mut self, core: &mut Core, get: &Transfer, done: usize) {
        let firer = self.firer;
        self.input_patches(get, |memory, patch, elements| {
            if let Some((patch, elements)) = beyond(done, patch, elements) {
                transfer::get(core, memory, &patch, firer.slots(&get.place, elements));
            }
        });
    }

    /// Puts all but the first `done` elements, which must have been in a port.
    pub fn put(&mut self, core: &mut Core, place: &Place, done: usize) {
        let firer = self.firer;
        self.output_patches(place, |memory, patch, elements| {
            if let Some((patch, elements)) = beyond(done, patch, elements) {
                transfer::put(core, firer.slots(place, elements), memory, &patch, firer.stage.streaming);
            }
        });
    }

    /// Opens ports for a map's gets and put, and returns how many of its first elements they all reach.
    #[inline]
    pub fn open(&mut self, ports: &mut Ports<'a>, map: &Map, puts_in_order: bool) -> usize {
        let mut reached = map.count;
        for (get, port) in map.gets.iter().zip(&mut ports.inputs) {
            self.input_patches(get, |memory, patch, elements| {
                if elements.start == 0 {
                    *port = Port::new(memory, patch, elements.end);
                    reached = if port.is_some() { reached.min(elements.end) } else { 0 };
                }
            });
        }
        let Some(place) = &map.put else { return reached };
        self.output_patches(place, |memory, patch, elements| {
            if elements.start == 0 {
                ports.output = Port::new(memory, patch, elements.end);
                let is_whole = elements.end == place.order.len();
                reached = match ports.output {
                    Some(_) if is_whole && reached == map.count => reached,
                    Some(_) if puts_in_order => reached.min(elements.end),
                    _ => 0,
                };
            }
        });
        reached
    }

    /// An outlet for the put, if one reaches all of it.
    #[inline]
    pub fn outlet(&mut self, place: &Place) -> Option<Outlet<'a>> {
        let (mut outlet, streaming) = (None, self.firer.stage.streaming);
        self.output_patches(place, |memory, patch, elements| {
            if elements.len() == place.order.len() {
                outlet = Outlet::new(memory, patch, elements.len(), streaming);
            }
        });
        outlet
    }

    /// A transform's input in system memory, if its first pass can read it there. If not, this gets it.
    #[inline]
    pub fn find_legs<'l>(
        &mut self,
        core: &mut Core,
        room: &'l mut Option<[(Readable<'a>, usize); LANES]>,
        transform: &Transform,
        length: usize,
    ) -> Option<Legs<'l>> {
        let (mut form, mut whole, mut found, mut usable) = (None, None, 0, true);
        for get in &transform.gets {
            self.input_patches(get, |memory, patch, elements| {
                usable &= *form.get_or_insert((patch.step, patch.packing)) == (patch.step, patch.packing);
                usable &= patch.lanes_adjoin();
                if transform.gets.len() == 1 && elements.len() == get.place.order.len() {
                    whole = Some(LegStarts::From(memory, patch.start(0)));
                    return;
                }
                usable &= elements.len().is_multiple_of(length);
                for element in (0..elements.len()).step_by(length).filter(|_| usable) {
                    let start = (memory, patch.start(0).wrapping_add_signed(element as isize * patch.step));
                    room.get_or_insert([start; LANES])[found] = start;
                    found += 1;
                }
            });
        }
        if !usable {
            transform.gets.iter().for_each(|get| self.get(core, get, 0));
            return None;
        }
        let (step, packing) = form?;
        Some(Legs { starts: whole.or(room.as_ref().map(LegStarts::Each))?, step, packing })
    }
}

/// What a patch has from element `first` on, if anything.
#[inline(always)]
fn beyond<'p>(first: usize, patch: &Patch<'p>, elements: Range<usize>) -> Option<(Patch<'p>, Range<usize>)> {
    let start = elements.start.max(first);
    (start < elements.end).then(|| (patch.skip(start - elements.start), start..elements.end))
}
