//! Formats that are a header and then the stream's scalars, so that each has a known place.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::destination::Destination;
use crate::encoding::Encoding;
use crate::error::{Outcome, refuse};
use crate::formats::{npy, wav};
use crate::{StreamType, os};

const SCRATCH_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, Debug)]
pub(super) enum Container {
    Npy,
    Wav(wav::Spec),
    Bare,
}

pub(super) fn scratch_bytes(encoding: Encoding) -> usize {
    if encoding.is_native::<f32>() { 0 } else { SCRATCH_BYTES }
}

#[derive(Debug)]
pub(super) struct SampleWriter {
    container: Container,
    encoding: Encoding,
    stream: StreamType,
    expected_tokens: Option<u64>,
    header_bytes: u64,
    /// Whether a WAV header has room to become RF64.
    roomy: bool,
    clipped: AtomicU64,
}

impl SampleWriter {
    /// Writes the header of a stream, or claims the space of a file.
    pub fn start(
        container: Container,
        encoding: Encoding,
        stream: &StreamType,
        expected_tokens: Option<u64>,
        to: &Destination,
    ) -> Outcome<Self> {
        if matches!(container, Container::Npy) && to.is_stream() && expected_tokens.is_none() {
            refuse!("npy starts with the length, which is not known yet; send raw samples or WAV, or name a file");
        }
        let roomy = matches!(container, Container::Wav(spec) if !to.is_stream() && spec.may_overflow(expected_tokens));
        let stream = stream.clone();
        let mut writer =
            Self { container, encoding, stream, expected_tokens, header_bytes: 0, roomy, clipped: 0.into() };
        let header = writer.header(expected_tokens);
        writer.header_bytes = header.len() as u64;
        if to.is_stream() {
            (&to.file).write_all(&header)?;
        }
        to.reserve(expected_tokens.map_or(0, |tokens| writer.file_bytes(tokens)))?;
        Ok(writer)
    }

    fn header(&self, tokens: Option<u64>) -> Vec<u8> {
        match self.container {
            Container::Npy => npy::header(&self.stream, tokens.unwrap_or(0)),
            Container::Wav(spec) => spec.header(tokens, self.roomy),
            Container::Bare => Vec::new(),
        }
    }

    fn file_bytes(&self, tokens: u64) -> u64 {
        let data = tokens.saturating_mul(self.stream.token_scalars() * self.encoding.bytes as u64);
        data.saturating_add(self.header_bytes)
    }

    pub fn write(&self, to: &Destination, first: u64, samples: &[f32], scratch: &mut [u8]) -> Outcome {
        let mut offset = self.header_bytes + first * self.encoding.bytes as u64;
        let put = |mut file: &File, bytes: &[u8], offset| match to.is_stream() {
            true => file.write_all(bytes),
            false => os::write_at(file, bytes, offset),
        };
        if self.encoding.is_native::<f32>() {
            return Ok(put(&to.file, bytemuck::cast_slice(samples), offset)?);
        } else if scratch.len() < SCRATCH_BYTES {
            refuse!("writing needs {SCRATCH_BYTES} bytes of scratch");
        }
        for samples in samples.chunks(SCRATCH_BYTES / self.encoding.bytes) {
            let stored = &mut scratch[..samples.len() * self.encoding.bytes];
            self.clipped.fetch_add(self.encoding.encode(samples, stored).into(), Relaxed);
            put(&to.file, stored, offset)?;
            offset += stored.len() as u64;
        }
        Ok(())
    }

    /// Gives a file its true header and length. Returns the bytes written and what the user should know.
    pub fn finish(self, to: &Destination, tokens: u64) -> Outcome<(u64, Vec<String>)> {
        let mut bytes = self.file_bytes(tokens);
        let mut warnings = Vec::new();
        if !to.is_stream() {
            to.file.set_len(bytes)?;
            if let Container::Wav(spec) = self.container {
                if !self.roomy && spec.may_overflow(Some(tokens)) {
                    refuse!("the stream is longer than was planned, and passes the 4 GiB that its WAV header can hold");
                }
                // RIFF pads each chunk to an even length.
                bytes = bytes.next_multiple_of(2);
                to.file.set_len(bytes)?;
            }
            os::write_at(&to.file, &self.header(Some(tokens)), 0)?;
        } else if let Some(expected) =
            self.expected_tokens.filter(|&expected| expected != tokens && self.header_bytes > 0)
        {
            warnings.push(format!("the header that was sent claims {expected} tokens, but there were {tokens}"));
        }
        if let (Container::Wav(spec), Some(rate)) = (self.container, self.stream.rate)
            && (rate - f64::from(spec.rate)).abs() > 1e-9 * rate
        {
            warnings.push(format!("WAV holds whole rates only, so {rate} became {}", spec.rate));
        }
        match self.clipped.into_inner() {
            0 => {}
            count => warnings.push(format!(
                "{count} values were outside -1 to 1 and were clipped; `scale` them down, or write floating point"
            )),
        }
        Ok((bytes, warnings))
    }
}
