//! Standard input, FIFOs and devices: read once, in order, as the samples come.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::part::{Origin, Part};
use crate::encoding::Scalar;
use crate::error::{Blame, Outcome, refuse};
use crate::formats::Header;
use crate::{FileError, is_standard_stream, os};

const BUFFER_BYTES: usize = 256 << 10;

/// A pipe whose opening has been read. Checking a graph and running it both open its inputs, and a pipe gives its
/// header only once, so the process remembers it until a run takes the pipe.
#[derive(Default)]
struct Peeked {
    file: Option<File>,
    seen: Vec<u8>,
}

static PEEKED: Mutex<BTreeMap<PathBuf, Arc<Mutex<Peeked>>>> = Mutex::new(BTreeMap::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn connect(path: &Path) -> Outcome<File> {
    let file = if is_standard_stream(path) { os::unbuffered(io::stdin())? } else { File::open(path)? };
    if is_standard_stream(path) && file.is_terminal() {
        refuse!("standard input is a terminal; pipe the samples in, or name a file");
    }
    os::widen_pipe(&file);
    Ok(file)
}

/// Lets `parse` read the pipe from its first byte, however often this is called.
pub(super) fn peek<T>(path: &Path, parse: impl FnOnce(&mut dyn Read) -> Outcome<T>) -> Outcome<T> {
    struct Replay<'a> {
        file: &'a File,
        seen: &'a mut Vec<u8>,
        position: usize,
    }
    impl Read for Replay<'_> {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            if self.position == self.seen.len() {
                self.file.take(out.len() as u64).read_to_end(self.seen)?;
            }
            let count = (&self.seen[self.position..]).read(out)?;
            self.position += count;
            Ok(count)
        }
    }
    let entry = lock(&PEEKED).entry(path.into()).or_default().clone();
    let Peeked { file, seen } = &mut *lock(&entry);
    let file = match file {
        Some(file) => file,
        None => file.insert(connect(path)?),
    };
    parse(&mut Replay { file, seen, position: 0 })
}

/// A stream of samples that is read in order by one thread.
#[derive(Debug)]
pub struct Pipe {
    path: PathBuf,
    header: Header,
    /// The bytes of what is never split between reads: a real or a complex number.
    sample_bytes: usize,
    /// `None` until the first read, since opening a FIFO waits for its writer.
    source: Option<BufReader<File>>,
    /// The offset in the stream of the next byte of `source`.
    position: u64,
    /// Its first `pending` bytes have come but not been handed on.
    stored: Vec<u8>,
    pending: usize,
}

impl Pipe {
    pub(super) fn new(part: &Part) -> Outcome<Self> {
        let Origin::Pipe { header_was_read } = part.origin else { refuse!("it is a file, not a pipe") };
        let mut pipe = Self {
            path: part.path.clone(),
            header: part.header.clone(),
            sample_bytes: part.header.encoding.bytes * part.stream.parts(),
            source: None,
            position: 0,
            stored: vec![0; BUFFER_BYTES],
            pending: 0,
        };
        if header_was_read {
            let entry = lock(&PEEKED).remove(&part.path);
            let Some(file) = entry.and_then(|entry| lock(&entry).file.take()) else {
                refuse!("a pipe can be read only once; wire one `read` to every box that needs it");
            };
            (pipe.source, pipe.position) = (Some(BufReader::new(file)), part.header.start);
        }
        Ok(pipe)
    }

    /// Waits for at least one whole sample, and returns the count of scalars that were there; 0 at the end. A stream
    /// that ends inside a sample or a token, or before its header said, gives an error in place of the 0.
    pub fn read(&mut self, out: &mut [f32]) -> Result<usize, FileError> {
        self.read_as(out).blame(&self.path)
    }

    pub(super) fn read_to_end(mut self) -> Result<Vec<f64>, FileError> {
        let (mut values, mut piece) = (Vec::new(), vec![0.0; 1 << 14]);
        loop {
            match self.read_as(&mut piece).blame(&self.path)? {
                0 => return Ok(values),
                count => values.extend_from_slice(&piece[..count]),
            }
        }
    }

    fn read_as<S: Scalar>(&mut self, out: &mut [S]) -> Outcome<usize> {
        let (encoding, sample) = (self.header.encoding, self.sample_bytes);
        let room = (out.len() * encoding.bytes).min(BUFFER_BYTES) / sample * sample;
        if room == 0 {
            refuse!("the buffer has no room for one sample");
        }
        // Only the first step may wait; the others take what has been buffered beyond a line's header.
        while self.pending < sample
            || (self.pending < room && self.source.as_ref().is_some_and(|s| !s.buffer().is_empty()))
        {
            if !self.step(room)? {
                if self.pending >= sample {
                    break;
                }
                return self.header.clone().fit(self.position).map(|()| 0);
            }
        }
        let whole = self.pending / sample * sample;
        encoding.decode(&mut self.stored[..whole], out);
        self.stored.copy_within(whole..self.pending, 0);
        self.pending -= whole;
        Ok(whole / encoding.bytes)
    }

    /// Skips or stores some bytes, with at most one system call. False at the end.
    fn step(&mut self, room: usize) -> Outcome<bool> {
        let (gap, run) = self.ahead();
        let source = match &mut self.source {
            Some(source) => source,
            None => self.source.insert(BufReader::new(connect(&self.path)?)),
        };
        let moved = if gap > 0 {
            source.fill_buf().map(|bytes| gap.min(bytes.len() as u64) as usize).inspect(|&count| source.consume(count))
        } else if run > 0 {
            let wanted = run.min((room - self.pending) as u64) as usize;
            source.read(&mut self.stored[self.pending..][..wanted]).inspect(|count| self.pending += count)
        } else {
            Ok(0)
        };
        match moved {
            Ok(count) => {
                self.position += count as u64;
                Ok(count > 0)
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(true),
            Err(error) => Err(error.into()),
        }
    }

    /// The bytes to skip from here, or else the bytes of samples before the next gap or the end.
    fn ahead(&self) -> (u64, u64) {
        let header = &self.header;
        match self.position.checked_sub(header.start) {
            None => (header.start - self.position, 0),
            Some(done) if !header.open_ended => (0, header.data_bytes() - done),
            Some(_) if header.line_header == 0 => (0, u64::MAX),
            Some(done) => {
                let within = done % header.line_bytes();
                (header.line_header.saturating_sub(within), header.line_bytes() - within)
            }
        }
    }
}
