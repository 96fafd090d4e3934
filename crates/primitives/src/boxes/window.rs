//! Tapers, as SciPy defines them.

use std::f64::consts::{PI, TAU};

use crate::ArgumentType::{Bool, Choice, Extent, Positive};
use crate::ir::Axis;
use crate::{BoxError, BoxKind, Builder, Call, Family, Wire};

pub(super) const KINDS: &[&str] =
    &["hann", "hamming", "blackman", "blackmanharris", "flattop", "taylor", "kaiser", "rectangular"];
const MOST_TAYLOR_TERMS: usize = 100;
const LOWEST_SIDELOBE_DB: f64 = 300.0;
/// The Bessel function of more than this overflows.
const LARGEST_BETA: f64 = 700.0;

pub(super) fn boxes() -> Vec<BoxKind> {
    let kind = BoxKind::new("window", Family::Transforms, "Multiplies by a taper, to lower a transform's sidelobes.")
        .input("x", "Real or complex values.")
        .default("kind", Choice(KINDS), "hann", "The taper, as in `scipy.signal.windows`.")
        .default(
            "periodic",
            Bool,
            false,
            "Leaves out the last point of a taper that is one longer, so that frames add up evenly.",
        );
    let window = with_taper_arguments(kind).along_axis().lower(|builder, call| {
        let (x, axis) = call.axis()?;
        let taper = Taper::named(call, "kind")?.lower(builder, axis, x.shape[axis], call.get("periodic")?)?;
        Ok(builder.multiply(x, taper))
    });
    vec![window]
}

/// Adds the arguments that [`Taper::named`] reads.
pub(super) fn with_taper_arguments(kind: BoxKind) -> BoxKind {
    kind.default("beta", Positive, 8.6, "For `kaiser`: more gives lower sidelobes and a wider main lobe.")
        .default("nbar", Extent { least: 1 }, 4, "For `taylor`: the number of sidelobes at the same level.")
        .default("sll", Positive, 30, "For `taylor`: how far those sidelobes lie below the peak, in dB.")
}

pub(super) enum Taper {
    /// `Σ a[k] cos(2πk d / span)` at distance `d` from the middle, where `span` is the length less `shorter`.
    Cosines {
        weights: Vec<f64>,
        shorter: usize,
    },
    Kaiser {
        beta: f64,
    },
}

impl Taper {
    /// The taper that this argument names.
    pub fn named(call: &Call, argument: &str) -> Result<Self, BoxError> {
        let weights = match call.get::<String>(argument)?.as_str() {
            "hann" => vec![0.5, 0.5],
            "hamming" => vec![0.54, 0.46],
            "blackman" => vec![0.42, 0.5, 0.08],
            "blackmanharris" => vec![0.35875, 0.48829, 0.14128, 0.01168],
            "flattop" => vec![0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368],
            "taylor" => {
                return Ok(Self::Cosines {
                    weights: taylor(call.at_most("nbar", MOST_TAYLOR_TERMS)?, call.at_most("sll", LOWEST_SIDELOBE_DB)?),
                    shorter: 0,
                });
            }
            "kaiser" => return Self::kaiser(call),
            _ => vec![1.0],
        };
        Ok(Self::Cosines { weights, shorter: 1 })
    }

    /// The Kaiser taper of the argument `beta`.
    pub fn kaiser(call: &Call) -> Result<Self, BoxError> {
        Ok(Self::Kaiser { beta: call.at_most("beta", LARGEST_BETA)? })
    }

    /// A constant of `length` points along `axis`.
    pub fn lower(&self, builder: &mut Builder, axis: Axis, length: usize, periodic: bool) -> Result<Wire, BoxError> {
        if length == 1 {
            return Ok(builder.literal(1.0));
        }
        let mut extents = vec![1; Axis::LAST.0 + 1 - axis.0];
        extents[0] = length;
        let points = length + usize::from(periodic);
        let middle = (points - 1) as f64 / 2.0;
        match *self {
            Self::Cosines { ref weights, shorter } => {
                let token = builder.zeros(&extents)?;
                let index = builder.index(token, axis);
                let distance = builder.subtract(index, middle);
                let first = builder.literal(weights[0]);
                Ok((1..weights.len()).fold(first, |sum, harmonic| {
                    let angle = builder.multiply(distance, TAU * harmonic as f64 / (points - shorter) as f64);
                    let cosine = builder.cos(angle);
                    let term = builder.multiply(cosine, weights[harmonic]);
                    builder.add(sum, term)
                }))
            }
            Self::Kaiser { beta } => builder.data(&extents, false, move || {
                let peak = bessel_i0(beta);
                let point = |index| bessel_i0(beta * (1.0 - (index as f64 / middle - 1.0).powi(2)).sqrt()) / peak;
                Ok((0..length).map(point).collect())
            }),
        }
    }
}

/// The weights of Taylor's cosines, scaled for a peak of 1.
fn taylor(terms: usize, sidelobe_db: f64) -> Vec<f64> {
    let spread = (10f64.powf(sidelobe_db / 20.0).acosh() / PI).powi(2);
    let unscaled_zero = |index: usize| spread + (index as f64 - 0.5).powi(2);
    let dilation = (terms * terms) as f64 / unscaled_zero(terms);
    let weight = |harmonic: usize| {
        let square = (harmonic * harmonic) as f64;
        let factor = |other: usize| {
            let moved = 1.0 - square / (dilation * unscaled_zero(other));
            if other == harmonic { moved } else { moved / (1.0 - square / (other * other) as f64) }
        };
        (1..terms).map(factor).product::<f64>() * if harmonic.is_multiple_of(2) { -1.0 } else { 1.0 }
    };
    let weights: Vec<_> = [1.0].into_iter().chain((1..terms).map(weight)).collect();
    let peak: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / peak).collect()
}

/// The modified Bessel function of order 0, by its power series, whose terms are all positive.
fn bessel_i0(x: f64) -> f64 {
    let (mut sum, mut term, mut order) = (1.0, 1.0, 0.0);
    while term > sum * f64::EPSILON {
        order += 1.0;
        term *= (x / (2.0 * order)).powi(2);
        sum += term;
    }
    sum
}
