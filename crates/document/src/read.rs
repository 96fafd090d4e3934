//! From the syntax tree to a graph's contents, noting each mistake of form on the way.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::document::Contents;
use crate::syntax::{Bracket, Form, Group, Node};
use crate::wire::{self, Stop};
use crate::{
    BoxEntry, Diagnostic, End, Link, MapEntry, Partition, Placement, Setting, Source, Span, Spanned, StripEntry,
    VERSION, Value,
};

/// A graph's fields, in their customary order.
pub(crate) const FIELDS: [&str; 8] = ["version", "params", "boxes", "wires", "partitions", "map", "strips", "layout"];

type Name = Spanned<String>;

pub(crate) fn contents(source: &Arc<Source>, root: &Node) -> Result<Contents, Diagnostic> {
    let is_graph = |group: &&Group| group.name.as_ref().is_none_or(|name| name.value == "Graph");
    let Some(graph) = root.group(Bracket::Round).filter(is_graph) else {
        let start = Span::new(root.span.start, source.text().ceil_char_boundary(root.span.start + 1));
        let error = Diagnostic::error("this is not a graph").at(source, start);
        return Err(error.with_help("a graph file starts with `Graph(`"));
    };
    let mut reader = Reader { source, problems: Vec::new() };
    let mut contents = Contents::default();
    let mut wires = Vec::new();
    for (field, node) in reader.entries(graph, "field") {
        match field.as_str() {
            "version" => reader.check_version(node)?,
            "params" => contents.params.extend(reader.table(node, "param", Reader::setting)),
            "boxes" => contents.boxes.extend(reader.table(node, "box", Reader::box_entry)),
            "wires" => wires.extend(reader.strings(node, "wires", r#"["a -> b"]"#).unwrap_or_default()),
            "partitions" => contents.partitions.extend(reader.table(node, "partition", Reader::partition)),
            "map" => contents.map.extend(reader.table(node, "map entry", Reader::map_entry)),
            "strips" => contents.strips.extend(reader.table(node, "strip entry", Reader::strip_entry)),
            "layout" => contents.layout.extend(reader.table(node, "position", Reader::placement)),
            _ => reader.unknown_field(field, &FIELDS),
        }
    }
    let names: HashSet<&str> = contents.boxes.iter().map(|entry| entry.name.as_str()).collect();
    contents.links = wires.iter().flat_map(|chain| reader.links(chain, &names)).collect();
    reader.problems.sort_by_key(|problem| problem.span);
    Ok(Contents { problems: reader.problems, ..contents })
}

pub(crate) fn value(source: &Arc<Source>, node: &Node) -> Result<Value, Diagnostic> {
    let mut reader = Reader { source, problems: Vec::new() };
    reader.value(node).ok_or_else(|| reader.problems.swap_remove(0))
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    problems: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn report(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.problems.push(Diagnostic::error(message).at(self.source, span).with_help(help));
    }

    /// Passes `found` on, and reports its absence.
    fn expect<T>(&mut self, found: Option<T>, node: &Node, what: &str, example: &str) -> Option<Spanned<T>> {
        if found.is_none() {
            self.report(node.span, format!("expected {what}"), format!("for example `{example}`"));
        }
        found.map(|value| Spanned { value, span: node.span })
    }

    fn unknown_field(&mut self, field: &Name, known: &[&str]) {
        let error = Diagnostic::error(format!("unknown field `{}`", field.value)).at(self.source, field.span);
        let error = error.with_help(format!("the fields are {}", known.join(", ")));
        self.problems.push(error.suggesting(field, known.iter().copied()));
    }

    fn entries<'n>(&mut self, group: &'n Group, noun: &str) -> Vec<(&'n Name, &'n Node)> {
        let mut first_uses = HashMap::new();
        let mut entries = Vec::new();
        for item in &group.items {
            let Some(key) = &item.key else {
                self.report(item.node.span, format!("this {noun} has no name"), "write `name: value`");
                continue;
            };
            let first = *first_uses.entry(key.as_str()).or_insert(key.span);
            if first != key.span {
                let (line, _) = self.source.line_column(first.start);
                let help = format!("the first is on line {line}; rename or remove one of them");
                self.report(key.span, format!("there is already a {noun} named `{}`", key.value), help);
            }
            entries.push((key, &item.node));
        }
        entries
    }

    fn table<T>(&mut self, node: &Node, noun: &str, read: fn(&mut Self, &Name, &Node) -> Option<T>) -> Vec<T> {
        let group = self.expect(node.group(Bracket::Curly), node, "a table in `{ }`", r#"{ "name": … }"#);
        let entries = group.map(|group| self.entries(group.value, noun)).unwrap_or_default();
        entries.into_iter().filter_map(|(name, node)| read(self, name, node)).collect()
    }

    fn check_version(&mut self, node: &Node) -> Result<(), Diagnostic> {
        let Some(version) = self.count(node).filter(|version| version.value > VERSION as usize) else { return Ok(()) };
        let message = format!("this file is version {}, and this program reads up to {VERSION}", *version);
        Err(Diagnostic::error(message).at(self.source, node.span).with_help("install a newer gedae"))
    }

    fn value(&mut self, node: &Node) -> Option<Value> {
        let written = &self.source.text()[node.span.range()];
        let help = match &node.form {
            Form::Scalar(value) => return Some(value.clone()),
            Form::Group(list) if list.bracket == Bracket::Square => {
                let items: Vec<_> = list.items.iter().map(|item| self.value(&item.node)).collect();
                return items.into_iter().collect::<Option<_>>().map(Value::List);
            }
            Form::Word => format!(r#"write "{written}" for text, or "={written}" for a param"#),
            Form::Group(_) => "a list goes in `[ ]`".into(),
            Form::Other => "text goes in double quotes".into(),
        };
        self.report(node.span, "expected a number, a bool, a string or a list", help);
        None
    }

    fn string(&mut self, node: &Node, example: &str) -> Option<Name> {
        let text = scalar(node).and_then(Value::as_text).map(str::to_owned);
        self.expect(text, node, "a string", example)
    }

    fn strings(&mut self, node: &Node, plural: &str, example: &str) -> Option<Vec<Name>> {
        let list = self.expect(node.group(Bracket::Square), node, &format!("a list of {plural}"), example)?;
        Some(list.items.iter().filter_map(|item| self.string(&item.node, example)).collect())
    }

    fn count(&mut self, node: &Node) -> Option<Spanned<usize>> {
        self.expect(number(node).and_then(count), node, "a whole number of at least 1", "1")
    }

    fn setting(&mut self, name: &Name, node: &Node) -> Option<Setting> {
        Some(Setting { name: name.clone(), value: Spanned { value: self.value(node)?, span: node.span } })
    }

    fn box_entry(&mut self, name: &Name, node: &Node) -> Option<BoxEntry> {
        let earlier_problems = self.problems.len();
        if let Err(reason) = wire::check_box_name(name) {
            self.report(name.span, reason, "rename the box");
        }
        let call = node.group(Bracket::Round).and_then(|call| Some((call.name.clone()?, call)));
        let entry = self.expect(call, node, "a kind of box and its arguments", "fft()").map(|call| {
            let (kind, call) = call.value;
            let arguments = self.entries(call, "setting");
            let arguments = arguments.into_iter().filter_map(|(name, node)| self.setting(name, node)).collect();
            BoxEntry { name: name.clone(), kind, arguments, span: Span::new(name.span.start, node.span.end) }
        });
        for problem in &mut self.problems[earlier_problems..] {
            problem.box_name = Some(name.value.clone());
        }
        entry
    }

    fn links(&mut self, chain: &Name, boxes: &HashSet<&str>) -> Vec<Link> {
        let stops = wire::stops(chain, |name| boxes.contains(name));
        let is_blank = |stop: &Stop| stop.box_name.is_empty() || stop.port.as_ref().is_some_and(|port| port.is_empty());
        if stops.len() < 2 || stops.iter().any(is_blank) {
            self.report(chain.span, "a wire needs a box at each end of each `->`", r#"for example "a -> b -> c.y""#);
            return Vec::new();
        }
        // One look-up for the whole chain, since each costs the chain's length.
        let whole = self.source.span_in_string(chain.span, 0..chain.len());
        let name = |part: &std::ops::Range<usize>| Spanned {
            value: chain[part.clone()].to_owned(),
            span: if whole == chain.span { whole } else { Span::new(whole.start + part.start, whole.start + part.end) },
        };
        let end = |stop: &Stop, has_port: bool| End {
            box_name: name(&stop.box_name),
            port: stop.port.as_ref().filter(|_| has_port).map(name),
        };
        let link = |(index, [from, to]): (usize, &[Stop; 2])| Link { from: end(from, index == 0), to: end(to, true) };
        stops.array_windows().enumerate().map(link).collect()
    }

    fn partition(&mut self, name: &Name, node: &Node) -> Option<Partition> {
        Some(Partition { name: name.clone(), boxes: self.strings(node, "boxes", r#"["taper", "range"]"#)? })
    }

    fn map_entry(&mut self, name: &Name, node: &Node) -> Option<MapEntry> {
        Some(MapEntry { partition: name.clone(), spes: self.string(node, r#""0-3,6""#)? })
    }

    fn strip_entry(&mut self, name: &Name, node: &Node) -> Option<StripEntry> {
        let group = self.expect(node.group(Bracket::Round), node, "strip settings", "(rows: 4, buffers: 3)")?;
        let mut entry = StripEntry { partition: name.clone(), rows: None, buffers: None, tile: None };
        for (field, node) in self.entries(group.value, "field") {
            match field.as_str() {
                "rows" => entry.rows = self.count(node),
                "buffers" => entry.buffers = self.count(node),
                "tile" => {
                    let tile = pair(node).and_then(|[rows, columns]| Some([count(rows)?, count(columns)?]));
                    entry.tile = self.expect(tile, node, "two whole numbers of at least 1", "[32, 32]");
                }
                _ => self.unknown_field(field, &["rows", "buffers", "tile"]),
            }
        }
        Some(entry)
    }

    fn placement(&mut self, name: &Name, node: &Node) -> Option<Placement> {
        let position = pair(node).map(|pair| pair.map(|x| x as f32)).filter(|pair| pair.iter().all(|x| x.is_finite()));
        Some(Placement { box_name: name.clone(), position: *self.expect(position, node, "a position", "(40, 80)")? })
    }
}

fn scalar(node: &Node) -> Option<&Value> {
    match &node.form {
        Form::Scalar(value) => Some(value),
        _ => None,
    }
}

fn number(node: &Node) -> Option<f64> {
    scalar(node)?.as_number()
}

fn count(number: f64) -> Option<usize> {
    (number >= 1.0 && number.fract() == 0.0).then_some(number as usize)
}

fn pair(node: &Node) -> Option<[f64; 2]> {
    match &node.group(Bracket::Round).or(node.group(Bracket::Square))?.items[..] {
        [first, second] => Some([number(&first.node)?, number(&second.node)?]),
        _ => None,
    }
}
