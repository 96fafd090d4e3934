//! Edits to the partition, map and strip tables.

use std::collections::HashSet;

use super::{Draft, Group, Item, Tree};
use crate::{StripEntry, Value};

const TABLES: [&str; 3] = ["partitions", "map", "strips"];

/// An entry of the strip table. What is `None` is left to the planner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StripSettings {
    pub rows: Option<usize>,
    pub buffers: Option<usize>,
    pub tile: Option<[usize; 2]>,
}

impl StripEntry {
    pub fn settings(&self) -> StripSettings {
        StripSettings {
            rows: self.rows.as_deref().copied(),
            buffers: self.buffers.as_deref().copied(),
            tile: self.tile.as_deref().copied(),
        }
    }
}

impl Draft {
    /// Moves boxes into a partition, which is added if it is new.
    pub fn assign<'a>(&mut self, partition: &str, boxes: impl IntoIterator<Item = &'a str>) {
        let boxes: Vec<&str> = boxes.into_iter().collect();
        if self.table("partitions").is_some_and(|table| table.position(partition).is_none()) {
            self.push_row("partitions", Item::entry(partition, Tree::Group(Group::empty("[", ']'))));
        }
        self.withdraw(&boxes.iter().copied().collect(), Some(partition));
        let list = self.table("partitions").and_then(|table| table.get_mut(partition)?.value.group_mut());
        let Some(list) = list else { return self.refuse(format!("partition `{partition}` is not a list of boxes")) };
        let mut members: HashSet<String> =
            list.items.iter().filter_map(|item| Some(item.value.text()?.into())).collect();
        for name in boxes.into_iter().filter(|&name| members.insert(name.into())) {
            list.push(Item::unnamed(Tree::string(name)));
        }
    }

    /// Leaves boxes to the planner. A partition that this empties is removed from all the tables.
    pub fn unassign<'a>(&mut self, boxes: impl IntoIterator<Item = &'a str>) {
        self.withdraw(&boxes.into_iter().collect(), None);
    }

    fn withdraw(&mut self, boxes: &HashSet<&str>, except_from: Option<&str>) {
        let mut emptied = Vec::new();
        for entry in self.existing("partitions").flat_map(|table| &mut table.items) {
            let Some(name) = entry.name().filter(|&name| Some(name) != except_from).map(str::to_owned) else {
                continue;
            };
            let Some(list) = entry.value.group_mut().filter(|list| !list.items.is_empty()) else { continue };
            list.retain(|member| member.value.text().is_none_or(|member| !boxes.contains(member)));
            if list.items.is_empty() {
                emptied.push(name);
            }
        }
        emptied.iter().for_each(|name| self.remove_partition(name));
    }

    /// A map or strip entry with any other name is for the stage of the box that it names.
    pub(super) fn partition_names(&mut self) -> HashSet<String> {
        self.existing("partitions")
            .flat_map(|table| &table.items)
            .filter_map(|entry| Some(entry.name()?.into()))
            .collect()
    }

    /// Removes a partition from all three tables.
    pub fn remove_partition(&mut self, partition: &str) {
        TABLES.iter().for_each(|table| self.retain_entries(table, |name| name != partition));
    }

    pub fn rename_partition(&mut self, old: &str, new: &str) {
        if old != new && self.existing("partitions").any(|table| table.position(new).is_some()) {
            self.refuse(format!("there is already a partition named `{new}`"));
        }
        TABLES.iter().for_each(|table| self.rename_entry(table, old, new));
    }

    /// Sets a partition's SPEs (`"0-3,6"` or `"all"`), or leaves them to the planner.
    pub fn set_map(&mut self, partition: &str, spes: Option<&str>) {
        match spes {
            Some(spes) => self.set_entry("map", partition, Tree::string(spes)),
            None => self.retain_entries("map", |name| name != partition),
        }
    }

    pub fn set_strips(&mut self, partition: &str, settings: StripSettings) {
        if settings == StripSettings::default() {
            return self.retain_entries("strips", |name| name != partition);
        }
        let written = self.existing("strips").find_map(|table| table.get_mut(partition)?.value.group_mut());
        let mut fields =
            written.filter(|group| group.close == ')').map_or(Group::empty("(", ')'), |group| group.clone());
        let mut set = |name, value: Option<Value>| fields.set_field(name, value.as_ref().map(Tree::value));
        set("rows", settings.rows.map(Value::from));
        set("tile", settings.tile.map(Value::from));
        set("buffers", settings.buffers.map(Value::from));
        self.set_entry("strips", partition, Tree::Group(fields));
    }

    /// Leaves every choice to the planner.
    pub fn clear_tables(&mut self) {
        TABLES.iter().for_each(|table| self.retain_entries(table, |_| false));
    }
}
