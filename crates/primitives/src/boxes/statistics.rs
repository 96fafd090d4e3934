//! Boxes that remove an axis, and running sums.

use std::f64::consts::TAU;
use std::sync::Arc;

use crate::ArgumentType::{Bool, Positive};
use crate::ir::{Axis, IndexMap, Op, Reduction, RowKernel, Scan};
use crate::{BoxError, BoxKind, Builder, Call, Family, Port, Wire};

/// `argmax` cuts a longer row into pieces.
const LONGEST_UNFOLDED: usize = 4096;
const PIECE: usize = 256;

pub(super) fn boxes() -> Vec<BoxKind> {
    let (any, real) = (Port::new("x", "Real or complex values."), Port::new("x", "Real values.").real());
    vec![
        summary("sum", "The sum along an axis, which is removed.", &any, |builder, x, axis| {
            Ok(builder.reduce(x, axis, Reduction::Sum))
        }),
        summary("mean", "The mean along an axis, which is removed.", &any, |builder, x, axis| {
            let sum = builder.reduce(x, axis, Reduction::Sum);
            Ok(builder.divide(sum, x.shape[axis] as f64))
        }),
        summary("max", "The largest value along an axis, which is removed.", &real, |builder, x, axis| {
            Ok(builder.reduce(x, axis, Reduction::Max))
        }),
        summary("min", "The smallest value along an axis, which is removed.", &real, |builder, x, axis| {
            Ok(builder.reduce(x, axis, Reduction::Min))
        }),
        summary("argmax", "The index of the first largest value along an axis, which is removed.", &real, argmax),
        summary("median", "The median along an axis, which is removed.", &real, |builder, x, axis| {
            Ok(builder.op(
                Op::Rows { axis, kernel: Arc::new(Median { length: x.shape[axis] }) },
                &[x],
                x.resized(axis, 1),
            ))
        }),
        cumsum(any),
        unwrap(),
    ]
}

/// A box that reduces an axis to length 1 with `reduce`, and removes it.
fn summary(
    name: &'static str,
    help: &'static str,
    port: &Port,
    reduce: fn(&mut Builder, Wire, Axis) -> Result<Wire, BoxError>,
) -> BoxKind {
    BoxKind::new(name, Family::Statistics, help).port(port.clone()).along_axis().lower(move |builder, call| {
        let (x, axis) = call.axis()?;
        let reduced = reduce(builder, x, axis)?;
        Ok(builder.drop_axis(reduced, axis))
    })
}

/// As in NumPy, the first NaN wins.
fn argmax(builder: &mut Builder, x: Wire, axis: Axis) -> Result<Wire, BoxError> {
    let (length, inner) = (x.shape[axis], x.shape.stride(axis));
    if length <= LONGEST_UNFOLDED {
        return Ok(builder.reduce(x, axis, Reduction::ArgMax));
    }
    let top = builder.reduce(x, axis, Reduction::Max);
    let first_of = |builder: &mut Builder, x: Wire, top: Wire, index: Wire, axis: Axis| {
        let names = [("x", x), ("top", top), ("index", index), ("beyond", builder.literal(f64::INFINITY))];
        let candidates = builder.formula("if((x == top) < (x == x), beyond, index)", &names)?;
        Ok(builder.reduce(candidates, axis, Reduction::Min))
    };
    if inner > 1 {
        let index = builder.index(x, axis);
        return first_of(builder, x, top, index, axis);
    }
    // A long row is folded so that its pieces fill the lanes. Values that wrap round come later, and so never win.
    let (outer, pieces) = (x.shape.elements() / length, length.div_ceil(PIECE));
    let padded = builder.remap(x, axis, IndexMap::Wrap { add: 0 }, pieces * PIECE);
    let (folded, tops) = (builder.reshape(padded, &[outer, pieces, PIECE]), builder.reshape(top, &[outer, 1, 1]));
    let index = builder.formula("row * cols + col", &[("x", folded)])?;
    let firsts = first_of(builder, folded, tops, index, Axis::LAST)?;
    let firsts = builder.drop_axis(firsts, Axis::LAST);
    let first = builder.reduce(firsts, Axis::LAST, Reduction::Min);
    Ok(builder.reshape(first, top.extents()))
}

#[derive(Debug)]
struct Median {
    length: usize,
}

impl RowKernel for Median {
    fn scratch_len(&self) -> usize {
        self.length
    }

    fn run(&self, inputs: &[&[f32]], output: &mut [f32], scratch: &mut [f32]) {
        let values = &mut scratch[..self.length];
        values.copy_from_slice(inputs[0]);
        let (below, &mut upper, _) = values.select_nth_unstable_by(self.length / 2, f32::total_cmp);
        let lower = if self.length % 2 == 1 { upper } else { below.iter().copied().fold(f32::NEG_INFINITY, f32::max) };
        output[0] = if inputs[0].iter().any(|value| value.is_nan()) { f32::NAN } else { lower.midpoint(upper) };
    }
}

fn along_axis_or_time(kind: BoxKind) -> BoxKind {
    kind.along_axis().optional(
        "time",
        Bool,
        "Works along time in place of `axis`; by default, if the tokens are scalars.",
    )
}

fn axis_or_time(call: &Call) -> Result<(Wire, Axis), BoxError> {
    let x = call.input("x")?;
    if !call.get::<Option<bool>>("time")?.unwrap_or(x.rank == 0) {
        return call.axis();
    }
    Port::new("x", "").stream().check(x).map(|()| (x, Axis::TIME))
}

fn cumsum(port: Port) -> BoxKind {
    let help = "The running sum along an axis or along time. It is kept in double precision.";
    along_axis_or_time(BoxKind::new("cumsum", Family::Statistics, help).port(port)).lower(|builder, call| {
        let (x, axis) = axis_or_time(call)?;
        Ok(builder.scan(x, axis, Scan::Sum { period: None }))
    })
}

fn unwrap() -> BoxKind {
    let help = "Removes the jumps from a phase along an axis or along time, as `numpy.unwrap`.";
    let kind = BoxKind::new("unwrap", Family::Statistics, help).port(Port::new("x", "Phases.").real());
    let kind = kind.optional("period", Positive, "One whole turn; by default 2π.");
    along_axis_or_time(kind).lower(|builder, call| {
        let (x, axis) = axis_or_time(call)?;
        let period = builder.literal(call.get::<Option<f64>>("period")?.unwrap_or(TAU));
        let names =
            [("x", x), ("before", builder.shift(x, axis, 1)), ("index", builder.index(x, axis)), ("period", period)];
        // Whole turns are summed, not angles, so that no rounding builds up.
        let jumps = builder.formula("if(index > 0, round((x - before) / period), 0)", &names)?;
        let turns = builder.scan(jumps, axis, Scan::Sum { period: None });
        builder.formula("x - turns * period", &[("x", x), ("turns", turns), ("period", period)])
    })
}
