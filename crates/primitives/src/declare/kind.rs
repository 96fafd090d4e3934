//! One kind of box.

use std::fmt;
use std::sync::Arc;

use gedae_document::list_names;

use super::{Argument, ArgumentType, Call, Omitted};
use crate::{BoxError, Builder, Params, Place, Value, Wire, is_reserved};

/// The palette's groups, in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    Sources,
    Sinks,
    Arithmetic,
    Transforms,
    Filters,
    Statistics,
    Detection,
    Shape,
    Time,
    Radio,
    Subgraphs,
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

/// An input of a box.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    pub name: String,
    pub help: &'static str,
    pub optional: bool,
    /// Whether a stream is refused.
    pub constant: bool,
    /// Whether a constant is refused.
    pub stream: bool,
    /// Whether complex values are refused.
    pub real: bool,
}

impl Port {
    pub fn new(name: &str, help: &'static str) -> Self {
        Self { name: name.into(), help, optional: false, constant: false, stream: false, real: false }
    }

    #[must_use]
    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    #[must_use]
    pub fn constant(self) -> Self {
        Self { constant: true, ..self }
    }

    #[must_use]
    pub fn stream(self) -> Self {
        Self { stream: true, ..self }
    }

    #[must_use]
    pub fn real(self) -> Self {
        Self { real: true, ..self }
    }

    /// Refuses a wire that this input does not take.
    pub fn check(&self, wire: Wire) -> Result<(), BoxError> {
        let (wanted, fix) = if self.constant && !wire.is_constant() {
            ("a constant", "make a constant of its first token with `hold`")
        } else if self.stream && wire.is_constant() {
            ("a stream", "a constant has no time axis; make a stream with `signal`")
        } else if self.real && wire.complex {
            ("real values", "put `power`, `magnitude` or `real` before it")
        } else {
            return Ok(());
        };
        let given = if wire.is_constant() { wire.to_string() } else { format!("{wire} stream") };
        let message = format!("the input `{}` needs {wanted}, but is given a {given}", self.name);
        Err(BoxError::new(message).at_port(&self.name).fix(fix))
    }
}

/// The inputs that a box has beyond those declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherPorts {
    None,
    /// One for each name in this argument's expression that is not a param.
    FreeNames(&'static str),
    /// One for each wire into it, whatever its name.
    Any,
}

type Lower = dyn Fn(&mut Builder, &Call) -> Result<Wire, BoxError> + Send + Sync;

/// A box's declaration, and how it lowers to ops.
#[derive(Clone)]
pub struct BoxKind {
    pub name: &'static str,
    pub family: Family,
    /// Markdown. The first sentence stands alone: see [`BoxKind::summary`].
    pub help: &'static str,
    pub ports: Vec<Port>,
    pub other_ports: OtherPorts,
    pub arguments: Vec<Argument>,
    pub has_output: bool,
    /// Whether its output depends on earlier tokens only, so that a cycle may pass through it.
    pub breaks_cycle: bool,
    pub(crate) lower: Arc<Lower>,
}

impl BoxKind {
    /// A box with no ports or arguments yet, which passes `x` on until it is given a lowering.
    pub fn new(name: &'static str, family: Family, help: &'static str) -> Self {
        Self {
            name,
            family,
            help,
            ports: Vec::new(),
            other_ports: OtherPorts::None,
            arguments: Vec::new(),
            has_output: family != Family::Sinks,
            breaks_cycle: false,
            lower: Arc::new(|_, call| call.input("x")),
        }
    }

    #[must_use]
    pub fn port(mut self, port: Port) -> Self {
        self.ports.push(port);
        self
    }

    /// Adds a port that takes any wire.
    #[must_use]
    pub fn input(self, name: &str, help: &'static str) -> Self {
        self.port(Port::new(name, help))
    }

    #[must_use]
    pub fn other_ports(self, other_ports: OtherPorts) -> Self {
        Self { other_ports, ..self }
    }

    /// Adds an argument that must be given.
    #[must_use]
    pub fn required(self, name: &'static str, accepts: ArgumentType, help: &'static str) -> Self {
        self.argument(Argument { name, accepts, omitted: Omitted::Refused, help })
    }

    /// Adds an argument that may be left out, and has no fixed default.
    #[must_use]
    pub fn optional(self, name: &'static str, accepts: ArgumentType, help: &'static str) -> Self {
        self.argument(Argument { name, accepts, omitted: Omitted::Allowed, help })
    }

    /// Adds an argument with a default.
    #[must_use]
    pub fn default(
        self,
        name: &'static str,
        accepts: ArgumentType,
        value: impl Into<Value>,
        help: &'static str,
    ) -> Self {
        self.argument(Argument { name, accepts, omitted: Omitted::Default(value.into()), help })
    }

    /// Adds `axis: -1`, which [`Call::axis`] reads.
    #[must_use]
    pub fn along_axis(self) -> Self {
        self.default("axis", ArgumentType::Axis, -1, "The token axis to work along; -1 is the last.")
    }

    fn argument(mut self, argument: Argument) -> Self {
        self.arguments.push(argument);
        self
    }

    /// Sets how the box becomes ops. What a sink returns is ignored.
    #[must_use]
    pub fn lower(self, lower: impl Fn(&mut Builder, &Call) -> Result<Wire, BoxError> + Send + Sync + 'static) -> Self {
        Self { lower: Arc::new(lower), ..self }
    }

