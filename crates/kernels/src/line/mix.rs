//! Shifts a stream in frequency.
//!
//! A tick's phasor is that of the start of its period, times that of its place in the period. A row thus needs few sines,
//! and since periods are counted from tick 0, the result does not depend on where rows begin.

use fearless_simd::prelude::*;

use crate::complex::{Complex, PAIR};
use crate::fft::Lanes;
use crate::level::parts;
use crate::math::cis_single;
use crate::memory::Room;
use crate::{Core, LANES};

/// In ticks.
const PERIOD: usize = 64;

/// The phase at each point of a row.
#[derive(Clone, Copy, Debug)]
pub struct Oscillator {
    /// Radians for each tick.
    pub step: f64,
    /// The tick in each lane of the first element.
    pub ticks: [i64; LANES],
    pub lanes: Lanes,
}

/// Multiplies `count` complex elements by `cis(step * tick)`. The input and the output start at `offsets`, which may be
/// the same.
pub fn mix(core: &mut Core, oscillator: &Oscillator, offsets: [usize; 2], count: usize) {
    match oscillator.lanes {
        Lanes::Across => dispatch!(core.level, simd => oscillator.mix::<_, PERIOD>(simd, core, offsets, count)),
        Lanes::Along => {
            dispatch!(core.level, simd => oscillator.mix::<_, { PERIOD / LANES }>(simd, core, offsets, count))
        }
    }
}

impl Oscillator {
    /// A period is `N` elements long. Within each `N`, a lane may cross from one period into the next.
    #[inline(always)]
    fn mix<S: Simd, const N: usize>(&self, simd: S, core: &mut Core, offsets: [usize; 2], count: usize) {
        let places = self.ticks.map(|tick| tick.rem_euclid(PERIOD as i64) as f32);
        let starts = self.ticks.map(|tick| (tick - tick.rem_euclid(PERIOD as i64)) as f64);
        let mut phasors = Room::<PAIR, N>::new();
        let mut numbers = Room::<LANES, N>::new();
        let (within, unwrapped, period) = (phasors.items(), numbers.items(), PERIOD as f32);
        for element in 0..N.min(count) {
            for part in parts(simd) {
                let place = S::f32s::from_slice(simd, &places[part..][..S::f32s::LEN]) + (element * PERIOD / N) as f32;
                unwrapped.store(element, part, place);
                let (low, high) = place.simd_lt(period).select(place, place - period).widen();
                self.phasor(simd, low, high).store(within, element, part);
            }
        }

        let mut room = Room::<PAIR, 1>::new();
        let latest = room.items();
        for part in parts(simd) {
            self.phasor_after(simd, &starts[part..], 0).store(latest, 0, part);
        }
        let [values, results] = offsets.map(|offset| core.local.strided::<PAIR>(offset, PAIR as isize, count));
        for number in 0..count.div_ceil(N) {
            let length = N.min(count - number * N);
            let (values, results) = (values.window(number * N, length), results.window(number * N, length));
            unroll!(vector < LANES / S::f32s::LEN => {
                let part = vector * S::f32s::LEN;
                let this = Complex::load(simd, latest, 0, part);
                let next = self.phasor_after(simd, &starts[part..], number + 1);
                next.store(latest, 0, part);
                for first in (0..length).step_by(LANES) {
                    for element in first..length.min(first + LANES) {
                        let stays = unwrapped.load::<S, S::f32s>(simd, element, part).simd_lt(period);
                        let (re, im) = (stays.select(this.re, next.re), stays.select(this.im, next.im));
                        let phasor = Complex { re, im }.times(Complex::load(simd, within, element, part));
                        Complex::load(simd, values, element, part).times(phasor).store(results, element, part);
                    }
                    core.prefetch.advance(N.min(LANES));
                }
            });
        }
    }

    /// The phasors some `periods` after the first of `ticks`.
    #[inline(always)]
    fn phasor_after<S: Simd>(&self, simd: S, ticks: &[f64], periods: usize) -> Complex<S> {
        let (width, further) = (S::f64s::LEN, (periods * PERIOD) as i64 as f64);
        let (low, high) =
            (S::f64s::from_slice(simd, &ticks[..width]), S::f64s::from_slice(simd, &ticks[width..][..width]));
        self.phasor(simd, low + further, high + further)
    }

    #[inline(always)]
    fn phasor<S: Simd>(&self, simd: S, low: S::f64s, high: S::f64s) -> Complex<S> {
        let (re, im) = cis_single(simd, low * self.step, high * self.step);
        Complex { re, im }
    }
}
