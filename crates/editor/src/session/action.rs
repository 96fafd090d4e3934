//! Everything that a gesture can do to a graph. Each action is one step of the history.

use std::collections::{BTreeSet, HashMap, HashSet};

use egui::{Pos2, Rect, Vec2, vec2};
use gedae_document::{Diagnostic, Document, Draft, Pin, StripSettings, Value};

use super::Session;
use crate::diagram::{Diagram, GAP, Jack, WIDTH};

/// Boxes are named, and wires and jacks are indices into the [`Diagram`] that the action is applied with.
#[derive(Clone, Debug)]
pub enum Action {
    Add {
        kind: String,
        arguments: Vec<(String, Value)>,
        at: Pos2,
        attachment: Attachment,
    },
    /// Moves boxes, and may put the only one into a wire.
    Move {
        boxes: BTreeSet<String>,
        by: Vec2,
        splice: Option<usize>,
    },
    /// Wires an output to an input, in place of any wire there and of the wire that was picked up.
    Connect {
        from: Jack,
        to: Jack,
        picked_up: Option<usize>,
    },
    Disconnect(usize),
    Delete(BTreeSet<String>),
    Rename {
        old: String,
        new: String,
    },
    /// Adds a graph's boxes, with their top left corner at a place.
    Paste {
        fragment: Document,
        at: Pos2,
    },
    Arrange,
    Group(BTreeSet<String>),
    Ungroup(String),
    SetArgument {
        box_name: String,
        argument: String,
        value: Option<Value>,
    },
    SetParam {
        name: String,
        value: Option<Value>,
    },
    /// Moves boxes into a partition, or leaves them to the planner.
    Assign {
        boxes: Vec<String>,
        partition: Option<String>,
    },
    /// Renames a partition, or makes one of a stage that the planner found. `entry` is its name in the tables.
    NameStage {
        entry: String,
        boxes: Vec<String>,
        name: String,
    },
    SetMap {
        entry: String,
        spes: Option<String>,
    },
    SetStrips {
        entry: String,
        settings: StripSettings,
    },
    /// Leaves one partition, or all of them, to the planner.
    Automatic(Option<String>),
    /// Takes over the three tables of another version of the graph.
    AdoptTables(Document),
}

/// How a new box is wired. Each names the port of the new box that takes the wire in, if that is not `x`.
#[derive(Clone, Debug)]
pub enum Attachment {
    None,
    After(Jack, Option<String>),
    Before(Jack),
    Into(usize, Option<String>),
}

impl Session {
    /// Applies an action to the shown graph, of which `diagram` is the picture. Gives the boxes to select, if the
    /// selection should change.
    pub fn apply(&mut self, action: Action, diagram: &Diagram) -> Result<Option<Vec<String>>, Diagnostic> {
        let document = self.document().map_err(Clone::clone)?.clone();
        match action {
            Action::Group(boxes) => self.group(&boxes, diagram).map(|name| Some(vec![name])),
            Action::Ungroup(name) => self.ungroup(&name, diagram).map(Some),
            action => self.edit(|draft| Edit { draft, document: &document, diagram }.apply(action)),
        }
    }
}

pub(super) struct Edit<'a> {
    pub draft: &'a mut Draft,
    pub document: &'a Document,
    pub diagram: &'a Diagram,
}

