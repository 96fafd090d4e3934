//! The kernels of the ordered statistic: a quantile of the training cells.

use std::ops::Range;
use std::sync::Arc;

use super::Span;
use crate::ir::{Op, RowKernel};
use crate::{BoxError, Builder, Wire};

/// An ordered statistic reads a shifted copy of the token for each row of its window.
const MOST_ORDERED_ROWS: usize = 129;

impl Span {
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

/// Where the quantile lies among `count` sorted cells.
fn place(quantile: f64, count: usize) -> usize {
    // The slack keeps a product such as 0.7 * 10 from rounding up to the next cell.
    ((quantile * count as f64 - 1e-9).ceil() as usize).clamp(1, count) - 1
}

pub(super) fn line(builder: &mut Builder, x: Wire, span: Span, quantile: f64) -> Wire {
    builder.op(Op::Rows { axis: span.axis, kernel: Arc::new(OrderedLine { span, quantile }) }, &[x], x)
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

pub(super) fn ring(builder: &mut Builder, x: Wire, rows: Span, columns: Span, quantile: f64) -> Result<Wire, BoxError> {
    if 2 * rows.reach + 1 > MOST_ORDERED_ROWS {
        let message = format!("an ordered window spans at most {MOST_ORDERED_ROWS} cells of its first axis");
        return Err(BoxError::new(message).at_argument("train"));
    }
    let shifted: Vec<_> = rows.offsets().map(|offset| builder.roll(x, rows.axis, -offset as i64)).collect();
    let inputs = [builder.concat(&shifted, columns.axis), builder.index(x, rows.axis)];
    Ok(builder.op(
        Op::Rows { axis: columns.axis, kernel: Arc::new(OrderedRing { rows, columns, quantile }) },
        &inputs,
        x,
    ))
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
