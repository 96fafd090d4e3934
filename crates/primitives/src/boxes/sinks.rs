//! Files, pictures and lists.

use std::path::{Path, PathBuf};

use gedae_files::picture::ColourMap;
use gedae_files::{FileError, ImageOptions, Output, PlotOptions, StreamType, WriteOptions, is_standard_stream};

use super::sources::file_error;
use super::token::common_token;
use crate::ArgumentType::{Bool, Choice, Numbers, OutputPath, Positive, Text};
use crate::ir::Axis;
use crate::{BoxError, BoxKind, Builder, Call, Family, OtherPorts, Port, Sink, Wire, token_shape};

pub(super) fn boxes() -> Vec<BoxKind> {
    vec![write(), image(), plot(), detections()]
}

/// Sends `x` to the output that `describe` makes of the argument `path`.
fn sink(
    builder: &mut Builder,
    call: &Call,
    x: Wire,
    describe: impl FnOnce(&Path, StreamType) -> Result<Output, FileError>,
) -> Result<Wire, BoxError> {
    let path = PathBuf::from(call.get::<String>("path")?);
    let path = if is_standard_stream(&path) || path.is_empty() { path } else { builder.output_folder.join(path) };
    let stream = StreamType { shape: x.extents().into(), complex: x.complex, rate: builder.rate(x) };
    let file = Some(describe(&path, stream).map_err(file_error)?);
    let wire = builder.whole(x);
    builder.sinks.push(Sink { wire, origin: builder.origin(), file });
    call.input("x")
}

fn write() -> BoxKind {
    let format = "By default, the one that the extension names: `npy`, `mat`, `csv`, `wav` (floats), `wav16`, `wav24`, \
                  `sigmf`, or raw samples such as `cs16`.";
    BoxKind::new("write", Family::Sinks, "Stores a stream in a file, as one array whose first axis is time.")
        .input("x", "What to store.")
        .required("path", OutputPath, "The file. `-` is standard output.")
        .optional("format", Text, format)
        .optional("rate", Positive, "Tokens a second, for WAV and SigMF; by default the stream's own.")
        .optional("variable", Text, "The name in a `.mat` file; by default `data`.")
        .lower(|builder, call| {
            let options =
                WriteOptions { format: call.get("format")?, rate: call.get("rate")?, variable: call.get("variable")? };
            sink(builder, call, call.input("x")?, |path, stream| Output::samples(path, &options, stream))
        })
}

fn image() -> BoxKind {
    let help = "A PNG picture of the magnitude in dB. Vectors make a waterfall, and matrices a sheet of frames.";
    BoxKind::new("image", Family::Sinks, help)
        .input("x", "Vectors or matrices.")
        .required("path", OutputPath, "The PNG file.")
        .optional("colours", Choice(&ColourMap::NAMES), "By default grey for frames, and viridis for a waterfall.")
        .optional(
            "range",
            Numbers,
            "The levels `[low, high]` of the first and last colours; by default found from the data.",
        )
        .default("linear", Bool, false, "Shows the values as they are, such as those already in dB.")
        .lower(|builder, call| {
            let range = match call.get::<Option<Vec<f64>>>("range")?.as_deref() {
                None => None,
                Some(&[low, high]) => Some([low as f32, high as f32]),
                Some(_) => return Err(BoxError::new("expected two levels, as `[low, high]`").at_argument("range")),
            };
            let colours = call.get::<Option<String>>("colours")?.map(|name| name.parse()).transpose();
            let options = ImageOptions { colours: colours.map_err(BoxError::new)?, range, linear: call.get("linear")? };
            sink(builder, call, call.input("x")?, |path, stream| Output::image(path, &options, stream))
        })
}

fn plot() -> BoxKind {
    let help =
        "A line plot, as PNG or SVG. Scalars and a few channels are drawn against time, vectors against their index.";
    BoxKind::new("plot", Family::Sinks, help)
        .input("x", "What to draw.")
        .required("path", OutputPath, "The PNG or SVG file.")
        .default("title", Text, "", "The text above the plot.")
        .default("x_label", Text, "", "By default, chosen from the stream.")
        .default("y_label", Text, "", "By default, chosen from the stream.")
        .default("decibels", Bool, false, "Draws `20 * log10(abs(x))`.")
        .lower(|builder, call| {
            let options = PlotOptions {
                title: call.get("title")?,
                x_label: call.get("x_label")?,
                y_label: call.get("y_label")?,
                decibels: call.get("decibels")?,
            };
            sink(builder, call, call.input("x")?, |path, stream| Output::plot(path, &options, stream))
        })
}

fn detections() -> BoxKind {
    let help = "Lists the cells where `x` is not zero, as CSV. Each row has the tick, the cell's indices, and a column for \
                every other wire into the box, named after its port: `snr -> list.snr`.";
    BoxKind::new("detections", Family::Sinks, help)
        .port(Port::new("x", "The mask, such as the output of `peaks`.").real())
        .other_ports(OtherPorts::Any)
        .required("path", OutputPath, "The CSV file. `-` is standard output.")
        .lower(|builder, call| {
            let cells = common_token(builder, call)?;
            let columns: Vec<_> = call.inputs().iter().filter(|(port, _)| *port != "x").copied().collect();
            let extents = [&[1], cells.extents()].concat();
            let shape = token_shape(&extents)?;
            let mut parts = Vec::new();
            for (port, wire) in [("x", call.input("x")?)].into_iter().chain(columns.iter().copied()) {
                Port::new(port, "").real().check(wire)?;
                parts.push(Wire { shape, rank: extents.len(), ..wire });
            }
            let names: Vec<_> = columns.iter().map(|(port, _)| port.to_string()).collect();
            let table = builder.concat(&parts, Axis(Axis::LAST.0 - cells.rank));
            sink(builder, call, table, |path, _| Output::detections(path, cells.extents(), &names))
        })
}
