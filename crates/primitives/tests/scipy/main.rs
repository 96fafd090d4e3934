//! Each box against what NumPy and SciPy give. generate.py writes the cases.

#[path = "../common/mod.rs"]
mod common;

use common::Bench;
use gedae_primitives::{Family, Registry, Value, Wire};
use serde_json::Value as Json;

fn cases() -> impl Iterator<Item = Json> {
    include_str!("cases.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

fn value(json: &Json) -> Value {
    match json {
        Json::Bool(flag) => (*flag).into(),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::List(items.iter().map(value).collect()),
        _ => json.as_f64().unwrap().into(),
    }
}

fn input(bench: &mut Bench, spec: &Json) -> Wire {
    let shape: Vec<usize> = serde_json::from_value(spec["shape"].clone()).unwrap();
    let (complex, seed, scale) =
        (spec["complex"] == true, spec["seed"].as_u64().unwrap(), spec["scale"].as_f64().unwrap());
    let count = shape.iter().product::<usize>() as u64 * (1 + u64::from(complex));
    let pattern = |index: u64| (index * index * 7919 + index * 104_729 + seed * 1_299_709) % 65521;
    let scalars: Vec<_> = (0..count).map(|index| (pattern(index) as f64 / 32768.0 - 1.0) * scale).collect();
    if spec["constant"] == true {
        return bench.builder.data(&shape, complex, move || Ok(scalars.clone())).unwrap();
    }
    bench.stream(&shape[1..], complex, scalars)
}

fn check(case: &Json) -> Result<(), String> {
    let mut bench = Bench::new();
    let fields = |name: &str| case[name].as_object().unwrap().iter();
    let arguments: Vec<_> = fields("arguments").map(|(name, json)| (name.as_str(), value(json))).collect();
    let inputs: Vec<_> = fields("inputs").map(|(port, spec)| (port.as_str(), input(&mut bench, spec))).collect();
    let wire = match case["box"].as_str().unwrap() {
        "butterworth" => {
            let sections = bench.add("butterworth", &arguments, &[]);
            bench.add("iir", &[], &[inputs[0], ("sections", sections)])
        }
        kind => bench.try_add(kind, &arguments, &inputs).map_err(|errors| errors[0].to_string())?.unwrap(),
    };

    let array = bench.try_evaluate(wire).map_err(|failure| failure.message)?;
    let shape: Vec<_> = wire.length.map(|_| array.ticks).into_iter().chain(wire.extents().iter().copied()).collect();
    if case["shape"] != Json::from(shape.clone()) || case["complex"] != array.complex || array.shape != wire.shape {
        return Err(format!("{shape:?} of {wire}"));
    }
    // These row kernels work in single precision even here.
    let single = case["box"] == "median" || case["arguments"]["kind"] == "ordered";
    let tolerance = if single { 1e-6 } else { 1e-9 } * array.scalars.iter().fold(1.0, |most, x| x.abs().max(most));
    let samples: Vec<(usize, f64)> = serde_json::from_value(case["values"].clone()).unwrap();
    let sum = array.scalars.iter().enumerate().map(|(index, x)| x * (index as f64).cos()).sum();
    let pairs = samples.iter().map(|&(index, wanted)| (array.scalars[index], wanted));
    let close = |(got, wanted): &(f64, f64)| (got - wanted).abs() <= tolerance;
    let wrong = pairs.chain([(sum, case["sum"].as_f64().unwrap())]).find(|pair| !close(pair));
    wrong.map_or(Ok(()), |(got, wanted)| Err(format!("{got} in place of {wanted}")))
}

#[test]
fn boxes_give_what_scipy_gives() {
    let describe =
        |case: Json| Some(format!("{} {} {}: {}", case["box"], case["arguments"], case["inputs"], check(&case).err()?));
    let failures: Vec<_> = cases().filter_map(describe).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_box_that_computes_has_a_case() {
    let tested: Vec<_> = cases().map(|case| case["box"].clone()).collect();
    let registry = Registry::standard();
    let untested = registry.iter().filter(|kind| !matches!(kind.family, Family::Sinks | Family::Subgraphs));
    let untested: Vec<_> =
        untested.map(|kind| kind.name).filter(|name| !tested.iter().any(|case| case == name)).collect();
    assert_eq!(untested, ["read", "load", "noise"]);
}
