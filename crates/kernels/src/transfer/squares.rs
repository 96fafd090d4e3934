//! The gets and puts of rows whose elements adjoin, through a transpose.

use fearless_simd::prelude::*;

use super::patch::Stretch;
use super::{Packing, Patch, Slots};
use crate::complex::PAIR;
use crate::level::parts;
use crate::memory::{Bundle, Indexed, Room, Strided, Table};
use crate::transpose::{Order, transpose};
use crate::{Core, LANES, Readable, Writable};

const SQUARES_AHEAD: usize = 3;
/// Squares whose rows are long enough together that a stream does not come back to a cache set too soon.
const SQUARES_IN_RUN: usize = 8;

/// Both sides of one plane of a stretch. Each element gives `VECTORS` rows of a square: 2 if
/// parts alternate in memory.
struct Squares<'a, 's, 'm, const WRITABLE: bool, const VECTORS: usize> {
    local: Indexed<'a, 's, true, LANES>,
    /// Each number at which a square could start is an item.
    rows: Bundle<'m, WRITABLE, LANES, LANES>,
    stretch: Stretch,
}

impl<'a, const WRITABLE: bool, const VECTORS: usize> Squares<'a, '_, '_, WRITABLE, VECTORS> {
    const ELEMENTS: usize = LANES / VECTORS;

    #[inline(always)]
    fn count(&self) -> usize {
        self.stretch.elements.div_ceil(Self::ELEMENTS)
    }

    /// The local side of a square, and its item in the rows.
    #[inline(always)]
    fn square(&self, number: usize) -> (Square<'a, VECTORS>, usize) {
        let Stretch { elements, step, last } = self.stretch;
        let first = (number * Self::ELEMENTS).min(elements - Self::ELEMENTS);
        let (entries, mut found) = (self.local.entries(first, Self::ELEMENTS), [Strided::EMPTY; LANES]);
        unroll!(element < Self::ELEMENTS => found[element] = entries.at(element));
        (Square(found), (number * step).min(last))
    }
}

/// The elements of a square.
struct Square<'a, const VECTORS: usize>([Strided<'a, true, LANES>; LANES]);

impl<'a, const VECTORS: usize> Square<'a, VECTORS> {
    #[inline(always)]
    fn row(&self, row: usize) -> Strided<'a, true, LANES> {
        self.0[row / VECTORS].window(row % VECTORS, 1)
    }
}

/// Evaluates `$body` with `$squares` as each plane of a stretch.
macro_rules! with_squares {
    ($($arguments:ident),* => $body:expr) => {
        with_squares!(@among $($arguments),*, $body, Real LANES 1, Planar PAIR 1, Interleaved PAIR 2)
    };
    (
        @among $core:ident, $memory:ident, $patch:ident, $stretch:ident, $elements:ident, $simd:ident, $squares:ident,
        $body:expr, $($case:ident $width:ident $vectors:literal),*
    ) => {
        match $patch.packing {
            $(Packing::$case => dispatch!($core.level, $simd => for plane in (0..$width / $vectors).step_by(LANES) {
                let $squares = Squares::<_, $vectors> {
                    local: $core.local.indexed($elements.base + plane, Table::new($elements.slots), $width, ($vectors, LANES)),
                    rows: $patch.rows($memory, plane, 1, $stretch.last + 1),
                    stretch: $stretch,
                };
                $body
            }),)*
        }
    };
}

/// Absent lanes get a copy of another.
pub(super) fn get(core: &mut Core, memory: Readable, patch: &Patch, stretch: Stretch, to: Slots) {
    with_squares!(core, memory, patch, stretch, to, simd, squares => for number in 0..squares.count() {
        let (targets, item) = squares.square(number);
        // Hidden, or the compiler adds up each row's address afresh.
        let ahead = std::hint::black_box(item + SQUARES_AHEAD * stretch.step);
        transpose(
            simd,
            Order::Loads,
            #[inline(always)]
            |lane| {
                // Sixteen rows are more than the processor follows from L2 by itself.
                squares.rows.run(lane).prefetch(ahead);
                squares.rows.run(lane).only(item)
            },
            #[inline(always)]
            |row, at, vector| targets.row(row).store(0, at, vector),
        );
        core.prefetch.advance(LANES / 2);
    });
}

/// `FULL` says that no lane is absent.
pub(super) fn put<const STREAMING: bool, const FULL: bool>(
    core: &mut Core,
    from: Slots,
    memory: Writable,
    patch: &Patch,
    stretch: Stretch,
) {
    with_squares!(core, memory, patch, stretch, from, simd, squares => {
        if STREAMING && patch.rows_collide(simd) {
            stream_runs(simd, core, &squares, memory, patch);
        } else {
            put_turned::<_, _, STREAMING, FULL>(simd, core, &squares, patch);
        }
    });
}

#[inline(always)]
fn put_turned<S: Simd, const VECTORS: usize, const STREAMING: bool, const FULL: bool>(
    simd: S,
    core: &mut Core,
    squares: &Squares<true, VECTORS>,
    patch: &Patch,
) {
    for number in 0..squares.count() {
        let (sources, item) = squares.square(number);
        transpose(
            simd,
            Order::Stores,
            #[inline(always)]
            |row| sources.row(row),
            #[inline(always)]
            |lane, at, vector| {
                if FULL || patch.has(lane) {
                    squares.rows.put::<S, STREAMING>(lane, item, at, vector);
                }
            },
        );
        core.prefetch.advance(if STREAMING { 1 } else { LANES / 2 });
    }
}

/// Turns several squares in L1, and then streams each row's run of them.
#[inline(always)]
fn stream_runs<S: Simd, const VECTORS: usize>(
    simd: S,
    core: &mut Core,
    squares: &Squares<true, VECTORS>,
    memory: Writable,
    patch: &Patch,
) {
    let mut room = Room::<{ LANES * LANES }, SQUARES_IN_RUN>::new();
    let turned = room.items();
    for first in (0..squares.count()).step_by(SQUARES_IN_RUN) {
        let count = SQUARES_IN_RUN.min(squares.count() - first);
        for number in 0..count {
            let (sources, _) = squares.square(first + number);
            transpose(
                simd,
                Order::Stores,
                #[inline(always)]
                |row| sources.row(row),
                #[inline(always)]
                |lane, at, vector| turned.store(number, lane * LANES + at, vector),
            );
        }
        core.prefetch.advance(count);
        let runs = patch.rows::<true, LANES>(memory, first * LANES, LANES as isize, count);
        for lane in 0..LANES {
            unroll!(number < SQUARES_IN_RUN => for at in parts(simd).filter(|_| number < count) {
                runs.put::<S, true>(lane, number, at, turned.load(simd, number, lane * LANES + at));
            });
        }
    }
}
