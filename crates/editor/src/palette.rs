//! The kinds of box: in a panel by family, and in a list that opens at the pointer.

use egui::{
    Align, Area, Button, Frame, Id, Key, Modifiers, Order, Pos2, Response, RichText, ScrollArea, Sense, TextEdit, Ui,
    vec2,
};
use gedae_primitives::{BoxKind, OtherPorts, Port, Registry, Wire};

use crate::diagram::Jack;
use crate::request::{Request, Requests};
use crate::session::Attachment;
use crate::theme;

/// A kind of box on its way from the palette to the canvas.
pub struct Dragged {
    pub kind: &'static str,
    pub passes_through: bool,
}

/// The place that a new box is to take among the wires.
#[derive(Clone, Copy)]
pub enum Wanted {
    Any,
    After(Jack),
    Before(Jack),
    Into(usize),
}

impl Wanted {
    /// How a kind of box would be wired there, if it fits. `stream` is what would flow into it, where that is known.
    pub fn attachment(self, kind: &BoxKind, stream: Option<Wire>) -> Option<Attachment> {
        let input = || {
            let accepts = |port: &&Port| stream.is_none_or(|stream| port.check(stream).is_ok());
            match kind.ports.iter().find(accepts) {
                Some(port) => Some(Some(port.name.clone()).filter(|name| name != "x")),
                None => (kind.other_ports != OtherPorts::None).then_some(None),
            }
        };
        match self {
            Self::Any => Some(Attachment::None),
            Self::After(from) => Some(Attachment::After(from, input()?)),
            Self::Before(to) => kind.has_output.then_some(Attachment::Before(to)),
            Self::Into(wire) => Some(Attachment::Into(wire, input().filter(|_| kind.has_output)?)),
        }
    }
}

/// One line of a searchable list.
pub struct Entry<T> {
    pub name: String,
    /// Searched too, and shown under the list.
    pub help: String,
    pub note: String,
    pub value: T,
}

/// How well a name and its help answer a query, best first. `None` if they do not.
fn rank(query: &str, name: &str, help: &str) -> Option<u8> {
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

pub fn help(ui: &mut Ui, kind: &BoxKind) {
    ui.label(kind.help.replace('`', ""));
    let ports = kind.ports.iter().map(|port| (port.name.as_str(), port.help));
    for (name, help) in ports.chain(kind.arguments.iter().map(|argument| (argument.name, argument.help))) {
        ui.weak(format!("{name}: {}", help.replace('`', "")));
    }
}

#[derive(Default)]
pub struct Palette {
    query: String,
}

impl Palette {
    /// A box that is double-clicked is added at `centre`.
    pub fn show(&mut self, ui: &mut Ui, registry: &Registry, centre: Pos2, out: &mut Requests) {
        ui.add(
            TextEdit::singleline(&mut self.query)
                .hint_text("Search boxes")
                .desired_width(f32::INFINITY)
                .margin(vec2(6.0, 4.0)),
        )
        .accessible_name("Search boxes");
        let mut kinds: Vec<_> =
            registry.iter().filter_map(|kind| Some((rank(&self.query, kind.name, kind.help)?, kind))).collect();
        kinds.sort_by_key(|&(rank, _)| rank);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.spacing_mut().interact_size.y = 20.0;
            if kinds.is_empty() {
                ui.weak("No box matches.");
            }
            if !self.query.trim().is_empty() {
                return kinds.iter().for_each(|(_, kind)| row(ui, kind, centre, out));
            }
            for family in kinds.chunk_by(|a, b| a.1.family == b.1.family) {
                egui::CollapsingHeader::new(RichText::new(family[0].1.family.to_string()).weak())
                    .default_open(true)
                    .show_unindented(ui, |ui| family.iter().for_each(|(_, kind)| row(ui, kind, centre, out)));
                ui.add_space(4.0);
            }
        });
    }
}

fn row(ui: &mut Ui, kind: &BoxKind, centre: Pos2, out: &mut Requests) {
    let response = list_row(ui, format!("    {}", kind.name), "", false, Sense::click_and_drag());
    let response = response.accessible_name(format!("palette {}", kind.name));
    ui.painter().circle_filled(response.rect.left_center() + vec2(9.0, 0.0), 3.0, theme::family_hue(kind.family));
    let passes_through = Wanted::Into(0).attachment(kind, None).is_some();
    response.dnd_set_drag_payload(Dragged { kind: kind.name, passes_through });
    if response.double_clicked() {
        out.push(Request::Add { kind: kind.name, at: centre, wanted: Wanted::Any });
    }
    response.on_hover_cursor(egui::CursorIcon::Grab).on_hover_ui(|ui| help(ui, kind));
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
