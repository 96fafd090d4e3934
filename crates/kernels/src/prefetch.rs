//! The host's stand-in for DMA: the next strip's memory is requested a few lines at a time while this one is computed.

use crate::processor;

const CACHE_LINE: usize = 64;
/// Pairs of cache lines that are requested together.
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
    /// The runs that are left.
    next: usize,
    end: usize,
    bursts: usize,
    /// Not on the heap, where the first might share a cache line with what another thread uses.
    runs: [Run; MOST_RUNS],
}

impl Queue {
    fn new() -> Self {
        Self { next: 0, end: 0, bursts: 0, runs: [Run::default(); MOST_RUNS] }
    }

    #[inline]
    fn clear(&mut self) {
        (self.next, self.end, self.bursts) = (0, 0, 0);
    }

    /// Requests the next lines, and returns whether there were any.
    #[inline(always)]
    fn burst(&mut self, to_write: bool) -> bool {
        if self.next == self.end {
            return false;
        }
        let run = &mut self.runs[self.next % MOST_RUNS];
        let Run { mut address, second, step, bursts } = *run;
        for _ in 0..BURST {
            processor::prefetch(address, to_write);
            processor::prefetch(address.wrapping_add_signed(second), to_write);
            address = address.wrapping_add_signed(step);
        }
        (run.address, run.bursts) = (address, bursts - 1);
        self.next += usize::from(bursts == 1);
        true
    }
}

/// Memory that kernels request as they go.
///
/// Requests that come all at once stall the core when its miss queue fills, so they are spread evenly over the work
/// that the previous strip turned out to have. Reads and writes go side by side, since the lines of one often come from
/// much further away than those of the other.
#[derive(Debug)]
pub struct Prefetch {
    /// The work at which the next burst is due, counted from [`Prefetch::clear`], and how much of it is left.
    due: isize,
    left: isize,
    interval: isize,
    reads: Queue,
    writes: Queue,
}

impl Default for Prefetch {
    fn default() -> Self {
        Self { due: NEVER, left: NEVER, interval: 0, reads: Queue::new(), writes: Queue::new() }
    }
}

impl Prefetch {
    /// Forgets what was to be requested, and returns the work done since the last call.
    #[inline]
    pub fn clear(&mut self) -> usize {
        self.reads.clear();
        self.writes.clear();
        let work = self.due - self.left;
        (self.due, self.left) = (NEVER, NEVER);
        work as usize
    }

    /// Adds `count` pieces that are `step` bytes apart, each of one or two `lines`.
    #[inline]
    pub(crate) fn add(&mut self, address: usize, lines: usize, step: isize, count: usize, to_write: bool) {
        let (second, step) = if lines == 2 { (CACHE_LINE as isize, step) } else { (step, 2 * step) };
        let (queue, bursts) =
            (if to_write { &mut self.writes } else { &mut self.reads }, (count * lines).div_ceil(2 * BURST));
        if count > 0 && queue.end < MOST_RUNS {
            queue.runs[queue.end] = Run { address, second, step, bursts };
            (queue.end, queue.bursts) = (queue.end + 1, queue.bursts + bursts);
        }
    }

    /// Spreads the requests over `work`, as [`Prefetch::clear`] measured it.
    #[inline]
    pub fn start(&mut self, work: usize) {
        // The last requests need time to arrive.
        if let Some(interval) = (work - work / 8).checked_div(self.reads.bursts.max(self.writes.bursts)) {
            (self.interval, self.due, self.left) = (interval as isize, 0, 0);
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
            let any = self.reads.burst(false) | self.writes.burst(true);
            let more = if any { self.interval } else { NEVER };
            (self.due, self.left) = (self.due + more, self.left + more);
        }
    }
}
