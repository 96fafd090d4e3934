//! Fourier transforms.

use crate::ArgumentType::Extent;
use crate::ir::Direction;
use crate::{BoxError, BoxKind, Family, Port};

pub(super) fn boxes() -> Vec<BoxKind> {
    vec![
        transform("fft", "The Fourier transform, of any length. It is not scaled, as in NumPy.", Direction::Forward),
        transform(
            "ifft",
            "The inverse Fourier transform, of any length. It divides by the length.",
            Direction::Inverse,
        ),
        rfft(),
        irfft(),
        shift("fft_shift", "Moves frequency 0 to the middle of the axis.", 1),
        shift("ifft_shift", "Moves the middle of the axis to index 0, which undoes `fft_shift`.", -1),
    ]
}

fn transform(name: &'static str, help: &'static str, direction: Direction) -> BoxKind {
    BoxKind::new(name, Family::Transforms, help).input("x", "Real or complex values.").along_axis().lower(
        move |builder, call| {
            let (x, axis) = call.axis()?;
            Ok(builder.fft(x, axis, direction))
        },
    )
}

fn rfft() -> BoxKind {
    BoxKind::new("rfft", Family::Transforms, "The Fourier transform of real values: the first `n / 2 + 1` bins.")
        .port(Port::new("x", "Real values.").real())
        .along_axis()
        .lower(|builder, call| {
            let (x, axis) = call.axis()?;
            let spectrum = builder.fft(x, axis, Direction::Forward);
            Ok(builder.window_of(spectrum, axis, 0, x.shape[axis] / 2 + 1))
        })
}

fn irfft() -> BoxKind {
    BoxKind::new("irfft", Family::Transforms, "The real values that have this half spectrum, which undoes `rfft`.")
        .input("x", "The bins from frequency 0 up. They are cut or padded with zeros to suit `length`.")
        .optional("length", Extent { least: 1 }, "The output's length; by default `2 * (bins - 1)`.")
        .along_axis()
        .lower(|builder, call| {
            let (x, axis) = call.axis()?;
            let length = call.get::<Option<usize>>("length")?.unwrap_or(2 * (x.shape[axis] - 1));
            if length == 0 {
                return Err(BoxError::new("one bin does not tell the output's length").fix("give a `length`"));
            }
            // Each bin stands for its mirror image too, whose share of the real part is the same.
            let bins = builder.window_of(x, axis, 0, x.shape[axis].min(length / 2 + 1));
            let names = [("k", builder.index(x.resized(axis, length), axis)), ("n", builder.literal(length as f64))];
            let weights = builder.formula("1 + (k > 0) * (2 * k < n)", &names)?;
            let weighted = builder.padded_product(bins, weights, axis);
            let signal = builder.fft(weighted, axis, Direction::Inverse);
            Ok(builder.real(signal))
        })
}

fn shift(name: &'static str, help: &'static str, sign: i64) -> BoxKind {
    BoxKind::new(name, Family::Transforms, help).input("x", "A spectrum.").along_axis().lower(move |builder, call| {
        let (x, axis) = call.axis()?;
        Ok(builder.roll(x, axis, sign * (x.shape[axis] / 2) as i64))
    })
}
