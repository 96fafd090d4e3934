//! An output during a run, and after it until it is committed.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::destination::Destination;
use super::samples::SampleWriter;
use crate::error::{Blame, Outcome, refuse};
use crate::{FileError, parallel};

/// Few enough to be still in L2 when they are written.
const ROUNDED_AT_ONCE: usize = 1 << 15;

/// A format that must see the stream in order.
pub(crate) trait Sink: Send {
    /// Takes the next scalars, which may start or stop inside a token.
    fn push(&mut self, samples: &[f32], out: &mut dyn Write) -> Outcome;

    fn finish(&mut self, tokens: u64, out: &mut dyn Write) -> Outcome;
}

pub(super) enum Body {
    Samples(SampleWriter),
    /// With the count of bytes that it has written.
    Ordered(Mutex<(Box<dyn Sink>, u64)>),
}

/// An open output. Dropping it leaves any existing file as it was.
pub struct Writer {
    pub(super) path: PathBuf,
    pub(super) destination: Destination,
    pub(super) body: Body,
    pub(super) token_scalars: u64,
    pub(super) scratch_bytes: usize,
    /// The scalars that have been written.
    pub(super) received: AtomicU64,
    /// A second file, already complete: SigMF's metadata.
    pub(super) companion: Option<(Destination, Written)>,
}

impl Writer {
    /// Whether any thread may write any range. If not, each range must start where the last one stopped.
    pub fn is_positional(&self) -> bool {
        matches!(self.body, Body::Samples(_)) && !self.destination.is_stream()
    }

    /// The least `scratch` that [`Self::write`] takes. It needs no alignment.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    /// Writes the scalars from `first` on. Standard output, a FIFO or a device gets them at once.
    pub fn write(&self, first: u64, samples: &[f32], scratch: &mut [u8]) -> Result<(), FileError> {
        self.write_range(first, samples, scratch).blame(&self.path)
    }

    /// Writes a whole stream, rounded to single precision.
    pub fn write_doubles(&self, doubles: &[f64]) -> Result<(), FileError> {
        let scratch = || (Vec::new(), vec![0; self.scratch_bytes]);
        let write = |(singles, scratch): &mut (Vec<f32>, Vec<u8>), (piece, first): (&[f64], u64)| {
            singles.clear();
            singles.extend(piece.iter().map(|double| *double as f32));
            self.write(first, singles, scratch)
        };
        let mut pieces = doubles.chunks(ROUNDED_AT_ONCE).zip((0..).step_by(ROUNDED_AT_ONCE));
        if self.is_positional() {
            return parallel::map_with(pieces, scratch, write).into_iter().collect();
        }
        let mut scratch = scratch();
        pieces.try_for_each(|piece| write(&mut scratch, piece))
    }

    fn write_range(&self, first: u64, samples: &[f32], scratch: &mut [u8]) -> Outcome {
        let next = self.received.fetch_add(samples.len() as u64, Relaxed);
        if first != next && !self.is_positional() {
            refuse!("it must be written in order, but value {first} came in place of value {next}");
        }
        match &self.body {
            Body::Samples(writer) => writer.write(&self.destination, first, samples, scratch),
            Body::Ordered(state) => {
                let (sink, bytes) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
                sink.push(samples, &mut Counting(&self.destination.file, bytes))
            }
        }
    }

    /// Completes the output as a stream of `tokens`, still out of sight.
    pub fn finish(self, tokens: u64) -> Result<Finished, FileError> {
        let path = self.path.clone();
        self.complete(tokens).blame(&path)
    }

    fn complete(self, tokens: u64) -> Outcome<Finished> {
        let (received, expected) = (self.received.into_inner(), tokens.saturating_mul(self.token_scalars));
        if received < expected {
            refuse!("only {received} of its {expected} values were written");
        }
        let (bytes, warnings) = match self.body {
            Body::Samples(writer) => writer.finish(&self.destination, tokens)?,
            Body::Ordered(state) => {
                let (mut sink, mut bytes) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
                sink.finish(tokens, &mut Counting(&self.destination.file, &mut bytes))?;
                if !self.destination.is_stream() {
                    self.destination.file.set_len(bytes)?;
                }
                (bytes, Vec::new())
            }
        };
        let mut files = vec![(self.destination, Written { path: self.path, bytes, warnings })];
        files.extend(self.companion);
        Ok(Finished { files })
    }
}

struct Counting<'a>(&'a std::fs::File, &'a mut u64);

impl Write for Counting<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&count| *self.1 += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A complete output that has not taken its name yet. Dropping it leaves any existing file as it was.
#[derive(Debug)]
#[must_use = "the output appears only when it is committed"]
pub struct Finished {
    files: Vec<(Destination, Written)>,
}

/// A file that a run has written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub path: PathBuf,
    pub bytes: u64,
    /// What the user should be told, such as that samples were clipped.
    pub warnings: Vec<String>,
}

impl Finished {
    /// Gives the files their names. Whatever needs space is done for all before any replaces a file.
    pub fn commit_all(outputs: impl IntoIterator<Item = Self>) -> Result<Vec<Written>, FileError> {
        let mut files: Vec<_> = outputs.into_iter().flat_map(|output| output.files).collect();
        for (destination, written) in &mut files {
            destination.prepare().blame(&written.path)?;
        }
        let commit = |(destination, written): (Destination, Written)| {
            destination.commit().blame(&written.path).map(|()| written)
        };
        files.into_iter().map(commit).collect()
    }
}
