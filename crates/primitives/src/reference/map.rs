//! The elementwise functions.

use std::ops::Range;

use num_complex::Complex64;

use super::strided::{Operand, for_each_line};
use crate::ir::{Function, Node};

/// Elements of each operand that are gathered at a time.
const BLOCK: usize = 64;

pub(super) fn map(node: &Node, function: Function, inputs: &[Operand], ticks: Range<usize>, output: &mut [f64]) {
    let views: Vec<_> = inputs.iter().map(|input| input.view(ticks.clone())).collect();
    let (axis, all_complex) = (node.shape.innermost(), inputs.iter().all(|input| input.array.complex));
    let mut blocks = [[Complex64::ZERO; BLOCK]; 3];
    for_each_line(node, axis, ticks.len(), output, |start, line| {
        let mut index = *start;
        for results in line.chunks_mut(BLOCK) {
            views
                .iter()
                .zip(&mut blocks)
                .for_each(|(view, block)| view.read(&index, axis, &mut block[..results.len()]));
            for (at, result) in results.iter_mut().enumerate() {
                *result = apply(function, &[blocks[0][at], blocks[1][at], blocks[2][at]], all_complex);
            }
            index[axis.0] += BLOCK;
        }
    });
}

/// One element of a `Map`. Unless `all_complex`, a product scales each part, so that an infinity makes no NaN.
#[inline]
pub(crate) fn apply(function: Function, operands: &[Complex64], all_complex: bool) -> Complex64 {
    let operand = |index: usize| operands.get(index).copied().unwrap_or_default();
    let (x, y) = (operand(0), operand(1));
    let (a, b) = (x.re, y.re);
    let real = match function {
        Function::Identity => return x,
        Function::Add => return x + y,
        Function::Subtract => return x - y,
        Function::Multiply if all_complex => return x * y,
        Function::Multiply => return if y.im == 0.0 { x * b } else { y * a },
        Function::Negate => return -x,
        Function::Select => return if a != 0.0 { y } else { operand(2) },
        Function::Complex => return Complex64::new(a, b),
        Function::Cis => return Complex64::cis(a),
        Function::Literal(number) => number,
        Function::Real => a,
        Function::Imag => x.im,
        Function::Power => x.norm_sqr(),
        Function::Sin => a.sin(),
        Function::Cos => a.cos(),
        Function::Uniform { key } => gedae_kernels::uniform(key, a as u64).into(),
        Function::Divide => a / b,
        Function::Modulo => match a % b {
            rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
            rest => rest,
        },
        Function::Pow => a.powf(b),
        Function::Min | Function::Max if a.is_nan() || b.is_nan() => f64::NAN,
        Function::Min => a.min(b),
        Function::Max => a.max(b),
        Function::Atan2 => a.atan2(b),
        Function::Hypot => a.hypot(b),
        Function::Less => f64::from(a < b),
        Function::LessOrEqual => f64::from(a <= b),
        Function::Equal => f64::from(a == b),
        Function::Abs => a.abs(),
        Function::Sqrt => a.sqrt(),
        Function::Exp => a.exp(),
        Function::Log => a.ln(),
        Function::Log2 => a.log2(),
        Function::Log10 => a.log10(),
        Function::Decibels if a.is_nan() => a,
        Function::Decibels => (10.0 * a.log10()).max(b),
        Function::Tan => a.tan(),
        Function::Asin => a.asin(),
        Function::Acos => a.acos(),
        Function::Floor => a.floor(),
        Function::Round => a.round_ties_even(),
    };
    real.into()
}

pub(super) fn mix(x: Operand, step: f64, ticks: Range<usize>, output: &mut [f64]) {
    let values = x.tokens(ticks.clone());
    for ((result, &[re, im]), tick) in output.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0).zip(ticks) {
        let product = Complex64::new(re, im) * Complex64::cis(step * tick as f64);
        *result = [product.re, product.im];
    }
}
