//! A drag on the canvas, from its press to the request that it ends in.

use std::collections::BTreeSet;

use egui::{CursorIcon, Key, PointerButton, Pos2, Rect, Response, Ui, Vec2, vec2};

use super::hit::{Hit, hit, wire_near};
use super::paint::Overlay;
use super::{View, extends};
use crate::diagram::{Diagram, HEAD, Jack, MAIN_JACK, WIDTH, snap};
use crate::palette::Wanted;
use crate::request::Request;
use crate::selection::Selection;
use crate::session::Action;

pub enum Gesture {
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

impl Gesture {
    /// The gesture that a drag from `at` is.
    pub fn begin(
        ui: &Ui,
        response: &Response,
        at: Pos2,
        zoom: f32,
        diagram: &Diagram,
        selection: &mut Selection,
    ) -> Self {
        if !response.dragged_by(PointerButton::Primary) || ui.input(|input| input.key_down(Key::Space)) {
            return Self::Pan;
        }
        let grabbed = hit(diagram, at, zoom);
        if !extends(ui) && !matches!(grabbed, Hit::Node(node) if selection.has(diagram, node)) {
            *selection = Selection::default();
        }
        match grabbed {
            Hit::Output(from) => Self::FromOutput { from, picked_up: None },
            Hit::Input(to) => match diagram.wires.iter().rposition(|wire| wire.to == to) {
                Some(wire) => Self::FromOutput { from: diagram.wires[wire].from, picked_up: Some(wire) },
                None => Self::FromInput(to),
            },
            Hit::Node(node) => {
                selection.boxes.insert(diagram.nodes[node].name.clone());
                Self::Move { from: at, anchor: diagram.nodes[node].rect.min, by: Vec2::ZERO, splice: None }
            }
            Hit::Wire(_) | Hit::Nothing => Self::Band { from: at, kept: selection.boxes.clone() },
        }
    }

    pub fn follow(
        &mut self,
        view: &mut View,
        response: &Response,
        pointer: Pos2,
        diagram: &mut Diagram,
        selection: &mut Selection,
    ) {
        match self {
            Self::Pan => {
                view.pan(response.drag_delta());
                response.ctx.set_cursor_icon(CursorIcon::Grabbing);
            }
            Self::Band { from, kept } => {
                let band = Rect::from_two_pos(*from, pointer);
                let inside = diagram.nodes.iter().filter(|node| node.rect.intersects(band));
                *selection = Selection::of(inside.map(|node| node.name.clone()).chain(kept.iter().cloned()));
            }
            Self::Move { from, anchor, by, splice } => {
                let now = snap(*anchor + (pointer - *from)) - *anchor;
                let loose = selection.only(diagram).filter(|&node| is_loose(diagram, node));
                // Wires must not dodge a box that is being dropped on one.
                shift(diagram, selection, now - *by, loose.is_none());
                *by = now;
                *splice = loose.and_then(|node| wire_near(diagram, diagram.nodes[node].rect.center(), HEAD / 2.0));
            }
            Self::FromOutput { .. } | Self::FromInput(_) => {}
        }
    }

    /// What the gesture would act on if it ended over `hovered`. A wire dropped on a box takes a fitting jack.
    pub fn target(&self, hovered: Hit, diagram: &Diagram) -> Hit {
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

    pub fn overlay(&self, pointer: Pos2, target: Hit, diagram: &Diagram) -> Overlay {
        let input = |jack: Jack| diagram.nodes[jack.node].input_at(jack.port);
        let output = |jack: Jack| diagram.nodes[jack.node].output_at(jack.port);
        let loose_end = match target {
            Hit::Input(jack) => input(jack),
            Hit::Output(jack) => output(jack),
            _ => pointer,
        };
        match *self {
            Self::Pan | Self::Move { .. } => Overlay::None,
            Self::Band { from, .. } => Overlay::Band(Rect::from_two_pos(from, pointer)),
            Self::FromOutput { from, picked_up } => {
                Overlay::Wire { ends: [output(from), loose_end], hidden: picked_up }
            }
            Self::FromInput(to) => Overlay::Wire { ends: [loose_end, input(to)], hidden: None },
        }
    }

    /// `target` is `None` if the gesture ends outside the canvas.
    pub fn finish(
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
