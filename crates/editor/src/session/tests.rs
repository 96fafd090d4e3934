use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use egui::{Pos2, pos2, vec2};
use gedae_document::StripSettings;
use gedae_primitives::Registry;
use tempfile::TempDir;

use super::*;
use crate::check::{Findings, Machine, Subject};
use crate::diagram::{Diagram, Jack};

const BY_HAND: &str = r#"// Two branches that meet.
Graph(
    params: { "n": 8, "gain": "=n / 4" },
    boxes: {
        "tone":  signal(shape: ["=n"], count: 3, value: "=cis(col)"), // the source
        "left":  scale(by: "=gain"),
        "right": conjugate(),
        "both":  add(),
        "out":   write(path: "out.npy"),
        "copy":  write(path: "copy.npy"),
    },
    wires: ["tone -> left -> both -> out", "tone -> right -> both.y", "left -> copy"],
)
"#;

fn opened(text: &str) -> (TempDir, Session) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("graph.ron"), text).unwrap();
    let session = Session::open(&folder.path().join("graph.ron")).unwrap();
    (folder, session)
}

fn findings(session: &Session) -> Findings {
    Subject::new(session, Arc::new(Registry::standard()), Machine::Host).unwrap().check()
}

fn diagram(session: &Session) -> Diagram {
    Diagram::new(session.document().unwrap(), &Registry::standard(), &findings(session), &session.scope())
}

fn apply(session: &mut Session, action: Action) -> Vec<String> {
    session.apply(action, &diagram(session)).unwrap().unwrap_or_default()
}

fn names<const N: usize>(names: [&str; N]) -> BTreeSet<String> {
    names.map(String::from).into()
}

fn links(session: &Session) -> BTreeSet<String> {
    session.document().unwrap().links().iter().map(|link| format!("{} {}", link.from.pin(), link.to.pin())).collect()
}

fn set_n(value: i32) -> Action {
    Action::SetParam { name: "n".into(), value: Some(value.into()) }
}

fn random_action(random: &mut fastrand::Rng, document: &Document, diagram: &Diagram) -> Option<Action> {
    let jack = |random: &mut fastrand::Rng, is_output: bool| {
        let node = random.choice(0..diagram.nodes.len())?;
        let ports = if is_output { &diagram.nodes[node].outputs } else { &diagram.nodes[node].inputs };
        Some(Jack { node, port: random.choice(0..ports.len())? })
    };
    let wire = random.choice(0..diagram.wires.len());
    let name = random.choice(&diagram.nodes).map(|node| node.name.clone()).unwrap_or_default();
    let some = diagram.nodes.iter().filter(|_| random.u8(..4) == 0).map(|node| node.name.clone());
    let boxes: BTreeSet<String> = some.chain([name.clone()]).collect();
    let at = pos2(random.f32() * 900.0, random.f32() * 600.0);
    Some(match random.u8(..16) {
        0 => Action::Add { kind: "fft".into(), arguments: vec![], at, attachment: Attachment::Into(wire?, None) },
        1 => Action::Add { kind: "add".into(), arguments: vec![], at, attachment: Attachment::None },
        2 => Action::Move { boxes, by: vec2(8.0, -16.0), splice: None },
        3 => Action::Connect { from: jack(random, true)?, to: jack(random, false)?, picked_up: None },
        4 => Action::Disconnect(wire?),
        5 => Action::Delete([name].into()),
        6 => Action::Rename { old: name, new: format!("é \"{}\"", random.u8(..)) },
        7 => Action::Paste { fragment: diagram.extract(document, &boxes).unwrap(), at },
        8 => Action::Arrange,
        9 => Action::Group(boxes),
        10 => Action::Ungroup(diagram.nodes.iter().find(|node| node.kind == SUBGRAPH)?.name.clone()),
        11 => Action::SetArgument { box_name: name, argument: "axis".into(), value: random.bool().then_some(0.into()) },
        12 => set_n(random.i32(1..9)),
        13 => Action::Assign { boxes: boxes.into_iter().collect(), partition: random.bool().then(|| "p".into()) },
        14 => Action::SetStrips { entry: name, settings: StripSettings { rows: Some(2), ..Default::default() } },
        _ => Action::Automatic(None),
    })
}

