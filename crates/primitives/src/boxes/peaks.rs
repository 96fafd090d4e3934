//! Local maxima.

use super::cfar::axes_and_wrap;
use crate::ArgumentType::{Extent, Integers, Number};
use crate::ir::{Axis, Function};
use crate::{BoxError, BoxKind, Builder, Family, Port, Wire};

const LARGEST_RADIUS: usize = 64;

pub(super) fn boxes() -> Vec<BoxKind> {
    let help = "1 at each local maximum, and 0 elsewhere. Of equal neighbours, the first is the peak.";
    let peaks = BoxKind::new("peaks", Family::Detection, help)
        .port(Port::new("x", "Real values.").real())
        .port(Port::new("threshold", "A level for each cell that a peak must exceed.").real().optional())
        .optional("above", Number, "A fixed level that a peak must exceed.")
        .default("radius", Extent { least: 1 }, 1, "How many cells each way a peak must top.")
        .default("axes", Integers, [-1], "The token axes to look along.")
        .optional("wrap", Integers, "Those of the axes whose ends join, such as `[-2]`.")
        .lower(|builder, call| {
            let (x, radius) = (call.input("x")?, call.at_most("radius", LARGEST_RADIUS)?);
            let (mut axes, wrapped) = axes_and_wrap(call)?;
            axes.sort();
            let least = builder.literal(call.get::<Option<f64>>("above")?.unwrap_or(f64::NEG_INFINITY));
            // `earlier` and `later` are the largest neighbours in C order; `block` is the largest over the axes so far.
            let (mut earlier, mut later, mut block) = (least, builder.literal(f64::NEG_INFINITY), x);
            if let Some(threshold) = call.optional_input("threshold") {
                builder.broadcast(x, threshold).map_err(|error| error.at_port("threshold"))?;
                earlier = larger(builder, threshold, earlier);
            }
            for &axis in axes.iter().rev() {
                let (length, is_ring, mut widened) = (x.shape[axis], wrapped.contains(&axis), block);
                for distance in 1..=radius.min(if is_ring { length / 2 } else { length - 1 }) {
                    // The cell opposite lies as far one way round as the other, and must count only once.
                    let (wrap, distance) = (is_ring && 2 * distance < length, distance as i64);
                    let before = neighbour(builder, block, axis, distance, wrap)?;
                    let after = neighbour(builder, block, axis, -distance, wrap)?;
                    (earlier, later) = (larger(builder, before, earlier), larger(builder, after, later));
                    let either = larger(builder, before, after);
                    widened = larger(builder, widened, either);
                }
                block = widened;
            }
            builder.formula("(earlier < x) * (later <= x)", &[("x", x), ("earlier", earlier), ("later", later)])
        });
    vec![peaks]
}

fn larger(builder: &mut Builder, first: Wire, second: Wire) -> Wire {
    builder.map(Function::Max, &[first, second])
}

/// `x[i - by]`, with minus infinity beyond the ends unless they `wrap`.
fn neighbour(builder: &mut Builder, x: Wire, axis: Axis, by: i64, wrap: bool) -> Result<Wire, BoxError> {
    if wrap {
        return Ok(builder.roll(x, axis, by));
    }
    let names = [
        ("shifted", builder.shift(x, axis, by)),
        ("index", builder.index(x, axis)),
        ("by", builder.literal(by as f64)),
        ("length", builder.literal(x.shape[axis] as f64)),
    ];
    builder.formula("if((index >= by) * (index - by < length), shifted, -1 / 0)", &names)
}
