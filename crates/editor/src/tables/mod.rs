//! The Tables tab: the partition, map and strip tables, filled in by the planner wherever the file is silent.

mod stores;

use egui::{Align, Button, Frame, Label, Layout, Margin, Panel, RichText, ScrollArea, Sense, TextStyle, Ui, vec2};
use gedae_document::{Document, StripSettings};
use gedae_engine::SpeSet;

use crate::check::TableRow;
use crate::command::Command;
use crate::inspector::{Field, Scene};
use crate::request::{Request, Requests};
use crate::run::Tuning;
use crate::session::Action;
use crate::theme;

const HEADINGS: [(&str, f32); 6] =
    [("", 18.0), ("stage", 112.0), ("SPEs", 72.0), ("rows", 56.0), ("tile", 64.0), ("buffers", 52.0)];

/// A stage on its way to an SPE.
struct DraggedStage(TableRow);

pub fn show(ui: &mut Ui, scene: Scene, tuning: Option<&Tuning>, out: &mut Requests) {
    if scene.session.trail().len() > 0 {
        ui.horizontal(|ui| {
            ui.weak("The tables belong to the outermost graph.");
            out.extend(ui.button("Go there").clicked().then_some(Request::LeaveTo(0)));
        });
        return;
    }
    let plan = scene.findings.plan.as_ref();
    if let Some(plan) = plan {
        let frame = Frame::new().inner_margin(Margin { left: 12, ..Margin::ZERO });
        let panel = Panel::right("local stores").frame(frame).exact_size(ui.available_width() * 0.3).resizable(false);
        panel.show(ui, |ui| stores::show(ui, plan, scene.document, out));
    }
    let frame = Frame::new().inner_margin(Margin { right: 12, ..Margin::ZERO });
    egui::CentralPanel::default().frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| buttons(ui, scene, tuning, out));
        if plan.is_none() {
            ui.colored_label(ui.visuals().warn_fg_color, "There is no plan until the problems are mended.");
        }
        ui.horizontal(|ui| {
            HEADINGS.iter().for_each(|&(heading, width)| cell(ui, width, |ui| _ = ui.weak(heading)));
            ui.add(
                Label::new(
                    RichText::new("Entries in italics are the planner's. Type to overrule one; empty it to go back.")
                        .weak(),
                )
                .truncate(),
            );
        });
        let stages = plan.map_or(&[][..], |plan| &plan.stages);
        let unplanned = unplanned(scene.document, stages);
        ScrollArea::vertical().id_salt("stages").auto_shrink(false).show(ui, |ui| {
            for (index, stage) in stages.iter().chain(&unplanned).enumerate() {
                ui.push_id(&stage.name, |ui| row(ui, scene, stage, (index < stages.len()).then_some(index), out));
            }
        });
    });
}

/// Entries that are in no stage, which must be seen to be mended.
fn unplanned(document: &Document, stages: &[TableRow]) -> Vec<TableRow> {
    let partitions =
        document.partitions().iter().map(|it| (&it.name, it.boxes.iter().map(|name| name.to_string()).collect()));
    let others = document.map().iter().map(|it| &it.partition).chain(document.strips().iter().map(|it| &it.partition));
    let mut rows: Vec<TableRow> = Vec::new();
    for (name, boxes) in partitions.chain(others.map(|name| (name, Vec::new()))) {
        if !stages.iter().chain(&rows).any(|stage| stage.entry == **name) {
            rows.push(TableRow { name: name.to_string(), entry: name.to_string(), boxes, ..TableRow::default() });
        }
    }
    rows
}

fn buttons(ui: &mut Ui, scene: Scene, tuning: Option<&Tuning>, out: &mut Requests) {
    let (document, boxes) = (scene.document, Vec::from_iter(scene.selection.boxes.iter().cloned()));
    let assign =
        |partition: Option<&str>| Action::Assign { boxes: boxes.clone(), partition: partition.map(Into::into) };
    let menu = ui.add_enabled_ui(!boxes.is_empty(), |ui| {
        ui.menu_button("Assign selection", |ui| {
            let is_free = |name: &String| document.partitions().iter().all(|partition| *partition.name != *name);
            let fresh = (1..).map(|number| format!("stage{number}")).find(is_free);
            out.extend(ui.button("To a new partition").clicked().then(|| assign(fresh.as_deref())));
            for partition in document.partitions() {
                out.extend(
                    ui.button(format!("To {}", *partition.name)).clicked().then(|| assign(Some(&partition.name))),
                );
            }
            out.extend(ui.button("To the planner").clicked().then(|| assign(None)));
        })
    });
    menu.inner.response.on_disabled_hover_text("Select boxes on the canvas first");
    let has_tables = !(document.partitions().is_empty() && document.map().is_empty() && document.strips().is_empty());
    out.extend(ui.add_enabled(has_tables, Button::new("All automatic")).clicked().then_some(Action::Automatic(None)));
    let tune = ui.add_enabled(out.allows(Command::Tune), Button::new("Tune"));
    out.extend(tune.on_hover_text("Time other tables, and offer the best").clicked().then_some(Command::Tune));
    if let Some(tuning) = tuning {
        out.extend(
            tuning
                .better
                .as_ref()
                .filter(|_| ui.button("Use the tuned tables").clicked())
                .cloned()
                .map(Action::AdoptTables),
        );
        ui.add(Label::new(RichText::new(&tuning.verdict).color(theme::colours(ui).accent)).truncate());
    }
}

fn cell(ui: &mut Ui, width: f32, contents: impl FnOnce(&mut Ui)) {
    ui.allocate_ui_with_layout(vec2(width, 22.0), Layout::left_to_right(Align::Center), |ui| {
        ui.set_width(width);
        contents(ui);
    });
}

