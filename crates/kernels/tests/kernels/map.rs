//! The elementwise opcodes against the standard library's functions in double precision.

use gedae_kernels::map::Arithmetic::{self, *};
use gedae_kernels::map::{BLOCK, DOUBLE, Instruction, Opcode, Operand, run};
use gedae_kernels::{LANES, Level, Line, uniform};

use crate::{after, assert_needs_local, noise};

/// Two blocks and a part of one.
const ELEMENTS: usize = 2 * BLOCK + 3;
const NUMBERS: usize = ELEMENTS * LANES;

/// Every pair of awkward values, and then ordinary ones. None is denormal, since an SPE sees those as zero.
fn arguments() -> [Vec<f64>; 3] {
    let sizes = [0.0, f32::MIN_POSITIVE, 1e-30, 1e-5, 0.5, 1.0, 1.5, 2.5, 3.0, 88.0, 1e9, 1e30, 2e38, f32::MAX];
    let awkward: Vec<_> = sizes.into_iter().chain([f32::INFINITY, f32::NAN]).flat_map(|size| [size, -size]).collect();
    let count = awkward.len();
    [(1, 1), (2, count), (3, 7)].map(|(key, pace)| {
        let pairs = (0..count * count).map(|index| awkward[index / pace % count]);
        pairs.chain(noise(key, NUMBERS).into_iter().map(|x| 20.0 * x.powi(3))).take(NUMBERS).map(f64::from).collect()
    })
}

fn singles(numbers: &[f64]) -> Vec<f32> {
    numbers.iter().map(|number| *number as f32).collect()
}

fn doubles(numbers: &[f64]) -> Vec<f32> {
    numbers.iter().flat_map(|number| [0, 32].map(|shift| f32::from_bits((number.to_bits() >> shift) as u32))).collect()
}

fn operand(offset: usize, step: usize) -> Operand {
    Operand { line: Line { offset, step }, temporary: false }
}

/// Both results of one instruction.
fn results(level: Level, opcode: Opcode, inputs: &[Vec<f32>]) -> [Vec<f64>; 2] {
    let width = if matches!(opcode, Opcode::Double(_) | Opcode::Widen | Opcode::Join) { DOUBLE } else { LANES };
    let outputs = [0, 1].map(|index| operand(index * ELEMENTS * width, width));
    let mut instruction = Instruction { opcode, inputs: Default::default(), outputs };
    let mut local = vec![0.0; 2 * ELEMENTS * width];
    for (place, input) in instruction.inputs.iter_mut().zip(inputs) {
        *place = operand(local.len(), input.len() / ELEMENTS);
        local.extend(input);
    }
    let local = after(level, &local, |core| run(core, &[instruction], ELEMENTS));
    let number = |words: &[f32]| match *words {
        [low, high] => f64::from_bits(u64::from(high.to_bits()) << 32 | u64::from(low.to_bits())),
        _ => words[0].into(),
    };
    outputs.map(|output| local[output.line.offset..].chunks(width / LANES).take(NUMBERS).map(number).collect())
}

type Formula = fn([f64; 3]) -> f64;

