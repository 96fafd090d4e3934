//! What the boxes refuse, and where they say the fault is.

mod common;

use common::Bench;
use gedae_primitives::{ArgumentType, Family, Omitted, Place, Registry, Value, Wire};

/// Such as `complex 2 3` or `constant 4`.
fn wire(bench: &mut Bench, description: &str) -> Wire {
    let extents: Vec<usize> = description.split(' ').filter_map(|word| word.parse().ok()).collect();
    let complex = description.contains("complex");
    if description.contains("constant") {
        return bench.builder.data(&extents, complex, || Err("never computed".into())).unwrap();
    }
    bench.stream(&extents, complex, Vec::new())
}

#[track_caller]
fn refuses(kind: &str, arguments: &[(&str, Value)], inputs: &[(&str, &str)], place: Place, message: &str) {
    let mut bench = Bench::new();
    bench.params.insert("gain".into(), 2.into());
    let inputs: Vec<_> = inputs.iter().map(|&(port, description)| (port, wire(&mut bench, description))).collect();
    let error = bench.try_add(kind, arguments, &inputs).unwrap_err().remove(0);
    assert!(error.to_string().contains(message), "{kind}: {error}");
    assert_eq!(error.place, place, "{kind}");
}

fn argument(name: &str) -> Place {
    Place::Argument(name.into())
}

fn port(name: &str) -> Place {
    Place::Port(name.into())
}

#[test]
fn a_constant_has_no_time() {
    for kind in ["delay", "split", "average", "hold", "fm_demod", "agc", "resample", "mix"] {
        refuses(kind, &[], &[("x", "constant 4")], port("x"), "make a stream with `signal`");
    }
    for kind in ["head", "skip", "repeat", "stack"] {
        refuses(kind, &[("count", 2.into())], &[("x", "constant 4")], port("x"), "needs a stream");
    }
    refuses("formula", &[("value", "=x * tick".into())], &[("x", "constant")], argument("value"), "`signal`");
    refuses("constant", &[("value", "=tick".into())], &[], argument("value"), "`signal`");
    refuses("fir", &[], &[("x", ""), ("taps", "4")], port("taps"), "needs a constant, but is given a real 4 stream");
}

#[test]
fn the_token_must_have_the_axis() {
    refuses("fft", &[], &[("x", "")], argument("axis"), "`stack`");
    refuses(
        "sum",
        &[("axis", 2.into())],
        &[("x", "complex 2 3")],
        argument("axis"),
        "a complex 2×3 token has no axis 2",
    );
    refuses("corner_turn", &[], &[("x", "8")], port("x"), "two axes");
    refuses("split", &[], &[("x", "")], port("x"), "scalars");
    refuses("peaks", &[("wrap", [0].into())], &[("x", "4 8")], argument("wrap"), "not one of `axes`");
    refuses("permute", &[("axes", [1, -1].into())], &[("x", "2 3")], argument("axes"), "named twice");
    refuses("permute", &[("axes", [0].into())], &[("x", "2 3")], argument("axes"), "has 2 axes");
    refuses(
        "formula",
        &[("value", "=x * rows".into())],
        &[("x", "8")],
        argument("value"),
        "`rows` needs a token with 2 axes",
    );
}

#[test]
fn counts_are_whole_and_in_range() {
    refuses("delay", &[("count", (-1).into())], &[("x", "")], argument("count"), "at least 0");
    refuses("stack", &[("count", "=2 + 2e-9".into())], &[("x", "")], argument("count"), "a whole number");
    refuses("stack", &[("count", "gain".into())], &[("x", "")], argument("count"), "\"=gain\"");
    refuses("stack", &[("count", 4.into()), ("hop", 5.into())], &[("x", "")], argument("hop"), "at most 4");
    refuses("constant", &[("value", 1.into()), ("shape", [2, 0].into())], &[], argument("shape"), "at least 1");
    let mut bench = Bench::new();
    let x = wire(&mut bench, "");
    assert_eq!(bench.add("stack", &[("count", "=0.1 * 3 * 10".into())], &[("x", x)]).extents(), [3]);
}

#[test]
fn complex_values_have_no_order() {
    for kind in ["decibels", "max", "min", "argmax", "median", "peaks", "rfft", "unwrap"] {
        refuses(kind, &[], &[("x", "complex 4")], port("x"), "needs real values");
    }
    refuses("formula", &[("value", "=x > 0".into())], &[("x", "complex")], argument("value"), "needs real values");
}

#[test]
fn shapes_must_meet() {
    refuses("add", &[], &[("x", "2 3"), ("y", "2")], port("y"), "the shapes 2×3 and 2 do not broadcast");
    refuses("concat", &[], &[("x", "2 3"), ("y", "3 3")], port("y"), "cannot be joined");
    refuses("matmul", &[], &[("x", "2 3"), ("y", "2 3")], port("y"), "no matrix product");
    refuses("reshape", &[("shape", [4, -1].into())], &[("x", "2 3")], argument("shape"), "the 6 elements");
    refuses("pad", &[("length", 3.into())], &[("x", "4")], argument("length"), "`slice`");
    refuses("slice", &[("start", 4.into())], &[("x", "4")], Place::Box, "takes nothing");
    refuses("cfar", &[("guard", 2.into()), ("train", 1.into())], &[("x", "5")], argument("guard"), "fewer than 6");
    refuses("convolve", &[("mode", "valid".into())], &[("x", "3"), ("taps", "constant 4")], argument("mode"), "4 taps");
    refuses("constant", &[("value", Value::from([vec![1, 2], vec![3]]))], &[], argument("value"), "each row");
}

