//! Each cell's noise level, from the cells around it.

use std::ops::Range;
use std::sync::Arc;

use crate::ArgumentType::{Bool, Choice, Extent, Integers, Positive};
use crate::ir::{Axis, IndexMap, Op, RowKernel, Shape};
use crate::{BoxError, BoxKind, Builder, Call, Family, Port, Wire};

/// An ordered statistic reads a shifted copy of the token for each row of its window.
const MOST_ORDERED_ROWS: usize = 129;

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
        let (axes, wrapped) = (call.axes("axes")?, call.axes("wrap")?);
        if axes.len() != 2 {
            return Err(BoxError::new("expected two axes").at_argument("axes").fix("for one, use `cfar`"));
        }
        let span = |index: usize| Span::new(x, axes[index], guard[index], train[index], wrapped.contains(&axes[index]));
        noise_level(builder, call, x, Some(span(0)?), span(1)?)
    })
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

    /// The cells of `row` at these offsets from `index` that exist, in two runs because they may wrap.
    fn cells(self, row: &[f32], index: usize, offsets: Range<isize>) -> [&[f32]; 2] {
        let length = self.length as isize;
        let (start, end) = (index as isize + offsets.start, index as isize + offsets.end);
        let run = |by: isize| &row[(start + by).clamp(0, length) as usize..(end + by).clamp(0, length) as usize];
        [run(0), if self.wrap { run(if start < 0 { length } else { -length }) } else { &[] }]
    }

    fn offsets(self) -> impl Iterator<Item = isize> {
        -(self.reach as isize)..=self.reach as isize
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
            Some(rows) => ordered_ring(builder, x, OrderedRing { rows, columns, quantile }),
            None => {
                let kernel = Arc::new(OrderedLine { span: columns, quantile });
                Ok(builder.op(Op::Rows { axis: columns.axis, kernel }, &[x], x))
            }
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

/// Where the quantile lies among `count` sorted cells.
fn place(quantile: f64, count: usize) -> usize {
    // The slack keeps a product such as 0.7 * 10 from rounding up to the next cell.
    ((quantile * count as f64 - 1e-9).ceil() as usize).clamp(1, count) - 1
}

/// Keeps the window sorted as it slides, which changes two cells at each step.
#[derive(Debug)]
struct OrderedLine {
    span: Span,
    quantile: f64,
}

/// Sorts after every value, and stands for a cell beyond the ends.
const ABSENT: i32 = i32::MAX;

/// Turns a float's bits into an integer that sorts as the float does, and back.
fn sortable(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

/// Copies a sorted window with `old` replaced by `new`. Both have a sentinel at each end, so that this needs no branch.
fn replace(from: &[i32], to: &mut [i32], old: i32, new: i32) {
    for (sorted, [below, own, above]) in to[1..].iter_mut().zip(from.array_windows()) {
        let [lower, upper] = [(below, own), (own, above)].map(|(&here, &next)| if here < old { here } else { next });
        *sorted = lower.max(upper.min(new));
    }
}

impl RowKernel for OrderedLine {
    fn scratch_len(&self) -> usize {
        2 * (2 * (self.span.reach - self.span.guard) + 2)
    }

    fn run(&self, inputs: &[&[f32]], output: &mut [f32], scratch: &mut [f32]) {
        let (guard, reach, length) = (self.span.guard as isize, self.span.reach as isize, self.span.length as isize);
        let cell = |index: isize| {
            let turn =
                if self.span.wrap { length * (isize::from(index < 0) - isize::from(index >= length)) } else { 0 };
            let key = |value: &f32| sortable(value.to_bits() as i32).clamp(i32::MIN + 1, ABSENT - 1);
            inputs[0].get((index + turn) as usize).map_or(ABSENT, key)
        };
        let (window, spare) = bytemuck::cast_slice_mut(scratch).split_at_mut(self.scratch_len() / 2);
        let cells = (-reach..-guard).chain(guard + 1..=reach).map(cell).chain([i32::MIN, ABSENT]);
        window.iter_mut().zip(cells).for_each(|(slot, cell)| *slot = cell);
        window.sort_unstable();
        spare.copy_from_slice(window);
        let mut count = window.partition_point(|&key| key < ABSENT) - 1;
        let mut at = place(self.quantile, count);
        for (index, level) in (0..).zip(output) {
            *level = f32::from_bits(sortable(window[1 + at]) as u32);
            let [old, new] =
                [[index - reach, index + guard + 1], [index - guard, index + reach + 1]].map(|two| two.map(cell));
            replace(window, spare, old[0], new[0]);
            replace(spare, window, old[1], new[1]);
            let present = |cells: [i32; 2]| cells.iter().filter(|&&key| key < ABSENT).count();
            if present(old) != present(new) {
                count = count + present(new) - present(old);
                at = place(self.quantile, count.max(1));
            }
        }
    }
}

fn ordered_ring(builder: &mut Builder, x: Wire, kernel: OrderedRing) -> Result<Wire, BoxError> {
    let OrderedRing { rows, columns, .. } = kernel;
    if 2 * rows.reach + 1 > MOST_ORDERED_ROWS {
        let message = format!("an ordered window spans at most {MOST_ORDERED_ROWS} cells of its first axis");
        return Err(BoxError::new(message).at_argument("train"));
    }
    let shifted: Vec<_> = rows.offsets().map(|offset| builder.roll(x, rows.axis, -offset as i64)).collect();
    let inputs = [builder.concat(&shifted, columns.axis), builder.index(x, rows.axis)];
    Ok(builder.op(Op::Rows { axis: columns.axis, kernel: Arc::new(kernel) }, &inputs, x))
}

/// Its inputs are the window's rows end to end, and the index of the middle one.
#[derive(Debug)]
struct OrderedRing {
    rows: Span,
    columns: Span,
    quantile: f64,
}

impl RowKernel for OrderedRing {
    fn scratch_len(&self) -> usize {
        (2 * self.rows.reach + 1) * (2 * self.columns.reach + 1)
    }

    fn run(&self, inputs: &[&[f32]], output: &mut [f32], scratch: &mut [f32]) {
        let Self { rows, columns, quantile } = *self;
        let (guard, reach) = (columns.guard as isize, columns.reach as isize);
        let exists = |offset: isize| rows.wrap || (0..rows.length as isize).contains(&(inputs[1][0] as isize + offset));
        for (column, level) in output.iter_mut().enumerate() {
            let mut count = 0;
            for (offset, row) in
                rows.offsets().zip(inputs[0].chunks(columns.length)).filter(|(offset, _)| exists(*offset))
            {
                let is_guarded = offset.unsigned_abs() <= rows.guard;
                let sides = if is_guarded { [-reach..-guard, guard + 1..reach + 1] } else { [-reach..0, 0..reach + 1] };
                for run in sides.into_iter().flat_map(|side| columns.cells(row, column, side)) {
                    scratch[count..][..run.len()].copy_from_slice(run);
                    count += run.len();
                }
            }
            *level = *scratch[..count].select_nth_unstable_by(place(quantile, count), f32::total_cmp).1;
        }
    }
}
