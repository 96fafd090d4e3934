//! A graph file as plain data.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::syntax::{self, Bracket};
use crate::{Diagnostic, Link, MAX_FILE_BYTES, Source, Span, Spanned, Value, read};

/// The newest version of the format.
pub const VERSION: u32 = 1;

/// A graph file: its text, and what the text says, in the order written and with any duplicates. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Document {
    source: Arc<Source>,
    contents: Arc<Contents>,
}

#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub params: Vec<Setting>,
    pub boxes: Vec<BoxEntry>,
    pub links: Vec<Link>,
    pub partitions: Vec<Partition>,
    pub map: Vec<MapEntry>,
    pub strips: Vec<StripEntry>,
    pub layout: Vec<Placement>,
    pub problems: Vec<Diagnostic>,
}

/// A param, or an argument of a box.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub name: Spanned<String>,
    pub value: Spanned<Value>,
}

/// `"name": kind(argument: value)`
#[derive(Clone, Debug, PartialEq)]
pub struct BoxEntry {
    pub name: Spanned<String>,
    pub kind: Spanned<String>,
    pub arguments: Vec<Setting>,
    /// From the name to the closing bracket.
    pub span: Span,
}

impl BoxEntry {
    pub fn argument(&self, name: &str) -> Option<&Spanned<Value>> {
        self.arguments.iter().find(|argument| *argument.name == name).map(|argument| &argument.value)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    pub name: Spanned<String>,
    pub boxes: Vec<Spanned<String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MapEntry {
    pub partition: Spanned<String>,
    /// As written: `"0-3,6"` or `"all"`.
    pub spes: Spanned<String>,
}

/// Every count is a whole number of at least 1.
#[derive(Clone, Debug, PartialEq)]
pub struct StripEntry {
    pub partition: Spanned<String>,
    pub rows: Option<Spanned<usize>>,
    pub buffers: Option<Spanned<usize>>,
    pub tile: Option<Spanned<[usize; 2]>>,
}

/// Where the editor draws a box.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub box_name: Spanned<String>,
    pub position: [f32; 2],
}

impl Document {
    /// Reads a graph from text.
    ///
    /// Fails only if nothing can be made of it: bad syntax, a limit passed, or a newer version. Other mistakes of form
    /// are listed in [`problems`](Self::problems), and the rest of the file is read.
    pub fn parse(text: impl Into<String>) -> Result<Self, Diagnostic> {
        Self::from_source(Source::new(None, text.into()))
    }

    /// As [`parse`](Self::parse), for the text of the file at `path`.
    pub fn parse_at(path: impl Into<PathBuf>, text: impl Into<String>) -> Result<Self, Diagnostic> {
        Self::from_source(Source::new(Some(path.into()), text.into()))
    }

    /// As [`parse`](Self::parse), from a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        let path = path.as_ref();
        let failed = |error: Diagnostic| error.in_file(&Arc::new(Source::new(Some(path.into()), String::new())));
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| failed(Diagnostic::error(format!("cannot read the graph file: {error}"))))?;
        check_size(bytes.len()).map_err(failed)?;
        let not_text = Diagnostic::error("this is not UTF-8 text").with_help("save the graph file as UTF-8");
        Self::parse_at(path, String::from_utf8(bytes).map_err(|_| failed(not_text))?)
    }

    pub(crate) fn from_source(source: Source) -> Result<Self, Diagnostic> {
        let source = Arc::new(source);
        let length = source.text().len();
        check_size(length).map_err(|error| error.in_file(&source))?;
        let root = syntax::parse(&source, Span::new(0, length))?;
        Ok(Self { contents: Arc::new(read::contents(&source, &root)?), source })
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn text(&self) -> &str {
        self.source.text()
    }

    pub fn path(&self) -> Option<&Path> {
        self.source.path()
    }

    /// Mistakes of form, in the file's order: unknown fields, values of the wrong sort, malformed wires and names used
    /// twice. What could not be read is left out of the other lists.
    pub fn problems(&self) -> &[Diagnostic] {
        &self.contents.problems
    }

    pub fn params(&self) -> &[Setting] {
        &self.contents.params
    }

    pub fn boxes(&self) -> &[BoxEntry] {
        &self.contents.boxes
    }

    pub fn find_box(&self, name: &str) -> Option<&BoxEntry> {
        self.boxes().iter().find(|entry| *entry.name == name)
    }

    /// The wires, arrow by arrow.
    pub fn links(&self) -> &[Link] {
        &self.contents.links
    }

    pub fn partitions(&self) -> &[Partition] {
        &self.contents.partitions
    }

    pub fn map(&self) -> &[MapEntry] {
        &self.contents.map
    }

    pub fn strips(&self) -> &[StripEntry] {
        &self.contents.strips
    }

    pub fn layout(&self) -> &[Placement] {
        &self.contents.layout
    }

    /// An error at a place in this file.
    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(&self.source, span)
    }

    /// The places of the items of the list at `list`.
    pub fn item_spans(&self, list: Span) -> Vec<Span> {
        let node = syntax::parse(&self.source, list).ok();
        let group = node.as_ref().and_then(|node| node.group(Bracket::Square));
        group.iter().flat_map(|group| &group.items).map(|item| item.node.span).collect()
    }
}

/// A graph with nothing in it, for [`edit`](Document::edit) to fill.
impl Default for Document {
    fn default() -> Self {
        let text = format!("Graph(\n    version: {VERSION},\n    boxes: {{}},\n    wires: [],\n)\n");
        Self::parse(text).expect("the empty graph is well formed")
    }
}

fn check_size(bytes: usize) -> Result<(), Diagnostic> {
    if bytes <= MAX_FILE_BYTES {
        return Ok(());
    }
    let error = Diagnostic::error(format!("a graph file may be {} MiB at most", MAX_FILE_BYTES >> 20));
    Err(error.with_help("keep large tables in data files, and `load` them"))
}
