//! Edits to boxes and their positions.

use std::collections::{HashMap, HashSet};

use super::{Draft, Group, Item, Tree};
use crate::{Value, check_box_name};

impl Draft {
    pub fn add_box<'a>(&mut self, name: &str, kind: &str, arguments: impl IntoIterator<Item = (&'a str, Value)>) {
        self.check_word(kind);
        let mut call = Group::empty(format!("{kind}("), ')');
        for (argument, value) in arguments {
            self.check_word(argument);
            call.set_field(argument, Some(Tree::value(&value)));
        }
        self.claim_name(name);
        self.push_row("boxes", Item::entry(name, Tree::Group(call)));
    }

    /// `wanted` if no box has that name, or else the like of `wanted2`.
    pub fn unused_name(&mut self, wanted: &str) -> String {
        let stem = wanted.trim_end_matches(|c: char| c.is_ascii_digit());
        let (mut name, number) = (wanted.to_owned(), self.last_numbers.entry(stem.into()).or_insert(1));
        while self.box_names.contains(&name) {
            *number += 1;
            name = format!("{stem}{number}");
        }
        name
    }

    /// Removes boxes with their wires, their positions and their places in partitions.
    pub fn remove_boxes<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        let doomed: HashSet<&str> = names.into_iter().collect();
        self.retain_links(|from, to| !doomed.contains(from.box_name) && !doomed.contains(to.box_name));
        // Of two boxes with one name, only the first can be seen, so only it can have been meant.
        let mut unseen = doomed.clone();
        self.retain_entries("boxes", |name| !unseen.remove(name));
        self.retain_entries("layout", |name| !doomed.contains(name));
        let partitions = self.partition_names();
        for table in ["map", "strips"] {
            self.retain_entries(table, |name| !doomed.contains(name) || partitions.contains(name));
        }
        self.unassign(doomed.iter().copied());
        self.box_names.retain(|name| !doomed.contains(name.as_str()));
    }

    /// Renames a box wherever the file names it.
    pub fn rename_box(&mut self, old: &str, new: &str) {
        if old == new || self.call(old).is_none() {
            return;
        }
        self.rename_in_wires(old, new);
        self.claim_name(new);
        self.box_names.remove(old);
        self.rename_entry("boxes", old, new);
        self.retain_entries("layout", |name| name != new);
        self.rename_entry("layout", old, new);
        if !self.partition_names().contains(old) {
            ["map", "strips"].iter().for_each(|table| self.rename_entry(table, old, new));
        }
        let partitions = self.existing("partitions").flat_map(|table| &mut table.items);
        let members = partitions.filter_map(|entry| entry.value.group_mut()).flat_map(|list| &mut list.items);
        members.filter(|member| member.value.text() == Some(old)).for_each(|member| member.value = Tree::string(new));
    }

    pub fn set_argument(&mut self, box_name: &str, argument: &str, value: impl Into<Value>) {
        self.check_word(argument);
        if let Some(call) = self.call(box_name) {
            call.set_field(argument, Some(Tree::value(&value.into())));
        }
    }

    /// Leaves an argument to its default.
    pub fn remove_argument(&mut self, box_name: &str, argument: &str) {
        if let Some(call) = self.call(box_name) {
            call.set_field(argument, None);
        }
    }

    /// Sets where boxes are drawn, to the nearest whole unit.
    pub fn place<'a>(&mut self, positions: impl IntoIterator<Item = (&'a str, [f32; 2])>) {
        let positions: Vec<_> = positions.into_iter().collect();
        let written = |[x, y]: [f32; 2]| Tree::written(format!("({}, {})", x.round() as i32, y.round() as i32));
        let mut pending: HashMap<_, _> = positions.iter().copied().collect();
        for entry in self.existing("layout").flat_map(|table| &mut table.items) {
            if let Some(position) = entry.name().and_then(|name| pending.remove(name)) {
                entry.value = written(position);
            }
        }
        for (name, _) in positions {
            if let Some(position) = pending.remove(name) {
                self.push_row("layout", Item::entry(name, written(position)));
            }
        }
    }

    fn call(&mut self, name: &str) -> Option<&mut Group> {
        if !self.box_names.contains(name) {
            self.refuse(format!("there is no box named `{name}`"));
        }
        self.existing("boxes").find_map(|table| table.get_mut(name))?.value.group_mut()
    }

    pub(super) fn claim_name(&mut self, name: &str) {
        if let Err(reason) = check_box_name(name) {
            self.refuse(reason);
        } else if !self.box_names.insert(name.into()) {
            self.refuse(format!("there is already a box named `{name}`"));
        }
    }

    /// Kinds and argument names are written without quotes, so anything but a word would change the file's structure.
    fn check_word(&mut self, word: &str) {
        if !word.starts_with(|c: char| !c.is_numeric()) || !word.chars().all(|c| c.is_alphanumeric() || c == '_') {
            self.refuse(format!("`{word}` is not a word of letters, digits and `_`"));
        }
    }
}
