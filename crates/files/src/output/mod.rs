//! Outputs: what a sink will write, checked before any file is touched.

mod destination;
mod samples;
mod writer;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub use destination::write_whole;
pub(crate) use writer::Sink;
pub use writer::{Finished, Writer, Written};

use crate::encoding::Encoding;
use crate::error::{Blame, Outcome, refuse};
use crate::formats::mat::write::{self as mat, MatSink};
use crate::formats::raw::SampleType;
use crate::formats::{Format, csv, extension, sigmf, wav};
use crate::paths::is_stream;
use crate::picture::{ColourMap, Sheet};
use crate::plot::Plot;
use crate::stream::check_rate;
use crate::{FileError, PlotOptions, StreamType};
use destination::Destination;
use samples::{Container, SampleWriter};
use writer::Body;

/// The arguments of the `write` box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WriteOptions {
    /// By default, or if empty, the one that the extension names.
    pub format: Option<String>,
    /// Tokens a second, over the stream's own.
    pub rate: Option<f64>,
    /// The name in a MAT-file; `data` by default.
    pub variable: Option<String>,
}

/// The arguments of the `image` box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImageOptions {
    /// By default grey for frames, and viridis for a waterfall.
    pub colours: Option<ColourMap>,
    /// The levels of the first and last colours; by default they are found from the picture.
    pub range: Option<[f32; 2]>,
    /// Shows real values as they are, or the magnitudes of complex ones, in place of decibels.
    pub linear: bool,
}

/// A checked description of what a sink writes. Making one writes nothing.
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    stream: StreamType,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Samples(Container, Encoding),
    Sigmf(SampleType),
    Mat { name: String },
    Csv { delimiter: u8 },
    Detections { delimiter: u8, columns: Vec<String> },
    Image(ImageOptions),
    Plot { options: PlotOptions, is_svg: bool },
}

impl Output {
    /// The stream's values, as npy, MAT, WAV, SigMF, raw samples or CSV.
    pub fn samples(path: impl AsRef<Path>, options: &WriteOptions, mut stream: StreamType) -> Result<Self, FileError> {
        stream.rate = options.rate.or(stream.rate);
        Self::new(path.as_ref(), stream, |path, stream| sample_format(path, options, stream))
    }

    /// A PNG: a waterfall of vectors, or a sheet of frames.
    pub fn image(path: impl AsRef<Path>, options: &ImageOptions, stream: StreamType) -> Result<Self, FileError> {
        Self::new(path.as_ref(), stream, |path, stream| {
            if !matches!(extension(path).as_str(), "png" | "") {
                refuse!("a picture is written as PNG; end its name in .png");
            } else if stream.shape.is_empty() {
                refuse!("a picture needs vectors or matrices, but the tokens are scalars; `stack` them, or use `plot`");
            } else if let Some([low, high]) =
                options.range.filter(|[low, high]| !(low < high && (high - low).is_finite()))
            {
                refuse!("the range is {low} to {high}; give the lower level first");
            }
            Ok(Kind::Image(options.clone()))
        })
    }

    /// A line plot, as PNG or SVG: scalars and a few channels against time, or vectors against their index.
    pub fn plot(path: impl AsRef<Path>, options: &PlotOptions, stream: StreamType) -> Result<Self, FileError> {
        Self::new(path.as_ref(), stream, |path, _| match extension(path).as_str() {
            format @ ("png" | "svg" | "") => Ok(Kind::Plot { options: options.clone(), is_svg: format == "svg" }),
            _ => refuse!("a plot is written as PNG or SVG; end its name in .png or .svg"),
        })
    }

    /// A CSV list of the cells whose mask is not zero. It takes real tokens of shape `[1 + columns, ...cells]`, with
    /// the mask first.
    pub fn detections(path: impl AsRef<Path>, cells: &[usize], columns: &[String]) -> Result<Self, FileError> {
        let stream = StreamType { shape: cells.into(), ..StreamType::default() };
        let mut output = Self::new(path.as_ref(), stream, |path, _| match Format::of_path(path) {
            Some(Format::Csv(delimiter)) => Ok(Kind::Detections { delimiter, columns: columns.into() }),
            Some(_) => refuse!("detections are written as CSV; end the name in .csv"),
            None => Ok(Kind::Detections { delimiter: b',', columns: columns.into() }),
        })?;
        output.stream.shape.insert(0, 1 + columns.len());
        Ok(output)
    }

    fn new(
        path: &Path,
        stream: StreamType,
        kind: impl FnOnce(&Path, &StreamType) -> Outcome<Kind>,
    ) -> Result<Self, FileError> {
        let check = || {
            if path.is_empty() {
                refuse!("the path is empty; name a file to write");
            }
            stream.check_limits()?;
            check_rate(stream.rate)?;
            kind(path, &stream)
        };
        Ok(Self { kind: check().blame(path)?, path: path.into(), stream })
    }

    /// The tokens that [`Writer::write`] takes.
    pub fn stream_type(&self) -> &StreamType {
        &self.stream
    }

    /// Every file that would be written; the samples come first.
    pub fn paths(&self) -> Vec<PathBuf> {
        match self.kind {
            Kind::Sigmf(_) => {
                let pair = sigmf::Pair::of(&self.path);
                vec![pair.data, pair.meta]
            }
            _ => vec![self.path.clone()],
        }
    }

    /// What [`Writer::is_positional`] will be.
    pub fn is_positional(&self) -> bool {
        matches!(self.kind, Kind::Samples(..) | Kind::Sigmf(_)) && !is_stream(&self.paths()[0])
    }

