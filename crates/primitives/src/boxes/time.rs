//! Boxes that move, drop, gather or average tokens.

use crate::ArgumentType::{Choice, Count, Extent};
use crate::ir::{Axis, Function, IndexMap, LengthRule, Op, Shape, Summary};
use crate::{BoxError, BoxKind, Builder, Family, Port, Wire, token_shape};

/// The most frames that `overlap_add` adds into one token.
const MOST_OVERLAPS: usize = 256;

pub(super) fn boxes() -> Vec<BoxKind> {
    const SAME: LengthRule = LengthRule::SAME;
    let (any, positive) = (Count { least: 0 }, Extent { least: 1 });
    vec![
        delay(),
        retiming("head", "The first `count` tokens.", "count", |n| {
            (IndexMap::shift(0), LengthRule { most: Some(n as u64), ..SAME })
        })
        .required("count", any, "The tokens to keep."),
        retiming("skip", "All but the first `count` tokens.", "count", |n| {
            (IndexMap::shift(n), LengthRule { add: -n, ..SAME })
        })
        .required("count", any, "The tokens to leave out."),
        retiming(
            "decimate",
            "Every `factor`-th token, from the first. It does not filter; `resample` does.",
            "factor",
            |n| (IndexMap::Affine { mul: n, add: 0, div: 1 }, LengthRule { div: n as u64, ..SAME }),
        )
        .required("factor", positive, "Divides the rate."),
        retiming("repeat", "Each token `count` times.", "count", |n| {
            (IndexMap::Affine { mul: 1, add: 0, div: n }, LengthRule { mul: n as u64, ..SAME })
        })
        .required("count", positive, "Multiplies the rate."),
        stack(),
        split(),
        overlap_add(),
        average(),
        hold(),
    ]
}

fn declare(name: &'static str, help: &'static str) -> BoxKind {
    BoxKind::new(name, Family::Time, help).port(Port::new("x", "A stream.").stream())
}

/// A box whose one argument says where each token comes from, and how many there are.
fn retiming(
    name: &'static str,
    help: &'static str,
    argument: &'static str,
    view: fn(i64) -> (IndexMap, LengthRule),
) -> BoxKind {
    declare(name, help).lower(move |builder, call| {
        let (map, rule) = view(call.get(argument)?);
        Ok(builder.retime(call.input("x")?, map, rule))
    })
}

fn delay() -> BoxKind {
    let kind =
        declare("delay", "The stream `count` tokens later, with zeros first. Its length stays. Every cycle needs one.")
            .default("count", Count { least: 0 }, 1, "The tokens to wait.")
            .lower(|builder, call| match call.get("count")? {
                0 if call.in_loop => {
                    Err(BoxError::new("a delay on a cycle needs a count of 1 or more").at_argument("count"))
                }
                count => Ok(builder.shift(call.input("x")?, Axis::TIME, count)),
            });
    BoxKind { breaks_cycle: true, ..kind }
}

fn stack() -> BoxKind {
    declare(
        "stack",
        "Gathers `count` tokens into one, along a new first axis. Scalars become vectors, and vectors matrices.",
    )
    .required("count", Extent { least: 1 }, "The tokens in each frame.")
    .optional("hop", Extent { least: 1 }, "The tokens from one frame to the next, up to `count`, which is the default.")
    .default("tail", Choice(&["pad", "drop"]), "pad", "Whether a short last frame is filled with zeros or left out.")
    .lower(|builder, call| {
        let (x, count): (_, usize) = (call.input("x")?, call.get("count")?);
        let hop = call.get::<Option<usize>>("hop")?.unwrap_or(count);
        check_hop(hop, count)?;
        let extents = [&[count], x.extents()].concat();
        token_shape(&extents).map_err(|error| error.at_argument("count"))?;
        let pad = call.get::<String>("tail")? == "pad";
        let (add, div) = (hop as i64 - count as i64, hop as u64);
        let frames =
            builder.scaled_length(x, LengthRule { add, div, round_up: pad, least: pad.into(), ..LengthRule::SAME });
        if count == 1 {
            return Ok(builder.reshape(x, &extents));
        }
        Ok(builder.regroup(x, &extents, hop * x.shape.elements(), 0, frames))
    })
}

fn check_hop(hop: usize, count: usize) -> Result<(), BoxError> {
    if hop > count {
        let error = BoxError::new(format!("a hop of {hop} would leave gaps between frames of {count}"));
        return Err(error.at_argument("hop").fix(format!("use at most {count}")));
    }
    Ok(())
}

