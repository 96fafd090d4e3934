//! Edits. They change the text only where they must, so a hand-written file keeps its comments and order.

mod boxes;
mod fragment;
mod tables;
mod tree;
mod wires;

use std::collections::{HashMap, HashSet};

pub use tables::StripSettings;
use tree::{Group, Item, Tree};

use crate::read::FIELDS;
use crate::syntax::{self, Form};
use crate::{Diagnostic, Document, Source, Span, Value};

/// A document in the middle of an [`edit`](Document::edit).
pub struct Draft {
    graph: Group,
    newline: &'static str,
    box_names: HashSet<String>,
    /// Where the search for an unused name has got to, for each stem.
    last_numbers: HashMap<String, usize>,
    refusal: Option<Diagnostic>,
}

impl Document {
    /// Makes any number of changes, and reads the result once. If one is refused, none is made.
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Draft) -> T) -> Result<T, Diagnostic> {
        let (mut draft, root) = Draft::of(self)?;
        let outcome = change(&mut draft);
        if let Some(refusal) = draft.refusal {
            return Err(refusal);
        }
        let mut edited = self.text()[..root.start].to_owned();
        draft.graph.print(&mut edited);
        edited.push_str(&self.text()[root.end..]);
        *self = Self::from_source(Source::new(self.path().map(Into::into), edited))?;
        Ok(outcome)
    }
}

impl Draft {
    /// Also gives the graph's place among the comments that surround it.
    fn of(document: &Document) -> Result<(Self, Span), Diagnostic> {
        let text = document.text();
        let root = syntax::parse(document.source(), Span::new(0, text.len()))?;
        let Form::Group(graph) = &root.form else { unreachable!("a document's root is a group") };
        let draft = Self {
            graph: Group::new(&root, graph, text),
            newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
            box_names: document.boxes().iter().map(|entry| entry.name.value.clone()).collect(),
            last_numbers: HashMap::new(),
            refusal: None,
        };
        Ok((draft, root.span))
    }

    /// Sets a param, adding it if it is new.
    pub fn set_param(&mut self, name: &str, value: impl Into<Value>) {
        self.set_entry("params", name, Tree::value(&value.into()));
    }

    pub fn remove_param(&mut self, name: &str) {
        self.retain_entries("params", |entry| entry != name);
    }

    fn refuse(&mut self, reason: impl Into<String>) {
        self.refusal.get_or_insert(Diagnostic::error(reason));
    }

    /// The graph's fields of one name: one at most, unless the file is wrong.
    fn existing(&mut self, field: &str) -> impl Iterator<Item = &mut Group> {
        let fields = self.graph.items.iter_mut().filter(move |item| item.name() == Some(field));
        fields.filter_map(|item| item.value.group_mut())
    }

    /// A field of the graph, added in its customary place if it is missing.
    fn table(&mut self, field: &str) -> Option<&mut Group> {
        let (open, close) = if field == "wires" { ("[", ']') } else { ("{", '}') };
        if self.graph.position(field).is_none() {
            let earlier = FIELDS.iter().take_while(|&&other| other != field);
            let index = earlier.filter_map(|other| self.graph.position(other)).max().map_or(0, |index| index + 1);
            self.graph.insert(index, Item::field(field, Tree::Group(Group::empty(open, close))));
        }
        if !self.existing(field).any(|table| table.close == close) {
            self.refuse(format!("`{field}` cannot be edited until it is written in `{open} {close}`"));
        }
        self.existing(field).find(|table| table.close == close)
    }

    fn push_row(&mut self, field: &str, item: Item) {
        let newline = self.newline;
        if let Some(table) = self.table(field) {
            table.push_row(item, newline);
        }
    }

    fn set_entry(&mut self, field: &str, name: &str, value: Tree) {
        if let Some(new) = self.table(field).and_then(|table| table.replace(Item::entry(name, value))) {
            self.push_row(field, new);
        }
    }

    fn rename_entry(&mut self, field: &str, old: &str, new: &str) {
        if let Some(entry) = self.existing(field).find_map(|table| table.get_mut(old)) {
            entry.rename(new);
        }
    }

    /// Removes entries by name, and an optional table that this leaves empty.
    fn retain_entries(&mut self, field: &str, mut keep: impl FnMut(&str) -> bool) {
        self.graph.retain(|item| {
            let is_field = item.name() == Some(field);
            let Some(table) = item.value.group_mut().filter(|table| is_field && !table.is_blank()) else { return true };
            table.retain(|entry| entry.name().is_none_or(&mut keep));
            field == "boxes" || !table.is_blank()
        });
    }
}
