//! Grouping boxes into a subgraph, entering it, and ungrouping it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use egui::vec2;
use gedae_document::{BoxEntry, Diagnostic, Document, Link, Pin, Value};

use super::action::Edit;
use super::{OpenFile, Session, Visit};
use crate::diagram::{Diagram, GAP, WIDTH};

/// The kinds and the argument through which one graph uses another.
pub const SUBGRAPH: &str = "graph";
const INPUT: &str = "input";
const OUTPUT: &str = "output";
const PATH: &str = "path";

/// The file of a subgraph box whose path is written out, or is a param that is.
pub(super) fn file_of(entry: &BoxEntry, document: &Document, folder: &Path) -> Option<PathBuf> {
    let value = &entry.argument(PATH).filter(|_| *entry.kind == SUBGRAPH)?.value;
    let path = match value.expression() {
        Some(name) => document.params().iter().find(|param| *param.name == name.trim())?.value.as_text(),
        None => value.as_text(),
    };
    Some(folder.join(path?))
}

/// A name for a new subgraph beside `graph`, which no file has and which is not otherwise taken.
pub(super) fn group_file_name(graph: &Path, is_taken: impl Fn(&Path) -> bool) -> String {
    let stem = graph.file_stem().unwrap_or_default().display();
    let is_free = |name: &String| {
        let path = graph.with_file_name(name);
        !path.exists() && !is_taken(&path)
    };
    (1..).map(|number| format!("{stem}_group{number}.ron")).find(is_free).unwrap_or_default()
}

impl Session {
    /// The files that a save considers. A new subgraph that nothing uses any more is not one of them.
    pub(super) fn live_files(&self) -> Vec<usize> {
        self.with_their_subgraphs(std::iter::once(0).chain(self.saved_subgraphs()).collect())
    }

    pub(super) fn saved_subgraphs(&self) -> impl Iterator<Item = usize> {
        (1..self.files.len()).filter(|&index| self.files[index].saved.is_some())
    }

    /// These files, then the open ones that they use at any depth.
    pub(super) fn with_their_subgraphs(&self, mut files: Vec<usize>) -> Vec<usize> {
        let mut next = 0;
        while let Some(file) = files.get(next).map(|&index| &self.files[index]) {
            let uses = file.document.iter().flat_map(|document| {
                document.boxes().iter().filter_map(move |entry| file_of(entry, document, file.folder()))
            });
            for index in uses.filter_map(|path| self.files.iter().position(|file| file.path == path)) {
                if !files.contains(&index) {
                    files.push(index);
                }
            }
            next += 1;
        }
        files
    }

    /// Opens the file of a subgraph box, unless it is open.
    fn file_behind(&mut self, box_name: &str) -> Result<usize, Diagnostic> {
        let document = self.document().map_err(Clone::clone)?;
        let path = document.find_box(box_name).and_then(|entry| file_of(entry, document, self.folder()));
        let path = path.ok_or_else(|| Diagnostic::error(format!("`{box_name}` does not name a subgraph's file")))?;
        if let Some(index) = self.files.iter().position(|file| file.path == path) {
            return Ok(index);
        }
        self.files.push(OpenFile::read(path)?);
        Ok(self.files.len() - 1)
    }

    pub fn enter(&mut self, box_name: &str) -> Result<(), Diagnostic> {
        let file = self.file_behind(box_name)?;
        self.trail.push(Visit { box_name: box_name.into(), file });
        self.revision += 1;
        Ok(())
    }

