//! Why a box or an expression was refused, and where.

use std::fmt;
use std::ops::Range;

use gedae_document::did_you_mean;

/// The part of a box that an error is about.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Box,
    /// An argument's value.
    Argument(String),
    /// The name of an argument that the box does not have.
    ArgumentName(String),
    Port(String),
}

/// A refusal, in the user's terms. The engine adds the box's name and its position in the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BoxError {
    pub message: String,
    pub fix: Option<String>,
    pub place: Place,
    /// Which element, where the value is a list.
    pub element: Option<usize>,
    /// Bytes of the expression's text, whose `=` is byte 0.
    pub span: Option<Range<usize>>,
}

impl BoxError {
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), ..Self::default() }
    }

    #[must_use]
    pub fn at_argument(self, name: &str) -> Self {
        Self { place: Place::Argument(name.into()), ..self }
    }

    #[must_use]
    pub fn at_port(self, name: &str) -> Self {
        Self { place: Place::Port(name.into()), ..self }
    }

    #[must_use]
    pub fn at_element(self, index: usize) -> Self {
        Self { element: Some(index), ..self }
    }

    #[must_use]
    pub fn at_span(self, span: Range<usize>) -> Self {
        Self { span: Some(span), ..self }
    }

    #[must_use]
    pub fn fix(self, fix: impl fmt::Display) -> Self {
        Self { fix: Some(fix.to_string()), ..self }
    }

    /// Offers the candidate that `name` is a likely misspelling of, in place of any earlier fix.
    #[must_use]
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match did_you_mean(name, candidates) {
            Some(candidate) => self.fix(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }
}

impl fmt::Display for BoxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.fix.iter().try_for_each(|fix| write!(formatter, "; {fix}"))
    }
}

impl std::error::Error for BoxError {}
