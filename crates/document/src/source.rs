//! The text of a graph file, and places in it.

use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The largest graph file that is read. One of 10,000 boxes takes about 1 MiB.
pub const MAX_FILE_BYTES: usize = 16 << 20;

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

/// A range of bytes in a [`Source`]'s text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// The place of `part`, which is a slice of `text`.
    pub(crate) fn of(part: &str, text: &str) -> Self {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Self::new(start, start + part.len())
    }
}

/// A value and the place where it was written. A string's place includes its quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// A file's text, byte for byte, and its path if it has one.
pub struct Source {
    path: Option<PathBuf>,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: Option<PathBuf>, text: String) -> Self {
        Self { path, text, line_starts: OnceLock::new() }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line and the column, in characters, of a byte offset. Both count from 1.
    pub fn line_column(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(newline, _)| newline + 1)).collect()
        });
        let offset = self.text.floor_char_boundary(offset);
        let line = starts.partition_point(|&start| start <= offset);
        (line, self.text[starts[line - 1]..offset].trim_start_matches(BYTE_ORDER_MARK).chars().count() + 1)
    }

    /// The place of the bytes `part` of the string whose literal is at `literal`.
    ///
    /// An escape shifts what follows it, so a part that reaches past one gets the whole literal.
    pub fn span_in_string(&self, literal: Span, part: Range<usize>) -> Span {
        let written = self.text.get(literal.range()).unwrap_or_default();
        let Some((prefix, content)) = written.split_once('"') else { return literal };
        match content.get(..part.end) {
            Some(before) if !prefix.is_empty() || !before.contains('\\') => {
                let start = literal.start + prefix.len() + 1;
                Span::new(start + part.start, start + part.end)
            }
            _ => literal,
        }
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Source").field("path", &self.path).finish_non_exhaustive()
    }
}
