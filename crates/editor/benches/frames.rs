//! The time that the window's thread spends on a frame, from input to triangles, under the heaviest gestures.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/window/driver.rs"]
mod driver;

use std::process::ExitCode;
use std::time::Instant;

use driver::Driver;
use egui::{Event, Modifiers, PointerButton, Pos2, Vec2, vec2};
use gedae_document::Document;
use tempfile::TempDir;

const BUDGET_MS: f64 = 16.0;
const FRAMES: usize = 240;

fn main() -> ExitCode {
    println!("{:<44}{:>10}{:>10}", "ms a frame, in a 1920×1080 window", "median", "99%");
    let slowest = [boxes(), trace(), image()].into_iter().flatten().fold(0.0, f64::max);
    edits();
    if slowest < BUDGET_MS { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn open(folder: &TempDir, text: &str) -> Driver {
    let mut driver = Driver::with_graph(folder.path(), text);
    driver.harness.set_size(vec2(1920.0, 1080.0));
    driver.settle();
    driver
}

/// Drags in circles from `start`, prints the frames' times, and gives their 99th percentile.
fn time_drag(name: &str, driver: &mut Driver, start: Pos2, button: PointerButton) -> f64 {
    let press = |pressed| Event::PointerButton { pos: start, button, pressed, modifiers: Modifiers::NONE };
    driver.harness.hover_at(start);
    driver.harness.event(press(true));
    driver.harness.step();
    let frame = |index: usize| {
        driver.harness.hover_at(start + 250.0 * (Vec2::angled(index as f32 * 0.1) - Vec2::X));
        let clock = Instant::now();
        driver.harness.step();
        std::hint::black_box(driver.harness.ctx.tessellate(driver.harness.output().shapes.clone(), 1.0));
        clock.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<f64> = (0..FRAMES).map(frame).collect();
    assert!(driver.harness.ctx.dragged_id().is_some(), "{name}: nothing was dragged");
    driver.harness.event(press(false));
    driver.settle();
    times.sort_by(f64::total_cmp);
    println!("{name:<44}{:>10.2}{:>10.2}", times[FRAMES / 2], times[FRAMES * 99 / 100]);
    times[FRAMES * 99 / 100]
}

fn chain(boxes: usize) -> Document {
    let mut graph = Document::default();
    let names: Vec<String> = (0..boxes).map(|index| format!("b{index}")).collect();
    let build = |draft: &mut gedae_document::Draft| {
        draft.add_box(&names[0], "noise", [("shape", [64].into()), ("count", 1.into())]);
        for (index, name) in names.iter().enumerate().skip(1) {
            if index % 4 == 0 {
                draft.add_box(name, "add", []);
                draft.connect(names[index - 3].as_str(), (name.as_str(), "y"));
            } else {
                draft.add_box(name, "scale", [("by", 0.5.into())]);
            }
            draft.connect(names[index - 1].as_str(), name.as_str());
        }
    };
    graph.edit(build).unwrap();
    graph
}

/// An edit is not a frame of a gesture, so it has no budget. Its time should grow in step with the graph.
fn edits() {
    for boxes in [1000, 10_000] {
        let (folder, graph) = (TempDir::new().unwrap(), chain(boxes));
        let clock = Instant::now();
        std::hint::black_box(Document::parse(graph.text()).unwrap());
        let parsing = clock.elapsed();
        let mut driver = open(&folder, graph.text());
        driver.harness.key_down_modifiers(Modifiers::COMMAND, egui::Key::L);
        let clock = Instant::now();
        driver.harness.step();
        println!("{boxes} boxes: {parsing:.0?} to parse, {:.0?} to arrange and back up", clock.elapsed());
        assert!(driver.is_working(), "the edit starts a check");
    }
}

fn boxes() -> Vec<f64> {
    let folder = TempDir::new().unwrap();
    let mut driver = open(&folder, chain(1000).text());
    let middle = driver.rect("Graph canvas").center();
    let whole = time_drag("1,000 boxes, all in view: pan", &mut driver, middle, PointerButton::Middle);
    driver.zoom(middle, 7.0);
    let close = time_drag("1,000 boxes, with labels: pan", &mut driver, middle, PointerButton::Middle);
    driver.command(egui::Key::F);
    driver.enter("b500");
    let one = driver.at("box b500");
    vec![whole, close, time_drag("1,000 boxes: move one, and reroute", &mut driver, one, PointerButton::Primary)]
}

fn trace() -> Vec<f64> {
    let text = r#"Graph(boxes: { "a": noise(shape: [1024, 16], count: 1024), "b": fft(), "c": average(), "d": write(path: "d.npy") },
        wires: ["a -> b -> c -> d"], strips: { "b": (rows: 1) })"#;
    let folder = TempDir::new().unwrap();
    let mut driver = open(&folder, text);
    ["Run", "Trace", "Enlarge", "By box"].into_iter().for_each(|label| driver.click(label));
    assert!(driver.sees("events cover the first"), "the trace's million events were not all used");
    let middle = driver.at("Events");
    driver.zoom(middle, 2.0);
    let far = time_drag("1,000,000 events, most in view: pan", &mut driver, middle, PointerButton::Primary);
    driver.zoom(middle, 50.0);
    vec![far, time_drag("1,000,000 events, close up: pan", &mut driver, middle, PointerButton::Primary)]
}

fn image() -> Vec<f64> {
    let text = r#"Graph(boxes: { "a": noise(shape: [4096, 4096], count: 1), "b": sum(), "c": write(path: "c.npy") }, wires: ["a -> b -> c"])"#;
    let folder = TempDir::new().unwrap();
    let mut driver = open(&folder, text);
    ["output a", "Run now", "Enlarge"].into_iter().for_each(|label| driver.click(label));
    let middle = driver.at("Plot");
    let mut pan = |name: &str, notches: f32| {
        driver.zoom(middle, notches);
        time_drag(name, &mut driver, middle, PointerButton::Primary)
    };
    vec![pan("4096×4096 image, most in view: pan", 2.0), pan("4096×4096 image, near a cell a pixel: pan", 5.0)]
}
