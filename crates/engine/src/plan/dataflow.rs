//! The inside of one stage: the values that it gets, looks up and computes, and how much of each a row needs.

use std::collections::BTreeMap;
use std::ops::Range;

use gedae_kernels::{LANES, fft};
use gedae_primitives::ir::{Axis, IndexMap, Node, NodeId, Op, Precision, Program, Scan};
use num_rational::Rational64 as Rate;

use super::partition::{is_gentle, line_of};
use super::slices::{Slice, slice_of};
use super::views::{self, Axes, Chain};
use crate::schedule::Span;

/// A constant expression of more elements is computed for each strip, as that is cheaper than reading it. The size
/// alone decides, since the two ways may round differently.
const LARGEST_TABLE: usize = 1 << 16;

#[derive(Clone, Debug)]
pub(super) enum Origin {
    Get(Box<Chain>),
    /// A constant that is worked out before the run.
    Table,
    Computed,
}

/// A node as it lies in the stage. One that is cheap or stored may appear in several orientations.
#[derive(Clone, Debug)]
pub(super) struct Value {
    pub node: NodeId,
    pub axes: Axes,
    /// The only index that it has along this axis of the stage.
    pub slice: Option<Slice>,
    pub origin: Origin,
    /// Indices into [`Dataflow::values`], always later ones.
    pub inputs: Vec<usize>,
    pub readers: Vec<usize>,
    /// Its extent along the line; `None` for a stream along time.
    pub extent: Option<usize>,
    rate: Rate,
}

impl Value {
    /// Whether one element serves the whole row.
    pub fn is_fixed(&self) -> bool {
        self.extent == Some(1)
    }

    pub fn is_computed(&self) -> bool {
        matches!(self.origin, Origin::Computed)
    }
}

/// A reader, its port, and the rate at which it reads.
type Use = (usize, usize, Rate);

pub(super) struct Dataflow<'a> {
    pub program: &'a Program,
    pub root: &'a Node,
    pub line: Axis,
    /// The root (less any permutation) first, and readers before what they read.
    pub values: Vec<Value>,
    /// The nodes that the stage computes or views.
    pub nodes: Vec<NodeId>,
    /// Whether some value is needed at two rates along a token's line.
    mixed_rates: bool,
}

impl<'a> Dataflow<'a> {
    pub fn new(program: &'a Program, stored: &[bool], root: NodeId, line: Axis) -> Self {
        let mut flow =
            Self { program, root: &program[root], line, values: Vec::new(), nodes: Vec::new(), mixed_rates: false };
        // Keyed so that a node is taken only after all its readers, and holding where each of those wants it.
        let mut wanted: BTreeMap<(NodeId, Axes, Option<Slice>, Rate), Vec<Use>> = BTreeMap::new();
        wanted.insert((root, views::SAME_AXES, None, Rate::ONE), Vec::new());
        while let Some(((id, axes, slice, key), readers)) = wanted.pop_last() {
            let node = &program[id];
            let is_stored = |other: NodeId, depth: usize| stored[other.0] && (other != root || depth > 0);
            let origin = match node.op {
                Op::Map(_) | Op::Index(_) if node.is_constant() && node.shape.elements() > LARGEST_TABLE => {
                    Origin::Computed
                }
                _ if node.is_constant() => Origin::Table,
                _ if is_stored(id, 0) || views::is_view(&node.op) && flow.folds(id, axes, stored) => {
                    Origin::Get(Box::new(Chain::new(program, id, axes, false, is_stored).at(slice)))
                }
                _ => Origin::Computed,
            };
            flow.note(id, &origin, is_stored);
            let seen_through = match (&origin, &node.op, slice_of(program, id)) {
                (Origin::Computed, Op::Permute { from }, _) => Some((views::through(axes, *from), slice)),
                (Origin::Computed, _, Some(own)) if axes[own.axis.0] != line => {
                    Some((axes, Some(Slice { axis: axes[own.axis.0], ..own })))
                }
                _ => None,
            };
            if let Some((axes, slice)) = seen_through {
                wanted.entry((node.inputs[0], axes, slice, key)).or_default().extend(readers);
                continue;
            }

            let (index, rate) = (flow.values.len(), readers.first().map_or(Rate::ONE, |reader| reader.2));
            for &(reader, port, other) in &readers {
                flow.values[reader].inputs[port] = index;
                flow.mixed_rates |= other != rate;
            }
            let inputs = if matches!(origin, Origin::Computed) { row_inputs(node) } else { &[] };
            let input_rate = rate * rate_of(&node.op);
            for (port, input) in inputs.iter().enumerate() {
                let key = if line == Axis::TIME { input_rate } else { Rate::ONE };
                let slice = slice.filter(|slice| program[*input].shape[views::own_axis(axes, slice.axis)] > 1);
                wanted.entry((*input, axes, slice, key)).or_default().push((index, port, input_rate));
            }
            let extent = (line != Axis::TIME || node.is_constant()).then(|| node.shape[views::own_axis(axes, line)]);
            let readers = readers.iter().map(|reader| reader.0).collect();
            flow.values.push(Value {
                node: id,
                axes,
                slice,
                origin,
                inputs: vec![0; inputs.len()],
                readers,
                extent,
                rate,
            });
        }
        flow.nodes.sort_unstable();
        flow.nodes.dedup();
        flow
    }

