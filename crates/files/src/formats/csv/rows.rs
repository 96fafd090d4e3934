//! Cuts text into rows and cells.

use std::ops::{Range, RangeInclusive};

use csv::StringRecord;

use super::cell::is_missing;
use crate::error::{Outcome, Problem};

/// The lines that tell the delimiter.
const SAMPLE_LINES: usize = 16;
/// The text that one thread takes at a time: small enough for all to end together, but each piece sets up a reader.
const PIECE_BYTES: RangeInclusive<usize> = 32 << 10..=256 << 10;
const FEWEST_PIECES: usize = 4;

/// The rows that are not blank, in part of a text.
pub(super) struct Rows<'a> {
    text: &'a str,
    pub delimiter: u8,
    line_end: u8,
    /// Where in `text` the reader starts.
    start: usize,
    reader: csv::Reader<&'a [u8]>,
    pub current: StringRecord,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::within(text, 0..text.len(), delimiter(text), if text.contains('\n') { b'\n' } else { b'\r' })
    }

    fn within(text: &'a str, bytes: Range<usize>, delimiter: u8, line_end: u8) -> Self {
        let (start, part) = (bytes.start, &text.as_bytes()[bytes]);
        let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(part);
        Self { text, delimiter, line_end, start, reader, current: StringRecord::new() }
    }

    /// The bytes of the rows that are left, in pieces that [`Self::piece`] can read side by side.
    pub fn pieces(&self) -> Vec<Range<usize>> {
        let (text, mut start) = (self.text.as_bytes(), self.start + self.reader.position().byte() as usize);
        let share = (text.len() / FEWEST_PIECES).clamp(*PIECE_BYTES.start(), *PIECE_BYTES.end());
        // Between quotes, the end of a line is not the end of a row.
        let least = if text[start..].contains(&b'"') { text.len() } else { share };
        let mut pieces = Vec::new();
        while start < text.len() {
            let rest = &text[text.len().min(start + least)..];
            let end = text.len() - rest.len() + rest.iter().take_while(|&&byte| byte != self.line_end).count();
            pieces.push(std::mem::replace(&mut start, end)..end);
        }
        pieces
    }

    pub fn piece(&self, bytes: Range<usize>) -> Self {
        Self::within(self.text, bytes, self.delimiter, self.line_end)
    }

    pub fn next(&mut self) -> Outcome<bool> {
        while self.reader.read_record(&mut self.current).map_err(|error| Problem(error.to_string()))? {
            if self.delimiter == b' ' {
                let position = self.current.position().cloned();
                self.current = self.current.iter().flat_map(str::split_whitespace).collect();
                self.current.set_position(position);
            }
            if filled(&self.current).next().is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Skips comments too.
    pub fn next_values(&mut self) -> Outcome<bool> {
        while self.next()? {
            if !is_comment(&self.current) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The text that comes before `row`.
    fn before(&self, row: &StringRecord) -> &'a [u8] {
        let (text, start) = (self.text.as_bytes(), self.start + row.position().map_or(0, |at| at.byte() as usize));
        &text[..start + text[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count()]
    }

    /// Says so if the current row is a single cell under an empty line.
    pub fn gap_above(&self) -> Option<Problem> {
        const GAP: &str =
            "the line above is empty, which in a single column may be a missing value; fill it in, or remove it";
        let above = self.before(&self.current).rsplit(|&byte| byte == self.line_end).nth(1)?;
        let is_empty = above.iter().all(|&byte| b" \r\"".contains(&byte) || byte == self.delimiter);
        (is_empty && filled(&self.current).count() == 1).then(|| self.locate(&self.current, Problem(GAP.into())))
    }

    pub fn locate(&self, row: &StringRecord, Problem(message): Problem) -> Problem {
        Problem(format!("line {}: {message}", self.before(row).split(|&byte| byte == self.line_end).count()))
    }
}

/// The one that most of the last lines have. A comma comes late, since it may be a decimal mark.
fn delimiter(text: &str) -> u8 {
    let lines = text.rsplit(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<_> = lines.take(SAMPLE_LINES).collect();
    let has = |line: &str, delimiter: u8| match delimiter {
        b' ' => line.split_whitespace().filter(|word| word.parse::<f64>().is_ok()).count() > 1,
        _ => line.split('"').step_by(2).any(|unquoted| unquoted.contains(char::from(delimiter))),
    };
    let votes = |delimiter: u8| lines.iter().filter(|line| has(line, delimiter)).count();
    let is_likely =
        |delimiter: &u8| 2 * votes(*delimiter) > lines.len() || lines.first().is_some_and(|line| has(line, *delimiter));
    b"\t;|, ".iter().copied().find(is_likely).unwrap_or(b',')
}

pub(super) fn cell(row: &StringRecord, column: usize) -> &str {
    let text = row.get(column).unwrap_or_default();
    // Most cells start and end with a digit or a sign, and this spares decoding them.
    let is_bare = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_bare(text.as_bytes().first()) && is_bare(text.as_bytes().last()) { text } else { text.trim() }
}

/// The columns that are not empty.
pub(super) fn filled(row: &StringRecord) -> impl Iterator<Item = usize> {
    (0..row.len()).filter(|&column| !cell(row, column).is_empty())
}

pub(super) fn is_comment(row: &StringRecord) -> bool {
    cell(row, 0).starts_with('#') && !is_missing(cell(row, 0))
}
