//! Files and generators.

use std::f64::consts::TAU;

use gedae_files::{FileError, Input, ReadOptions, StreamType};

use super::token::{shape_argument, value_over};
use crate::ArgumentType::{Axis, Bool, Count, Formula, InputPath, InputPaths, Integer, Integers, Positive, Text};
use crate::ir::{self, Function};
use crate::{BoxError, BoxKind, Builder, Call, Family, Port, Wire};

const STAND_IN: &str =
    "Used in place of the file while `path` is empty, so that a graph can carry its own test signal.";

pub(super) fn boxes() -> Vec<BoxKind> {
    vec![read(), load(), constant(), signal(), noise()]
}

pub(super) fn file_error(error: FileError) -> BoxError {
    BoxError::new(error).at_argument("path")
}

fn read() -> BoxKind {
    let help = "A file or pipe, as a stream. It reads `.npy`, `.mat`, WAV, SigMF, CSV and raw samples. Sample files \
                are `[samples]` or `[samples, channels]`, with a full scale of 1.";
    let kind = BoxKind::new("read", Family::Sources, help)
        .port(Port::new("x", STAND_IN).stream().optional())
        .required("path", InputPaths, "The file, or a list of files to read end to end. `-` is standard input.")
        .default("axis", Axis, 0, "The file's axis that is time.")
        .optional("rank", Count { least: 0 }, "Makes the file's last `rank` axes the token, and the others time.");
    with_file_arguments(kind).optional("rate", Positive, "Tokens a second, over what the file says.").lower(
        |builder, call| {
            if let Some(stand_in) = stand_in(call)? {
                return Ok(stand_in);
            }
            let options = ReadOptions {
                axis: call.get::<i64>("axis")? as isize,
                rank: call.get("rank")?,
                rate: call.get("rate")?,
                ..read_options(call)?
            };
            let input = Input::open(&options).map_err(file_error)?;
            let StreamType { shape, complex, rate } = input.stream_type().clone();
            builder.source(Some(input), &shape, complex, rate)
        },
    )
}

fn load() -> BoxKind {
    let kind = BoxKind::new("load", Family::Sources, "A whole file, as a constant.")
        .port(Port::new("x", STAND_IN).constant().optional());
    with_file_arguments(kind.required("path", InputPath, "The file.")).lower(|builder, call| {
        if let Some(stand_in) = stand_in(call)? {
            return Ok(stand_in);
        }
        builder.load(Input::open_whole(&read_options(call)?).map_err(file_error)?)
    })
}

/// The input `x`, if no file is named.
fn stand_in(call: &Call) -> Result<Option<Wire>, BoxError> {
    let paths: Vec<String> = call.get("path")?;
    match (paths.iter().position(String::is_empty), call.optional_input("x")) {
        (None, _) => Ok(None),
        (_, Some(x)) if paths.iter().all(String::is_empty) => Ok(Some(x)),
        (element, _) => {
            let error = BoxError::new("the path is empty").at_argument("path").fix("name a file");
            Err(BoxError { element: element.filter(|_| paths.len() > 1), ..error })
        }
    }
}

fn with_file_arguments(kind: BoxKind) -> BoxKind {
    let format = "By default, the one that the extension names. Raw samples are `cu8`, `cs8`, `cs16`, `cf32` or a SigMF \
                  type such as `ri16_be`.";
    kind.optional("variable", Text, "A `.mat` variable, a field such as `data.fp`, or a CSV column.")
        .optional("format", Text, format)
        .default("iq", Bool, false, "Takes pairs of real channels as I and Q.")
        .optional("shape", Integers, "The shape of a raw file's tokens.")
        .default("offset", Count { least: 0 }, 0, "The bytes before a raw file's first token.")
        .default("line_header", Count { least: 0 }, 0, "The bytes before each of a raw file's tokens.")
}

