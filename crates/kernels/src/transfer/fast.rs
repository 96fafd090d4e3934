//! The gets and puts that move whole vectors.

use fearless_simd::{f32x16, prelude::*};

use super::patch::Stretch;
use super::{Outlet, Packing, Patch, Slots};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{Indexed, Room, Strided, Table};
use crate::transpose::transpose;
use crate::{Core, LANES, Readable, Writable};

/// Elements that are moved between one prefetch and the next.
const RUN: usize = 8;
const SQUARES_AHEAD: usize = 3;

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

/// The local side of a stretch. Each element has `WIDTH` numbers, and gives `VECTORS` rows of a square: 2 if parts
/// alternate in memory.
#[derive(Clone, Copy)]
struct Squares<'a, 's, const WIDTH: usize, const VECTORS: usize>(Indexed<'a, 's, true, LANES>);

impl<'a, 's, const WIDTH: usize, const VECTORS: usize> Squares<'a, 's, WIDTH, VECTORS> {
    #[inline(always)]
    fn new(local: Writable<'a>, elements: Slots<'s>, stretch: Stretch) -> Self {
        let slots = &elements.slots[stretch.element..][..stretch.squares * LANES / VECTORS];
        Self(local.indexed(elements.base + stretch.plane, Table::new(slots), WIDTH, (VECTORS, LANES)))
    }

    #[inline(always)]
    fn square(self, square: usize) -> Self {
        Self(self.0.entries(square * LANES / VECTORS, LANES / VECTORS))
    }

    /// One row of the first square.
    #[inline(always)]
    fn row(self, row: usize) -> Strided<'a, true, LANES> {
        self.0.at(row / VECTORS).window(row % VECTORS, 1)
    }
}

/// Evaluates `$body` with `$squares` as the local side of a stretch of memory that has this packing.
macro_rules! with_squares {
    ($core:ident, $packing:expr, $elements:ident, $stretch:ident, $simd:ident, $squares:ident => $body:expr) => {
        with_squares!(@among $core, $packing, $elements, $stretch, $simd, $squares, $body, Real LANES 1, Planar PAIR 1, Interleaved PAIR 2)
    };
    (@among $core:ident, $packing:expr, $elements:ident, $stretch:ident, $simd:ident, $squares:ident, $body:expr, $($case:ident $width:ident $vectors:literal),*) => {
        match $packing {
            $(Packing::$case => dispatch!($core.level, $simd => {
                let $squares = Squares::<$width, $vectors>::new($core.local, $elements, $stretch);
                $body
            }),)*
        }
    };
}

/// Absent lanes get a copy of another.
pub(super) fn get_squares(core: &mut Core, memory: Readable, patch: &Patch, stretch: Stretch, to: Slots) {
    with_squares!(core, patch.packing, to, stretch, simd, squares => {
        let rows = patch.rows(memory, stretch);
        for square in 0..stretch.squares {
            let targets = squares.square(square);
            transpose(
                simd,
                #[inline(always)]
                |lane, at| {
                    // Sixteen rows are more than the processor follows from L2 by itself.
                    rows.run(lane).prefetch(square + SQUARES_AHEAD);
                    rows.run(lane).load(simd, square, at)
                },
                #[inline(always)]
                |row, at, vector| targets.row(row).store(0, at, vector),
            );
            core.prefetch.advance(LANES / 2);
        }
    });
}

/// Gets elements that lie a few numbers apart: transposes all that is between them too, and keeps only them.
pub(super) fn get_spaced(core: &mut Core, memory: Readable, patch: &Patch, to: Slots) {
    let (count, parts, spacing) = (to.slots.len(), patch.packing.parts(), patch.step.unsigned_abs());
    let (last, backwards) = (patch.span(count) - LANES, patch.step < 0);
    dispatch!(core.level, simd => {
        let mut room = Room::<LANES>::new();
        let square = room.items();
        let (rows, targets) = (patch.rows_from(memory, if backwards { count - 1 } else { 0 }, 0, 1, last + 1), to.vectors(core.local, parts));
        let mut done = 0;
        while done < count {
            let first = last.min(done * spacing);
            transpose(
                simd,
                #[inline(always)]
                |lane, at| rows.run(lane).load(simd, first, at),
                #[inline(always)]
                |row, at, vector| square.store(row, at, vector),
            );
            while done < count && done * spacing + parts <= first + LANES {
                let (target, row) = (targets.at(if backwards { count - 1 - done } else { done }), done * spacing - first);
                target.store(0, 0, square.load::<_, f32x16<_>>(simd, row, 0));
                if parts == 2 {
                    target.store(1, 0, square.load::<_, f32x16<_>>(simd, row + 1, 0));
                }
                done += 1;
            }
            core.prefetch.advance(LANES / 2);
        }
    });
}

/// `FULL` says that no lane is absent.
pub(super) fn put_squares<const STREAMING: bool, const FULL: bool>(
    core: &mut Core,
    from: Slots,
    memory: Writable,
    patch: &Patch,
    stretch: Stretch,
) {
    with_squares!(core, patch.packing, from, stretch, simd, squares => {
        put_turned::<_, _, _, STREAMING, FULL>(simd, core, squares, memory, patch, stretch)
    });
}

#[inline(always)]
fn put_turned<S: Simd, const WIDTH: usize, const VECTORS: usize, const STREAMING: bool, const FULL: bool>(
    simd: S,
    core: &mut Core,
    squares: Squares<WIDTH, VECTORS>,
    memory: Writable,
    patch: &Patch,
    stretch: Stretch,
) {
    let rows = patch.rows(memory, stretch);
    // Spares each store its own check.
    unroll!(lane < LANES => assert!(!STREAMING || rows.run(lane).starts_lines()));
    // A cache line that is streamed in pieces is slow unless they follow each other, so they are gathered first.
    let (mut room, gathers) = (Room::<LANES>::new(), STREAMING && S::f32s::LEN < LANES);
    let lines = room.items();
    for square in 0..stretch.squares {
        let sources = squares.square(square);
        transpose(
            simd,
            #[inline(always)]
            |row, at| sources.row(row).load(simd, 0, at),
            #[inline(always)]
            |lane, at, vector| {
                if gathers {
                    lines.store(lane, at, vector);
                } else if FULL || patch.has(lane) {
                    rows.run(lane).put::<S, STREAMING>(square, at, vector);
                }
            },
        );
        unroll!(lane < LANES => for at in parts(simd).filter(|_| gathers) {
            rows.run(lane).put::<S, STREAMING>(square, at, lines.load(simd, lane, at));
        });
        core.prefetch.advance(if STREAMING { 1 } else { LANES / 2 });
    }
}
