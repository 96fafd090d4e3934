//! The start screen.

use egui::{Align, Label, Layout, RichText, ScrollArea, Sense, Ui, UiBuilder, vec2};
use gedae::examples;

use crate::app::Destination;
use crate::command::Command;
use crate::notation::file_name;
use crate::request::Requests;
use crate::store::{Orphan, Store};
use crate::theme;

const WIDTH: f32 = 860.0;

pub enum Choice {
    Go(Destination),
    DiscardOrphan(usize),
}

pub fn show(ui: &mut Ui, store: &Store, orphans: &[Orphan], out: &mut Requests) -> Option<Choice> {
    let margin = vec2(((ui.available_width() - WIDTH) / 2.0).max(0.0), 0.0);
    let page = ui.max_rect().shrink2(margin);
    let mut choice = None;
    ui.scope_builder(UiBuilder::new().max_rect(page), |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space((page.height() - 600.0).max(40.0) / 3.0);
            ui.label(RichText::new("gedae").size(36.0));
            ui.label(
                RichText::new("Draw a signal-processing graph, run it, and see where the time goes.").size(15.0).weak(),
            );
            ui.add_space(20.0);
            ui.columns_const(|[left, right]| {
                let files =
                    left.with_layout(Layout::top_down(Align::Min), |ui| own_files(ui, store, orphans, out)).inner;
                choice = files.or(right.with_layout(Layout::top_down(Align::Min), example_list).inner);
            });
        });
    });
    choice
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(text).small().weak());
}

fn own_files(ui: &mut Ui, store: &Store, orphans: &[Orphan], out: &mut Requests) -> Option<Choice> {
    let mut choice = None;
    heading(ui, "START");
    for (title, note, command) in
        [("New graph", "An empty canvas", Command::New), ("Open a graph", "A .ron file", Command::Open)]
    {
        out.extend(card(ui, title, &format!("{note} ({})", command.keys(ui.ctx()))).then_some(command));
    }
    if !orphans.is_empty() {
        heading(ui, "UNSAVED WORK, FROM AN EDITOR THAT DID NOT CLOSE");
    }
    for (index, orphan) in orphans.iter().enumerate() {
        ui.horizontal(|ui| {
            ui.colored_label(ui.visuals().warn_fg_color, file_name(orphan.backup.path()));
            if ui.button("Recover").clicked() {
                choice = Some(Choice::Go(Destination::Orphan(index)));
            }
            if ui.button("Discard").clicked() {
                choice = Some(Choice::DiscardOrphan(index));
            }
        });
    }
    if !store.preferences.recent.is_empty() {
        heading(ui, "RECENT");
    }
    for path in &store.preferences.recent {
        if card(ui, &file_name(path), &path.parent().unwrap_or(path).display().to_string()) {
            choice = Some(Choice::Go(Destination::File(path.clone())));
        }
    }
    choice
}

fn example_list(ui: &mut Ui) -> Option<Choice> {
    heading(ui, "EXAMPLES");
    let mut choice = None;
    for example in examples::ALL {
        if card(ui, example.name, &example.summary()) {
            choice = Some(Choice::Go(Destination::Example(example)));
        }
    }
    choice
}

/// A title over a note. Gives whether it was clicked.
fn card(ui: &mut Ui, title: &str, note: &str) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width() - 12.0, 44.0), Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Start with {title}")));
    let colours = theme::colours(ui);
    let is_lit = response.hovered() || response.has_focus();
    ui.painter().rect(
        rect,
        6.0,
        colours.card,
        (1.0, if is_lit { colours.accent } else { colours.control }),
        egui::StrokeKind::Inside,
    );
    let mut inside = ui.new_child(UiBuilder::new().max_rect(rect.shrink2(vec2(12.0, 6.0))));
    inside.spacing_mut().item_spacing.y = 2.0;
    inside.add(Label::new(RichText::new(title).size(14.0)).truncate().show_tooltip_when_elided(false));
    inside.add(Label::new(RichText::new(note).small().weak()).truncate());
    response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
}
