//! The limits of elaboration, and what it still knows of a broken graph.

use gedae_document::Document;
use gedae_engine::elaborate::{MAX_BOXES, MAX_DEPTH, Options};
use gedae_engine::{Elaboration, elaborate};
use gedae_primitives::Registry;

fn elaborated(text: &str, unsaved: Vec<Document>) -> Elaboration {
    elaborate(&Document::parse(text).unwrap(), &Registry::standard(), &Options { unsaved, ..Options::default() })
}

/// Files that each use the next `uses` times, `depth` deep.
fn nested(depth: usize, uses: usize) -> String {
    let text = |level: usize| {
        let boxes =
            (0..uses).filter(|_| level < depth).map(|index| format!(r#""{index}": graph(path: "{}.ron"),"#, level + 1));
        format!("Graph(boxes: {{ {} }})", boxes.collect::<String>())
    };
    let files = (1..=depth).map(|level| Document::parse_at(format!("{level}.ron"), text(level)).unwrap());
    let errors = elaborated(&text(0), files.collect()).into_graph().err();
    errors.map(|errors| errors.to_string()).unwrap_or_default()
}

#[test]
fn nesting_and_expansion_have_limits() {
    assert_eq!(nested(MAX_DEPTH, 1), "");
    assert!(nested(MAX_DEPTH + 1, 1).contains(&format!("nest over {MAX_DEPTH} deep")));
    let explosion = nested(12, 10);
    assert!(explosion.contains(&format!("over {MAX_BOXES} boxes")) && explosion.lines().count() == 1, "{explosion}");
}

#[test]
fn long_chains_of_params_and_boxes_need_no_deep_stack() {
    const LENGTH: usize = 10_000;
    let params: String = (0..LENGTH).map(|index| format!(r#""p{index}": "=p{} + 1","#, index + 1)).collect();
    let boxes: String = (0..LENGTH).map(|index| format!(r#""b{index}": scale(by: 2),"#)).collect();
    let chain: String = (0..LENGTH).rev().map(|index| format!(" -> b{index}")).collect();
    let source = r#""in": signal(value: "=tick", count: "=p0")"#;
    let text =
        format!(r#"Graph(params: {{ {params} "p{LENGTH}": 0 }}, boxes: {{ {boxes} {source} }}, wires: ["in{chain}"])"#);
    let graph = elaborated(&text, Vec::new()).into_graph().unwrap();
    assert_eq!(graph.tokens(graph.boxes[0].output.unwrap()), Some(LENGTH as u64));
}

#[test]
fn a_broken_graph_keeps_the_types_that_can_be_worked_out() {
    let text = r#"Graph(
        params: { "bins": 64 },
        boxes: {
            "in": signal(value: 1, shape: ["=bins / 2"], count: 5), "spectrum": fft(),
            "unknown": mystery(), "after": formula(value: "=x * weight"),
        },
        wires: ["in -> spectrum -> unknown -> after"],
    )"#;
    let Elaboration { graph, diagnostics } = elaborated(text, Vec::new());
    let types: Vec<_> = graph.boxes.iter().map(|info| info.output.map(|wire| wire.to_string())).collect();
    assert_eq!(types, [Some("real 32".into()), Some("complex 32".into()), None, None]);
    assert_eq!(graph.boxes[3].inputs, ["x", "weight"]);
    assert_eq!(graph.boxes[0].arguments[1].1.to_string(), "[32]");
    let culprits: Vec<_> = diagnostics.iter().map(|error| error.box_name.as_deref()).collect();
    assert_eq!(culprits, [Some("unknown"), Some("after")]);
}

#[test]
fn an_unsaved_subgraph_comes_before_a_namesake_in_the_working_directory() {
    let (folder, name) = (tempfile::tempdir().unwrap(), "Cargo.toml");
    assert!(std::path::Path::new(name).exists());
    let at = |name: &str, text: String| Document::parse_at(folder.path().join(name), text).unwrap();
    let top = at("top.ron", format!(r#"Graph(boxes: {{ "part": graph(path: {name:?}) }})"#));
    let unsaved = vec![at(name, r#"Graph(boxes: { "hiss": noise() })"#.into())];
    let graph = elaborate(&top, &Registry::standard(), &Options { unsaved, ..Options::default() }).into_graph();
    assert!(graph.unwrap().find("part/hiss").is_some());
}