/// Each function, with the error that it may have as a multiple of its precision's epsilon.
const FUNCTIONS: &[(Arithmetic, f64, Formula)] = &[
    (Copy, 0.0, |[a, ..]| a),
    (Add, 0.0, |[a, b, _]| a + b),
    (Subtract, 0.0, |[a, b, _]| a - b),
    (Multiply, 0.0, |[a, b, _]| a * b),
    (Divide, 0.0, |[a, b, _]| a / b),
    (Negate, 0.0, |[a, ..]| -a),
    (Abs, 0.0, |[a, ..]| a.abs()),
    (Sqrt, 0.0, |[a, ..]| a.sqrt()),
    (Floor, 0.0, |[a, ..]| a.floor()),
    (Round, 0.0, |[a, ..]| a.round_ties_even()),
    (Min, 0.0, |[a, b, _]| if a < b || a.is_nan() { a } else { b }),
    (Max, 0.0, |[a, b, _]| if a > b || a.is_nan() { a } else { b }),
    (Less, 0.0, |[a, b, _]| (a < b).into()),
    (LessOrEqual, 0.0, |[a, b, _]| (a <= b).into()),
    (Equal, 0.0, |[a, b, _]| (a == b).into()),
    (Select, 0.0, |[test, yes, no]| if test == 0.0 { no } else { yes }),
    (Power, 2.0, |[a, b, _]| a * a + b * b),
    (Hypot, 2.0, |[a, b, _]| a.hypot(b)),
    (Atan2, 3.0, |[y, x, _]| y.atan2(x)),
    (Pow, 0.0, |[a, b, _]| a.powf(b)),
    (Exp, 2.0, |[a, ..]| a.exp()),
    (Log, 3.0, |[a, ..]| a.ln()),
    (Log2, 3.0, |[a, ..]| a.log2()),
    (Log10, 3.0, |[a, ..]| a.log10()),
    (Tan, 0.0, |[a, ..]| a.tan()),
    (Asin, 0.0, |[a, ..]| a.asin()),
    (Acos, 0.0, |[a, ..]| a.acos()),
];

/// Within a relative `tolerance`, or nearer than a denormal. Zeros must have the same sign.
fn agree(actual: f64, wanted: f64, tolerance: f64) -> bool {
    let margin = if tolerance > 0.0 { (tolerance * wanted.abs()).max(f32::MIN_POSITIVE.into()) } else { 0.0 };
    let is_near = wanted.is_finite() && (actual - wanted).abs() < margin;
    actual.is_nan() && wanted.is_nan()
        || actual.is_sign_negative() == wanted.is_sign_negative() && (actual == wanted || is_near)
}

