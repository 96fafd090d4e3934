//! Sums and extremes, cut into windows that fit in a local store.

use super::Builder;
use crate::Wire;
use crate::ir::{Axis, Function, IndexMap, LengthRule, Op, Reduction, Scan};

/// An axis this short is reduced by elementwise ops, which can share a stage with work along another axis.
const LONGEST_UNROLLED: usize = 16;
const LONGEST_WINDOW: usize = 4096;
/// The most scalars that a window along time may hold back.
const LARGEST_TIME_WINDOW: usize = 1 << 22;

impl Builder {
    /// Reduces a token axis to length 1.
    pub fn reduce(&mut self, x: Wire, axis: Axis, reduction: Reduction) -> Wire {
        let length = x.shape[axis];
        // The places of the largest in several windows cannot be reduced again.
        if x.is_constant()
            || reduction == Reduction::ArgMax
            || (LONGEST_UNROLLED + 1..=LONGEST_WINDOW).contains(&length)
        {
            return self.op(Op::Reduce { axis, reduction, window: length }, &[x], x.resized(axis, 1));
        }
        if length <= LONGEST_UNROLLED {
            let first = self.window_of(x, axis, 0, 1);
            return (1..length as i64).fold(first, |result, index| {
                let next = self.window_of(x, axis, index, 1);
                self.map(combining(reduction), &[result, next])
            });
        }
        let window = length.isqrt().next_power_of_two().min(LONGEST_WINDOW);
        let windows = length.div_ceil(window);
        // Zeros could win a maximum or minimum, but repeated values cannot change one.
        let padding = if reduction == Reduction::Sum { IndexMap::shift(0) } else { IndexMap::Wrap { add: 0 } };
        let padded = self.remap(x, axis, padding, windows * window);
        let partial = self.op(Op::Reduce { axis, reduction, window }, &[padded], x.resized(axis, windows));
        self.reduce(partial, axis, reduction)
    }

    /// The sum of each `count` tokens, and last of those that are left.
    pub fn sum_ticks(&mut self, x: Wire, count: usize) -> Wire {
        let groups = self.scaled_length(x, per(count));
        let longest = (LARGEST_TIME_WINDOW / (x.shape.elements() << u8::from(x.complex))).min(LONGEST_WINDOW);
        let (mut sums, mut left) = (x, count);
        while let Some(window) = (2..=longest.min(left)).rfind(|window| left.is_multiple_of(*window)) {
            left /= window;
            let length = if left == 1 { groups } else { self.scaled_length(sums, per(window)) };
            let reduce = Op::Reduce { axis: Axis::TIME, reduction: Reduction::Sum, window };
            sums = self.op(reduce, &[sums], Wire { length, ..x });
        }
        if left == 1 {
            return sums;
        }
        // No window that fits divides what is left, so keep a running sum and pick the last of each period.
        let length =
            self.scaled_length(Wire { length: groups, ..x }, LengthRule { mul: left as u64, ..LengthRule::SAME });
        let lengthened =
            self.op(Op::Remap { axis: Axis::TIME, map: IndexMap::shift(0) }, &[sums], Wire { length, ..x });
        let running = self.scan(lengthened, Axis::TIME, Scan::Sum { period: Some(left as u64) });
        let map = IndexMap::Affine { mul: left as i64, add: left as i64 - 1, div: 1 };
        self.op(Op::Remap { axis: Axis::TIME, map }, &[running], Wire { length: groups, ..x })
    }

    /// A running sum along a token axis or time.
    pub fn scan(&mut self, x: Wire, axis: Axis, scan: Scan) -> Wire {
        self.op(Op::Scan { axis, scan }, &[x], x)
    }
}

fn per(count: usize) -> LengthRule {
    LengthRule { div: count as u64, ..LengthRule::SAME }
}

/// The elementwise function that a reduction folds with.
pub(crate) fn combining(reduction: Reduction) -> Function {
    match reduction {
        Reduction::Sum => Function::Add,
        Reduction::Max | Reduction::ArgMax => Function::Max,
        Reduction::Min => Function::Min,
    }
}
