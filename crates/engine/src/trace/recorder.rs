//! One SPE's share of a trace, in memory that is allocated before the run.

use std::ops::Range;

use super::{Event, Total};

/// It has cache lines to itself, since its SPE writes it at every event while its neighbour in a list does the same.
#[derive(Debug)]
#[repr(align(128))]
pub struct Recorder {
    spe: u32,
    capacity: usize,
    pub(super) events: Vec<Event>,
    pub(super) totals: Vec<Total>,
    pub(super) full_at_ns: Option<u64>,
    pub(super) last_end_ns: Option<u64>,
}

impl Recorder {
    /// The events that a trace keeps, over all its SPEs: 40 MiB.
    pub const EVENTS: usize = 1 << 20;

    /// Keeps totals for `steps` steps, and the first `capacity` events.
    pub fn new(spe: usize, steps: usize, capacity: usize) -> Self {
        // Writing the buffer now keeps its page faults out of the run.
        let mut events = vec![Event { spe: u32::MAX, step: 0, strip: 0, start_ns: 0, end_ns: 0, bytes: 0 }; capacity];
        std::hint::black_box(&mut events).clear();
        // The spare room keeps the next allocation, which may be another SPE's totals, off their last line.
        let mut totals = Vec::with_capacity(steps + align_of::<Self>() / size_of::<Total>());
        totals.resize(steps, Total::default());
        Self { spe: spe as u32, capacity, events, totals, full_at_ns: None, last_end_ns: None }
    }

    /// How many events it keeps.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Forgets all that it has recorded.
    pub fn clear(&mut self) {
        self.events.clear();
        self.totals.fill(Total::default());
        (self.full_at_ns, self.last_end_ns) = (None, None);
    }

    /// Time that no event covers counts as scheduling overhead.
    #[inline]
    pub fn record(&mut self, step: usize, strip: u64, ns: Range<u64>, bytes: u64) {
        self.totals[step].overhead_ns += ns.start.saturating_sub(self.last_end_ns.unwrap_or(ns.start));
        self.last_end_ns = Some(ns.end);
        self.record_overlapped(step, strip, ns, bytes);
    }

    /// Records a transfer that went on while the SPE did other things.
    #[inline]
    pub fn record_overlapped(&mut self, step: usize, strip: u64, ns: Range<u64>, bytes: u64) {
        let total = &mut self.totals[step];
        total.count += 1;
        total.ns += ns.end - ns.start;
        total.bytes += bytes;
        if self.events.len() < self.capacity {
            let step = step as u32;
            self.events.push(Event { spe: self.spe, step, strip, start_ns: ns.start, end_ns: ns.end, bytes });
        } else {
            self.full_at_ns = Some(self.full_at_ns.map_or(ns.start, |full| full.min(ns.start)));
        }
    }
}