#[test]
fn functions_agree_with_the_standard_library() {
    let (arguments, mut faults) = (arguments(), Vec::new());
    for level in Level::available() {
        for &(function, epsilons, formula) in FUNCTIONS {
            let [single, _] = results(level, Opcode::Single(function), &arguments.each_ref().map(|x| singles(x)));
            let [double, _] = results(level, Opcode::Double(function), &arguments.each_ref().map(|x| doubles(x)));
            for index in 0..NUMBERS {
                let given = arguments.each_ref().map(|argument| argument[index]);
                let (single, double, wanted) = (single[index], double[index], formula(given));
                if !agree(single, (wanted as f32).into(), epsilons * f64::from(f32::EPSILON))
                    || !agree(double, wanted, epsilons * f64::EPSILON)
                {
                    let name = level.name();
                    faults.push(format!("{name} {function:?}{given:?} is {single:?} and {double:?}, not {wanted:?}"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_remainder_takes_the_divisors_sign() {
    // Multiples of an eighth, so that every remainder is exact with or without a fused multiply-add.
    let eighths = |key, most: f32| noise(key, NUMBERS).into_iter().map(move |x| f64::from((x * most).round()) / 8.0);
    let (a, b): (Vec<_>, Vec<_>) = eighths(1, 1e6).zip(eighths(2, 40.0)).unzip();
    for level in Level::available() {
        let [single, _] = results(level, Opcode::Single(Modulo), &[singles(&a), singles(&b)]);
        let [double, _] = results(level, Opcode::Double(Modulo), &[doubles(&a), doubles(&b)]);
        for (index, (a, b)) in a.iter().zip(&b).enumerate() {
            let wanted = (a % b + b) % b;
            for actual in [single[index], double[index]] {
                assert!(actual == wanted || actual.is_nan() && *b == 0.0, "{} {a} % {b} is {actual}", level.name());
            }
        }
    }
}

#[test]
fn cis_stays_accurate_at_a_billion_radians() {
    let angle = |(index, x): (usize, f32)| f64::from(x) * 1.1 * 10_f64.powi(index as i32 % 13 - 3);
    let mut angles: Vec<_> = noise(1, NUMBERS).into_iter().enumerate().map(angle).collect();
    angles[..7].copy_from_slice(&[0.0, -0.0, 1e9, -1e9, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
    for level in Level::available() {
        for (opcode, epsilon) in [(Opcode::Single(Cis), f32::EPSILON.into()), (Opcode::Double(Cis), f64::EPSILON)] {
            let [cos, sin] = results(level, opcode, &[doubles(&angles)]);
            for (index, angle) in angles.iter().enumerate() {
                // With no fused multiply-add, the range reduction rounds the angle once more.
                let reduction = if level.name() == "sse2" { angle.abs() * f64::EPSILON } else { 0.0 };
                for (actual, wanted) in [(cos[index], angle.cos()), (sin[index], angle.sin())] {
                    let is_near = (actual - wanted).abs() <= 2.0 * epsilon + reduction;
                    assert!(is_near || actual.is_nan() && wanted.is_nan(), "{level:?} {opcode:?} {angle}: {actual}");
                }
            }
        }
    }
}

#[test]
fn conversions_keep_each_number_in_its_lane() {
    let thirds: Vec<_> = noise(1, NUMBERS).into_iter().map(|x| f64::from(x) / 3.0).collect();
    let rounded: Vec<_> = singles(&thirds).into_iter().map(f64::from).collect();
    let repeated = |numbers: &[f64]| numbers[..ELEMENTS].iter().flat_map(|x| [*x; LANES]).collect();
    let words = [0, 1].map(|word| doubles(&thirds).into_iter().skip(word).step_by(2).collect());
    let positions: Vec<_> = (0..NUMBERS).map(|index| (index << 28) as f64).collect();
    let random = positions.iter().map(|position| uniform(7, *position as u64).into()).collect();
    let cases: [(_, Vec<Vec<f32>>, Vec<f64>); 6] = [
        (Opcode::Widen, vec![singles(&thirds)], rounded.clone()),
        (Opcode::Narrow, vec![doubles(&thirds)], rounded.clone()),
        (Opcode::Join, words.into(), thirds.clone()),
        (Opcode::Single(Splat), vec![singles(&thirds[..ELEMENTS])], repeated(&rounded)),
        (Opcode::Double(Splat), vec![doubles(&thirds[..ELEMENTS])], repeated(&thirds)),
        (Opcode::Uniform(7), vec![doubles(&positions)], random),
    ];
    for level in Level::available() {
        for (opcode, inputs, wanted) in &cases {
            assert!(results(level, *opcode, inputs)[0] == *wanted, "{} {opcode:?}", level.name());
        }
    }
}

#[test]
fn complex_numbers_multiply() {
    let inputs = [1, 2, 3, 4].map(|key| noise(key, NUMBERS));
    for level in Level::available() {
        let [re, im] = results(level, Opcode::ComplexMultiply, &inputs);
        for index in 0..NUMBERS {
            let [a, b, c, d] = inputs.each_ref().map(|input| f64::from(input[index]));
            assert!((re[index] - (a * c - b * d)).hypot(im[index] - (a * d + b * c)) < 3e-7, "{}", level.name());
        }
    }
}

fn unary(function: Arithmetic, input: Operand, output: Operand) -> Instruction {
    Instruction { opcode: Opcode::Single(function), inputs: [input; 4], outputs: [output; 2] }
}

#[test]
fn a_temporary_takes_the_room_of_one_block() {
    let (row, local) = (operand(0, LANES), noise(1, NUMBERS + BLOCK * LANES));
    let temporary = Operand { temporary: true, ..operand(NUMBERS, LANES) };
    for level in Level::available() {
        let program = [unary(Abs, row, temporary), unary(Negate, temporary, row)];
        let actual = after(level, &local, |core| run(core, &program, ELEMENTS));
        assert!(actual.iter().zip(&local[..NUMBERS]).all(|(actual, x)| *actual == -x.abs()), "{}", level.name());
    }
}

#[test]
fn an_instruction_cannot_leave_the_local_store() {
    let (row, element) = (operand(0, LANES), operand(0, 0));
    assert_needs_local(NUMBERS, |core| run(core, &[unary(Abs, row, element)], ELEMENTS));
    assert_needs_local(NUMBERS, |core| run(core, &[unary(Abs, element, row)], ELEMENTS));
}
