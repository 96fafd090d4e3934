//! Writes one single-precision variable, uncompressed, in version 5.

use std::io::{self, Write};
use std::iter;
use std::ops::RangeInclusive;
use std::sync::mpsc;

use super::v5::{COMPLEX_FLAG, MATRIX};
use crate::error::{Outcome, refuse};
use crate::layout::{Layout, Store, dense_axes};
use crate::output::Sink;
use crate::{Bulk, StreamType, parallel};

const INT8: u32 = 1;
const INT32: u32 = 5;
const UINT32: u32 = 6;
const SINGLE: u32 = 7;
const SINGLE_CLASS: u32 = 7;
/// MATLAB reads variables of under 2 GiB from this version.
const MAX_SCALARS: u64 = ((1 << 31) - 256) / 4;
/// What is transposed while the piece before it is written. A larger one uses more of each cache line that it reads, but
/// nothing is written during the first.
const PIECE_BYTES: RangeInclusive<usize> = 64 << 10..=2 << 20;
const FEWEST_PIECES: usize = 6;

pub(crate) fn check_name(name: &str) -> Outcome {
    let legal = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !(legal && name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.len() < 64) {
        refuse!("{name:?} is not a MATLAB name; use a letter, then up to 62 letters, digits or underscores");
    }
    Ok(())
}

/// Holds the whole stream, since time is the fastest axis in the file.
pub(crate) struct MatSink {
    name: String,
    stream: StreamType,
    /// Room for the samples, of which the first `held` bytes are in use.
    samples: Bulk<u8>,
    held: usize,
}

impl MatSink {
    pub fn new(name: &str, stream: &StreamType, expected_scalars: u64) -> Outcome<Self> {
        let mut sink = Self { name: name.into(), stream: stream.clone(), samples: Vec::new().into(), held: 0 };
        sink.make_room(expected_scalars)?;
        Ok(sink)
    }

    fn make_room(&mut self, scalars: u64) -> Outcome {
        let needed = scalars.saturating_add(self.held as u64 / 4);
        if needed > MAX_SCALARS {
            refuse!("the stream is larger than the 2 GiB that a MAT-file's variable holds; write .npy instead");
        } else if 4 * needed > self.samples.len() as u64 {
            let Ok(mut larger) = Bulk::zeroed((4 * needed).max(2 * self.held as u64)) else {
                refuse!("there is no memory left to hold the stream for a MAT-file; write .npy instead");
            };
            larger[..self.held].copy_from_slice(&self.samples[..self.held]);
            self.samples = larger;
        }
        Ok(())
    }
}

impl Sink for MatSink {
    fn push(&mut self, samples: &[f32], _: &mut dyn Write) -> Outcome {
        self.make_room(samples.len() as u64)?;
        let room = self.samples[self.held..].as_chunks_mut().0;
        room.iter_mut().zip(samples).for_each(|(bytes, sample)| *bytes = sample.to_le_bytes());
        self.held += size_of_val(samples);
        Ok(())
    }

    fn finish(&mut self, tokens: u64, out: &mut dyn Write) -> Outcome {
        let mut shape = [&[tokens as usize], &self.stream.shape[..]].concat();
        shape.resize(shape.len().max(2), 1);
        let parts = self.stream.parts();
        let plane = 4 * (tokens * self.stream.token_scalars()) as usize / parts;
        let flags = SINGLE_CLASS | if self.stream.complex { COMPLEX_FLAG } else { 0 };
        let lengths: Vec<u8> = shape.iter().flat_map(|&length| (length as u32).to_le_bytes()).collect();
        let opening = [
            element(UINT32, &u64::from(flags).to_le_bytes()),
            element(INT32, &lengths),
            element(INT8, self.name.as_bytes()),
        ]
        .concat();
        write!(out, "{:116}\0\0\0\0\0\0\0\0\0\x01IM", "MATLAB 5.0 MAT-file, written by gedae")?;
        out.write_all(&tag(MATRIX, opening.len() + parts * (8 + plane.next_multiple_of(8))))?;
        out.write_all(&opening)?;

        let mut axes = dense_axes(&shape, 4 * parts, false);
        axes.reverse();
        let layouts: Vec<_> = (0..parts as u64).map(|part| Layout::new(4 * part, axes.clone(), 4)).collect();
        write_planes(&layouts, &self.samples, plane, out)
    }
}

/// Writes an element of the first `bytes` that each layout gathers. Gathering takes about as long as writing, so it has
/// its own thread.
fn write_planes(layouts: &[Layout], samples: &[u8], bytes: usize, out: &mut dyn Write) -> Outcome {
    let piece_bytes = (bytes / FEWEST_PIECES).next_multiple_of(8).clamp(*PIECE_BYTES.start(), *PIECE_BYTES.end());
    let starts = || (0..bytes).step_by(piece_bytes);
    let mut room = Bulk::<u8>::zeroed(2 * piece_bytes as u64)?;
    let ((to_fill, empty), (to_write, full)) = (mpsc::channel::<&mut [u8]>(), mpsc::channel());
    room.chunks_mut(piece_bytes).for_each(|piece| _ = to_fill.send(piece));
    // Either side that ends drops its channels, which ends the other.
    let gather = move || -> io::Result<()> {
        for ((layout, first), piece) in layouts.iter().flat_map(|it| iter::repeat(it).zip(starts())).zip(empty) {
            let filled = piece_bytes.min(bytes - first);
            layout.gather(Store::Memory(samples), first as u64, &mut piece[..filled], &mut [])?;
            _ = to_write.send((piece, filled));
        }
        Ok(())
    };
    let write = move || -> io::Result<()> {
        for _ in layouts {
            out.write_all(&tag(SINGLE, bytes))?;
            for (piece, filled) in full.iter().take(starts().len()) {
                out.write_all(&piece[..filled])?;
                _ = to_fill.send(piece);
            }
            out.write_all(padding(bytes))?;
        }
        Ok(())
    };
    let (gathered, written) = parallel::join(gather, write)?;
    Ok(gathered.and(written)?)
}

fn tag(kind: u32, bytes: usize) -> Vec<u8> {
    [kind.to_le_bytes(), (bytes as u32).to_le_bytes()].concat()
}

fn padding(bytes: usize) -> &'static [u8] {
    &[0; 8][..bytes.next_multiple_of(8) - bytes]
}

fn element(kind: u32, body: &[u8]) -> Vec<u8> {
    [&tag(kind, body.len()), body, padding(body.len())].concat()
}
