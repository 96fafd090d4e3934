//! Elementwise programs. Each instruction runs over a block of elements small enough for L1, then the next does.

use std::f32::consts::{LN_2, LOG2_E, LOG10_2, LOG10_E};

use fearless_simd::prelude::*;

use crate::complex::Complex;
use crate::level::parts;
use crate::memory::Strided;
use crate::{Core, LANES, Line, Writable, math};

/// Elements in a block, and so in a temporary.
pub const BLOCK: usize = 64;
/// `f32`s that 16 doubles take up.
pub const DOUBLE: usize = 2 * LANES;

/// A function of real numbers, in either precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Copy,
    /// The input is one number an element, which every lane gets.
    Splat,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Round,
    Min,
    Max,
    Less,
    LessOrEqual,
    Equal,
    Select,
    /// `a² + b²`.
    Power,
    Hypot,
    Atan2,
    Pow,
    Exp,
    Log,
    Log2,
    Log10,
    Tan,
    Asin,
    Acos,
    /// Two results, the cosine and the sine, of an input that is always double.
    Cis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Single(Arithmetic),
    Double(Arithmetic),
    /// In single precision: `(a + ib)(c + id)`, with two results.
    ComplexMultiply,
    /// In double precision: the input, plus this much for each element before this one.
    Ramp(u32),
    Widen,
    Narrow,
    /// The doubles whose low and high words are the two inputs.
    Join,
    /// [`crate::uniform`] of a double position.
    Uniform(u64),
}

/// One real number in each lane of each element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand {
    pub line: Line,
    /// Whether it holds only the current block.
    pub temporary: bool,
}

/// Operands that the opcode has no use for are ignored, but must lie in the local store.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub inputs: [Operand; 4],
    pub outputs: [Operand; 2],
}

/// Runs `program` on `count` elements.
pub fn run(core: &mut Core, program: &[Instruction], count: usize) {
    dispatch!(core.level, simd => {
        for first in (0..count).step_by(BLOCK) {
            let count = BLOCK.min(count - first);
            for instruction in program {
                Block { simd, local: core.local, instruction, first, count }.execute();
                core.prefetch.advance(count / 2);
            }
        }
    });
}

/// One instruction on one block.
#[derive(Clone, Copy)]
struct Block<'a, S> {
    simd: S,
    local: Writable<'a>,
    instruction: &'a Instruction,
    first: usize,
    count: usize,
}

/// Applies a closure to each native vector of a block, in the precision of `$vector`.
macro_rules! each {
    ($block:ident, $vector:ty, $width:ident, |$($input:ident),+| $result:expr) => {
        $block.vectors::<$vector, $width, _, _>(
            #[inline(always)]
            |[$($input),+]| [$result],
        )
    };
}

impl<'a, S: Simd> Block<'a, S> {
    #[inline(always)]
    fn line(self, operand: Operand) -> Line {
        operand.line.skip(if operand.temporary { 0 } else { self.first })
    }

