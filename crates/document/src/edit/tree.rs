//! A file as a tree that keeps every byte, so that it can be changed in one place and printed again.

use crate::Value;
use crate::syntax::{self, Form, Node, skip_comments};
use crate::value::quoted;

const INDENT: &str = "    ";
/// A table that is written on one line is broken up when it grows past this many bytes.
pub(super) const LONG_LINE: usize = 100;

#[derive(Clone)]
pub(super) enum Tree {
    /// `text` is the meaning of a string literal.
    Leaf {
        written: String,
        text: Option<String>,
    },
    Group(Group),
}

#[derive(Clone)]
pub(super) struct Group {
    /// Any name, and the opening bracket.
    open: String,
    pub items: Vec<Item>,
    /// The space and comments before the closing bracket.
    tail: String,
    pub close: char,
}

#[derive(Clone)]
pub(super) struct Item {
    /// The space and comments before the item.
    lead: String,
    key: Option<Key>,
    pub value: Tree,
    /// The comma, with any space before it.
    comma: String,
    /// A `//` comment on the rest of the line.
    remark: String,
}

#[derive(Clone)]
struct Key {
    name: String,
    written: String,
    colon: String,
}

impl Tree {
    pub fn new(node: &Node, text: &str) -> Self {
        match &node.form {
            Form::Group(group) => Self::Group(Group::new(node, group, text)),
            Form::Scalar(value) => {
                Self::Leaf { written: text[node.span.range()].into(), text: value.as_text().map(str::to_owned) }
            }
            Form::Word | Form::Other => Self::written(&text[node.span.range()]),
        }
    }

    pub fn written(written: impl Into<String>) -> Self {
        Self::Leaf { written: written.into(), text: None }
    }

    pub fn string(text: &str) -> Self {
        Self::Leaf { written: quoted(text), text: Some(text.into()) }
    }

    pub fn value(value: &Value) -> Self {
        Self::written(value.to_string())
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Leaf { text, .. } => text.as_deref(),
            Self::Group(_) => None,
        }
    }

    pub fn group_mut(&mut self) -> Option<&mut Group> {
        match self {
            Self::Leaf { .. } => None,
            Self::Group(group) => Some(group),
        }
    }
}

impl Item {
    pub fn unnamed(value: Tree) -> Self {
        Self { lead: String::new(), key: None, value, comma: String::new(), remark: String::new() }
    }

    /// `name: value`
    pub fn field(name: &str, value: Tree) -> Self {
        Self { key: Some(Key { name: name.into(), written: name.into(), colon: ": ".into() }), ..Self::unnamed(value) }
    }

    /// `"name": value`
    pub fn entry(name: &str, value: Tree) -> Self {
        let mut item = Self::field(name, value);
        item.rename(name);
        item
    }

    pub fn name(&self) -> Option<&str> {
        self.key.as_ref().map(|key| key.name.as_str())
    }

    /// Changes the quoted name of an entry.
    pub fn rename(&mut self, name: &str) {
        if let Some(key) = &mut self.key {
            (key.name, key.written) = (name.into(), quoted(name));
        }
    }

    /// The line break and indent before an item that starts a line.
    fn line_start(&self) -> Option<&str> {
        let last_line = &self.lead[self.lead.rfind('\n')? + 1..];
        let indent = last_line.len() - last_line.trim_start().len();
        Some(&self.lead[without_last_line(&self.lead).len()..self.lead.len() - last_line.len() + indent])
    }
}

impl Group {
    pub fn empty(open: impl Into<String>, close: char) -> Self {
        Self { open: open.into(), items: Vec::new(), tail: String::new(), close }
    }

    pub fn new(node: &Node, group: &syntax::Group, text: &str) -> Self {
        let end = node.span.end - 1;
        let mut tree = Self::empty(&text[node.span.start..group.inside], char::from(text.as_bytes()[end]));
        let start = |item: &syntax::Item| item.key.as_ref().map_or(item.node.span, |key| key.span).start;
        let mut lead = &text[group.inside..group.items.first().map_or(end, start)];
        for (index, item) in group.items.iter().enumerate() {
            let gap = &text[item.node.span.end..group.items.get(index + 1).map_or(end, start)];
            let (comma, gap) = gap.split_at(gap.len() - skip_comments(gap).strip_prefix(',').unwrap_or(gap).len());
            let remark = gap.lines().next().filter(|line| line.trim_start().starts_with("//")).unwrap_or("");
            let key = item.key.as_ref().map(|key| Key {
                name: key.value.clone(),
                written: text[key.span.range()].into(),
                colon: text[key.span.end..item.node.span.start].into(),
            });
            let value = Tree::new(&item.node, text);
            tree.items.push(Item { lead: lead.into(), key, value, comma: comma.into(), remark: remark.into() });
            lead = &gap[remark.len()..];
        }
        Self { tail: lead.into(), ..tree }
    }