#[test]
fn random_edits_undo_and_redo_to_the_same_bytes() {
    let windows = format!("\u{feff}{}", BY_HAND.replace('\n', "\r\n"));
    let graphs: Vec<&str> =
        [BY_HAND, &windows].into_iter().chain(gedae::examples::ALL.iter().map(|it| it.text)).collect();
    let registry = Registry::standard();
    for seed in 0..24 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (_folder, mut session) = opened(graphs[seed as usize % graphs.len()]);
        let mut texts = vec![session.text().to_owned()];
        for _ in 0..24 {
            let document = session.document().unwrap().clone();
            let diagram = Diagram::new(&document, &registry, &Findings::default(), "");
            let Some(action) = random_action(&mut random, &document, &diagram) else { continue };
            let is_done = session.apply(action.clone(), &diagram).is_ok();
            assert!(is_done || session.text() == document.text(), "{action:?} was refused, yet changed the text");
            assert!(session.document().unwrap().problems().is_empty(), "{action:?} spoilt {}", session.text());
            texts.push(session.text().into());
        }
        texts.dedup();
        assert!(texts.len() > 10);
        for text in texts.iter().rev().skip(1) {
            session.undo();
            assert_eq!(session.text(), text);
        }
        assert!(!session.can_undo() && !session.has_unsaved_work());
        for text in &texts[1..] {
            session.redo();
            assert_eq!(session.text(), text);
        }
    }
}

#[test]
fn opening_and_saving_changes_no_byte() {
    let odd = [
        "Graph(boxes: { \"a\": unheard_of(x: 1) }, wires: [\"a -> gone\"], later: 1)",
        "Graph(boxes: { \"a\": fft(",
        "",
    ];
    for text in gedae::examples::ALL.iter().map(|example| example.text).chain(odd) {
        let (folder, mut session) = opened(text);
        session.save_as(&folder.path().join("copy.ron"), &Registry::standard()).unwrap();
        assert_eq!(fs::read_to_string(folder.path().join("copy.ron")).unwrap(), text);
    }
}

#[test]
fn every_example_opens_tidy() {
    for example in gedae::examples::ALL {
        let diagram = diagram(&opened(example.text).1);
        for (index, node) in diagram.nodes.iter().enumerate() {
            let overlapping = diagram.nodes[..index].iter().find(|other| other.rect.intersects(node.rect));
            assert!(overlapping.is_none(), "{} is overlapped in {}", node.name, example.name);
            let mut runs = diagram.wires.iter().flat_map(|wire| wire.path.windows(2));
            let is_crossed = runs.any(|ends| egui::Rect::from_points(ends).intersects(node.rect.shrink(1.0)));
            assert!(!is_crossed, "a wire crosses {} in {}", node.name, example.name);
        }
    }
}

