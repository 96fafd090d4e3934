//! Elementwise programs.
//!
//! A program is written as [`Instruction`]s from memory to memory, and runs on a machine with two accumulators that
//! each hold a few elements in registers. A chain of instructions then stores nothing on its way, and its ends can be in
//! system memory, so that the wait for memory passes during the arithmetic.

mod assemble;
mod machine;
mod port;
mod rare;
mod step;
mod tile;

use std::ops::Range;

pub use port::{Port, Ports};

use self::step::Step;
use crate::{Core, LANES, Line};

/// The most elements that an accumulator holds, and so a temporary.
pub const TILE: usize = 8;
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
    /// `10 log10(a)`, or `b` if that is more or `a` is negative.
    Decibels,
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

/// One real number in each lane of each element. Two operands are equal or lie apart.
///
/// The second factor of a product in single precision may have a step of 1. Every lane then gets that one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub line: Line,
    /// Whether it holds only the current tile.
    pub temporary: bool,
}

/// A planner has operands of its own, until it knows where they lie.
#[derive(Clone, Debug)]
pub struct Instruction<O = Operand> {
    pub opcode: Opcode,
    pub inputs: Vec<O>,
    pub outputs: Vec<O>,
}

impl<O> Instruction<O> {
    pub fn with_operands<P>(&self, convert: impl Fn(&O) -> P) -> Instruction<P> {
        let all = |operands: &[O]| operands.iter().map(&convert).collect();
        Instruction { opcode: self.opcode, inputs: all(&self.inputs), outputs: all(&self.outputs) }
    }
}

/// What becomes of a program's results. Any other operand that it writes may be left as it was.
#[derive(Clone, Copy, Debug)]
pub enum Results<'a> {
    /// Every output is kept in the local store.
    All,
    /// These are, which must be in single precision.
    Kept(&'a [Operand]),
    /// The real part, and any imaginary one, go to [`Ports::output`].
    Put {
        parts: &'a [Operand],
        /// Which of the port's elements each of the program's is. Those beyond the port's end go nowhere.
        order: &'a [u32],
    },
}

/// Instructions, assembled for the accumulators.
#[derive(Debug)]
pub struct Program {
    steps: Vec<Step>,
    /// Empty unless it puts what the last step leaves in the accumulators.
    order: Vec<u32>,
}

impl Program {
    /// The operands in `gets[n]`, a real part and any imaginary one, start out in [`Ports::inputs`]`[n]`.
    pub fn new(instructions: &[Instruction], gets: &[Vec<Operand>], results: Results) -> Self {
        let order = if let Results::Put { order, .. } = results { order.to_vec() } else { Vec::new() };
        Self { steps: assemble::assemble(instructions, gets, results), order }
    }

    #[inline]
    pub fn run(&self, core: &mut Core, ports: &Ports, elements: Range<usize>) {
        let is_idle = self.steps.is_empty() && self.order.is_empty();
        if !is_idle && !elements.is_empty() {
            machine::run(core, self, ports, elements);
        }
    }
}
