//! Chooses a stage's line and what its lanes hold, from a rough cost of moving and computing each element.

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_primitives::ir::{Axis, Op};

use super::Context;
use super::dataflow::{Dataflow, Origin};
use super::layout::{self, Wish};
use super::partition::Cuts;
use super::views::Chain;
use crate::schedule::{Access, BufferId, Span};

/// Costs, in copies of one complex vector.
const VECTOR: f64 = 1.0;
const TRANSPOSE: f64 = 1.5;
/// Moving only some lanes of a vector.
const MASKED: f64 = 2.0;
/// Getting 16 values one at a time, real or complex.
const GATHER: f64 = 3.5;
const LANE_BY_LANE: f64 = 12.0;
/// How much more that costs when each element is on cache lines of its own.
const FAR_APART: f64 = 2.0;
/// And when the lanes lie together but the elements do not, which the processor's own prefetcher does not follow.
const STRIDING: f64 = 1.5;
const OUTSIDE_L1: f64 = 0.6;
/// Finding a group's rows in one buffer.
const ADDRESSING: f64 = 20.0;

/// Elements in a segment: enough to hide the cost of starting one, and few enough to stay in L1 or near it.
pub(super) const SEGMENT_ELEMENTS: usize = 256;
/// The most bytes that a block should span in time, which limits the ticks that can fill rows or lanes.
pub(super) const LARGEST_BLOCK: usize = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Orientation {
    pub line: Axis,
    pub lanes: Lanes,
    pub lane_axis: Axis,
    /// Whether the tokens are taken as one run of scalars.
    pub flat: bool,
    pub cost: f64,
}

#[derive(Clone, Copy)]
struct Fill {
    /// The points in a row.
    row: usize,
    /// Of the lanes, those that do useful work.
    share: f64,
    has_whole_vectors: bool,
}

/// Each way that the stage can run along its line. `rows` is the strip size, if a table sets it.
pub(super) fn orientations(
    context: &Context,
    cuts: &Cuts,
    flow: &Dataflow,
    put: &Access,
    rows: Option<usize>,
) -> Vec<Orientation> {
    let (line, shape) = (flow.line, flow.root.shape);
    let batch = || Axis::of_token().rev().filter(move |axis| *axis != line);
    let innermost = batch().find(|axis| shape[*axis] > 1);
    let mut choices: Vec<_> = batch().filter(|axis| shape[*axis] > 1).map(|axis| (Lanes::Across, axis)).collect();
    if flow.is_serial() {
        choices.extend(innermost.is_none().then_some((Lanes::Across, Axis::LAST)));
    } else {
        choices.push((Lanes::Across, Axis::TIME));
        choices.extend((line != Axis::TIME && flow.can_segment()).then_some((Lanes::Across, line)));
    }
    choices.extend(flow.can_lie_along().then_some((Lanes::Along, innermost.unwrap_or(Axis::TIME))));
    let priced = |(lanes, lane_axis)| {
        let orientation = Orientation { line, lanes, lane_axis, flat: false, cost: 0.0 };
        Orientation { cost: orientation.price(context, cuts, flow, put, rows), ..orientation }
    };
    choices.into_iter().map(priced).collect()
}

impl Orientation {
    pub const FLAT: Self = Self { line: Axis::TIME, lanes: Lanes::Along, lane_axis: Axis::TIME, flat: true, cost: 0.0 };

    /// How the stage would like the buffer at the end of `chain` to lie.
    pub fn wish(&self, flow: &Dataflow, chain: &Chain) -> Wish {
        let shape = flow.program[chain.stored].shape;
        let in_token = |axis| chain.stored_axis(axis).filter(|axis| *axis != Axis::TIME);
        let long = |axis: &Axis| shape[*axis] >= LANES;
        match (self.lanes, in_token(self.lane_axis).filter(long), in_token(self.line)) {
            _ if self.flat => Wish::COrder,
            (Lanes::Across, Some(lanes), Some(line)) if lanes != line && !chain.moves(self.lane_axis) => {
                Wish::Blocked { lanes, line }
            }
            (Lanes::Across, Some(lanes), _) => Wish::Innermost(lanes),
            (_, _, Some(line)) if long(&line) => Wish::Innermost(line),
            _ => Wish::COrder,
        }
    }

