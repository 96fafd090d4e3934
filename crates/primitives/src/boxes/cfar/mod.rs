//! Each cell's noise level, from the cells around it.

mod ordered;

use crate::ArgumentType::{Bool, Choice, Extent, Integers, Positive};
use crate::ir::{Axis, IndexMap, Shape};
use crate::{BoxError, BoxKind, Builder, Call, Family, Port, Wire};

pub(super) fn boxes() -> Vec<BoxKind> {
    vec![cfar(), cfar_2d()]
}

fn declare(name: &'static str, help: &'static str) -> BoxKind {
    BoxKind::new(name, Family::Detection, help).input("x", "Powers.")
}

fn with_statistic_arguments(kind: BoxKind) -> BoxKind {
    let statistic = "`mean` averages the training cells. `ordered` takes a quantile, which other targets barely raise.";
    kind.default("kind", Choice(&["mean", "ordered"]), "mean", statistic).default(
        "quantile",
        Positive,
        0.75,
        "For `ordered`: takes the `ceil(quantile * n)`-th smallest of the n cells.",
    )
}

fn cfar() -> BoxKind {
    let help = "Each cell's noise level, from its neighbours along one axis. It uses the `train` cells beyond `guard` on \
                both sides, of those that exist. Divide by it and compare with a threshold.";
    let kind = declare("cfar", help)
        .required("guard", Extent { least: 0 }, "The cells next to each cell that are left out, on each side.")
        .required("train", Extent { least: 1 }, "The cells that are used, on each side.")
        .default("wrap", Bool, false, "Joins the axis's ends, as for Doppler.");
    with_statistic_arguments(kind).along_axis().lower(|builder, call| {
        let (x, axis) = call.axis()?;
        let span = Span::new(x, axis, call.get("guard")?, call.get("train")?, call.get("wrap")?)?;
        noise_level(builder, call, x, None, span)
    })
}

fn cfar_2d() -> BoxKind {
    let help = "Each cell's noise level, from a ring of neighbours over two axes. The ring is the rectangle that reaches \
                `guard + train` cells each way, less the one that reaches `guard`.";
    let kind = declare("cfar_2d", help)
        .required("guard", Integers, "The cells that are left out on each side, for each axis.")
        .required("train", Integers, "The cells that are used on each side, for each axis.")
        .default("axes", Integers, [-2, -1], "The two token axes.")
        .optional("wrap", Integers, "Those of the axes whose ends join, such as `[-2]`.");
    with_statistic_arguments(kind).lower(|builder, call| {
        let x = call.input("x")?;
        let [guard, train] = [pair(call, "guard", 0)?, pair(call, "train", 1)?];
        let (axes, wrapped) = axes_and_wrap(call)?;
        if axes.len() != 2 {
            return Err(BoxError::new("expected two axes").at_argument("axes").fix("for one, use `cfar`"));
        }
        let span = |index: usize| Span::new(x, axes[index], guard[index], train[index], wrapped.contains(&axes[index]));
        noise_level(builder, call, x, Some(span(0)?), span(1)?)
    })
}

/// The arguments `axes` and `wrap`.
pub(super) fn axes_and_wrap(call: &Call) -> Result<(Vec<Axis>, Vec<Axis>), BoxError> {
    let (axes, wrapped) = (call.axes("axes")?, call.axes("wrap")?);
    match wrapped.iter().position(|axis| !axes.contains(axis)) {
        None => Ok((axes, wrapped)),
        Some(stray) => Err(BoxError::new("this axis is not one of `axes`, so joining its ends would do nothing")
            .at_argument("wrap")
            .at_element(stray)
            .fix("number the axes in `wrap` as in `axes`")),
    }
}

fn pair(call: &Call, name: &str, least: i64) -> Result<[usize; 2], BoxError> {
    match call.get::<Vec<i64>>(name)?[..] {
        [first, second] if first.min(second) >= least => Ok([first as usize, second as usize]),
        _ => {
            Err(BoxError::new(format!("expected two counts of at least {least}, one for each axis")).at_argument(name))
        }
    }
}

/// The window along one axis.
#[derive(Clone, Copy, Debug)]
struct Span {
    axis: Axis,
    length: usize,
    guard: usize,
    /// `guard + train`, or as much of that as the axis has room for.
    reach: usize,
    wrap: bool,
}

impl Span {
    fn new(x: Wire, axis: Axis, guard: usize, train: usize, wrap: bool) -> Result<Self, BoxError> {
        let length = x.shape[axis];
        let (least, reason) = match wrap {
            true => (2 * (guard + train) + 1, "the window would wrap onto itself"),
            false => (2 * guard + 2, "some cells would have no training cells"),
        };
        if length < least {
            let error = BoxError::new(format!("the axis has {length} cells, and with fewer than {least} {reason}"));
            return Err(error.at_argument("guard").fix("use a smaller window, or another axis"));
        }
        Ok(Self { axis, length, guard, reach: (guard + train).min(length - 1), wrap })
    }

    /// The sum of the cells whose distance lies in `nearest..=farthest`.
    fn sum(self, builder: &mut Builder, x: Wire, nearest: usize, farthest: usize) -> Result<Wire, BoxError> {
        let tap = move |index: usize| f64::from(index.abs_diff(farthest) >= nearest);
        let taps = builder.data(&[2 * farthest + 1], false, move || Ok((0..=2 * farthest).map(tap).collect()))?;
        if !self.wrap {
            return Ok(builder.convolve_directly(x, taps, self.axis, farthest, self.length));
        }
        let extended =
            builder.remap(x, self.axis, IndexMap::Wrap { add: -(farthest as i64) }, self.length + 2 * farthest);
        Ok(builder.convolve_directly(extended, taps, self.axis, 2 * farthest, self.length))
    }
}

fn noise_level(
    builder: &mut Builder,
    call: &Call,
    x: Wire,
    rows: Option<Span>,
    columns: Span,
) -> Result<Wire, BoxError> {
    if call.get::<String>("kind")? == "ordered" {
        Port::new("x", "").real().check(x)?;
        let quantile = call.at_most("quantile", 1.0)?;
        return match rows {
            Some(rows) => ordered::ring(builder, x, rows, columns, quantile),
            None => Ok(ordered::line(builder, x, columns, quantile)),
        };
    }
    let shape = rows.into_iter().chain([columns]).fold(Shape::SCALAR, |shape, span| shape.with(span.axis, span.length));
    let ones = Wire { shape, rank: x.rank, ..builder.literal(1.0) };
    let (sums, counts) = (ring_sum(builder, x, rows, columns)?, ring_sum(builder, ones, rows, columns)?);
    let weights = builder.divide(1.0, counts);
    Ok(builder.multiply(sums, weights))
}

/// Adds the ring's parts. Subtracting the guard cells from the whole would lose the noise beside a strong target.
fn ring_sum(builder: &mut Builder, x: Wire, rows: Option<Span>, columns: Span) -> Result<Wire, BoxError> {
    let sides = columns.sum(builder, x, columns.guard + 1, columns.reach)?;
    let Some(rows) = rows else { return Ok(sides) };
    let across = columns.sum(builder, x, 0, columns.reach)?;
    let beside = rows.sum(builder, sides, 0, rows.guard)?;
    let above_and_below = rows.sum(builder, across, rows.guard + 1, rows.reach)?;
    Ok(builder.add(beside, above_and_below))
}
