//! The 16 × 16 transpose that moves rows into lanes and back.
//!
//! Shuffles within a *quad* of four numbers are the cheapest, so each 4 × 4 block is transposed where it lies. The blocks
//! change places as they are loaded, or with 16 lanes in a register, where that would take too many loads, afterwards.

use fearless_simd::{f32x4, prelude::*};

use crate::LANES;
use crate::level::parts;
use crate::memory::Strided;
use crate::processor::{unzip_quads, zip_within_quads};

/// Which side has its rows finished one by one. It should be the side in system memory, whose rows may all share a cache
/// set, and whose lines are slow to stream in pieces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Loads,
    Stores,
}

/// Transposes the square whose rows are each the first item of `source(row)`, into `store(row, column, vector)`.
#[inline(always)]
pub(crate) fn transpose<'a, S: Simd, const WRITABLE: bool>(
    simd: S,
    order: Order,
    source: impl Fn(usize) -> Strided<'a, WRITABLE, LANES>,
    store: impl Fn(usize, usize, S::f32s),
) {
    let (zeros, mut rows) = ([S::f32s::splat(simd, 0.0); 4], [Strided::EMPTY; LANES]);
    if const { S::f32s::LEN == LANES } {
        let mut turned = [zeros; 4];
        unroll!(block < 4 => {
            let mut vectors = zeros;
            unroll!(row < 4 => vectors[row % 4] = source(4 * block + row).load(simd, 0, 0));
            turned[block % 4] = turn_quads::<S>(vectors);
        });
        unroll!(within < 4 => {
            let (a, b) = unzip_quads::<S>(turned[0][within % 4], turned[1][within % 4]);
            let (c, d) = unzip_quads::<S>(turned[2][within % 4], turned[3][within % 4]);
            let ((first, third), (second, fourth)) = (unzip_quads::<S>(a, c), unzip_quads::<S>(b, d));
            unroll!(block < 4 => store(4 * block + within, 0, [first, second, third, fourth][block % 4]));
        });
    } else if order == Order::Loads {
        for first in parts(simd) {
            unroll!(row < S::f32s::LEN => rows[row] = source(first + row));
            unroll!(block < 4 => {
                let columns = four_columns(simd, &rows, 4 * block);
                unroll!(within < 4 => store(4 * block + within, first, columns[within % 4]));
            });
        }
    } else {
        unroll!(row < LANES => rows[row] = source(row));
        for first in (0..LANES).step_by(4) {
            let mut columns = [zeros; 4];
            unroll!(part < LANES / S::f32s::LEN => {
                columns[part % 4] = four_columns(simd, &rows[part * S::f32s::LEN..], first);
            });
            unroll!(within < 4 => unroll!(part < LANES / S::f32s::LEN => {
                store(first + within, part * S::f32s::LEN, columns[part % 4][within % 4]);
            }));
        }
    }
}

/// The columns from `first` on, of as many `rows` as a vector has lanes.
#[inline(always)]
fn four_columns<S: Simd, const WRITABLE: bool>(
    simd: S,
    rows: &[Strided<WRITABLE, LANES>],
    first: usize,
) -> [S::f32s; 4] {
    let mut vectors = [S::f32s::splat(simd, 0.0); 4];
    unroll!(row < 4 => {
        let (low, high): (f32x4<S>, f32x4<S>) =
            (rows[row].load(simd, 0, first), rows[row + S::f32s::LEN - 4].load(simd, 0, first));
        vectors[row % 4] = crate::processor::join_quads(simd, low, high);
    });
    turn_quads::<S>(vectors)
}

/// Transposes each 4 × 4 block of four vectors.
#[inline(always)]
fn turn_quads<S: Simd>([first, second, third, fourth]: [S::f32s; 4]) -> [S::f32s; 4] {
    let ((a, b), (c, d)) = (zip_within_quads::<S>(first, third), zip_within_quads::<S>(second, fourth));
    let ((first, second), (third, fourth)) = (zip_within_quads::<S>(a, c), zip_within_quads::<S>(b, d));
    [first, second, third, fourth]
}