    /// How the stage's rows would fill the lanes.
    fn fill(&self, context: &Context, flow: &Dataflow, rows: Option<usize>) -> Fill {
        let root = flow.root;
        let affordable = (LARGEST_BLOCK / (root.scalars() * size_of::<f32>())).max(1);
        let ticks = context.known_ticks(root).map_or(affordable, |ticks| affordable.min(ticks.max(1) as usize));
        let extent = |axis: Axis| if axis == Axis::TIME { ticks } else { root.shape[axis] };
        let row = if self.line == Axis::TIME || self.lane_axis == self.line {
            let fastest = flow.values.iter().map(|value| flow.weight(value)).fold(1.0, f64::max);
            extent(self.line).min((SEGMENT_ELEMENTS as f64 / fastest).ceil() as usize * self.lanes.points_per_element())
        } else {
            extent(self.line)
        };
        let side_by_side = match self.lanes {
            Lanes::Along => row,
            Lanes::Across if self.lane_axis == self.line => extent(self.line).div_ceil(row),
            Lanes::Across => extent(self.lane_axis),
        };
        let width = if self.lanes == Lanes::Along { LANES } else { rows.unwrap_or(LANES).min(LANES) };
        let share = side_by_side as f64 / (side_by_side.div_ceil(width) * LANES) as f64;
        Fill { row, share, has_whole_vectors: side_by_side >= LANES && width == LANES }
    }

    /// The cost of a get or a put that moves `weight` elements for each of the root's.
    fn moving(&self, fill: Fill, access: &Access, weight: f64, is_get: bool) -> f64 {
        let (unit, parts) = (access.packing.unit() as f64, access.packing.parts() as f64);
        let (is_across, spacing) = (self.lanes == Lanes::Across, access.spacing(self.line));
        let lane_spacing = match self.lanes {
            Lanes::Along => spacing,
            Lanes::Across => access.spacing(self.lane_axis).filter(|_| self.lane_axis != self.line),
        };
        let is_long_stride = spacing.is_some_and(|spacing| spacing.abs() > 4 * LANES as i64);
        let crosses_ticks = self.line == Axis::TIME && self.lane_axis != self.line;
        let striding = if is_across && (is_long_stride || crosses_ticks) { STRIDING } else { 1.0 };
        let each = if lane_spacing == Some(1) && (fill.has_whole_vectors || !is_across) {
            VECTOR * striding
        } else if is_across && spacing == Some(1) && fill.row as f64 * weight * unit >= LANES as f64 {
            VECTOR + TRANSPOSE
        } else if lane_spacing == Some(1) {
            MASKED
        } else {
            let singly = LANE_BY_LANE * fill.share;
            let closest = [spacing, lane_spacing].into_iter().flatten().map(i64::abs).min();
            let apart = if closest > Some(LANES as i64) { FAR_APART } else { striding };
            apart * if is_get { singly.min(GATHER * 2.0 / parts) } else { singly }
        };
        each * weight * parts / 2.0 + ADDRESSING / fill.row.div_ceil(self.lanes.points_per_element()) as f64
    }

    fn price(&self, context: &Context, cuts: &Cuts, flow: &Dataflow, put: &Access, rows: Option<usize>) -> f64 {
        let fill = self.fill(context, flow, rows);
        let mut cost = self.moving(fill, put, 1.0, false);
        for value in &flow.values {
            let (node, weight) = (&flow.program[value.node], flow.weight(value));
            cost += match (&value.origin, &node.op) {
                (Origin::Get(chain), _) => {
                    let stored = &flow.program[chain.stored];
                    let wish = if cuts.dense[chain.stored.0] { Wish::COrder } else { self.wish(flow, chain) };
                    let layout = layout::layout(stored, wish);
                    // Its producer most likely runs along the last axis, and so must turn its rows for any other.
                    let turned =
                        matches!(wish, Wish::Innermost(axis) | Wish::Blocked { lanes: axis, .. } if axis != Axis::LAST);
                    let access = chain.access(BufferId(0), &layout, Span::SAME);
                    self.moving(fill, &access, weight, true) + if turned { 0.3 * weight } else { 0.0 }
                }
                (Origin::Computed, Op::Fft { .. }) if self.lanes == Lanes::Along => weight * (4.0 + TRANSPOSE),
                (Origin::Computed, Op::Fft { .. }) => {
                    let spills = value.extent.unwrap_or(0) * 2 * LANES * size_of::<f32>() > context.machine.l1;
                    weight * (4.0 + if spills { OUTSIDE_L1 } else { 0.0 })
                }
                (Origin::Computed, _) => weight * 0.5,
                (Origin::Table, _) => 0.0,
            };
        }
        cost / fill.share
    }
}
