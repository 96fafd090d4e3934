//! FIR taps by the window method, as `scipy.signal.firwin`.

use super::window::{KINDS, Taper, with_taper_arguments};
use crate::ArgumentType::{Choice, Extent, Number};
use crate::ir::{Axis, Reduction};
use crate::{BoxError, BoxKind, Builder, Call, Family, Wire};

pub(super) const NYQUIST: f64 = 0.5;

/// Each edge's argument and its help.
type Edges = &'static [(&'static str, &'static str)];

pub(super) fn boxes() -> Vec<BoxKind> {
    const CUTOFF: Edges = &[("cutoff", "Where the gain is half, in cycles per token.")];
    const BAND: Edges =
        &[("low", "The lower edge, in cycles per token."), ("high", "The upper edge, in cycles per token.")];
    vec![
        design("lowpass", "The taps of a low-pass filter, as `scipy.signal.firwin`.", CUTOFF, |edge| {
            vec![[0.0, edge[0]]]
        }),
        design("highpass", "The taps of a high-pass filter. Its length must be odd.", CUTOFF, |edge| {
            vec![[edge[0], NYQUIST]]
        }),
        design("bandpass", "The taps of a band-pass filter.", BAND, |edge| vec![[edge[0], edge[1]]]),
        design("bandstop", "The taps of a band-stop filter. Its length must be odd.", BAND, |edge| {
            vec![[0.0, edge[0]], [edge[1], NYQUIST]]
        }),
    ]
}

fn design(name: &'static str, help: &'static str, edges: Edges, passbands: fn(&[f64]) -> Vec<[f64; 2]>) -> BoxKind {
    let kind = BoxKind::new(name, Family::Filters, help).required("length", Extent { least: 1 }, "The number of taps.");
    let kind = edges.iter().fold(kind, |kind, &(name, help)| kind.required(name, Number, help));
    let kind = kind.default("gain", Number, 1, "The gain in the passband.");
    with_taper_arguments(kind.default("window", Choice(KINDS), "hamming", "The taper.")).lower(move |builder, call| {
        let bands = passbands(&frequencies(call, edges)?);
        let length: usize = call.get("length")?;
        if length.is_multiple_of(2) && bands.iter().any(|band| band[1] == NYQUIST) {
            let error = BoxError::new("a filter of even length cannot pass 0.5 cycles per token").at_argument("length");
            return Err(error.fix(format!("use {}", length + 1)));
        }
        windowed_sinc(builder, length, &bands, &Taper::named(call, "window")?, call.get("gain")?)
    })
}

fn frequencies(call: &Call, edges: Edges) -> Result<Vec<f64>, BoxError> {
    let mut found = Vec::new();
    for (name, _) in edges {
        found.push(call.get(name)?);
        check_edges(&found).map_err(|error| error.at_argument(name))?;
    }
    Ok(found)
}

/// Edges must rise, and lie between 0 and half a cycle per token.
pub(super) fn check_edges(edges: &[f64]) -> Result<(), BoxError> {
    if let Some(edge) = edges.iter().find(|&&edge| edge <= 0.0 || edge >= NYQUIST) {
        return Err(BoxError::new(format!(
            "a filter's edge must lie between 0 and {NYQUIST} cycles per token, not at {edge}"
        ))
        .fix("divide a frequency in hertz by the rate"));
    }
    if edges.is_sorted_by(|low, high| low < high) {
        Ok(())
    } else {
        Err(BoxError::new("the upper edge must be above the lower"))
    }
}

/// Taps that pass these bands, with exactly `gain` in the first: at 0 or 0.5 if it reaches there, or else in its middle.
pub(super) fn windowed_sinc(
    builder: &mut Builder,
    length: usize,
    bands: &[[f64; 2]],
    taper: &Taper,
    gain: f64,
) -> Result<Wire, BoxError> {
    let mut ideal = builder.zeros(&[length])?;
    let lag = builder.formula("col - (cols - 1) / 2", &[("taps", ideal)])?;
    for &[low, high] in bands {
        let names =
            [("sum", ideal), ("lag", lag), ("a", builder.literal(2.0 * low)), ("b", builder.literal(2.0 * high))];
        ideal = builder.formula("sum + b * sinc(b * lag) - a * sinc(a * lag)", &names)?;
    }
    let taper = taper.lower(builder, Axis::LAST, length, false)?;
    let taps = builder.multiply(ideal, taper);
    let frequency = match bands[0] {
        [0.0, _] => 0.0,
        [_, NYQUIST] => NYQUIST,
        [low, high] => (low + high) / 2.0,
    };
    let names = [("taps", taps), ("lag", lag), ("frequency", builder.literal(frequency))];
    let terms = builder.formula("taps * cos(2 * pi * frequency * lag)", &names)?;
    let response = builder.reduce(terms, Axis::LAST, Reduction::Sum);
    let scale = builder.divide(gain, response);
    Ok(builder.multiply(taps, scale))
}
