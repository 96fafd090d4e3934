//! The values of params and arguments.

use std::fmt;
use std::sync::Arc;

use crate::{Diagnostic, Source, Span, read, syntax};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Bool(bool),
    /// Plain text, or an expression if it starts with `=`.
    Text(String),
    List(Vec<Value>),
}

impl Value {
    /// What follows the `=` of an expression.
    pub fn expression(&self) -> Option<&str> {
        self.as_text()?.strip_prefix('=')
    }

    /// Whether `name` is a word in an expression here, at any depth.
    pub fn mentions(&self, name: &str) -> bool {
        match self {
            Self::List(items) => items.iter().any(|item| item.mentions(name)),
            _ => self
                .expression()
                .is_some_and(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

/// The value as a graph file has it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) if *number == 0.0 || (1e-4..1e9).contains(&number.abs()) => write!(f, "{number}"),
            Self::Number(number) => write!(f, "{number:e}"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Text(text) => f.write_str(&quoted(text)),
            Self::List(items) => write!(f, "[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}

/// A string literal. RON's escapes are Rust's, but line breaks stay as they are, so that long formulas can be read.
pub(crate) fn quoted(text: &str) -> String {
    let escape = |line: &str| {
        let literal = format!("{line:?}");
        literal[1..literal.len() - 1].to_owned()
    };
    format!("\"{}\"", text.split('\n').map(escape).collect::<Vec<_>>().join("\n"))
}

/// Reads what [`Display`](fmt::Display) writes.
impl std::str::FromStr for Value {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let source = Arc::new(Source::new(None, text.into()));
        read::value(&source, &syntax::parse(&source, Span::new(0, text.len()))?)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Number(number as f64)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}
