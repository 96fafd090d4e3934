//! From a capture to numbers that are ready to draw. This is the slow part, and runs on another thread.

use std::f32::consts::TAU;
use std::ops::Range;

use gedae_files::picture;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use super::capture::{Capture, Extent};
use super::raster::Raster;

const MOST_POINTS: usize = 8192;
/// About the range of single precision.
const DEEPEST_DB: f32 = 160.0;
const MOST_BINS: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Line,
    Constellation,
    /// Vectors as rows, or the spectrum of a stream of scalars, with time running down.
    Waterfall,
    Image,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Decibels,
    Magnitude,
    Phase,
    /// The value itself: both parts of it in a line, and the real part in a picture.
    Parts,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Settings {
    pub style: Style,
    pub quantity: Quantity,
    /// `None` follows the latest.
    pub tick: Option<u64>,
    /// Which line or which matrix of the token.
    pub part: usize,
    /// How many of the latest tokens a line of scalars shows.
    pub span: usize,
}

impl Settings {
    pub fn suiting(extent: &Extent) -> Self {
        let (style, quantity) =
            if extent.shape.len() >= 2 { (Style::Image, Quantity::Decibels) } else { (Style::Line, Quantity::Parts) };
        Self { style, quantity, tick: None, part: 0, span: 1000 }
    }

    /// How many of the token's last axes are shown at once, if one token is shown at a time.
    pub fn axes_shown(&self, extent: &Extent) -> Option<usize> {
        match (self.style, extent.shape.len()) {
            (Style::Waterfall, _) | (_, 0) => None,
            (Style::Line, _) => Some(1),
            (Style::Image, rank) => Some(rank.min(2)),
            (Style::Constellation, rank) => Some(rank),
        }
    }

    /// The values of the capture that are shown.
    fn values(&self, extent: &Extent) -> Range<usize> {
        let token = extent.values_per_token();
        if self.style == Style::Line && extent.shape.is_empty() {
            return extent.tokens().saturating_sub(self.span)..extent.tokens();
        }
        let Some(axes) = self.axes_shown(extent).filter(|_| extent.tokens() > 0) else {
            return 0..extent.tokens() * token;
        };
        let size: usize = extent.shape.iter().rev().take(axes).product();
        let tick = self.tick.unwrap_or(u64::MAX).clamp(extent.ticks.start, extent.ticks.end - 1);
        let start = (tick - extent.ticks.start) as usize * token + self.part.min(token / size - 1) * size;
        start..start + size
    }
}

