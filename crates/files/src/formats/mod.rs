//! Each format's header, read and written, and the choice of a format.

pub(crate) mod csv;
pub(crate) mod mat;
pub(crate) mod npy;
pub(crate) mod raw;
pub(crate) mod sigmf;
pub(crate) mod wav;

use std::io::{self, Read};
use std::path::Path;

use crate::encoding::Encoding;
use crate::error::{Outcome, refuse};
use crate::stream::{elements, show_shape};
use raw::SampleType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Npy,
    Mat,
    /// With the encoding to write.
    Wav(Encoding),
    Sigmf,
    Raw(SampleType),
    /// With the delimiter to write.
    Csv(u8),
}

impl Format {
    /// The format called `name`, or else the one that the extension names. An empty name is no name, since a graph's
    /// param has no other way to say so.
    pub fn choose(name: Option<&str>, path: &Path) -> Outcome<Self> {
        const CHOICES: &str =
            "npy, mat, wav, sigmf, csv, or a type of raw samples: cu8, cs8, cs16, cf32 or a SigMF name such as ri16_be";
        match name.filter(|name| !name.is_empty()) {
            Some(name) => match Self::named(&name.to_ascii_lowercase()) {
                Some(format) => Ok(format),
                None => refuse!("there is no format {name:?}; use {CHOICES}"),
            },
            None => match Self::of_path(path) {
                Some(format) => Ok(format),
                None => refuse!("the name does not tell the format; set `format` to {CHOICES}"),
            },
        }
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        Self::named(&extension(path))
    }

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "npy" => Self::Npy,
            "mat" => Self::Mat,
            "wav" | "wave" | "rf64" => Self::Wav(Encoding::F32_LE),
            "wav16" => Self::Wav(wav::integer(2, false)),
            "wav24" => Self::Wav(wav::integer(3, false)),
            "sigmf" | "sigmf-meta" | "sigmf-data" => Self::Sigmf,
            "csv" | "txt" => Self::Csv(b','),
            "tsv" => Self::Csv(b'\t'),
            _ => Self::Raw(SampleType::named(name)?),
        })
    }
}

/// In lower case, and empty if there is none.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The array that a header describes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Header {
    pub shape: Vec<usize>,
    /// Whether the first axis runs to the end of the file, whatever `shape` says.
    pub open_ended: bool,
    pub complex: bool,
    pub encoding: Encoding,
    pub column_major: bool,
    /// Steps a second along the first axis.
    pub rate: Option<f64>,
    /// The offset of the data in the file.
    pub start: u64,
    /// The bytes to skip before each step along the first axis.
    pub line_header: u64,
}

impl Header {
    /// A C-order array at the start of its file.
    pub fn new(shape: Vec<usize>, complex: bool, encoding: Encoding) -> Self {
        Self { shape, open_ended: false, complex, encoding, column_major: false, rate: None, start: 0, line_header: 0 }
    }

    /// `[samples]` or `[samples, channels]`, to the end of the file.
    pub fn of_channels(channels: usize, complex: bool, encoding: Encoding) -> Self {
        let shape = if channels == 1 { vec![0] } else { vec![0, channels] };
        Self { open_ended: true, ..Self::new(shape, complex, encoding) }
    }

    pub fn element_bytes(&self) -> usize {
        self.encoding.bytes * (1 + usize::from(self.complex))
    }

    pub fn data_bytes(&self) -> u64 {
        elements(&self.shape).saturating_mul(self.element_bytes() as u64)
    }

    /// The bytes from one step along the first axis to the next, in C order.
    pub fn line_bytes(&self) -> u64 {
        let line = elements(self.shape.get(1..).unwrap_or_default());
        line.saturating_mul(self.element_bytes() as u64).saturating_add(self.line_header)
    }

    /// Checks the header against a file that ends at byte `end`, and gives an open-ended array its length.
    pub fn fit(&mut self, end: u64) -> Outcome {
        let Some(present) = end.checked_sub(self.start) else {
            refuse!("the data should start at byte {}, but there are only {end} bytes; check `offset`", self.start);
        };
        if self.open_ended {
            let (lines, left) = (present / self.line_bytes(), present % self.line_bytes());
            if left > 0 {
                let unit = match self.line_bytes() == self.element_bytes() as u64 {
                    true => "sample",
                    false => "token",
                };
                refuse!(
                    "it ends in part of a {unit}: {left} of {} bytes, after {lines} whole ones; check the format, or cut \
                     it to {} bytes",
                    self.line_bytes(),
                    end - left
                );
            }
            (self.shape[0], self.open_ended) = (lines as usize, false);
        } else if present < self.data_bytes() {
            refuse!(
                "it is cut short: the header claims {} values in {} bytes, but only {present} bytes follow; copy or \
                 export it again",
                show_shape(&self.shape),
                self.data_bytes()
            );
        }
        Ok(())
    }
}

pub(crate) fn read_array<const N: usize>(source: &mut (impl Read + ?Sized)) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Reads `count` bytes, taking memory only for those that are there.
fn read_bytes(source: &mut (impl Read + ?Sized), count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match source.take(count).read_to_end(&mut bytes)? as u64 == count {
        true => Ok(bytes),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

pub(crate) fn skip(source: &mut (impl Read + ?Sized), count: u64) -> io::Result<()> {
    match io::copy(&mut source.take(count), &mut io::sink())? == count {
        true => Ok(()),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// The unsigned integer in up to 8 bytes.
fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
    if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
}
