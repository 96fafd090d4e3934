//! Tuning, demodulation and gain control.

use std::f64::consts::TAU;

use crate::ArgumentType::{Number, Positive};
use crate::ir::{Axis, Function, Op, Scan};
use crate::{BoxError, BoxKind, Family, Port};

pub(super) fn boxes() -> Vec<BoxKind> {
    vec![mix(), fm_demod(), agc()]
}

fn declare(name: &'static str, help: &'static str) -> BoxKind {
    BoxKind::new(name, Family::Radio, help).port(Port::new("x", "Each element is a channel.").stream())
}

fn mix() -> BoxKind {
    let measured =
        "A measured frequency, added to the argument. A stream may change it each tick; the phase stays continuous.";
    declare("mix", "Shifts in frequency: `x * cis(2 * pi * frequency * tick)`, with no drift.")
        .port(Port::new("frequency", measured).real().optional())
        .optional("frequency", Number, "In cycles per token. A negative one moves a signal down.")
        .lower(|builder, call| {
            let (x, measured) = (call.input("x")?, call.optional_input("frequency"));
            let fixed = call.get::<Option<f64>>("frequency")?;
            if let Some(measured) = measured {
                builder.broadcast(x, measured).map_err(|error| error.at_port("frequency"))?;
            } else if fixed.is_none() {
                return Err(
                    BoxError::new("`mix` needs a frequency").fix("give the argument `frequency`, or wire that input")
                );
            }
            let mut frequency = builder.literal(fixed.unwrap_or(0.0));
            if let Some(constant) = measured.filter(|measured| measured.is_constant()) {
                frequency = builder.add(constant, frequency);
            }
            let (step, stream) =
                (builder.multiply(frequency, TAU), measured.filter(|measured| !measured.is_constant()));
            // Channels share each tick's sine, and a cycle's rows are too short to repay an oscillator's table.
            if stream.is_none() && !call.in_loop && x.shape.elements() == 1 && step.shape.elements() == 1 {
                let x = builder.to_complex(x);
                let result = builder.broadcast(x, step)?;
                return Ok(builder.op(Op::Mix, &[x, step], result));
            }
            let tick = builder.index(x, Axis::TIME);
            let mut angle = builder.multiply(tick, step);
            if let Some(stream) = stream {
                let earlier = builder.shift(stream, Axis::TIME, 1);
                let turns = builder.scan(earlier, Axis::TIME, Scan::Turns);
                angle = builder.formula("angle + turns * (2 * pi)", &[("angle", angle), ("turns", turns)])?;
            }
            let oscillator = builder.cis(angle);
            Ok(builder.multiply(x, oscillator))
        })
}

fn fm_demod() -> BoxKind {
    declare("fm_demod", "The phase step from each token to the next, in radians. The first is 0.").lower(
        |builder, call| {
            let x = call.input("x")?;
            let before = builder.shift(x, Axis::TIME, 1);
            // Adding zero makes -0 into 0, so that the angle of nothing is 0 and not π.
            builder.formula(
                "let turn = x * conj(before); atan2(imag(turn), real(turn) + 0)",
                &[("x", x), ("before", before)],
            )
        },
    )
}

fn agc() -> BoxKind {
    let help = "Automatic gain control: scales each channel to a steady level. It divides by the root of the mean power \
                so far, weighted by `exp(-age / time)`, so it is settled from the first token.";
    declare("agc", help)
        .default("level", Positive, 1, "The output's RMS value.")
        .default("time", Positive, 1000, "The time constant, in tokens.")
        .default("max_gain", Number, 120, "The most gain, in dB, which is what silence gets.")
        .lower(|builder, call| {
            let (x, time): (_, f64) = (call.input("x")?, call.get("time")?);
            let kept = (-1.0 / time).exp();
            let section = builder.data(&[1, 6], false, move || Ok(vec![1.0 - kept, 0.0, 0.0, 1.0, -kept, 0.0]))?;
            // Ones go through the same filter, as the imaginary part, and come out as the sum of the weights so far.
            let power = builder.power(x);
            let both = builder.complex(power, 1.0);
            let names = [
                ("sums", builder.op(Op::Scan { axis: Axis::TIME, scan: Scan::Biquads }, &[both, section], both)),
                ("level", builder.literal(call.get("level")?)),
            ];
            let gain = builder.formula("level * sqrt(imag(sums) / real(sums))", &names)?;
            let most = builder.literal(10f64.powf(call.get::<f64>("max_gain")? / 20.0));
            let gain = builder.map(Function::Min, &[gain, most]);
            Ok(builder.multiply(x, gain))
        })
}