    /// Whether a view becomes part of a get. If not, it is done in the local store.
    fn folds(&self, mut id: NodeId, mut axes: Axes, stored: &[bool]) -> bool {
        loop {
            let node = &self.program[id];
            match node.op {
                Op::Permute { from } => axes = views::through(axes, from),
                // A get would have to fetch repeated elements one at a time.
                Op::Remap { axis, map } if axes[axis.0] == self.line && is_gentle(axis, map) => {
                    if matches!(map, IndexMap::Affine { div: 2.., .. }) {
                        return false;
                    }
                }
                Op::Remap { .. } if slice_of(self.program, id).is_some() => {}
                ref op => return views::is_view(op),
            }
            id = node.inputs[0];
            if stored[id.0] {
                return true;
            }
        }
    }

    fn note(&mut self, mut id: NodeId, origin: &Origin, is_stored: impl Fn(NodeId, usize) -> bool) {
        match origin {
            Origin::Computed => self.nodes.push(id),
            Origin::Table => {}
            Origin::Get(_) => {
                let mut depth = 0;
                while !is_stored(id, depth) {
                    self.nodes.push(id);
                    (id, depth) = (views::viewed(&self.program[id]), depth + 1);
                }
            }
        }
    }

    pub fn node(&self, value: usize) -> &'a Node {
        &self.program[self.values[value].node]
    }

    /// The computed values that are not elementwise, with their ops.
    pub fn line_ops(&self) -> impl Iterator<Item = (&Value, &'a Op)> {
        let computed = self.values.iter().filter(|value| value.is_computed());
        computed.map(|value| (value, &self.program[value.node].op)).filter(|(_, op)| !is_elementwise(op))
    }

    /// Whether it has a recurrence along time.
    pub fn is_serial(&self) -> bool {
        self.line_ops().any(|(_, op)| matches!(op, Op::Scan { axis: Axis::TIME, .. }))
    }

    /// Whether its lines can be cut into segments.
    pub fn can_segment(&self) -> bool {
        let is_local = |(value, op): (&Value, &Op)| {
            let local = matches!(
                op,
                Op::Fir { .. } | Op::Reduce { .. } | Op::Remap { map: IndexMap::Affine { mul: 1.., .. }, .. }
            );
            local && !value.is_fixed() && !self.values[value.inputs[0]].is_fixed()
        };
        self.line == Axis::TIME || !self.mixed_rates && !self.values[0].is_fixed() && self.line_ops().all(is_local)
    }

    /// Whether a row can lie along the lanes, which needs every op to keep runs of 16 together.
    pub fn can_lie_along(&self) -> bool {
        if self.is_serial() {
            // A sum that restarts would do so in the middle of an element.
            let runs_on =
                |op: &Op| matches!(op, Op::Scan { scan, .. } if !matches!(scan, Scan::Sum { period: Some(_) }));
            return self.root.shape.elements() == 1 && self.line_ops().all(|(_, op)| runs_on(op));
        }
        if self.line == Axis::TIME {
            return self.line_ops().all(|(_, op)| matches!(op, Op::Mix));
        }
        let aligned = |index: i64| index % LANES as i64 == 0;
        let extent = |value: &Value| value.extent.unwrap_or(0) as i64;
        !self.values[0].is_fixed()
            && self.line_ops().all(|(value, op)| {
                let inputs: Vec<_> = value.inputs.iter().map(|input| extent(&self.values[*input])).collect();
                let whole = !value.is_fixed() && !inputs.contains(&1);
                whole
                    && match *op {
                        Op::Fft { .. } => fft::supports_along(inputs[0] as usize),
                        Op::Concat { .. } => inputs[..inputs.len() - 1].iter().all(|input| aligned(*input)),
                        Op::Remap { map: IndexMap::Wrap { add }, .. } => aligned(add) && aligned(inputs[0]),
                        Op::Remap { map: IndexMap::Affine { mul: 1, add, div: 1 }, .. } => {
                            aligned(add) && (aligned(inputs[0]) || add + extent(value) <= inputs[0])
                        }
                        _ => false,
                    }
            })
    }

    /// Whether it is elementwise on streams that all hold their elements in the root's order, so that their shape is of no
    /// account.
    pub fn is_flat(&self) -> bool {
        self.values.iter().all(|value| {
            let node = &self.program[value.node];
            match &value.origin {
                Origin::Table => node.shape.elements() == 1,
                Origin::Computed => self.is_like_root(value) && matches!(node.op, Op::Map(_)) && !node.is_constant(),
                Origin::Get(_) => self.is_flat_get(value),
            }
        })
    }

    /// Whether the value is got from a run of elements in the root's order.
    pub fn is_flat_get(&self, value: &Value) -> bool {
        matches!(&value.origin, Origin::Get(chain) if views::is_flat(self.program, value.node, chain.stored))
            && self.is_like_root(value)
    }

    fn is_like_root(&self, value: &Value) -> bool {
        value.axes == views::SAME_AXES && self.program[value.node].shape == self.root.shape
    }

    /// The fewest indices of the root over which every value moves by a whole number of its own.
    pub fn granule(&self) -> usize {
        self.values.iter().fold(1, |granule, value| num_integer::lcm(granule, *value.rate.denom() as usize))
    }

    /// What a row needs of each value, if lines are cut into segments; otherwise its whole line.
    pub fn spans(&self, segmented: bool) -> Vec<Span> {
        let granule = if segmented { self.granule() as i64 } else { 1 };
        let mut ranges: Vec<Option<Range<i64>>> = vec![None; self.values.len()];
        ranges[0] = Some(0..granule);
        let mut spans = Vec::with_capacity(self.values.len());
        for (index, value) in self.values.iter().enumerate() {
            let range = ranges[index].clone().expect("readers come first");
            spans.push(match value.extent {
                Some(extent) if !segmented || extent == 1 => Span::fixed(0..extent as i64),
                _ => {
                    let advance = (value.rate * granule).to_integer();
                    Span { advance, granule, start: range.start, excess: range.end - advance }
                }
            });
            let needed = self.needs(index, range);
            for input in &value.inputs {
                let union = |old: Range<i64>| old.start.min(needed.start)..old.end.max(needed.end);
                ranges[*input] = Some(ranges[*input].take().map_or(needed.clone(), union));
            }
        }
        spans
    }

    /// The indices of a value's inputs that `range` of it depends on, for the ops that can be cut.
    pub fn needs(&self, value: usize, range: Range<i64>) -> Range<i64> {
        let node = self.node(value);
        match node.op {
            _ if !self.values[value].is_computed() => range,
            Op::Remap { map, .. } => map.apply(range.start, 1)..map.apply(range.end - 1, 1) + 1,
            Op::Reduce { window, .. } => range.start * window as i64..range.end * window as i64,
            Op::Fir { up, down, offset, .. } => {
                let newest = |index: i64| index * down as i64 + offset;
                let history = self.program[node.inputs[1]].shape.elements() as i64 - 1;
                (newest(range.start) - history).div_euclid(up as i64)..newest(range.end - 1).div_euclid(up as i64) + 1
            }
            _ => range,
        }
    }

    /// The elements of a value in one of its ticks.
    pub fn elements(&self, value: &Value) -> usize {
        let shape = self.program[value.node].shape;
        value.slice.map_or(shape, |slice| shape.with(views::own_axis(value.axes, slice.axis), 1)).elements()
    }

    /// The elements of a value for each element of the root.
    pub fn weight(&self, value: &Value) -> f64 {
        match (value.extent, self.values[0].extent) {
            (Some(extent), root) => extent as f64 / root.unwrap_or(usize::MAX) as f64,
            (None, _) => *value.rate.numer() as f64 / *value.rate.denom() as f64,
        }
    }

    /// Whether the value is worked out afresh by each elementwise step that uses it.
    pub fn floats(&self, value: usize) -> bool {
        self.node(value).precision == Precision::Double
    }
}

pub(super) fn is_elementwise(op: &Op) -> bool {
    matches!(op, Op::Map(_) | Op::Index(_))
}

/// The inputs that are rows in the local store. The others are an op's coefficients.
fn row_inputs(node: &Node) -> &[NodeId] {
    let has_coefficients = matches!(node.op, Op::Fir { .. } | Op::Scan { .. } | Op::Mix | Op::Matrix { .. });
    debug_assert!(is_elementwise(&node.op) || views::is_view(&node.op) || line_of(&node.op).is_some());
    if has_coefficients { &node.inputs[..1] } else { &node.inputs }
}

/// Indices of the input for each index of the result.
fn rate_of(op: &Op) -> Rate {
    match *op {
        Op::Remap { map: IndexMap::Affine { mul, div, .. }, .. } => Rate::new(mul, div),
        Op::Fir { up, down, .. } => Rate::new(down as i64, up as i64),
        Op::Reduce { window, .. } => Rate::from(window as i64),
        _ => Rate::ONE,
    }
}
