//! Elementwise boxes.

use super::token::{common_token, shape_argument, value_over};
use crate::ArgumentType::{Formula, Integers, Number, Scalar};
use crate::ir::Function;
use crate::{BoxKind, Builder, Complex64, Family, OtherPorts, Port, Value, Wire};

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
