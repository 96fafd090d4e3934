//! The canvas: it turns the pointer's gestures into requests, and draws the diagram.

mod hit;
mod paint;
mod view;

use std::collections::BTreeSet;

use egui::{CursorIcon, Key, PointerButton, Pos2, Rect, Response, Role, Sense, Ui, Vec2, WidgetInfo, vec2};
use hit::{Hit, hit, wire_near};
pub use paint::{Marks, WireMark};
pub use view::{View, wheel};

use crate::command::Command;
use crate::diagram::{Diagram, HEAD, Jack, MAIN_JACK, WIDTH, snap};
use crate::palette::{Dragged, Wanted};
use crate::request::{Request, Requests};
use crate::selection::Selection;
use crate::session::{Action, SUBGRAPH};

#[derive(Default)]
pub struct Canvas {
    pub view: View,
    gesture: Option<Gesture>,
    /// The ends of a wire that was dropped on nothing. It stays in sight while a box is chosen for it.
    pub dangling: Option<[Pos2; 2]>,
    /// Where the pointer was last seen over the canvas, for what is typed or pasted.
    pointer: Option<Pos2>,
}

enum Gesture {
    Pan,
    /// A rubber band, and what was selected before it and stays so.
    Band {
        from: Pos2,
        kept: BTreeSet<String>,
    },
    /// `by` has been applied to the diagram already, and is taken back before the edit is made.
    Move {
        from: Pos2,
        anchor: Pos2,
        by: Vec2,
        splice: Option<usize>,
    },
    FromOutput {
        from: Jack,
        picked_up: Option<usize>,
    },
    FromInput(Jack),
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
            self.gesture = Some(self.begin(ui, &response, self.view.to_canvas(origin), diagram, selection));
        }
        let mut overlay =
            self.dangling.map_or(paint::Overlay::None, |ends| paint::Overlay::Wire { ends, hidden: None });
        if let Some(gesture) = self.gesture.take() {
            let pointer = pointer.unwrap_or(self.pointer());
            hovered = gesture.target(hovered, diagram);
            let gesture = self.follow(gesture, &response, pointer, diagram, selection);
            overlay = gesture.overlay(pointer, hovered, diagram);
            if response.dragged() && !ui.input(|input| input.key_pressed(Key::Escape)) {
                self.gesture = Some(gesture);
            } else {
                if let paint::Overlay::Wire { ends, .. } = overlay {
                    self.dangling = Some(ends);
                }
                let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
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

    fn begin(
        &mut self,
        ui: &Ui,
        response: &Response,
        at: Pos2,
        diagram: &Diagram,
        selection: &mut Selection,
    ) -> Gesture {
        if !response.dragged_by(PointerButton::Primary) || ui.input(|input| input.key_down(Key::Space)) {
            return Gesture::Pan;
        }
        if !extends(ui) && !matches!(hit(diagram, at, self.view.zoom), Hit::Node(node) if selection.has(diagram, node))
        {
            *selection = Selection::default();
        }
        match hit(diagram, at, self.view.zoom) {
            Hit::Output(from) => Gesture::FromOutput { from, picked_up: None },
            Hit::Input(to) => match diagram.wires.iter().rposition(|wire| wire.to == to) {
                Some(wire) => Gesture::FromOutput { from: diagram.wires[wire].from, picked_up: Some(wire) },
                None => Gesture::FromInput(to),
            },
            Hit::Node(node) => {
                selection.boxes.insert(diagram.nodes[node].name.clone());
                Gesture::Move { from: at, anchor: diagram.nodes[node].rect.min, by: Vec2::ZERO, splice: None }
            }
            Hit::Wire(_) | Hit::Nothing => Gesture::Band { from: at, kept: selection.boxes.clone() },
        }
    }

    fn follow(
        &mut self,
        mut gesture: Gesture,
        response: &Response,
        pointer: Pos2,
        diagram: &mut Diagram,
        selection: &mut Selection,
    ) -> Gesture {
        match &mut gesture {
            Gesture::Pan => {
                self.view.pan(response.drag_delta());
                response.ctx.set_cursor_icon(CursorIcon::Grabbing);
            }
            Gesture::Band { from, kept } => {
                let band = Rect::from_two_pos(*from, pointer);
                let inside = diagram.nodes.iter().filter(|node| node.rect.intersects(band));
                *selection = Selection::of(inside.map(|node| node.name.clone()).chain(kept.iter().cloned()));
            }
            Gesture::Move { from, anchor, by, splice } => {
                let now = snap(*anchor + (pointer - *from)) - *anchor;
                let loose = selection.only(diagram).filter(|&node| is_loose(diagram, node));
                // Wires must not dodge a box that is being dropped on one.
                shift(diagram, selection, now - *by, loose.is_none());
                *by = now;
                *splice = loose.and_then(|node| wire_near(diagram, diagram.nodes[node].rect.center(), HEAD / 2.0));
            }
            Gesture::FromOutput { .. } | Gesture::FromInput(_) => {}
        }
        gesture
    }
}

fn extends(ui: &Ui) -> bool {
    ui.input(|input| input.modifiers.shift || input.modifiers.command)
}

/// Whether a box has no wires yet, and the jacks to be put into one.
fn is_loose(diagram: &Diagram, node: usize) -> bool {
    let has_jacks = !diagram.nodes[node].inputs.is_empty() && !diagram.nodes[node].outputs.is_empty();
    has_jacks && diagram.wires.iter().all(|wire| wire.from.node != node && wire.to.node != node)
}

fn shift(diagram: &mut Diagram, selection: &Selection, by: Vec2, reroute: bool) {
    for node in diagram.nodes.iter_mut().filter(|node| selection.boxes.contains(&node.name)) {
        node.rect = node.rect.translate(by);
    }
    if reroute && by != Vec2::ZERO {
        diagram.route();
    }
}

impl Gesture {
    /// What the gesture would act on if it ended over `hovered`. A wire dropped on a box takes a fitting jack.
    fn target(&self, hovered: Hit, diagram: &Diagram) -> Hit {
        match (self, hovered) {
            (&Self::Move { splice: Some(wire), .. }, _) => Hit::Wire(wire),
            (Self::FromOutput { from, .. }, Hit::Input(to)) if to.node != from.node => hovered,
            (Self::FromInput(to), Hit::Output(from)) if to.node != from.node => hovered,
            (&Self::FromOutput { from, picked_up }, Hit::Node(node)) if node != from.node => {
                let mut jacks = (0..diagram.nodes[node].inputs.len()).map(|port| Jack { node, port });
                let is_taken =
                    |jack| (0..diagram.wires.len()).any(|it| diagram.wires[it].to == jack && picked_up != Some(it));
                jacks.clone().find(|&jack| !is_taken(jack)).or(jacks.next()).map_or(hovered, Hit::Input)
            }
            (Self::FromInput(to), Hit::Node(node)) if node != to.node && !diagram.nodes[node].outputs.is_empty() => {
                Hit::Output(Jack { node, port: 0 })
            }
            (
                Self::FromOutput { .. } | Self::FromInput(_),
                Hit::Node(node) | Hit::Input(Jack { node, .. }) | Hit::Output(Jack { node, .. }),
            ) => Hit::Node(node),
            _ => Hit::Nothing,
        }
    }

    fn overlay(&self, pointer: Pos2, target: Hit, diagram: &Diagram) -> paint::Overlay {
        let input = |jack: Jack| diagram.nodes[jack.node].input_at(jack.port);
        let output = |jack: Jack| diagram.nodes[jack.node].output_at(jack.port);
        let loose_end = match target {
            Hit::Input(jack) => input(jack),
            Hit::Output(jack) => output(jack),
            _ => pointer,
        };
        match *self {
            Self::Pan | Self::Move { .. } => paint::Overlay::None,
            Self::Band { from, .. } => paint::Overlay::Band(Rect::from_two_pos(from, pointer)),
            Self::FromOutput { from, picked_up } => {
                paint::Overlay::Wire { ends: [output(from), loose_end], hidden: picked_up }
            }
            Self::FromInput(to) => paint::Overlay::Wire { ends: [loose_end, input(to)], hidden: None },
        }
    }

    /// `target` is `None` if the gesture ends outside the canvas.
    fn finish(
        self,
        pointer: Pos2,
        target: Option<Hit>,
        diagram: &mut Diagram,
        selection: &Selection,
    ) -> Option<Request> {
        let action = match (self, target) {
            (Self::Move { by, splice, .. }, _) if by != Vec2::ZERO => {
                shift(diagram, selection, -by, true);
                Action::Move { boxes: selection.boxes.clone(), by, splice }
            }
            (Self::FromOutput { picked_up: Some(wire), .. }, Some(Hit::Input(to))) if diagram.wires[wire].to == to => {
                return None;
            }
            (Self::FromOutput { from, picked_up }, Some(Hit::Input(to))) => Action::Connect { from, to, picked_up },
            (Self::FromInput(to), Some(Hit::Output(from))) => Action::Connect { from, to, picked_up: None },
            (Self::FromOutput { picked_up: Some(wire), .. }, Some(Hit::Nothing)) => Action::Disconnect(wire),
            (Self::FromOutput { from, .. }, Some(Hit::Nothing)) => {
                return Some(Request::Pick { at: snap(pointer - vec2(0.0, MAIN_JACK)), wanted: Wanted::After(from) });
            }
            (Self::FromInput(to), Some(Hit::Nothing)) => {
                return Some(Request::Pick { at: snap(pointer - vec2(WIDTH, MAIN_JACK)), wanted: Wanted::Before(to) });
            }
            _ => return None,
        };
        Some(action.into())
    }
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
