//! Each SPE's local store, buffer by buffer. An SPE takes the stages that are dropped on it.

use egui::{Align2, FontId, Rect, Role, ScrollArea, Sense, StrokeKind, Ui, WidgetInfo, vec2};
use gedae_document::Document;
use gedae_engine::{SpeSet, text};

use super::DraggedStage;
use crate::check::{PlanView, TableRow};
use crate::request::Requests;
use crate::session::Action;
use crate::theme;

const LABEL_WIDTH: f32 = 52.0;

pub fn show(ui: &mut Ui, plan: &PlanView, document: &Document, out: &mut Requests) {
    ui.weak(format!("Local stores, of {} each", text::bytes(plan.local_store as u64)));
    ScrollArea::vertical().id_salt("stores").auto_shrink(false).show(ui, |ui| {
        (0..plan.spes).for_each(|spe| one(ui, plan, spe, document, out));
        ui.horizontal(|ui| {
            let (chip, _) = ui.allocate_exact_size(vec2(7.0, 14.0), Sense::hover());
            ui.painter().rect_filled(chip, 2.0, theme::colours(ui).warning);
            ui.add(egui::Label::new(egui::RichText::new("on a wire: through system memory").small().weak()).truncate());
        });
    });
}

/// An SPE's stages take turns in its store, so each has a bar of its own.
fn one(ui: &mut Ui, plan: &PlanView, spe: usize, document: &Document, out: &mut Requests) {
    let stages: Vec<_> = plan.stages.iter().enumerate().filter(|(_, stage)| stage.spes.contains(&spe)).collect();
    let pitch = if plan.spes * stages.len() > 12 { 8.0 } else { 16.0 };
    let size = vec2(ui.available_width(), (stages.len() as f32 * pitch + 4.0).max(24.0));
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Group, true, format!("Local store {spe}")));
    if !ui.is_rect_visible(rect) {
        return;
    }
    let (painter, colours, store) = (ui.painter(), theme::colours(ui), rect.with_min_x(rect.left() + LABEL_WIDTH));
    painter.text(
        rect.left_center(),
        Align2::LEFT_CENTER,
        format!("SPE {spe}"),
        FontId::proportional(12.0),
        colours.text,
    );
    let edge = if response.dnd_hover_payload::<DraggedStage>().is_some() { colours.accent } else { colours.border };
    painter.rect(store, 3.0, colours.canvas, (1.0, edge), StrokeKind::Inside);

    let x =
        |offset: usize| store.left() + 3.0 + (store.width() - 6.0) * (offset as f32 / plan.local_store as f32).min(1.0);
    let mut hovered = None;
    for (row, &(index, stage)) in stages.iter().enumerate() {
        let top = store.top() + 3.0 + row as f32 * pitch;
        let bar = Rect::from_x_y_ranges(store.x_range(), top..=top + pitch - 2.0);
        let pointer = response.hover_pos().filter(|&pointer| bar.expand(1.0).contains(pointer));
        hovered = hovered.or(pointer.map(|_| (stage, None)));
        let mut offset = 0;
        for (place, (_, bytes)) in stage.store.iter().enumerate() {
            let buffer =
                Rect::from_x_y_ranges(x(offset)..=(x(offset + bytes) - 1.0).max(x(offset) + 1.0), bar.y_range());
            offset += bytes;
            painter.rect_filled(
                buffer,
                1.0,
                theme::hue(index).lerp_to_gamma(colours.canvas, (place % 2) as f32 * 0.25),
            );
            hovered = pointer
                .filter(|pointer| buffer.x_range().contains(pointer.x))
                .map(|_| (stage, Some(place)))
                .or(hovered);
        }
        if pitch > 12.0 && x(stage.local_bytes) < store.right() - 56.0 {
            let used = text::bytes(stage.local_bytes as u64);
            painter.text(
                egui::pos2(x(stage.local_bytes) + 4.0, bar.center().y),
                Align2::LEFT_CENTER,
                used,
                FontId::proportional(11.0),
                colours.weak,
            );
        }
    }
    if let Some(dragged) = response.dnd_release_payload::<DraggedStage>() {
        out.push(dropped(&dragged.0, spe, document));
    } else if let Some((stage, lit)) = hovered {
        response.on_hover_ui_at_pointer(|ui| {
            ui.label(format!("{} takes {}", stage.name, text::bytes(stage.local_bytes as u64)));
            for (place, (label, bytes)) in
                stage.store.iter().enumerate().filter(|&(place, _)| place < 16 || lit == Some(place))
            {
                ui.colored_label(
                    if lit == Some(place) { colours.accent } else { colours.weak },
                    format!("{}: {label}", text::bytes(*bytes as u64)),
                );
            }
        });
    }
}

/// The first drop takes a stage from the planner and puts it on that SPE alone. Later ones add SPEs.
fn dropped(stage: &TableRow, spe: usize, document: &Document) -> Action {
    let written = document.map().iter().find(|entry| *entry.partition == stage.entry);
    let mut spes = match written.map(|entry| entry.spes.parse()) {
        Some(Ok(SpeSet::List(spes))) => spes,
        _ => Vec::new(),
    };
    if let Err(place) = spes.binary_search(&spe) {
        spes.insert(place, spe);
    }
    Action::SetMap { entry: stage.entry.clone(), spes: Some(SpeSet::List(spes).to_string()) }
}
