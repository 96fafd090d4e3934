//! How a task finds a node's values in a buffer, through the views that lie between.

use std::ops::Range;

use gedae_kernels::LANES;
use gedae_kernels::transfer::Packing;
use gedae_primitives::ir::{AXES, Axis, Count, IndexMap, LengthId};

use super::BufferId;

/// A view of a buffer. Each axis contributes to a position in `f32`s, counted from the stream's first token.
#[derive(Clone, Debug)]
pub struct Access {
    pub buffer: BufferId,
    pub packing: Packing,
    /// The axes that have more than one index, or a view.
    pub routes: Vec<Route>,
    pub shift: i64,
    /// The streams behind a regrouping, outside which the view is zero.
    pub windows: Vec<Window>,
    /// The ticks of the view that the task needs.
    pub ticks: Span,
    /// How far one token of the view reaches.
    pub reach: i64,
    /// The buffer's distance between tokens.
    pub pitch: i64,
}

/// What becomes of the index along one of the task's axes.
#[derive(Clone, Debug)]
pub struct Route {
    pub axis: Axis,
    /// The view's own extent.
    pub bound: Bound,
    /// Each view in turn, with the extent of its input.
    pub maps: Vec<(IndexMap, Bound)>,
    pub stride: i64,
    /// For an axis in runs of 16, the distance between neighbours in a run.
    pub blocked: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Extent(usize),
    Length(LengthId),
}

impl Bound {
    pub fn value(self, counts: &[Count]) -> i64 {
        match self {
            Self::Extent(extent) => extent as i64,
            Self::Length(length) => counts[length.0].tokens as i64,
        }
    }

    /// Whether it is known which indices before `end` exist.
    pub fn settles(self, end: i64, counts: &[Count]) -> bool {
        !matches!(self, Self::Length(length) if !counts[length.0].complete && end > self.value(counts))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub start: i64,
    pub length: LengthId,
    pub token: i64,
}

/// The indices of a node that a range of the root's indices needs, along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The node moves on by `advance` for each `granule` of the root.
    pub advance: i64,
    pub granule: i64,
    /// The first granule needs `start..advance + excess`.
    pub start: i64,
    pub excess: i64,
}

impl Span {
    pub const SAME: Span = Span { advance: 1, granule: 1, start: 0, excess: 0 };

    /// The same indices for every row.
    pub fn fixed(range: Range<i64>) -> Self {
        Self { advance: 0, granule: 1, start: range.start, excess: range.end }
    }

    /// `root` must start on a granule.
    pub fn of(self, root: Range<i64>) -> Range<i64> {
        let end = (root.end + self.granule - 1) / self.granule;
        self.first(root.start)..end.saturating_mul(self.advance).saturating_add(self.excess)
    }

    pub fn first(self, root: i64) -> i64 {
        let granules = if self.granule == 1 { root } else { root / self.granule };
        granules.saturating_mul(self.advance).saturating_add(self.start)
    }
}

/// The task's ticks `a..b` need no tick of the buffer outside `rate * a - behind..rate * b + ahead`.
#[derive(Clone, Copy, Debug)]
pub struct Envelope {
    pub rate: f64,
    pub behind: f64,
    pub ahead: f64,
}

/// What bounds an access while one block runs.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub counts: &'a [Count],
    /// The first position that is not this block's to touch.
    pub end: i64,
    /// Positions wrap around at this.
    pub capacity: i64,
}

/// Evenly spaced values, or zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// `None` for zeros.
    pub start: Option<usize>,
    pub step: isize,
    /// The distance between every 16th value.
    pub block_step: isize,
    pub count: usize,
}

/// A value that changes by `step` for the next `count` items.
struct Ramp {
    value: i64,
    step: i64,
    count: i64,
}

