//! The product of two matrices that both change with every token.

use num_complex::Complex64;

use crate::Wire;
use crate::ir::RowKernel;

/// The numbers of an output row that are summed at once, in registers.
const PANEL: usize = 16;
/// Smaller products are quicker as elementwise ops, across tokens.
const FEWEST_PRODUCTS: usize = 512;
/// A strip holds 16 of each matrix twice over.
const LARGEST_MATRIX: usize = 1 << 16;

/// Multiplies a `rows` by `inner` matrix by an `inner` by `columns` one, each in C order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Product {
    pub rows: usize,
    inner: usize,
    pub columns: usize,
    pub complex: bool,
}

impl Product {
    /// The kernel for `x @ y`, if their sizes suit it.
    pub fn of(x: Wire, y: Wire) -> Option<Self> {
        let (&[rows, inner], &[_, columns]) = (x.extents().last_chunk()?, y.extents().last_chunk()?);
        let fits = (rows * inner).max(inner * columns).max(rows * columns) <= LARGEST_MATRIX;
        (fits && columns >= 4 && rows * inner * columns >= FEWEST_PRODUCTS).then_some(Self {
            rows,
            inner,
            columns,
            complex: x.complex || y.complex,
        })
    }

    /// Works on numbers, of which an element has `PARTS`.
    fn multiply<const PARTS: usize>(&self, x: &[f32], y: &[f32], output: &mut [f32], panel: &mut [[f32; PANEL]]) {
        let width = self.columns * PARTS;
        for first in (0..width).step_by(PANEL) {
            let taken = PANEL.min(width - first);
            for (copy, row) in panel.iter_mut().zip(y.chunks_exact(width)) {
                *copy = [0.0; PANEL];
                copy[..taken].copy_from_slice(&row[first..][..taken]);
            }
            for (factors, results) in x.chunks_exact(self.inner * PARTS).zip(output.chunks_exact_mut(width)) {
                let mut sums = weighted_sums::<PARTS>(factors.as_chunks().0, panel);
                if let [by_real, by_imag] = &mut sums[..] {
                    for (sum, [re, im]) in by_real.as_chunks_mut().0.iter_mut().zip(by_imag.as_chunks().0) {
                        *sum = [sum[0] - im, sum[1] + re];
                    }
                }
                results[first..][..taken].copy_from_slice(&sums[0][..taken]);
            }
        }
    }
}

/// The sum of the panel's rows, weighted by each part of `factors`.
#[inline(never)]
fn weighted_sums<const PARTS: usize>(factors: &[[f32; PARTS]], panel: &[[f32; PANEL]]) -> [[f32; PANEL]; PARTS] {
    let mut sums = [[0.0; PANEL]; PARTS];
    for (factor, row) in factors.iter().zip(panel) {
        for (sums, part) in sums.iter_mut().zip(factor) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += part * value);
        }
    }
    sums
}

impl RowKernel for Product {
    fn scratch_len(&self) -> usize {
        self.inner * PANEL
    }

    fn run(&self, inputs: &[&[f32]], output: &mut [f32], scratch: &mut [f32]) {
        let multiply = if self.complex { Self::multiply::<2> } else { Self::multiply::<1> };
        multiply(self, inputs[0], inputs[1], output, scratch.as_chunks_mut().0);
    }

    fn reference(&self, inputs: &[Vec<Complex64>]) -> Option<Vec<Complex64>> {
        let entry = |row: &[Complex64], column: usize| {
            row.iter().zip(inputs[1][column..].iter().step_by(self.columns)).map(|(x, y)| x * y).sum()
        };
        Some(
            inputs[0]
                .chunks(self.inner)
                .flat_map(|row| (0..self.columns).map(move |column| entry(row, column)))
                .collect(),
        )
    }
}
