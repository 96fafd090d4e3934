//! The product of two matrices that both change with every token.

use gedae_kernels::Level;
use gedae_kernels::rows::Product;
use num_complex::Complex64;

use crate::Wire;
use crate::ir::RowKernel;

/// Smaller products are quicker as elementwise ops, across tokens.
const FEWEST_PRODUCTS: usize = 512;
/// A strip holds 16 of each matrix twice over.
const LARGEST_MATRIX: usize = 1 << 16;

/// The sizes of `x @ y`, if they suit the kernel.
pub(super) fn product_of(x: Wire, y: Wire) -> Option<Product> {
    let (&[rows, inner], &[_, columns]) = (x.extents().last_chunk()?, y.extents().last_chunk()?);
    let fits = (rows * inner).max(inner * columns).max(rows * columns) <= LARGEST_MATRIX;
    let product = Product { rows, inner, columns, complex: x.complex || y.complex };
    (fits && columns >= 4 && rows * inner * columns >= FEWEST_PRODUCTS).then_some(product)
}

/// Takes each matrix as one row.
impl RowKernel for Product {
    fn run(&self, inputs: &[&[f32]], output: &mut [f32], scratch: &mut [f32]) {
        self.run_at(Level::best(), inputs, output, scratch);
    }

    fn run_at(&self, level: Level, inputs: &[&[f32]], output: &mut [f32], _: &mut [f32]) {
        self.multiply(level, inputs[0], inputs[1], output);
    }

    fn reference(&self, inputs: &[Vec<Complex64>]) -> Option<Vec<Complex64>> {
        let Product { inner, columns, .. } = *self;
        let entry = |row: &[Complex64], column: usize| {
            row.iter().zip(inputs[1][column..].iter().step_by(columns)).map(|(x, y)| x * y).sum()
        };
        Some(inputs[0].chunks(inner).flat_map(|row| (0..columns).map(move |column| entry(row, column))).collect())
    }
}
