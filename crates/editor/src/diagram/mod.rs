//! The picture of a graph: where its boxes, jacks and wires are, in canvas units.

mod arrange;
mod route;

use std::collections::{BTreeSet, HashMap, HashSet};

use egui::{Pos2, Rect, Vec2, pos2, vec2};
use gedae_document::{BoxEntry, Diagnostic, Document, Pin};
use gedae_primitives::{Family, OtherPorts, Registry};
use route::Router;
pub use route::STUB;

use crate::check::Findings;
use crate::notation;
use crate::session::SUBGRAPH;

pub const GRID: f32 = 8.0;
pub const WIDTH: f32 = 128.0;
/// The room between neighbours in a chain, which fits a wire's label.
pub const GAP: f32 = 88.0;
/// The part of a box that has its name and kind.
pub const HEAD: f32 = 40.0;
pub const ROW: f32 = 16.0;
/// The height of the main input and output within a box.
pub const MAIN_JACK: f32 = 24.0;
const MOST_DETAILS: usize = 3;

#[derive(Default)]
pub struct Diagram {
    pub nodes: Vec<Node>,
    pub wires: Vec<Wire>,
    by_name: HashMap<String, usize>,
}

pub struct Node {
    pub name: String,
    pub kind: String,
    /// `None` for a kind that the registry lacks.
    pub family: Option<Family>,
    pub rect: Rect,
    /// Whether the file gives its position.
    pub is_placed: bool,
    pub inputs: Vec<String>,
    /// The one output of an ordinary box has an empty name.
    pub outputs: Vec<String>,
    /// Its arguments, in brief.
    pub details: Vec<String>,
}

/// An input or an output of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Jack {
    pub node: usize,
    pub port: usize,
}

pub struct Wire {
    pub from: Jack,
    pub to: Jack,
    /// Its index among the document's links.
    pub link: usize,
    pub path: Vec<Pos2>,
}

impl Node {
    /// Whether its first input is the plain one, which is drawn in the head and needs no label.
    pub fn has_main_input(&self) -> bool {
        self.inputs.first().is_some_and(|name| name == "x") || (self.kind == SUBGRAPH && self.inputs.len() == 1)
    }

    pub fn has_main_output(&self) -> bool {
        self.outputs.len() == 1
    }

    /// How many rows of labelled jacks lie below the head.
    pub fn jack_rows(&self) -> usize {
        let inputs = self.inputs.len() - usize::from(self.has_main_input());
        inputs.max(self.outputs.len() - usize::from(self.has_main_output()))
    }

    fn jack_y(&self, port: usize, has_main: bool) -> f32 {
        let row = port.checked_sub(usize::from(has_main));
        self.rect.top() + row.map_or(MAIN_JACK, |row| HEAD + (row as f32 + 0.5) * ROW)
    }

    pub fn input_at(&self, port: usize) -> Pos2 {
        pos2(self.rect.left(), self.jack_y(port, self.has_main_input()))
    }

    pub fn output_at(&self, port: usize) -> Pos2 {
        pos2(self.rect.right(), self.jack_y(port, self.has_main_output()))
    }

    fn new(entry: &BoxEntry, document: &Document, registry: &Registry, findings: &Findings, scope: &str) -> Self {
        let kind = registry.get(&entry.kind);
        let (inputs, outputs) = match kind {
            _ if *entry.kind == SUBGRAPH => findings.subgraph_ports(&format!("{scope}{}", *entry.name)),
            Some(kind) => {
                let texts =
                    entry.arguments.iter().filter_map(|it| Some((it.name.to_string(), it.value.as_text()?.into())));
                let is_param = |name: &str| document.params().iter().any(|param| *param.name == name);
                let inputs = kind.ports_for(&texts.collect::<Vec<_>>(), is_param).into_iter().map(|port| port.name);
                (inputs.collect(), kind.has_output.then(String::new).into_iter().collect())
            }
            None => Default::default(),
        };
        let mut details: Vec<String> = entry.arguments.iter().take(MOST_DETAILS).map(notation::brief).collect();
        if entry.arguments.len() > MOST_DETAILS {
            details[MOST_DETAILS - 1] = format!("and {} more", entry.arguments.len() - MOST_DETAILS + 1);
        }
        Self {
            name: entry.name.to_string(),
            kind: entry.kind.to_string(),
            family: kind.map(|kind| kind.family),
            rect: Rect::ZERO,
            is_placed: false,
            inputs,
            outputs,
            details,
        }
    }
}

