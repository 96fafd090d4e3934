//! Ops that move elements and compute nothing.

use super::Builder;
use crate::Wire;
use crate::ir::{AXES, Axis, Function, IndexMap, LengthId, LengthRule, Op, Shape};

/// An axis this short is joined by elementwise ops, which can run along a longer one.
const LONGEST_SELECTED: usize = 8;

impl Builder {
    /// The length that `x`'s becomes under `rule`.
    pub fn scaled_length(&mut self, x: Wire, rule: LengthRule) -> Option<LengthId> {
        x.length.map(|length| if rule == LengthRule::SAME { length } else { self.program.lengths.scaled(length, rule) })
    }

    /// Tokens a second, where a source or generator says.
    pub fn rate(&self, x: Wire) -> Option<f64> {
        self.program.lengths.rate(x.length?)
    }

    /// `y[t] = x[map(t)]` along time.
    pub fn retime(&mut self, x: Wire, map: IndexMap, rule: LengthRule) -> Wire {
        let length = self.scaled_length(x, rule);
        self.op(Op::Remap { axis: Axis::TIME, map }, &[x], Wire { length, ..x })
    }

    /// `y[i] = x[map(i)]` along a token axis, for `extent` values of `i`.
    pub fn remap(&mut self, x: Wire, axis: Axis, map: IndexMap, extent: usize) -> Wire {
        if extent == x.shape[axis] && [IndexMap::shift(0), IndexMap::Wrap { add: 0 }].contains(&map) {
            return x;
        }
        self.op(Op::Remap { axis, map }, &[x], x.resized(axis, extent))
    }

    /// `extent` elements from `start` on along a token axis, with zeros beyond the ends of `x`.
    pub fn window_of(&mut self, x: Wire, axis: Axis, start: i64, extent: usize) -> Wire {
        self.remap(x, axis, IndexMap::shift(start), extent)
    }

    /// `y[i] = x[i - by]` along a token axis or time, with zeros brought in.
    pub fn shift(&mut self, x: Wire, axis: Axis, by: i64) -> Wire {
        self.op(Op::Remap { axis, map: IndexMap::shift(-by) }, &[x], x)
    }

    /// `y[i] = x[i - by]` along a token axis, wrapping round.
    pub fn roll(&mut self, x: Wire, axis: Axis, by: i64) -> Wire {
        let extent = x.shape[axis];
        self.remap(x, axis, IndexMap::Wrap { add: (-by).rem_euclid(extent as i64) }, extent)
    }

    /// A token whose axes are these of `x`, with a new one of length 1 for each `None`. Those left out have length 1.
    pub fn arrange(&mut self, x: Wire, axes: &[Option<Axis>]) -> Wire {
        let mut spare = Axis::all().filter(|axis| !axes.contains(&Some(*axis)));
        let mut placed = std::iter::repeat_n(None, AXES - axes.len()).chain(axes.iter().copied());
        let from = std::array::from_fn(|_| placed.next().flatten().or_else(|| spare.next()).unwrap_or(Axis::TIME));
        let result = Wire { shape: Shape(from.map(|axis| x.shape[axis])), rank: axes.len(), ..x };
        if Axis::all().all(|axis| result.shape[axis] == 1 || from[axis.0] == axis) {
            return result;
        }
        self.op(Op::Permute { from }, &[x], result)
    }

    /// As `numpy.moveaxis`.
    pub fn move_axis(&mut self, x: Wire, from: Axis, to: Axis) -> Wire {
        let mut axes: Vec<_> = x.axes().filter(|&axis| axis != from).map(Some).collect();
        axes.insert(to.0 + x.rank - AXES, Some(from));
        self.arrange(x, &axes)
    }

    /// Removes an axis of length 1.
    pub fn drop_axis(&mut self, x: Wire, axis: Axis) -> Wire {
        let axes: Vec<_> = x.axes().filter(|&other| other != axis).map(Some).collect();
        self.arrange(x, &axes)
    }

    /// A vector, turned to lie along `axis`.
    pub fn lay_along(&mut self, vector: Wire, axis: Axis) -> Wire {
        let mut axes = vec![None; AXES - axis.0];
        axes[0] = Some(Axis::LAST);
        self.arrange(vector, &axes)
    }

    /// The same elements in the same order, under other extents.
    pub fn reshape(&mut self, x: Wire, extents: &[usize]) -> Wire {
        let mut long = x.axes().filter(|&axis| x.shape[axis] > 1);
        let axes: Vec<_> = extents.iter().map(|&extent| if extent > 1 { long.next() } else { None }).collect();
        if axes.iter().zip(extents).all(|(axis, &extent)| axis.map_or(1, |axis| x.shape[axis]) == extent) {
            return self.arrange(x, &axes);
        }
        self.regroup(x, extents, x.shape.elements(), 0, x.length)
    }

    /// With `x` read as one flat run of elements, token `t` is those from `t * hop + offset` on.
    pub fn regroup(&mut self, x: Wire, extents: &[usize], hop: usize, offset: i64, length: Option<LengthId>) -> Wire {
        let result = Wire { shape: Shape::new(extents), rank: extents.len(), length, ..x };
        self.op(Op::Regroup { hop, offset }, &[x], result)
    }

    /// `parts` end to end along `axis`. There is at least one, and their other extents are equal.
    pub fn concat(&mut self, parts: &[Wire], axis: Axis) -> Wire {
        let complex = parts.iter().any(|part| part.complex);
        let length = parts.iter().fold(None, |length, part| self.meet(length, part.length));
        let result =
            Wire { complex, length, ..parts[0].resized(axis, parts.iter().map(|part| part.shape[axis]).sum()) };
        let parts: Vec<_> = parts.iter().map(|&part| if complex { self.to_complex(part) } else { part }).collect();
        match parts[..] {
            [only] => only,
            _ if result.shape[axis] <= LONGEST_SELECTED && !result.is_constant() => {
                self.select_parts(&parts, axis, result)
            }
            _ => self.op(Op::Concat { axis }, &parts, result),
        }
    }

    /// Puts each part in its place among zeros, and picks one by the index.
    fn select_parts(&mut self, parts: &[Wire], axis: Axis, result: Wire) -> Wire {
        let (index, extent) = (self.index(result, axis), result.shape[axis]);
        let (mut joined, mut start) = (self.window_of(parts[0], axis, 0, extent), parts[0].shape[axis]);
        for &part in &parts[1..] {
            let (placed, border) = (self.window_of(part, axis, -(start as i64), extent), self.literal(start as f64));
            let is_before = self.map(Function::Less, &[index, border]);
            (joined, start) = (self.select(is_before, joined, placed), start + part.shape[axis]);
        }
        Wire { node: joined.node, ..result }
    }
}
