//! The 16 × 16 transpose that moves rows into lanes and back.

use fearless_simd::prelude::*;

use crate::level::parts;

/// Transposes the square whose native vectors `load(row, column)` gives, into `store(row, column, vector)`.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(
    simd: S,
    load: impl Fn(usize, usize) -> S::f32s,
    mut store: impl FnMut(usize, usize, S::f32s),
) {
    // Columns outermost, so that the stores to one row, which may bypass the cache, come close together.
    for column in parts(simd) {
        for row in parts(simd) {
            let mut block = [S::f32s::splat(simd, 0.0); 16];
            unroll!(index < S::f32s::LEN => block[index] = load(row + index, column));
            unroll!(_round < S::f32s::LEN.ilog2() => block = riffle::<S>(block));
            unroll!(index < S::f32s::LEN => store(column + index, row, block[index]));
        }
    }
}

/// A perfect shuffle of the block's numbers. As many as a row index has bits make a transpose.
#[inline(always)]
fn riffle<S: Simd>(block: [S::f32s; 16]) -> [S::f32s; 16] {
    let mut next = block;
    let half = S::f32s::LEN / 2;
    unroll!(index < S::f32s::LEN / 2 => {
        let (low, high) = block[index].interleave(block[index + half]);
        next[(2 * index) % 16] = low;
        next[(2 * index + 1) % 16] = high;
    });
    next
}
