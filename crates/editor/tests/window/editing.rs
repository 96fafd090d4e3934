use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Event, Key, Modifiers, OutputCommand, pos2, vec2};
use gedae_document::Document;
use tempfile::TempDir;

use crate::driver::Driver;

const CHAIN: &str = r#"// A short chain.
Graph(
    boxes: {
        "tone": signal(shape: [8], count: 3, value: "=cis(col)"),
        "gain": scale(by: 2), // twice
        "out":  write(path: "out.npy"),
    },
    wires: ["tone -> gain -> out"],
)
"#;

fn saved(driver: &mut Driver, folder: &TempDir) -> Document {
    driver.command(Key::S);
    Document::open(folder.path().join("graph.ron")).unwrap()
}

fn links(document: &Document) -> Vec<String> {
    let mut links: Vec<_> =
        document.links().iter().map(|link| format!("{} {}", link.from.pin(), link.to.pin())).collect();
    links.sort();
    links
}

#[test]
fn a_box_dropped_on_a_wire_is_spliced_in_and_one_undo_takes_it_out() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN);
    driver.drag(driver.at("palette conjugate"), driver.at("output tone").lerp(driver.at("input gain.x"), 0.5));
    assert_eq!(links(&saved(&mut driver, &folder)), ["conjugate gain", "gain out", "tone conjugate"]);
    driver.command(Key::Z);
    assert_eq!(saved(&mut driver, &folder).text(), CHAIN);
}

#[test]
fn a_band_selects_boxes_that_move_copy_and_paste_together() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN);
    let (tone, gain) = (driver.at("box tone"), driver.at("box gain"));
    driver.drag(tone - vec2(90.0, 60.0), gain);
    driver.drag(gain, gain + vec2(0.0, -160.0));
    assert_eq!((driver.at("box tone").y, driver.at("box out").y), (tone.y - 160.0, tone.y));

    driver.harness.event(Event::Copy);
    driver.harness.step();
    let [OutputCommand::CopyText(text)] = &driver.harness.output().platform_output.commands[..] else {
        panic!("no copy")
    };
    driver.harness.hover_at(tone + vec2(0.0, 200.0));
    driver.harness.event(Event::Paste(text.clone()));
    driver.settle();
    let document = saved(&mut driver, &folder);
    assert_eq!(links(&document), ["gain out", "tone gain", "tone2 gain2"]);
    assert!(document.text().contains("scale(by: 2), // twice"));
}

#[test]
fn a_wire_pulled_off_its_input_is_an_error_that_leads_to_its_box() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN);
    driver.drag(driver.at("input out.x"), driver.at("input out.x") + vec2(-30.0, 200.0));
    driver.click("Problems (1)");
    driver.click_at(driver.find("nothing is wired"));
    assert_eq!(driver.value("Box name"), "out");
}

#[test]
fn find_group_enter_and_leave() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN);
    driver.command(Key::F);
    driver.enter("gai");
    driver.command(Key::G);
    driver.click("Enter");
    assert!(driver.sees("box gain") && !driver.sees("box tone"));
    driver.click("graph.ron");
    assert!(!driver.sees("Problems ("));
    driver.click("Ungroup");
    assert_eq!(links(&saved(&mut driver, &folder)), ["gain out", "tone gain"]);
}

#[test]
fn text_that_is_being_typed_is_saved_too() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN);
    driver.click("box gain");
    driver.click("argument by");
    driver.harness.event(Event::Text("3 / 4".into()));
    assert_eq!(saved(&mut driver, &folder).text(), CHAIN.replace("by: 2", "by: \"=3 / 4\""));
    assert!(driver.sees("= 0.75"));
}

#[test]
fn a_name_with_a_dot_in_it_still_gets_the_extension() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN);
    driver.harness.key_press_modifiers(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    driver.settle();
    driver.enter("radar.v2");
    assert_eq!(fs::read_to_string(folder.path().join("radar.v2.ron")).unwrap(), CHAIN);
}

