//! Filters along time and along a token axis.

use super::design::{NYQUIST, windowed_sinc};
use super::window::Taper;
use crate::ArgumentType::{Choice, Extent, Positive};
use crate::ir::{Axis, Op, Scan};
use crate::{BoxError, BoxKind, Builder, Call, Family, Port, Rates, Wire};

/// The largest factor that `resample` designs a filter for.
const LARGEST_FACTOR: usize = 1 << 16;

pub(super) fn boxes() -> Vec<BoxKind> {
    vec![fir(), iir(), resample(), convolve()]
}

fn taps_port() -> Port {
    Port::new("taps", "A vector of real or complex taps.").constant()
}

fn taps(call: &Call) -> Result<Wire, BoxError> {
    let taps = call.input("taps")?;
    if taps.rank != 1 {
        let error = BoxError::new(format!("the taps must be a vector, but they are {}", taps.extents_text()));
        return Err(error.at_port("taps").fix("put `reshape(shape: [-1])` before them"));
    }
    Ok(taps)
}

fn with_rate_arguments(kind: BoxKind) -> BoxKind {
    kind.default("up", Extent { least: 1 }, 1, "Multiplies the rate.").default(
        "down",
        Extent { least: 1 },
        1,
        "Divides the rate.",
    )
}

fn fir() -> BoxKind {
    let help = "A FIR filter along time, which may change the rate. It is `scipy.signal.upfirdn`, cut to \
                `ceil(T * up / down)` tokens. Long filters go through the FFT by themselves.";
    let kind = BoxKind::new("fir", Family::Filters, help).port(Port::new("x", "Each element is a channel.").stream());
    with_rate_arguments(kind.port(taps_port())).lower(|builder, call| {
        let rates = Rates { up: call.get("up")?, down: call.get("down")?, offset: 0 };
        Ok(builder.fir(call.input("x")?, taps(call)?, rates, call.in_loop))
    })
}

fn iir() -> BoxKind {
    let help = "A recursive filter along time, as `scipy.signal.sosfilt`. It works in double precision inside.";
    BoxKind::new("iir", Family::Filters, help)
        .port(Port::new("x", "Each element is a channel.").stream())
        .port(Port::new("sections", "A row `[b0, b1, b2, a0, a1, a2]` for each section.").constant().real())
        .lower(|builder, call| {
            let (x, sections) = (call.input("x")?, call.input("sections")?);
            if !matches!(sections.extents(), [6] | [_, 6]) {
                let message =
                    format!("the sections must be rows of 6 values, but they are {}", sections.extents_text());
                return Err(BoxError::new(message).at_port("sections").fix("`butterworth` designs such rows"));
            }
            let leading = builder.window_of(sections, Axis::LAST, 3, 1);
            let sections = builder.divide(sections, leading);
            Ok(builder.op(Op::Scan { axis: Axis::TIME, scan: Scan::Biquads }, &[x, sections], x))
        })
}

fn resample() -> BoxKind {
    let help = "Changes the rate by a ratio, with a filter that it designs. It adds no delay, and is \
                `scipy.signal.resample_poly` at its defaults.";
    let kind =
        BoxKind::new("resample", Family::Filters, help).port(Port::new("x", "Each element is a channel.").stream());
    with_rate_arguments(kind)
        .optional("rate", Positive, "The new tokens a second, in place of `up` and `down`. The input's must be known.")
        .default(
            "crossings",
            Extent { least: 1 },
            10,
            "The filter's zero crossings on each side; more make its edge steeper.",
        )
        .default("beta", Positive, 5, "The Kaiser taper's parameter: 5 rejects about 54 dB, and 10 about 99 dB.")
        .default("cutoff", Positive, 0.5, "The filter's edge, in cycles per token of the slower side.")
        .lower(|builder, call| {
            let x = call.input("x")?;
            let (up, down) = ratio(builder, call, x)?;
            let factor = up.max(down);
            if factor > LARGEST_FACTOR {
                let message = format!("the ratio {up}/{down} has a term over the limit of {LARGEST_FACTOR}");
                return Err(BoxError::new(message).fix("choose a simpler ratio, or resample in two steps"));
            }
            let cutoff = call.at_most("cutoff", NYQUIST)?;
            if factor == 1 && cutoff == NYQUIST {
                return Ok(x);
            }
            let half = call.get::<usize>("crossings")? * factor;
            let band = [0.0, cutoff / factor as f64];
            let taps = windowed_sinc(builder, 2 * half + 1, &[band], &Taper::kaiser(call)?, up as f64)?;
            Ok(builder.fir(x, taps, Rates { up, down, offset: half as i64 }, call.in_loop))
        })
}

/// `up` and `down` in lowest terms.
fn ratio(builder: &Builder, call: &Call, x: Wire) -> Result<(usize, usize), BoxError> {
    let refuse = |message: &str, fix: &str| Err(BoxError::new(message).at_argument("rate").fix(fix));
    let is_whole = |rate: f64| rate >= 1.0 && (rate - rate.round()).abs() <= 1e-9 * rate;
    let (up, down): (usize, usize) = match (call.get::<Option<f64>>("rate")?, builder.rate(x)) {
        (None, _) => (call.get("up")?, call.get("down")?),
        _ if (call.get("up")?, call.get("down")?) != (1usize, 1usize) => {
            return refuse("both `rate` and a ratio are given", "leave out `up` and `down`, or `rate`");
        }
        (Some(to), Some(from)) if is_whole(to) && is_whole(from) => (to.round() as usize, from.round() as usize),
        (Some(to), Some(from)) => {
            return refuse(&format!("the rates {from} and {to} are not both whole numbers"), "use `up` and `down`");
        }
        (Some(_), None) => {
            return refuse("the input's rate is not known", "give its source a `rate`, or use `up` and `down`");
        }
    };
    let divisor = num_integer::gcd(up, down);
    Ok((up / divisor, down / divisor))
}

fn convolve() -> BoxKind {
    let help = "Convolves along a token axis, as `scipy.signal.convolve`. Long taps go through the FFT by themselves.";
    let mode = "`same` keeps the length, `full` keeps every value, and `valid` those that all the taps reach.";
    BoxKind::new("convolve", Family::Filters, help)
        .input("x", "Real or complex values.")
        .port(taps_port())
        .default("mode", Choice(&["same", "full", "valid"]), "same", mode)
        .along_axis()
        .lower(|builder, call| {
            let ((x, axis), taps) = (call.axis()?, taps(call)?);
            let (length, count) = (x.shape[axis], taps.shape.elements());
            let (offset, extent) = match call.get::<String>("mode")?.as_str() {
                "same" => ((count - 1) / 2, length),
                "full" => (0, length + count - 1),
                _ if count <= length => (count - 1, length - count + 1),
                _ => {
                    let message = format!("{count} taps leave no valid value in a row of {length}");
                    return Err(BoxError::new(message).at_argument("mode").fix("use fewer taps, or another mode"));
                }
            };
            Ok(builder.convolve(x, taps, axis, offset, extent))
        })
}
