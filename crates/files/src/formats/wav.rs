//! WAV, with its big-endian form RIFX and its 64-bit form RF64.

use std::io::Read;

use super::{Header, read_array, read_bytes, skip, unsigned};
use crate::encoding::{Encoding, Number};
use crate::error::{Outcome, refuse};

const PCM: u16 = 1;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const EXTENSIBLE: u16 = 0xfffe;
/// The sizes that FFmpeg, SoX, arecord and others leave in a header that they cannot come back to.
const UNKNOWN_SIZES: [u64; 5] = [0xffff_ffff, 0x7fff_ffff, 0x7fff_f000, 0x8000_0000, u64::MAX];
const MAX_HEADER_BYTES: u64 = 1 << 28;
const DS64_BYTES: usize = 28;

/// WAV's integers are signed, but for those of one byte.
pub(crate) fn integer(bytes: usize, big_endian: bool) -> Encoding {
    Encoding::scaled(if bytes == 1 { Number::Unsigned } else { Number::Signed }, bytes, big_endian)
}

/// Reads up to the first sample.
pub(crate) fn read_header(source: &mut impl Read) -> Outcome<Header> {
    let riff: [u8; 12] = read_array(source)?;
    let big_endian = match (&riff[..4], &riff[8..]) {
        (b"RIFF" | b"RF64" | b"BW64", b"WAVE") => false,
        (b"RIFX", b"WAVE") => true,
        _ => refuse!("it is not a WAV file; set `format` to what it holds"),
    };
    let (mut start, mut header, mut long_size) = (12, None, None);
    let size = loop {
        let chunk: [u8; 8] = read_array(source)?;
        let size = unsigned(&chunk[4..], big_endian);
        let padded = size.next_multiple_of(2);
        start += 8;
        match &chunk[..4] {
            b"data" => break long_size.unwrap_or(size),
            _ if start + size > MAX_HEADER_BYTES => refuse!("it has no samples in its first 256 MiB; it is damaged"),
            b"fmt " => header = Some(read_format(&read_bytes(source, padded)?, big_endian)?),
            b"ds64" => long_size = read_bytes(source, padded)?.get(8..16).map(|size| unsigned(size, false)),
            _ => skip(source, padded)?,
        }
        start += padded;
    };
    let Some(mut header) = header else { refuse!("its samples come with no format chunk; export it again") };
    header.start = start;
    // A recorder that was stopped before it could fill in the sizes leaves a RIFF chunk that ends with the header.
    let unfinished = size == 0 && (long_size.is_some() || unsigned(&riff[4..8], big_endian) + 8 <= start);
    let frame = header.line_bytes();
    if !unfinished && !UNKNOWN_SIZES.iter().any(|unknown| size == *unknown || size == unknown - unknown % frame) {
        header.fit(start.saturating_add(size))?;
    }
    Ok(header)
}

fn read_format(chunk: &[u8], big_endian: bool) -> Outcome<Header> {
    let field = |at: usize, bytes: usize| chunk.get(at..at + bytes).map_or(0, |field| unsigned(field, big_endian));
    let (channels, rate, frame) = (field(2, 2) as usize, field(4, 4), field(12, 2) as usize);
    if channels == 0 || !frame.is_multiple_of(channels) {
        refuse!("its header claims {channels} channels in frames of {frame} bytes; the file is damaged");
    }
    let code = if field(0, 2) as u16 == EXTENSIBLE { field(24, 4) } else { field(0, 2) };
    // Samples sit at the top of their bytes, so the count of valid bits does not matter.
    let encoding = match (code as u16, frame / channels) {
        (PCM, bytes @ 1..=8) => integer(bytes, big_endian),
        (FLOAT, bytes @ (4 | 8)) => Encoding::scaled(Number::Float, bytes, big_endian),
        (A_LAW, 1) => Encoding::scaled(Number::ALaw, 1, false),
        (MU_LAW, 1) => Encoding::scaled(Number::MuLaw, 1, false),
        (code, bytes) => refuse!(
            "its samples are compressed or of an unknown kind (format {code:#06x}, {bytes} bytes); convert them to PCM, \
             as with `ffmpeg -i in.wav out.wav`"
        ),
    };
    Ok(Header { rate: (rate > 0).then_some(rate as f64), ..Header::of_channels(channels, false, encoding) })
}

/// What a WAV file to be written holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spec {
    encoding: Encoding,
    channels: u16,
    pub rate: u32,
}

impl Spec {
    pub fn new(encoding: Encoding, channels: u64, rate: Option<f64>) -> Outcome<Self> {
        if encoding.big_endian || (encoding.number != Number::Float && encoding != integer(encoding.bytes, false)) {
            refuse!("WAV has no such sample type; use the format wav (32-bit float), wav16 or wav24");
        }
        let most = u64::from(u16::MAX) / encoding.bytes as u64;
        if channels > most {
            refuse!("a token has {channels} values, but WAV holds at most {most} channels; `split` it into samples");
        }
        let Some(rate) = rate.map(f64::round) else {
            refuse!("WAV needs a sample rate, and none is known here; set `rate`");
        };
        if !(1.0..=u32::MAX.into()).contains(&rate) {
            refuse!("WAV cannot hold a rate of {rate} samples a second; set `rate`, or write SigMF");
        }
        Ok(Self { encoding, channels: channels as u16, rate: rate as u32 })
    }

    fn frame_bytes(self) -> u16 {
        self.channels * self.encoding.bytes as u16
    }

    /// Whether so many frames might pass RIFF's limit of 4 GiB.
    pub fn may_overflow(self, frames: Option<u64>) -> bool {
        frames.is_none_or(|frames| frames.saturating_mul(self.frame_bytes().into()) > u64::from(u32::MAX) - 256)
    }

    /// The header for `frames`, or for a stream of unknown length. With `roomy` it has the space to become RF64.
    pub fn header(self, frames: Option<u64>, roomy: bool) -> Vec<u8> {
        let short = |size: u64| u32::try_from(size).unwrap_or(u32::MAX).to_le_bytes();
        let chunk = |id: &[u8], body: &[u8]| [id, &short(body.len() as u64), body].concat();
        let is_float = self.encoding.number == Number::Float;
        let format = [
            &(if is_float { FLOAT } else { PCM }).to_le_bytes()[..],
            &self.channels.to_le_bytes(),
            &self.rate.to_le_bytes(),
            &short(u64::from(self.rate) * u64::from(self.frame_bytes())),
            &self.frame_bytes().to_le_bytes(),
            &(8 * self.encoding.bytes as u16).to_le_bytes(),
            if is_float { &[0, 0] } else { &[] },
        ];
        let count = frames.unwrap_or(u64::MAX);
        let mut chunks = chunk(b"fmt ", &format.concat());
        if is_float {
            chunks.extend(chunk(b"fact", &short(count)));
        }
        let data = count.saturating_mul(self.frame_bytes().into());
        let before_data = 12 + chunks.len() + if roomy { 8 + DS64_BYTES } else { 0 };
        let riff = data.saturating_add(before_data as u64 + data % 2);
        let (id, room, data) = if roomy && frames.is_some() && riff > u32::MAX.into() {
            let sizes = [&riff.to_le_bytes()[..], &data.to_le_bytes(), &count.to_le_bytes(), &[0; 4]];
            (b"RF64", chunk(b"ds64", &sizes.concat()), u64::MAX)
        } else {
            (b"RIFF", if roomy { chunk(b"JUNK", &[0; DS64_BYTES]) } else { Vec::new() }, data)
        };
        [id, &short(riff)[..], b"WAVE", &room, &chunks, b"data", &short(data)].concat()
    }
}
