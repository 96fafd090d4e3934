//! Writes one single-precision variable, uncompressed, in version 5.

use std::io::{self, Write};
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
/// What is transposed while the piece before it is written.
const PIECE_BYTES: usize = 2 << 20;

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
        for part in 0..parts as u64 {
            out.write_all(&tag(SINGLE, plane))?;
            write_gathered(&Layout::new(4 * part, axes.clone(), 4), &self.samples, plane, out)?;
            out.write_all(padding(plane))?;
        }
        Ok(())
    }
}

/// Writes the first `bytes` that `layout` gathers. Gathering takes about as long as writing, so it has its own thread.
fn write_gathered(layout: &Layout, samples: &[u8], bytes: usize, out: &mut dyn Write) -> Outcome {
    let mut room = Bulk::<u8>::zeroed(bytes.min(2 * PIECE_BYTES) as u64)?;
    let ((to_fill, empty), (to_write, full)) = (mpsc::channel(), mpsc::channel());
    room.chunks_mut(PIECE_BYTES).for_each(|piece| _ = to_fill.send(piece));
    // Either side that ends drops its channels, which ends the other.
    let gather = move || -> io::Result<()> {
        for (first, piece) in (0..bytes).step_by(PIECE_BYTES).zip(empty) {
            let piece: &mut [u8] = &mut piece[..PIECE_BYTES.min(bytes - first)];
            layout.gather(Store::Memory(samples), first as u64, piece, &mut [])?;
            _ = to_write.send(piece);
        }
        Ok(())
    };
    let write = move || full.into_iter().try_for_each(|piece| out.write_all(piece).map(|()| _ = to_fill.send(piece)));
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
