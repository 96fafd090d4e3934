//! Boxes that rearrange a token.

use crate::ArgumentType::{Extent, Integer, Integers};
use crate::ir::{Axis, IndexMap};
use crate::{BoxError, BoxKind, Family, token_shape};

pub(super) fn boxes() -> Vec<BoxKind> {
    vec![corner_turn(), permute(), reshape(), slice(), pad(), concat(), roll()]
}

fn declare(name: &'static str, help: &'static str) -> BoxKind {
    BoxKind::new(name, Family::Shape, help).input("x", "Real or complex values.")
}

fn corner_turn() -> BoxKind {
    declare("corner_turn", "Swaps the token's last two axes.").lower(|builder, call| {
        let x = call.input("x")?;
        let rows = x.axis(-2).map_err(|_| {
            BoxError::new(format!("a corner turn needs tokens with two axes, but these are {x}"))
                .at_port("x")
                .fix("gather vectors into matrices with `stack`")
        })?;
        Ok(builder.move_axis(x, rows, Axis::LAST))
    })
}

fn permute() -> BoxKind {
    declare("permute", "Reorders the token's axes, as `numpy.transpose`.")
        .required("axes", Integers, "For each axis of the output, the input's axis that it is.")
        .lower(|builder, call| {
            let (x, axes) = (call.input("x")?, call.axes("axes")?);
            if axes.len() != x.rank {
                let message = format!("a {x} token has {} axes, but the list has {}", x.rank, axes.len());
                return Err(BoxError::new(message).at_argument("axes").fix("name each axis once"));
            }
            Ok(builder.arrange(x, &axes.into_iter().map(Some).collect::<Vec<_>>()))
        })
}

fn reshape() -> BoxKind {
    declare("reshape", "Gives the token's elements another shape, in the same order.")
        .required("shape", Integers, "The new shape. One length may be -1, for whatever is left.")
        .lower(|builder, call| {
            let (x, given) = (call.input("x")?, call.get::<Vec<i64>>("shape")?);
            let refuse = |message: String| BoxError::new(message).at_argument("shape");
            if given.iter().any(|&extent| extent < -1) || given.iter().filter(|&&extent| extent == -1).count() > 1 {
                return Err(refuse("each length must be 1 or more, but for a single -1".into()));
            }
            let mut extents: Vec<_> = given.iter().map(|extent| extent.unsigned_abs() as usize).collect();
            let (elements, known) =
                (x.shape.elements(), token_shape(&extents).map_err(|error| error.at_argument("shape"))?.elements());
            match given.iter().position(|&extent| extent == -1) {
                Some(free) if elements.is_multiple_of(known) => extents[free] = elements / known,
                None if elements == known => {}
                _ => {
                    return Err(refuse(format!(
                        "the {elements} elements of a {x} token do not make the shape {given:?}"
                    )));
                }
            }
            Ok(builder.reshape(x, &extents))
        })
}

fn slice() -> BoxKind {
    declare("slice", "Part of an axis, as the Python slice `start:stop:step`. A negative index counts from the end.")
        .optional("start", Integer, "The first index; by default, from the start.")
        .optional("stop", Integer, "The index to stop before; by default, to the end.")
        .default("step", Integer, 1, "The distance between indices. A negative one goes backwards.")
        .along_axis()
        .lower(|builder, call| {
            let ((x, axis), step): (_, i64) = (call.axis()?, call.get("step")?);
            if step == 0 {
                return Err(BoxError::new("the step cannot be 0").at_argument("step"));
            }
            let length = x.shape[axis] as i64;
            let (first, beyond) = if step > 0 { (0, length) } else { (length - 1, -1) };
            let place =
                |index: i64| if index < 0 { index + length } else { index }.clamp(first.min(beyond), first.max(beyond));
            let start = call.get::<Option<i64>>("start")?.map_or(first, place);
            let stop = call.get::<Option<i64>>("stop")?.map_or(beyond, place);
            let extent = (((stop - start) * step.signum()).max(0) as usize).div_ceil(step.unsigned_abs() as usize);
            if extent == 0 {
                let error = BoxError::new(format!("the slice takes nothing from an axis of length {length}"));
                return Err(error.fix("check `start`, `stop` and `axis`"));
            }
            let mul = if extent == 1 { 1 } else { step };
            Ok(builder.remap(x, axis, IndexMap::Affine { mul, add: start, div: 1 }, extent))
        })
}

fn pad() -> BoxKind {
    declare("pad", "Lengthens an axis with zeros.")
        .required("length", Extent { least: 1 }, "The axis's new length.")
        .default("before", Extent { least: 0 }, 0, "How many of the zeros come first.")
        .along_axis()
        .lower(|builder, call| {
            let ((x, axis), length, before): (_, usize, usize) =
                (call.axis()?, call.get("length")?, call.get("before")?);
            if before + x.shape[axis] > length {
                let message = format!("{before} zeros and {} values do not fit in {length}", x.shape[axis]);
                return Err(BoxError::new(message).at_argument("length").fix("to shorten an axis, use `slice`"));
            }
            Ok(builder.window_of(x, axis, -(before as i64), length))
        })
}

fn concat() -> BoxKind {
    declare("concat", "`x` and then `y`, end to end along an axis.")
        .input("y", "Values whose other axes are those of `x`.")
        .along_axis()
        .lower(|builder, call| {
            let ((x, axis), y) = (call.axis()?, call.input("y")?);
            if x.resized(axis, 1).extents() != y.resized(axis, 1).extents() {
                let message = format!("{} and {} cannot be joined along this axis", x.extents_text(), y.extents_text());
                return Err(BoxError::new(message).at_port("y").fix("their other axes must be equal"));
            }
            Ok(builder.concat(&[x, y], axis))
        })
}

fn roll() -> BoxKind {
    declare("roll", "Shifts an axis round, as `numpy.roll`.")
        .required("shift", Integer, "How far each value moves towards the end.")
        .along_axis()
        .lower(|builder, call| {
            let (x, axis) = call.axis()?;
            Ok(builder.roll(x, axis, call.get("shift")?))
        })
}
