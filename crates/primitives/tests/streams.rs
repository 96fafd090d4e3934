//! Precision, generators, noise and cycles.

mod common;

use common::Bench;
use gedae_primitives::ir::{BoxId, Function, Op, Precision};
use gedae_primitives::{Complex64, Value, Wire};

fn formula(bench: &mut Bench, text: &str, inputs: &[(&str, Wire)]) -> Wire {
    bench.add("formula", &[("value", text.into())], inputs)
}

#[test]
fn a_phase_is_double_back_through_every_formula() {
    let mut bench = Bench::new();
    let x = bench.stream(&[], false, vec![1.0]);
    let scaled = formula(&mut bench, "=x * 1e7 + tick", &[("x", x)]);
    let phasor = formula(&mut bench, "=cis(x + 1)", &[("x", scaled)]);
    let program = &bench.builder.program;
    assert_eq!([scaled, phasor].map(|wire| program[wire.node].precision), [Precision::Single; 2]);
    std::assert_matches!(program[phasor.node].op, Op::Map(Function::Cis));
    let mut behind = program[phasor.node].inputs.clone();
    while let Some(id) = behind.pop() {
        assert!(id == x.node || program[id].precision == Precision::Double, "{:?}", program[id]);
        behind.extend(&program[id].inputs);
    }
}

#[test]
fn each_part_of_a_formula_covers_only_the_axes_that_it_varies_over() {
    let mut bench = Bench::new();
    let columns = bench.add("constant", &[("value", "=col^2".into()), ("shape", [500, 300].into())], &[]);
    let first = bench.builder.program.len();
    let sum = formula(&mut bench, "=sqrt(x + 1) + exp(row)", &[("x", columns)]);
    let program = &bench.builder.program;
    let whole: Vec<_> = program.ids().skip(first).filter(|&id| program[id].shape.elements() > 500).collect();
    assert_eq!(whole, [sum.node]);
}

#[test]
fn a_generator_is_as_long_as_what_it_meets_or_as_is_needed() {
    let mut bench = Bench::new();
    let (x, ramp) = (bench.stream(&[], false, vec![10.0; 3]), bench.add("signal", &[("value", "=tick".into())], &[]));
    let sum = bench.add("add", &[], &[("x", x), ("y", ramp)]);
    assert_eq!(bench.evaluate(sum), [10.0, 11.0, 12.0]);

    let endless = bench.add("signal", &[("value", "=tick".into())], &[]);
    let sparse = bench.add("decimate", &[("factor", 5.into())], &[("x", endless)]);
    let first = bench.add("head", &[("count", 3.into())], &[("x", sparse)]);
    assert_eq!(bench.evaluate(first), [0.0, 5.0, 10.0]);
    assert!(bench.try_evaluate(sparse).unwrap_err().message.contains("never ends"));
}

#[test]
fn a_file_takes_the_place_of_its_stand_in() {
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(folder.path().join("gains.csv"), "0.1,2\n3,4\n").unwrap();
    let mut bench = Bench::new();
    let stand_in = bench.add("constant", &[("value", 7.into())], &[]);
    for (text, wanted) in [("", &[7.0][..]), ("gains.csv", &[0.1, 2.0, 3.0, 4.0])] {
        let path = Value::Text { text: text.into(), folder: Some(folder.path().into()) };
        let loaded = bench.add("load", &[("path", path)], &[("x", stand_in)]);
        assert_eq!(bench.evaluate(loaded), wanted);
    }
}

#[test]
fn no_tokens_in_gives_no_tokens_out() {
    let mut bench = Bench::new();
    let x = bench.stream(&[4], true, Vec::new());
    for (kind, argument) in [("stack", "count"), ("average", "count"), ("overlap_add", "hop"), ("resample", "up")] {
        let output = bench.add(kind, &[(argument, 3.into())], &[("x", x)]);
        assert_eq!(bench.evaluate(output).len(), 0, "{kind}");
    }
    let mean = bench.add("average", &[], &[("x", x)]);
    assert_eq!(bench.evaluate(mean).len(), 0);
}