#[test]
fn names_get_a_likely_fix() {
    refuses("fft", &[("axes", 0.into())], &[("x", "4")], Place::ArgumentName("axes".into()), "did you mean `axis`?");
    refuses("window", &[("kind", "haming".into())], &[("x", "4")], argument("kind"), "did you mean `hamming`?");
    refuses("fir", &[], &[("x", ""), ("tap", "constant 4")], port("tap"), "did you mean `taps`?");
    refuses("add", &[], &[("x", "")], port("y"), "nothing is wired");
    refuses("scale", &[], &[("x", "")], Place::Box, "needs the argument `by`");
    refuses("formula", &[("value", "=x * gian".into())], &[("x", "")], argument("value"), "did you mean `gain`?");
    refuses("formula", &[("value", "=gain".into())], &[("gain", "")], port("gain"), "both a param and a wired input");
    refuses("read", &[("path", "C:\temp".into())], &[], argument("path"), "control character");
    refuses("read", &[("path", "".into())], &[], argument("path"), "the path is empty");
    refuses("read", &[("path", ["a.npy", ""].into())], &[("x", "")], argument("path"), "the path is empty");
    refuses("write", &[("path", "".into())], &[("x", "")], argument("path"), "the path is empty");
}

#[test]
fn filters_have_edges_below_half_the_rate() {
    refuses("lowpass", &[("length", 9.into()), ("cutoff", 3000.into())], &[], argument("cutoff"), "divide a frequency");
    refuses("highpass", &[("length", 8.into()), ("cutoff", 0.1.into())], &[], argument("length"), "use 9");
    refuses(
        "butterworth",
        &[("order", 2.into()), ("cutoff", [0.1, 0.2].into())],
        &[],
        argument("cutoff"),
        "one cutoff",
    );
    refuses("resample", &[("cutoff", 0.6.into())], &[("x", "")], argument("cutoff"), "at most 0.5");
    refuses("resample", &[("rate", 48000.into())], &[("x", "")], argument("rate"), "rate is not known");
}

#[test]
fn tokens_have_a_limit() {
    refuses("stack", &[("count", 2.into())], &[("x", "2 2 2 2")], argument("count"), "at most 4 axes");
    refuses("stack", &[("count", 100_000.into())], &[("x", "100000")], argument("count"), "over the limit");
    refuses("add", &[], &[("x", "100000 1"), ("y", "100000")], port("y"), "over the limit");
    refuses("noise", &[("shape", [1e15, 1e15].into())], &[], argument("shape"), "over the limit");
}

#[test]
fn all_faults_of_a_box_are_reported_together() {
    let errors = Bench::new().try_add("pad", &[("before", true.into()), ("colour", 1.into())], &[]).unwrap_err();
    let places: Vec<_> = errors.into_iter().map(|error| error.place).collect();
    assert_eq!(places, [Place::ArgumentName("colour".into()), Place::Box, argument("before"), port("x")]);
}

fn extreme_value(random: &mut fastrand::Rng, accepts: ArgumentType) -> Value {
    const NUMBERS: [f64; 14] = [0., 1., 1., 2., 3., -1., -2., 0.25, 17., 8209., 2147483647., 2147483648., 4e15, 1e300];
    let mut number = || Value::from(random.choice(NUMBERS).unwrap());
    match accepts {
        ArgumentType::Integers => Value::List([number(), number(), number()][..random.usize(..4)].into()),
        ArgumentType::Bool => random.bool().into(),
        ArgumentType::Choice(choices) => (*random.choice(choices).unwrap()).into(),
        _ => number(),
    }
}

/// In a debug build, this also finds any arithmetic that overflows.
#[test]
fn extreme_arguments_and_shapes_give_a_wire_or_an_error() {
    const EXTENTS: [&str; 9] =
        ["", "1", "6", "20 20", "2 1 3 17", "2147483647", "2147483648", "46337 46337", "2 3 5 71582788"];
    let (mut random, mut lowered) = (fastrand::Rng::with_seed(2), 0);
    for kind in Registry::standard().iter().filter(|kind| kind.family != Family::Sinks) {
        let mut bench = Bench::new();
        for _ in 0..300 {
            let mut arguments = Vec::new();
            for argument in &kind.arguments {
                if argument.omitted == Omitted::Refused || random.usize(..3) == 0 {
                    arguments.push((argument.name, extreme_value(&mut random, argument.accepts)));
                }
            }
            let mut input = |constant: bool| {
                let constant = if constant || random.usize(..5) == 0 { "constant" } else { "" };
                let description =
                    format!("{constant} {} {}", ["", "complex"][random.usize(..2)], random.choice(EXTENTS).unwrap());
                wire(&mut bench, &description)
            };
            let inputs: Vec<_> = kind.ports.iter().map(|port| (port.name.as_str(), input(port.constant))).collect();
            if let Ok(Some(output)) = bench.try_add(kind.name, &arguments, &inputs) {
                let node = &bench.builder.program[output.node];
                assert_eq!(
                    (node.shape, node.complex, node.is_constant()),
                    (output.shape, output.complex, output.is_constant())
                );
                lowered += 1;
            }
        }
    }
    assert!(lowered > 5000, "only {lowered} boxes were accepted");
}