pub enum Figure {
    /// Named series, and the index of their first value.
    Lines(Vec<(&'static str, Vec<f32>)>, u64),
    Points(Vec<[f64; 2]>),
    Raster(Raster),
}

impl Figure {
    pub fn new(capture: &Capture, settings: Settings) -> Self {
        let (extent, scalars) = capture.copy(|extent| settings.values(extent));
        let (complex, quantity, first_tick) = (extent.complex, settings.quantity, extent.ticks.start);
        let columns = extent.shape.last().copied().unwrap_or(1);
        let raster = |scalars: &[f32], complex, columns, axes| {
            Self::Raster(Raster::new(measure(scalars, complex, quantity), columns, quantity, axes))
        };
        match (settings.style, extent.shape.len()) {
            (Style::Line, rank) => {
                let mut series = vec![(quantity.name(complex), measure(&scalars, complex, quantity))];
                if quantity == Quantity::Decibels {
                    // An exact zero lies hundreds of dB down, and would flatten the rest.
                    let floor = series[0].1.iter().copied().fold(f32::MIN, f32::max) - DEEPEST_DB;
                    series[0].1.iter_mut().for_each(|level| *level = level.max(floor));
                }
                if complex && quantity == Quantity::Parts {
                    series[0].0 = "I";
                    series.push(("Q", numbers(&scalars, true).map(|number| number.im).collect()));
                }
                let shown = series[0].1.len() as u64;
                Self::Lines(series, if rank == 0 { extent.ticks.end - shown } else { 0 })
            }
            (Style::Constellation, rank) => {
                let all = numbers(&scalars, complex);
                let (skipped, step) = if rank == 0 {
                    (all.len().saturating_sub(MOST_POINTS), 1)
                } else {
                    (0, all.len().div_ceil(MOST_POINTS))
                };
                Self::Points(
                    all.skip(skipped)
                        .step_by(step.max(1))
                        .filter(|it| it.is_finite())
                        .map(|it| [it.re.into(), it.im.into()])
                        .collect(),
                )
            }
            (Style::Waterfall, 0) => {
                let length = extent.tokens().isqrt().next_power_of_two().clamp(16, MOST_BINS);
                let bin = extent.rate.unwrap_or(1.0) / length as f64;
                let (bins, first) = if complex { (length, -bin * (length / 2) as f64) } else { (length / 2 + 1, 0.0) };
                let frequency = (if extent.rate.is_some() { "Hz" } else { "cycles a token" }, first, bin);
                raster(
                    &spectra(&scalars, complex, length),
                    true,
                    bins,
                    [frequency, ("tick", first_tick as f64, length as f64)],
                )
            }
            (Style::Waterfall, _) => {
                let time = ("tick", first_tick as f64, columns as f64 / extent.values_per_token() as f64);
                raster(&scalars, complex, columns, [("column", 0.0, 1.0), time])
            }
            (Style::Image, _) => raster(&scalars, complex, columns, [("column", 0.0, 1.0), ("row", 0.0, 1.0)]),
        }
    }
}

impl Quantity {
    pub fn name(self, complex: bool) -> &'static str {
        match self {
            Self::Decibels => "dB",
            Self::Magnitude => "magnitude",
            Self::Phase => "phase",
            Self::Parts if complex => "I and Q",
            Self::Parts => "value",
        }
    }
}

fn numbers(scalars: &[f32], complex: bool) -> impl ExactSizeIterator<Item = Complex32> {
    scalars
        .chunks_exact(1 + usize::from(complex))
        .map(|parts| Complex32::new(parts[0], parts.get(1).copied().unwrap_or(0.0)))
}

fn measure(scalars: &[f32], complex: bool, quantity: Quantity) -> Vec<f32> {
    let numbers = numbers(scalars, complex);
    match quantity {
        Quantity::Decibels => {
            let mut levels = vec![0.0; numbers.len()];
            picture::decibels(scalars, complex, &mut levels);
            levels
        }
        Quantity::Magnitude => numbers.map(Complex32::norm).collect(),
        Quantity::Phase => numbers.map(Complex32::arg).collect(),
        Quantity::Parts => numbers.map(|number| number.re).collect(),
    }
}

/// Hann-windowed spectra of successive runs, scaled so that a complex tone of amplitude 1 reads 0 dB.
fn spectra(scalars: &[f32], complex: bool, length: usize) -> Vec<f32> {
    let fft = FftPlanner::new().plan_fft_forward(length);
    let window: Vec<f32> =
        (0..length).map(|index| (1.0 - (TAU * index as f32 / length as f32).cos()) / length as f32).collect();
    let mut spectra = Vec::new();
    for run in scalars.chunks_exact(length * (1 + usize::from(complex))) {
        let mut bins: Vec<Complex32> =
            numbers(run, complex).zip(&window).map(|(number, weight)| number * weight).collect();
        fft.process(&mut bins);
        if complex {
            bins.rotate_left(length / 2)
        } else {
            bins.truncate(length / 2 + 1)
        }
        spectra.extend(bins.iter().flat_map(|bin| [bin.re, bin.im]));
    }
    spectra
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_reads_zero_decibels_in_its_bin() {
        let tone: Vec<f32> =
            (0..64).map(|tick| Complex32::cis(TAU * 0.25 * tick as f32)).flat_map(|it| [it.re, it.im]).collect();
        let levels = measure(&spectra(&tone, true, 64), true, Quantity::Decibels);
        assert!(levels[32 + 16].abs() < 0.02 && levels[32 - 16] < -100.0, "{levels:?}");
    }
}
