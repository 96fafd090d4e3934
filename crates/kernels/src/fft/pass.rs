//! One pass of butterflies and twiddles over one block of a transform.

use fearless_simd::prelude::*;

use super::butterfly::Butterflies;
use super::factors::{Entries, Factors, Groups};
use super::{Legs, Pass};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{Bundle, Indexed};
use crate::transfer::Packing;
use crate::{Core, Writable};

impl Pass {
    /// The points of each butterfly.
    #[inline(always)]
    fn butterflies<'a, const R: usize>(&self, local: Writable<'a>, base: usize) -> Indexed<'a, '_, true, PAIR> {
        local.indexed(base, self.offsets.table(), 1, (R, self.stride as usize * PAIR))
    }

    /// The twiddles of each butterfly.
    #[inline(always)]
    fn twiddles<const R: usize, const ALONG: bool>(&self) -> Groups<'_> {
        assert!(self.twiddle_offsets.len() == self.offsets.len());
        self.twiddles.groups::<ALONG>(self.twiddle_offsets.table(), 2 * (R - 1))
    }

    /// Butterflies, then twiddles. The points come from `source` if there is one, and are tapered by `window`.
    #[inline(never)]
    pub(super) fn forward<const R: usize, const ALONG: bool>(
        &self,
        core: &mut Core,
        base: usize,
        source: Option<&Legs>,
        window: Option<&Factors>,
    ) {
        if source.is_none() && window.is_none() {
            return dispatch!(core.level, simd => self.forward_from::<_, R, ALONG, true>(simd, core, base, None, None));
        }
        dispatch!(core.level, simd => self.forward_from::<_, R, ALONG, false>(simd, core, base, source, window));
    }

    /// `PLAIN` says that there is neither a source nor a window.
    #[inline(always)]
    fn forward_from<S: Simd, const R: usize, const ALONG: bool, const PLAIN: bool>(
        &self,
        simd: S,
        core: &mut Core,
        base: usize,
        source: Option<&Legs>,
        window: Option<&Factors>,
    ) {
        let count = self.offsets.len();
        let remote = source.map(|legs| Bundle::<false, PAIR, R>::new(legs.step, count, |leg| legs.starts[leg]));
        let interleaved = source.is_some_and(|legs| legs.packing == Packing::Interleaved);
        let (points, butterflies) = (self.butterflies::<R>(core.local, base), Butterflies::new(simd));
        let (all_twiddles, weight) = (self.twiddles::<R, ALONG>(), self.weight);
        for index in 0..count {
            let (legs, twiddles) = (points.at(index), all_twiddles.at(index));
            for part in parts(simd) {
                let mut x = butterflies.zeros();
                match &remote {
                    None if PLAIN => {}
                    None => unroll!(k < R => x[k] = Complex::load(simd, legs, k, part)),
                    Some(from) if interleaved => {
                        unroll!(k < R => x[k] = Complex::load_interleaved(simd, from.run(k), index, part));
                    }
                    Some(from) => unroll!(k < R => x[k] = Complex::load(simd, from.run(k), index, part)),
                }
                if let Some(window) = window {
                    let weights = window.group::<ALONG>(index, R);
                    unroll!(k < R => x[k] = x[k].scaled(weights.real(simd, k, part)));
                }
                butterflies.forward::<R>(
                    #[inline(always)]
                    |k| if PLAIN { Complex::load(simd, legs, k, part) } else { x[k] },
                    #[inline(always)]
                    |k, value| twiddled(simd, value, twiddles, k, part).store(legs, k, part),
                );
            }
            core.prefetch.advance(weight);
        }
    }

    /// Twiddles, then butterflies: undoes [`Pass::forward`]. Then it multiplies by `scale`, and stores from `first_leg` on.
    #[inline(never)]
    pub(super) fn inverse<const R: usize, const ALONG: bool>(
        &self,
        core: &mut Core,
        base: usize,
        scale: Option<f32>,
        first_leg: usize,
    ) {
        match (scale, first_leg) {
            (None, 0) => dispatch!(core.level, simd => self.inverse_by::<_, R, ALONG>(simd, core, base, None, 0)),
            _ => dispatch!(core.level, simd => self.inverse_by::<_, R, ALONG>(simd, core, base, scale, first_leg)),
        }
    }

    #[inline(always)]
    fn inverse_by<S: Simd, const R: usize, const ALONG: bool>(
        &self,
        simd: S,
        core: &mut Core,
        base: usize,
        scale: Option<f32>,
        first_leg: usize,
    ) {
        let (points, butterflies) = (self.butterflies::<R>(core.local, base), Butterflies::new(simd));
        let (all_twiddles, weight) = (self.twiddles::<R, ALONG>(), self.weight);
        for index in 0..self.offsets.len() {
            let (legs, twiddles) = (points.at(index), all_twiddles.at(index));
            for part in parts(simd) {
                butterflies.forward::<R>(
                    #[inline(always)]
                    |k| twiddled(simd, Complex::load(simd, legs, k, part).swapped(), twiddles, k, part),
                    #[inline(always)]
                    |k, value| match scale {
                        _ if k < first_leg => {}
                        Some(scale) => value.swapped().scaled_by(simd, scale).store(legs, k, part),
                        None => value.swapped().store(legs, k, part),
                    },
                );
            }
            core.prefetch.advance(weight);
        }
    }
}

#[inline(always)]
fn twiddled<S: Simd>(simd: S, value: Complex<S>, twiddles: Entries, leg: usize, part: usize) -> Complex<S> {
    if leg == 0 { value } else { value.times(twiddles.complex(simd, leg - 1, part)) }
}