#[test]
fn no_box_widens_the_inspector() {
    let folder = TempDir::new().unwrap();
    let mut driver =
        Driver::with_graph(folder.path(), gedae::examples::ALL.iter().find(|it| it.name == "sar").unwrap().text);
    let canvas = driver.rect("Graph canvas");
    for name in ["raw", "taper", "thermal", "echoes", "view"] {
        driver.click(&format!("box {name}"));
        assert_eq!(driver.rect("Graph canvas"), canvas, "{name}");
    }
}

#[test]
fn closing_asks_and_escape_cancels() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN);
    driver.click("box gain");
    driver.press(Key::Delete);
    let window = driver.harness.input_mut().viewports.entry(egui::ViewportId::ROOT).or_default();
    window.events.push(egui::ViewportEvent::Close);
    driver.harness.step();
    assert!(
        driver.harness.output().viewport_output[&egui::ViewportId::ROOT]
            .commands
            .contains(&egui::ViewportCommand::CancelClose)
    );
    driver.settle();
    assert!(driver.sees("Save the changes to graph.ron?"));
    driver.press(Key::Escape);
    assert!(!driver.sees("Save the changes") && driver.sees("box tone"));

    driver.command(Key::W);
    driver.click("Don't save");
    assert!(driver.sees("Start with graph.ron"));
    assert_eq!(fs::read_to_string(folder.path().join("graph.ron")).unwrap(), CHAIN);
    assert!(!Driver::new(folder.path(), None).sees("Recover"));
}

#[test]
fn unsaved_work_comes_back_after_a_crash() {
    let folder = TempDir::new().unwrap();
    let mut crashing = Driver::with_graph(folder.path(), CHAIN);
    crashing.click("box gain");
    crashing.press(Key::F2);
    crashing.enter("louder");
    assert!(!Driver::new(folder.path(), None).sees("Recover"), "a live editor's work is its own");
    drop(crashing);

    let mut driver = Driver::new(folder.path(), None);
    driver.click("Recover");
    assert_eq!(saved(&mut driver, &folder).text(), CHAIN.replace("gain", "louder"));
}

#[test]
fn a_change_on_disk_is_noticed() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN);
    fs::write(folder.path().join("graph.ron"), CHAIN.replace("gain", "theirs")).unwrap();
    driver.wait_until(|driver| driver.sees("box theirs"));
}

#[test]
fn a_file_that_does_not_parse_is_mended_as_text() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN.trim_end_matches(")\n"));
    assert!(driver.sees("the file ends too early"));
    driver.click("Graph text");
    driver.harness.key_press_modifiers(Modifiers::COMMAND, Key::End);
    driver.enter(")");
    driver.click("Canvas");
    assert!(driver.sees("box gain"));
    assert_eq!(saved(&mut driver, &folder).text(), CHAIN);
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_dropped_data_file_gets_a_reader() {
    let folder = TempDir::new().unwrap();
    let mut driver = Driver::with_graph(folder.path(), CHAIN);
    fs::write(folder.path().join("café 1.cf32"), [0; 80]).unwrap();
    driver.harness.hover_at(pos2(500.0, 200.0));
    driver.harness.step();
    driver.harness.input_mut().dropped_files.push(Arc::new(Dropped(folder.path().join("café 1.cf32"))));
    driver.settle();
    assert_eq!(driver.value("argument path"), "café 1.cf32");
    assert!(driver.sees("complex scalar, 10 tokens"));
}

#[test]
fn a_check_that_hangs_does_not_hold_up_editing() {
    use gedae_primitives::{BoxKind, Family, Registry};
    let gate = Arc::new(std::sync::Mutex::new(()));
    let (theirs, mut registry) = (gate.clone(), Registry::standard());
    let slow = BoxKind::new("slow", Family::Arithmetic, "Waits.").input("x", "Anything.");
    registry.register(slow.lower(move |_, call| {
        drop(theirs.lock());
        call.input("x")
    }));
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("graph.ron"), CHAIN.replace("scale(by: 2)", "slow()")).unwrap();
    let mut driver = Driver::with_boxes(registry, folder.path(), Some(folder.path().join("graph.ron")));

    let _closed = gate.lock();
    driver.harness.key_press_modifiers(Modifiers::COMMAND, Key::L);
    driver.press_at(driver.at("box gain"));
    assert!(driver.is_working());
    driver.press(Key::Delete);
    assert!(!driver.sees("box gain") && driver.sees("Problems (1)"));
}