/// `colour` is the stage's place in the plan, if it has one.
fn row(ui: &mut Ui, scene: Scene, stage: &TableRow, colour: Option<usize>, out: &mut Requests) {
    let (document, entry) = (scene.document, || stage.entry.clone());
    let is_partition = document.partitions().iter().any(|partition| *partition.name == stage.entry);
    let spes = document.map().iter().find(|it| *it.partition == stage.entry).map(|it| it.spes.as_str());
    let strips = document.strips().iter().find(|it| *it.partition == stage.entry).map(|it| it.settings());
    let field = |ui: &mut Ui, column: usize, written: &str, planned: &str| {
        let (label, mut typed) = (format!("{} of {}", HEADINGS[column].0, stage.name), None);
        let field = Field::new(&label, written).hint(planned).style(TextStyle::Body);
        cell(ui, HEADINGS[column].1, |ui| typed = field.show(ui));
        typed.map(|typed| typed.trim().to_owned())
    };
    ui.horizontal(|ui| {
        cell(ui, HEADINGS[0].1, |ui| handle(ui, stage, colour));
        out.extend(field(ui, 1, if is_partition { &stage.entry } else { "" }, &stage.name).map(|name| {
            match name.is_empty() {
                true => Action::Automatic(Some(entry())),
                false => Action::NameStage { entry: entry(), boxes: stage.boxes.clone(), name },
            }
        }));
        let typed = field(ui, 2, spes.unwrap_or(""), &SpeSet::List(stage.spes.clone()).to_string());
        out.extend(typed.map(|typed| Action::SetMap { entry: entry(), spes: (!typed.is_empty()).then_some(typed) }));

        let (written, planned) = (strip_texts(strips.unwrap_or_default()), strip_texts(stage.strips));
        for column in 0..written.len() {
            let Some(typed) = field(ui, 3 + column, &written[column], &planned[column]) else { continue };
            match with_typed(strips.unwrap_or_default(), column, &typed) {
                Some(settings) => out.push(Action::SetStrips { entry: entry(), settings }),
                None => out.push(Request::Refuse(format!(
                    "`{typed}` is not {}",
                    if column == 1 { "a tile such as 32×32" } else { "a count" }
                ))),
            }
        }
        if is_partition || spes.is_some() || strips.is_some() {
            let automatic = ui.button("Auto").accessible_name(format!("Automatic {}", stage.name));
            out.extend(
                automatic
                    .on_hover_text("Leave this stage to the planner")
                    .clicked()
                    .then(|| Action::Automatic(Some(entry()))),
            );
        }
        let boxes = ui.add(Button::selectable(false, stage.boxes.join(", ")).truncate());
        out.extend(boxes.on_hover_text("Select these boxes").clicked().then(|| Request::Reveal(stage.boxes.clone())));
    });
    Frame::new().inner_margin(Margin { left: 28, top: -3, bottom: 2, ..Margin::ZERO }).show(ui, |ui| {
        let reasons = Label::new(RichText::new(stage.reasons.join("  ·  ")).small().weak());
        let is_roomy =
            ui.clip_rect().height() > 90.0 * scene.findings.plan.as_ref().map_or(0, |plan| plan.stages.len()) as f32;
        let reasons = ui.add(if is_roomy { reasons } else { reasons.truncate().show_tooltip_when_elided(false) });
        reasons.on_hover_text(stage.reasons.join("\n\n"));
    });
}

/// The stage's colour, by which it is dragged.
fn handle(ui: &mut Ui, stage: &TableRow, colour: Option<usize>) {
    let Some(colour) = colour.map(theme::hue) else { return };
    let (rect, response) = ui.allocate_exact_size(vec2(18.0, 20.0), Sense::DRAG);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Drag {}", stage.name)));
    let grip = |painter: &egui::Painter, rect: egui::Rect| {
        painter.rect_filled(rect, 4.0, colour);
        for y in [-4.0, 0.0, 4.0] {
            painter.hline(rect.shrink(5.0).x_range(), rect.center().y + y, (1.0, egui::Color32::from_black_alpha(140)));
        }
    };
    grip(ui.painter(), rect);
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged()) {
        grip(
            &ui.ctx().layer_painter(egui::LayerId::new(egui::Order::Tooltip, response.id)),
            rect.translate(pointer - rect.center()),
        );
    }
    response.dnd_set_drag_payload(DraggedStage(stage.clone()));
    response.on_hover_cursor(egui::CursorIcon::Grab).on_hover_text("Drag onto an SPE to run the stage there");
}

/// Rows, tile and buffers.
fn strip_texts(settings: StripSettings) -> [String; 3] {
    let tile = settings.tile.map(|[rows, columns]| format!("{rows}×{columns}"));
    [settings.rows.map(|rows| rows.to_string()), tile, settings.buffers.map(|count| count.to_string())]
        .map(Option::unwrap_or_default)
}

/// The settings with one of [`strip_texts`] retyped. A strip is rows or a tile, so each replaces the other.
fn with_typed(settings: StripSettings, column: usize, typed: &str) -> Option<StripSettings> {
    let parts = typed.split(['x', '×', ',', ' ']).filter(|part| !part.is_empty());
    let counts: Vec<usize> = parts.map(|part| part.parse().ok().filter(|&count| count > 0)).collect::<Option<_>>()?;
    Some(match (column, &counts[..]) {
        (0, []) => StripSettings { rows: None, ..settings },
        (1, []) => StripSettings { tile: None, ..settings },
        (0, &[rows]) => StripSettings { rows: Some(rows), tile: None, ..settings },
        (1, &[rows, columns]) => StripSettings { rows: None, tile: Some([rows, columns]), ..settings },
        (2, [] | [_]) => StripSettings { buffers: counts.first().copied(), ..settings },
        _ => return None,
    })
}
