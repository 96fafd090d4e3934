//! Read-only tables that a pass multiplies by: twiddles, windows and filter spectra.

use fearless_simd::prelude::*;

use super::Lanes;
use crate::LANES;
use crate::complex::Complex;

/// Numbers aligned to a cache line. An entry is one number that every lane shares, or with [`Lanes::Along`] a vector.
#[derive(Debug, Default)]
pub struct Factors {
    numbers: Vec<f32>,
    start: usize,
}

impl Factors {
    /// `entries` entries, whose lanes `value(entry, lane)` gives.
    pub(super) fn new(lanes: Lanes, entries: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        let width = lanes.points_per_element();
        let mut numbers: Vec<f32> = Vec::with_capacity(entries * width + LANES);
        let start = numbers.as_ptr().align_offset(LANES * size_of::<f32>()).min(LANES);
        numbers.resize(start, 0.0);
        numbers.extend((0..entries * width).map(|index| value(index / width, index % width)));
        Self { numbers, start }
    }

    /// The first `count` groups of `size` entries, over and over.
    #[inline(always)]
    pub(super) fn cycle<const ALONG: bool>(&self, count: usize, size: usize) -> Cycle<'_, ALONG> {
        let numbers = size * if ALONG { LANES } else { 1 };
        let all = &self.numbers[self.start..][..count * numbers];
        Cycle { all, rest: all, numbers }
    }

    /// Number `index` of the groups of `size` entries.
    #[inline(always)]
    pub(super) fn group<const ALONG: bool>(&self, index: usize, size: usize) -> Entries<'_, ALONG> {
        let numbers = size * if ALONG { LANES } else { 1 };
        Entries(&self.numbers[self.start + index * numbers..][..numbers])
    }
}

pub(super) struct Cycle<'a, const ALONG: bool> {
    all: &'a [f32],
    rest: &'a [f32],
    numbers: usize,
}

impl<'a, const ALONG: bool> Cycle<'a, ALONG> {
    #[inline(always)]
    pub fn next(&mut self) -> Entries<'a, ALONG> {
        let (group, rest) = if self.rest.len() < self.numbers { self.all } else { self.rest }.split_at(self.numbers);
        self.rest = rest;
        Entries(group)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entries<'a, const ALONG: bool>(&'a [f32]);

impl<const ALONG: bool> Entries<'_, ALONG> {
    #[inline(always)]
    pub fn real<S: Simd>(self, simd: S, entry: usize, part: usize) -> S::f32s {
        if ALONG {
            S::f32s::from_slice(simd, &self.0[entry * LANES + part..][..S::f32s::LEN])
        } else {
            S::f32s::splat(simd, self.0[entry])
        }
    }

    /// Entries `2 * pair` and `2 * pair + 1`.
    #[inline(always)]
    pub fn complex<S: Simd>(self, simd: S, pair: usize, part: usize) -> Complex<S> {
        Complex { re: self.real(simd, 2 * pair, part), im: self.real(simd, 2 * pair + 1, part) }
    }
}
