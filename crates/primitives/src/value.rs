//! The values of params and arguments.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gedae_document as document;
use num_complex::Complex64;

use crate::{BoxError, Expression};

const MAX_LIST_DEPTH: usize = 8;
const MAX_LIST_VALUES: usize = 1 << 22;

/// A graph's params, with their expressions already evaluated.
pub type Params = BTreeMap<String, Value>;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Complex(Complex64),
    Bool(bool),
    /// An expression, if it starts with `=`.
    Text {
        text: String,
        /// The folder of the graph file that it was written in, where it starts if it is a relative input path.
        folder: Option<Arc<Path>>,
    },
    List(Arc<[Value]>),
}

impl Value {
    /// A value as a graph file in `folder` has it.
    pub fn written(value: &document::Value, folder: Option<&Path>) -> Self {
        match value {
            document::Value::Number(number) => Self::Number(*number),
            document::Value::Bool(flag) => Self::Bool(*flag),
            document::Value::Text(text) => Self::Text { text: text.clone(), folder: folder.map(Arc::from) },
            document::Value::List(items) => Self::List(items.iter().map(|item| Self::written(item, folder)).collect()),
        }
    }

    /// This text as a path from the folder of the graph file that it was written in, unless it is `-` or empty.
    pub fn path_beside_graph(&self) -> Option<PathBuf> {
        match self {
            Self::Text { text, folder: Some(folder) } if !matches!(text.as_str(), "-" | "") => Some(folder.join(text)),
            _ => None,
        }
    }

    /// The parsed expression, if this is one.
    pub fn expression(&self) -> Option<Result<Expression, BoxError>> {
        match self {
            Self::Text { text, .. } if text.starts_with('=') => Some(Expression::parse(text)),
            _ => None,
        }
    }

    /// The params that [`Value::evaluate`] would look up. An expression that does not parse has none.
    pub fn free_names(&self) -> Vec<String> {
        match (self, self.expression()) {
            (Self::List(items), _) => items.iter().flat_map(Self::free_names).collect(),
            (_, Some(Ok(expression))) => expression.free_names().map(String::from).collect(),
            _ => Vec::new(),
        }
    }

    /// The value with each expression in it replaced by its result.
    pub fn evaluate(&self, params: &Params) -> Result<Value, BoxError> {
        let Self::List(items) = self else {
            return self.expression().map_or_else(|| Ok(self.clone()), |expression| expression?.evaluate(params));
        };
        let evaluate = |(index, item): (usize, &Value)| item.evaluate(params).map_err(|error| error.at_element(index));
        let list = Self::List(items.iter().enumerate().map(evaluate).collect::<Result<_, _>>()?);
        list.check_size(MAX_LIST_DEPTH, &mut { MAX_LIST_VALUES })?;
        Ok(list)
    }

    /// Params that name each other could otherwise build lists of any depth, and of exponential size.
    fn check_size(&self, depth: usize, values: &mut usize) -> Result<(), BoxError> {
        let Self::List(items) = self else { return Ok(()) };
        if depth == 0 || items.len() > *values {
            let limits =
                format!("a list nests at most {MAX_LIST_DEPTH} deep and holds at most {MAX_LIST_VALUES} values");
            return Err(BoxError::new(limits).fix("keep large arrays in a file, and use `load`"));
        }
        *values -= items.len();
        items.iter().try_for_each(|item| item.check_size(depth - 1, values))
    }

    /// What sort of value it is, for a message.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Text { .. } => format!("the text {self}"),
            Self::List(_) => "a list".into(),
            _ => self.to_string(),
        }
    }
}

/// As a graph file would have it, but for a complex number.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) if *number == 0.0 || (1e-5..1e16).contains(&number.abs()) => number.fmt(formatter),
            Self::Number(number) => write!(formatter, "{number:e}"),
            Self::Complex(Complex64 { re, im }) => {
                let sign = if im.is_sign_negative() { '-' } else { '+' };
                write!(formatter, "{} {sign} {}j", Self::Number(*re), Self::Number(im.abs()))
            }
            Self::Bool(flag) => flag.fmt(formatter),
            Self::Text { text, .. } => write!(formatter, "{text:?}"),
            Self::List(items) => {
                write!(formatter, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// Whatever a graph file can hold. A relative input path starts at the working directory.
impl<T: Into<document::Value>> From<T> for Value {
    fn from(value: T) -> Self {
        Self::written(&value.into(), None)
    }
}
