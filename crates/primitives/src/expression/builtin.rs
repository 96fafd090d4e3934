//! The functions and operators of expressions.

use std::f64::consts::{FRAC_PI_2, LOG2_E, LOG10_E};

use crate::ir::Function;
use crate::{Builder, Wire};

/// The names that index a token, in `constant`, `signal` and `formula`.
pub(super) const INDEX_NAMES: [&str; 7] = ["col", "row", "page", "cols", "rows", "pages", "tick"];

/// Whether the language already gives `name` a meaning, so that no param or port may have it.
pub fn is_reserved(name: &str) -> bool {
    matches!(name, "pi" | "let") || INDEX_NAMES.contains(&name) || function(name).is_some()
}

type Lower = fn(&mut Builder, &[Wire]) -> Wire;

#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub operands: &'static [&'static str],
    pub(super) takes_complex: bool,
    pub(super) lower: Lower,
}

impl Builtin {
    /// Such as `atan2(y, x)`.
    pub fn signature(&self) -> String {
        format!("{}({})", self.name, self.operands.join(", "))
    }
}

const fn any(name: &'static str, operands: &'static [&'static str], lower: Lower) -> Builtin {
    Builtin { name, operands, takes_complex: true, lower }
}

const fn real(name: &'static str, operands: &'static [&'static str], lower: Lower) -> Builtin {
    Builtin { name, operands, takes_complex: false, lower }
}

const X: &[&str] = &["x"];
const AB: &[&str] = &["a", "b"];

pub static BUILTINS: &[Builtin] = &[
    any("if", &["c", "a", "b"], |b, x| b.select(x[0], x[1], x[2])),
    any("sin", X, |b, x| b.sin(x[0])),
    any("cos", X, |b, x| b.cos(x[0])),
    any("tan", X, |b, x| b.tan(x[0])),
    any("asin", X, |b, x| b.asin(x[0])),
    any("acos", X, |b, x| {
        if !x[0].complex {
            return b.map(Function::Acos, x);
        }
        let asin = b.asin(x[0]);
        b.subtract(FRAC_PI_2, asin)
    }),
    any("atan", X, |b, x| b.atan(x[0])),
    any("exp", X, |b, x| b.exp(x[0])),
    any("log", X, |b, x| b.log(x[0])),
    any("log2", X, |b, x| logarithm(b, x[0], Function::Log2, LOG2_E)),
    any("log10", X, |b, x| logarithm(b, x[0], Function::Log10, LOG10_E)),
    any("sqrt", X, |b, x| b.sqrt(x[0])),
    any("abs", X, |b, x| b.abs(x[0])),
    any("arg", X, |b, x| b.arg(x[0])),
    any("real", X, |b, x| b.real(x[0])),
    any("imag", X, |b, x| b.imag(x[0])),
    any("conj", X, |b, x| b.conj(x[0])),
    any("floor", X, |b, x| b.each_part(x[0], |b, part| b.map(Function::Floor, &[part]))),
    any("ceil", X, |b, x| {
        b.each_part(x[0], |b, part| {
            let negated = b.negate(part);
            let floor = b.map(Function::Floor, &[negated]);
            b.negate(floor)
        })
    }),
    any("round", X, |b, x| b.each_part(x[0], |b, part| b.map(Function::Round, &[part]))),
    real("min", AB, |b, x| b.map(Function::Min, x)),
    real("max", AB, |b, x| b.map(Function::Max, x)),
    real("atan2", &["y", "x"], |b, x| b.map(Function::Atan2, x)),
    any("sinc", X, |b, x| b.sinc(x[0])),
    any("cis", &["p"], |b, x| b.cis(x[0])),
    real("fftfreq", &["k", "n"], |b, x| {
        let half = b.multiply(x[1], 0.5);
        let half = b.map(Function::Floor, &[half]);
        let shifted = b.add(x[0], half);
        let wrapped = b.map(Function::Modulo, &[shifted, x[1]]);
        let bin = b.subtract(wrapped, half);
        b.divide(bin, x[1])
    }),
];

pub(super) static NEGATE: Builtin = any("-", X, |b, x| b.negate(x[0]));

/// Comparisons have precedence 0.
static OPERATORS: &[(u8, Builtin)] = &[
    (0, real("<", AB, |b, x| b.map(Function::Less, x))),
    (0, real("<=", AB, |b, x| b.map(Function::LessOrEqual, x))),
    (0, real(">", AB, |b, x| b.map(Function::Less, &[x[1], x[0]]))),
    (0, real(">=", AB, |b, x| b.map(Function::LessOrEqual, &[x[1], x[0]]))),
    (0, real("==", AB, |b, x| b.map(Function::Equal, x))),
    (
        0,
        real("!=", AB, |b, x| {
            let equal = b.map(Function::Equal, x);
            b.subtract(1.0, equal)
        }),
    ),
    (1, any("+", AB, |b, x| b.add(x[0], x[1]))),
    (1, any("-", AB, |b, x| b.subtract(x[0], x[1]))),
    (2, any("*", AB, |b, x| b.multiply(x[0], x[1]))),
    (2, any("/", AB, |b, x| b.divide(x[0], x[1]))),
    (2, real("%", AB, |b, x| b.map(Function::Modulo, x))),
    (POWER_PRECEDENCE, any("^", AB, |b, x| b.pow(x[0], x[1]))),
];

pub(super) const POWER_PRECEDENCE: u8 = 3;

pub(super) fn function(name: &str) -> Option<&'static Builtin> {
    BUILTINS.iter().find(|function| function.name == name)
}

/// A binary operator and its precedence.
pub(super) fn operator(symbol: &str) -> Option<(u8, &'static Builtin)> {
    OPERATORS.iter().find(|(_, operator)| operator.name == symbol).map(|(precedence, operator)| (*precedence, operator))
}

fn logarithm(builder: &mut Builder, x: Wire, real: Function, of_e: f64) -> Wire {
    if !x.complex {
        return builder.map(real, &[x]);
    }
    let natural = builder.log(x);
    builder.multiply(natural, of_e)
}
