//! The two accumulators. They stay in registers because every index into them is a constant.

use fearless_simd::prelude::*;

use crate::LANES;
use crate::memory::Strided;

/// `N` native vectors in each accumulator, which make up whole elements. A complex number takes up both accumulators,
/// and so does a double: each then holds half of an element's memory.
#[derive(Clone, Copy)]
pub(super) struct Tile<S: Simd, const N: usize> {
    pub simd: S,
    pub halves: [[S::f32s; N]; 2],
}

impl<S: Simd, const N: usize> Tile<S, N> {
    /// Native vectors in one half of an element.
    const PARTS: usize = LANES / S::f32s::LEN;
    pub const ELEMENTS: usize = N.div_ceil(Self::PARTS);

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { simd, halves: [[S::f32s::splat(simd, 0.0); N]; 2] }
    }

    /// The element of an accumulator's vector `n`, and its offset in that element.
    #[inline(always)]
    pub fn place(n: usize) -> (usize, usize) {
        (n / Self::PARTS, n % Self::PARTS * S::f32s::LEN)
    }

    /// Replaces each vector of accumulator `half` by `function(it, element, offset)`.
    #[inline(always)]
    pub fn update(&mut self, half: usize, function: impl Fn(S::f32s, usize, usize) -> S::f32s) {
        unroll!(n < N => {
            let (vector, (element, at)) = (&mut self.halves[half % 2][n % N], Self::place(n));
            *vector = function(*vector, element, at);
        });
    }

    /// Replaces each vector of doubles by `function(it, element, offset)`.
    #[inline(always)]
    pub fn update_doubles(&mut self, function: impl Fn(S::f64s, usize, usize) -> S::f64s) {
        unroll!(half < 2 => inlined!(self.update(half, |own, element, at| {
            function(own.bitcast(), element, half * LANES + at).bitcast()
        })));
    }

    #[inline(always)]
    pub fn load<const WRITABLE: bool>(&mut self, half: usize, from: Strided<WRITABLE, LANES>) {
        let simd = self.simd;
        inlined!(self.update(half, |_, element, at| from.load(simd, element, at)));
    }

    #[inline(always)]
    pub fn store(&self, half: usize, to: Strided<true, LANES>) {
        unroll!(n < N => to.store(Self::place(n).0, Self::place(n).1, self.halves[half % 2][n % N]));
    }

    /// The numbers of an element from `at` on, as the local store would hold it.
    #[inline(always)]
    pub fn vector(&self, element: usize, at: usize) -> S::f32s {
        self.halves[at / LANES][element * Self::PARTS + at % LANES / S::f32s::LEN]
    }

    /// The accumulator and vector that hold the first or the `second` part of what belongs to
    /// vector `n`, when elements are held as they lie in memory.
    #[inline(always)]
    fn in_memory_order(n: usize, second: usize) -> (usize, usize) {
        let position = 2 * (n % Self::PARTS) + second;
        (position / Self::PARTS, (n - n % Self::PARTS + position % Self::PARTS) % N)
    }

    /// From doubles to one number a lane in each accumulator.
    #[inline(always)]
    pub fn gather(&mut self, function: impl Fn(S::f32s, S::f32s) -> (S::f32s, S::f32s)) {
        let before = self.halves;
        unroll!(n < N => {
            let (low, high) = (Self::in_memory_order(n, 0), Self::in_memory_order(n, 1));
            (self.halves[0][n % N], self.halves[1][n % N]) = function(before[low.0][low.1], before[high.0][high.1]);
        });
    }

    /// The reverse of [`Tile::gather`].
    #[inline(always)]
    pub fn spread(&mut self, function: impl Fn(S::f32s, S::f32s) -> (S::f32s, S::f32s)) {
        let before = self.halves;
        unroll!(n < N => {
            let (low, high) = (Self::in_memory_order(n, 0), Self::in_memory_order(n, 1));
            (self.halves[low.0][low.1], self.halves[high.0][high.1]) = function(before[0][n % N], before[1][n % N]);
        });
    }

    /// Replaces both accumulators by `function(first, second, element, offset)`.
    #[inline(always)]
    pub fn update_both(&mut self, function: impl Fn(S::f32s, S::f32s, usize, usize) -> (S::f32s, S::f32s)) {
        unroll!(n < N => {
            let ([first, second], (element, at)) = (&mut self.halves, Self::place(n));
            (first[n % N], second[n % N]) = function(first[n % N], second[n % N], element, at);
        });
    }

    /// Lends the accumulators in memory to a function of its own. A call clobbers every vector register, and any value
    /// that had to outlive one would be kept in memory throughout the machine.
    #[inline(always)]
    pub fn aside(&mut self, function: impl FnOnce(&mut Self)) {
        #[inline(never)]
        fn call<S: Simd, const N: usize>(tile: &mut Tile<S, N>, function: impl FnOnce(&mut Tile<S, N>)) {
            tile.simd.vectorize(
                #[inline(always)]
                || function(tile),
            );
        }
        let mut copy = *self;
        call(&mut copy, function);
        *self = copy;
    }
}
