//! Measures a point target's response along one axis of an image.

use std::f64::consts::PI;

use num_complex::Complex64;

use crate::{argmax, decibels};

/// Cells read on each side of the target, and cells measured.
const REACH: isize = 48;
const MEASURED: isize = 16;
const STEPS_PER_CELL: isize = 64;

#[derive(Debug)]
pub struct Response {
    /// From the expected cell to the peak, in cells.
    pub offset: f64,
    /// At half power, in cells.
    pub width: f64,
    /// The highest sidelobe, in dB from the peak.
    pub sidelobe: f64,
}

impl Response {
    /// Around `image[centre]`, along the axis whose neighbours lie `stride` apart.
    pub fn measure(image: &[Complex64], centre: usize, stride: usize) -> Self {
        let cell = |offset: isize| image[centre.strict_add_signed(offset * stride as isize)];
        // Sinc interpolation needs the spectrum centred on 0.
        let centroid = (-REACH..REACH).map(|at| cell(at + 1) * cell(at).conj()).sum::<Complex64>().arg();
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        let level = |step: isize| {
            let place = step as f64 / STEPS_PER_CELL as f64;
            let term = |at: isize| cell(at) * Complex64::cis(-centroid * at as f64) * sinc(place - at as f64);
            (-REACH..=REACH).map(term).sum::<Complex64>().norm()
        };
        let levels: Vec<_> = (-MEASURED * STEPS_PER_CELL..=MEASURED * STEPS_PER_CELL).map(level).collect();

        let peak = argmax(levels.iter().copied());
        let sides = [levels[..=peak].iter().rev().copied().collect(), levels[peak..].to_vec()];
        let beyond_main_lobe = sides.iter().flat_map(|side| side.windows(2).skip_while(|pair| pair[1] < pair[0]));
        let above_half_power = levels.iter().filter(|&&level| level >= levels[peak] / 2f64.sqrt());
        Self {
            offset: peak as f64 / STEPS_PER_CELL as f64 - MEASURED as f64,
            width: above_half_power.count() as f64 / STEPS_PER_CELL as f64,
            sidelobe: decibels(beyond_main_lobe.map(|pair| pair[1]).fold(0.0, f64::max) / levels[peak]),
        }
    }
}
