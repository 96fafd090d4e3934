//! Walks over arrays that broadcast against each other.

use std::borrow::Cow;
use std::ops::Range;

use num_complex::Complex64;

use crate::ir::{AXES, Array, Axis, Node, Shape};

/// An input of the node being computed.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub array: &'a Array,
    pub constant: bool,
}

impl<'a> Operand<'a> {
    pub fn parts(self) -> usize {
        1 + usize::from(self.array.complex)
    }

    /// These ticks, with zeros past the end. A constant gives its one token.
    pub fn tokens(self, ticks: Range<usize>) -> Cow<'a, [f64]> {
        let (scalars, token) = (&self.array.scalars, self.array.shape.elements() * self.parts());
        let wanted = if self.constant { 0..token } else { ticks.start * token..ticks.end * token };
        match scalars.get(wanted.clone()) {
            Some(scalars) => scalars.into(),
            None => wanted.map(|index| scalars.get(index).copied().unwrap_or_default()).collect(),
        }
    }

    pub fn view(self, ticks: Range<usize>) -> View<'a> {
        let mut strides = strides(self.array.shape, self.parts());
        strides[Axis::TIME.0] *= usize::from(!self.constant);
        View { scalars: self.tokens(ticks), strides, complex: self.array.complex }
    }
}

/// The scalars between neighbours along each axis; none along a token axis that broadcasts.
type Strides = [usize; AXES];

fn strides(shape: Shape, parts: usize) -> Strides {
    std::array::from_fn(|axis| if axis > 0 && shape.0[axis] == 1 { 0 } else { shape.stride(Axis(axis)) * parts })
}

fn offset(strides: &Strides, index: &[usize; AXES]) -> usize {
    strides.iter().zip(index).map(|(stride, index)| stride * index).sum()
}

pub(super) struct View<'a> {
    scalars: Cow<'a, [f64]>,
    strides: Strides,
    complex: bool,
}

impl View<'_> {
    /// Fills `line` with the elements from `index` on along `axis`.
    pub fn read(&self, index: &[usize; AXES], axis: Axis, line: &mut [Complex64]) {
        let (scalars, stride) = (&self.scalars[offset(&self.strides, index)..], self.strides[axis.0]);
        for (step, element) in line.iter_mut().enumerate() {
            let at = step * stride;
            *element = Complex64::new(scalars[at], if self.complex { scalars[at + 1] } else { 0.0 });
        }
    }
}

/// Fills `output`, which is `ticks` tokens of `node`, with the line along `axis` that `fill` makes for each index.
pub(super) fn for_each_line(
    node: &Node,
    axis: Axis,
    ticks: usize,
    output: &mut [f64],
    mut fill: impl FnMut(&[usize; AXES], &mut [Complex64]),
) {
    let (whole, strides) = (node.shape.with(Axis::TIME, ticks), strides(node.shape, node.parts()));
    let starts = whole.with(axis, 1);
    let (mut index, mut line) = ([0; AXES], vec![Complex64::ZERO; whole[axis]]);
    loop {
        fill(&index, &mut line);
        let output = &mut output[offset(&strides, &index)..];
        for (step, element) in line.iter().enumerate() {
            output[step * strides[axis.0]] = element.re;
            if node.complex {
                output[step * strides[axis.0] + 1] = element.im;
            }
        }
        let Some(carry) = (0..AXES).rfind(|&axis| index[axis] + 1 < starts.0[axis]) else { return };
        index[carry] += 1;
        index[carry + 1..].fill(0);
    }
}

pub(super) fn permute(node: &Node, from: [Axis; AXES], x: Operand, ticks: Range<usize>, output: &mut [f64]) {
    let (mut x, axis) = (x.view(ticks.clone()), node.shape.innermost());
    x.strides = from.map(|axis| x.strides[axis.0]);
    for_each_line(node, axis, ticks.len(), output, |index, line| x.read(index, axis, line));
}
