//! The tasks that only move tokens: reads, writes and holds. They see a block as one flat run of numbers.

use std::ops::Range;

use gedae_files::FileError;
use gedae_kernels::{Level, rows};
use gedae_primitives::ir::{AXES, Array, Axis, Node, SourceId};

use super::ends::Ends;
use crate::host::Memories;
use crate::schedule::{Access, BufferId, Task};

/// Numbers that are moved at once: few enough to be still in L2 when they are checked or written.
const PIECE: usize = 1 << 16;
/// Shares start at multiples of this, which keeps complex numbers and pages whole.
const ALIGNMENT: u64 = 1024;
static ZEROS: [f32; 4096] = [0.0; 4096];

/// Part `rank` of `count` of the numbers in a block.
pub(super) fn share(task: &Task, ticks: &Range<u64>, rank: usize, count: usize) -> Range<u64> {
    let (start, end) = (ticks.start * task.token as u64, ticks.end * task.token as u64);
    let each = (end - start).div_ceil(count as u64).next_multiple_of(ALIGNMENT);
    (start + each * rank as u64).min(end)..(start + each * (rank as u64 + 1)).min(end)
}

pub(super) fn read(
    ends: &Ends,
    source: SourceId,
    memories: &Memories,
    ring: BufferId,
    numbers: Range<u64>,
    scratch: &mut [u8],
) -> Result<(), FileError> {
    let (capacity, mut first) = (memories.system.len(ring), numbers.start);
    while first < numbers.end {
        let start = (first % capacity as u64) as usize;
        let count = ((numbers.end - first) as usize).min(capacity - start).min(PIECE);
        memories.system.write(ring, start..start + count, |to| ends.read(source, first, to, scratch))?;
        first += count as u64;
    }
    Ok(())
}

/// Hands `take(first, piece)` the stream's `numbers` in order. `access` is flattened to single numbers.
pub(super) fn drain<E>(
    access: &Access,
    memories: &Memories,
    numbers: Range<u64>,
    mut take: impl FnMut(u64, &[f32]) -> Result<(), E>,
) -> Result<(), E> {
    let (limits, mut index) = (memories.limits(access, memories.ends[0]), [0; AXES]);
    index[0] = numbers.start as i64;
    while (index[0] as u64) < numbers.end {
        let first = index[0] as u64;
        let run = access.run(&limits, &index, Axis::TIME, 1, (numbers.end - first) as usize);
        let count = if run.start.is_some() { run.count } else { run.count.min(ZEROS.len()) };
        match run.start {
            Some(start) => memories.system.read(access.buffer, start..start + count, |piece| take(first, piece))?,
            None => take(first, &ZEROS[..count])?,
        }
        index[0] += count as i64;
    }
    Ok(())
}

/// The sum of a stream's tokens, in double precision.
pub(super) struct Total {
    /// Whole tokens' worth of sums. Each number goes to the one that its position names, so small tokens still fill
    /// the vectors, and the result does not depend on how the stream was cut.
    sums: Vec<f64>,
    numbers: u64,
}

impl Total {
    pub fn new(token: usize) -> Self {
        Self { sums: vec![0.0; 1024_usize.next_multiple_of(token)], numbers: 0 }
    }

    pub fn add(&mut self, level: Level, mut piece: &[f32]) {
        while !piece.is_empty() {
            let at = (self.numbers % self.sums.len() as u64) as usize;
            let (now, later) = piece.split_at(piece.len().min(self.sums.len() - at));
            rows::accumulate(level, &mut self.sums[at..], now);
            (self.numbers, piece) = (self.numbers + now.len() as u64, later);
        }
    }

    pub fn restart(&mut self) {
        self.sums.fill(0.0);
        self.numbers = 0;
    }

    /// The mean so far, as a value of `node`.
    pub fn mean(&self, node: &Node) -> Array {
        let token = node.scalars();
        let tokens = (self.numbers / token as u64).max(1) as f64;
        let scalars = (0..token).map(|first| self.sums[first..].iter().step_by(token).sum::<f64>() / tokens).collect();
        Array { ticks: 1, shape: node.shape, complex: node.complex, scalars }
    }
}
