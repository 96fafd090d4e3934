//! One pass of butterflies and twiddles over one block of a transform.

use fearless_simd::prelude::*;

use super::butterfly::Butterflies;
use super::factors::{Entries, Factors, Groups};
use super::{LegStarts, Legs, Pass};
use crate::complex::{Complex, PAIR};
use crate::level::parts;
use crate::memory::{Bundle, Indexed};
use crate::transfer::Packing;
use crate::{Core, Writable};

impl<'a> Legs<'a> {
    /// The `R` legs, which have `count` elements each.
    #[inline(always)]
    fn runs<const R: usize>(&self, count: usize) -> Bundle<'a, false, PAIR, R> {
        match self.starts {
            LegStarts::From(memory, first) => Bundle::even(memory, first, count as isize * self.step, self.step, count),
            LegStarts::Each(starts) => Bundle::new(self.step, count, |leg| starts[leg]),
        }
    }
}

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
        // Each case has code of its own, in which nothing is tested between a point's load and its butterfly.
        macro_rules! from {
            ($source:expr) => {
                match window {
                    None => dispatch!(core.level, simd => self.forward_from::<_, R, ALONG>(simd, core, base, $source, None)),
                    Some(window) => {
                        dispatch!(core.level, simd => self.forward_from::<_, R, ALONG>(simd, core, base, $source, Some(window)))
                    }
                }
            };
        }
        match source {
            None => from!(None),
            Some(legs) if legs.packing == Packing::Planar => from!(Some((legs, Packing::Planar))),
            Some(legs) => from!(Some((legs, Packing::Interleaved))),
        }
    }

    #[inline(always)]
    fn forward_from<S: Simd, const R: usize, const ALONG: bool>(
        &self,
        simd: S,
        core: &mut Core,
        base: usize,
        source: Option<(&Legs, Packing)>,
        window: Option<&Factors>,
    ) {
        let count = self.offsets.len();
        let remote = inlined!(source.map(|(legs, packing)| (legs.runs::<R>(count), packing)));
        let (points, butterflies) = (self.butterflies::<R>(core.local, base), Butterflies::new(simd));
        let (all_twiddles, weight) = (self.twiddles::<R, ALONG>(), self.weight);
        for index in 0..count {
            let (legs, twiddles) = (points.at(index), all_twiddles.at(index));
            let weights = window.map(|window| window.group::<ALONG>(index, R));
            for part in parts(simd) {
                butterflies.forward::<R>(
                    #[inline(always)]
                    |k| {
                        let value = match &remote {
                            None => Complex::load(simd, legs, k, part),
                            Some((from, Packing::Planar)) => Complex::load(simd, from.run(k), index, part),
                            Some((from, _)) => Complex::load_interleaved(simd, from.run(k), index, part),
                        };
                        if let Some(weights) = weights { value.scaled(weights.real(simd, k, part)) } else { value }
                    },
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
