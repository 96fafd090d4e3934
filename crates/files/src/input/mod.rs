//! Inputs: one or more files, seen as one stream of tokens.

mod bands;
mod part;
mod pipe;
mod reader;

use std::path::{Path, PathBuf};

pub use pipe::Pipe;
pub use reader::Reader;

use crate::error::{Blame, Outcome, Problem, refuse};
use crate::{Bulk, FileError, StreamType, parallel};
use part::Part;

/// The doubles that one thread reads at a time: a huge page of them.
const SHARE: usize = 1 << 18;

/// The arguments of the `read` box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// Read end to end. `-` is standard input.
    pub paths: Vec<PathBuf>,
    /// By default, or if empty, the one that the extension names.
    pub format: Option<String>,
    /// A `.mat` variable or a field of one (`data.fp`), or a CSV column.
    pub variable: Option<String>,
    /// The axis that is time; a negative one counts from the end.
    pub axis: isize,
    /// Makes the last `rank` axes the token and the others time.
    pub rank: Option<usize>,
    /// The shape of a raw file's tokens.
    pub shape: Option<Vec<usize>>,
    /// The bytes before a raw file's first token.
    pub offset: u64,
    /// The bytes before each of a raw file's tokens.
    pub line_header: u64,
    /// Takes pairs of real channels as I and Q.
    pub iq: bool,
    /// Tokens a second, over what the file says.
    pub rate: Option<f64>,
}

impl ReadOptions {
    /// One file, with every default.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self { paths: vec![path.into()], ..Self::default() }
    }
}

/// A stream whose headers have been read and checked.
#[derive(Clone, Debug)]
pub struct Input {
    /// Never empty. A pipe is the only one.
    parts: Vec<Part>,
    stream: StreamType,
}

impl Input {
    /// Reads the headers. Raw samples on a pipe are not touched; any other format's header is awaited, and remembered
    /// for the next call.
    pub fn open(options: &ReadOptions) -> Result<Self, FileError> {
        Self::open_parts(options, false)
    }

    /// Opens a file as one token with the file's whole shape, as the `load` box does.
    pub fn open_whole(options: &ReadOptions) -> Result<Self, FileError> {
        Self::open_parts(options, true)
    }

    fn open_parts(options: &ReadOptions, whole: bool) -> Result<Self, FileError> {
        let open = |path: &PathBuf| Part::open(path, options, whole).blame(path);
        let parts = options.paths.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        let first = parts
            .first()
            .ok_or_else(|| Problem("the list of paths is empty; name a file to read".into()))
            .blame(Path::new(""))?;
        for part in &parts[1..] {
            check_match(first, part).blame(&part.path)?;
        }
        Ok(Self { stream: first.stream.clone(), parts })
    }

    pub fn stream_type(&self) -> &StreamType {
        &self.stream
    }

    /// `None` for standard input, a FIFO or a device, which are read through [`Self::pipe`].
    pub fn tokens(&self) -> Option<u64> {
        self.parts.iter().try_fold(0u64, |sum, part| Some(sum.saturating_add(part.tokens()?)))
    }

    /// What a [`Reader`] holds in memory: MAT-files, Fortran order, CSV, and a fixed window for `axis`.
    pub fn resident_bytes(&self) -> u64 {
        let bands = if self.parts.iter().any(Part::is_banded) { bands::RESIDENT_BYTES } else { 0 };
        bands + self.parts.iter().map(Part::resident_bytes).sum::<u64>()
    }

    /// What [`Reader::scratch_bytes`] will be.
    pub fn scratch_bytes(&self) -> usize {
        self.parts.iter().map(reader::scratch_bytes::<f32>).max().unwrap_or(0)
    }

    /// Every file that is read, with both files of a SigMF recording.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.parts.iter().flat_map(Part::paths).collect()
    }

    /// The file that holds a token, and the token's number in that file.
    pub fn locate(&self, mut token: u64) -> (&Path, u64) {
        let mut parts = &self.parts[..];
        while let [part, rest @ ..] = parts
            && let Some(tokens) = part.tokens().filter(|&tokens| token >= tokens && !rest.is_empty())
        {
            (token, parts) = (token - tokens, rest);
        }
        (&parts[0].path, token)
    }

    /// Opens the files for a run, and loads what must be resident.
    pub fn reader(&self) -> Result<Reader, FileError> {
        Reader::open(self)
    }

    /// Opens an input whose [`Self::tokens`] is `None`. It never blocks; the first read does.
    pub fn pipe(&self) -> Result<Pipe, FileError> {
        Pipe::new(&self.parts[0]).blame(&self.parts[0].path)
    }

    /// Every scalar, in double precision. A pipe is read to its end.
    pub fn read_all_f64(&self) -> Result<Bulk<f64>, FileError> {
        let Some(tokens) = self.tokens() else { return self.pipe()?.read_to_end().map(Bulk::from) };
        let values = Bulk::zeroed(tokens.saturating_mul(self.stream.token_scalars()));
        let mut values = values.blame(&self.parts[0].path)?;
        let (reader, scratch) = (self.reader()?, self.parts.iter().map(reader::scratch_bytes::<f64>).max());
        let read = |scratch: &mut Vec<u8>, (share, first)| reader.read_as(first, share, scratch);
        let shares = values.chunks_mut(SHARE).zip((0..).step_by(SHARE));
        let outcomes = parallel::map_with(shares, || vec![0; scratch.unwrap_or(0)], read);
        outcomes.into_iter().collect::<Result<(), _>>().map(|()| values)
    }

    /// What the user should be told about how the files are read, each with its file's name first.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.parts.iter().filter_map(|part| Some(format!("{}: {}", part.path.display(), part.doubt()?)))
    }
}

fn check_match(first: &Part, part: &Part) -> Outcome {
    let (name, expected, found) = (first.path.display(), &first.stream, &part.stream);
    if (&found.shape, found.complex) != (&expected.shape, expected.complex) {
        refuse!("its tokens are {found}, but those of {name} are {expected}; files in a list must match");
    }
    match (found.rate, expected.rate) {
        (Some(found), Some(expected)) if found != expected => {
            refuse!("its rate is {found}, but that of {name} is {expected}; set `rate` to join them all the same")
        }
        _ => Ok(()),
    }
}