    pub fn print(&self, out: &mut String) {
        out.push_str(&self.open);
        for item in &self.items {
            out.push_str(&item.lead);
            out.extend(item.key.iter().flat_map(|key| [key.written.as_str(), &key.colon]));
            match &item.value {
                Tree::Leaf { written, .. } => out.push_str(written),
                Tree::Group(group) => group.print(out),
            }
            out.extend([item.comma.as_str(), &item.remark]);
        }
        out.push_str(&self.tail);
        out.push(self.close);
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.items.iter().position(|item| item.name() == Some(name))
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Item> {
        self.items.iter_mut().find(|item| item.name() == Some(name))
    }

    /// Adds an item, on a line of its own if its neighbours have theirs.
    pub fn insert(&mut self, index: usize, mut item: Item) {
        let (before, after) = self.items.split_at(index);
        let own_line = before.iter().rev().take(16).chain(after.first()).find_map(Item::line_start);
        let follows_remark = before.last().is_some_and(|previous| !previous.remark.is_empty());
        item.lead = match own_line {
            Some(line_start) if !self.is_flowing() || follows_remark => line_start.into(),
            None if follows_remark => format!("\n{INDENT}{INDENT}"),
            _ if index == 0 => String::new(),
            _ => " ".into(),
        };
        item.comma = match self.items.last() {
            Some(last) if index == self.items.len() && last.comma.is_empty() => String::new(),
            None => String::new(),
            Some(_) => ",".into(),
        };
        if let Some(previous) = self.items[..index].last_mut().filter(|previous| previous.comma.is_empty()) {
            previous.comma = ",".into();
        }
        if let Some(next) = self.items.get_mut(index).filter(|next| next.lead.is_empty()) {
            next.lead = " ".into();
        }
        self.items.insert(index, item);
    }

    /// Whether the items start on the opening bracket's line.
    fn is_flowing(&self) -> bool {
        self.items.first().is_none_or(|first| first.line_start().is_none())
    }

    pub fn push(&mut self, item: Item) {
        self.insert(self.items.len(), item);
    }

    /// Adds an item to one of the graph's tables, which gets a line for each item once it is new or long.
    pub fn push_row(&mut self, item: Item, newline: &str) {
        let is_new = self.items.is_empty();
        if !item.remark.is_empty() && !self.tail.starts_with(['\r', '\n']) {
            self.tail = format!("{newline}{INDENT}{}", self.tail.trim_start());
        }
        self.push(item);
        if !self.is_flowing() {
            return;
        }
        let mut line = String::new();
        self.print(&mut line);
        if is_new || line.len() > LONG_LINE {
            for item in self.items.iter_mut().filter(|item| item.line_start().is_none()) {
                item.lead = format!("{newline}{INDENT}{INDENT}{}", item.lead.trim_start());
            }
            if !self.tail.contains('\n') {
                self.tail = format!("{}{newline}{INDENT}", self.tail.trim_end());
            }
            self.items.iter_mut().filter(|item| item.comma.is_empty()).for_each(|item| item.comma = ",".into());
        }
    }

    /// Removes items, each with the remark on its own line. Every other comment stays.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut Item) -> bool) {
        let ends_with_comma = self.items.last().is_some_and(|last| !last.comma.is_empty());
        // What stood before the items just removed, and whether that place starts a line or the group.
        let mut vacant: Option<(String, bool)> = None;
        let fill = |(before, is_start): (String, bool), lead: &str| match lead.contains('\n') {
            true if before.trim().is_empty() && lead.matches('\n').count() > 1 => lead.to_owned(),
            true => format!("{}{lead}", without_last_line(&before)),
            false if is_start => format!("{before}{}", lead.trim_start()),
            false => format!("{}{lead}", before.trim_end()),
        };
        let mut kept: Vec<Item> = Vec::new();
        for mut item in std::mem::take(&mut self.items) {
            if let Some(vacant) = vacant.take() {
                item.lead = fill(vacant, &item.lead);
            }
            if keep(&mut item) {
                kept.push(item);
                continue;
            }
            let starts_line = item.lead.contains('\n');
            if let Some(previous) = kept.last_mut().filter(|_| !starts_line) {
                previous.remark = item.remark;
            }
            vacant = Some((item.lead, starts_line || kept.is_empty()));
        }
        if let Some(vacant) = vacant {
            self.tail = fill(vacant, &self.tail);
            match kept.last_mut() {
                Some(last) if !ends_with_comma && last.comma == "," => last.comma.clear(),
                None if self.tail.trim().is_empty() => self.tail.clear(),
                _ => {}
            }
        }
        self.items = kept;
    }

    /// Replaces the value of the item with the same name, or else hands the item back.
    pub fn replace(&mut self, item: Item) -> Option<Item> {
        match item.name().and_then(|name| self.get_mut(name)) {
            Some(existing) => existing.value = item.value,
            None => return Some(item),
        }
        None
    }

    /// Sets or removes `name: value`.
    pub fn set_field(&mut self, name: &str, value: Option<Tree>) {
        match value {
            Some(value) => self.replace(Item::field(name, value)).into_iter().for_each(|item| self.push(item)),
            None => self.retain(|item| item.name() != Some(name)),
        }
    }

    /// Whether there is nothing between the brackets, not even a comment.
    pub fn is_blank(&self) -> bool {
        self.items.is_empty() && self.tail.trim().is_empty()
    }
}

/// Space and comments, without the line that their item stands on.
fn without_last_line(lead: &str) -> &str {
    match lead.rsplit_once('\n') {
        Some((before, _)) => before.strip_suffix('\r').unwrap_or(before),
        None => lead.trim_end(),
    }
}
