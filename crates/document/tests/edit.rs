use std::collections::BTreeSet;

use gedae_document::{Document, Draft, StripSettings, Value};

const BY_HAND: &str = r#"// Heading.
Graph(
    params: { "n": 8, "half": "=n / 2", "other": 1 },
    boxes: {
        // Input.
        "raw":   read(path: "in.npy"), // about raw

        // Work.
        "taper": window(), "range": fft(), // about both
        "cut":   slice(stop: "=half" /* kept */),
        "match": multiply()
    },
    wires: ["raw -> taper -> range->match", "raw -> cut -> match.y"], // about wires
    partitions: { "p": ["taper", "range"], "q": ["match"] },
    map: { "p": "0-1", "q": "all" },
)
// Footer."#;

fn edited(text: &str, change: impl FnOnce(&mut Draft)) -> Document {
    let mut document = Document::parse(text).unwrap();
    document.edit(change).unwrap();
    assert!(document.problems().is_empty(), "{:?} in {}", document.problems(), document.text());
    document
}

/// Checks that `change` does to the hand-written file exactly what the replacements do.
fn changes_only(change: impl FnOnce(&mut Draft), replacements: &[(&str, &str)]) {
    let expected = replacements.iter().fold(BY_HAND.to_owned(), |text, (old, new)| text.replace(old, new));
    assert_eq!(edited(BY_HAND, change).text(), expected);
}

