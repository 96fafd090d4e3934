//! Elementwise boxes.

use crate::ArgumentType::{Formula, Integers, Number, Scalar};
use crate::expression::Scope;
use crate::ir::Function;
use crate::{BoxError, BoxKind, Builder, Call, Complex64, Family, OtherPorts, Port, Value, Wire, token_shape};

pub(super) fn boxes() -> Vec<BoxKind> {
    vec![
        binary("add", "`x + y`. Token shapes broadcast, as in NumPy.", Builder::add),
        binary("subtract", "`x - y`. Token shapes broadcast, as in NumPy.", Builder::subtract),
        binary("multiply", "`x * y`, element by element. Token shapes broadcast, as in NumPy.", Builder::multiply),
        binary("divide", "`x / y`, element by element. Token shapes broadcast, as in NumPy.", Builder::divide),
        binary("complex", "`x + 1j * y`. Token shapes broadcast, as in NumPy.", Builder::complex),
        unary("conjugate", "The complex conjugate.", Builder::conj),
        unary("real", "The real part.", Builder::real),
        unary("imag", "The imaginary part.", Builder::imag),
        unary("magnitude", "The absolute value.", Builder::abs),
        unary("power", "The squared magnitude.", Builder::power),
        unary("phase", "The angle in radians, from -π to π.", Builder::arg),
        scale(),
        decibels(),
        formula(),
    ]
}

fn unary(name: &'static str, help: &'static str, function: fn(&mut Builder, Wire) -> Wire) -> BoxKind {
    BoxKind::new(name, Family::Arithmetic, help)
        .input("x", "Real or complex values.")
        .lower(move |builder, call| Ok(function(builder, call.input("x")?)))
}

fn binary(name: &'static str, help: &'static str, function: fn(&mut Builder, Wire, Wire) -> Wire) -> BoxKind {
    BoxKind::new(name, Family::Arithmetic, help)
        .input("x", "The first operand.")
        .input("y", "The second operand.")
        .lower(move |builder, call| {
            common_token(builder, call)?;
            Ok(function(builder, call.input("x")?, call.input("y")?))
        })
}

/// Zeros of the shape and length that all the inputs broadcast to.
pub(super) fn common_token(builder: &mut Builder, call: &Call) -> Result<Wire, BoxError> {
    call.inputs().iter().try_fold(builder.literal(0.0), |token, &(port, wire)| {
        builder.broadcast(token, wire).map_err(|error| error.at_port(port))
    })
}

fn scale() -> BoxKind {
    BoxKind::new("scale", Family::Arithmetic, "Multiplies by a number.")
        .input("x", "Real or complex values.")
        .required("by", Scalar, "The factor, which may be complex.")
        .lower(|builder, call| {
            let factor = match call.get("by")? {
                Value::Complex(Complex64 { re, im }) => builder.complex(re, im),
                _ => builder.literal(call.get("by")?),
            };
            Ok(builder.multiply(call.input("x")?, factor))
        })
}

fn decibels() -> BoxKind {
    BoxKind::new("decibels", Family::Arithmetic, "A power in decibels: `10 * log10(x)`.")
        .port(Port::new("x", "Real powers.").real())
        .default("floor", Number, -200, "The least result, in dB. Zero and negative powers give it.")
        .lower(|builder, call| {
            let floor = builder.literal(call.get("floor")?);
            Ok(builder.map(Function::Decibels, &[call.input("x")?, floor]))
        })
}

fn formula() -> BoxKind {
    let help =
        "Any elementwise expression. Each name in it that is not a param is an input, and their shapes broadcast.";
    BoxKind::new("formula", Family::Arithmetic, help)
        .other_ports(OtherPorts::FreeNames("value"))
        .required("value", Formula, "The expression, such as `\"=x * cis(pi * col^2 / cols)\"`.")
        .optional("shape", Integers, "A shape for the inputs to broadcast against.")
        .lower(|builder, call| {
            let inputs = common_token(builder, call)?;
            let least = builder.zeros(&shape_argument(call)?.unwrap_or_default());
            let token = least.and_then(|least| builder.broadcast(inputs, least));
            value_over(builder, call, token.map_err(|error| error.at_argument("shape"))?)
        })
}

/// The argument `shape`, where it is given.
pub(super) fn shape_argument(call: &Call) -> Result<Option<Vec<usize>>, BoxError> {
    let Some(extents) = call.get::<Option<Vec<i64>>>("shape")? else { return Ok(None) };
    let extent = |(index, &extent): (usize, &i64)| {
        usize::try_from(extent).ok().filter(|&extent| extent > 0).ok_or_else(|| {
            let error = BoxError::new(format!("an axis needs a length of at least 1, but found {extent}"));
            BoxError { element: Some(index), ..error.at_argument("shape") }
        })
    };
    let extents: Vec<_> = extents.iter().enumerate().map(extent).collect::<Result<_, _>>()?;
    token_shape(&extents).map_err(|error| error.at_argument("shape"))?;
    Ok(Some(extents))
}

/// The argument `value` for each element of `token`.
pub(super) fn value_over(builder: &mut Builder, call: &Call, token: Wire) -> Result<Wire, BoxError> {
    let value: Value = call.get("value")?;
    let scope = Scope { params: call.params, ports: call.inputs(), token: Some(token) };
    let wire = match value.expression() {
        Some(expression) => expression.and_then(|expression| expression.lower(builder, &scope)),
        None => listed(builder, &value),
    };
    wire.and_then(|wire| builder.broadcast(wire, token)).map_err(|error| error.at_argument("value"))
}

/// A number, or nested lists of them, as a constant.
fn listed(builder: &mut Builder, value: &Value) -> Result<Wire, BoxError> {
    let mut extents = Vec::new();
    let mut level = vec![value];
    while let Some(Value::List(first)) = level.first() {
        extents.push(first.len());
        let rows = level.iter().map(|row| match row {
            Value::List(items) if items.len() == first.len() => Ok(items.iter()),
            _ => Err(BoxError::new(format!("each row of the list must have {} values, as the first has", first.len()))),
        });
        level = rows.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    }
    let number = |value: &&Value| match **value {
        Value::Number(number) => Ok(number.into()),
        Value::Bool(flag) => Ok(f64::from(flag).into()),
        Value::Complex(number) => Ok(number),
        _ => Err(BoxError::new(format!("expected a number, but found {}", value.describe()))),
    };
    let numbers: Vec<Complex64> = level.iter().map(number).collect::<Result<_, _>>()?;
    let complex = level.iter().any(|value| matches!(value, Value::Complex(_)));
    if let ([], &[Complex64 { re, im }]) = (extents.as_slice(), numbers.as_slice()) {
        return Ok(if complex { builder.complex(re, im) } else { builder.literal(re) });
    }
    let scalars: Vec<_> =
        numbers.iter().flat_map(|z| [z.re, z.im].into_iter().take(1 + usize::from(complex))).collect();
    builder.data(&extents, complex, move || Ok(scalars.clone()))
}
