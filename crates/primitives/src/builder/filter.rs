//! Convolution, directly or through the FFT, whichever is cheaper.

use super::Builder;
use super::fourier::fast_length;
use crate::Wire;
use crate::ir::{AXES, Axis, IndexMap, LengthRule, Op};

/// Frames start and are cut at multiples of the kernels' lane count.
const ALIGNMENT: usize = 16;
/// A frame of all channels that is larger than this costs more in memory than the FFT saves.
const LARGEST_FRAME: usize = 1 << 22;

/// `y[m] = Σ taps[k] * u[m * down + offset - k]`, where `u` is `x` with `up - 1` zeros after each token.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub up: usize,
    pub down: usize,
    pub offset: i64,
}

impl Builder {
    /// Filters along time with a constant vector of taps. The FFT works on whole frames, which a cycle cannot wait for.
    pub fn fir(&mut self, x: Wire, taps: Wire, rates: Rates, in_loop: bool) -> Wire {
        let Rates { up, down, offset } = rates;
        let rule = LengthRule { mul: up as u64, div: down as u64, ..LengthRule::SAME };
        let count = taps.shape.elements();
        let history = (count - 1).next_multiple_of(ALIGNMENT);
        // Real frames go in pairs, so shorter ones hold back as many tokens.
        let longest = if x.complex || taps.complex { 4096 } else { 2048 };
        let frame = (8 * history).clamp(512, longest).max(4 * history).next_power_of_two();
        let fits = x.shape.elements() == 1 || frame.saturating_mul(x.shape.elements()) <= LARGEST_FRAME;
        if up > 1 || in_loop || !fits || !fft_is_cheaper(x, taps, count / down) {
            let length = self.scaled_length(x, rule);
            return self.direct_fir(x, taps, Op::Fir { axis: Axis::TIME, up, down, offset }, Wire { length, ..x });
        }
        let filtered = self.overlap_save(x, taps, frame, history, offset);
        if down == 1 {
            filtered
        } else {
            self.retime(filtered, IndexMap::Affine { mul: down as i64, add: 0, div: 1 }, rule)
        }
    }

    /// `extent` values of the full convolution along a token axis, from index `offset` on.
    pub fn convolve(&mut self, x: Wire, taps: Wire, axis: Axis, offset: usize, extent: usize) -> Wire {
        let (length, count) = (x.shape[axis], taps.shape.elements());
        if !fft_is_cheaper(x, taps, count.min(length).min(extent)) {
            return self.convolve_directly(x, taps, axis, offset, extent);
        }
        // The convolution may wrap round, as long as it does so only onto values that are left out.
        let padded_length = fast_length((length + count - 1 - offset).max(offset + extent).max(count));
        let padded = self.window_of(x, axis, 0, padded_length);
        let kernel = self.window_of(taps, Axis::LAST, 0, padded_length);
        let kernel = self.lay_along(kernel, axis);
        let convolved = self.circular_convolution(padded, kernel, axis);
        self.window_of(convolved, axis, offset as i64, extent)
    }

    /// As [`Builder::convolve`], never through the FFT, so that a strong value's rounding stays near it.
    pub fn convolve_directly(&mut self, x: Wire, taps: Wire, axis: Axis, offset: usize, extent: usize) -> Wire {
        self.direct_fir(x, taps, Op::Fir { axis, up: 1, down: 1, offset: offset as i64 }, x.resized(axis, extent))
    }

    fn direct_fir(&mut self, x: Wire, taps: Wire, fir: Op, result: Wire) -> Wire {
        if !taps.complex {
            return self.op(fir, &[x, taps], result);
        }
        let [re, im] = [self.real(taps), self.imag(taps)].map(|part| self.op(fir.clone(), &[x, part], result));
        self.complex(re, im)
    }

    /// Each frame starts with `history` tokens of the one before, whose results are wrong and are dropped. Real taps keep
    /// real and imaginary parts apart, so two frames of a real stream share a transform.
    fn overlap_save(&mut self, x: Wire, taps: Wire, frame: usize, history: usize, offset: i64) -> Wire {
        let (hop, channels, first) = (frame - history, x.shape.elements(), Axis(AXES - 1 - x.rank));
        let paired = !x.complex && !taps.complex;
        let step = if paired { 2 * hop } else { hop };
        let count = self.scaled_length(x, LengthRule { div: step as u64, ..LengthRule::SAME });
        let mut frames_from = |tick: usize| {
            let start = (offset + tick as i64 - history as i64) * channels as i64;
            let frames = self.regroup(x, &[&[frame], x.extents()].concat(), step * channels, start, count);
            self.move_axis(frames, first, Axis::LAST)
        };
        let (frames, partners) = (frames_from(0), paired.then(|| frames_from(hop)));
        let frames = partners.map_or(frames, |partners| self.complex(frames, partners));
        let kernel = self.window_of(taps, Axis::LAST, 0, frame);
        let convolved = self.circular_convolution(frames, kernel, Axis::LAST);
        let mut valid = self.window_of(convolved, Axis::LAST, history as i64, hop);
        if paired {
            let parts = [self.real(valid), self.imag(valid)];
            valid = self.concat(&parts, Axis::LAST);
        }
        let valid = self.move_axis(valid, Axis::LAST, first);
        self.regroup(valid, x.extents(), channels, 0, x.length)
    }
}

/// Whether a filter that takes this many products for each input is quicker through the FFT, which is always complex.
fn fft_is_cheaper(x: Wire, taps: Wire, products: usize) -> bool {
    let break_even = match (x.complex, taps.complex) {
        (true, true) => 12,
        (false, false) => 96,
        _ => 24,
    };
    products > break_even
}