    /// Moves boxes into a new file, and puts one box in their place. Gives its name.
    pub(super) fn group(&mut self, boxes: &BTreeSet<String>, diagram: &Diagram) -> Result<String, Diagnostic> {
        let document = self.document().map_err(Clone::clone)?.clone();
        let inside = |name: &str| boxes.contains(name);
        if let Some(port) =
            document.boxes().iter().find(|it| inside(&it.name) && [INPUT, OUTPUT].contains(&it.kind.as_str()))
        {
            let error = Diagnostic::error(format!("`{}` is a port of this graph, so it must stay here", *port.name));
            return Err(error.with_help("leave it out of the selection"));
        }
        let crossing = |inward: bool| -> Vec<&Link> {
            let crosses = |link: &&Link| inside(&link.to.box_name) == inward && inside(&link.from.box_name) != inward;
            document.links().iter().filter(crosses).collect()
        };
        let (incoming, outgoing) = (crossing(true), crossing(false));
        let area = diagram.bounds_of(inside);

        // Each source whose wires cross the border becomes one port.
        let mut ports: HashMap<Pin, String> = HashMap::new();
        let mut part = diagram.extract(&document, boxes)?;
        part.edit(|draft| {
            let sides =
                [(INPUT, "in", &incoming, area.left() - WIDTH - GAP), (OUTPUT, "out", &outgoing, area.right() + GAP)];
            for (kind, name, links, x) in sides {
                let mut y = area.top();
                for link in links {
                    let is_new = !ports.contains_key(&link.from.pin());
                    let port = ports.entry(link.from.pin()).or_insert_with(|| draft.unused_name(name));
                    if is_new {
                        draft.add_box(port, kind, []);
                        draft.place([(port.as_str(), [x, y])]);
                        y += GAP;
                    }
                    match kind {
                        INPUT => draft.connect(port.as_str(), link.to.pin()),
                        _ if is_new => draft.connect(link.from.pin(), port.as_str()),
                        _ => {}
                    }
                }
            }
        })?;
        if part.params().iter().any(|param| *param.name == PATH) {
            let error = Diagnostic::error("a subgraph cannot take a param named `path`, which names its file");
            return Err(error.with_help("rename the param"));
        }

        let file_name = group_file_name(&self.shown().path, |path| self.files.iter().any(|file| file.path == path));
        let name = self.edit(|draft| {
            Edit { draft, document: &document, diagram }.pin_positions();
            draft.remove_boxes(boxes.iter().map(String::as_str));
            let name = draft.unused_name("group");
            let passed = part.params().iter().map(|param| (param.name.as_str(), format!("={}", *param.name).into()));
            draft.add_box(&name, SUBGRAPH, std::iter::once((PATH, file_name.as_str().into())).chain(passed));
            draft.place([(name.as_str(), area.min.into())]);
            let port = |source| Pin { box_name: &name, port: Some(&ports[&source]) };
            let mut wired = BTreeSet::new();
            for link in incoming.iter().filter(|link| wired.insert(port(link.from.pin()).port)) {
                draft.connect(link.from.pin(), port(link.from.pin()));
            }
            outgoing.iter().for_each(|link| draft.connect(port(link.from.pin()), link.to.pin()));
            name.clone()
        })?;
        self.files.push(OpenFile::new(self.folder().join(file_name), part.text().into(), None));
        Ok(name)
    }