#[test]
fn edits_touch_only_their_own_text() {
    changes_only(|_| {}, &[]);
    changes_only(|draft| draft.rename_box("range", "bins"), &[("range", "bins")]);
    changes_only(|draft| draft.set_param("n", 1e-7), &[("8", "1e-7")]);
    changes_only(|draft| draft.set_param("m", [1, 2]), &[("1 }", r#"1, "m": [1, 2] }"#)]);
    changes_only(|draft| draft.remove_param("n"), &[(r#""n": 8, "#, "")]);
    changes_only(|draft| draft.set_argument("cut", "step", 2), &[(" /* kept", ", step: 2 /* kept")]);
    changes_only(|draft| draft.remove_argument("raw", "path"), &[(r#"path: "in.npy""#, "")]);
    changes_only(|draft| draft.add_box("o", "real", []), &[("multiply()", "multiply(),\n        \"o\": real()")]);
    changes_only(|draft| draft.retain_links(|_, to| to.box_name != "range"), &[(" -> range->", r#"", "range -> "#)]);
    changes_only(
        |draft| draft.remove_boxes(["raw"]),
        &[
            ("raw -> ", ""),
            ("range->match", "range -> match"),
            ("        \"raw\":   read(path: \"in.npy\"), // about raw\n", ""),
        ],
    );
    changes_only(
        |draft| draft.remove_boxes(["range"]),
        &[(r#" "range": fft(),"#, ""), (" -> range->match", ""), (r#", "range"]"#, "]")],
    );
}

#[test]
fn tables_are_set_and_cleared() {
    changes_only(
        |draft| draft.assign("p", ["match", "taper"]),
        &[(r#"], "q": ["match"]"#, r#", "match"]"#), (r#", "q": "all""#, "")],
    );
    changes_only(|draft| draft.rename_partition("p", "first"), &[("\"p\"", "\"first\"")]);
    let by_box = edited(BY_HAND, |draft| draft.set_map("cut", Some("1")));
    assert_eq!(*edited(by_box.text(), |draft| draft.rename_box("cut", "trim")).map()[2].partition, "trim");
    assert_eq!(edited(by_box.text(), |draft| draft.remove_boxes(["cut"])).map().len(), 2);
    let settings = StripSettings { rows: Some(4), buffers: None, tile: Some([8, 16]) };
    let with_strips = edited(BY_HAND, |draft| draft.set_strips("p", settings));
    assert_eq!(with_strips.strips()[0].settings(), settings);
    assert_eq!(edited(with_strips.text(), |draft| draft.set_strips("p", StripSettings::default())).text(), BY_HAND);
    let automatic = edited(with_strips.text(), Draft::clear_tables);
    assert!(automatic.text().ends_with("// about wires\n)\n// Footer."), "{}", automatic.text());
}

#[test]
fn a_graph_built_by_a_program_reads_well() {
    let document = edited(Document::default().text(), |draft| {
        draft.set_param("path", "C:\\a \"b\".npy");
        draft.add_box("in", "read", [("path", "=path".into()), ("rank", 2.into())]);
        draft.add_box("sum", "add", []);
        draft.add_box("out", "write", []);
        draft.connect("in", "sum");
        draft.connect("in", ("sum", "y"));
        draft.connect("sum", "out");
        draft.place([("in", [40.2, -0.3])]);
    });
    let expected = r#"Graph(
    version: 1,
    params: {
        "path": "C:\\a \"b\".npy",
    },
    boxes: {
        "in": read(path: "=path", rank: 2),
        "sum": add(),
        "out": write(),
    },
    wires: [
        "in -> sum -> out",
        "in -> sum.y",
    ],
    layout: {
        "in": (40, 0),
    },
)
"#;
    assert_eq!(document.text(), expected);
}

#[test]
fn a_refused_edit_changes_nothing() {
    type Change = fn(&mut Draft);
    let refusals: [(Change, &str); 4] = [
        (|draft| draft.rename_box("raw", "cut"), "already a box named `cut`"),
        (|draft| draft.rename_box("raw", "a -> b"), "cannot contain `->`"),
        (|draft| draft.set_argument("nowhere", "a", 1), "no box named `nowhere`"),
        (|draft| draft.add_box("b", "fft(), \"c\": fft", []), "not a word"),
    ];
    for (change, reason) in refusals {
        let mut document = Document::parse(BY_HAND).unwrap();
        let refusal = document.edit(|draft| (draft.remove_param("n"), change(draft))).unwrap_err();
        assert!(refusal.message.contains(reason), "{refusal}");
        assert_eq!(document.text(), BY_HAND);
    }
}

#[test]
fn a_fragment_takes_its_wires_and_params_along() {
    let fragment = Document::parse(BY_HAND).unwrap().extract(|name| ["cut", "match"].contains(&name)).unwrap();
    assert_eq!(fragment.params().iter().map(|param| param.name.as_str()).collect::<Vec<_>>(), ["n", "half"]);
    let pasted = edited(BY_HAND, |draft| drop(draft.copy(&fragment, |_| true)));
    assert_eq!(pasted.params().len(), 3);
    let one_line =
        edited("Graph(boxes: { \"raw\": fft() })", |draft| drop(draft.copy(&pasted, |name| name != "taper")));
    assert!(one_line.text().contains("\"raw2\":   read(path: \"in.npy\"), // about raw\n"), "{}", one_line.text());
    assert_eq!(pasted.links().last().unwrap().to.pin(), ("match2", "y").into());
}

#[test]
fn values_read_back_as_written() {
    let value = Value::from([Value::from(0.1), 5.3e9.into(), f64::INFINITY.into(), "a\n\t\"é\\".into(), true.into()]);
    assert_eq!(value.to_string().parse::<Value>().unwrap(), value);
}

#[test]
fn random_edits_agree_with_a_plain_model_and_keep_standing_comments() {
    let styles = [BY_HAND.to_owned(), format!("\u{feff}{}", BY_HAND.replace('\n', "\r\n"))];
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut document = Document::parse(styles[seed as usize % 2].as_str()).unwrap();
        let links_of = |document: &Document| -> BTreeSet<(String, String)> {
            document.links().iter().map(|link| (link.from.box_name.to_string(), link.to.box_name.to_string())).collect()
        };
        let mut links = links_of(&document);
        for step in 0..25 {
            let names: Vec<String> = document.boxes().iter().map(|entry| entry.name.to_string()).collect();
            let new = format!("n.{step} <é>");
            let (a, b) = (random.choice(&names).unwrap_or(&new), random.choice(&names).unwrap_or(&new));
            let action = if names.is_empty() { 0 } else { random.u8(..7) };
            document = edited(document.text(), |draft| match action {
                0 => draft.add_box(&new, "fft", []),
                1 => {
                    draft.remove_boxes([a.as_str()]);
                    links.retain(|(from, to)| from != a && to != a);
                }
                2 => {
                    draft.rename_box(a, &new);
                    let rename = |name: &String| if name == a { new.clone() } else { name.clone() };
                    links = links.iter().map(|(from, to)| (rename(from), rename(to))).collect();
                }
                3 => {
                    draft.connect(a.as_str(), b.as_str());
                    links.insert((a.clone(), b.clone()));
                }
                4 => {
                    draft.retain_links(|_, to| to.box_name != a);
                    links.retain(|(_, to)| to != a);
                }
                5 => draft.assign(b, [a.as_str()]),
                _ => draft.place([(a.as_str(), [1.0, 2.0])]),
            });
            assert_eq!(links_of(&document), links, "{}", document.text());
        }
        let text = document.text();
        assert!(["Heading", "Input", "Work", "about wires", "Footer"].iter().all(|comment| text.contains(comment)));
        assert!(seed % 2 == 0 || !text.replace("\r\n", "").contains('\n'), "mixed line ends in {text:?}");
    }
}
