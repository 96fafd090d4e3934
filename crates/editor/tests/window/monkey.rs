//! Gestures and keys at random. Nothing may panic, and undoing it all must give the file back.

use egui::{Event, Key, Modifiers, Pos2, pos2};
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;

use crate::driver::Driver;

const GRAPH: &str = r#"Graph(
    params: { "n": 8 },
    boxes: {
        "a": noise(shape: [4, "=n"], count: 3), "b": fft(), "c": constant(value: [1, 2]), "d": convolve(),
        "e": image(path: "e.png"), "f": sum(), "g": plot(path: "g.png"),
    },
    wires: ["a -> b -> d -> e", "c -> d.taps", "b -> f -> g"],
)"#;

/// Mostly a box, a jack or a control, and sometimes any place below the menus.
fn place(random: &mut fastrand::Rng, driver: &Driver) -> Pos2 {
    let label =
        ["box ", "input ", "output ", "palette s", " of ", "argument ", "Ta", "Tra", "Data", "e"][random.usize(..10)];
    let places: Vec<Pos2> =
        driver.harness.query_all_by_label_contains(label).map(|node| node.rect().center()).collect();
    let anywhere = pos2(random.f32() * 1600.0, 40.0 + random.f32() * 960.0);
    random.choice(places).filter(|place| place.y > 40.0 && random.u8(..4) > 0).unwrap_or(anywhere)
}

fn play(seed: u64, moves: usize) {
    let (folder, mut random) = (TempDir::new().unwrap(), fastrand::Rng::with_seed(seed));
    let mut driver = Driver::with_graph(folder.path(), GRAPH);
    driver.press(Key::F5);
    for _ in 0..moves {
        let (from, to) = (place(&mut random, &driver), place(&mut random, &driver));
        match random.u8(..12) {
            0..4 => driver.click_at(from),
            4..8 => driver.drag(from, to),
            8 => driver.enter(["fft", "add", "2", "x + y", "gr", "0"][random.usize(..6)]),
            9 => driver.command([Key::G, Key::D, Key::Z, Key::Y, Key::L, Key::A, Key::J][random.usize(..7)]),
            10 => driver.press([Key::Delete, Key::Escape, Key::F2, Key::Home, Key::PageDown][random.usize(..5)]),
            _ => driver.harness.event(Event::Paste(GRAPH.into())),
        }
        // The file chooser leads out of the test's folder.
        if driver.sees("File name") {
            driver.click("Cancel");
        }
    }
    (0..2).for_each(|_| driver.press(Key::Escape));
    (0..2 * moves).for_each(|_| driver.harness.key_press_modifiers(Modifiers::COMMAND, Key::Z));
    driver.command(Key::S);
    assert_eq!(std::fs::read_to_string(folder.path().join("graph.ron")).unwrap(), GRAPH, "seed {seed}");
}

#[test]
fn a_short_session() {
    play(0, 30);
}

#[test]
#[ignore = "takes minutes"]
fn many_long_sessions() {
    (1..60).for_each(|seed| play(seed, 100));
}
