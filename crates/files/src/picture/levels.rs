//! From samples to levels, and from levels to shades.

/// Below the level of any `f32` but zero.
const SILENCE: f32 = -760.0;
const BINS_PER_DB: f32 = 4.0;
const BINS: usize = (2.0 * 780.0 * BINS_PER_DB) as usize;
/// The most that an automatic range spans, in dB.
const MAX_SPAN: f32 = 60.0;
/// The most that it spans to show a floor of noise.
const MAX_SPAN_TO_FLOOR: f32 = 90.0;
/// A little more than lies between the 10th and 90th percentiles of Gaussian noise.
const NOISE_SPREAD: f32 = 16.0;
const MIN_SPAN: f32 = 10.0;
/// How far above the median the range reaches if anything is that bright, so that plain noise stays dark.
const HEADROOM: f32 = 30.0;

/// Fills `levels` with `20 log10 |x|` of each real or complex sample, to within 0.01 dB. Zero and NaN give less than
/// -760 dB.
pub fn decibels(samples: &[f32], complex: bool, levels: &mut [f32]) {
    if complex {
        for (level, [re, im]) in levels.iter_mut().zip(samples.as_chunks().0) {
            *level = 10.0 * log10(re * re + im * im);
        }
        // Squares leave the range of `f32` only for extreme samples, which then take the slow way.
        if levels.iter().fold(false, |any, level| any | (level.abs() > 370.0)) {
            for (level, [re, im]) in levels.iter_mut().zip(samples.as_chunks().0) {
                if level.abs() > 370.0 {
                    *level = 20.0 * log10(if *re == 0.0 && *im == 0.0 { 0.0 } else { re.hypot(*im) });
                }
            }
        }
    } else {
        levels.iter_mut().zip(samples).for_each(|(level, x)| *level = 20.0 * log10(x.abs()));
    }
}

pub(crate) fn magnitudes(complex_samples: &[f32], magnitudes: &mut [f32]) {
    for (magnitude, parts) in magnitudes.iter_mut().zip(complex_samples.as_chunks().0) {
        let [re, im] = parts.map(f64::from);
        *magnitude = (re * re + im * im).sqrt() as f32;
    }
}

/// The exponent, plus a cubic in the mantissa. Unlike the library's, it vectorises.
fn log10(x: f32) -> f32 {
    let bits = if x.is_nan() { 0 } else { x.to_bits() };
    let exponent = ((bits >> 23) as i32 - 127) as f32;
    let m = f32::from_bits(bits & 0x7f_ffff | 0x3f80_0000) - 1.0;
    (exponent + m * (1.422_865 + m * (-0.582_085 + m * 0.159_22))) * std::f32::consts::LOG10_2
}

/// The levels of the first and last colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f32,
    pub high: f32,
}

impl Range {
    /// The range that shows these levels in dB well.
    ///
    /// The top is the level under which half of the energy lies, but at least the 99.9th percentile. So a few bright
    /// ships do not darken a scene, while point targets that hold all the energy are not burnt out. The bottom is the
    /// 10th percentile, at most 60 dB lower, or 90 dB if that reaches an even floor of noise.
    pub fn of_decibels(levels: &[f32]) -> Self {
        let level_of = |bin: usize| (bin + 1) as f32 / BINS_PER_DB + SILENCE;
        let mut counts = vec![0u32; BINS];
        for level in levels {
            counts[(((level - SILENCE) * BINS_PER_DB) as u32 as usize).min(BINS - 1)] += 1;
        }
        // Exact zeros are padding, unless they are most of the picture.
        if (counts[0] as usize) < levels.len() / 4 * 3 {
            counts[0] = 0;
        }
        let Some(peak) = counts.iter().rposition(|&count| count > 0).filter(|&bin| bin > 0).map(level_of) else {
            return Self { low: -MAX_SPAN, high: 0.0 };
        };
        let pixels: Vec<f64> = counts.iter().map(|&count| count.into()).collect();
        let energy = |(bin, count): (usize, &f64)| count * 10f64.powf(f64::from(level_of(bin) - peak) / 10.0);
        let energies: Vec<f64> = pixels.iter().enumerate().map(energy).collect();
        let percentile = |share| level_of(quantile(&pixels, share));
        let high = level_of(quantile(&energies, 0.5)).max(percentile(0.999)).max(peak.min(percentile(0.5) + HEADROOM));
        let floor = percentile(0.1);
        let shows_floor = percentile(0.9) - floor < NOISE_SPREAD && high - floor < MAX_SPAN_TO_FLOOR;
        Self { low: if shows_floor { floor } else { floor.max(high - MAX_SPAN) }.min(high - MIN_SPAN), high }
    }

    /// From the least finite value to the greatest.
    pub fn of_values(values: &[f32]) -> Self {
        let finite = values.iter().filter(|value| value.is_finite());
        match finite.fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value))) {
            (low, high) if low < high => Self { low, high },
            (low, high) if low == high && low != 0.0 => Self { low: low.min(0.0), high: high.max(0.0) },
            _ => Self { low: 0.0, high: 1.0 },
        }
    }

    /// Fills `shades` with each level's index into a palette. NaN gives 0.
    pub fn shade(self, levels: &[f32], shades: &mut [u8]) {
        // Adding this leaves the rounded value in the low byte. A cast would saturate, which does not vectorise.
        const ROUNDER: f32 = (1 << 23) as f32;
        let gain = 255.0 / (self.high - self.low);
        for (shade, level) in shades.iter_mut().zip(levels) {
            let scaled = (level - self.low) * gain;
            let scaled = if scaled > 0.0 { scaled } else { 0.0 };
            *shade = (if scaled < 255.0 { scaled } else { 255.0 } + ROUNDER).to_bits() as u8;
        }
    }
}

/// The first bin at which the weights add up to `share` of their sum.
fn quantile(weights: &[f64], share: f64) -> usize {
    let mut left = share * weights.iter().sum::<f64>();
    let reached = |weight: &f64| {
        left -= weight;
        left <= 0.0
    };
    weights.iter().position(reached).unwrap_or(weights.len() - 1)
}
