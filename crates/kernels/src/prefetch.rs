//! The host's stand-in for DMA: the next strip's memory is requested a few lines at a time while this one is computed.

use crate::processor;

const CACHE_LINE: usize = 64;
/// Cache lines that are requested together. More would take up all of a core's places for misses.
const BURST: usize = 8;
/// Work is a fixed-point count of elements with this many fractional bits.
const FRACTION: u32 = 8;
/// More work than any strip has.
const NEVER: isize = isize::MAX / 2;
/// More rows than this are not prefetched.
const MOST_RUNS: usize = 512;

/// Evenly spaced pairs of cache lines.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    address: usize,
    /// From the first line of a pair to the second, and to the next pair.
    second: isize,
    step: isize,
    bursts: usize,
}

/// Lines that are all to be read, or all to be written.
#[derive(Debug)]
#[repr(C)]
struct Queue {
    current: Run,
    /// The runs that follow it.
    next: usize,
    end: usize,
    bursts: usize,
    /// Not on the heap, where the first might share a cache line with what another thread uses.
    runs: [Run; MOST_RUNS],
}

impl Queue {
    fn new() -> Self {
        Self { current: Run::default(), next: 0, end: 0, bursts: 0, runs: [Run::default(); MOST_RUNS] }
    }

    #[inline]
    fn clear(&mut self) {
        (self.current.bursts, self.next, self.end, self.bursts) = (0, 0, 0, 0);
    }

    /// Goes on to the next run if the current one is done.
    #[inline(always)]
    fn move_on(&mut self) {
        if self.current.bursts == 0 && self.next < self.end {
            (self.current, self.next) = (self.runs[self.next % MOST_RUNS], self.next + 1);
        }
    }

    /// Requests the next lines, if there are any.
    #[inline(always)]
    fn burst(&mut self, to_write: bool) {
        let Run { address, second, step, bursts: bursts @ 1.. } = &mut self.current else { return };
        for _ in 0..BURST / 2 {
            processor::prefetch(*address, to_write);
            processor::prefetch(address.wrapping_add_signed(*second), to_write);
            *address = address.wrapping_add_signed(*step);
        }
        *bursts -= 1;
        self.move_on();
    }
}

/// Memory that kernels request as they go.
///
/// Requests that come all at once stall the core when its miss queue fills, so they are spread evenly over the work
/// that the previous strip turned out to have. Reads and writes go side by side, since the lines of one often come from
/// much further away than those of the other.
#[derive(Debug)]
pub struct Prefetch {
    /// The work until the next burst, and between bursts.
    left: isize,
    interval: isize,
    /// The work at which the last burst is due, counted from [`Prefetch::clear`], and the bursts that are still to come.
    last_due: isize,
    bursts: isize,
    reads: Queue,
    writes: Queue,
}

impl Default for Prefetch {
    fn default() -> Self {
        Self { left: NEVER, interval: 0, last_due: 0, bursts: 0, reads: Queue::new(), writes: Queue::new() }
    }
}

impl Prefetch {
    /// Forgets what was to be requested, and returns the work done since the last call.
    #[inline]
    pub fn clear(&mut self) -> usize {
        self.reads.clear();
        self.writes.clear();
        let next_due = self.last_due + if self.bursts > 0 { (1 - self.bursts) * self.interval } else { NEVER };
        let work = next_due - self.left;
        (self.left, self.last_due, self.bursts) = (NEVER, 0, 0);
        work as usize
    }

    /// Adds `count` pieces that are `step` bytes apart, each of one or two `lines`.
    #[inline]
    pub(crate) fn add(&mut self, address: usize, lines: usize, step: isize, count: usize, to_write: bool) {
        let (second, step) = if lines == 2 { (CACHE_LINE as isize, step) } else { (step, 2 * step) };
        let (queue, bursts) =
            (if to_write { &mut self.writes } else { &mut self.reads }, (count * lines).div_ceil(BURST));
        // Neighbouring views of one buffer, such as the terms of a short sum, want the same lines.
        let repeats =
            |last: &Run| last.address.abs_diff(address) < CACHE_LINE && (last.step, last.bursts) == (step, bursts);
        if count > 0 && queue.end < MOST_RUNS && !queue.runs[..queue.end].last().is_some_and(repeats) {
            queue.runs[queue.end] = Run { address, second, step, bursts };
            (queue.end, queue.bursts) = (queue.end + 1, queue.bursts + bursts);
        }
    }

    /// Spreads the requests over `work`, as [`Prefetch::clear`] measured it.
    #[inline]
    pub fn start(&mut self, work: usize) {
        let bursts = self.reads.bursts.max(self.writes.bursts);
        // The last requests need time to arrive.
        if let Some(interval) = (work - work / 8).checked_div(bursts) {
            (self.left, self.interval, self.bursts) = (0, interval as isize, bursts as isize);
            self.last_due = (self.bursts - 1) * self.interval;
            self.reads.move_on();
            self.writes.move_on();
        }
    }

    /// For a loop whose every turn is only a copy or so: [`Prefetch::advance`] on every eighth `turn`.
    #[inline(always)]
    pub(crate) fn every(&mut self, turn: usize) {
        if turn.is_multiple_of(8) {
            self.advance(4);
        }
    }

    /// Notes that a kernel has handled `elements`, and issues the requests that are due.
    #[inline(always)]
    pub(crate) fn advance(&mut self, elements: usize) {
        self.left -= (elements << FRACTION) as isize;
        while self.left < 0 {
            // It is not rare, but the kernel's loop has the better claim to the registers.
            std::hint::cold_path();
            self.reads.burst(false);
            self.writes.burst(true);
            self.bursts -= 1;
            self.left += if self.bursts > 0 { self.interval } else { NEVER };
        }
    }
}