impl Ramp {
    /// Whether the value is in `0..end`. Shortens the count to where that changes.
    #[inline]
    fn within(&mut self, end: i64) -> bool {
        let inside = (0..end).contains(&self.value);
        let room = match (self.step.signum(), inside) {
            (1, true) => end - self.value,
            (-1, true) => self.value + 1,
            (1, false) if self.value < 0 => self.value.saturating_neg(),
            (-1, false) if self.value >= end => self.value - end + 1,
            _ => return inside,
        };
        // Most runs end before any bound does, which spares the division.
        if (self.count - 1).saturating_mul(self.step.abs()) >= room {
            self.count = (room - 1) / self.step.abs() + 1;
        }
        inside
    }

    #[inline]
    fn through(&mut self, map: IndexMap, extent: i64) {
        if let IndexMap::Affine { mul, add, div } = map {
            self.step = self.step.saturating_mul(mul);
            if div > 1 && self.step % div != 0 {
                // A repeated value stays put until the next multiple.
                self.value = self.value.saturating_mul(mul).saturating_add(add);
                let mut repeat = Ramp { value: self.value.rem_euclid(div), ..*self };
                repeat.within(div);
                *self = Ramp { value: self.value.div_euclid(div), step: 0, count: repeat.count };
                return;
            } else if div > 1 {
                self.step /= div;
            }
        }
        self.value = map.apply(self.value, extent);
    }
}

impl Access {
    /// The values from `index` on, `step` indices apart along `axis`, for as long as they are evenly spaced and at
    /// most `most`.
    pub fn run(&self, limits: &Limits, index: &[i64; AXES], axis: Axis, step: i64, most: usize) -> Run {
        let mut position = Ramp { value: self.shift, step: 0, count: most as i64 };
        let mut block_step = None;
        let zeros = |count: i64| Run { start: None, step: 0, block_step: 0, count: count as usize };
        for route in &self.routes {
            let (value, step) = match route.bound {
                // A view with one index along an axis serves all of the task's.
                Bound::Extent(1) => (0, 0),
                _ => (index[route.axis.0], if route.axis == axis { step } else { 0 }),
            };
            let mut ramp = Ramp { value, step, count: position.count };
            if !ramp.within(route.bound.value(limits.counts)) {
                return zeros(ramp.count);
            }
            for (map, bound) in &route.maps {
                let extent = bound.value(limits.counts);
                ramp.through(*map, extent);
                if !ramp.within(extent) {
                    return zeros(ramp.count);
                }
            }
            let (offset, step) = match route.blocked {
                None => (ramp.value.saturating_mul(route.stride), ramp.step.saturating_mul(route.stride)),
                Some(unit) => {
                    let lanes = LANES as i64;
                    let offset = ramp.value / lanes * route.stride + ramp.value % lanes * unit;
                    if ramp.step % lanes == 0 {
                        (offset, ramp.step / lanes * route.stride)
                    } else {
                        let mut within_run = Ramp { value: ramp.value % lanes, ..ramp };
                        if (within_run.value, within_run.step) == (0, 1) {
                            block_step = Some(route.stride);
                        } else {
                            within_run.within(lanes);
                            ramp.count = within_run.count;
                        }
                        (offset, ramp.step * unit)
                    }
                }
            };
            position =
                Ramp { value: position.value.saturating_add(offset), step: position.step + step, count: ramp.count };
        }
        for window in &self.windows {
            let mut ramp = Ramp { value: position.value - window.start, ..position };
            if !ramp.within((limits.counts[window.length.0].tokens as i64).saturating_mul(window.token)) {
                return zeros(ramp.count);
            }
            position.count = ramp.count;
        }
        if !position.within(limits.end) {
            return zeros(position.count);
        }
        if position.value >= limits.capacity {
            position.value %= limits.capacity;
        }
        position.within(limits.capacity);
        let block_step = block_step.unwrap_or(position.step.wrapping_mul(LANES as i64));
        Run {
            start: Some(position.value as usize),
            step: position.step as isize,
            block_step: block_step as isize,
            count: position.count as usize,
        }
    }

