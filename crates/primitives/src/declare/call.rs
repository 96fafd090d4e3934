//! What a lowering is given.

use std::fmt;
use std::path::PathBuf;

use num_complex::Complex64;

use crate::ir::Axis;
use crate::{BoxError, Params, Value, Wire};

/// One box, whose arguments and inputs have passed the checks that its declaration implies.
pub struct Call<'a> {
    /// The box's name in the graph.
    pub name: &'a str,
    pub params: &'a Params,
    /// Whether the box lies on a cycle, where it must not wait for later tokens.
    pub in_loop: bool,
    pub(crate) arguments: Vec<(&'static str, Value)>,
    pub(crate) inputs: Vec<(&'a str, Wire)>,
}

impl Call<'_> {
    /// An argument, as any type that [`FromValue`] lists. Ask for an `Option` if it may be left out.
    pub fn get<T: FromValue>(&self, name: &str) -> Result<T, BoxError> {
        let value = self.arguments.iter().find(|(argument, _)| *argument == name);
        value.map_or_else(T::omitted, |(_, value)| T::from_value(value)).ok_or_else(|| {
            BoxError::new(format!("the box reads `{name}` as a type that its declaration does not give"))
                .at_argument(name)
        })
    }

    /// A number that has an upper limit.
    pub fn at_most<T: FromValue + PartialOrd + fmt::Display>(&self, name: &str, most: T) -> Result<T, BoxError> {
        match self.get(name)? {
            number if number <= most => Ok(number),
            number => Err(BoxError::new(format!("expected at most {most}, but found {number}")).at_argument(name)),
        }
    }

    pub fn input(&self, port: &str) -> Result<Wire, BoxError> {
        self.optional_input(port).ok_or_else(|| BoxError::new(format!("nothing is wired to `{port}`")).at_port(port))
    }

    pub fn optional_input(&self, port: &str) -> Option<Wire> {
        self.inputs.iter().find(|(name, _)| *name == port).map(|&(_, wire)| wire)
    }

    /// Every wired input, by port.
    pub fn inputs(&self) -> &[(&str, Wire)] {
        &self.inputs
    }

    /// The input `x`, and the axis of it that the argument `axis` names.
    pub fn axis(&self) -> Result<(Wire, Axis), BoxError> {
        let x = self.input("x")?;
        Ok((x, x.axis(self.get("axis")?).map_err(|error| error.at_argument("axis"))?))
    }

    /// The distinct axes of `x` that a list argument names; none if it is left out.
    pub fn axes(&self, name: &str) -> Result<Vec<Axis>, BoxError> {
        let (x, mut axes) = (self.input("x")?, Vec::new());
        for (element, index) in self.get::<Option<Vec<i64>>>(name)?.into_iter().flatten().enumerate() {
            let place = |error: BoxError| error.at_argument(name).at_element(element);
            let axis = x.axis(index).map_err(place)?;
            if axes.contains(&axis) {
                return Err(place(BoxError::new(format!("axis {index} is named twice"))));
            }
            axes.push(axis);
        }
        Ok(axes)
    }
}

/// A Rust type that an argument can be read as.
pub trait FromValue: Sized {
    fn from_value(value: &Value) -> Option<Self>;

    /// What an argument that was left out reads as.
    fn omitted() -> Option<Self> {
        None
    }
}

macro_rules! from_value {
    ($($type:ty: $($pattern:pat => $result:expr),+;)*) => {$(
        impl FromValue for $type {
            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    $($pattern => Some($result),)+
                    _ => None,
                }
            }
        }
    )*};
}

from_value! {
    f64: Value::Number(number) => *number;
    i64: Value::Number(number) => *number as i64;
    u64: Value::Number(number) => *number as u64;
    usize: Value::Number(number) => *number as usize;
    bool: Value::Bool(flag) => *flag;
    String: Value::Text { text, .. } => text.clone();
    Complex64: Value::Number(number) => number.into(), Value::Complex(number) => *number;
}

/// An input path, which starts at the folder of the graph file that it was written in, or if there is no such
/// file there at the working directory. `-` stays as it is.
impl FromValue for PathBuf {
    fn from_value(value: &Value) -> Option<Self> {
        let written = Self::from(String::from_value(value)?);
        Some(value.path_beside_graph().filter(|beside| beside.exists() || !written.exists()).unwrap_or(written))
    }
}

impl FromValue for Value {
    fn from_value(value: &Value) -> Option<Self> {
        Some(value.clone())
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        T::from_value(value).map(Some)
    }

    fn omitted() -> Option<Self> {
        Some(None)
    }
}

/// A single value reads as a list of one.
impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::List(items) => items.iter().map(T::from_value).collect(),
            _ => Some(vec![T::from_value(value)?]),
        }
    }
}
