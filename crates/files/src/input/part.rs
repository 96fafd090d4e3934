//! One file of an input: where its array is, and which of its axes are time.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{ReadOptions, bands, pipe};
use crate::error::{Outcome, refuse};
use crate::formats::{Format, Header, csv, mat, npy, sigmf, wav};
use crate::layout::{Layout, dense_axes};
use crate::stream::{elements, show_shape};
use crate::{Bulk, StreamType, is_standard_stream};

#[derive(Clone, Debug)]
pub(super) enum Origin {
    File,
    Sigmf(sigmf::Pair),
    Mat {
        variable: Option<String>,
        stored_bytes: u64,
    },
    /// Parsed whole, since nothing else tells its length.
    Csv {
        values: Arc<Bulk<u8>>,
        doubt: Option<String>,
    },
    Pipe {
        header_was_read: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Part {
    pub path: PathBuf,
    pub origin: Origin,
    pub header: Header,
    pub stream: StreamType,
    /// The axis of the file that comes first in the stream.
    time_axis: usize,
    tokens: u64,
}

impl Part {
    pub fn open(path: &Path, options: &ReadOptions, whole: bool) -> Outcome<Self> {
        let is_pipe = match path.metadata() {
            _ if path.is_empty() => refuse!("the path is empty; name a file to read"),
            _ if is_standard_stream(path) => true,
            Ok(metadata) if metadata.is_dir() => refuse!("it is a folder; name a file in it"),
            Ok(metadata) => !metadata.is_file(),
            // A wrong path matters more than an unknown extension.
            Err(error) if Format::of_path(path).is_none() && options.format.is_none() => return Err(error.into()),
            Err(_) => false,
        };
        let format = Format::choose(options.format.as_deref(), path)?;
        check_options(format, options)?;
        if is_pipe && options.paths.len() > 1 {
            refuse!("a pipe cannot be one of a list of files; join them with `cat` instead");
        }
        let (mut header, origin) =
            if is_pipe { open_pipe(path, format, options)? } else { open_file(path, format, options)? };
        if matches!(format, Format::Mat | Format::Csv(_))
            && options.rank.is_none()
            && let [1, length] | [length, 1] = header.shape[..]
        {
            header.shape = vec![length];
        }
        let (time_axis, tokens, stream) = view(&header, options, whole)?;
        let part = Self { path: path.into(), origin, header, stream, time_axis, tokens };
        if part.tokens().is_none() {
            part.check_readable_in_order()?;
        }
        Ok(part)
    }

    fn check_readable_in_order(&self) -> Outcome {
        if self.is_resident() {
            refuse!("an array in Fortran order cannot be read from a pipe; save it in C order, or read it from a file");
        } else if self.time_axis != 0 {
            refuse!("on a pipe only the first axis can be time; leave `axis` out, or read from a file");
        }
        Ok(())
    }

    pub fn tokens(&self) -> Option<u64> {
        (!matches!(self.origin, Origin::Pipe { .. })).then_some(self.tokens)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        match &self.origin {
            Origin::Sigmf(pair) => vec![pair.meta.clone(), pair.data.clone()],
            _ => vec![self.path.clone()],
        }
    }

    /// A guess that reading it made, which could lose a value.
    pub fn doubt(&self) -> Option<&str> {
        if let Origin::Csv { doubt, .. } = &self.origin { doubt.as_deref() } else { None }
    }

    pub fn resident_bytes(&self) -> u64 {
        match &self.origin {
            Origin::Mat { stored_bytes, .. } => *stored_bytes,
            Origin::Csv { values, .. } => values.len() as u64,
            Origin::File if self.is_resident() => self.header.data_bytes(),
            _ => 0,
        }
    }

    /// Whether every token is spread over the whole file, as in Fortran order.
    pub fn is_resident(&self) -> bool {
        self.header.column_major && !self.layout(self.header.element_bytes()).is_contiguous()
    }

    /// Whether the file stays on disk and is read through [`bands::Bands`].
    pub fn is_banded(&self) -> bool {
        let token_bytes = self.stream.token_scalars() * self.header.encoding.bytes as u64;
        self.resident_bytes() == 0
            && self.tokens > 1
            && bands::pay(elements(&self.header.shape[..self.time_axis]), token_bytes)
    }

    /// Where the stream's elements are, in a store that gives each `element` bytes.
    pub fn layout(&self, element: usize) -> Layout {
        let header = &self.header;
        let mut axes = dense_axes(&header.shape, element, header.column_major);
        if let Some(lines) = axes.first_mut() {
            lines.stride = lines.stride.saturating_add(header.line_header);
            axes[..=self.time_axis].rotate_right(1);
        }
        Layout::new(header.line_header, axes, element)
    }
}

/// Refuses the options that would be ignored.
fn check_options(format: Format, options: &ReadOptions) -> Outcome {
    let raw_only =
        [("shape", options.shape.is_some()), ("offset", options.offset > 0), ("line_header", options.line_header > 0)];
    if let Some((name, _)) = raw_only.iter().find(|(_, set)| *set && !matches!(format, Format::Raw(_))) {
        refuse!("`{name}` is for raw samples, and this file describes itself; leave `{name}` out");
    }
    if options.variable.as_ref().is_some_and(|name| !name.is_empty()) && !matches!(format, Format::Mat | Format::Csv(_))
    {
        refuse!("`variable` is for MAT-files and CSV, and this file holds one array; leave `variable` out");
    }
    if options.rank.is_some() && options.axis != 0 {
        refuse!("`axis` and `rank` both choose what is time; leave one out");
    }
    crate::stream::check_rate(options.rate)
}

fn open_file(path: &Path, format: Format, options: &ReadOptions) -> Outcome<(Header, Origin)> {
    let source = || File::open(path).map(BufReader::new);
    let mut header = match format {
        Format::Npy => npy::read_header(&mut source()?)?,
        Format::Wav(_) => wav::read_header(&mut source()?)?,
        Format::Raw(samples) => samples.header(options)?,
        Format::Sigmf => return sigmf::open(path).map(|(header, pair)| (header, Origin::Sigmf(pair))),
        Format::Mat => {
            let mat::Variable { header, stored_bytes, .. } = mat::Variable::find(path, options.variable.as_deref())?;
            return Ok((header, Origin::Mat { variable: options.variable.clone(), stored_bytes }));
        }
        Format::Csv(_) => return open_csv(File::open(path)?, path.metadata()?.len(), options),
    };
    header.fit(path.metadata()?.len())?;
    Ok((header, Origin::File))
}

fn open_csv(source: impl Read, known_bytes: u64, options: &ReadOptions) -> Outcome<(Header, Origin)> {
    let csv::Parsed { header, values, doubt } = csv::read(source, known_bytes, options.variable.as_deref())?;
    Ok((header, Origin::Csv { values: values.into(), doubt }))
}

fn open_pipe(path: &Path, format: Format, options: &ReadOptions) -> Outcome<(Header, Origin)> {
    let header = match format {
        Format::Raw(samples) => return Ok((samples.header(options)?, Origin::Pipe { header_was_read: false })),
        Format::Npy => pipe::peek(path, |mut source| npy::read_header(&mut source))?,
        Format::Wav(_) => pipe::peek(path, |mut source| wav::read_header(&mut source))?,
        Format::Csv(_) => return pipe::peek(path, |source| open_csv(source, 0, options)),
        Format::Mat | Format::Sigmf => {
            refuse!("this format cannot be read from a pipe; name a file, or send npy, WAV or raw samples")
        }
    };
    Ok((header, Origin::Pipe { header_was_read: true }))
}

/// The time axis, the count of tokens and their type.
fn view(header: &Header, options: &ReadOptions, whole: bool) -> Outcome<(usize, u64, StreamType)> {
    let (shape, axes) = (&header.shape, header.shape.len());
    let rank = if whole { Some(axes) } else { options.rank.or((axes == 0 && options.axis == 0).then_some(0)) };
    let (time_axis, time, token) = if let Some(rank) = rank {
        let Some((time, token)) = axes.checked_sub(rank).map(|split| shape.split_at(split)) else {
            refuse!("`rank` is {rank}, but the array is {}, with {axes} axes", show_shape(shape));
        };
        (0, time, token.to_vec())
    } else {
        let axis = if options.axis < 0 { axes.checked_add_signed(options.axis) } else { Some(options.axis as usize) };
        let Some(axis) = axis.filter(|&axis| axis < axes) else {
            refuse!("`axis` is {}, but the array is {}, with {axes} axes", options.axis, show_shape(shape));
        };
        (axis, &shape[axis..=axis], [&shape[..axis], &shape[axis + 1..]].concat())
    };
    if header.open_ended && (time_axis != 0 || time.is_empty()) {
        refuse!("a pipe has no known length, so its first axis must be time; read from a file");
    }
    let rate =
        header.rate.filter(|_| time_axis == 0 && !time.is_empty()).map(|rate| rate * elements(&time[1..]) as f64);
    let mut stream = StreamType { shape: token, complex: header.complex, rate: options.rate.or(rate) };
    if options.iq && !stream.complex {
        match stream.shape.pop() {
            Some(2) => {}
            Some(channels) if channels % 2 == 0 => stream.shape.push(channels / 2),
            channels => refuse!("`iq` pairs up the channels, but there are {}; leave it out", channels.unwrap_or(1)),
        }
        stream.complex = true;
    }
    stream.check_limits()?;
    Ok((time_axis, elements(time), stream))
}
