//! The 16 × 16 transpose that moves rows into lanes and back, as blocks of the native width.

use fearless_simd::prelude::*;

use crate::level::parts;
use crate::processor::{unzip_quads, zip_within_quads};

/// A block's rows, halfway through a transpose.
type Quads<S> = [[<S as Simd>::f32s; 4]; 4];

/// Which side has its rows finished one by one, where a square is several blocks. It should be the side in system memory,
/// whose rows may all share a cache set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Loads,
    Stores,
}

/// Transposes the square whose native vectors `load(row, column)` gives, into `store(row, column, vector)`.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(
    simd: S,
    order: Order,
    load: impl Fn(usize, usize) -> S::f32s,
    store: impl Fn(usize, usize, S::f32s),
) {
    for outer in parts(simd) {
        for inner in parts(simd) {
            let (row, column) = if order == Order::Loads { (outer, inner) } else { (inner, outer) };
            finish::<S>(begin(simd, &load, row, column), &store, column, row);
        }
    }
}

/// Loads a block, and transposes each 4 × 4 square where it lies: shuffles within four numbers are the cheapest.
#[inline(always)]
fn begin<S: Simd>(simd: S, load: &impl Fn(usize, usize) -> S::f32s, row: usize, column: usize) -> Quads<S> {
    let mut turned = [[S::f32s::splat(simd, 0.0); 4]; 4];
    unroll!(quad < S::f32s::LEN / 4 => {
        let first = row + 4 * quad;
        let (a, b) = zip_within_quads::<S>(load(first, column), load(first + 2, column));
        let (c, d) = zip_within_quads::<S>(load(first + 1, column), load(first + 3, column));
        (turned[0][quad % 4], turned[1][quad % 4]) = zip_within_quads::<S>(a, c);
        (turned[2][quad % 4], turned[3][quad % 4]) = zip_within_quads::<S>(b, d);
    });
    turned
}

/// Makes the squares change places, and stores the block.
#[inline(always)]
fn finish<S: Simd>(turned: Quads<S>, store: &impl Fn(usize, usize, S::f32s), row: usize, column: usize) {
    let quads = S::f32s::LEN / 4;
    unroll!(within < 4 => {
        let mut vectors = turned[within % 4];
        for _ in 0..quads.ilog2() {
            let before = vectors;
            for pair in 0..quads / 2 {
                (vectors[pair], vectors[pair + quads / 2]) = unzip_quads::<S>(before[2 * pair], before[2 * pair + 1]);
            }
        }
        unroll!(quad < S::f32s::LEN / 4 => store(row + 4 * quad + within, column, vectors[quad % 4]));
    });
}
