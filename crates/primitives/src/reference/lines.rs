//! The ops that take whole lines along a token axis.

use std::f64::consts::PI;
use std::ops::Range;

use num_complex::Complex64;
use rustfft::{FftDirection, FftPlanner};

use super::strided::{Operand, for_each_line};
use crate::ir::{Array, Axis, Direction, Node, Op, RowKernel};

type Kernel<'a> = Box<dyn FnMut(&[Vec<Complex64>], &mut [Complex64]) + 'a>;

pub(super) fn along(node: &Node, axis: Axis, inputs: &[Operand], ticks: Range<usize>, output: &mut [f64]) {
    let (mut kernel, inputs): (Kernel, _) = match &node.op {
        Op::Fft { direction, .. } => (fft(node.shape[axis], *direction), inputs),
        Op::Matrix { .. } => (matrix(inputs[1].array), &inputs[..1]),
        Op::Interpolate { taps, .. } => (interpolate(*taps), inputs),
        Op::Rows { kernel, .. } => (rows(kernel.as_ref(), inputs, node.parts()), inputs),
        _ => (Box::new(|lines, y| y.iter_mut().zip(lines.iter().flatten()).for_each(|(to, from)| *to = *from)), inputs),
    };
    let views: Vec<_> = inputs.iter().map(|input| input.view(ticks.clone())).collect();
    let mut lines: Vec<_> = inputs.iter().map(|input| vec![Complex64::ZERO; input.array.shape[axis]]).collect();
    for_each_line(node, axis, ticks.len(), output, |index, y| {
        views.iter().zip(&mut lines).for_each(|(view, line)| view.read(index, axis, line));
        kernel(&lines, y);
    });
}

fn fft(length: usize, direction: Direction) -> Kernel<'static> {
    let (direction, scale) = match direction {
        Direction::Forward => (FftDirection::Forward, 1.0),
        Direction::Inverse => (FftDirection::Inverse, 1.0 / length as f64),
    };
    let plan = FftPlanner::new().plan_fft(length, direction);
    let mut scratch = vec![Complex64::ZERO; plan.get_inplace_scratch_len()];
    Box::new(move |lines, y| {
        y.iter_mut().zip(&lines[0]).for_each(|(to, from)| *to = from * scale);
        plan.process_with_scratch(y, &mut scratch);
    })
}

fn matrix(matrix: &Array) -> Kernel<'static> {
    let elements: Vec<_> = matrix.scalars.chunks(1 + usize::from(matrix.complex)).map(from_parts).collect();
    Box::new(move |lines, y| {
        for (result, row) in y.iter_mut().zip(elements.chunks(lines[0].len())) {
            *result = row.iter().zip(&lines[0]).map(|(weight, x)| weight * x).sum();
        }
    })
}

fn interpolate(taps: usize) -> Kernel<'static> {
    let half = (taps / 2) as i64;
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    Box::new(move |lines, y| {
        for ((result, floor), fraction) in y.iter_mut().zip(&lines[1]).zip(&lines[2]) {
            let (mut total, mut weights) = (Complex64::ZERO, 0.0);
            for offset in 1 - half..=half {
                let gap = fraction.re - offset as f64;
                let weight = if taps == 2 { 1.0 - gap.abs() } else { sinc(gap) * sinc(gap / half as f64) };
                let index = usize::try_from((floor.re as i64).saturating_add(offset)).ok();
                total += index.and_then(|index| lines[0].get(index)).unwrap_or(&Complex64::ZERO) * weight;
                weights += weight;
            }
            *result = total / weights;
        }
    })
}

/// A kernel that offers no reference of its own runs in single precision.
fn rows<'a>(kernel: &'a dyn RowKernel, inputs: &'a [Operand], output_parts: usize) -> Kernel<'a> {
    let mut scratch = vec![0.0; kernel.scratch_len()];
    Box::new(move |lines, y| {
        if let Some(row) = kernel.reference(lines) {
            return y.iter_mut().zip(row).for_each(|(to, value)| *to = value);
        }
        let narrow = |(line, input): (&Vec<Complex64>, &Operand)| -> Vec<f32> {
            line.iter().flat_map(|z| [z.re as f32, z.im as f32].into_iter().take(input.parts())).collect()
        };
        let rows: Vec<_> = lines.iter().zip(inputs).map(narrow).collect();
        let mut output = vec![0.0; y.len() * output_parts];
        kernel.run(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut output, &mut scratch);
        y.iter_mut().zip(output.chunks(output_parts)).for_each(|(to, parts)| *to = from_parts(parts));
    })
}

fn from_parts<T: Copy + Into<f64>>(parts: &[T]) -> Complex64 {
    Complex64::new(parts[0].into(), parts.get(1).map_or(0.0, |&im| im.into()))
}
