//! The ops that may run along time. They treat all later axes as one slab of real numbers.

use std::ops::Range;

use num_complex::Complex64;

use super::apply;
use super::strided::Operand;
use crate::builder::combining;
use crate::ir::{Axis, Node, Op, Reduction, Scan};

pub(super) fn accumulate(sums: &mut [f64], values: &[f64], weight: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
}

pub(super) fn regroup(node: &Node, hop: usize, offset: i64, x: Operand, ticks: Range<usize>, output: &mut [f64]) {
    let x = &x.array.scalars;
    for (token, tick) in output.chunks_mut(node.scalars()).zip(ticks) {
        let start = (tick as i128 * hop as i128 + i128::from(offset)) * node.parts() as i128;
        let skipped = (-start).clamp(0, token.len() as i128) as usize;
        let available = &x[start.clamp(0, x.len() as i128) as usize..];
        token[skipped..].iter_mut().zip(available).for_each(|(to, from)| *to = *from);
    }
}

pub(super) fn along(
    node: &Node,
    axis: Axis,
    inputs: &[Operand],
    ticks: Range<usize>,
    output: &mut [f64],
    state: &mut Vec<f64>,
) {
    let width = node.shape.stride(axis) * node.parts();
    let table = inputs.get(1).map_or(&[][..], |table| &table.array.scalars);
    if axis == Axis::TIME {
        return run(&node.op, &inputs[0].array.scalars, table, width, ticks.start, output, state);
    }
    let x = inputs[0].tokens(ticks);
    let lines = x.chunks(inputs[0].array.shape[axis] * width).cycle();
    for (output, x) in output.chunks_mut(node.shape[axis] * width).zip(lines) {
        state.clear();
        run(&node.op, x, table, width, 0, output, state);
    }
}

/// Computes the slabs from index `first` on.
fn run(op: &Op, x: &[f64], table: &[f64], width: usize, first: usize, output: &mut [f64], state: &mut Vec<f64>) {
    let extent = (x.len() / width) as i64;
    let slab = |index: i64| if (0..extent).contains(&index) { &x[index as usize * width..][..width] } else { &[] };
    for (y, index) in output.chunks_mut(width).zip(first as i64..) {
        match *op {
            Op::Remap { map, .. } => {
                let from = slab(map.apply(index, extent));
                y[..from.len()].copy_from_slice(from);
            }
            Op::Fir { up, down, offset, .. } => {
                let (newest, up) = (index * down as i64 + offset, up as i64);
                let taps = table.iter().skip(newest.rem_euclid(up) as usize).step_by(up as usize);
                taps.zip(0..).for_each(|(&tap, age)| accumulate(y, slab(newest.div_euclid(up) - age), tap));
            }
            Op::Reduce { reduction, window, .. } => {
                let mut slabs = (index * window as i64..).take(window).map(slab);
                accumulate(y, slabs.next().unwrap_or_default(), 1.0);
                for slab in slabs {
                    for (result, value) in y.iter_mut().zip(slab.iter().chain(std::iter::repeat(&0.0))) {
                        *result = apply(combining(reduction), &[Complex64::from(*result), value.into()], false).re;
                    }
                }
                for (at, largest) in y.iter_mut().enumerate().filter(|_| reduction == Reduction::ArgMax) {
                    let mut values =
                        (index * window as i64..).take(window).map(|index| slab(index).get(at).unwrap_or(&0.0));
                    *largest = values.position(|value| value == largest || value.is_nan()).unwrap_or(0) as f64;
                }
            }
            Op::Scan { scan, .. } => {
                accumulate(y, slab(index), 1.0);
                advance(scan, table, index as u64, y, state);
            }
            _ => {}
        }
    }
}

/// Replaces the input slab `y` by the scan's output at `index`.
fn advance(scan: Scan, sections: &[f64], index: u64, y: &mut [f64], state: &mut Vec<f64>) {
    let (sections, _) = sections.as_chunks::<6>();
    let per_channel = (2 * sections.len()).max(1);
    state.resize(y.len() * per_channel, 0.0);
    for (value, state) in y.iter_mut().zip(state.chunks_mut(per_channel)) {
        match scan {
            Scan::Biquads => {
                for (&[b0, b1, b2, _, a1, a2], state) in sections.iter().zip(state.chunks_mut(2)) {
                    let (x, y) = (*value, b0 * *value + state[0]);
                    (state[0], state[1], *value) = (b1 * x - a1 * y + state[1], b2 * x - a2 * y, y);
                }
            }
            Scan::Sum { period } => {
                *value += if period.is_some_and(|period| index.is_multiple_of(period)) { 0.0 } else { state[0] };
                state[0] = *value;
            }
            Scan::Turns => {
                let sum = state[0] + *value;
                *value = sum - sum.round_ties_even();
                state[0] = *value;
            }
        }
    }
}
