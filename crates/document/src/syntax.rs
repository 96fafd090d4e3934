//! RON text as a tree of spans.
//!
//! `ron` does the parsing. It reports no positions, but its raw values borrow from the text, so each bracket is read
//! as a row of raw values, whose addresses are their spans.

use std::fmt;
use std::sync::Arc;

use ron::error::{Error, Position, SpannedError};
use ron::value::RawValue;
use serde::de::{self, Deserializer, IgnoredAny};

use crate::source::BYTE_ORDER_MARK;
use crate::{Diagnostic, Source, Span, Spanned, Value};

/// How deep brackets may go. A constant of rank 4 in a graph file is 7 deep.
pub const MAX_NESTING: usize = 16;

#[derive(Debug)]
pub(crate) struct Node {
    pub span: Span,
    pub form: Form,
}

#[derive(Debug)]
pub(crate) enum Form {
    /// A number, a bool or a string.
    Scalar(Value),
    /// A name with no brackets.
    Word,
    /// RON that has no meaning in a graph file, such as a character.
    Other,
    Group(Group),
}

#[derive(Debug)]
pub(crate) struct Group {
    /// The name before a round bracket.
    pub name: Option<Spanned<String>>,
    pub bracket: Bracket,
    /// The offset just after the opening bracket.
    pub inside: usize,
    pub items: Vec<Item>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bracket {
    Round,
    Square,
    Curly,
}

#[derive(Debug)]
pub(crate) struct Item {
    pub key: Option<Spanned<String>>,
    pub node: Node,
}

impl Node {
    pub fn group(&self, bracket: Bracket) -> Option<&Group> {
        match &self.form {
            Form::Group(group) if group.bracket == bracket => Some(group),
            _ => None,
        }
    }
}

/// Parses the one value in `span`.
pub(crate) fn parse(source: &Arc<Source>, span: Span) -> Result<Node, Diagnostic> {
    let text = source.text().get(span.range()).unwrap_or(&source.text()[..0]).trim_start_matches(BYTE_ORDER_MARK);
    let parser = Parser { source };
    // `ron` spends up to two levels of its limit on a bracket.
    let options = ron::Options::default().with_recursion_limit(2 * MAX_NESTING + 2);
    let failed = |error| parser.syntax_error(text, error);
    options.from_str::<IgnoredAny>(text).map_err(failed)?;

    let start = ron::Deserializer::from_str(text).map_err(failed)?.remainder();
    parser.node(&start[..value_length(start)], 1)
}

/// The length of the value that valid RON starts with.
fn value_length(text: &str) -> usize {
    let Ok(mut deserializer) = ron::Deserializer::from_str(text) else { return text.len() };
    let _ = deserializer.deserialize_ignored_any(IgnoredAny);
    text.len() - deserializer.remainder().len()
}

/// Valid RON from its first token on.
pub(crate) fn skip_comments(text: &str) -> &str {
    ron::Deserializer::from_str(text).map_or(text, |deserializer| deserializer.remainder())
}

/// A raw value without the comments around it.
fn bare(raw: &RawValue) -> &str {
    let text = raw.get_ron();
    if text.starts_with('/') || text.ends_with(['/', '\n']) { raw.trim().get_ron() } else { text }
}

struct Parser<'a> {
    source: &'a Arc<Source>,
}