#[test]
fn a_group_checks_saves_and_ungroups_to_the_same_wires() {
    let (folder, mut session) = opened(BY_HAND);
    let before = links(&session);
    assert_eq!(apply(&mut session, Action::Group(names(["left", "right", "both"]))), ["group"]);
    assert_eq!(links(&session), names(["tone group.in", "group.out out", "group.out2 copy"]));
    assert_eq!(findings(&session).diagnostics.to_string(), "");
    assert_eq!(diagram(&session).find("group").unwrap().1.inputs, ["in"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "nothing is written before a save");

    session.enter("group").unwrap();
    apply(&mut session, Action::Rename { old: "left".into(), new: "gain".into() });
    assert_eq!(findings(&session).stream("group/", "gain".into()).unwrap().to_string(), "complex 8");
    session.leave_to(0);
    session.undo();
    assert_eq!(session.scope(), "group/", "undo goes to where the change was");
    session.leave_to(0);
    session.save().unwrap();

    let mut session = Session::open(session.path()).unwrap();
    assert_eq!(findings(&session).diagnostics.to_string(), "");
    apply(&mut session, Action::Ungroup("group".into()));
    assert_eq!(links(&session), before);
    assert_eq!(findings(&session).diagnostics.to_string(), "");
}

#[test]
fn a_group_that_was_undone_leaves_no_file() {
    let (folder, mut session) = opened(BY_HAND);
    apply(&mut session, Action::Group(names(["left"])));
    session.undo();
    session.save().unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_spliced_box_gets_room() {
    let (_folder, mut session) = opened(BY_HAND);
    let picture = diagram(&session);
    let wire = picture.wires.iter().position(|wire| picture.nodes[wire.to.node].name == "both").unwrap();
    let attachment = Attachment::Into(wire, None);
    apply(&mut session, Action::Add { kind: "fft".into(), arguments: vec![], at: Pos2::ZERO, attachment });
    assert!(links(&session).is_superset(&names(["left fft", "fft both"])) && !links(&session).contains("left both"));
    let picture = diagram(&session);
    let [left, fft, both] = ["left", "fft", "both"].map(|name| picture.find(name).unwrap().1.rect);
    assert!(left.right() < fft.left() && fft.right() < both.left() && fft.top() == both.top());
}

#[test]
fn a_change_on_disk_is_never_overwritten_unasked() {
    let (_folder, mut session) = opened(BY_HAND);
    let theirs = BY_HAND.replace("branches", "paths");
    fs::write(session.path(), &theirs).unwrap();
    assert_eq!((session.reload(false), session.text()), (None, theirs.as_str()));

    apply(&mut session, set_n(4));
    fs::write(session.path(), BY_HAND).unwrap();
    assert_eq!(session.reload(false).as_deref(), Some(session.path()));
    assert!(session.save().unwrap_err().message.contains("changed on disk"));
    assert_eq!(fs::read_to_string(session.path()).unwrap(), BY_HAND);
    session.overrule_disk();
    session.save().unwrap();
    assert_eq!(fs::read_to_string(session.path()).unwrap(), theirs.replace("\"n\": 8", "\"n\": 4"));
}

#[test]
fn a_change_on_disk_that_is_not_utf8_is_not_overwritten_unasked_either() {
    let (folder, mut session) = opened(BY_HAND);
    apply(&mut session, set_n(4));
    let theirs = [b"// 50 \xb5s\n", BY_HAND.as_bytes()].concat();
    fs::write(session.path(), &theirs).unwrap();
    assert!(session.save().unwrap_err().message.contains("changed on disk"));
    assert_eq!(fs::read(session.path()).unwrap(), theirs);
    session.save_as(&folder.path().join("graph.ron"), &Registry::standard()).unwrap();
    assert_eq!(fs::read_to_string(session.path()).unwrap(), session.text());
}

#[test]
fn saving_elsewhere_keeps_inputs_and_subgraphs_in_reach() {
    let text = r#"Graph(params: { "file": "in.cf32", "input": "=file", "output": "o.npy" },
        boxes: { "in": read(path: "=input"), "a": real(), "out": write(path: "=output") }, wires: ["in -> a -> out"])"#;
    for grouped in [names(["a"]), names(["in", "out"])] {
        let ((folder, mut session), elsewhere) = (opened(text), TempDir::new().unwrap());
        ["in.cf32", "o.npy"].iter().for_each(|name| fs::write(folder.path().join(name), [0; 64]).unwrap());
        apply(&mut session, Action::Group(grouped));
        apply(&mut session, Action::Arrange);
        apply(&mut session, set_n(1));
        session.save_as(&elsewhere.path().join("moved.ron"), &Registry::standard()).unwrap();
        assert_eq!(findings(&Session::open(session.path()).unwrap()).diagnostics.to_string(), "");
        assert!(session.text().contains(r#""output": "o.npy""#), "an output is not an input, though it exists");
        assert_eq!(fs::read_to_string(folder.path().join("graph.ron")).unwrap(), text);
        while session.can_undo() {
            session.undo();
            assert_eq!(findings(&session).diagnostics.to_string(), "");
        }
    }
}

#[test]
fn new_graphs_with_groups_can_share_a_folder() {
    let (scratch, folder) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    for (name, grouped) in [("first", "left"), ("second", "right")] {
        let mut session = Session::untitled(scratch.path().join("untitled.ron"), BY_HAND);
        apply(&mut session, Action::Group(names([grouped])));
        session.save_as(&folder.path().join(format!("{name}.ron")), &Registry::standard()).unwrap();
        assert!(folder.path().join(format!("{name}_group1.ron")).exists() && !session.has_unsaved_work());
        assert!(findings(&Session::open(session.path()).unwrap()).info(&format!("group/{grouped}")).is_some());
    }
}

#[test]
fn a_new_group_in_a_saved_subgraph_stays_beside_it() {
    let ((folder, mut session), elsewhere) = (opened(BY_HAND), TempDir::new().unwrap());
    apply(&mut session, Action::Group(names(["left", "right"])));
    session.save().unwrap();
    session.enter("group").unwrap();
    apply(&mut session, Action::Group(names(["left"])));
    session.save_as(&elsewhere.path().join("moved.ron"), &Registry::standard()).unwrap();
    for path in [session.path(), &folder.path().join("graph.ron")] {
        assert!(findings(&Session::open(path).unwrap()).info("group/group/left").is_some());
    }
}

#[test]
fn a_graph_that_includes_itself_can_be_saved_elsewhere() {
    let text = r#"Graph(boxes: { "a": graph(path: "graph.ron"), "b": graph(path: "./graph.ron") })"#;
    let ((_folder, mut session), elsewhere) = (opened(text), TempDir::new().unwrap());
    session.save_as(&elsewhere.path().join("moved.ron"), &Registry::standard()).unwrap();
}

#[test]
fn saving_an_example_elsewhere_keeps_its_stand_in() {
    for example in gedae::examples::ALL {
        let ((_folder, mut session), elsewhere) = (opened(example.text), TempDir::new().unwrap());
        session.save_as(&elsewhere.path().join("mine.ron"), &Registry::standard()).unwrap();
        assert_eq!(session.text(), example.text);
    }
}

#[test]
fn moving_a_box_does_not_change_the_meaning() {
    let (_folder, mut session) = opened(BY_HAND);
    let meaning = session.meaning(&());
    apply(&mut session, Action::Move { boxes: names(["left"]), by: vec2(8.0, 8.0), splice: None });
    assert_eq!(session.meaning(&()), meaning);
    apply(&mut session, set_n(4));
    assert_ne!(session.meaning(&()), meaning);
}
