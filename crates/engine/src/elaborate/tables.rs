//! Resolves the names in the partition, map and strip tables. A subgraph's tables apply to each use of it.

use std::collections::{BTreeMap, HashMap};

use gedae_document::{self as document, Spanned};
use gedae_primitives::ir::BoxId;

use super::flat::{Flat, Role, Scope};
use crate::{Diagnostics, Location, Partition, Settings, Tables};

pub(super) fn tables(flat: &Flat, diagnostics: &mut Diagnostics) -> Tables {
    let mut resolver = Resolver {
        flat,
        diagnostics,
        partitions: Vec::new(),
        by_name: HashMap::new(),
        owners: vec![None; flat.boxes.len()],
        by_box: BTreeMap::new(),
    };
    for scope in &flat.scopes {
        scope.document.partitions().iter().for_each(|partition| resolver.add_partition(scope, partition));
    }
    // An enclosing file's entry replaces a subgraph's own.
    for scope in flat.scopes.iter().rev() {
        let location = |span| Location::new(scope.document.source(), span);
        for entry in scope.document.map() {
            let spes = entry.spes.parse().map_err(|reason: String| {
                let error = scope.document.error(entry.spes.span, reason);
                resolver.diagnostics.push(error.with_help(r#"write SPEs as "0-3,6" or "all""#));
            });
            if let Some(settings) = resolver.settings(scope, &entry.partition) {
                (settings.spes, settings.map_location) = (spes.ok(), location(entry.spes.span));
            }
        }
        for entry in scope.document.strips() {
            if let (Some(_), Some(tile)) = (&entry.rows, &entry.tile) {
                let error = scope.document.error(tile.span, "a strip is either `rows` or a `tile`, not both");
                resolver
                    .diagnostics
                    .push(error.with_help("keep `tile` for a corner turn, and `rows` for other stages"));
            }
            if let Some(settings) = resolver.settings(scope, &entry.partition) {
                settings.rows = entry.rows.as_deref().copied();
                settings.buffers = entry.buffers.as_deref().copied();
                settings.tile = entry.tile.as_deref().copied();
                settings.strips_location = location(entry.partition.span);
            }
        }
    }
    Tables { partitions: resolver.partitions, by_box: resolver.by_box.into_iter().collect() }
}

struct Resolver<'a, 'r> {
    flat: &'a Flat<'r>,
    diagnostics: &'a mut Diagnostics,
    partitions: Vec<Partition>,
    by_name: HashMap<String, usize>,
    /// Each box's partition.
    owners: Vec<Option<usize>>,
    by_box: BTreeMap<BoxId, Settings>,
}

impl Resolver<'_, '_> {
    fn add_partition(&mut self, scope: &Scope, written: &document::Partition) {
        let name = format!("{}{}", scope.prefix, *written.name);
        if written.boxes.is_empty() {
            let error = scope.document.error(written.name.span, format!("the partition `{name}` has no boxes"));
            self.diagnostics.push(error.with_help("list its boxes, or remove it"));
        }
        let index = self.partitions.len();
        let location = Location::new(scope.document.source(), written.name.span);
        self.by_name.entry(name.clone()).or_insert(index);
        self.partitions.push(Partition { name, location, ..Partition::default() });
        for member in &written.boxes {
            let Some(id) = self.find_box(scope, member, "box") else { continue };
            let members = id.0..self.flat.boxes[id.0].end;
            if let Some(taken) = members.clone().find(|&member| self.owners[member].is_some()) {
                let (name, owner) =
                    (&self.flat.boxes[taken].name, &self.partitions[self.owners[taken].unwrap_or(index)].name);
                let error =
                    scope.document.error(member.span, format!("`{name}` is already in the partition `{owner}`"));
                self.diagnostics.push(error.in_box(name).with_help("a box runs in one stage, so list it once"));
                continue;
            }
            self.owners[members.clone()].fill(Some(index));
            self.partitions[index].boxes.extend(members.map(BoxId));
        }
    }

    fn find_box(&mut self, scope: &Scope, name: &Spanned<String>, noun: &str) -> Option<BoxId> {
        let id = self.flat.by_name.get(&format!("{}{}", scope.prefix, name.value)).copied();
        if id.is_none() && !scope.malformed.contains(name.as_str()) {
            let error = scope.document.error(name.span, format!("there is no {noun} named `{}`", name.value));
            let partitions = scope.document.partitions().iter().filter(|_| noun != "box").map(|it| it.name.as_str());
            let boxes = scope.document.boxes().iter().map(|entry| entry.name.as_str());
            self.diagnostics.push_misspelt(
                error.with_help("correct the name, or remove it"),
                name,
                partitions.chain(boxes),
            );
        }
        id
    }

    /// What a key of the map or strip table stands for: a partition, or else a box's stage.
    fn settings(&mut self, scope: &Scope, key: &Spanned<String>) -> Option<&mut Settings> {
        if let Some(&index) = self.by_name.get(&format!("{}{}", scope.prefix, key.value)) {
            return Some(&mut self.partitions[index].settings);
        }
        let id = self.find_box(scope, key, "partition or box")?;
        let (message, help) = match (self.owners[id.0], self.flat.boxes[id.0].role) {
            (Some(owner), _) => {
                let owner = &self.partitions[owner].name;
                (format!("`{}` is in the partition `{owner}`", key.value), format!("make the entry for `{owner}`"))
            }
            (None, Role::Subgraph { .. }) => (
                format!("the subgraph `{}` may become several stages", key.value),
                "put it in a partition, and make the entry for that".into(),
            ),
            (None, _) => return Some(self.by_box.entry(id).or_default()),
        };
        self.diagnostics.push(scope.document.error(key.span, message).with_help(help));
        None
    }
}
