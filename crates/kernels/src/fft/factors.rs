//! Read-only tables that a pass multiplies by: twiddles, windows and filter spectra.

use fearless_simd::prelude::*;

use super::Lanes;
use crate::complex::Complex;
use crate::memory::{Indexed, Strided, Table};
use crate::{LANES, Readable};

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

    /// Groups of `size` entries, at each of `offsets`.
    #[inline(always)]
    pub(super) fn groups<'a, const ALONG: bool>(&'a self, offsets: Table<'a>, size: usize) -> Groups<'a> {
        let numbers = Readable::from(&self.numbers[..]);
        match ALONG {
            true => Groups::Vectors(numbers.indexed(self.start, offsets, 1, (size, LANES))),
            false => Groups::Numbers(numbers.indexed(self.start, offsets, 1, (size, 1))),
        }
    }

    /// Number `index` of the groups of `size` entries.
    #[inline(always)]
    pub(super) fn group<const ALONG: bool>(&self, index: usize, size: usize) -> Entries<'_> {
        let numbers = size * if ALONG { LANES } else { 1 };
        let group = Readable::from(&self.numbers[self.start + index * numbers..][..numbers]);
        match ALONG {
            true => Entries::Vectors(group.strided(0, LANES as isize, size)),
            false => Entries::Numbers(group.strided(0, 1, size)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Groups<'a> {
    Numbers(Indexed<'a, 'a, false, 1>),
    Vectors(Indexed<'a, 'a, false, LANES>),
}

impl<'a> Groups<'a> {
    #[inline(always)]
    pub fn at(self, index: usize) -> Entries<'a> {
        match self {
            Self::Numbers(groups) => Entries::Numbers(groups.at(index)),
            Self::Vectors(groups) => Entries::Vectors(groups.at(index)),
        }
    }
}

/// One group. Which kind it is, is known when a kernel is compiled.
#[derive(Clone, Copy)]
pub(super) enum Entries<'a> {
    Numbers(Strided<'a, false, 1>),
    Vectors(Strided<'a, false, LANES>),
}

impl Entries<'_> {
    #[inline(always)]
    pub fn real<S: Simd>(self, simd: S, entry: usize, part: usize) -> S::f32s {
        match self {
            Self::Numbers(numbers) => S::f32s::splat(simd, numbers.get(entry, 0)),
            Self::Vectors(vectors) => vectors.load(simd, entry, part),
        }
    }

    /// Entries `2 * pair` and `2 * pair + 1`.
    #[inline(always)]
    pub fn complex<S: Simd>(self, simd: S, pair: usize, part: usize) -> Complex<S> {
        Complex { re: self.real(simd, 2 * pair, part), im: self.real(simd, 2 * pair + 1, part) }
    }
}
