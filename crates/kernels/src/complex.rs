//! A vector of complex numbers, with the parts kept apart.

use std::ops::{Add, Sub};

use fearless_simd::prelude::*;

use crate::memory::Strided;
use crate::{LANES, math, processor};

/// Numbers in one complex element.
pub(crate) const PAIR: usize = 2 * LANES;

#[derive(Clone, Copy)]
pub(crate) struct Complex<S: Simd> {
    pub re: S::f32s,
    pub im: S::f32s,
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    pub fn splat(simd: S, re: f32, im: f32) -> Self {
        Self { re: S::f32s::splat(simd, re), im: S::f32s::splat(simd, im) }
    }

    #[inline(always)]
    pub fn load<const WRITABLE: bool>(simd: S, from: Strided<WRITABLE, PAIR>, item: usize, part: usize) -> Self {
        Self { re: from.load(simd, item, part), im: from.load(simd, item, LANES + part) }
    }

    /// From numbers whose real and imaginary parts alternate, as in system memory.
    #[inline(always)]
    pub fn load_interleaved(simd: S, from: Strided<false, PAIR>, item: usize, part: usize) -> Self {
        let low: S::f32s = from.load(simd, item, 2 * part);
        let (re, im) = low.deinterleave(from.load::<S, S::f32s>(simd, item, 2 * part + S::f32s::LEN));
        Self { re, im }
    }

    #[inline(always)]
    pub fn store(self, to: Strided<true, PAIR>, item: usize, part: usize) {
        to.store(item, part, self.re);
        to.store(item, LANES + part, self.im);
    }

    /// See [`processor::settled`].
    #[inline(always)]
    pub fn settled(self) -> Self {
        Self { re: processor::settled::<S>(self.re), im: processor::settled::<S>(self.im) }
    }

    /// The one complex product. Fused and unfused kernels share it, so that they round alike.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { re: self.re.mul_sub(other.re, self.im * other.im), im: self.re.mul_add(other.im, self.im * other.re) }
    }

    #[inline(always)]
    pub fn power(self) -> S::f32s {
        math::power(self.re, self.im)
    }

    #[inline(always)]
    pub fn scaled(self, factor: S::f32s) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }

    #[inline(always)]
    pub fn scaled_by(self, simd: S, factor: f32) -> Self {
        self.scaled(S::f32s::splat(simd, factor))
    }

    /// `self * factor + sum`.
    #[inline(always)]
    pub fn scale_add(self, factor: S::f32s, sum: Self) -> Self {
        Self { re: self.re.mul_add(factor, sum.re), im: self.im.mul_add(factor, sum.im) }
    }

    /// Swapping the parts before and after a forward transform makes it an inverse one.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self { re: self.im, im: self.re }
    }

    #[inline(always)]
    pub fn over_i(self) -> Self {
        Self { re: self.im, im: -self.re }
    }

    /// `(self - i * other, self + i * other)`.
    #[inline(always)]
    pub fn cross(self, other: Self) -> (Self, Self) {
        let minus = Self { re: self.re + other.im, im: self.im - other.re };
        (minus, Self { re: self.re - other.im, im: self.im + other.re })
    }
}

impl<S: Simd> Add for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<S: Simd> Sub for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}
