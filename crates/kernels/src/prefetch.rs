//! The host's stand-in for DMA: the next strip's memory is requested a few lines at a time while this one is computed.

use crate::processor;

const CACHE_LINE: usize = 64;
/// One request covers a complex element.
const REQUEST: usize = 2 * CACHE_LINE;
/// The pace is a fixed-point number with this many fractional bits.
const FRACTION: u32 = 16;

/// A list of addresses that kernels work through as they go.
///
/// Requests that come in a burst stall the core once its miss queue is full, so they are spread evenly over the work
/// that the previous strip turned out to have.
#[derive(Debug)]
pub struct Prefetch {
    requests: Vec<usize>,
    issued: usize,
    /// Elements handled since [`Prefetch::start`].
    work: usize,
    /// Requests per element.
    pace: usize,
}

impl Prefetch {
    /// Room for requests that cover `bytes`; any more are dropped.
    pub fn with_capacity(bytes: usize) -> Self {
        Self { requests: Vec::with_capacity(bytes / REQUEST), issued: 0, work: 0, pace: 0 }
    }

    /// Forgets the list, and returns the work done since [`Prefetch::start`].
    pub fn clear(&mut self) -> usize {
        self.requests.clear();
        self.issued = 0;
        std::mem::take(&mut self.work)
    }

    /// Adds `count` pieces of `bytes` each, `step` bytes apart.
    pub fn add(&mut self, address: usize, bytes: usize, step: isize, count: usize) {
        let (bytes, count) = if step == bytes as isize { (bytes * count, 1) } else { (bytes, count) };
        let room = self.requests.capacity() - self.requests.len();
        let piece = |index: usize| address.wrapping_add_signed(index as isize * step);
        if bytes <= REQUEST {
            self.requests.extend((0..count.min(room)).map(piece));
        } else {
            let each = bytes.div_ceil(REQUEST).min(room);
            for start in (0..count.min(room / each.max(1))).map(piece) {
                self.requests.extend((0..each).map(|request| start.wrapping_add(request * REQUEST)));
            }
        }
    }

    /// Spreads the list over the next `work` elements.
    pub fn start(&mut self, work: usize) {
        self.pace = (self.requests.len() << FRACTION).div_ceil(work.max(1));
    }

    /// Notes that a kernel has handled `elements`, and issues the requests that are due.
    #[inline(always)]
    pub(crate) fn advance(&mut self, elements: usize) {
        self.work += elements;
        let due = (self.work.wrapping_mul(self.pace) >> FRACTION).min(self.requests.len());
        let mut issued = self.issued;
        while issued < due {
            let address = self.requests[issued];
            processor::prefetch(address);
            processor::prefetch(address.wrapping_add(CACHE_LINE));
            issued += 1;
        }
        self.issued = issued;
    }
}
