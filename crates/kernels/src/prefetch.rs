//! The host's stand-in for DMA: the next strip's memory is requested a few lines at a time while this one is computed.

use crate::processor;

const CACHE_LINE: usize = 64;
/// Pairs of cache lines that are requested together.
const BURST: usize = 8;
/// Work is a fixed-point count of elements with this many fractional bits.
const FRACTION: u32 = 8;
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
    to_write: bool,
}

/// Memory that kernels request as they go.
///
/// Requests that come all at once stall the core when its miss queue fills, so they are spread evenly over the work
/// that the previous strip turned out to have.
#[derive(Debug)]
pub struct Prefetch {
    /// The work done since [`Prefetch::start`], and that at which the next burst is due.
    work: usize,
    due: usize,
    interval: usize,
    current: Run,
    runs: Vec<Run>,
    next: usize,
}

impl Default for Prefetch {
    fn default() -> Self {
        let runs = Vec::with_capacity(MOST_RUNS);
        Self { work: 0, due: usize::MAX, interval: 0, current: Run::default(), runs, next: 0 }
    }
}

impl Prefetch {
    /// Forgets what was to be requested, and returns the work done since [`Prefetch::start`].
    pub fn clear(&mut self) -> usize {
        self.runs.clear();
        self.due = usize::MAX;
        std::mem::take(&mut self.work)
    }

    /// Adds `count` pieces that are `step` bytes apart, each of one or two `lines`.
    pub(crate) fn add(&mut self, address: usize, lines: usize, step: isize, count: usize, to_write: bool) {
        let (second, step) = if lines == 2 { (CACHE_LINE as isize, step) } else { (step, 2 * step) };
        if count > 0 && self.runs.len() < MOST_RUNS {
            self.runs.push(Run { address, second, step, bursts: (count * lines).div_ceil(2 * BURST), to_write });
        }
    }

    /// Spreads the requests over `work`, as [`Prefetch::clear`] measured it.
    pub fn start(&mut self, work: usize) {
        if let Some(first) = self.runs.first() {
            // The last requests need time to arrive.
            self.interval = (work - work / 8) / self.runs.iter().map(|run| run.bursts).sum::<usize>();
            (self.current, self.next, self.due) = (*first, 1, 0);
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
        self.work += elements << FRACTION;
        while self.work >= self.due {
            let Run { mut address, second, step, bursts, to_write } = self.current;
            for _ in 0..BURST {
                processor::prefetch(address, to_write);
                processor::prefetch(address.wrapping_add_signed(second), to_write);
                address = address.wrapping_add_signed(step);
            }
            (self.current.address, self.current.bursts) = (address, bursts - 1);
            self.due += self.interval;
            if bursts == 1 {
                match self.runs.get(self.next) {
                    Some(run) => (self.current, self.next) = (*run, self.next + 1),
                    None => self.due = usize::MAX,
                }
            }
        }
    }
}