fn first_axis(x: Wire) -> Result<Axis, BoxError> {
    x.axes()
        .next()
        .ok_or_else(|| BoxError::new("the tokens are scalars, so they have no axis to make time of").at_port("x"))
}

/// Makes time of the first axis of `frames`, with as many tokens as `rule` makes of those of `x`.
fn unstack(builder: &mut Builder, frames: Wire, x: Wire, rule: LengthRule) -> Wire {
    let (extents, length) = (&frames.extents()[1..], builder.scaled_length(x, rule));
    builder.regroup(frames, extents, Shape::new(extents).elements(), 0, length)
}

fn split() -> BoxKind {
    declare("split", "Makes time of the token's first axis. Matrices become vectors, and vectors scalars.").lower(
        |builder, call| {
            let x = call.input("x")?;
            let axis = first_axis(x)?;
            Ok(match x.shape[axis] as u64 {
                1 => builder.drop_axis(x, axis),
                mul => unstack(builder, x, x, LengthRule { mul, ..LengthRule::SAME }),
            })
        },
    )
}

fn overlap_add() -> BoxKind {
    let help = "Lays frames `hop` tokens apart and adds them. The token's first axis becomes time, so with the right \
                taper it undoes a `stack` with the same hop.";
    declare("overlap_add", help).required("hop", Extent { least: 1 }, "The tokens from one frame to the next.").lower(
        |builder, call| {
            let (x, hop): (_, usize) = (call.input("x")?, call.get("hop")?);
            let axis = first_axis(x)?;
            let (count, overlaps) = (x.shape[axis], x.shape[axis].div_ceil(hop));
            check_hop(hop, count)?;
            if overlaps > MOST_OVERLAPS {
                let error = BoxError::new(format!("{overlaps} frames would overlap, but the limit is {MOST_OVERLAPS}"));
                return Err(error.at_argument("hop").fix(format!("use at least {}", count.div_ceil(MOST_OVERLAPS))));
            }
            let length = builder.scaled_length(x, LengthRule { add: overlaps as i64 - 1, ..LengthRule::SAME });
            let mut sum = None;
            for age in 0..overlaps as i64 {
                let piece = builder.window_of(x, axis, age * hop as i64, hop);
                let late = builder.op(
                    Op::Remap { axis: Axis::TIME, map: IndexMap::shift(-age) },
                    &[piece],
                    Wire { length, ..piece },
                );
                sum = Some(sum.map_or(late, |sum| builder.add(sum, late)));
            }
            let rule = LengthRule { mul: hop as u64, add: (count - hop) as i64, ..LengthRule::SAME };
            Ok(unstack(builder, sum.unwrap_or(x), x, rule))
        },
    )
}

fn average() -> BoxKind {
    declare("average", "The mean of each `count` tokens, or of all of them. The last mean is of those that are left.")
        .optional("count", Extent { least: 1 }, "The tokens in each mean; by default all, which gives one token.")
        .lower(|builder, call| {
            let x = call.input("x")?;
            let Some(count) = call.get("count")? else {
                let mean = summarise(builder, x, Summary::Mean, call.in_loop)?;
                return Ok(Wire {
                    length: builder.scaled_length(x, LengthRule { most: Some(1), ..LengthRule::SAME }),
                    ..mean
                });
            };
            let ones = Wire { length: x.length, ..builder.literal(1.0) };
            let (sums, counts) = (builder.sum_ticks(x, count), builder.sum_ticks(ones, count));
            Ok(builder.divide(sums, counts))
        })
}

fn hold() -> BoxKind {
    let help = "The stream's first token, as a constant. `x -> average -> hold` is an estimate from the whole run to use \
                on `x` itself; files are read again for it.";
    declare("hold", help).lower(|builder, call| {
        let x = call.input("x")?;
        let node = &builder.program[x.node];
        if let (Op::Map(Function::Identity), &[input]) = (&node.op, node.inputs.as_slice())
            && let Op::Hold(Summary::Mean) = builder.program[input].op
        {
            // An average of all tokens is a constant already, and needs no second run.
            return Ok(Wire { node: input, length: None, ..x });
        }
        summarise(builder, x, Summary::First, call.in_loop)
    })
}

fn summarise(builder: &mut Builder, x: Wire, summary: Summary, in_loop: bool) -> Result<Wire, BoxError> {
    if in_loop {
        return Err(
            BoxError::new("this box takes a run of its own, so it cannot lie on a cycle").fix("move it outside")
        );
    }
    Ok(builder.op(Op::Hold(summary), &[x], Wire { length: None, ..x }))
}