    #[inline(always)]
    fn input<const WIDTH: usize>(self, index: usize) -> Strided<'a, true, WIDTH> {
        self.local.line(self.line(self.instruction.inputs[index]), self.count)
    }

    #[inline(always)]
    fn output<const WIDTH: usize>(self, index: usize) -> Strided<'a, true, WIDTH> {
        self.local.line(self.line(self.instruction.outputs[index]), self.count)
    }

    /// Each loop is a function of its own, in which its constants keep their registers.
    #[inline(never)]
    fn vectors<V: SimdBase<S>, const WIDTH: usize, const IN: usize, const OUT: usize>(
        self,
        function: impl Fn([V; IN]) -> [V; OUT],
    ) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let (mut inputs, mut outputs) = ([self.input::<WIDTH>(0); IN], [self.output::<WIDTH>(0); OUT]);
                unroll!(index < IN => inputs[index % IN] = self.input(index));
                unroll!(index < OUT => outputs[index % OUT] = self.output(index));
                for element in 0..self.count {
                    for at in (0..WIDTH).step_by(S::f32s::LEN) {
                        let mut values = [inputs[0].load(self.simd, element, at); IN];
                        unroll!(index < IN => values[index % IN] = inputs[index % IN].load(self.simd, element, at));
                        let results = function(values);
                        unroll!(index < OUT => outputs[index % OUT].store(element, at, results[index % OUT]));
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn execute(self) {
        let simd = self.simd;
        match self.instruction.opcode {
            Opcode::Single(function) => self.single(function),
            Opcode::Double(function) => self.double(function),
            Opcode::ComplexMultiply => self.vectors::<S::f32s, LANES, 4, 2>(
                #[inline(always)]
                |[a, b, c, d]| {
                    let product = Complex::<S> { re: a, im: b }.times(Complex { re: c, im: d });
                    [product.re, product.im]
                },
            ),
            Opcode::Ramp(step) => {
                let (start, output) = (self.input::<DOUBLE>(0), self.output::<DOUBLE>(0));
                let mut further = S::f64s::splat(simd, self.first as f64 * f64::from(step));
                for element in 0..self.count {
                    for at in (0..DOUBLE).step_by(S::f32s::LEN) {
                        output.store(element, at, start.load::<S, S::f64s>(simd, element, at) + further);
                    }
                    further += f64::from(step);
                }
            }
            Opcode::Widen => self.widening(
                #[inline(always)]
                |value, _| value.widen(),
            ),
            Opcode::Join => self.widening(
                #[inline(always)]
                |low, high| {
                    let (first, second) = low.interleave(high);
                    (first.bitcast(), second.bitcast())
                },
            ),
            Opcode::Narrow => self.narrowing(
                #[inline(always)]
                |low, high| [low.narrow(high)],
            ),
            Opcode::Uniform(key) => self.narrowing(
                #[inline(always)]
                |low, high| {
                    let (low, high): (S::i64s, S::i64s) = (low.to_int(), high.to_int());
                    let half = S::f64s::LEN;
                    let mut numbers = S::f32s::splat(simd, 0.0);
                    for lane in 0..half {
                        numbers[lane] = crate::uniform(key, low[lane] as u64);
                        numbers[half + lane] = crate::uniform(key, high[lane] as u64);
                    }
                    [numbers]
                },
            ),
        }
    }

    #[inline(never)]
    fn widening(self, function: impl Fn(S::f32s, S::f32s) -> (S::f64s, S::f64s)) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let (first, second, output) =
                    (self.input::<LANES>(0), self.input::<LANES>(1), self.output::<DOUBLE>(0));
                for element in 0..self.count {
                    for part in parts(self.simd) {
                        let (low, high) =
                            function(first.load(self.simd, element, part), second.load(self.simd, element, part));
                        output.store(element, 2 * part, low);
                        output.store(element, 2 * part + S::f32s::LEN, high);
                    }
                }
            },
        );
    }

    #[inline(never)]
    fn narrowing<const OUT: usize>(self, function: impl Fn(S::f64s, S::f64s) -> [S::f32s; OUT]) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let (input, outputs) = (self.input::<DOUBLE>(0), [self.output::<LANES>(0), self.output(OUT - 1)]);
                for element in 0..self.count {
                    for part in parts(self.simd) {
                        let low = input.load(self.simd, element, 2 * part);
                        let results = function(low, input.load(self.simd, element, 2 * part + S::f32s::LEN));
                        unroll!(index < OUT => outputs[index % 2].store(element, part, results[index % OUT]));
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn single(self, function: Arithmetic) {
        let simd = self.simd;
        match function {
            Arithmetic::Splat => {
                let (input, output) = (self.input::<1>(0), self.output::<LANES>(0));
                for element in 0..self.count {
                    output.store(element, 0, fearless_simd::f32x16::splat(simd, input.get(element, 0)));
                }
            }
            Arithmetic::Cis => self.narrowing(
                #[inline(always)]
                |low, high| math::cis_single(simd, low, high).into(),
            ),
            Arithmetic::Hypot => each!(self, S::f32s, LANES, |x, y| math::hypot(simd, x, y)),
            Arithmetic::Atan2 => each!(self, S::f32s, LANES, |y, x| math::atan2(simd, y, x)),
            Arithmetic::Exp => each!(self, S::f32s, LANES, |x| math::exp(simd, x)),
            Arithmetic::Log => each!(self, S::f32s, LANES, |x| math::log(simd, x, LN_2, 1.0)),
            Arithmetic::Log2 => each!(self, S::f32s, LANES, |x| math::log(simd, x, 1.0, LOG2_E)),
            Arithmetic::Log10 => each!(self, S::f32s, LANES, |x| math::log(simd, x, LOG10_2, LOG10_E)),
            _ => self.either::<S::f32s, LANES>(function, |value| value as f32),
        }
    }

    #[inline(always)]
    fn double(self, function: Arithmetic) {
        let simd = self.simd;
        match function {
            Arithmetic::Splat => {
                let (input, output) = (self.input::<2>(0), self.output::<DOUBLE>(0));
                for element in 0..self.count {
                    let [low, high] = [0, 1].map(|word| u64::from(input.get(element, word).to_bits()));
                    for at in [0, LANES] {
                        output.store(element, at, fearless_simd::f64x8::splat(simd, f64::from_bits(high << 32 | low)));
                    }
                }
            }
            Arithmetic::Cis => self.vectors::<S::f64s, DOUBLE, 1, 2>(
                #[inline(always)]
                |[angle]| math::cis_double(simd, angle).into(),
            ),
            _ => self.either::<S::f64s, DOUBLE>(function, |value| value),
        }
    }

    /// The functions that are written once for both precisions.
    #[inline(always)]
    fn either<V, const WIDTH: usize>(self, function: Arithmetic, round: impl Fn(f64) -> V::Element)
    where
        V: SimdFloat<S, Element: Into<f64>>,
    {
        let (zero, one) = (V::splat(self.simd, false.into()), V::splat(self.simd, true.into()));
        match function {
            Arithmetic::Copy => each!(self, V, WIDTH, |a| a),
            Arithmetic::Add => each!(self, V, WIDTH, |a, b| a + b),
            Arithmetic::Subtract => each!(self, V, WIDTH, |a, b| a - b),
            Arithmetic::Multiply => each!(self, V, WIDTH, |a, b| a * b),
            Arithmetic::Divide => each!(self, V, WIDTH, |a, b| a / b),
            Arithmetic::Negate => each!(self, V, WIDTH, |a| -a),
            Arithmetic::Abs => each!(self, V, WIDTH, |a| a.abs()),
            Arithmetic::Sqrt => each!(self, V, WIDTH, |a| a.sqrt()),
            Arithmetic::Floor => each!(self, V, WIDTH, |a| a.floor()),
            Arithmetic::Round => each!(self, V, WIDTH, |a| a.round_ties_even()),
            Arithmetic::Min => each!(self, V, WIDTH, |a, b| smaller(a, b)),
            Arithmetic::Max => each!(self, V, WIDTH, |a, b| larger(a, b)),
            Arithmetic::Less => each!(self, V, WIDTH, |a, b| a.simd_lt(b).select(one, zero)),
            Arithmetic::LessOrEqual => each!(self, V, WIDTH, |a, b| a.simd_le(b).select(one, zero)),
            Arithmetic::Equal => each!(self, V, WIDTH, |a, b| a.simd_eq(b).select(one, zero)),
            Arithmetic::Select => each!(self, V, WIDTH, |test, yes, no| test.simd_eq(zero).select(no, yes)),
            Arithmetic::Power => each!(self, V, WIDTH, |a, b| a.mul_add(a, b * b)),
            Arithmetic::Modulo => each!(self, V, WIDTH, |a, b| {
                // The quotient may round up to a whole number, which leaves a remainder of the wrong sign.
                let rest = (-(a / b).floor()).mul_add(b, a);
                (rest * one.copysign(b)).simd_lt(zero).select(rest + b, rest)
            }),
            _ => {
                let scalar = lane_function(function);
                each!(self, V, WIDTH, |a, b| {
                    let mut result = a;
                    for lane in 0..V::LEN {
                        result[lane] = round(scalar(a[lane].into(), b[lane].into()));
                    }
                    result
                });
            }
        }
    }
}

/// The larger, or NaN if either is.
#[inline(always)]
pub(crate) fn larger<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    (a.simd_gt(b) | a.is_nan()).select(a, b)
}

/// The smaller, or NaN if either is.
#[inline(always)]
pub(crate) fn smaller<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    (a.simd_lt(b) | a.is_nan()).select(a, b)
}

/// The functions that are rare enough on streams to take one lane at a time.
fn lane_function(function: Arithmetic) -> fn(f64, f64) -> f64 {
    match function {
        Arithmetic::Hypot => f64::hypot,
        Arithmetic::Atan2 => f64::atan2,
        Arithmetic::Pow => f64::powf,
        Arithmetic::Exp => |x, _| x.exp(),
        Arithmetic::Log => |x, _| x.ln(),
        Arithmetic::Log2 => |x, _| x.log2(),
        Arithmetic::Log10 => |x, _| x.log10(),
        Arithmetic::Tan => |x, _| x.tan(),
        Arithmetic::Asin => |x, _| x.asin(),
        Arithmetic::Acos => |x, _| x.acos(),
        other => unreachable!("{other:?} has a vector form"),
    }
}
