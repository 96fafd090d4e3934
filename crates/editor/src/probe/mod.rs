//! The Data tab: probes on wires, and the pictures that sinks wrote.

mod capture;
mod figure;
mod picture;
pub mod plot;
mod raster;
mod viewer;

use std::sync::Arc;

pub use capture::Capture;
use egui::{Button, Panel, ScrollArea, Sense, TextureId, Ui};
pub use picture::Picture;
use viewer::Viewer;

use crate::command::Command;
use crate::list::list_row;
use crate::request::Requests;

/// Each probe holds memory and costs a run time, so the oldest gives way to a new one.
const MOST_PROBES: usize = 4;

/// A probe's end in a run: the flattened name of the box whose output it takes, and where that goes.
pub type Tap = (String, Arc<Capture>);

#[derive(Default)]
pub struct Probes {
    entries: Vec<Entry>,
    shown: usize,
}

struct Entry {
    box_name: String,
    /// The version of the graph that filled it.
    meaning: Option<u64>,
    content: Content,
}

enum Content {
    Probe(Box<Viewer>),
    Picture(Box<Picture>),
}

impl Entry {
    fn is_probe(&self) -> bool {
        matches!(self.content, Content::Probe(_))
    }
}

impl Probes {
    pub fn has(&self, box_name: &str) -> bool {
        self.entries.iter().any(|entry| entry.is_probe() && entry.box_name == box_name)
    }

    pub fn is_working(&self) -> bool {
        matches!(self.entries.get(self.shown), Some(Entry { content: Content::Probe(viewer), .. }) if viewer.is_working())
    }

    /// Shows the probe on a box's output, which is added if it is new. Gives whether it has yet to see this version.
    pub fn select(&mut self, box_name: String, meaning: u64) -> bool {
        if !self.has(&box_name) {
            let mut probes = self.entries.iter().enumerate().filter(|(_, entry)| entry.is_probe());
            if let Some((oldest, _)) = probes.nth_back(MOST_PROBES - 1) {
                self.entries.remove(oldest);
            }
            self.entries.push(Entry {
                box_name: box_name.clone(),
                meaning: None,
                content: Content::Probe(Box::default()),
            });
        }
        self.shown = self.entries.iter().position(|entry| entry.is_probe() && entry.box_name == box_name).unwrap_or(0);
        self.entries[self.shown].meaning != Some(meaning)
    }

    /// Empties the probes for a run. Those on boxes that have gone are dropped.
    pub fn arm(&mut self, meaning: u64, exists: impl Fn(&str) -> bool) -> Vec<Tap> {
        self.entries.retain(|entry| exists(&entry.box_name));
        let tap = |entry: &mut Entry| {
            let Content::Probe(viewer) = &mut entry.content else { return None };
            entry.meaning = Some(meaning);
            Some((entry.box_name.clone(), viewer.restart()))
        };
        self.entries.iter_mut().filter_map(tap).collect()
    }

    pub fn set_pictures(&mut self, pictures: Vec<(String, Picture)>, meaning: u64) {
        let shown = self.entries.get(self.shown).map(|entry| (entry.box_name.clone(), entry.is_probe()));
        let entry = |(box_name, picture)| Entry {
            box_name,
            meaning: Some(meaning),
            content: Content::Picture(Box::new(picture)),
        };
        self.entries.retain(Entry::is_probe);
        self.entries.splice(..0, pictures.into_iter().map(entry));
        self.shown =
            self.entries.iter().position(|it| shown == Some((it.box_name.clone(), it.is_probe()))).unwrap_or(0);
    }

    pub fn pictures(&self) -> impl Iterator<Item = (&str, TextureId)> {
        self.entries.iter().filter_map(|entry| match &entry.content {
            Content::Picture(picture) => Some((entry.box_name.as_str(), picture.thumbnail.id())),
            Content::Probe(_) => None,
        })
    }

    /// Gives whether an entry was removed.
    pub fn show(&mut self, ui: &mut Ui, meaning: u64, is_running: bool, out: &mut Requests) -> bool {
        let count = self.entries.len();
        if count > 0 {
            let list = Panel::left("probes")
                .frame(egui::Frame::new().inner_margin(egui::Margin { right: 8, ..Default::default() }));
            list.exact_size(150.0).resizable(false).show(ui, |ui| ScrollArea::vertical().show(ui, |ui| self.list(ui)));
        }
        self.shown = self.shown.min(self.entries.len().saturating_sub(1));
        let Some(entry) = self.entries.get_mut(self.shown) else {
            ui.weak("Click a wire to see its data. The pictures that a run writes appear here too.");
            return count > 0;
        };
        let (id, is_stale) =
            (egui::Id::unique(("data", &entry.box_name)), entry.meaning.is_some_and(|it| it != meaning));
        let frame = egui::Frame::new().inner_margin(egui::Margin { left: 10, ..Default::default() });
        egui::CentralPanel::default().frame(frame).show(ui, |ui| match &mut entry.content {
            Content::Probe(_) if entry.meaning.is_none() => {
                ui.horizontal(|ui| {
                    ui.weak(format!("The next run will show what leaves {}.", entry.box_name));
                    out.extend(ui.add_enabled(!is_running, Button::new("Run now")).clicked().then_some(Command::Run));
                });
            }
            Content::Probe(viewer) => viewer.show(ui, id, is_stale, is_running),
            Content::Picture(picture) => picture.show(ui, id, is_stale),
        });
        count != self.entries.len()
    }

    fn list(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing = egui::vec2(0.0, 2.0);
        let mut removed = None;
        for (index, entry) in self.entries.iter().enumerate() {
            let (label, note) = match &entry.content {
                Content::Probe(_) => (&entry.box_name, "probe"),
                Content::Picture(picture) => (&picture.file_name, ""),
            };
            ui.allocate_ui_with_layout(
                egui::vec2(ui.available_width(), 22.0),
                egui::Layout::right_to_left(egui::Align::Center),
                |ui| {
                    if ui.add(Button::selectable(false, "×")).accessible_name(format!("Close {label}")).clicked() {
                        removed = Some(index);
                    }
                    let row = ui.vertical(|ui| list_row(ui, label, note, index == self.shown, Sense::click()));
                    self.shown = if row.inner.clicked() { index } else { self.shown };
                },
            );
        }
        removed.map(|index| self.entries.remove(index));
    }
}
