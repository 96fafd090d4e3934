//! The leaves of a transform that lies along the lanes.
//!
//! There a leaf's points start out in one element. A *square* is 16 of those, transposed so that each leaf has a lane.
//! It is turned, transformed and sent on before the next is touched, so that shuffles, arithmetic and stores overlap.

use fearless_simd::prelude::*;

use super::leaf::Leaf;
use super::{Factors, Kind, Target};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{Indexed, OwnedTable, Room, Strided};
use crate::transpose::{Order, transpose};
use crate::{Core, LANES};

/// All the squares of a transform.
pub(super) struct Squares<'a> {
    pub base: usize,
    /// Where the 16 elements of each are.
    pub offsets: &'a OwnedTable,
}

#[derive(Clone, Copy)]
struct Square<'a, S: Simd> {
    simd: S,
    number: usize,
    /// Its elements in the transform's buffer.
    elements: Indexed<'a, 'a, true, PAIR>,
    /// Its leaves' points.
    points: Strided<'a, true, PAIR>,
}

impl<'a, S: Simd> Square<'a, S> {
    #[inline(always)]
    fn leaf(self, part: usize) -> Leaf<'a, S, LANES> {
        Leaf::new(self.simd, self.points, part)
    }

    #[inline(always)]
    fn turn_in(self) {
        unroll!(plane < 2 => transpose(
            self.simd,
            Order::Loads,
            #[inline(always)]
            |row| self.elements.at(row).plane(plane * LANES),
            #[inline(always)]
            |row, at, vector| self.points.store(row, plane * LANES + at, vector),
        ));
    }

    #[inline(always)]
    fn turn_out(self) {
        unroll!(plane < 2 => transpose(
            self.simd,
            Order::Stores,
            #[inline(always)]
            |row| self.points.only(row).plane(plane * LANES),
            #[inline(always)]
            |row, at, vector| self.elements.at(row).store(0, plane * LANES + at, vector),
        ));
    }
}

/// Evaluates `$body` for each square. Those that come `$from_signal` are first turned in.
macro_rules! sweep {
    ($core:ident, $squares:ident, $from_signal:literal, $square:ident => $body:expr) => {
        dispatch!($core.level, simd => {
            let mut room = Room::<PAIR>::new();
            let points = room.items();
            let all = $core.local.indexed($squares.base, $squares.offsets.table(), 1, (1, 0));
            for number in 0..$squares.offsets.len() / LANES {
                let $square = Square { simd, number, elements: all.entries(number * LANES, LANES), points };
                if $from_signal {
                    $square.turn_in();
                }
                // Requests would wait behind the stores that come last, if those are streamed.
                $core.prefetch.advance(2 * LANES);
                $body;
            }
        })
    };
}

impl Squares<'_> {
    #[inline(never)]
    pub fn run(&self, core: &mut Core, kind: Kind<&Factors>, target: Option<&Target>) {
        match (kind, target) {
            (Kind::Forward, None) => sweep!(core, self, true, square => {
                for part in parts(square.simd) {
                    let leaf = square.leaf(part);
                    inlined!(leaf.forward(|k, value| value.store(square.elements.at(k), 0, part)));
                }
            }),
            (Kind::Forward, Some(&Target { outlet, order })) => with_store!(outlet, store => {
                let last = order.len() - 1;
                sweep!(core, self, true, square => {
                    for leaf in parts(square.simd).map(|part| square.leaf(part)) {
                        inlined!(leaf.forward(|k, value| leaf.store(k, value)));
                    }
                    let (to, order) = (store.elements(outlet), &order[square.number * LANES..][..LANES]);
                    assert!(last < to.count());
                    // Where they fit the registers they go as they are worked out, so that few wait there. Otherwise they
                    // go in order, which is the slowest to come back to a cache set.
                    unroll!(turn < LANES => {
                        let k = if parts(square.simd).count() == 1 { turn % 4 * 4 + turn / 4 } else { turn };
                        store.element(square.simd, square.points.window(k, 1), to, last.min(order[k] as usize));
                    });
                });
            }),
            (Kind::Power, _) => sweep!(core, self, true, square => {
                for part in parts(square.simd) {
                    let leaf = square.leaf(part);
                    inlined!(leaf.forward(|k, value| square.elements.at(k).store(0, part, value.power())));
                }
            }),
            (Kind::Inverse, _) => sweep!(core, self, false, square => {
                for part in parts(square.simd) {
                    let leaf = square.leaf(part);
                    inlined!(leaf.inverse(|k| Complex::load(square.simd, square.elements.at(k), 0, part)));
                }
                square.turn_out();
            }),
            (Kind::Convolve(spectrum), _) => sweep!(core, self, true, square => {
                for part in parts(square.simd) {
                    square.leaf(part).convolve(spectrum.group::<true>(square.number, 2 * LANES));
                }
                square.turn_out();
            }),
        }
    }
}
