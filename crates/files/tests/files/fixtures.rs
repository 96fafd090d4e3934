use std::io::Write;
use std::path::{Path, PathBuf};

use gedae_files::{FileError, Finished, Input, Output, ReadOptions, StreamType, WriteOptions, Writer, Written};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and gives the options that read it.
    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> ReadOptions {
        std::fs::write(self.path(name), bytes).unwrap();
        ReadOptions::path(self.path(name))
    }

    pub fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

pub fn real(shape: &[usize]) -> StreamType {
    StreamType { shape: shape.into(), complex: false, rate: None }
}

pub fn complex(shape: &[usize]) -> StreamType {
    StreamType { complex: true, ..real(shape) }
}

pub fn ramp(count: usize) -> Vec<f32> {
    (0..count).map(|i| i as f32).collect()
}

pub fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn variable(name: &str, options: &ReadOptions) -> ReadOptions {
    ReadOptions { variable: Some(name.into()), ..options.clone() }
}

/// Reads in pieces of `piece` scalars, the last piece first if `backwards`, with junk in the scratch.
pub fn read_pieces(input: &Input, piece: usize, backwards: bool) -> Result<Vec<f32>, FileError> {
    let reader = input.reader()?;
    let mut scratch = vec![0xa5; reader.scratch_bytes()];
    let mut values = vec![f32::NAN; (input.tokens().unwrap() * input.stream_type().token_scalars()) as usize];
    let mut pieces: Vec<_> = values.chunks_mut(piece).enumerate().collect();
    if backwards {
        pieces.reverse();
    }
    for (i, out) in pieces {
        reader.read((i * piece) as u64, out, &mut scratch)?;
    }
    Ok(values)
}

/// The shape `[T, ...token]` and the scalars, which must be the same however they are read.
#[track_caller]
pub fn read(options: &ReadOptions) -> (Vec<usize>, Vec<f32>) {
    let input = Input::open(options).unwrap();
    let values: Vec<f32> = input.read_all_f64().unwrap().iter().map(|&value| value as f32).collect();
    for piece in [2, 14, 1000, 1 << 20].into_iter().filter(|piece| values.len() / piece < 10_000) {
        assert!(read_pieces(&input, piece, piece == 14).unwrap() == values, "pieces of {piece} differ");
    }
    ([&[input.tokens().unwrap() as usize], &input.stream_type().shape[..]].concat(), values)
}

pub fn commit(writer: Writer, tokens: u64) -> Vec<Written> {
    Finished::commit_all([writer.finish(tokens).unwrap()]).unwrap()
}

#[track_caller]
pub fn assert_error<T>(result: Result<T, FileError>, words: &str) {
    let error = result.err().unwrap_or_else(|| panic!("no error about {words:?}"));
    assert!(error.to_string().contains(words), "{words:?} is not in: {error}");
}

#[track_caller]
pub fn assert_refused(options: &ReadOptions, words: &str) {
    assert_error(Input::open(options), words);
}

pub fn output(path: impl AsRef<Path>, format: &str, stream: StreamType) -> Result<Output, FileError> {
    Output::samples(path, &WriteOptions { format: Some(format.into()), ..WriteOptions::default() }, stream)
}

/// Writes in pieces that do not line up with tokens, and out of order where that is allowed.
pub fn write(output: &Output, values: &[f32]) -> Vec<Written> {
    let writer = output.create(None).unwrap();
    assert_eq!(writer.is_positional(), output.is_positional());
    let mut scratch = vec![0xa5; writer.scratch_bytes()];
    let piece = if values.len() < 1000 { 4 } else { 70_002 };
    let mut pieces: Vec<_> = values.chunks(piece).enumerate().collect();
    if writer.is_positional() {
        pieces.reverse();
    }
    for (i, samples) in pieces {
        writer.write((i * piece) as u64, samples, &mut scratch).unwrap();
    }
    commit(writer, values.len() as u64 / output.stream_type().token_scalars())
}

pub fn npy(descr: &str, fortran: bool, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let (order, shape) =
        (if fortran { "True" } else { "False" }, shape.iter().map(|n| format!("{n}, ")).collect::<String>());
    npy_with(&format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}\n"), data)
}

pub fn npy_with(dict: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\0", &(dict.len() as u16).to_le_bytes()[..], dict.as_bytes(), data].concat()
}

/// At 8000 samples a second, with a chunk of odd length before the samples and another after them.
pub fn wav(code: u16, channels: u16, bytes: u16, size: u32, data: &[u8]) -> Vec<u8> {
    let format = [code, channels, 8000, 0, 0, 0, channels * bytes, 8 * bytes].map(u16::to_le_bytes).concat();
    let tail: &[u8] = if size as usize == data.len() { b"LIST\0\0\0\0" } else { b"" };
    [b"RIFF\xff\0\0\0WAVEfmt \x10\0\0\0", &format[..], b"note\x01\0\0\0x\0data", &size.to_le_bytes(), data, tail]
        .concat()
}

/// The parts of a little-endian MAT-file of version 5.
pub mod v5 {
    use super::*;

    pub const INT8: u32 = 1;
    pub const SINGLE: u32 = 7;
    pub const DOUBLE_CLASS: u32 = 6;
    pub const COMPLEX: u32 = 0x800;

    fn words(words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    pub fn element(kind: u32, body: &[u8]) -> Vec<u8> {
        let bytes = body.len() as u32;
        let tag = if (1..=4).contains(&bytes) { words(&[kind | bytes << 16]) } else { words(&[kind, bytes]) };
        let mut element = [&tag, body].concat();
        element.resize(element.len().next_multiple_of(8), 0);
        element
    }

    pub fn matrix(name: &str, flags: u32, shape: &[u32], contents: &[Vec<u8>]) -> Vec<u8> {
        let opening = [element(6, &words(&[flags, 0])), element(5, &words(shape)), element(INT8, name.as_bytes())];
        element(14, &[opening.concat(), contents.concat()].concat())
    }

    pub fn numbers(name: &str, shape: &[u32], values: &[f32]) -> Vec<u8> {
        matrix(name, DOUBLE_CLASS, shape, &[element(SINGLE, &floats(values))])
    }

    pub fn structure(name: &str, fields: &[(&str, Vec<u8>)]) -> Vec<u8> {
        let names: String = fields.iter().map(|(name, _)| format!("{name:\0<7}")).collect();
        let values = fields.iter().flat_map(|(_, value)| value.clone()).collect();
        matrix(name, 2, &[1, 1], &[element(5, &words(&[7])), element(INT8, names.as_bytes()), values])
    }

    pub fn compressed(matrix: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(matrix).unwrap();
        let deflated = encoder.finish().unwrap();
        [words(&[15, deflated.len() as u32]), deflated].concat()
    }

    pub fn file(variables: &[Vec<u8>]) -> Vec<u8> {
        [format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes(), variables.concat()].concat()
    }
}

/// A big-endian, complex 2×2 matrix of 16-bit integers.
pub fn mat_v4() -> Vec<u8> {
    let fields = [1030u32, 2, 2, 1, 2].map(u32::to_be_bytes).concat();
    [&fields, &b"z\0"[..], &[1i16, 2, 3, 4, -1, -2, -3, -4].map(i16::to_be_bytes).concat()].concat()
}
