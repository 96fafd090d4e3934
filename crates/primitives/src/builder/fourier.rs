//! Fourier transforms of any length, from the short ones that the kernels have.

use std::f64::consts::{PI, TAU};

use gedae_kernels::LANES;
use gedae_kernels::fft::supports;

use super::Builder;
use crate::Wire;
use crate::ir::{AXES, Axis, Direction, Function, Op};

/// Sixteen lines of this length fit in a local store.
const LONGEST_BATCHED: usize = 8192;
/// Sixteen of this length spill into L3, which still costs less than two stages and a corner turn.
const LONGEST_SPILLED: usize = 32768;
/// One line of this length fits, when it can be cut into runs of [`RUN`] that fill the lanes.
const LONGEST_SINGLE: usize = 65536;
const RUN: usize = 256;

impl Builder {
    /// As `numpy.fft.fft` or `ifft` along a token axis.
    pub fn fft(&mut self, x: Wire, axis: Axis, direction: Direction) -> Wire {
        let (x, length) = (self.to_complex(x), x.shape[axis]);
        let longest = match length.is_multiple_of(RUN) {
            true if axis == Axis::LAST => LONGEST_SINGLE,
            true => LONGEST_BATCHED,
            false => LONGEST_SPILLED,
        };
        if length == 1 {
            x
        } else if x.is_constant() || supports(length) && length <= longest {
            self.op(Op::Fft { axis, direction }, &[x], x)
        } else if supports(length) {
            self.four_step(x, axis, direction)
        } else {
            self.bluestein(x, axis, direction)
        }
    }

    /// The circular convolution of `x` with a constant of the same length along `axis`.
    pub(crate) fn circular_convolution(&mut self, x: Wire, kernel: Wire, axis: Axis) -> Wire {
        let response = self.fft(kernel, axis, Direction::Forward);
        let spectrum = self.fft(x, axis, Direction::Forward);
        let product = self.multiply(spectrum, response);
        let result = self.fft(product, axis, Direction::Inverse);
        if x.complex || kernel.complex { result } else { self.real(result) }
    }

    /// Folds the axis into a matrix, and transforms its columns and then its rows.
    fn four_step(&mut self, x: Wire, axis: Axis, direction: Direction) -> Wire {
        let (length, inner) = (x.shape[axis], x.shape.stride(axis));
        let rows = (1..=length.isqrt()).rfind(|rows| length.is_multiple_of(*rows)).unwrap_or(1);
        let extents = [x.shape.elements() / length / inner, rows, length / rows, inner];
        let rank = if inner == 1 { 3 } else { 4 };
        let (down, across) = (Axis(AXES + 1 - rank), Axis(AXES + 2 - rank));

        let matrix = self.reshape(x, &extents[..rank]);
        let columns = self.fft(matrix, down, direction);
        let [row, column] = [down, across].map(|axis| self.index(matrix, axis));
        let step = self.multiply(row, sign(direction) * TAU / length as f64);
        let angle = self.multiply(column, step);
        let twiddle = self.cis(angle);
        let turned = self.multiply(columns, twiddle);
        let spectrum = self.fft(turned, across, direction);
        let ordered = self.move_axis(spectrum, across, down);
        self.reshape(ordered, x.extents())
    }

    /// Writes the transform as a convolution with a chirp, whose length is free.
    fn bluestein(&mut self, x: Wire, axis: Axis, direction: Direction) -> Wire {
        let (length, padded_length) = (x.shape[axis], fast_length(2 * x.shape[axis] - 1));
        let index = self.index(x.resized(axis, padded_length), axis);
        let mirrored = self.subtract(padded_length as f64, index);
        let lag = self.map(Function::Min, &[index, mirrored]);
        // The square is reduced while it is still a whole number, and so exact.
        let operands = [self.multiply(lag, lag), self.literal(2.0 * length as f64)];
        let square = self.map(Function::Modulo, &operands);
        let angle = self.multiply(square, sign(direction) * PI / length as f64);
        let chirp = self.cis(angle);
        let kernel = self.conj(chirp);
        let kernel = self.multiply(kernel, if direction == Direction::Inverse { 1.0 / length as f64 } else { 1.0 });

        let spread = self.padded_product(x, chirp, axis);
        let convolved = self.circular_convolution(spread, kernel, axis);
        let spectrum = self.leading_product(convolved, chirp, axis, length);
        self.window_of(spectrum, axis, 0, length)
    }

    /// `x * weights` for at least their first `count` elements along `axis`. It ends on a whole vector, so that a row may
    /// still lie along the lanes.
    fn leading_product(&mut self, x: Wire, weights: Wire, axis: Axis, count: usize) -> Wire {
        let extent = count.next_multiple_of(LANES).min(weights.shape[axis]);
        let [x, weights] = [x, weights].map(|factor| self.window_of(factor, axis, 0, extent));
        self.multiply(x, weights)
    }

    /// `x * weights`, with `x` padded to their length along `axis`. Little work is spent on the padding.
    pub(crate) fn padded_product(&mut self, x: Wire, weights: Wire, axis: Axis) -> Wire {
        let product = self.leading_product(x, weights, axis, x.shape[axis]);
        self.window_of(product, axis, 0, weights.shape[axis])
    }
}

fn sign(direction: Direction) -> f64 {
    if direction == Direction::Forward { -1.0 } else { 1.0 }
}

/// The shortest length of `least` or more that transforms quickly.
pub(crate) fn fast_length(least: usize) -> usize {
    let unit = if least > RUN { RUN } else { 1 };
    let powers =
        |base: usize| std::iter::successors(Some(1), move |power| Some(power * base)).take_while(move |&p| p <= least);
    let odd_parts = powers(3).flat_map(|threes| powers(5).filter_map(move |fives| fives.checked_mul(threes * unit)));
    odd_parts.map(|part| part * least.div_ceil(part).next_power_of_two()).min().unwrap_or(least)
}
