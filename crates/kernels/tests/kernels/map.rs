//! The elementwise opcodes against the standard library's functions in double precision.

use gedae_kernels::map::Arithmetic::{self, *};
use gedae_kernels::map::{DOUBLE, Instruction, Opcode, Operand, Port, Ports, Program, Results, TILE};
use gedae_kernels::transfer::{Packing, Patch, Starts};
use gedae_kernels::{Core, LANES, Level, Line, uniform};

use crate::{after, assert_needs_local, noise};

/// Many tiles and a part of one.
const ELEMENTS: usize = 16 * TILE + 3;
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

/// Runs a program on the local store alone.
fn run(core: &mut Core, program: &[Instruction], results: Results) {
    Program::new(program, &[], results).run(core, &Ports::default(), 0..ELEMENTS);
}

/// Both results of one instruction.
fn results(level: Level, opcode: Opcode, inputs: &[Vec<f32>]) -> [Vec<f64>; 2] {
    let width = if matches!(opcode, Opcode::Double(_) | Opcode::Widen | Opcode::Join) { DOUBLE } else { LANES };
    let outputs = [0, 1].map(|index| operand(index * ELEMENTS * width, width));
    let has_two = matches!(opcode, Opcode::ComplexMultiply | Opcode::Single(Cis) | Opcode::Double(Cis));
    let mut instruction =
        Instruction { opcode, inputs: Vec::new(), outputs: outputs[..=usize::from(has_two)].to_vec() };
    let mut local = vec![0.0; 2 * ELEMENTS * width];
    for input in inputs {
        instruction.inputs.push(operand(local.len(), input.len() / ELEMENTS));
        local.extend(input);
    }
    let local = after(level, &local, |core| run(core, &[instruction], Results::All));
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
    (Decibels, 3.0, |[a, floor, _]| if a.is_nan() { a } else { (10.0 * a.max(0.0).log10()).max(floor) }),
    (Tan, 0.0, |[a, ..]| a.tan()),
    (Asin, 0.0, |[a, ..]| a.asin()),
    (Acos, 0.0, |[a, ..]| a.acos()),
];

fn arity(function: Arithmetic) -> usize {
    match function {
        Copy | Negate | Abs | Sqrt | Floor | Round | Exp | Log | Log2 | Log10 | Tan | Asin | Acos => 1,
        Select => 3,
        _ => 2,
    }
}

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
            let used = &arguments[..arity(function)];
            let [single, _] =
                results(level, Opcode::Single(function), &used.iter().map(|x| singles(x)).collect::<Vec<_>>());
            let [double, _] =
                results(level, Opcode::Double(function), &used.iter().map(|x| doubles(x)).collect::<Vec<_>>());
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

#[test]
fn a_table_multiplies_as_its_splat_would() {
    let spread = |table: &Vec<f32>| table.iter().flat_map(|number| [*number; LANES]).collect();
    for (opcode, parts) in [(Opcode::Single(Multiply), 1), (Opcode::ComplexMultiply, 2)] {
        let [values, tables] = [(0, NUMBERS), (2, ELEMENTS)]
            .map(|(key, count)| (key..key + parts).map(|key| noise(key, count)).collect::<Vec<_>>());
        let splats = [values.clone(), tables.iter().map(spread).collect()].concat();
        let tables = [values, tables].concat();
        for level in Level::available() {
            assert!(results(level, opcode, &tables) == results(level, opcode, &splats), "{} {opcode:?}", level.name());
        }
    }
}

fn unary(function: Arithmetic, input: Operand, output: Operand) -> Instruction {
    Instruction { opcode: Opcode::Single(function), inputs: vec![input], outputs: vec![output] }
}

/// Random programs on a few rows and temporaries, in which every operand is written over and over.
#[test]
fn accumulators_give_what_memory_would() {
    const ROWS: usize = 4;
    let temporary = |index: usize| Operand { temporary: true, ..operand(ROWS * NUMBERS + index * TILE * LANES, LANES) };
    let places: Vec<_> = (0..ROWS).map(|row| operand(row * NUMBERS, LANES)).chain((0..2).map(temporary)).collect();
    let functions =
        FUNCTIONS.iter().filter(|entry| [Copy, Add, Subtract, Multiply, Negate, Max, Abs, Select].contains(&entry.0));
    let (functions, local) = (functions.collect::<Vec<_>>(), noise(1, ROWS * NUMBERS + 2 * TILE * LANES));
    for seed in 0..100 {
        let mut draws = (0..).map(|position| uniform(seed, position));
        let mut pick = |count: usize| (draws.next().unwrap() * count as f32) as usize % count;
        let mut program = vec![unary(Copy, places[0], places[ROWS]), unary(Copy, places[1], places[ROWS + 1])];
        let mut wanted: Vec<_> =
            [0, 1, 2, 3, 0, 1].iter().map(|row| local[row * NUMBERS..][..NUMBERS].to_vec()).collect();
        for _ in 0..12 {
            let (&(function, _, formula), [a, b, c, to]) =
                (functions[pick(functions.len())], [(); 4].map(|()| pick(places.len())));
            let inputs = [a, b, c].iter().take(arity(function)).map(|input| places[*input]).collect();
            program.push(Instruction { opcode: Opcode::Single(function), inputs, outputs: vec![places[to]] });
            wanted[to] = (0..NUMBERS).map(|at| formula([a, b, c].map(|row| wanted[row][at].into())) as f32).collect();
        }
        for level in Level::available() {
            let actual = after(level, &local, |core| run(core, &program, Results::Kept(&places[..ROWS])));
            assert!(actual[..ROWS * NUMBERS] == wanted[..ROWS].concat(), "{} {program:?}", level.name());
        }
    }
}

#[test]
fn a_program_gets_and_puts_for_itself() {
    let (re, im, input) = (operand(0, 2 * LANES), operand(LANES, 2 * LANES), noise(1, 2 * NUMBERS));
    let starts = Starts::Even { first: 0, step: 2 };
    let patch = Patch { packing: Packing::Interleaved, present: u16::MAX, starts, step: 32, block_step: 512 };
    // Backwards, and without the first element.
    let order: Vec<_> = (0..ELEMENTS as u32).rev().collect();
    let results = Results::Put { parts: &[re, im], order: &order };
    let program = Program::new(&[unary(Negate, im, im)], &[vec![re, im]], results);
    let conjugates: Vec<_> = input.chunks(2).flat_map(|pair| [pair[0], -pair[1]]).collect();
    let wanted: Vec<_> = conjugates.chunks(2 * LANES).skip(1).rev().flatten().copied().collect();
    for level in Level::available() {
        let mut output = vec![0.0; wanted.len()];
        let mut ports =
            Ports { output: Port::new(output.as_mut_slice().into(), &patch, ELEMENTS - 1), ..Ports::default() };
        ports.inputs[0] = Port::new(input.as_slice().into(), &patch, ELEMENTS);
        after(level, &[], |core| program.run(core, &ports, 0..ELEMENTS));
        assert!(output == wanted, "{}", level.name());
    }
}

#[test]
fn an_instruction_cannot_leave_the_local_store() {
    let (row, element) = (operand(0, LANES), operand(0, 0));
    assert_needs_local(NUMBERS, |core| run(core, &[unary(Abs, row, element)], Results::All));
    assert_needs_local(NUMBERS, |core| run(core, &[unary(Abs, element, row)], Results::All));
}
