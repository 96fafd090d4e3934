//! NumPy's `.npy`, versions 1 to 3: a Python dict with three keys, then the array.

use std::io::Read;

use super::{Header, read_array, read_bytes, unsigned};
use crate::StreamType;
use crate::encoding::{Encoding, Number};
use crate::error::{Outcome, refuse};

const MAGIC: &[u8; 6] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 16;
/// NumPy's own limit.
const MAX_AXES: usize = 64;

pub(crate) fn read_header(source: &mut impl Read) -> Outcome<Header> {
    let [magic @ .., version, _] = read_array::<8>(source)?;
    if magic.starts_with(b"PK") {
        refuse!("it is a zip archive, such as numpy.savez writes; unzip it, or save one array with numpy.save");
    } else if &magic != MAGIC {
        refuse!("it is not a NumPy file; set `format` to what it holds");
    }
    let length_bytes = match version {
        1 => 2,
        2 | 3 => 4,
        _ => refuse!("it has version {version} of the NumPy format, and only 1 to 3 are read"),
    };
    let length = unsigned(&read_bytes(source, length_bytes)?, false);
    if length > MAX_HEADER_BYTES {
        refuse!("its header claims {length} bytes, over the limit of {MAX_HEADER_BYTES}; the file is damaged");
    }
    let dict = String::from_utf8_lossy(&read_bytes(source, length)?).replace('"', "'").replace(char::is_whitespace, "");
    if dict.contains("'descr':[") {
        refuse!("it holds records with named fields; save one numeric field, as in numpy.save(path, array[\"name\"])");
    }
    let (Some(descr), Some(order), Some(shape)) =
        (between(&dict, "'descr':'", &['\'']), between(&dict, "'fortran_order':", &[',', '}']), shape(&dict))
    else {
        refuse!("its NumPy header is damaged; save the array again");
    };
    let column_major = match order {
        "True" => true,
        "False" => false,
        _ => refuse!("its NumPy header is damaged; save the array again"),
    };
    let Some((complex, encoding)) = element_type(descr) else {
        refuse!("it holds values of type {descr:?}, which are not numbers; convert them with array.astype(float)");
    };
    Ok(Header { column_major, start: 8 + length_bytes + length, ..Header::new(shape, complex, encoding) })
}

fn between<'a>(text: &'a str, start: &str, end: &[char]) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

fn shape(dict: &str) -> Option<Vec<usize>> {
    let lengths = between(dict, "'shape':(", &[')'])?.split_terminator(',');
    // Python 2 wrote long integers with an L.
    let shape: Vec<_> = lengths.map(|length| length.trim_end_matches('L').parse().ok()).collect::<Option<_>>()?;
    (shape.len() <= MAX_AXES).then_some(shape)
}

fn element_type(descr: &str) -> Option<(bool, Encoding)> {
    let (kind, size) = descr.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1)?;
    let (number, bytes) = match (kind, size.parse().ok()?) {
        ("i", size @ (1 | 2 | 4 | 8)) => (Number::Signed, size),
        ("u", size @ (1 | 2 | 4 | 8)) | ("b", size @ 1) => (Number::Unsigned, size),
        ("f", size @ (2 | 4 | 8 | 16)) => (Number::Float, size),
        ("c", size @ (8 | 16 | 32)) => (Number::Float, size / 2),
        _ => return None,
    };
    Some((kind == "c", Encoding::unscaled(number, bytes, descr.starts_with('>'))))
}

/// The header of `tokens` single-precision tokens. Its length does not depend on `tokens`.
pub(crate) fn header(stream: &StreamType, tokens: u64) -> Vec<u8> {
    let descr = if stream.complex { "<c8" } else { "<f4" };
    let rest: String = stream.shape.iter().map(|length| format!(", {length}")).collect();
    let rest = if rest.is_empty() { "," } else { &rest };
    let dict = |tokens: u64| format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({tokens}{rest}), }}");
    let length = (dict(u64::MAX).len() + 11).next_multiple_of(64) - 10;
    let padded = format!("{:1$}\n", dict(tokens), length - 1);
    [MAGIC, &[1, 0][..], &(length as u16).to_le_bytes(), padded.as_bytes()].concat()
}
