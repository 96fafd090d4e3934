//! A token from a box's inputs, or from its arguments `shape` and `value`.

use crate::expression::Scope;
use crate::{BoxError, Builder, Call, Complex64, Value, Wire, token_shape};

/// Zeros of the shape and length that all the inputs broadcast to.
pub(super) fn common_token(builder: &mut Builder, call: &Call) -> Result<Wire, BoxError> {
    call.inputs().iter().try_fold(builder.literal(0.0), |token, &(port, wire)| {
        builder.broadcast(token, wire).map_err(|error| error.at_port(port))
    })
}

/// The argument `shape`, where it is given.
pub(super) fn shape_argument(call: &Call) -> Result<Option<Vec<usize>>, BoxError> {
    let Some(extents) = call.get::<Option<Vec<i64>>>("shape")? else { return Ok(None) };
    let extent = |(index, &extent): (usize, &i64)| {
        usize::try_from(extent).ok().filter(|&extent| extent > 0).ok_or_else(|| {
            let error = BoxError::new(format!("an axis needs a length of at least 1, but found {extent}"));
            error.at_argument("shape").at_element(index)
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
