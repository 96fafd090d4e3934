//! The kinds of box, in a panel by family, and how a new one would be wired.

use egui::{Pos2, RichText, ScrollArea, Sense, TextEdit, Ui, vec2};
use gedae_primitives::{BoxKind, OtherPorts, Port, Registry, Wire};

use crate::diagram::Jack;
use crate::list::{list_row, rank};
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

fn help(ui: &mut Ui, kind: &BoxKind) {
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
