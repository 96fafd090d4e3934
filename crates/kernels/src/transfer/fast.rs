//! The gets and puts that move whole vectors.

use fearless_simd::{f32x16, prelude::*};

use super::patch::Stretch;
use super::{Outlet, Packing, Patch, Slots};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{Bundle, Indexed, Room, Strided, Table};
use crate::transpose::{Order, transpose};
use crate::{Core, LANES, Readable, Writable};

/// Elements that are moved between one prefetch and the next.
const RUN: usize = 8;
const SQUARES_AHEAD: usize = 3;
/// Squares whose rows are long enough together that a stream does not come back to a cache set too soon.
const SQUARES_IN_RUN: usize = 8;

/// Calls `copy(element, its place in the local store)` for each of `elements`, which have `WIDTH` numbers each.
#[inline(always)]
fn each_element<const WIDTH: usize>(core: &mut Core, elements: Slots, copy: impl Fn(usize, Strided<true, WIDTH>)) {
    let (count, mut first) = (elements.slots.len(), 0);
    let local = core.local.indexed::<WIDTH>(elements.base, Table::new(elements.slots), WIDTH, (1, 0));
    while count - first >= RUN {
        let run = local.entries(first, RUN);
        unroll!(element < RUN => copy(first + element, run.at(element)));
        core.prefetch.advance(RUN / 2);
        first += RUN;
    }
    (first..count).for_each(
        #[inline(always)]
        |element| copy(element, local.at(element)),
    );
    core.prefetch.advance((count - first).div_ceil(2));
}

pub(super) fn get_vectors(core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    dispatch!(core.level, simd => {
        let count = to.slots.len();
        if patch.packing == Packing::Real {
            let from = memory.strided::<LANES>(patch.start(0), patch.step, count);
            return inlined!(each_element(core, to, |element, to: Strided<true, LANES>| {
                to.store(0, 0, from.load::<_, f32x16<_>>(simd, element, 0));
            }));
        }
        let from = memory.strided::<PAIR>(patch.start(0), patch.step, count);
        if patch.packing == Packing::Interleaved {
            return inlined!(each_element(core, to, |element, to| for part in parts(simd) {
                Complex::load_interleaved(simd, from, element, part).store(to, 0, part);
            }));
        }
        inlined!(each_element(core, to, |element, to| for part in parts(simd) {
            Complex::load(simd, from, element, part).store(to, 0, part);
        }));
    });
}

pub(super) fn put_complex_vectors(core: &mut Core, from: Slots, outlet: Outlet) {
    with_store!(outlet, store => dispatch!(core.level, simd => {
        let to = store.elements(outlet).window(0, from.slots.len());
        inlined!(each_element(core, from, |element, from| store.element(simd, from, to, element)));
    }));
}

pub(super) fn put_real_vectors<const STREAMING: bool>(core: &mut Core, from: Slots, memory: Writable, patch: &Patch) {
    #[inline(always)]
    fn put<S: Simd, const STREAMING: bool>(simd: S, core: &mut Core, from: Slots, to: Strided<true, LANES>) {
        inlined!(each_element(core, from, |element, from: Strided<true, LANES>| for part in parts(simd) {
            to.put::<S, STREAMING>(element, part, from.load(simd, 0, part));
        }));
    }
    let count = from.slots.len();
    dispatch!(core.level, simd => put::<_, STREAMING>(simd, core, from, memory.strided(patch.start(0), patch.step, count)));
}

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
pub(super) fn get_squares(core: &mut Core, memory: Readable, patch: &Patch, stretch: Stretch, to: Slots) {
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

/// Gets evenly spaced elements whose lanes lie anywhere. Absent lanes get a copy of another.
pub(super) fn get_scattered(core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    dispatch!(core.level, simd => gather(simd, core, memory, patch, to));
}

/// Fills each vector in a register, which spares a store for each number.
#[inline(always)]
fn gather<S: Simd>(simd: S, core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    let (count, width) = (to.slots.len(), S::f32s::LEN);
    let targets = to.vectors(core.local, patch.packing.parts());
    if patch.packing == Packing::Interleaved {
        let rows = patch.rows::<_, 2>(memory, 0, patch.step, count);
        for element in 0..count {
            for part in parts(simd) {
                let mut pairs = [S::u64s::splat(simd, 0); 2];
                unroll!(half < 2 => unroll!(lane < S::u64s::LEN => {
                    pairs[half % 2][lane] = rows.run(part + half * width / 2 + lane).get_pair(element);
                }));
                let (re, im) = pairs[0].bitcast::<S::f32s>().deinterleave(pairs[1].bitcast::<S::f32s>());
                targets.at(element).store(0, part, re);
                targets.at(element).store(1, part, im);
            }
            core.prefetch.advance(2);
        }
        return;
    }
    for plane in 0..patch.packing.parts() {
        let rows = patch.rows::<_, 1>(memory, plane * LANES, patch.step, count);
        for element in 0..count {
            let mut numbers = f32x16::splat(simd, 0.0);
            unroll!(lane < LANES => numbers[lane] = rows.run(lane).get(element, 0));
            targets.at(element).store(plane, 0, numbers);
            core.prefetch.advance(2);
        }
    }
}

/// `FULL` says that no lane is absent.
pub(super) fn put_squares<const STREAMING: bool, const FULL: bool>(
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
