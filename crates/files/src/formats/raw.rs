//! Samples with no header, and SigMF's names for their types.

use std::fmt;

use super::Header;
use crate::ReadOptions;
use crate::encoding::{Encoding, Number};
use crate::error::{Outcome, refuse};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SampleType {
    pub complex: bool,
    pub encoding: Encoding,
}

impl SampleType {
    /// Reads a name like `ci16_le`, or the short name that radio tools use. With no byte order it is little-endian.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "cfile" { "cf32" } else { name };
        let (name, order) = name.split_once('_').unwrap_or((name, "le"));
        let (complex, number) = match name.get(..2)?.as_bytes() {
            [domain @ (b'c' | b'r'), number] => (*domain == b'c', number),
            _ => return None,
        };
        let (number, bits) = match (number, name[2..].parse::<usize>().ok()?) {
            (b'f', bits @ (32 | 64)) => (Number::Float, bits),
            (b'i' | b's', bits @ (8 | 16 | 32)) => (Number::Signed, bits),
            (b'u', bits @ (8 | 16 | 32)) => (Number::Unsigned, bits),
            _ => return None,
        };
        matches!(order, "le" | "be")
            .then_some(Self { complex, encoding: Encoding::scaled(number, bits / 8, order == "be") })
    }

    pub fn header(self, options: &ReadOptions) -> Outcome<Header> {
        let token = options.shape.as_deref().unwrap_or_default();
        if token.contains(&0) {
            refuse!("`shape` has an axis of length 0");
        }
        let header = Header::new([&[0], token].concat(), self.complex, self.encoding);
        Ok(Header { open_ended: true, start: options.offset, line_header: options.line_header, ..header })
    }
}

impl fmt::Display for SampleType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Encoding { number, bytes, big_endian, .. } = self.encoding;
        let number = match number {
            Number::Float => 'f',
            Number::Unsigned => 'u',
            _ => 'i',
        };
        let order = match (bytes, big_endian) {
            (1, _) => "",
            (_, true) => "_be",
            (_, false) => "_le",
        };
        write!(f, "{}{number}{}{order}", if self.complex { 'c' } else { 'r' }, 8 * bytes)
    }
}
