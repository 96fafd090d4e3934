//! The expression language, on constants.

use gedae_primitives::{BUILTINS, BoxError, Complex64, Params, Value};

fn evaluate(text: &str) -> Result<Value, BoxError> {
    let params = [("bins", 2048.into()), ("on", true.into()), ("name", "a.npy".into()), ("größe", [2, 3].into())];
    Value::from(text).evaluate(&params.map(|(name, value)| (name.to_string(), value)).into())
}

#[test]
fn operators_bind_as_in_python() {
    for (text, wanted) in [
        ("=1 + 2 * 3 - 4 / 8", 6.5),
        ("=2^3^2", 512.0),
        ("=-2^2", -4.0),
        ("=2^-1 * 4", 2.0),
        ("=8 / 4 / 2 - 1 - 1", -1.0),
        ("=-7 % 3 + 10 * (7 % -3)", -18.0),
        ("=1 + 1 == 2", 1.0),
        ("=(1 < 2) + (2 <= 2) + (1 > 2) + (1 >= 2) + (1 != 2)", 3.0),
        ("=round(0.5) + round(1.5) + round(2.5)", 4.0),
        ("=let half = bins / 2;\n let half = half + on; half", 1025.0),
        ("=1e3 + .5 + 2. + 1E-1", 1002.6),
        ("=if(0, 1 / 0, sinc(0))", 1.0),
        ("=fftfreq(4, 8) + fftfreq(2, 5)", -0.5 + 0.4),
        ("=abs(3 + 4j) + 0^0", 6.0),
    ] {
        assert_eq!(evaluate(text), Ok(wanted.into()), "{text}");
    }
}

#[test]
fn the_type_follows_the_operands() {
    for text in ["=sqrt(-1)", "=(-8)^(1/3)", "=log(-1)"] {
        std::assert_matches!(evaluate(text), Ok(Value::Number(number)) if number.is_nan(), "{text}");
    }
    for (text, re, im) in [
        ("=sqrt(-4 + 0j)", 0.0, 2.0),
        ("=1j^2", -1.0, 0.0),
        ("=exp(1)^(pi * 1j)", -1.0, 0.0),
        ("=0^(1 + 1j)", 0.0, 0.0),
    ] {
        assert!(
            matches!(evaluate(text), Ok(Value::Complex(z)) if (z - Complex64::new(re, im)).norm() < 1e-15),
            "{text}"
        );
    }
}

#[test]
fn a_name_alone_may_be_text_or_a_list() {
    assert_eq!(evaluate("=name"), Ok("a.npy".into()));
    assert_eq!(evaluate("= größe "), Ok([2, 3].into()));
    assert_eq!(evaluate("bins"), Ok("bins".into()));
}

#[test]
fn errors_point_at_their_cause() {
    for (text, culprit, message) in [
        ("=bnis / 2", "bnis", "there is no param `bnis`; did you mean `bins`?"),
        ("=2 * j", "j", "there is no param `j`; write the imaginary unit as `1j`"),
        ("=sqr(2)", "sqr", "there is no function `sqr`; did you mean `sqrt`?"),
        ("=atan2(1)", "atan2", "`atan2` takes 2 values, not 1; write `atan2(y, x)`"),
        ("=2 * sin", "sin", "`sin` is a function"),
        ("=2pi", "2pi", "`2pi` is not a number"),
        ("=2 ** 3", "**", "write a power with `^`"),
        ("=2 × 3", "×", "'×' has no meaning"),
        ("=(1 + 2", "", "expected `)`, but the expression ends here"),
        ("=", "", "expected a value"),
        ("=1 2", "2", "expected an operator, but found `2`"),
        ("=bins = 2", "=", "compare with `==`"),
        ("=1 < 2 <= 3", "<=", "comparisons do not chain"),
        ("=1j < 2", "<", "`<` needs real values"),
        ("=let pi = 3; pi", "pi", "`pi` is built in"),
        ("=col + 1", "col", "only in a `constant`, `signal` or `formula`"),
        ("=name + 1", "name", "`name` is the text \"a.npy\", not a number"),
    ] {
        let error = evaluate(text).unwrap_err();
        assert!(error.to_string().contains(message), "{text}: {error}");
        assert_eq!(&text[error.span.unwrap()], culprit, "{text}");
    }
}

#[test]
fn deep_expressions_are_refused_and_long_ones_work() {
    for opening in ["(", "-", "2^", "sin("] {
        let error = evaluate(&format!("={}1", opening.repeat(10_000))).unwrap_err();
        assert!(error.message.contains("nests at most"), "{error}");
    }
    assert_eq!(evaluate(&format!("={}1", "1+".repeat(20_000))), Ok(20_001.into()));
    assert!(evaluate(&format!("={}1", "1+".repeat(50_000))).unwrap_err().message.contains("at most 65536 bytes"));
}

#[test]
fn lists_of_params_cannot_grow_without_bound() {
    for width in [1, 1000] {
        let (mut params, list) = (Params::from([("a".into(), 1.into())]), Value::List(vec!["=a".into(); width].into()));
        let refusal = (0..20).find_map(|_| list.evaluate(&params).map(|grown| params.insert("a".into(), grown)).err());
        assert!(refusal.unwrap().message.contains("a list nests at most"));
    }
}

const OPERANDS: [&str; 9] = ["0", "1", "-2.5", "1e308", "2j", "0j", "pi", "bins", "on"];
const OPERATORS: [&str; 12] = ["+", "-", "*", "/", "%", "^", "<", "<=", ">", ">=", "==", "!="];

fn random_expression(random: &mut fastrand::Rng, depth: usize) -> String {
    match random.usize(..3).min(depth) {
        0 => random.choice(OPERANDS).unwrap().into(),
        1 => {
            let [left, right] = [(); 2].map(|()| random_expression(random, depth - 1));
            format!("({left} {} {right})", random.choice(OPERATORS).unwrap())
        }
        _ => {
            let function = random.choice(BUILTINS).unwrap();
            let operands: Vec<_> = function.operands.iter().map(|_| random_expression(random, depth - 1)).collect();
            format!("{}({})", function.name, operands.join(", "))
        }
    }
}

#[test]
fn random_expressions_evaluate_and_damaged_ones_fail_in_place() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let text = format!("={}", random_expression(&mut random, 4));
        if let Err(error) = evaluate(&text) {
            assert!(error.message.contains("needs real values"), "{text}: {error}");
        }
        let mut damaged: Vec<_> = text.chars().collect();
        for _ in 0..random.usize(1..4) {
            let place = random.usize(1..damaged.len());
            damaged[place] = random.choice("()+-^,;=.ej1 \n\0é€𝛑".chars().collect::<Vec<_>>()).unwrap();
        }
        let damaged = String::from_iter(damaged);
        if let Err(error) = evaluate(&damaged) {
            assert!(damaged.get(error.span.unwrap()).is_some(), "{damaged}");
        }
    }
}
