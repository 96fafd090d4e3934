//! The expressions of params, arguments and formulas.
//!
//! An expression is a flat list of terms in which operands come first, so only the parser recurses. It has one
//! meaning, its lowering to ops: a constant is evaluated by lowering it and letting the builder fold the literals.

mod builtin;
mod lexer;
mod lower;
mod parser;

use std::ops::Range;

use crate::{BoxError, Builder, Params, Value};
pub use builtin::{BUILTINS, Builtin, is_reserved};
pub(crate) use lower::Scope;

#[derive(Clone, Debug)]
enum Term {
    Real(f64),
    Imaginary(f64),
    /// A param, a port or an index. A `let` name never appears: its uses point at its value's term.
    Name(String),
    Apply(&'static Builtin, Vec<usize>),
}

#[derive(Clone, Debug)]
pub struct Expression {
    terms: Vec<(Term, Range<usize>)>,
    result: usize,
}

impl Expression {
    /// Parses `text`, with or without its leading `=`.
    pub fn parse(text: &str) -> Result<Self, BoxError> {
        parser::parse(text)
    }

    /// The names that must be params or ports, each once, in order of first use.
    pub fn free_names(&self) -> impl Iterator<Item = &str> {
        self.names().map(|(name, _)| name).filter(|name| !is_reserved(name))
    }

    /// Where `name` is first used.
    pub fn span_of(&self, name: &str) -> Option<Range<usize>> {
        self.names().find(|(used, _)| *used == name).map(|(_, span)| span.clone())
    }

    /// The value of an expression of params alone. One that is just a param's name may be text or a list.
    pub fn evaluate(&self, params: &Params) -> Result<Value, BoxError> {
        if let Some(value) = self.sole_param(params) {
            return Ok(value.clone());
        }
        let mut builder = Builder::default();
        let wire = self.lower(&mut builder, &Scope { params, ports: &[], token: None })?;
        let number = builder.literal_value(wire).ok_or_else(|| BoxError::new("this is not a constant"))?;
        Ok(if wire.complex { Value::Complex(number) } else { Value::Number(number.re) })
    }

    pub(crate) fn sole_param<'a>(&self, params: &'a Params) -> Option<&'a Value> {
        match self.terms.as_slice() {
            [(Term::Name(name), _)] => params.get(name),
            _ => None,
        }
    }

    fn names(&self) -> impl Iterator<Item = (&str, &Range<usize>)> {
        self.terms.iter().filter_map(|(term, span)| match term {
            Term::Name(name) => Some((name.as_str(), span)),
            _ => None,
        })
    }
}
