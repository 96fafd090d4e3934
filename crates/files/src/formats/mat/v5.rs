//! Versions 5 to 7: nested, tagged elements, each variable perhaps a zlib stream.
//!
//! Everything is read as a stream, so a header costs only the inflating of what stands before it.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use flate2::bufread::ZlibDecoder;

use super::{Counted, Entry, Variable, choose, list, plane_bytes, refuse_sparse, refuse_text, text};
use crate::encoding::{Encoding, Number};
use crate::error::{Outcome, refuse};
use crate::formats::{Header, read_array, read_bytes, skip, unsigned};

pub(super) const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
pub(super) const COMPLEX_FLAG: u32 = 0x800;

const CELL_CLASS: u8 = 1;
const STRUCT_CLASS: u8 = 2;
const CHAR_CLASS: u8 = 4;
const SPARSE_CLASS: u8 = 5;
const NUMERIC_CLASSES: std::ops::RangeInclusive<u8> = 6..=15;
const OPAQUE_CLASS: u8 = 17;

/// The most that a name, a shape or a struct's list of fields may take.
const MAX_LABEL_BYTES: u64 = 1 << 20;
const MAX_AXES: usize = 64;
/// Deflate cannot shrink anything further than this.
const MAX_INFLATION: u64 = 1032;
const DAMAGED: &str = "the MAT-file is damaged; copy or save it again";

pub(super) fn find(mut file: File, opening: &[u8], name: Option<&str>) -> Outcome<Variable> {
    let big_endian = match opening.get(124..) {
        Some(b"\0\x01IM") => false,
        Some(b"\x01\0MI") => true,
        Some(b"\0\x02IM" | b"\x02\0MI") => {
            refuse!("it is a MAT-file of version 7.3 (HDF5), which is not read; save it again with -v7")
        }
        None if opening.starts_with(b"MATLAB") => return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
        _ => refuse!("it is not a binary MAT-file; save it with -v7, or set `format` to what it holds"),
    };
    let entries = list_variables(&mut file, big_endian)?;
    let mut path = name.into_iter().flat_map(|name| name.split('.'));
    let entry = choose(&entries, path.next())?;
    let (mut source, stored) = open_variable(&mut file, entry.offset, big_endian)?;
    let mut matrix = Matrix::read(&mut source, big_endian)?;
    let mut name = entry.name.clone();
    loop {
        match (matrix.class, path.next()) {
            (STRUCT_CLASS, field) => {
                matrix = matrix.field(&mut source, big_endian, &name, field)?;
                name = format!("{name}.{}", field.unwrap_or_default());
            }
            (_, Some(field)) => refuse!("{name:?} is not a struct, so it has no field {field:?}"),
            (CHAR_CLASS, _) => return refuse_text(&name),
            (SPARSE_CLASS, _) => return refuse_sparse(&name),
            (CELL_CLASS, _) => refuse!("{name:?} is a cell array; save the array that you want from it as a variable"),
            (class, _) if NUMERIC_CLASSES.contains(&class) => break,
            _ => refuse!("{name:?} is empty or an object, not an array of numbers; save its numbers as a variable"),
        }
    }
    let encoding = read_plane_tag(&mut source, &matrix.shape, big_endian)?;
    let compressed = stored.kind == COMPRESSED;
    let room = stored.bytes * if compressed { MAX_INFLATION } else { 1 };
    if matrix.bytes > room || plane_bytes(&matrix.shape, encoding) > matrix.bytes {
        refuse!("{name:?} claims more values than the file holds; {DAMAGED}");
    }
    let header = Header { column_major: true, ..Header::new(matrix.shape, matrix.complex, encoding) };
    let between_planes =
        |source: &mut Counted, header: &Header| read_plane_tag(source, &header.shape, header.encoding.big_endian);
    Ok(Variable { header, stored_bytes: matrix.bytes, source, between_planes, compressed })
}

fn list_variables(file: &mut File, big_endian: bool) -> Outcome<Vec<Entry>> {
    let end = file.metadata()?.len();
    let (mut entries, mut offset) = (Vec::new(), 128);
    while offset < end {
        let (mut source, stored) = open_variable(file, offset, big_endian)?;
        let next = offset + 8 + stored.bytes;
        if next > end {
            refuse!("it is cut short: a variable runs to byte {next}, but there are only {end}; copy or save it again");
        }
        let Matrix { name, shape, .. } = Matrix::read(&mut source, big_endian)?;
        // MATLAB keeps its own records in a variable with no name.
        if !name.is_empty() {
            entries.push(Entry { name, shape, offset });
        }
        offset = next;
    }
    Ok(entries)
}

/// The matrix element at `offset`, inflated if need be, and the tag that it is stored under.
fn open_variable(file: &mut File, offset: u64, big_endian: bool) -> Outcome<(Counted, Tag)> {
    file.seek(SeekFrom::Start(offset))?;
    let tag = Tag::read(file, big_endian)?;
    if tag.kind == COMPRESSED {
        let deflated = BufReader::with_capacity(1 << 16, file.try_clone()?.take(tag.bytes));
        return Ok((Counted::new(Inflater(ZlibDecoder::new(deflated))), tag));
    }
    file.seek(SeekFrom::Start(offset))?;
    Ok((Counted::new(BufReader::new(file.try_clone()?.take(8 + tag.bytes))), tag))
}