/// The place of a port in a list, to which it is added if it is missing, so that even a wrong wire is drawn.
fn port_index(ports: &mut Vec<String>, name: &str) -> usize {
    ports.iter().position(|port| port == name).unwrap_or_else(|| {
        ports.push(name.into());
        ports.len() - 1
    })
}

impl Diagram {
    /// `scope` is what the engine puts before the names of this document's boxes.
    pub fn new(document: &Document, registry: &Registry, findings: &Findings, scope: &str) -> Self {
        let mut diagram = Self::default();
        for entry in document.boxes() {
            if !diagram.by_name.contains_key(entry.name.as_str()) {
                diagram.by_name.insert(entry.name.to_string(), diagram.nodes.len());
                diagram.nodes.push(Node::new(entry, document, registry, findings, scope));
            }
        }
        diagram.add_wires(document);
        for node in &mut diagram.nodes {
            // A box that takes any inputs always has one to spare. A subgraph's are fixed by its file.
            if node.kind != SUBGRAPH && registry.get(&node.kind).is_some_and(|kind| kind.other_ports == OtherPorts::Any)
            {
                let spare = (1..).map(|number| format!("column{number}")).find(|name| !node.inputs.contains(name));
                node.inputs.extend(spare);
            }
            let rows = node.jack_rows() + node.details.len();
            node.rect.max = pos2(WIDTH, HEAD + rows as f32 * ROW + if rows > 0 { GRID / 2.0 } else { 0.0 });
        }
        diagram.place(document);
        diagram.route();
        diagram
    }

    /// A diagram that knows no kind of box, which is enough for its positions.
    pub fn outline(document: &Document) -> Self {
        Self::new(document, &Registry::default(), &Findings::default(), "")
    }

    fn add_wires(&mut self, document: &Document) {
        let mut seen = HashSet::new();
        for (link, ends) in document.links().iter().enumerate() {
            let node = |name: &str| self.by_name.get(name).copied();
            let Some((source, target)) = node(&ends.from.box_name).zip(node(&ends.to.box_name)) else { continue };
            let from = match (ends.from.port_name(), &mut self.nodes[source].outputs) {
                (None, outputs) if outputs.len() == 1 => 0,
                (name, outputs) => port_index(outputs, name.unwrap_or("")),
            };
            let to = match (ends.to.port_name(), &mut self.nodes[target]) {
                (None, node) if node.has_main_input() => 0,
                (name, node) => port_index(&mut node.inputs, name.unwrap_or("x")),
            };
            let (from, to) = (Jack { node: source, port: from }, Jack { node: target, port: to });
            if seen.insert((from, to)) {
                self.wires.push(Wire { from, to, link, path: Vec::new() });
            }
        }
    }

    /// Puts each box where the file says. The others are arranged below them.
    fn place(&mut self, document: &Document) {
        for placement in document.layout() {
            let Some(&index) = self.by_name.get(placement.box_name.as_str()) else { continue };
            let node = &mut self.nodes[index];
            // Beyond this, single precision cannot tell a box's two sides apart.
            let position = Pos2::from(placement.position.map(|x| x.clamp(-1e6, 1e6)));
            (node.rect, node.is_placed) = (Rect::from_min_size(position, node.rect.size()), true);
        }
        let placed = self.nodes.iter().filter(|node| node.is_placed).map(|node| node.rect).reduce(Rect::union);
        let origin = placed.map_or(Vec2::ZERO, |area| snap(area.left_bottom() + vec2(0.0, GAP)).to_vec2());
        let floating: Vec<usize> = (0..self.nodes.len()).filter(|&node| !self.nodes[node].is_placed).collect();
        for (&node, position) in floating.iter().zip(self.arranged(&floating)) {
            self.nodes[node].rect = self.nodes[node].rect.translate(position.to_vec2() + origin);
        }
    }

