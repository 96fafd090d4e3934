//! The kernels on plain slices, against sums in double precision.

use gedae_kernels::Level;
use gedae_kernels::rows::{Product, accumulate};
use rustfft::num_complex::Complex64;

use crate::noise;

#[test]
fn a_product_of_any_size_matches_its_definition() {
    for [rows, inner, columns] in [[1, 1, 1], [3, 5, 4], [8, 2, 16], [9, 30, 21], [17, 7, 33]] {
        for parts in [1, 2] {
            let (x, y) = (noise(1, rows * inner * parts), noise(2, inner * columns * parts));
            let entry = |numbers: &[f32], index: usize| {
                let imag = if parts == 2 { numbers[2 * index + 1] } else { 0.0 };
                Complex64::new(numbers[parts * index].into(), imag.into())
            };
            for level in Level::available() {
                let mut output = vec![f32::NAN; rows * columns * parts];
                Product { rows, inner, columns, complex: parts == 2 }.multiply(level, &x, &y, &mut output);
                for index in 0..rows * columns {
                    let term = |k| entry(&x, index / columns * inner + k) * entry(&y, k * columns + index % columns);
                    let error = entry(&output, index) - (0..inner).map(term).sum::<Complex64>();
                    assert!(error.norm() < 1e-5, "{} {rows}×{inner}×{columns}, {parts} parts", level.name());
                }
            }
        }
    }
}

#[test]
fn sums_keep_what_single_precision_would_lose() {
    let numbers = noise(1, 37);
    for level in Level::available() {
        let mut sums = [1e9; 40];
        accumulate(level, &mut sums, &numbers);
        let wanted = numbers.iter().map(|number| 1e9 + f64::from(*number)).chain([1e9; 3]);
        assert!(sums.into_iter().eq(wanted), "{}", level.name());
    }
}