fn read_options(call: &Call) -> Result<ReadOptions, BoxError> {
    Ok(ReadOptions {
        paths: call.get("path")?,
        variable: call.get::<Option<String>>("variable")?.filter(|name| !name.is_empty()),
        format: call.get("format")?,
        iq: call.get("iq")?,
        shape: shape_argument(call)?,
        offset: call.get("offset")?,
        line_header: call.get("line_header")?,
        ..ReadOptions::default()
    })
}

fn constant() -> BoxKind {
    BoxKind::new("constant", Family::Sources, "One token that serves every tick. It is computed in double precision.")
        .required("value", Formula, "A number, a list, or an expression of `col`, `row` and `page`.")
        .optional("shape", Integers, "The token's shape; by default a scalar, or that of the list.")
        .lower(|builder, call| {
            let token = builder.zeros(&shape_argument(call)?.unwrap_or_default())?;
            filled(builder, call, token)
        })
}

fn signal() -> BoxKind {
    let kind = BoxKind::new("signal", Family::Sources, "A stream made from an expression.");
    let kind =
        kind.required("value", Formula, "A number, a list, or an expression of `tick`, `col`, `row` and `page`.");
    with_generator_arguments(kind).lower(|builder, call| {
        let token = generator(builder, call)?;
        filled(builder, call, token)
    })
}

/// The argument `value` over `token`. A list may set the shape, but not exceed one that is given.
fn filled(builder: &mut Builder, call: &Call, token: Wire) -> Result<Wire, BoxError> {
    let value = value_over(builder, call, token)?;
    if shape_argument(call)?.is_some() && value.extents() != token.extents() {
        let message = format!("the list does not fit a token of {}", token.extents_text());
        return Err(BoxError::new(message).at_argument("shape").fix("leave out `shape`"));
    }
    Ok(value)
}

fn noise() -> BoxKind {
    let help = "White Gaussian noise of unit power. Each value depends only on the seed, the box's name and its index.";
    let kind = BoxKind::new("noise", Family::Sources, help).default("seed", Integer, 0, "Chooses another sequence.");
    with_generator_arguments(kind).default("complex", Bool, true, "Whether the values are complex.").lower(
        |builder, call| {
            let token = generator(builder, call)?;
            let mut position = builder.literal(0.0);
            for axis in token.axes().rev().chain([ir::Axis::TIME]) {
                let index = builder.index(token, axis);
                let offset = builder.multiply(index, token.shape.stride(axis) as f64);
                position = if token.shape.stride(axis) == 1 { index } else { builder.add(offset, position) };
            }
            let seed: i64 = call.get("seed")?;
            let [first, second] = [0, 1].map(|draw| {
                let key = fnv1a([draw].into_iter().chain(seed.to_le_bytes()).chain(call.name.bytes()));
                builder.map(Function::Uniform { key }, &[position])
            });
            // Box and Muller's transform.
            let gaussian = if call.get("complex")? {
                "cis(turn * v) * sqrt(-log(u))"
            } else {
                "cos(turn * v) * sqrt(log(u) * -2)"
            };
            let turn = builder.literal(TAU);
            let noise = builder.formula(gaussian, &[("u", first), ("v", second), ("turn", turn)])?;
            builder.broadcast(noise, token)
        },
    )
}

/// The standard library's hashes may change between releases, and a seed's noise must not.
fn fnv1a(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

fn with_generator_arguments(kind: BoxKind) -> BoxKind {
    kind.optional("shape", Integers, "The token's shape; by default a scalar.")
        .optional("count", Count { least: 0 }, "The number of tokens; by default as many as the stream that it meets.")
        .optional("rate", Positive, "Tokens a second, for the headers of the files that it reaches.")
}

fn generator(builder: &mut Builder, call: &Call) -> Result<Wire, BoxError> {
    builder.generator(&shape_argument(call)?.unwrap_or_default(), call.get("count")?, call.get("rate")?)
}
