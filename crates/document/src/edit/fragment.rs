//! Copying part of one graph into another.

use std::collections::HashMap;

use super::Draft;
use crate::{BoxEntry, Diagnostic, Document, Pin, Setting};

impl Document {
    /// A graph of the chosen boxes, with the wires between them, their positions and the params that they use.
    pub fn extract(&self, is_chosen: impl Fn(&str) -> bool) -> Result<Document, Diagnostic> {
        let mut fragment = Document::default();
        fragment.edit(|draft| draft.copy(self, is_chosen))?;
        Ok(fragment)
    }

    /// The params that `boxes` use, directly or through other params.
    fn params_used_by(&self, boxes: &[&BoxEntry]) -> impl Iterator<Item = &Setting> {
        let mut is_used = vec![false; self.params().len()];
        let mut users: Vec<&Setting> = boxes.iter().flat_map(|entry| &entry.arguments).collect();
        while let Some(user) = users.pop() {
            for (param, is_used) in self.params().iter().zip(&mut is_used) {
                if !*is_used && user.value.mentions(&param.name) {
                    *is_used = true;
                    users.push(param);
                }
            }
        }
        self.params().iter().zip(is_used).filter_map(|(param, is_used)| is_used.then_some(param))
    }
}

impl Draft {
    /// Adds the chosen boxes of another graph, with the wires between them, their positions and the params that they
    /// use and this graph lacks. Gives the name that each box has here.
    pub fn copy<'a>(&mut self, from: &'a Document, is_chosen: impl Fn(&str) -> bool) -> HashMap<&'a str, String> {
        let boxes: Vec<&BoxEntry> = from.boxes().iter().filter(|entry| is_chosen(&entry.name)).collect();
        for param in from.params_used_by(&boxes) {
            if !self.existing("params").any(|table| table.position(&param.name).is_some()) {
                self.set_param(&param.name, param.value.value.clone());
            }
        }
        // Boxes are taken as they are written, with their comments.
        let mut original = Draft::of(from).map_err(|error| self.refuse(error.message)).ok();
        let tables = original.iter_mut().flat_map(|(original, _)| original.existing("boxes"));
        let mut written = HashMap::new();
        for item in tables.flat_map(|table| std::mem::take(&mut table.items)) {
            written.entry(item.name().unwrap_or_default().to_owned()).or_insert(item);
        }
        let mut names = HashMap::new();
        for entry in boxes {
            let Some(mut item) = written.remove(entry.name.as_str()) else { continue };
            let name = self.unused_name(&entry.name);
            self.claim_name(&name);
            item.rename(&name);
            self.push_row("boxes", item);
            names.insert(entry.name.as_str(), name);
        }
        let here = |pin: Pin<'a>| Some(Pin { box_name: names.get(pin.box_name)?, ..pin });
        for (from, to) in from.links().iter().filter_map(|link| here(link.from.pin()).zip(here(link.to.pin()))) {
            self.connect(from, to);
        }
        let placed = from.layout().iter();
        self.place(placed.filter_map(|at| Some((names.get(at.box_name.as_str())?.as_str(), at.position))));
        names
    }
}
