//! Reads any range of an input, from any thread.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Input;
use super::bands::Bands;
use super::part::{Origin, Part};
use crate::encoding::{Encoding, Scalar};
use crate::error::{Blame, Outcome, Problem, refuse};
use crate::formats::{Header, mat};
use crate::layout::{Layout, STAGING_BYTES, Store};
use crate::{Bulk, FileError, os, parallel};

/// Stored bytes that are converted at a time: few enough to stay in cache between the read and the conversion.
const CONTIGUOUS_BYTES: usize = 64 << 10;
/// A transpose takes more at a time, so that it uses more of each cache line or system call.
const TRANSPOSED_BYTES: usize = 256 << 10;

pub(super) fn scratch_bytes<S: Scalar>(part: &Part) -> usize {
    let is_split = part.header.complex && matches!(part.origin, Origin::Mat { .. });
    let is_contiguous = part.layout(part.header.element_bytes()).is_contiguous();
    let staging = if is_contiguous || part.resident_bytes() > 0 { 0 } else { STAGING_BYTES };
    match is_contiguous {
        _ if part.header.encoding.is_native::<S>() && !is_split => staging,
        true => CONTIGUOUS_BYTES,
        false => staging + TRANSPOSED_BYTES,
    }
}

/// The open files of an [`Input`].
#[derive(Debug)]
pub struct Reader {
    /// In the order of the stream.
    segments: Vec<Segment>,
    scratch_bytes: usize,
}

#[derive(Debug)]
struct Segment {
    path: PathBuf,
    /// The stream's scalars that are in this file.
    range: std::ops::Range<u64>,
    /// One, or the real parts and the imaginary.
    planes: Vec<Plane>,
}

#[derive(Debug)]
struct Plane {
    bytes: Bytes,
    layout: Layout,
    encoding: Encoding,
    /// With the file's number in the input, and its bytes of data.
    bands: Option<(Arc<Bands>, (usize, u64))>,
}

#[derive(Debug)]
enum Bytes {
    OnDisk(File),
    InMemory(Arc<Bulk<u8>>),
}

impl Reader {
    pub(super) fn open(input: &Input) -> Result<Self, FileError> {
        let mut segments = Vec::new();
        let (mut start, mut bands) = (0, None);
        for (part, planes) in input.parts.iter().zip(load_all(&input.parts)) {
            let mut planes = planes.blame(&part.path)?;
            if part.is_banded() {
                let bands = match &bands {
                    Some(bands) => bands,
                    None => &*bands.insert(Arc::new(Bands::new().blame(&part.path)?)),
                };
                planes[0].bands = Some((bands.clone(), (segments.len(), part.header.data_bytes())));
            }
            let end = start + part.tokens().unwrap_or(0) * input.stream.token_scalars();
            segments.push(Segment { path: part.path.clone(), range: start..end, planes });
            start = end;
        }
        Ok(Self { segments, scratch_bytes: input.scratch_bytes() })
    }

    /// The least `scratch` that [`Self::read`] takes. It needs no alignment.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    /// Fills `out` with the scalars from `first` on. It allocates nothing.
    pub fn read(&self, first: u64, out: &mut [f32], scratch: &mut [u8]) -> Result<(), FileError> {
        match scratch.get_mut(..self.scratch_bytes) {
            Some(scratch) => self.read_as(first, out, scratch),
            None => Err(Problem(format!("reading needs {} bytes of scratch", self.scratch_bytes))).blame(Path::new("")),
        }
    }

    pub(super) fn read_as<S: Scalar>(
        &self,
        mut first: u64,
        mut out: &mut [S],
        scratch: &mut [u8],
    ) -> Result<(), FileError> {
        while !out.is_empty() {
            let Some(segment) = self.segments.get(self.segments.partition_point(|s| s.range.end <= first)) else {
                return Err(Problem(format!("value {first} is past the end of the input"))).blame(Path::new(""));
            };
            let (now, later) = out.split_at_mut((segment.range.end - first).min(out.len() as u64) as usize);
            let result = match &segment.planes[..] {
                [real, imaginary] => read_split([real, imaginary], (first - segment.range.start) / 2, now, scratch),
                planes => planes[0].read(first - segment.range.start, now, scratch),
            };
            result.map_err(explain).blame(&segment.path)?;
            (first, out) = (first + now.len() as u64, later);
        }
        Ok(())
    }
}

fn explain(error: io::Error) -> Problem {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Problem("the file shrank during the run; run again once it is complete".into()),
        _ => error.into(),
    }
}

/// Inflating takes far longer than anything else here, so MAT-files in a list are shared among the cores.
fn load_all(parts: &[Part]) -> Vec<Outcome<Vec<Plane>>> {
    match parts.iter().any(|part| matches!(part.origin, Origin::Mat { .. })) {
        true => parallel::map(parts, load),
        false => parts.iter().map(load).collect(),
    }
}