/// Puts zlib's complaints in the user's terms.
struct Inflater<R>(R);

impl<R: Read> Read for Inflater<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(format!("its compressed data does not inflate; {DAMAGED}")),
        })
    }
}

struct Tag {
    kind: u32,
    bytes: u64,
}

impl Tag {
    /// Reads the next tag, after the padding that brings every element to a multiple of 8 bytes.
    fn next(source: &mut Counted, big_endian: bool) -> Outcome<Self> {
        let padding = source.position.next_multiple_of(8) - source.position;
        skip(source, padding)?;
        Self::read(source, big_endian)
    }

    fn read(source: &mut impl Read, big_endian: bool) -> Outcome<Self> {
        let first = unsigned(&read_array::<4>(source)?, big_endian);
        // An element of 1 to 4 bytes may have its size in the top half of its type.
        match first >> 16 {
            0 => Ok(Self { kind: first as u32, bytes: unsigned(&read_array::<4>(source)?, big_endian) }),
            bytes @ 1..=4 => Ok(Self { kind: first as u32 & 0xffff, bytes }),
            _ => refuse!("{DAMAGED}"),
        }
    }
}

fn read_label(source: &mut Counted, big_endian: bool) -> Outcome<Vec<u8>> {
    match Tag::next(source, big_endian)?.bytes {
        bytes @ ..=MAX_LABEL_BYTES => Ok(read_bytes(source, bytes)?),
        _ => refuse!("{DAMAGED}"),
    }
}

fn read_integers(source: &mut Counted, big_endian: bool) -> Outcome<Vec<usize>> {
    let bytes = read_label(source, big_endian)?;
    if !(1..=MAX_AXES).contains(&(bytes.len() / 4)) {
        refuse!("{DAMAGED}");
    }
    Ok(bytes.as_chunks::<4>().0.iter().map(|integer| unsigned(integer, big_endian) as usize).collect())
}

/// MATLAB stores each plane in the smallest type that holds its values, whatever the array's class.
fn read_plane_tag(source: &mut Counted, shape: &[usize], big_endian: bool) -> Outcome<Encoding> {
    use Number::*;
    let tag = Tag::next(source, big_endian)?;
    let (number, bytes) = match tag.kind {
        1 => (Signed, 1),
        2 => (Unsigned, 1),
        3 => (Signed, 2),
        4 => (Unsigned, 2),
        5 => (Signed, 4),
        6 => (Unsigned, 4),
        7 => (Float, 4),
        9 => (Float, 8),
        12 => (Signed, 8),
        13 => (Unsigned, 8),
        _ => refuse!("{DAMAGED}"),
    };
    let encoding = Encoding::unscaled(number, bytes, big_endian);
    if tag.bytes != plane_bytes(shape, encoding) {
        refuse!("an array's size disagrees with its shape; {DAMAGED}");
    }
    Ok(encoding)
}

/// The opening of a matrix element.
#[derive(Default)]
struct Matrix {
    bytes: u64,
    class: u8,
    complex: bool,
    shape: Vec<usize>,
    name: String,
}

impl Matrix {
    fn read(source: &mut Counted, big_endian: bool) -> Outcome<Self> {
        let bytes = match Tag::next(source, big_endian)? {
            Tag { kind: MATRIX, bytes: 0 } => return Ok(Self::default()),
            Tag { kind: MATRIX, bytes } => bytes,
            _ => refuse!("{DAMAGED}"),
        };
        let flags = read_integers(source, big_endian)?[0] as u32;
        let class = flags as u8;
        let shape = if class == OPAQUE_CLASS { Vec::new() } else { read_integers(source, big_endian)? };
        let name = text(&read_label(source, big_endian)?);
        Ok(Self { bytes, class, complex: flags & COMPLEX_FLAG != 0, shape, name })
    }

    /// Goes on from the opening of the struct called `name` to the opening of one of its fields.
    fn field(&self, source: &mut Counted, big_endian: bool, name: &str, field: Option<&str>) -> Outcome<Self> {
        if self.shape.iter().any(|&length| length != 1) {
            refuse!("{name:?} is an array of structs; save the one that you want as a variable");
        }
        let width = read_integers(source, big_endian)?[0].max(1);
        let fields: Vec<_> = read_label(source, big_endian)?.chunks(width).map(text).collect();
        let Some(index) = fields.iter().position(|known| Some(known.as_str()) == field) else {
            let lack = field.map_or("is a struct".into(), |field| format!("has no field {field:?}"));
            let choices = list(fields.iter().map(|field| format!("{name}.{field}").escape_debug().to_string()));
            refuse!("{name:?} {lack}; set `variable` to one of {choices}");
        };
        for _ in 0..index {
            let tag = Tag::next(source, big_endian)?;
            skip(source, tag.bytes)?;
        }
        Self::read(source, big_endian)
    }
}
