//! Compiles a Fourier transform, together with the neighbours that its passes can do in registers.

use gedae_kernels::{LANES, fft};
use gedae_primitives::ir::{Axis, Direction, Function, IndexMap, Op};

use super::{Compiler, Row};
use crate::plan::dataflow::Origin;
use crate::schedule::{Order, Place, Transform, Work};

impl Compiler<'_> {
    fn direction(&self, value: usize) -> Option<Direction> {
        match self.flow.node(value).op {
            Op::Fft { direction, .. } if self.flow.values[value].is_computed() => Some(direction),
            _ => None,
        }
    }

    fn layout(&self, value: usize) -> fft::Layout {
        fft::Layout::new(self.indices(self.spans[value]), self.lanes)
    }

    /// Whether the value is a constant that is the same for every row.
    pub(super) fn is_row_table(&self, value: usize) -> bool {
        let (entry, shape) = (&self.flow.values[value], self.flow.node(value).shape);
        matches!(entry.origin, Origin::Table)
            && Axis::all().all(|axis| shape[axis] == 1 || entry.axes[axis.0] == self.flow.line)
    }

    /// Whether the value is a product that the transform after it does: a real window on the way to a forward one, or
    /// a complex spectrum between a forward and an inverse one.
    pub(super) fn joins_transform(&self, value: usize) -> bool {
        let entry = &self.flow.values[value];
        let (&[reader], &[signal, factor]) = (&entry.readers[..], &entry.inputs[..]) else { return false };
        let is_product = matches!(self.flow.node(value).op, Op::Map(Function::Multiply)) && !self.flow.floats(value);
        let Some(direction) = self.direction(reader).filter(|_| is_product && self.is_row_table(factor)) else {
            return false;
        };
        let whole_signal =
            self.flow.node(signal).complex && !self.flow.floats(signal) && self.spans[signal] == self.spans[value];
        let after_forward =
            self.direction(signal) == Some(Direction::Forward) && self.flow.values[signal].readers.len() == 1;
        let complex = self.flow.node(factor).complex;
        whole_signal
            && if direction == Direction::Inverse { complex && after_forward } else { !complex }
            && self.layout(reader).leg_length().is_some()
    }

    /// Overlap-save, and any other fast convolution, slices off the start of its result.
    fn first_needed(&self, value: usize) -> usize {
        let first = |reader: &usize| match self.flow.node(*reader).op {
            Op::Remap { map: IndexMap::Affine { mul: 1.., add, div: 1 }, .. } => add.max(0) as usize,
            _ => 0,
        };
        self.flow.values[value].readers.iter().map(first).min().unwrap_or(0) / self.lanes.points_per_element()
    }

    /// The power that a forward transform works out: that of its result, or of a view of it, if nothing else reads those.
    fn power_taken_by(&self, mut value: usize) -> Option<usize> {
        self.direction(value).filter(|direction| *direction == Direction::Forward)?;
        loop {
            [value] = self.flow.values[value].readers[..].try_into().ok()?;
            match self.flow.node(value).op {
                Op::Remap { .. } => {}
                Op::Map(Function::Power) if !self.flow.floats(value) => return Some(value),
                _ => return None,
            }
        }
    }

    pub(super) fn is_taken_power(&self, value: usize) -> bool {
        matches!(self.flow.node(value).op, Op::Map(Function::Power))
            && (value..self.flow.values.len()).any(|input| self.power_taken_by(input) == Some(value))
    }

    pub(super) fn transform(&mut self, value: usize) -> Row {
        let layout = self.layout(value);
        let power = self.power_taken_by(value);
        let mut fused: Vec<_> = power.into_iter().chain([value]).collect();
        let mut input = self.flow.values[value].inputs[0];
        // Takes the input into this step if `test` allows, and gives its factor.
        let mut absorb = |test: &dyn Fn(usize) -> bool| {
            let entry = &self.flow.values[input];
            test(input).then(|| {
                fused.push(std::mem::replace(&mut input, entry.inputs[0]));
                entry.inputs.last().map(|factor| self.flow.values[*factor].node)
            })
        };
        let is_product = |value: usize| self.joins_transform(value);
        let inverse = self.direction(value) == Some(Direction::Inverse);
        let spectrum = if inverse { absorb(&is_product).flatten() } else { None };
        let forward = !inverse || spectrum.is_some() && absorb(&|_| true).is_some();
        let window = if forward { absorb(&is_product).flatten() } else { None };

        let order =
            |spectral: bool| Order::from(if spectral { layout.spectrum_slots() } else { layout.signal_slots() });
        let (wanted, mut gets) = (order(!forward), Vec::new());
        let joined = matches!(self.flow.node(input).op, Op::Concat { .. }) && self.flow.values[input].is_computed();
        let all_got = self.flow.values[input].readers.len() == 1
            && self.flow.values[input].inputs.iter().all(|piece| self.is_private_get(*piece));
        let place = if forward && layout.leg_length().is_some() && all_got && (joined || self.is_private_get(input)) {
            let place = self.fresh(input, wanted, 2);
            let pieces = if joined { self.pieces(input, &place) } else { vec![(input, place.clone())] };
            gets.extend(pieces.into_iter().map(|(piece, to)| self.transfer(piece, to)));
            fused.extend(joined.then_some(input));
            place
        } else {
            match self.row(input, Some(&wanted)) {
                Row { place, owned: true } if place.order == wanted => place,
                Row { place, .. } => self.copy(place, wanted, value),
            }
        };
        let size = &mut self.code.locals[place.local.0].size;
        *size = (*size).max(layout.slot_count() * 2 * LANES);

        let kind = match (spectrum, power) {
            (Some(spectrum), _) => fft::Kind::Convolve(spectrum),
            (None, Some(_)) => fft::Kind::Power,
            _ if inverse => fft::Kind::Inverse,
            _ => fft::Kind::Forward,
        };
        let result = Place { order: order(!inverse), ..place };
        let flops = fused.iter().map(|value| self.flops(*value, self.spans[*value])).sum();
        let boxes: Vec<_> = fused.iter().rev().map(|value| self.origin(*value)).collect();
        let transform = Transform {
            layout,
            local: result.local,
            gets,
            window,
            kind,
            first_needed: self.first_needed(value),
            put: None,
        };
        self.step(Work::Transform(transform), boxes, flops);
        Row { place: result, owned: true }
    }
}