fn load(part: &Part) -> Outcome<Vec<Plane>> {
    let header = &part.header;
    let layout = part.layout(header.element_bytes());
    let on_disk = |path| io::Result::Ok((Bytes::OnDisk(File::open(path)?), layout.clone().shifted(header.start)));
    let (bytes, layout) = match &part.origin {
        Origin::File if part.is_resident() => {
            let mut bytes = Bulk::zeroed(header.data_bytes())?;
            os::read_at(&File::open(&part.path)?, &mut bytes, header.start).map_err(explain)?;
            (Bytes::InMemory(bytes.into()), layout)
        }
        Origin::File => on_disk(&part.path)?,
        Origin::Csv { values, .. } => (Bytes::InMemory(values.clone()), layout),
        Origin::Sigmf(pair) => on_disk(&pair.data)?,
        Origin::Mat { variable, .. } => return load_mat(part, variable.as_deref()),
        Origin::Pipe { .. } => refuse!("a pipe can be read only once, and in order; read from a file"),
    };
    Ok(vec![Plane { bytes, layout, encoding: header.encoding, bands: None }])
}

fn load_mat(part: &Part, name: Option<&str>) -> Outcome<Vec<Plane>> {
    let variable = mat::Variable::find(&part.path, name)?;
    // The part may have dropped an axis of length 1.
    let outline = |Header { complex, encoding, shape, .. }: &Header| {
        (*complex, *encoding, shape.iter().copied().filter(|&length| length != 1).collect::<Vec<_>>())
    };
    if outline(&variable.header) != outline(&part.header) {
        refuse!("the file changed after the graph was checked; run again");
    }
    let plane = |mat::Plane { encoding, bytes }| Plane {
        bytes: Bytes::InMemory(bytes.into()),
        layout: part.layout(encoding.bytes),
        encoding,
        bands: None,
    };
    Ok(variable.load()?.into_iter().map(plane).collect())
}

impl Plane {
    /// Copies the stored scalars from `first` on.
    fn gather(&self, first: u64, out: &mut [u8], staging: &mut [u8]) -> io::Result<()> {
        let store = match &self.bytes {
            Bytes::OnDisk(file) => Store::File(file),
            Bytes::InMemory(bytes) => Store::Memory(bytes),
        };
        let first = first * self.encoding.bytes as u64;
        let mut gather = |first, out: &mut [u8]| self.layout.gather(store, first, out, staging);
        match &self.bands {
            Some((bands, file)) => bands.read(*file, first, out, gather),
            None => gather(first, out),
        }
    }

    fn read<S: Scalar>(&self, mut first: u64, out: &mut [S], scratch: &mut [u8]) -> io::Result<()> {
        let is_staged = matches!(self.bytes, Bytes::OnDisk(_)) && !self.layout.is_contiguous();
        let (staging, stored) = scratch.split_at_mut(if is_staged { STAGING_BYTES.min(scratch.len()) } else { 0 });
        if self.encoding.is_native::<S>() {
            return self.gather(first, bytemuck::cast_slice_mut(out), staging);
        }
        for out in out.chunks_mut(stored.len() / self.encoding.bytes) {
            let stored = &mut stored[..out.len() * self.encoding.bytes];
            self.gather(first, stored, staging)?;
            self.encoding.decode(stored, out);
            first += out.len() as u64;
        }
        Ok(())
    }
}

/// Interleaves resident planes of real and imaginary parts, from the complex number `first` on.
fn read_split<S: Scalar>(planes: [&Plane; 2], mut first: u64, out: &mut [S], scratch: &mut [u8]) -> io::Result<()> {
    const BLOCK: usize = 512;
    let [real, imaginary] = planes.map(|plane| plane.encoding);
    let mut parts = [[S::zeroed(); BLOCK]; 2];
    for out in out.as_chunks_mut::<2>().0.chunks_mut(scratch.len() / (real.bytes + imaginary.bytes)) {
        let (stored_real, rest) = scratch.split_at_mut(out.len() * real.bytes);
        let stored_imaginary = &mut rest[..out.len() * imaginary.bytes];
        planes[0].gather(first, stored_real, &mut [])?;
        planes[1].gather(first, stored_imaginary, &mut [])?;
        let stored =
            stored_real.chunks_mut(BLOCK * real.bytes).zip(stored_imaginary.chunks_mut(BLOCK * imaginary.bytes));
        for (out, stored) in out.chunks_mut(BLOCK).zip(stored) {
            real.decode(stored.0, &mut parts[0]);
            imaginary.decode(stored.1, &mut parts[1]);
            out.iter_mut().zip(parts[0].iter().zip(&parts[1])).for_each(|(out, (re, im))| *out = [*re, *im]);
        }
        first += out.len() as u64;
    }
    Ok(())
}
