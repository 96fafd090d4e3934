//! Kernels on plain slices, for work that has no rows to lay side by side.

use fearless_simd::prelude::*;

use crate::{Level, Readable, Writable};

/// Adds each of `numbers` to the sum in the same place.
pub fn accumulate(level: Level, sums: &mut [f64], numbers: &[f32]) {
    dispatch!(level, _simd => {
        for (sum, number) in sums.iter_mut().zip(numbers) {
            *sum += f64::from(*number);
        }
    });
}

/// Multiplies a `rows` by `inner` matrix by an `inner` by `columns` one. Each is in C order, with complex parts side by side.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
    pub complex: bool,
}

impl Product {
    pub fn multiply(&self, level: Level, x: &[f32], y: &[f32], output: &mut [f32]) {
        // Eight sums hide the latency of two multiply-add units.
        dispatch!(level, simd => match self.complex {
            true => self.by_vectors::<_, 2, 4>(simd, x, y, output),
            false => self.by_vectors::<_, 1, 8>(simd, x, y, output),
        });
    }

    /// Sums one vector of each of `ROWS` rows at a time. An element has `PARTS` numbers.
    #[inline(always)]
    fn by_vectors<S: Simd, const PARTS: usize, const ROWS: usize>(
        &self,
        simd: S,
        x: &[f32],
        y: &[f32],
        output: &mut [f32],
    ) {
        let (width, x) = (self.columns * PARTS, x.as_chunks::<PARTS>().0);
        let y = Readable::from(y).ragged(0, width, width as isize, self.inner);
        let output = Writable::from(output).ragged(0, width, width as isize, self.rows);
        for at in (0..width).step_by(S::f32s::LEN) {
            for first in (0..self.rows).step_by(ROWS) {
                // Doing the last row more than once changes nothing.
                let numbers: [usize; ROWS] = std::array::from_fn(|row| (first + row).min(self.rows - 1));
                let mut factors = [&x[..self.inner]; ROWS];
                unroll!(row < ROWS => factors[row % ROWS] = &x[numbers[row % ROWS] * self.inner..][..self.inner]);
                let mut sums = [[S::f32s::splat(simd, 0.0); PARTS]; ROWS];
                for k in 0..self.inner {
                    let values = y.load(simd, k, at as isize);
                    unroll!(row < ROWS => for (sum, factor) in sums[row % ROWS].iter_mut().zip(factors[row % ROWS][k]) {
                        *sum = values.mul_add(factor, *sum);
                    });
                }
                unroll!(row < ROWS => output.store(simd, numbers[row % ROWS], at as isize, joined::<S>(&sums[row % ROWS])));
            }
        }
    }
}

/// The whole of a sum, from those weighted by each part of the factors.
#[inline(always)]
fn joined<S: Simd>(sums: &[S::f32s]) -> S::f32s {
    let &[by_real, by_imag] = sums else { return sums[0] };
    let (re, im) = by_imag.deinterleave(by_imag);
    by_real + (-im).interleave(re).0
}
