//! System memory that complex elements are stored to as whole vectors.

use fearless_simd::prelude::*;

use super::{Packing, Patch};
use crate::complex::PAIR;
use crate::level::parts;
use crate::memory::Strided;
use crate::{LANES, Writable};

/// Evenly spaced complex elements whose lanes adjoin.
#[derive(Clone, Copy, Debug)]
pub struct Outlet<'a> {
    elements: Strided<'a, true, PAIR>,
    pub(crate) interleaved: bool,
    pub(crate) streaming: bool,
}

/// Evaluates `$body` with `$store` as the outlet's [`Store`]. Each kind of outlet has code of its own.
macro_rules! with_store {
    ($outlet:expr, $store:ident => $body:expr) => {
        with_store!(@among $outlet, $store, $body, true true, true false, false true, false false)
    };
    (@among $outlet:expr, $store:ident, $body:expr, $($interleaved:literal $streaming:literal),*) => {
        match ($outlet.interleaved, $outlet.streaming) {
            $(($interleaved, $streaming) => {
                let $store = $crate::transfer::Store::<$interleaved, $streaming>;
                $body
            })*
        }
    };
}

impl<'a> Outlet<'a> {
    /// The first `count` elements of `patch`, if it is complex and its lanes adjoin. With `streaming`, stores bypass the
    /// caches where they can.
    #[inline]
    pub fn new(memory: Writable<'a>, patch: &Patch, count: usize, streaming: bool) -> Option<Self> {
        (patch.packing != Packing::Real && patch.lanes_adjoin()).then(|| {
            let elements = memory.strided(patch.start(0), patch.step, count);
            let interleaved = patch.packing == Packing::Interleaved;
            Self { elements, interleaved, streaming: streaming && elements.starts_lines() }
        })
    }
}

/// The kind of an [`Outlet`], as the compiler knows it.
#[derive(Clone, Copy)]
pub(crate) struct Store<const INTERLEAVED: bool, const STREAMING: bool>;

impl<const INTERLEAVED: bool, const STREAMING: bool> Store<INTERLEAVED, STREAMING> {
    /// The outlet's elements, checked once for all the stores to them.
    #[inline(always)]
    pub fn elements(self, Outlet { elements, .. }: Outlet) -> Strided<true, PAIR> {
        assert!(!STREAMING || elements.starts_lines());
        elements
    }

    /// Stores the first item of `from` as the outlet's `element`.
    #[inline(always)]
    pub fn element<S: Simd>(self, simd: S, from: Strided<true, PAIR>, to: Strided<true, PAIR>, element: usize) {
        inlined!(self.vectors(simd, to, element, |at| from.load(simd, 0, at)));
    }

    /// Stores the outlet's `element`. `vector` gives its numbers from an offset on, as the local store would hold them.
    #[inline(always)]
    pub fn vectors<S: Simd>(self, simd: S, to: Strided<true, PAIR>, element: usize, vector: impl Fn(usize) -> S::f32s) {
        for part in parts(simd) {
            // In the order of their addresses, so that one cache line is whole before the next is begun.
            let (low_at, high_at) = (2 * part, 2 * part + S::f32s::LEN);
            let (low, high) = if INTERLEAVED {
                vector(part).interleave(vector(LANES + part))
            } else {
                (vector(low_at), vector(high_at))
            };
            to.put::<S, STREAMING>(element, low_at, low);
            to.put::<S, STREAMING>(element, high_at, high);
        }
    }
}
