//! Lists that narrow as the user types.

use egui::{
    Align, Area, Button, Frame, Id, Key, Modifiers, Order, Pos2, Response, RichText, ScrollArea, Sense, TextEdit, Ui,
    vec2,
};

/// One line of a searchable list.
pub struct Entry<T> {
    pub name: String,
    /// Searched too, and shown under the list.
    pub help: String,
    pub note: String,
    pub value: T,
}

/// How well a name and its help answer a query, best first. `None` if they do not.
pub fn rank(query: &str, name: &str, help: &str) -> Option<u8> {
    let (query, name) = (query.trim().to_lowercase(), name.to_lowercase());
    let joined = query.replace(' ', "_");
    let starts_a_word = |start: &str| help.to_lowercase().split([' ', '`', '(']).any(|word| word.starts_with(start));
    let in_help = || query.split_whitespace().all(starts_a_word);
    [name == joined, name.starts_with(&joined), name.contains(&joined) || name.contains(&query)]
        .iter()
        .position(|&matches| matches)
        .map(|rank| rank as u8)
        .or_else(|| in_help().then_some(3))
}

/// A line of a list, as wide as the list, with a quiet note at its right.
pub fn list_row(ui: &mut Ui, text: impl Into<RichText>, note: &str, is_selected: bool, sense: Sense) -> Response {
    let button = Button::selectable(is_selected, text.into()).right_text(RichText::new(note).weak().small());
    ui.add(button.truncate().min_size(vec2(ui.available_width(), 0.0)).sense(sense))
}

/// A list that opens on the canvas, and narrows as the user types.
pub struct Picker<T> {
    title: &'static str,
    entries: Vec<Entry<T>>,
    at: Pos2,
    query: String,
    highlighted: usize,
    is_new: bool,
}

pub enum Picked<T> {
    NotYet,
    Nothing,
    This(T),
}

impl<T> Picker<T> {
    const ROWS: usize = 10;

    pub fn new(title: &'static str, entries: Vec<Entry<T>>, at: Pos2, query: String) -> Self {
        Self { title, entries, at, query, highlighted: 0, is_new: true }
    }

    pub fn show(&mut self, context: &egui::Context) -> Picked<T> {
        let key = |key| context.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        if key(Key::Escape) > 0 {
            return Picked::Nothing;
        }
        let (down, up, enter) = (key(Key::ArrowDown), key(Key::ArrowUp), key(Key::Enter));
        let area = Area::new(Id::unique("picker")).order(Order::Foreground).fixed_pos(self.at).fade_in(false);
        // The field has the keys from the frame that opens it, so that none typed in haste is lost.
        let field = Id::unique("picker query");
        context.memory_mut(|memory| memory.focused().is_none_or(|id| id != field).then(|| memory.request_focus(field)));
        let shown = area.show(context, |ui| {
            Frame::menu(ui.style()).show(ui, |ui| self.contents(ui, field, down, up, enter > 0)).inner
        });
        let is_dismissed = !std::mem::take(&mut self.is_new) && shown.response.clicked_elsewhere();
        match shown.inner {
            Some(index) => Picked::This(self.entries.swap_remove(index).value),
            None if is_dismissed => Picked::Nothing,
            None => Picked::NotYet,
        }
    }

    fn contents(&mut self, ui: &mut Ui, field: Id, down: usize, up: usize, is_entered: bool) -> Option<usize> {
        ui.set_width(260.0);
        let edit = TextEdit::singleline(&mut self.query).id(field).hint_text(self.title).desired_width(f32::INFINITY);
        if self.is_new {
            ui.data_mut(|data| data.remove::<egui::text_edit::TextEditState>(field));
        }
        if ui.add(edit.margin(vec2(6.0, 4.0))).accessible_name(self.title).changed() {
            self.highlighted = 0;
        }
        let ranked = self.entries.iter().enumerate();
        let mut found: Vec<_> =
            ranked.filter_map(|(index, it)| Some((rank(&self.query, &it.name, &it.help)?, index))).collect();
        found.sort();
        self.highlighted = (self.highlighted + down).saturating_sub(up).min(found.len().saturating_sub(1));
        let Some(&(_, mut described)) = found.get(self.highlighted) else {
            ui.weak("Nothing matches.");
            return None;
        };
        let mut chosen = is_entered.then_some(described);
        ui.spacing_mut().item_spacing.y = 0.0;
        let row_height = ui.spacing().interact_size.y;
        let height = row_height * found.len().min(Self::ROWS) as f32;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).animated(false).show_rows(
            ui,
            row_height,
            found.len(),
            |ui, rows| {
                if down + up > 0 || self.is_new {
                    let top = ui.cursor().top() + (self.highlighted as f32 - rows.start as f32) * row_height;
                    ui.scroll_to_rect(
                        egui::Rect::from_x_y_ranges(ui.max_rect().x_range(), top..=top + row_height),
                        None::<Align>,
                    );
                }
                for place in rows {
                    let (index, entry) = (found[place].1, &self.entries[found[place].1]);
                    let response = list_row(ui, &entry.name, &entry.note, place == self.highlighted, Sense::CLICK);
                    chosen = chosen.or(response.clicked().then_some(index));
                    described = if response.hovered() { index } else { described };
                }
            },
        );
        ui.add_space(6.0);
        ui.label(
            RichText::new(self.entries[described].help.split_inclusive(". ").next().unwrap_or("").replace('`', ""))
                .weak(),
        );
        chosen
    }
}
