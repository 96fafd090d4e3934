//! Two boxes that suppress impulsive interference, one for each way of writing a box.

use std::sync::Arc;

use gedae::Registry;
use gedae::primitives::ir::{Function, Op, RowKernel};
use gedae::primitives::{ArgumentType, BoxKind, Family};

/// The standard boxes and ours.
pub fn registry() -> Registry {
    let mut registry = Registry::standard();
    registry.register(limit());
    registry.register(blank());
    registry
}

/// Made of the engine's own ops, so it is vectorised and fused with its neighbours like any built-in box.
fn limit() -> BoxKind {
    BoxKind::new("limit", Family::Radio, "Caps the magnitude, and keeps the phase.")
        .input("x", "Any values.")
        .default("level", ArgumentType::Positive, 1, "The largest magnitude that comes out.")
        .lower(|builder, call| {
            let (x, level) = (call.input("x")?, builder.literal(call.get("level")?));
            let magnitude = builder.abs(x);
            let larger = builder.map(Function::Max, &[magnitude, level]);
            let gain = builder.divide(level, larger);
            Ok(builder.multiply(x, gain))
        })
}

/// Plain Rust on one row at a time. The engine cuts the strips and shares the rows among the SPEs.
fn blank() -> BoxKind {
    BoxKind::new("blank", Family::Radio, "Zeroes the samples that stand far above their row's mean power.")
        .input("x", "Rows of samples.")
        .default("ratio", ArgumentType::Positive, 10, "How many times the mean power a sample may have.")
        .along_axis()
        .lower(|builder, call| {
            let (x, axis) = call.axis()?;
            let kernel = Blanker { ratio: call.get::<f64>("ratio")? as f32, parts: 1 + usize::from(x.complex) };
            Ok(builder.op(Op::Rows { axis, kernel: Arc::new(kernel) }, &[x], x))
        })
}

#[derive(Debug)]
struct Blanker {
    ratio: f32,
    /// Numbers in a sample: 2 if it is complex.
    parts: usize,
}

impl RowKernel for Blanker {
    fn run(&self, inputs: &[&[f32]], output: &mut [f32], _scratch: &mut [f32]) {
        let power = |numbers: &[f32]| numbers.iter().map(|number| number * number).sum::<f32>();
        let most = self.ratio * power(inputs[0]) / (output.len() / self.parts) as f32;
        output.copy_from_slice(inputs[0]);
        output.chunks_mut(self.parts).filter(|sample| power(sample) > most).for_each(|sample| sample.fill(0.0));
    }
}
