//! Turns an expression into one `Map` node for each scalar operation.

use super::builtin::INDEX_NAMES;
use super::{Expression, Term};
use crate::ir::{AXES, Axis};
use crate::{BoxError, Builder, Params, Value, Wire};

/// What an expression's names stand for.
pub(crate) struct Scope<'a> {
    pub params: &'a Params,
    pub ports: &'a [(&'a str, Wire)],
    /// A wire with the shape and length that `col`, `tick` and the like run over.
    pub token: Option<Wire>,
}

impl Expression {
    pub(crate) fn lower(&self, builder: &mut Builder, scope: &Scope) -> Result<Wire, BoxError> {
        let mut wires: Vec<Wire> = Vec::with_capacity(self.terms.len());
        for (term, span) in &self.terms {
            let wire = match term {
                Term::Real(number) => Ok(builder.literal(*number)),
                Term::Imaginary(number) => Ok(builder.complex(0.0, *number)),
                Term::Name(name) => scope.look_up(builder, name),
                Term::Apply(function, operands) => {
                    let operands: Vec<_> = operands.iter().map(|&operand| wires[operand]).collect();
                    if function.takes_complex || operands.iter().all(|operand| !operand.complex) {
                        Ok((function.lower)(builder, &operands))
                    } else {
                        Err(BoxError::new(format!("`{}` needs real values, but is given a complex one", function.name))
                            .fix("take `abs(…)` or `real(…)` first"))
                    }
                }
            };
            wires.push(wire.map_err(|error| error.at_span(span.clone()))?);
        }
        Ok(wires[self.result])
    }
}

impl Scope<'_> {
    fn look_up(&self, builder: &mut Builder, name: &str) -> Result<Wire, BoxError> {
        if let Some(&(_, wire)) = self.ports.iter().find(|(port, _)| *port == name) {
            return Ok(wire);
        }
        if let Some(position) = INDEX_NAMES.iter().position(|index| *index == name) {
            return self.index(builder, name, position);
        }
        match self.params.get(name) {
            Some(&Value::Number(number)) => Ok(builder.literal(number)),
            Some(&Value::Bool(flag)) => Ok(builder.literal(f64::from(flag))),
            Some(Value::Complex(number)) => Ok(builder.complex(number.re, number.im)),
            Some(other) => Err(BoxError::new(format!("`{name}` is {}, not a number", other.describe()))),
            None => {
                let indices = INDEX_NAMES.into_iter().filter(|_| self.token.is_some());
                let fix =
                    if matches!(name, "i" | "j") { "write the imaginary unit as `1j`" } else { "add it to `params`" };
                Err(BoxError::new(format!("there is no param `{name}`"))
                    .fix(fix)
                    .suggest(name, self.params.keys().map(String::as_str).chain(indices)))
            }
        }
    }

    /// `position` is that of `name` in [`INDEX_NAMES`].
    fn index(&self, builder: &mut Builder, name: &str, position: usize) -> Result<Wire, BoxError> {
        let Some(token) = self.token else {
            return Err(BoxError::new(format!("`{name}` means something only in a `constant`, `signal` or `formula`")));
        };
        if name == "tick" {
            if token.is_constant() {
                return Err(BoxError::new("`tick` counts a stream's tokens, but this box is a constant")
                    .fix("make a stream with `signal`"));
            }
            return Ok(builder.index(token, Axis::TIME));
        }
        let from_last = position % 3;
        if from_last >= token.rank {
            let needed = ["1 axis", "2 axes", "3 axes"][from_last];
            return Err(BoxError::new(format!(
                "`{name}` needs a token with {needed}, but this one is {}",
                token.extents_text()
            ))
            .fix("give the box a `shape` with more axes"));
        }
        let axis = Axis(AXES - 1 - from_last);
        Ok(if position < 3 { builder.index(token, axis) } else { builder.literal(token.shape[axis] as f64) })
    }
}

impl Builder {
    /// Lowers an expression of these wires. `col`, `row` and `tick` run over the first of them.
    pub fn formula(&mut self, text: &str, wires: &[(&str, Wire)]) -> Result<Wire, BoxError> {
        let scope = Scope { params: &Params::new(), ports: wires, token: wires.first().map(|&(_, wire)| wire) };
        Expression::parse(text)?.lower(self, &scope)
    }
}
