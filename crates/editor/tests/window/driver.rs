//! Drives the editor as a user does, by pointer and keys, with no display.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, Pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use gedae_editor::{Editor, Registry};

/// Only a test that has hung waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Driver {
    pub harness: Harness<'static, Option<Editor>>,
}

impl Driver {
    /// An editor whose own files go in `folder`, and that opens `graph` if there is one.
    pub fn new(folder: &Path, graph: Option<PathBuf>) -> Self {
        Self::with_boxes(Registry::standard(), folder, graph)
    }

    pub fn with_boxes(registry: Registry, folder: &Path, graph: Option<PathBuf>) -> Self {
        let state = folder.join("state");
        let show = move |ui: &mut egui::Ui, editor: &mut Option<Editor>| {
            let editor = editor.get_or_insert_with(|| {
                let mut editor = Editor::new(ui.ctx(), registry.clone(), state.clone());
                graph.iter().for_each(|path| editor.open(path));
                editor
            });
            editor.show(ui);
        };
        let builder = Harness::builder().with_size(vec2(1600.0, 1000.0)).with_max_steps(64);
        let mut driver = Self { harness: builder.build_ui_state(show, None) };
        driver.settle();
        driver
    }

    /// An editor with `text` open as `graph.ron`.
    pub fn with_graph(folder: &Path, text: &str) -> Self {
        std::fs::write(folder.join("graph.ron"), text).unwrap();
        Self::new(folder, Some(folder.join("graph.ron")))
    }

    pub fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        self.harness.run_steps(2);
        while !is_done(self) {
            assert!(start.elapsed() < PATIENCE, "gave up waiting: {:#?}", self.harness.root());
            std::thread::sleep(Duration::from_millis(5));
            self.harness.step();
        }
        self.harness.run_steps(2);
    }

    pub fn is_working(&self) -> bool {
        self.harness.state().as_ref().is_some_and(Editor::is_working)
    }

    /// Waits for checks, runs and plots to end.
    pub fn settle(&mut self) {
        self.wait_until(|driver| !driver.is_working());
        if self.is_working() {
            self.settle();
        }
    }

    pub fn sees(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// Whether text that belongs to no widget is on the screen.
    pub fn paints(&self, text: &str) -> bool {
        let mut shapes = self.harness.output().shapes.iter();
        shapes.any(|clipped| matches!(&clipped.shape, egui::Shape::Text(shape) if shape.galley.text().contains(text)))
    }

    pub fn rect(&self, label: &str) -> egui::Rect {
        self.harness.get_by_label(label).rect()
    }

    pub fn at(&self, label: &str) -> Pos2 {
        self.rect(label).center()
    }

    pub fn number(&self, label: &str) -> f64 {
        self.harness.get_by_label(label).accesskit_node().numeric_value().unwrap()
    }

    /// Where the first thing whose label contains `text` is.
    pub fn find(&self, text: &str) -> Pos2 {
        self.harness.get_all_by_label_contains(text).next().unwrap().rect().center()
    }

    pub fn value(&self, label: &str) -> String {
        self.harness.get_by_label(label).value().unwrap_or_default()
    }

    pub fn click(&mut self, label: &str) {
        self.click_at(self.at(label));
    }

    pub fn click_at(&mut self, place: Pos2) {
        self.press_at(place);
        self.settle();
    }

    /// Clicks, without waiting for what that starts.
    pub fn press_at(&mut self, place: Pos2) {
        self.harness.hover_at(place);
        self.button(place, true);
        self.button(place, false);
        self.harness.run_steps(2);
    }

    fn button(&self, pos: Pos2, pressed: bool) {
        self.harness.event(Event::PointerButton {
            pos,
            button: egui::PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.harness.hover_at(from);
        self.button(from, true);
        [0.3, 0.7, 1.0, 1.0].into_iter().for_each(|share| self.harness.hover_at(from.lerp(to, share)));
        self.button(to, false);
        self.settle();
    }

    pub fn zoom(&mut self, at: Pos2, notches: f32) {
        let (unit, source, phase) = (egui::MouseWheelUnit::Line, egui::MouseWheelSource::Wheel, egui::TouchPhase::Move);
        self.harness.hover_at(at);
        self.harness.event(Event::MouseWheel {
            unit,
            delta: vec2(0.0, notches),
            phase,
            source,
            modifiers: Modifiers::NONE,
        });
        self.settle();
    }

    pub fn press(&mut self, key: Key) {
        self.harness.key_press(key);
        self.settle();
    }

    pub fn command(&mut self, key: Key) {
        self.harness.key_press_modifiers(Modifiers::COMMAND, key);
        self.settle();
    }

    /// Types text, then Enter.
    pub fn enter(&mut self, text: &str) {
        self.harness.event(Event::Text(text.into()));
        self.harness.run_steps(2);
        self.press(Key::Enter);
    }

    /// Replaces the text of a field.
    pub fn fill(&mut self, label: &str, text: &str) {
        self.click(label);
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.enter(text);
    }
}