    /// Tidy positions for some nodes, given in ascending order.
    fn arranged(&self, nodes: &[usize]) -> Vec<Pos2> {
        let local = |jack: Jack| nodes.binary_search(&jack.node).ok();
        let mut wires: Vec<&Wire> = self.wires.iter().collect();
        wires.sort_by_key(|wire| wire.to.port);
        let wires: Vec<_> = wires.iter().filter_map(|wire| local(wire.from).zip(local(wire.to))).collect();
        arrange::arrange(&nodes.iter().map(|&node| self.nodes[node].rect.height()).collect::<Vec<_>>(), &wires)
    }

    pub fn tidy_positions(&self) -> Vec<Pos2> {
        self.arranged(&(0..self.nodes.len()).collect::<Vec<_>>())
    }

    pub fn route(&mut self) {
        let mut router = Router::new(self.nodes.iter().map(|node| node.rect).collect());
        let ends = |wire: &Wire| {
            (self.nodes[wire.from.node].output_at(wire.from.port), self.nodes[wire.to.node].input_at(wire.to.port))
        };
        // Short wires have the fewest choices, so they choose first.
        let mut order: Vec<_> = self.wires.iter().map(ends).enumerate().collect();
        order.sort_by_key(|(_, (start, end))| start.distance(*end) as u32);
        for (index, (start, end)) in order {
            self.wires[index].path = router.route(self.wires[index].from, start, end);
        }
    }

    /// `wanted`, or the first place below it where a new box covers no other.
    pub fn free_place(&self, mut wanted: Pos2) -> Pos2 {
        let covered =
            |at: Pos2| self.nodes.iter().find(|node| node.rect.intersects(Rect::from_min_size(at, vec2(WIDTH, HEAD))));
        while let Some(node) = covered(wanted) {
            wanted.y = snap(node.rect.max).y + 3.0 * GRID;
        }
        wanted
    }

    pub fn find(&self, name: &str) -> Option<(usize, &Node)> {
        self.by_name.get(name).map(|&index| (index, &self.nodes[index]))
    }

    pub fn bounds(&self) -> Rect {
        self.bounds_of(|_| true)
    }

    pub fn bounds_of(&self, is_chosen: impl Fn(&str) -> bool) -> Rect {
        let chosen = self.nodes.iter().filter(|node| is_chosen(&node.name));
        chosen.map(|node| node.rect).reduce(Rect::union).unwrap_or(Rect::ZERO)
    }

    /// An input, as a wire names it.
    pub fn input_pin(&self, jack: Jack) -> Pin<'_> {
        let node = &self.nodes[jack.node];
        Pin { box_name: &node.name, port: Some(node.inputs[jack.port].as_str()).filter(|&port| port != "x") }
    }

    /// An output, as a wire names it.
    pub fn output_pin(&self, jack: Jack) -> Pin<'_> {
        let node = &self.nodes[jack.node];
        Pin { box_name: &node.name, port: Some(node.outputs[jack.port].as_str()).filter(|port| !port.is_empty()) }
    }

    /// Some boxes as a graph of their own, placed as they are seen here.
    pub fn extract(&self, document: &Document, boxes: &BTreeSet<String>) -> Result<Document, Diagnostic> {
        let mut fragment = document.extract(|name| boxes.contains(name))?;
        let chosen = self.nodes.iter().filter(|node| boxes.contains(&node.name));
        fragment.edit(|draft| draft.place(chosen.map(|node| (node.name.as_str(), node.rect.min.into()))))?;
        Ok(fragment)
    }
}

pub fn snap(position: Pos2) -> Pos2 {
    ((position / GRID).round()) * GRID
}
