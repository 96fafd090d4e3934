//! Text fields that change the graph once, when they are left.

use egui::text::CCursorRange;
use egui::{Id, Key, KeyboardShortcut, Modifiers, RichText, TextEdit, TextStyle, Ui, vec2};

pub struct Field<'a> {
    /// Tells this field from all others, and is its name for screen readers.
    label: &'a str,
    text: &'a str,
    hint: &'a str,
    width: f32,
    style: TextStyle,
    wraps: bool,
    takes_focus: bool,
}

impl<'a> Field<'a> {
    pub fn new(label: &'a str, text: &'a str) -> Self {
        Self {
            label,
            text,
            hint: "",
            width: f32::INFINITY,
            style: TextStyle::Monospace,
            wraps: false,
            takes_focus: false,
        }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    pub fn width(self, width: f32) -> Self {
        Self { width, ..self }
    }

    pub fn style(self, style: TextStyle) -> Self {
        Self { style, ..self }
    }

    /// Grows downwards with its text. Shift+Enter starts a new line.
    pub fn wraps(self, wraps: bool) -> Self {
        Self { wraps, ..self }
    }

    pub fn takes_focus(self, takes_focus: bool) -> Self {
        Self { takes_focus, ..self }
    }

    /// Gives the new text when the field is left with a change. Esc leaves it with none.
    pub fn show(self, ui: &mut Ui) -> Option<String> {
        let id = ui.scope_id().with(self.label);
        let pending = id.with("pending");
        let typed: Option<String> = ui.data_mut(|data| data.remove_temp(pending));
        let was_focused = typed.is_some();
        let mut text = typed.unwrap_or_else(|| self.text.into());
        let edit = match self.wraps {
            true => TextEdit::multiline(&mut text)
                .desired_rows(1)
                .return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter)),
            false => TextEdit::singleline(&mut text),
        };
        // A default must not be mistaken for something that is written in the file.
        let hint = RichText::new(self.hint).italics();
        let edit = edit.id(id).font(self.style).hint_text(hint).desired_width(self.width);
        let mut shown = edit.margin(vec2(5.0, 4.0)).show(ui);
        let response = shown.response.response.clone().accessible_name(self.label);
        if self.takes_focus {
            response.request_focus();
            response.scroll_to_me(None);
        }
        let has_focus = is_focused(ui, id);
        if has_focus && !was_focused && (self.takes_focus || shown.galley.rows.len() == 1) {
            shown.state.cursor.set_char_range(Some(CCursorRange::select_all(&shown.galley)));
            shown.state.store(ui.ctx(), id);
        }
        if has_focus && was_focused && ui.input(|input| input.key_pressed(Key::Enter) && !input.modifiers.shift) {
            response.surrender_focus();
        }
        if is_focused(ui, id) {
            ui.data_mut(|data| data.insert_temp(pending, text));
            return None;
        }
        (text != self.text && !ui.input(|input| input.key_pressed(Key::Escape))).then_some(text)
    }
}

/// Unlike `Response::has_focus`, this stays true while another window is in front.
fn is_focused(ui: &Ui, id: Id) -> bool {
    ui.memory(|memory| memory.has_focus(id))
}
