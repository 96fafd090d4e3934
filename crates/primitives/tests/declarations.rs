//! The declarations are complete, and the manual is made from them.

use std::path::Path;
use std::{env, fs};

use gedae_primitives::{ArgumentType, BoxKind, Family, Omitted, Params, Registry};

const INTRODUCTION: &str = "# Boxes

<!-- Generated from the declarations: UPDATE_DOCS=1 cargo test -p gedae-primitives --test declarations -->

A wire carries a stream of real or complex tokens of one shape. Read it as a NumPy array `x[T, …token]` whose first axis
is time; `axis` counts the token's axes only. A box whose inputs are all constants gives a constant. Below, an argument
is shown with its default, or with `?` if it may be left out. `gedae-run --list BOX` prints the same help.

";

#[test]
fn the_manual_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/boxes.md");
    let page = format!("{INTRODUCTION}{}", Registry::standard().manual());
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap().lines().eq(page.lines()), "run this test with UPDATE_DOCS=1");
}

#[test]
fn help_is_in_sentences_and_defaults_are_accepted() {
    for kind in Registry::standard().iter() {
        let helps = kind.ports.iter().map(|port| port.help).chain(kind.arguments.iter().map(|argument| argument.help));
        assert!(helps.chain([kind.help]).all(|help| help.ends_with('.')), "{}", kind.name);
        assert!(kind.summary().chars().count() <= 90, "{}: {}", kind.name, kind.summary());
        for argument in &kind.arguments {
            if let Omitted::Default(value) = &argument.omitted {
                assert_eq!(argument.accepts.accept(value, &Params::new()).as_ref(), Ok(value), "{}", kind.name);
            }
        }
    }
}

#[test]
fn a_registered_box_joins_its_family_and_replaces_its_namesake() {
    let mut registry = Registry::standard();
    let count = registry.iter().count();
    registry.register(BoxKind::new("fft", Family::Radio, "Another."));
    assert_eq!((registry.iter().count(), registry.get("fft").unwrap().help), (count, "Another."));
    assert!(registry.iter().is_sorted_by_key(|kind| kind.family));
    assert_eq!(registry.find("corner_trun").unwrap_err().fix.unwrap(), "did you mean `corner_turn`?");
}

#[test]
fn a_formula_has_a_port_for_each_free_name() {
    let arguments = [("value".to_string(), "=let k = gain * b; k * y + x * col * pi".into())];
    let ports = Registry::standard().get("formula").unwrap().ports_for(&arguments, |name| name == "gain");
    assert_eq!(ports.iter().map(|port| &port.name).collect::<Vec<_>>(), ["x", "y", "b"]);
}

#[test]
fn a_comparison_serves_as_a_flag() {
    assert_eq!(ArgumentType::Bool.accept(&"=2 > 1".into(), &Params::new()), Ok(true.into()));
    assert!(ArgumentType::Bool.accept(&2.into(), &Params::new()).is_err());
}
