//! What lies under the pointer.

use egui::{Pos2, Rect};

use crate::diagram::{Diagram, Jack};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hit {
    Input(Jack),
    Output(Jack),
    Node(usize),
    Wire(usize),
    Nothing,
}

/// Jacks come before boxes, and boxes before wires. Reach is in pixels, so it grows as the zoom shrinks.
pub fn hit(diagram: &Diagram, at: Pos2, zoom: f32) -> Hit {
    let reach = (10.0 / zoom).min(14.0);
    let near = diagram.nodes.iter().enumerate().filter(|(_, node)| node.rect.expand(reach).contains(at));
    let jacks = near.clone().flat_map(|(index, node)| {
        let jack = move |port| Jack { node: index, port };
        let inputs = (0..node.inputs.len()).map(move |port| (node.input_at(port), Hit::Input(jack(port))));
        inputs.chain((0..node.outputs.len()).map(move |port| (node.output_at(port), Hit::Output(jack(port)))))
    });
    nearest(jacks.map(|(place, hit)| (place.distance(at), hit)), reach)
        .or_else(|| near.rev().find(|(_, node)| node.rect.contains(at)).map(|(index, _)| Hit::Node(index)))
        .or_else(|| wire_near(diagram, at, 8.0 / zoom).map(Hit::Wire))
        .unwrap_or(Hit::Nothing)
}

pub fn wire_near(diagram: &Diagram, at: Pos2, reach: f32) -> Option<usize> {
    let runs = diagram.wires.iter().enumerate().flat_map(|(index, wire)| {
        wire.path.array_windows().map(move |&[from, to]| (Rect::from_two_pos(from, to).distance_to_pos(at), index))
    });
    nearest(runs, reach)
}

fn nearest<T>(candidates: impl Iterator<Item = (f32, T)>, reach: f32) -> Option<T> {
    candidates.filter(|(distance, _)| *distance <= reach).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, found)| found)
}
