//! What is wrong with a graph, where, and what to do about it.

use std::fmt;
use std::sync::Arc;

use crate::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

/// One problem. It carries its file's text, so it can be shown after the document has changed or gone.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub file: Option<Arc<Source>>,
    pub span: Option<Span>,
    /// The box that the problem belongs to.
    pub box_name: Option<String>,
    /// The likely fix.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), file: None, span: None, box_name: None, help: None }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn in_file(self, file: &Arc<Source>) -> Self {
        Self { file: Some(file.clone()), ..self }
    }

    pub fn at(self, file: &Arc<Source>, span: Span) -> Self {
        Self { span: Some(span), ..self.in_file(file) }
    }

    pub fn in_box(self, name: impl Into<String>) -> Self {
        Self { box_name: Some(name.into()), ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the candidate that `wrong` is a likely misspelling of. With none, the help stays as it was.
    pub fn suggesting<'a>(self, wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match did_you_mean(wrong, candidates) {
            Some(right) => self.with_help(format!("did you mean `{right}`?")),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Where the span starts, counting from 1.
    pub fn line_column(&self) -> Option<(usize, usize)> {
        Some(self.file.as_ref()?.line_column(self.span?.start))
    }
}

/// One line: `sar.ron:7:19: in box "range": message (help)`.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.file.as_ref().and_then(|file| file.path()), self.line_column()) {
            (Some(path), Some((line, column))) => write!(f, "{}:{line}:{column}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some((line, column))) => write!(f, "{line}:{column}: ")?,
            (None, None) => {}
        }
        if let Some(name) = &self.box_name {
            write!(f, "in box {name:?}: ")?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl std::error::Error for Diagnostic {}

/// The nearest candidate, if it is near enough to `wrong` to be what was meant.
pub fn did_you_mean<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // An edit distance costs the product of the two lengths.
    const LONGEST_NAME: usize = 64;
    if wrong.len() > LONGEST_NAME {
        return None;
    }
    let wrong = wrong.to_lowercase();
    // One letter is no slip for another.
    let allowed = (wrong.chars().count() / 3).clamp(usize::from(wrong.len() > 1), 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(wrong.len()) <= allowed * char::MAX_LEN_UTF8)
        .map(|candidate| (strsim::osa_distance(&wrong, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// `` `a`, `b` `` for a message, cut short if there are many.
pub fn list_names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(MOST).map(|name| format!("`{name}`")).collect();
    shown.join(", ") + if names.next().is_some() { ", …" } else { "" }
}