    /// Puts a subgraph's boxes in the place of the box that uses it. Its file stays. Gives their names.
    pub(super) fn ungroup(&mut self, name: &str, diagram: &Diagram) -> Result<Vec<String>, Diagnostic> {
        let file = self.file_behind(name)?;
        let document = self.document().map_err(Clone::clone)?.clone();
        let part = self.files[file].document.clone()?;
        if let Some(problem) = part.problems().first() {
            return Err(problem.clone());
        }
        let of_kind = |kind: &str| -> Vec<&str> {
            part.boxes().iter().filter(|entry| *entry.kind == kind).map(|entry| entry.name.as_str()).collect()
        };
        let (inputs, outputs) = (of_kind(INPUT), of_kind(OUTPUT));
        let body = Diagram::outline(&part).nodes.into_iter().map(|node| node.name);
        let body = body.filter(|name| !inputs.contains(&name.as_str()) && !outputs.contains(&name.as_str())).collect();
        let body = self.body_to_inline(file, &body, &document, name)?;

        let place = diagram.bounds_of(|other| other == name);
        let size = Diagram::outline(&body).bounds().size();
        self.edit(|draft| {
            let mut edit = Edit { draft, document: &document, diagram };
            edit.pin_positions();
            edit.draft.remove_boxes([name]);
            let needed = egui::Rect::from_min_size(place.min, size).expand(GAP / 4.0);
            let others = || diagram.nodes.iter().filter(|node| node.name != name);
            let is_crowded = others().any(|node| node.rect.intersects(needed));
            let at = if is_crowded { diagram.bounds().left_bottom() + vec2(0.0, GAP) } else { place.min };
            let names = edit.paste(&body, at);

            // A wire is followed through the subgraph's `input` and `output` boxes to the box that feeds it.
            let is_port = |pin: Pin, port: &str, all: &[&str]| {
                pin.box_name == name && pin.port.map_or(all.len() == 1 || port == "x", |named| named == port)
            };
            let inner = |pin| rename(pin, &names);
            let feeding_input = |port: &str| document.links().iter().find(|link| is_port(link.to.pin(), port, &inputs));
            let feeding_output = |pin: Pin| {
                let feeds = |link: &&Link| {
                    outputs.contains(&link.to.box_name.as_str()) && is_port(pin, &link.to.box_name, &outputs)
                };
                part.links().iter().find(feeds)
            };
            let from_inside = |link: &Link| match feeding_input(&link.from.box_name).map(|link| link.from.pin()) {
                _ if !inputs.contains(&link.from.box_name.as_str()) => None,
                Some(pin) if pin.box_name == name => inner(feeding_output(pin)?.from.pin()),
                outer => outer,
            };
            for link in part.links() {
                if let Some((from, to)) = from_inside(link).zip(inner(link.to.pin())) {
                    draft.connect(from, to);
                }
            }
            for link in document.links().iter().filter(|link| *link.to.box_name != name) {
                let from =
                    feeding_output(link.from.pin()).and_then(|last| inner(last.from.pin()).or(from_inside(last)));
                from.into_iter().for_each(|from| draft.connect(from, link.to.pin()));
            }
            names.values().cloned().collect()
        })
    }

    /// The boxes of a subgraph, with params and paths that will mean the same in the graph that uses it.
    fn body_to_inline(
        &self,
        file: usize,
        boxes: &BTreeSet<String>,
        outer: &Document,
        box_name: &str,
    ) -> Result<Document, Diagnostic> {
        let mut part = self.files[file].document.clone()?;
        let given = outer.find_box(box_name).into_iter().flat_map(|entry| &entry.arguments);
        let given: HashMap<&str, &Value> =
            given.filter(|it| *it.name != PATH).map(|it| (it.name.as_str(), &it.value.value)).collect();
        let is_passed_on =
            |name: &str| given.get(name).and_then(|value| value.expression()).map(str::trim) == Some(name);
        part.edit(|draft| given.iter().for_each(|(name, &value)| draft.set_param(name, value.clone())))?;
        let body = Diagram::outline(&part).extract(&part, boxes)?;
        for param in body.params().iter().filter(|param| !is_passed_on(&param.name)) {
            if outer.params().iter().any(|other| *other.name == *param.name && *other.value != *param.value) {
                let message = format!("the param `{}` has one value here and another in the subgraph", *param.name);
                return Err(Diagnostic::error(message).with_help("rename one of them, then ungroup"));
            }
        }
        let reads_relative = |entry: &BoxEntry| {
            entry.argument(PATH).is_some_and(|path| path.as_text().is_none_or(|path| Path::new(path).is_relative()))
        };
        if self.files[file].folder() != self.folder() && body.boxes().iter().any(reads_relative) {
            let error = Diagnostic::error("the subgraph is in another folder, so its paths would change their meaning");
            return Err(error.with_help("enter it, and copy its boxes instead"));
        }
        Ok(body)
    }
}

fn rename<'a>(pin: Pin<'a>, names: &'a HashMap<&str, String>) -> Option<Pin<'a>> {
    Some(Pin { box_name: names.get(pin.box_name)?, ..pin })
}