impl Parser<'_> {
    fn span(&self, part: &str) -> Span {
        Span::of(part, self.source.text())
    }

    fn node(&self, text: &str, depth: usize) -> Result<Node, Diagnostic> {
        let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '#';
        let (name, rest) = text.split_at(text.find(|c| !is_name(c)).unwrap_or(text.len()));
        let rest = skip_comments(rest);
        let bracket = match rest.chars().next() {
            Some('(') => Bracket::Round,
            Some('[') => Bracket::Square,
            Some('{') => Bracket::Curly,
            _ => return Ok(Node { span: self.span(text), form: scalar(text, rest.is_empty()) }),
        };
        if depth > MAX_NESTING {
            return Err(too_deep().at(self.source, self.span(&rest[..1])));
        }
        let mut items = Vec::new();
        for (key, value) in row(rest, bracket).map_err(|error| self.syntax_error(rest, error))? {
            let key = key.map(|key| self.key(key, bracket)).transpose()?;
            items.push(Item { key, node: self.node(value, depth + 1)? });
        }
        let name = (!name.is_empty()).then(|| Spanned { value: name.to_owned(), span: self.span(name) });
        let group = Group { name, bracket, inside: self.span(rest).start + 1, items };
        Ok(Node { span: self.span(text), form: Form::Group(group) })
    }

    fn key(&self, text: &str, bracket: Bracket) -> Result<Spanned<String>, Diagnostic> {
        let span = self.span(text);
        let value = match bracket {
            Bracket::Curly => ron::from_str(text).map_err(|_| {
                let error = Diagnostic::error("a name in `{ }` needs double quotes");
                error.at(self.source, span).with_help(format!("write \"{}\"", text.trim_matches('\'')))
            })?,
            _ => text.to_owned(),
        };
        Ok(Spanned { value, span })
    }

    fn syntax_error(&self, text: &str, error: SpannedError) -> Diagnostic {
        let at = offset(text, error.span.end);
        let next = &text[at..text.ceil_char_boundary(at + 1)];
        let unclosed = "a bracket or a quote before this place may not be closed";
        let (message, help) = match error.code {
            Error::ExceededRecursionLimit => return too_deep().at(self.source, self.span(next)),
            _ if skip_comments(text).is_empty() => {
                ("the file is empty, or all comment".into(), "a graph file starts with `Graph(`")
            }
            Error::Eof | Error::ExpectedComma if next.is_empty() => ("the file ends too early".into(), unclosed),
            Error::ExpectedComma if [")", "]", "}"].contains(&next) => (format!("unexpected `{next}`"), unclosed),
            Error::ExpectedComma => (format!("expected a comma before `{next}`"), "items are separated by commas"),
            Error::ExpectedMapColon => ("expected a colon".into(), "write `name: value`"),
            Error::ExpectedStringEnd => ("this string has no end".into(), "close it with `\"`"),
            Error::InvalidEscape(_) => {
                ("unknown escape in a string".into(), r"write a backslash as `\\`, or use `/` in paths")
            }
            Error::TrailingCharacters => ("text after the end of the graph".into(), "is a bracket closed too early?"),
            other => (other.to_string(), "a graph file is RON: `Graph(boxes: { \"name\": kind(argument: 1) })`"),
        };
        Diagnostic::error(message).at(self.source, self.span(next)).with_help(help)
    }
}

fn too_deep() -> Diagnostic {
    Diagnostic::error(format!("brackets are nested more than {MAX_NESTING} deep"))
}

fn offset(text: &str, position: Position) -> usize {
    let line: usize = text.split_inclusive('\n').take(position.line - 1).map(str::len).sum();
    text[line..].char_indices().nth(position.col - 1).map_or(text.len(), |(column, _)| line + column)
}

fn scalar(text: &str, is_word: bool) -> Form {
    match ron::from_str(text) {
        Ok(ron::Value::Number(number)) => Form::Scalar(Value::Number(number.into_f64())),
        Ok(ron::Value::Bool(flag)) => Form::Scalar(Value::Bool(flag)),
        Ok(ron::Value::String(text)) => Form::Scalar(Value::Text(text)),
        _ if is_word => Form::Word,
        _ => Form::Other,
    }
}

/// The keys and values directly inside the bracket that `text` starts with.
fn row(text: &str, bracket: Bracket) -> Result<Vec<(Option<&str>, &str)>, SpannedError> {
    let mut deserializer = ron::Deserializer::from_str(text)?;
    deserializer.deserialize_any(Row(bracket)).map_err(|error| deserializer.span_error(error))
}

struct Row(Bracket);

impl<'de> de::Visitor<'de> for Row {
    type Value = Vec<(Option<&'de str>, &'de str)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("items in brackets")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).map(|item| Ok((None, bare(item?)))).collect()
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut row = Vec::new();
        while let Some(key) = match self.0 {
            Bracket::Curly => entries.next_key()?.map(bare),
            _ => entries.next_key()?,
        } {
            row.push((Some(key), bare(entries.next_value()?)));
        }
        Ok(row)
    }
}