    /// The first sentence of the help.
    pub fn summary(&self) -> &'static str {
        self.help.split_inclusive(". ").next().unwrap_or_default().trim_end()
    }

    /// The inputs of a box with these arguments. It reads no file, and tolerates any error.
    pub fn ports_for(&self, arguments: &[(String, Value)], is_param: impl Fn(&str) -> bool) -> Vec<Port> {
        let mut ports = self.ports.clone();
        if let OtherPorts::FreeNames(argument) = self.other_ports
            && let Some((_, value)) = arguments.iter().find(|(name, _)| name == argument)
            && let Some(Ok(expression)) = value.expression()
        {
            let names = expression.free_names().filter(|name| !is_param(name));
            ports.extend(names.map(|name| Port::new(name, "A name in the expression.")));
            ports.sort_by_key(|port| (port.name != "x", port.name != "y"));
        }
        ports
    }

    /// Every error that shows without the inputs' shapes, for a box whose inputs could not be worked out.
    pub fn check(&self, arguments: &[(String, Value)], params: &Params, wired: &[&str]) -> Vec<BoxError> {
        self.accept(arguments, params, wired).err().unwrap_or_default()
    }

    /// The arguments, evaluated and with their defaults.
    pub(crate) fn accept(
        &self,
        given: &[(String, Value)],
        params: &Params,
        wired: &[&str],
    ) -> Result<Vec<(&'static str, Value)>, Vec<BoxError>> {
        let declared = |name: &str| self.arguments.iter().any(|argument| argument.name == name);
        let mut errors: Vec<_> =
            given.iter().filter(|(name, _)| !declared(name)).map(|(name, _)| self.unknown_argument(name)).collect();
        let mut values = Vec::new();
        for Argument { name, accepts, omitted, .. } in &self.arguments {
            match (given.iter().find(|(given, _)| given == name), omitted) {
                (Some((_, value)), _) | (None, Omitted::Default(value)) => match accepts.accept(value, params) {
                    Ok(value) => values.push((*name, value)),
                    Err(error) => errors.push(error.at_argument(name)),
                },
                (None, Omitted::Allowed) => {}
                (None, Omitted::Refused) => errors.push(
                    BoxError::new(format!("`{}` needs the argument `{name}`", self.name))
                        .fix(format!("add `{name}:` with {accepts}")),
                ),
            }
        }
        let ports_known = match self.other_ports {
            OtherPorts::FreeNames(argument) => values.iter().any(|(name, _)| *name == argument),
            _ => true,
        };
        if ports_known {
            errors.extend(self.port_errors(given, params, wired));
        }
        if errors.is_empty() { Ok(values) } else { Err(errors) }
    }

    fn unknown_argument(&self, name: &str) -> BoxError {
        let names = || self.arguments.iter().map(|argument| argument.name);
        let error = BoxError::new(format!("`{}` has no argument `{name}`", self.name));
        let error = if self.ports.iter().any(|port| port.name == name) {
            error.fix(format!("`{name}` is an input: wire a box to it"))
        } else if self.arguments.is_empty() {
            error.fix("it takes none")
        } else {
            error.fix(format!("it takes {}", list_names(names()))).suggest(name, names())
        };
        BoxError { place: Place::ArgumentName(name.into()), ..error }
    }

    fn port_errors(&self, given: &[(String, Value)], params: &Params, wired: &[&str]) -> Vec<BoxError> {
        let ports = self.ports_for(given, |name| params.contains_key(name));
        let names = || ports.iter().map(|port| port.name.as_str());
        let unknown =
            wired.iter().filter(|name| self.other_ports != OtherPorts::Any && !names().any(|port| port == **name));
        let unknown = unknown.map(|&name| {
            let error = match self.other_ports {
                OtherPorts::FreeNames(_) if params.contains_key(name) || is_reserved(name) => {
                    let other = if is_reserved(name) { "a built-in name" } else { "a param" };
                    BoxError::new(format!("`{name}` is both {other} and a wired input")).fix("rename the input")
                }
                _ if ports.is_empty() => BoxError::new(format!("this `{}` has no inputs", self.name)),
                _ => BoxError::new(format!("this `{}` has no input `{name}`", self.name))
                    .fix(format!("its inputs are {}", list_names(names())))
                    .suggest(name, names()),
            };
            error.at_port(name)
        });
        let unwired = ports.iter().filter(|port| !port.optional && !wired.contains(&port.name.as_str()));
        unknown.chain(unwired.map(|port| self.unwired(&port.name, given, params))).collect()
    }

    fn unwired(&self, port: &str, given: &[(String, Value)], params: &Params) -> BoxError {
        let OtherPorts::FreeNames(argument) = self.other_ports else {
            return BoxError::new(format!("nothing is wired to the input `{port}`")).at_port(port);
        };
        let value = given.iter().find(|(name, _)| name == argument);
        let span = value.and_then(|(_, value)| value.expression()?.ok()?.span_of(port));
        let error = BoxError::new(format!("`{port}` is neither a param nor a wired input"))
            .fix(format!("wire a box to the input `{port}`, or add it to `params`"))
            .suggest(port, params.keys().map(String::as_str));
        BoxError { span, ..error.at_argument(argument) }
    }
}

impl fmt::Debug for BoxKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("BoxKind").field(&self.name).finish()
    }
}
