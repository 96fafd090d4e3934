//! A box's arguments, and the values that each accepts.

use std::fmt;

use gedae_document::list_names;

use crate::{BoxError, MAX_ELEMENTS, MAX_RANK, Params, Value};

/// Whole numbers up to this are exact in a double, with room to add.
const MAX_WHOLE: f64 = (1u64 << 52) as f64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentType {
    /// A finite real number.
    Number,
    /// A finite real number above zero.
    Positive,
    /// A finite real number, or a list of them.
    Numbers,
    /// A real or complex number.
    Scalar,
    /// A whole number of tokens or bytes, `least` or more.
    Count {
        least: u64,
    },
    /// A whole number of elements, from `least` to [`MAX_ELEMENTS`].
    Extent {
        least: u64,
    },
    /// A whole number of either sign.
    Integer,
    /// A token axis, numbered as in NumPy.
    Axis,
    /// A list of whole numbers: a shape, or axes.
    Integers,
    Bool,
    Text,
    Choice(&'static [&'static str]),
    /// A file to read.
    InputPath,
    /// A file to read, or a list of them.
    InputPaths,
    /// A file to write.
    OutputPath,
    /// An expression that may use `col`, `tick` and the like, or a number, or nested lists of numbers.
    Formula,
}

impl ArgumentType {
    /// Evaluates `value` and checks that it is of this type. Whole numbers come back rounded.
    pub fn accept(self, value: &Value, params: &Params) -> Result<Value, BoxError> {
        if self == Self::Formula
            && let Some(expression) = value.expression()
            && expression?.sole_param(params).is_none()
        {
            return Ok(value.clone());
        }
        self.check(value.evaluate(params)?)
    }

    fn check(self, value: Value) -> Result<Value, BoxError> {
        match (self, &value) {
            (Self::Numbers, Value::List(items)) => Self::Number.check_each(items),
            (Self::Number | Self::Numbers, Value::Number(number)) if number.is_finite() => Ok(value),
            (Self::Positive, Value::Number(number)) if number.is_finite() && *number > 0.0 => Ok(value),
            (Self::Scalar | Self::Formula, Value::Number(_) | Value::Complex(_))
            | (Self::Formula, Value::List(_))
            | (Self::Bool | Self::Formula, Value::Bool(_))
            | (Self::Text, Value::Text { .. }) => Ok(value),
            // A comparison gives 1 or 0.
            (Self::Bool, &Value::Number(number)) if number == 0.0 || number == 1.0 => Ok((number == 1.0).into()),
            (Self::Count { least }, &Value::Number(number)) => whole(number, least as f64, MAX_WHOLE),
            (Self::Extent { least }, &Value::Number(number)) => whole(number, least as f64, MAX_ELEMENTS as f64),
            (Self::Integer | Self::Axis, &Value::Number(number)) => whole(number, -MAX_WHOLE, MAX_WHOLE),
            (Self::Integers, Value::List(items)) if items.len() > MAX_RANK => {
                Err(BoxError::new(format!("a token has at most {MAX_RANK} axes, but this list has {}", items.len())))
            }
            (Self::Integers, Value::List(items)) => Self::Integer.check_each(items),
            (Self::InputPaths, Value::List(items)) if !items.is_empty() => Self::InputPath.check_each(items),
            (Self::InputPath | Self::InputPaths | Self::OutputPath, Value::Text { text, .. }) => {
                check_path(text).map(|()| value)
            }
            (Self::Choice(choices), Value::Text { text, .. }) if choices.contains(&text.as_str()) => Ok(value),
            _ => Err(self.refuse(&value)),
        }
    }

    fn check_each(self, items: &[Value]) -> Result<Value, BoxError> {
        let check = |(index, item): (usize, &Value)| self.check(item.clone()).map_err(|error| error.at_element(index));
        items.iter().enumerate().map(check).collect::<Result<_, _>>().map(Value::List)
    }

    fn refuse(self, value: &Value) -> BoxError {
        let error = BoxError::new(format!("expected {self}, but found {}", value.describe()));
        match (self, value) {
            (Self::Choice(choices), Value::Text { text, .. }) => error.suggest(text, choices.iter().copied()),
            (Self::Integers, Value::Number(_)) => error.fix(format!("write `[{value}]`")),
            (_, Value::Text { text, .. }) => error.fix(format!("an expression starts with `=`: \"={text}\"")),
            _ => error,
        }
    }
}

fn whole(number: f64, least: f64, most: f64) -> Result<Value, BoxError> {
    let (rounded, shown) = (number.round(), Value::Number(number));
    if !number.is_finite() || (number - rounded).abs() > 1e-9 {
        Err(BoxError::new(format!("expected a whole number, but found {shown}")).fix("use `round`, `floor` or `ceil`"))
    } else if rounded < least {
        Err(BoxError::new(format!("expected at least {least}, but found {shown}")))
    } else if rounded > most {
        Err(BoxError::new(format!("expected at most {most}, but found {shown}")))
    } else {
        Ok(Value::Number(rounded))
    }
}

fn check_path(path: &str) -> Result<(), BoxError> {
    // In a RON string, "C:\temp" silently holds a tab.
    if path.contains(char::is_control) {
        return Err(BoxError::new(format!("the path {path:?} holds a control character"))
            .fix("separate folders with `/`, or double each `\\`"));
    }
    Ok(())
}

impl fmt::Display for ArgumentType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Number => "a real number",
            Self::Numbers => "a number or a list of numbers",
            Self::Positive => "a number above 0",
            Self::Scalar => "a real or complex number",
            Self::Count { .. } | Self::Extent { .. } => "a count",
            Self::Integer => "a whole number",
            Self::Axis => "an axis",
            Self::Integers => "a list of whole numbers",
            Self::Bool => "true or false",
            Self::Text => "text",
            Self::Choice(choices) => return write!(formatter, "one of {}", list_names(choices.iter().copied())),
            Self::InputPath | Self::OutputPath => "a path",
            Self::InputPaths => "a path or a list of paths",
            Self::Formula => "an expression, a number or a list",
        })
    }
}

/// What happens when an argument is left out.
#[derive(Clone, Debug, PartialEq)]
pub enum Omitted {
    Refused,
    /// The box does without it, as the argument's help says.
    Allowed,
    Default(Value),
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: &'static str,
    pub accepts: ArgumentType,
    pub omitted: Omitted,
    pub help: &'static str,
}