impl Edit<'_> {
    fn apply(mut self, action: Action) -> Option<Vec<String>> {
        let diagram = self.diagram;
        match action {
            Action::Add { kind, arguments, at, attachment } => {
                return Some(vec![self.add(&kind, arguments, at, attachment)]);
            }
            Action::Move { boxes, by, splice } => {
                self.pin_positions();
                let moved = diagram.nodes.iter().filter(|node| boxes.contains(&node.name));
                self.draft.place(moved.clone().map(|node| (node.name.as_str(), (node.rect.min + by).into())));
                if let Some((wire, (index, node))) = splice.zip(boxes.first().and_then(|name| diagram.find(name))) {
                    let jack = Jack { node: index, port: 0 };
                    self.splice(wire, diagram.input_pin(jack), diagram.output_pin(jack), node.rect.min + by);
                }
            }
            Action::Connect { from, to, picked_up } => {
                self.pin_positions();
                let occupying = (0..diagram.wires.len()).filter(|&wire| diagram.wires[wire].to == to);
                occupying.chain(picked_up).for_each(|wire| self.disconnect(wire));
                self.draft.connect(diagram.output_pin(from), diagram.input_pin(to));
            }
            Action::Disconnect(wire) => {
                self.pin_positions();
                self.disconnect(wire);
            }
            Action::Delete(boxes) => {
                self.pin_positions();
                self.draft.remove_boxes(boxes.iter().map(String::as_str));
            }
            Action::Rename { old, new } => {
                self.draft.rename_box(&old, &new);
                return Some(vec![new]);
            }
            Action::Paste { fragment, at } => {
                self.pin_positions();
                return Some(self.paste(&fragment, at).into_values().collect());
            }
            Action::Arrange => {
                let names = diagram.nodes.iter().map(|node| node.name.as_str());
                self.draft.place(names.zip(diagram.tidy_positions().into_iter().map(Into::into)));
            }
            Action::SetArgument { box_name, argument, value } => match value {
                Some(value) => self.draft.set_argument(&box_name, &argument, value),
                None => self.draft.remove_argument(&box_name, &argument),
            },
            Action::SetParam { name, value: Some(value) } => self.draft.set_param(&name, value),
            Action::SetParam { name, value: None } => self.draft.remove_param(&name),
            Action::Assign { boxes, partition } => match partition {
                Some(partition) => self.draft.assign(&partition, boxes.iter().map(String::as_str)),
                None => self.draft.unassign(boxes.iter().map(String::as_str)),
            },
            Action::NameStage { entry, boxes, name } => self.name_stage(&entry, &boxes, &name),
            Action::SetMap { entry, spes } => self.draft.set_map(&entry, spes.as_deref()),
            Action::SetStrips { entry, settings } => self.draft.set_strips(&entry, settings),
            Action::Automatic(Some(partition)) => self.draft.remove_partition(&partition),
            Action::Automatic(None) => self.draft.clear_tables(),
            Action::AdoptTables(other) => self.adopt_tables(&other),
            Action::Group(_) | Action::Ungroup(_) => unreachable!("these span two files, so the session applies them"),
        }
        None
    }

    /// Writes down the positions that were automatic, which would otherwise jump as the graph changes.
    pub fn pin_positions(&mut self) {
        let floating = self.diagram.nodes.iter().filter(|node| !node.is_placed);
        self.draft.place(floating.map(|node| (node.name.as_str(), node.rect.min.into())));
    }

    fn add(&mut self, kind: &str, arguments: Vec<(String, Value)>, at: Pos2, attachment: Attachment) -> String {
        self.pin_positions();
        let name = self.draft.unused_name(kind);
        self.draft.add_box(&name, kind, arguments.iter().map(|(name, value)| (name.as_str(), value.clone())));
        self.draft.place([(name.as_str(), self.diagram.free_place(at).into())]);
        let output = Pin::from(name.as_str());
        match attachment {
            Attachment::None => {}
            Attachment::After(from, port) => {
                self.draft.connect(self.diagram.output_pin(from), Pin { port: port.as_deref(), ..output });
            }
            Attachment::Before(to) => self.draft.connect(output, self.diagram.input_pin(to)),
            Attachment::Into(wire, port) => self.splice(wire, Pin { port: port.as_deref(), ..output }, output, at),
        }
        name
    }

    fn disconnect(&mut self, wire: usize) {
        let link = &self.document.links()[self.diagram.wires[wire].link];
        self.draft.retain_links(|from, to| (from, to) != (link.from.pin(), link.to.pin()));
    }

    /// Puts a box, dropped at `at`, into a wire. In a straight row it lines up, and the rest of the row makes room.
    fn splice(&mut self, wire: usize, input: Pin, output: Pin, at: Pos2) {
        let diagram = self.diagram;
        let (from, to) = (diagram.wires[wire].from, diagram.wires[wire].to);
        self.disconnect(wire);
        self.draft.connect(diagram.output_pin(from), input);
        self.draft.connect(output, diagram.input_pin(to));

        let (before, after) = (diagram.nodes[from.node].rect, diagram.nodes[to.node].rect);
        if before.top() != after.top() || before.left() >= after.left() {
            return;
        }
        let at = Pos2::new(at.x.min(after.left() - WIDTH - GAP).max(before.right() + GAP), before.top());
        let shift = vec2((at.x + WIDTH + GAP - after.left()).max(0.0), 0.0);
        let in_row = |rect: Rect| rect.left() >= after.left() && rect.y_range().intersects(after.y_range());
        let pushed = diagram.nodes.iter().filter(|node| in_row(node.rect));
        self.draft.place(pushed.map(|node| (node.name.as_str(), (node.rect.min + shift).into())));
        self.draft.place([(output.box_name, at.into())]);
    }

    /// Gives the name that each box of the fragment got.
    pub fn paste<'f>(&mut self, fragment: &'f Document, at: Pos2) -> HashMap<&'f str, String> {
        let names = self.draft.copy(fragment, |_| true);
        let picture = Diagram::outline(fragment);
        let offset = at - picture.bounds().min;
        let placed =
            picture.nodes.iter().map(|node| (names[node.name.as_str()].as_str(), (node.rect.min + offset).into()));
        self.draft.place(placed);
        names
    }

    fn name_stage(&mut self, entry: &str, boxes: &[String], name: &str) {
        let partitions = self.document.partitions();
        if !partitions.iter().any(|existing| *existing.name == entry) {
            let taken: HashSet<&str> = partitions.iter().flat_map(|it| &it.boxes).map(|name| name.as_str()).collect();
            self.draft.assign(entry, boxes.iter().map(String::as_str).filter(|name| !taken.contains(name)));
        }
        self.draft.rename_partition(entry, name);
    }

    fn adopt_tables(&mut self, other: &Document) {
        self.draft.clear_tables();
        for partition in other.partitions() {
            self.draft.assign(&partition.name, partition.boxes.iter().map(|name| name.as_str()));
        }
        other.map().iter().for_each(|entry| self.draft.set_map(&entry.partition, Some(&entry.spes)));
        other.strips().iter().for_each(|entry| self.draft.set_strips(&entry.partition, entry.settings()));
    }
}
