//! Butterworth filters, by the bilinear transform `s = (z - 1) / (z + 1)`.

use std::f64::consts::PI;

use super::design::check_edges;
use crate::ArgumentType::{Choice, Extent, Numbers};
use crate::{BoxError, BoxKind, Complex64, Family};

const HIGHEST_ORDER: usize = 64;

pub(super) fn boxes() -> Vec<BoxKind> {
    let help = "The sections of a Butterworth filter, for `iir`. Its response is that of `scipy.signal.butter`.";
    let butterworth = BoxKind::new("butterworth", Family::Filters, help)
        .required("order", Extent { least: 1 }, "The number of poles; a band filter has twice as many.")
        .required("cutoff", Numbers, "Where the power is half, in cycles per token; `[low, high]` for a band.")
        .default("kind", Choice(&["lowpass", "highpass", "bandpass", "bandstop"]), "lowpass", "What it passes.")
        .lower(|builder, call| {
            let (order, edges): (usize, Vec<f64>) = (call.at_most("order", HIGHEST_ORDER)?, call.get("cutoff")?);
            let kind: String = call.get("kind")?;
            let sections = check_edges(&edges).and_then(|()| sections(order, &kind, &edges));
            let sections = sections.map_err(|error| error.at_argument("cutoff"))?;
            builder.data(&[sections.len(), 6], false, move || Ok(sections.concat()))
        });
    vec![butterworth]
}

/// A polynomial in `s`, highest power first.
type Quadratic = [f64; 3];

/// Each analogue section has a gain of 1 in the passband, so that no rounding builds up in one of them.
fn sections(order: usize, kind: &str, edges: &[f64]) -> Result<Vec<[f64; 6]>, BoxError> {
    // The prototype's poles on or above the real axis, the most damped first.
    let poles =
        (0..order.div_ceil(2)).rev().map(|index| Complex64::cis(PI / 2.0 + PI * (index as f64 + 0.5) / order as f64));
    let poles = poles.enumerate().map(|(index, pole)| (pole, index == 0 && order % 2 == 1));
    let warped: Vec<_> = edges.iter().map(|edge| (PI * edge).tan()).collect();
    match (kind, warped.as_slice()) {
        ("lowpass" | "highpass", &[edge]) => {
            let low = kind == "lowpass";
            let section = |(pole, is_real): (Complex64, bool)| {
                if !is_real {
                    return bilinear(
                        if low { [0.0, 0.0, edge * edge] } else { [1.0, 0.0, 0.0] },
                        with_conjugate(pole * edge),
                    );
                }
                let [b0, b1] = if low { [edge, edge] } else { [1.0, -1.0] };
                [b0, b1, 0.0, 1.0 + edge, edge - 1.0, 0.0].map(|term| term / (1.0 + edge))
            };
            Ok(poles.map(section).collect())
        }
        ("bandpass" | "bandstop", &[low, high]) => {
            let (width, centre_squared) = (high - low, low * high);
            let denominators = poles.flat_map(|(pole, is_real)| {
                let half = pole * width / 2.0;
                let spread = (half * half - centre_squared).sqrt();
                if is_real {
                    vec![[1.0, width, centre_squared]]
                } else {
                    [half + spread, half - spread].map(with_conjugate).into()
                }
            });
            let section = |[_, a1, a2]: Quadratic| match kind {
                "bandpass" => {
                    bilinear([0.0, a1.hypot((a2 - centre_squared) / centre_squared.sqrt()), 0.0], [1.0, a1, a2])
                }
                _ => bilinear([a2 / centre_squared, 0.0, a2], [1.0, a1, a2]),
            };
            Ok(denominators.map(section).collect())
        }
        ("lowpass" | "highpass", _) => Err(BoxError::new(format!("a {kind} filter has one cutoff"))),
        _ => Err(BoxError::new(format!("a {kind} filter has two cutoffs")).fix("write them as `[low, high]`")),
    }
}

/// The polynomial whose roots are `pole` and its conjugate.
fn with_conjugate(pole: Complex64) -> Quadratic {
    [1.0, -2.0 * pole.re, pole.norm_sqr()]
}

fn bilinear(numerator: Quadratic, denominator: Quadratic) -> [f64; 6] {
    let [[b0, b1, b2], [a0, a1, a2]] = [numerator, denominator].map(|[a, b, c]| [a + b + c, 2.0 * (c - a), a - b + c]);
    [b0, b1, b2, a0, a1, a2].map(|term| term / a0)
}
