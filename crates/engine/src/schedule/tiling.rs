//! How a block of a stage's output is cut into strips, and a strip into the rows that fill the lanes.

use std::ops::Range;

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_primitives::ir::{AXES, Axis, Shape};

/// A stage works on *rows*: lines of its output along one axis, or segments of such lines. The other axes, and the
/// segments, are its batch.
#[derive(Clone, Debug)]
pub struct Tiling {
    pub shape: Shape,
    /// Indices along time for each tick. More than one if the stage takes its tokens as one run of scalars.
    pub per_tick: usize,
    /// The axis along which rows lie.
    pub line: Axis,
    /// The length of a row, if lines are cut. Along time they always are.
    pub segment: Option<usize>,
    pub lanes: Lanes,
    /// The batch axis along which the rows of a group follow each other. The line's own axis means its segments.
    pub lane_axis: Axis,
    /// Rows in a strip.
    pub rows: usize,
    /// Whether each row continues the state that it left in the last block, and so stays on one SPE.
    pub serial: bool,
}

/// Rows that are computed at once, one in each lane; or with [`Lanes::Along`] a single row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// Where the first row starts.
    pub origin: [i64; AXES],
    pub rows: usize,
    /// The strip's number within its block.
    pub strip: usize,
}

impl Tiling {
    /// The length of a row of the output.
    pub fn row_length(&self) -> usize {
        self.segment.unwrap_or(self.shape[self.line])
    }

    /// The most rows in a group.
    pub fn width(&self) -> usize {
        if self.lanes == Lanes::Along { 1 } else { self.rows.min(LANES) }
    }

    /// The axis whose neighbours fill an element's 16 lanes, if any does.
    pub fn vector_axis(&self) -> Option<Axis> {
        match self.lanes {
            Lanes::Along => Some(self.line),
            Lanes::Across => (self.lane_axis != self.line && self.width() == LANES).then_some(self.lane_axis),
        }
    }

    /// Indices between one row and the next along `axis`.
    pub fn pace(&self, axis: Axis) -> usize {
        if axis == self.line { self.row_length() } else { 1 }
    }

    /// Rows along `axis`, in a block of `ticks`.
    pub fn count(&self, axis: Axis, ticks: u64) -> usize {
        let extent = if axis == Axis::TIME { ticks as usize * self.per_tick } else { self.shape[axis] };
        extent.div_ceil(self.pace(axis).max(1))
    }

    /// Rows along the lane axis, with enough idle ones that each group starts where a blocked buffer's run does.
    fn padded(&self, ticks: u64) -> usize {
        let whole_groups = self.rows.is_multiple_of(self.width());
        self.count(self.lane_axis, ticks).next_multiple_of(if whole_groups { self.width() } else { 1 })
    }

    fn numbered_rows(&self, ticks: u64) -> usize {
        let others = Axis::all().filter(|axis| *axis != self.lane_axis);
        others.map(|axis| self.count(axis, ticks)).product::<usize>() * self.padded(ticks)
    }

    /// Strips in a block of `ticks`.
    pub fn strips(&self, ticks: u64) -> usize {
        self.numbered_rows(ticks).div_ceil(self.rows)
    }

    /// The groups of these strips of the block `ticks`.
    pub fn groups(&self, ticks: Range<u64>, strips: Range<usize>) -> Groups {
        let length = ticks.end - ticks.start;
        // Other axes may lie between neighbouring ticks in memory, where two SPEs must not share cache lines.
        let in_c_order = self.lane_axis == Axis::TIME && self.rows.is_multiple_of(self.width());
        let mut order: [usize; AXES] = std::array::from_fn(|axis| AXES - 1 - axis);
        if !in_c_order {
            order[..AXES - self.lane_axis.0].rotate_right(1);
        }
        // An axis with one row never moves, and need not be passed on the way to one that does.
        order.sort_by_key(|axis| *axis != self.lane_axis.0 && self.count(Axis(*axis), length) == 1);
        let mut groups = Groups {
            order,
            unit: if in_c_order { self.width() } else { 1 },
            counts: std::array::from_fn(|axis| self.count(Axis(axis), length)),
            paces: std::array::from_fn(|axis| self.pace(Axis(axis))),
            position: [0; AXES],
            group: Group { origin: [0; AXES], rows: 0, strip: strips.start },
            taken: 0,
            lane_axis: self.lane_axis.0,
            padded: self.padded(length),
            width: self.width(),
            strip_rows: self.rows,
            left_in_strip: self.rows,
            left: (strips.end * self.rows).min(self.numbered_rows(length)).saturating_sub(strips.start * self.rows),
        };
        if groups.left > 0 {
            let mut rest = strips.start * self.rows / groups.unit;
            for axis in groups.order {
                let unit = if axis == groups.lane_axis { groups.unit } else { 1 };
                let count = groups.end(axis) / unit;
                (groups.position[axis], rest) = (rest % count * unit, rest / count);
            }
        }
        groups.group.origin = std::array::from_fn(|axis| (groups.position[axis] * groups.paces[axis]) as i64);
        groups.group.origin[Axis::TIME.0] += (ticks.start * self.per_tick as u64) as i64;
        groups
    }
}

/// Walks the batch in C order, but with the lane axis innermost unless it is time.
#[derive(Clone, Debug)]
pub struct Groups {
    /// The axes, innermost first, and the rows that the lane axis is counted in.
    order: [usize; AXES],
    unit: usize,
    counts: [usize; AXES],
    paces: [usize; AXES],
    position: [usize; AXES],
    /// The latest group, and the rows that it took up, idle ones included.
    group: Group,
    taken: usize,
    lane_axis: usize,
    padded: usize,
    width: usize,
    strip_rows: usize,
    left_in_strip: usize,
    left: usize,
}

impl Groups {
    /// The next group, lent and not copied: a copy of what was just written waits for every earlier store.
    #[inline]
    pub fn step(&mut self) -> Option<&Group> {
        if self.left == 0 {
            return None;
        }
        if self.left_in_strip == 0 {
            (self.group.strip, self.left_in_strip) = (self.group.strip + 1, self.strip_rows);
        }
        for index in 0..if self.taken > 0 { AXES } else { 0 } {
            if !self.advance(self.order[index]) {
                break;
            }
        }
        let lane = self.position[self.lane_axis];
        self.taken = self.width.min(self.left_in_strip).min(self.padded - lane).min(self.left);
        self.group.rows = self.taken.min(self.counts[self.lane_axis] - lane);
        self.left -= self.taken;
        self.left_in_strip -= self.taken;
        Some(&self.group)
    }

    fn end(&self, axis: usize) -> usize {
        if axis == self.lane_axis { self.padded } else { self.counts[axis] }
    }

    /// Moves past the latest group along `axis`, and returns whether that reached the end and so went back to the start.
    #[inline]
    fn advance(&mut self, axis: usize) -> bool {
        let (before, rows) = (self.position[axis], if axis == self.lane_axis { self.taken } else { 1 });
        let wraps = before + rows == self.end(axis);
        self.position[axis] = if wraps { 0 } else { before + rows };
        self.group.origin[axis] += (self.position[axis] as i64 - before as i64) * self.paces[axis] as i64;
        wraps
    }
}

impl Iterator for Groups {
    type Item = Group;

    fn next(&mut self) -> Option<Group> {
        self.step().copied()
    }
}
