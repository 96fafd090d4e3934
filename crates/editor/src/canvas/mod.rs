//! The canvas: it turns the pointer's gestures into requests, and draws the diagram.

mod gesture;
mod hit;
mod paint;
mod view;

use egui::{CursorIcon, Key, Pos2, Rect, Response, Role, Sense, Ui, WidgetInfo, vec2};
use gesture::Gesture;
use hit::{Hit, hit, wire_near};
pub use paint::{Marks, WireMark};
pub use view::{View, wheel};

use crate::command::Command;
use crate::diagram::{Diagram, HEAD, Jack, MAIN_JACK, WIDTH, snap};
use crate::palette::{Dragged, Wanted};
use crate::request::{Request, Requests};
use crate::selection::Selection;
use crate::session::SUBGRAPH;

#[derive(Default)]
pub struct Canvas {
    pub view: View,
    gesture: Option<Gesture>,
    /// The ends of a wire that was dropped on nothing. It stays in sight while a box is chosen for it.
    pub dangling: Option<[Pos2; 2]>,
    /// Where the pointer was last seen over the canvas, for what is typed or pasted.
    pointer: Option<Pos2>,
}

/// Where a box goes if it is dropped at `pointer`.
pub fn centred_on(pointer: Pos2) -> Pos2 {
    snap(pointer - vec2(WIDTH / 2.0, MAIN_JACK))
}

impl Canvas {
    /// The pointer's place on the canvas, or else the middle of what is seen.
    pub fn pointer(&self) -> Pos2 {
        self.view.to_canvas(self.pointer.unwrap_or(self.view.screen.center()))
    }

    /// Whether a gesture is under way. It holds indices into the diagram, which must not be rebuilt until it ends.
    pub fn is_busy(&self) -> bool {
        self.gesture.is_some()
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        diagram: &mut Diagram,
        selection: &mut Selection,
        marks: &Marks,
        out: &mut Requests,
    ) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Graph canvas"));
        self.view.resize(rect, diagram.bounds());
        if self.view.is_fitted && self.gesture.is_none() {
            let corners = diagram.wires.iter().flat_map(|wire| &wire.path);
            self.view.fit(corners.fold(diagram.bounds(), |area, &corner| area.union(Rect::from_pos(corner))));
        }
        self.view.follow_wheel(&response);
        self.pointer = ui.ctx().pointer_latest_pos().filter(|pointer| rect.contains(*pointer));

        let pointer = ui.ctx().pointer_latest_pos().map(|pointer| self.view.to_canvas(pointer));
        let over = pointer.filter(|_| response.contains_pointer());
        let mut hovered = over.map_or(Hit::Nothing, |pointer| hit(diagram, pointer, self.view.zoom));
        if let Some(origin) = ui.input(|input| input.pointer.press_origin()).filter(|_| response.drag_started()) {
            let origin = self.view.to_canvas(origin);
            self.gesture = Some(Gesture::begin(ui, &response, origin, self.view.zoom, diagram, selection));
        }
        let mut overlay =
            self.dangling.map_or(paint::Overlay::None, |ends| paint::Overlay::Wire { ends, hidden: None });
        if let Some(mut gesture) = self.gesture.take() {
            let pointer = pointer.unwrap_or(self.pointer());
            hovered = gesture.target(hovered, diagram);
            gesture.follow(&mut self.view, &response, pointer, diagram, selection);
            overlay = gesture.overlay(pointer, hovered, diagram);
            let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
            if response.dragged() && !is_cancelled {
                self.gesture = Some(gesture);
            } else {
                if let paint::Overlay::Wire { ends, .. } = overlay {
                    self.dangling = Some(ends);
                }
                let request = gesture.finish(pointer, over.map(|_| hovered), diagram, selection);
                out.extend(request.filter(|_| !is_cancelled));
            }
        } else if let Some(pointer) = over {
            if let Some(dragged) = response.dnd_hover_payload::<Dragged>() {
                let splice = wire_near(diagram, pointer, HEAD / 2.0).filter(|_| dragged.passes_through);
                hovered = splice.map_or(Hit::Nothing, Hit::Wire);
                overlay = paint::Overlay::Ghost(centred_on(pointer), dragged.kind);
                if response.dnd_release_payload::<Dragged>().is_some() {
                    let wanted = splice.map_or(Wanted::Any, Wanted::Into);
                    out.push(Request::Add { kind: dragged.kind, at: centred_on(pointer), wanted });
                }
            } else {
                click(ui, &response, pointer, hovered, diagram, selection, out);
            }
        }

        paint::paint(ui, self.view, diagram, selection, marks, hovered, overlay);
        if self.gesture.is_none() && !egui::DragAndDrop::has_any_payload(ui.ctx()) {
            explain(&response, hovered, diagram, marks);
        }
        response.context_menu(|ui| Command::menu(ui, Command::CONTEXT_MENU, out));
    }
}

/// Whether a key is held that adds to the selection.
fn extends(ui: &Ui) -> bool {
    ui.input(|input| input.modifiers.shift || input.modifiers.command)
}

fn click(
    ui: &Ui,
    response: &Response,
    at: Pos2,
    hovered: Hit,
    diagram: &Diagram,
    selection: &mut Selection,
    out: &mut Requests,
) {
    if !response.clicked() && !response.secondary_clicked() {
        return;
    }
    match hovered {
        Hit::Output(jack) if response.clicked() => out.push(Request::Probe(jack)),
        Hit::Node(node) | Hit::Input(Jack { node, .. }) | Hit::Output(Jack { node, .. }) => {
            let name = &diagram.nodes[node].name;
            if extends(ui) {
                selection.wire = None;
                if !selection.boxes.remove(name) {
                    selection.boxes.insert(name.clone());
                }
            } else if response.double_clicked() && selection.has(diagram, node) {
                out.push(if diagram.nodes[node].kind == SUBGRAPH { Command::Enter } else { Command::Rename });
            } else if response.clicked() || !selection.has(diagram, node) {
                *selection = Selection::of([name.clone()]);
            }
        }
        Hit::Wire(wire) => {
            *selection = Selection { wire: Some(wire), ..Selection::default() };
            out.extend(response.clicked().then_some(Request::Probe(diagram.wires[wire].from)));
        }
        Hit::Nothing if response.double_clicked() => {
            out.push(Request::Pick { at: centred_on(at), wanted: Wanted::Any })
        }
        Hit::Nothing if extends(ui) => {}
        Hit::Nothing => *selection = Selection::default(),
    }
}

/// The pointer's shape, and a tooltip with a box's problems or a wire's stream.
fn explain(response: &Response, hovered: Hit, diagram: &Diagram, marks: &Marks) {
    let stream = |jack: Jack| marks.outputs.get(&jack).map(|mark| mark.description.clone());
    let (cursor, text) = match hovered {
        Hit::Input(_) => (CursorIcon::Crosshair, None),
        Hit::Output(jack) => (CursorIcon::Crosshair, stream(jack)),
        Hit::Wire(wire) => (CursorIcon::PointingHand, stream(diagram.wires[wire].from)),
        Hit::Node(node) => (CursorIcon::Default, marks.problems.get(&node).map(|(_, message)| message.clone())),
        Hit::Nothing => return,
    };
    response.ctx.set_cursor_icon(cursor);
    if let Some(text) = text {
        response.clone().on_hover_text_at_pointer(text);
    }
}
