//! Resolves each wire to the box that it leaves and the input that it feeds, through subgraphs' ports.

use std::collections::HashMap;

use gedae_document::{End, Span, Spanned, list_names};
use gedae_primitives::ir::BoxId;

use super::flat::{Feed, Flat, Role};
use crate::Diagnostics;

pub(super) fn connect(flat: &mut Flat, diagnostics: &mut Diagnostics) {
    let mut feeds: Vec<Vec<Feed>> = flat.ids().map(|_| Vec::new()).collect();
    let mut resolver = Resolver { flat, diagnostics, reported: None };
    let mut first_wires: HashMap<(BoxId, &str), &End> = HashMap::new();
    let mut doubtful = Vec::new();
    for (index, scope) in flat.scopes.iter().enumerate() {
        for link in scope.document.links() {
            let from = resolver.find(index, &link.from.box_name).and_then(|id| resolver.output(id, &link.from));
            let Some(named) = resolver.find(index, &link.to.box_name) else { continue };
            let Some((to, port)) = resolver.input(named, &link.to) else {
                doubtful.push(named);
                continue;
            };
            let span = link.to.span();
            match first_wires.get(&(to, port)) {
                None => {
                    first_wires.insert((to, port), &link.from);
                    feeds[to.0].push(Feed { port: port.into(), from, span });
                }
                Some(first) => resolver.report_second_wire(named, port, first, &link.from, span),
            }
        }
    }
    for (flat_box, feeds) in flat.boxes.iter_mut().zip(feeds) {
        flat_box.feeds = feeds;
    }
    for id in flat.ids() {
        if let Role::Subgraph { scope } = flat.boxes[id.0].role
            && !doubtful.contains(&id)
        {
            for (port, _) in flat.ports(scope, false).filter(|(_, input)| flat.boxes[input.0].feeds.is_empty()) {
                let error = flat.error_at_name(id, format!("nothing is wired to the input `{port}`"));
                diagnostics.push(error.with_help(format!("add a wire to `{}.{port}`", *flat.entry(id).name)));
            }
        }
    }
}

struct Resolver<'a, 'r> {
    flat: &'a Flat<'r>,
    diagnostics: &'a mut Diagnostics,
    /// The last unknown name: one in the middle of a chain ends one link and starts the next.
    reported: Option<(usize, Span)>,
}

impl<'a> Resolver<'a, '_> {
    fn find(&mut self, index: usize, name: &Spanned<String>) -> Option<BoxId> {
        let scope = &self.flat.scopes[index];
        let id = self.flat.by_name.get(&format!("{}{}", scope.prefix, name.value)).copied();
        let id = id.filter(|id| self.flat.boxes[id.0].scope == index);
        let here = Some((index, name.span));
        if id.is_none()
            && !scope.malformed.contains(name.as_str())
            && std::mem::replace(&mut self.reported, here) != here
        {
            let mut error = scope.document.error(name.span, format!("there is no box named `{}`", name.value));
            error.box_name = scope.prefix.strip_suffix('/').map(String::from);
            let names = scope.document.boxes().iter().map(|entry| entry.name.as_str());
            self.diagnostics.push_misspelt(error.with_help("add it to `boxes`"), name, names);
        }
        id
    }

    fn refuse<T>(&mut self, id: BoxId, end: &End, message: String, help: impl Into<String>) -> Option<T> {
        self.diagnostics.push(self.flat.error(id, end.span(), message).with_help(help));
        None
    }

    fn output(&mut self, id: BoxId, end: &End) -> Option<BoxId> {
        let kind = self.flat.entry(id).kind.as_str();
        match (self.flat.boxes[id.0].role, end.port_name()) {
            (Role::Subgraph { scope }, _) => self.subgraph_port(id, scope, end, true),
            (Role::Unknown, _) => None,
            (role, _) if role.is_sink() => {
                self.refuse(id, end, format!("`{kind}` has no output"), "start the wire at the box that feeds it")
            }
            (_, Some(port)) => {
                let help = format!("it has one output, so write just `{}`", *end.box_name);
                self.refuse(id, end, format!("`{kind}` has no output `{port}`"), help)
            }
            (_, None) => Some(id),
        }
    }

    fn input<'e>(&mut self, id: BoxId, end: &'e End) -> Option<(BoxId, &'e str)> {
        match (self.flat.boxes[id.0].role, end.port_name().unwrap_or("x")) {
            (Role::Subgraph { scope }, _) => Some((self.subgraph_port(id, scope, end, false)?, "x")),
            (Role::Input, _) => {
                let help = "it is fed by the graph that uses this one, so wires only leave it";
                self.refuse(id, end, "`input` has no inputs".into(), help)
            }
            (Role::Output, port) if port != "x" => {
                self.refuse::<()>(id, end, format!("`output` has no input `{port}`"), "its input is `x`");
                Some((id, "x"))
            }
            (_, port) => Some((id, port)),
        }
    }

    fn subgraph_port(&mut self, id: BoxId, scope: usize, end: &End, outputs: bool) -> Option<BoxId> {
        let ports: Vec<_> = self.flat.ports(scope, outputs).collect();
        let named = |name: &str| ports.iter().find(|(port, _)| *port == name).map(|&(_, id)| id);
        let found = match (end.port_name(), &ports[..]) {
            (Some(name), _) => named(name),
            (None, [(_, only)]) => Some(*only),
            (None, _) => named("x").filter(|_| !outputs),
        };
        if found.is_none() {
            let noun = if outputs { "output" } else { "input" };
            let names = || ports.iter().map(|&(name, _)| name);
            let listed = format!("its {noun}s are {}", list_names(names()));
            let (message, help) = match (end.port_name(), ports.first()) {
                (_, None) => (format!("this subgraph has no {noun}s"), format!("add an `{noun}()` box to its file")),
                (Some(name), _) => (format!("this subgraph has no {noun} `{name}`"), listed),
                (None, Some((first, _))) => (
                    format!("this subgraph has {} {noun}s, and the wire names none", ports.len()),
                    format!("write `{}.{first}`; {listed}", *end.box_name),
                ),
            };
            let error = self.flat.error(id, end.span(), message).with_help(help);
            self.diagnostics.push_misspelt(error, end.port_name().unwrap_or_default(), names());
        }
        found
    }

    fn report_second_wire(&mut self, id: BoxId, port: &str, first: &End, second: &End, span: Span) {
        // Chains may share a stretch.
        if (&*first.box_name, first.port_name()) == (&*second.box_name, second.port_name()) {
            return;
        }
        let role = self.flat.boxes[id.0].role;
        let input =
            if matches!(role, Role::Subgraph { .. }) { "this input".into() } else { format!("the input `{port}`") };
        let help = match role {
            Role::Primitive(kind) if let Some(other) = kind.ports.iter().find(|other| other.name != port) => {
                format!("for its other input, write `{}.{}`", *self.flat.entry(id).name, other.name)
            }
            _ => "an input takes one wire; join two with `add` or `concat`".into(),
        };
        let message = format!("{input} is already fed by `{}`", *first.box_name);
        self.diagnostics.push(self.flat.error(id, span, message).with_help(help));
    }
}
