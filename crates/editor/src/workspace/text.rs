//! The graph as text, which is all that can be shown of a file that does not parse.

use egui::text::{CCursor, CCursorRange};
use egui::{Align, Frame, ScrollArea, TextEdit, Ui};
use gedae_document::Span;

use crate::session::Session;

#[derive(Default)]
pub struct TextView {
    go_to: Option<Span>,
    /// The revision that the last key made. More keys right after it join the same step of the history.
    typed: Option<u64>,
}

impl TextView {
    pub fn at(span: Span) -> Self {
        Self { go_to: Some(span), typed: None }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        if let Err(error) = session.document() {
            let place =
                error.line_column().map(|(line, column)| format!("Line {line}, column {column}: ")).unwrap_or_default();
            let text = format!("{place}{}. The canvas can be shown once this is mended.", error.message);
            ui.colored_label(ui.visuals().error_fg_color, text);
        } else {
            ui.weak("This is the file as it will be saved.");
        }
        let mut text = session.text().to_owned();
        ScrollArea::both().id_salt("text").auto_shrink(false).show(ui, |ui| {
            let edit =
                TextEdit::multiline(&mut text).id(egui::Id::unique("graph text")).code_editor().frame(Frame::NONE);
            let mut shown = edit.desired_width(f32::INFINITY).min_size(ui.available_size()).show(ui);
            let response = shown.response.response.clone().accessible_name("Graph text");
            if let Some(span) = self.go_to.take() {
                let cursor = |offset: usize| CCursor::new(text[..text.floor_char_boundary(offset)].chars().count());
                shown.state.cursor.set_char_range(Some(CCursorRange::two(cursor(span.start), cursor(span.end))));
                shown.state.store(ui.ctx(), response.id);
                response.request_focus();
                let line = shown.galley.pos_from_cursor(cursor(span.start)).translate(shown.galley_pos.to_vec2());
                ui.scroll_to_rect(line, Some(Align::Center));
            }
            if response.changed() {
                session.set_text(&text, self.typed == Some(session.revision()));
                self.typed = Some(session.revision());
            } else if !response.has_focus() {
                self.typed = None;
            }
        });
    }
}