    /// What [`Writer::scratch_bytes`] will be.
    pub fn scratch_bytes(&self) -> usize {
        match self.kind {
            Kind::Samples(_, encoding) | Kind::Sigmf(SampleType { encoding, .. }) => samples::scratch_bytes(encoding),
            _ => 0,
        }
    }

    /// What a [`Writer`] holds in memory for a stream of `tokens`: all of a MAT-file, or a picture's pixels.
    pub fn resident_bytes(&self, tokens: u64) -> u64 {
        match self.kind {
            Kind::Mat { .. } => tokens.saturating_mul(4 * self.stream.token_scalars()),
            Kind::Image(_) => Sheet::resident_bytes(&self.stream, tokens),
            _ => 0,
        }
    }

    /// Opens the output for a run. With `expected_tokens` it claims the disk space; the run may still end sooner.
    pub fn create(&self, expected_tokens: Option<u64>) -> Result<Writer, FileError> {
        let paths = self.paths();
        let (destination, body) = self.start(&paths[0], expected_tokens).blame(&paths[0])?;
        let companion = match self.kind {
            Kind::Sigmf(samples) => Some(self.write_metadata(&paths[1], samples).blame(&paths[1])?),
            _ => None,
        };
        let (token_scalars, scratch_bytes) = (self.stream.token_scalars(), self.scratch_bytes());
        Ok(Writer {
            path: paths[0].clone(),
            destination,
            body,
            token_scalars,
            scratch_bytes,
            received: 0.into(),
            companion,
        })
    }

    fn start(&self, path: &Path, expected_tokens: Option<u64>) -> Outcome<(Destination, Body)> {
        let is_text = matches!(self.kind, Kind::Csv { .. } | Kind::Detections { .. } | Kind::Plot { is_svg: true, .. });
        let destination = Destination::create(path, is_text)?;
        let stream = &self.stream;
        let samples = |container, encoding| {
            SampleWriter::start(container, encoding, stream, expected_tokens, &destination).map(Body::Samples)
        };
        let ordered = |sink: Box<dyn Sink>| Body::Ordered(Mutex::new((sink, 0)));
        let body = match &self.kind {
            Kind::Samples(container, encoding) => samples(*container, *encoding)?,
            Kind::Sigmf(sample) => samples(Container::Bare, sample.encoding)?,
            Kind::Mat { name } => {
                let scalars = expected_tokens.unwrap_or(0).saturating_mul(stream.token_scalars());
                let sink = MatSink::new(name, stream, scalars)?;
                destination.reserve(4 * scalars)?;
                ordered(Box::new(sink))
            }
            Kind::Csv { delimiter } => ordered(Box::new(csv::Listing::new(*delimiter, stream.token_scalars()))),
            Kind::Detections { delimiter, columns } => {
                ordered(Box::new(csv::Detections::new(*delimiter, &stream.shape[1..], columns)?))
            }
            Kind::Image(options) => ordered(Box::new(Sheet::new(stream, options))),
            Kind::Plot { options, is_svg } => ordered(Box::new(Plot::new(stream, options, *is_svg))),
        };
        Ok((destination, body))
    }

    fn write_metadata(&self, path: &Path, samples: SampleType) -> Outcome<(Destination, Written)> {
        let channels = self.stream.token_scalars() / self.stream.parts() as u64;
        let text = sigmf::metadata(samples, channels, self.stream.rate);
        let mut destination = Destination::create(path, true)?;
        destination.file.write_all(text.as_bytes())?;
        Ok((destination, Written { path: path.into(), bytes: text.len() as u64, warnings: Vec::new() }))
    }
}

fn sample_format(path: &Path, options: &WriteOptions, stream: &StreamType) -> Outcome<Kind> {
    let floats = SampleType { complex: stream.complex, encoding: Encoding::F32_LE };
    let format = match Format::choose(options.format.as_deref(), path) {
        Err(_) if path == Path::new("/dev/null") && options.format.is_none() => Format::Raw(floats),
        format => format?,
    };
    let variable = options.variable.as_deref().filter(|name| !name.is_empty());
    if variable.is_some() && format != Format::Mat {
        refuse!("`variable` is for MAT-files; leave it out");
    }
    if let Format::Raw(samples) = format
        && samples.complex != stream.complex
    {
        let fitting = SampleType { complex: stream.complex, ..samples };
        refuse!("the tokens are {stream}, which {samples} does not hold; use the format {fitting}");
    }
    // A type of raw samples with a name that ends in .wav or .sigmf-data chooses the type inside that format.
    let kind = match (format, Format::of_path(path)) {
        (Format::Wav(encoding), _) | (Format::Raw(SampleType { encoding, .. }), Some(Format::Wav(_))) => {
            Kind::Samples(Container::Wav(wav::Spec::new(encoding, stream.token_scalars(), stream.rate)?), encoding)
        }
        (Format::Sigmf, _) if is_stream(path) => refuse!("SigMF is two files; to a pipe, send raw samples or WAV"),
        (Format::Sigmf, _) => Kind::Sigmf(floats),
        (Format::Raw(samples), Some(Format::Sigmf)) => Kind::Sigmf(samples),
        (Format::Raw(samples), _) => Kind::Samples(Container::Bare, samples.encoding),
        (Format::Npy, _) => Kind::Samples(Container::Npy, Encoding::F32_LE),
        (Format::Mat, _) => {
            let name = variable.unwrap_or("data");
            mat::check_name(name)?;
            Kind::Mat { name: name.into() }
        }
        (Format::Csv(delimiter), _) => Kind::Csv { delimiter },
    };
    if matches!(kind, Kind::Sigmf(_) | Kind::Samples(Container::Wav(_), _)) && stream.shape.len() > 1 {
        refuse!(
            "this format holds samples of one or more channels, but the tokens are {stream}; `split` them, or write .npy"
        );
    }
    Ok(kind)
}