    /// How many values further on in memory the next one along `axis` is, if that is the same for long runs.
    pub fn spacing(&self, axis: Axis) -> Option<i64> {
        let route = self.routes.iter().find(|route| route.axis == axis)?;
        let first = if route.blocked.is_some() { 1 } else { route.stride / self.packing.unit() as i64 };
        route.maps.iter().try_fold(first, |spacing, (map, _)| match *map {
            IndexMap::Affine { mul, div: 1, .. } if mul == 1 || route.blocked.is_none() => spacing.checked_mul(mul),
            IndexMap::Affine { .. } => None,
            IndexMap::Wrap { .. } => Some(spacing),
        })
    }

    /// Whether neighbours along `axis` are neighbours in memory.
    pub fn adjoins(&self, axis: Axis) -> bool {
        self.spacing(axis) == Some(1)
    }

    /// The same run of numbers, with time counted in steps of `numbers` and not in tokens. The view must be flat.
    pub fn flattened(&self, numbers: usize) -> Self {
        let time = Route {
            axis: Axis::TIME,
            bound: Bound::Extent(i64::MAX as usize),
            maps: Vec::new(),
            stride: numbers as i64,
            blocked: None,
        };
        Self { routes: vec![time], ..self.clone() }
    }

    fn time(&self) -> Option<&Route> {
        self.routes.first().filter(|route| route.axis == Axis::TIME)
    }

    /// The buffer's ticks that the task's `ticks` need. Those before the stream's start are left out.
    pub fn needs(&self, ticks: Range<u64>) -> Range<u64> {
        let Some(time) = self.time() else { return 0..1 };
        let view = self.ticks.of(ticks.start as i64..ticks.end as i64);
        let position = |tick: i64| {
            let tick = time.maps.iter().fold(tick, |tick, (map, _)| map.apply(tick, 0));
            tick.saturating_mul(time.stride).saturating_add(self.shift)
        };
        let [start, end] = [position(view.start), position(view.end - 1).saturating_add(self.reach)];
        (start.max(0) / self.pitch) as u64..(end.max(0) as u64).div_ceil(self.pitch as u64)
    }

    /// Whether it is known, for each view, which of the ticks that the task needs of it exist.
    pub fn is_settled(&self, ticks: Range<u64>, counts: &[Count]) -> bool {
        let Some(time) = self.time() else { return true };
        let mut last = self.ticks.of(ticks.start as i64..ticks.end as i64).end - 1;
        let views_settled = time.bound.settles(last + 1, counts)
            && time.maps.iter().all(|(map, bound)| {
                last = map.apply(last, 0);
                bound.settles(last + 1, counts)
            });
        let end = last.saturating_mul(time.stride).saturating_add(self.shift + self.reach);
        let window_settled = |window: &Window| {
            Bound::Length(window.length).settles((end - window.start - 1).div_euclid(window.token) + 1, counts)
        };
        views_settled && self.windows.iter().all(window_settled)
    }

    /// Straight lines that bound [`Access::needs`]. `None` for a constant.
    pub fn envelope(&self) -> Option<Envelope> {
        let time = self.time()?;
        let Span { advance, granule, start, excess } = self.ticks;
        let mut envelope =
            Envelope { rate: advance as f64 / granule as f64, behind: -start as f64, ahead: excess as f64 };
        let mut scale = |mul: i64, add: i64, reach: i64, div: i64| {
            // Rounding can add no more than this, as every position is a multiple of the common divisor.
            let slack = (div - [mul, add, reach].into_iter().fold(div, num_integer::gcd)) as f64;
            let [mul, add, reach, div] = [mul, add, reach, div].map(|value| value as f64);
            envelope = Envelope {
                rate: envelope.rate * mul / div,
                behind: (envelope.behind * mul - add + slack) / div,
                ahead: ((envelope.ahead - 1.0) * mul + add + reach + slack) / div,
            };
        };
        for (map, _) in &time.maps {
            if let IndexMap::Affine { mul, add, div } = *map {
                scale(mul, add, 1, div);
            }
        }
        scale(time.stride, self.shift, self.reach, self.pitch);
        Some(envelope)
    }
}