#[test]
fn ties_go_to_the_first() {
    let mut bench = Bench::new();
    let x = bench.stream(&[5], false, vec![-3.0, -1.0, -1.0, -2.0, -1.0, 1.0, f64::NAN, 9.0, f64::NAN, 0.0]);
    let [index, peaks] = ["argmax", "peaks"].map(|kind| bench.add(kind, &[], &[("x", x)]));
    assert_eq!(bench.evaluate(index), [1.0, 1.0]);
    assert_eq!(bench.evaluate(peaks)[..5], [0.0, 1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn silence_has_no_phase_step_and_no_level() {
    let mut bench = Bench::new();
    let x = bench.stream(&[], true, vec![-1.0, -1.0, 0.0, 0.0, -1.0, 1.0]);
    let steps = bench.add("fm_demod", &[], &[("x", x)]);
    assert_eq!(bench.evaluate(steps), [0.0; 3]);
    let silence = bench.stream(&[], false, vec![0.0; 3]);
    let [level, gained] = ["decibels", "agc"].map(|kind| bench.add(kind, &[], &[("x", silence)]));
    assert_eq!((bench.evaluate(level), bench.evaluate(gained)), (vec![-200.0; 3], vec![0.0; 3]));
}

#[test]
fn noise_is_white_gaussian_and_of_unit_power() {
    const COUNT: usize = 40_000;
    let draw = |seed: i32, complex: bool| {
        let mut bench = Bench::new();
        let arguments = [
            ("seed", seed.into()),
            ("shape", [4, 10].into()),
            ("count", (COUNT / 40).into()),
            ("complex", complex.into()),
        ];
        let noise = bench.add("noise", &arguments, &[]);
        let scalars = bench.evaluate(noise);
        scalars
            .chunks(1 + usize::from(complex))
            .map(|z| Complex64::new(z[0], if complex { z[1] } else { 0.0 }))
            .collect::<Vec<_>>()
    };
    let mean = |values: &mut dyn Iterator<Item = Complex64>| values.sum::<Complex64>() / COUNT as f64;
    for (complex, fourth_moment) in [(true, 2.0), (false, 3.0)] {
        let (noise, other) = (draw(0, complex), draw(1, complex));
        assert_eq!(noise, draw(0, complex));
        assert!(mean(&mut noise.iter().copied()).norm() < 0.02);
        assert!((mean(&mut noise.iter().map(|z| z * z.conj())).re - 1.0).abs() < 0.03);
        assert!((mean(&mut noise.iter().map(|z| z.norm_sqr().powi(2).into())).re - fourth_moment).abs() < 0.2);
        for later in [&noise[1..], &noise[10..], &noise[40..], &other] {
            assert!(mean(&mut noise.iter().zip(later).map(|(a, b)| a * b.conj())).norm() < 0.02);
        }
    }
}

/// `y = x + through(delay(y))`.
fn cycle(bench: &mut Bench, x: Wire, delay: usize, through: impl Fn(&mut Bench, Wire) -> Wire) -> Wire {
    bench.in_loop = true;
    let placeholder = bench.builder.feedback(BoxId(0), x.extents(), x.complex).unwrap();
    let delayed = bench.add("delay", &[("count", delay.into())], &[("x", placeholder)]);
    let returned = through(bench, delayed);
    let y = bench.add("add", &[], &[("x", x), ("y", returned)]);
    bench.builder.close_loop(placeholder, y).unwrap();
    y
}

#[test]
fn a_cycle_through_a_scan_gives_the_closed_form() {
    let mut bench = Bench::new();
    let impulse = bench.stream(&[], false, vec![1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let y = cycle(&mut bench, impulse, 1, |bench, x| bench.add("cumsum", &[], &[("x", x)]));
    assert_eq!(bench.evaluate(y), [1.0, 1.0, 2.0, 4.0, 8.0, 16.0]);
}

#[test]
fn a_long_cycle_counts() {
    let mut bench = Bench::new();
    let ones = bench.stream(&[], false, vec![1.0; 20_000]);
    let y = cycle(&mut bench, ones, 1, |_, x| x);
    assert!(bench.evaluate(y).into_iter().eq((1..=20_000).map(f64::from)));
}

#[test]
fn a_cycle_through_frames_needs_a_delay_of_a_whole_frame() {
    let reversed_frames = |bench: &mut Bench, x: Wire| {
        let frames = bench.add("stack", &[("count", 2.into())], &[("x", x)]);
        let reversed = bench.add("slice", &[("step", (-1).into())], &[("x", frames)]);
        bench.add("split", &[], &[("x", reversed)])
    };
    let mut bench = Bench::new();
    let x = bench.stream(&[], false, vec![1.0, 2.0, 0.0, 0.0, 0.0, 0.0]);
    let [runs, stalls] = [2, 1].map(|delay| cycle(&mut bench, x, delay, reversed_frames));
    assert_eq!(bench.evaluate(runs), [1.0, 2.0, 2.0, 1.0, 1.0, 2.0]);
    assert!(bench.try_evaluate(stalls).unwrap_err().message.contains("lengthen the `delay`"));
}

#[test]
fn a_cycle_does_not_wait_for_frames_that_keep_their_order() {
    let doubled_in_frames = |bench: &mut Bench, x: Wire| {
        let frames = bench.add("stack", &[("count", 4.into())], &[("x", x)]);
        let doubled = bench.add("scale", &[("by", 2.into())], &[("x", frames)]);
        bench.add("split", &[], &[("x", doubled)])
    };
    let mut bench = Bench::new();
    let ones = bench.stream(&[], false, vec![1.0; 8]);
    let y = cycle(&mut bench, ones, 3, doubled_in_frames);
    assert_eq!(bench.evaluate(y), [1.0, 1.0, 1.0, 3.0, 3.0, 3.0, 7.0, 7.0]);
}
