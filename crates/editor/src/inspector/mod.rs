//! The inspector: the selected box's arguments, made from its declaration, or else the graph's params.

mod argument;
mod field;
mod params;

use egui::{RichText, ScrollArea, TextStyle, Ui};
pub use field::Field;
use gedae_document::{BoxEntry, Diagnostic, Document};
use gedae_engine::text;
use gedae_primitives::{Argument, ArgumentType, Omitted, Registry};

use crate::check::Findings;
use crate::command::Command;
use crate::diagram::{Diagram, Jack};
use crate::request::Requests;
use crate::selection::Selection;
use crate::session::{Action, SUBGRAPH, Session};

/// What a panel draws from.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub session: &'a Session,
    pub document: &'a Document,
    pub diagram: &'a Diagram,
    pub selection: &'a Selection,
    pub findings: &'a Findings,
    pub registry: &'a Registry,
}

/// A field that is to take the keyboard.
#[derive(Clone, PartialEq)]
pub enum Focus {
    Name,
    Argument(&'static str),
}

pub fn show(ui: &mut Ui, scene: Scene, focus: Option<Focus>, out: &mut Requests) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let only = scene.selection.only(scene.diagram);
        match (only, scene.selection.wire, scene.selection.boxes.len()) {
            (Some(node), ..) => {
                let Some(entry) = scene.document.find_box(&scene.diagram.nodes[node].name) else { return };
                ui.push_id(entry.name.as_str(), |ui| one_box(ui, scene, node, entry, focus, out));
            }
            (_, Some(wire), _) => one_wire(ui, scene, wire, out),
            (_, _, 0) => params::show(ui, scene, out),
            (_, _, count) => {
                ui.heading(format!("{count} boxes"));
                buttons(
                    ui,
                    &[("Group", Command::Group), ("Duplicate", Command::Duplicate), ("Delete", Command::Delete)],
                    out,
                );
            }
        }
    });
}

fn buttons(ui: &mut Ui, commands: &[(&str, Command)], out: &mut Requests) {
    ui.horizontal_wrapped(|ui| {
        for &(label, command) in commands {
            out.extend(ui.button(label).on_hover_text(command.keys(ui.ctx())).clicked().then_some(command));
        }
    });
}

fn section(ui: &mut Ui, title: &str) {
    ui.add_space(6.0);
    ui.separator();
    ui.label(RichText::new(title).weak().small());
}

fn problem(ui: &mut Ui, diagnostic: &Diagnostic) {
    let colour = if diagnostic.is_error() { ui.visuals().error_fg_color } else { ui.visuals().warn_fg_color };
    ui.colored_label(colour, &diagnostic.message);
    diagnostic.help.as_ref().map(|help| ui.weak(help));
}

fn one_box(ui: &mut Ui, scene: Scene, node: usize, entry: &BoxEntry, focus: Option<Focus>, out: &mut Requests) {
    let name = Field::new("Box name", &entry.name).style(TextStyle::Heading).takes_focus(focus == Some(Focus::Name));
    out.extend(name.show(ui).map(|new| Action::Rename { old: entry.name.to_string(), new: new.trim().into() }));
    let kind = scene.registry.get(&entry.kind);
    ui.label(RichText::new(entry.kind.as_str()).monospace());
    kind.map(|kind| ui.weak(kind.help.replace('`', "")));
    let full_name = format!("{}{}", scene.session.scope(), *entry.name);

    if *entry.kind == SUBGRAPH {
        buttons(ui, &[("Enter", Command::Enter), ("Ungroup", Command::Ungroup)], out);
    }

    let declared = kind.map_or(&[][..], |kind| &kind.arguments);
    let values = scene.findings.info(&full_name).map_or(&[][..], |info| &info.arguments);
    let mut row = |ui: &mut Ui, name: &str, declaration: Option<&Argument>| {
        let evaluated = values.iter().find(|(other, _)| other == name).map(|(_, value)| value);
        let takes_focus = matches!(focus, Some(Focus::Argument(wanted)) if wanted == name);
        argument::Row { document: scene.document, entry, name, declaration, evaluated, takes_focus }.show(ui, out);
    };
    if !declared.is_empty() || !entry.arguments.is_empty() {
        section(ui, "ARGUMENTS");
    }
    declared.iter().for_each(|argument| row(ui, argument.name, Some(argument)));
    // A subgraph's params are arguments of the box that uses it.
    let mut others: Vec<&str> = entry.arguments.iter().map(|setting| setting.name.as_str()).collect();
    let inner = scene.findings.params(&format!("{full_name}/"));
    others.extend(inner.into_iter().flat_map(|params| params.keys()).map(String::as_str));
    for (index, name) in others.iter().enumerate() {
        if !others[..index].contains(name) && declared.iter().all(|argument| argument.name != *name) {
            row(ui, name, None);
        }
    }
    // Below the fields, which must not move as problems come and go.
    let problems: Vec<_> = scene.findings.problems_of(&full_name).take(8).collect();
    if !problems.is_empty() {
        section(ui, "PROBLEMS");
    }
    problems.into_iter().for_each(|diagnostic| problem(ui, diagnostic));
    jacks(ui, scene, node);
}

/// The first argument that a new box cannot do without, if that is typed rather than chosen.
pub fn first_needed(arguments: &[Argument]) -> Option<Focus> {
    let is_typed = |argument: &&Argument| !matches!(argument.accepts, ArgumentType::Bool | ArgumentType::Choice(_));
    arguments
        .iter()
        .filter(is_typed)
        .find(|argument| argument.omitted == Omitted::Refused)
        .map(|it| Focus::Argument(it.name))
}

fn fact(ui: &mut Ui, name: &str, help: &str, text: String) {
    argument::labelled(ui, name, help, |ui| {
        ui.add_space(4.0);
        ui.label(text);
    });
}

fn jacks(ui: &mut Ui, scene: Scene, index: usize) {
    let (diagram, node) = (scene.diagram, &scene.diagram.nodes[index]);
    let stream = |jack| scene.findings.stream(&scene.session.scope(), diagram.output_pin(jack));
    section(ui, "WIRES");
    let kind = scene.registry.get(&node.kind);
    for (port, name) in node.inputs.iter().enumerate() {
        let feed = diagram.wires.iter().find(|wire| wire.to == Jack { node: index, port }).map(|wire| wire.from);
        let text = feed.map_or("not wired".into(), |from| {
            stream(from).map_or_else(|| format!("from {}", diagram.output_pin(from)), |stream| stream.to_string())
        });
        let help = kind.and_then(|kind| kind.ports.iter().find(|declared| declared.name == *name));
        fact(ui, name, help.map_or("", |port| port.help), text);
    }
    for (port, name) in node.outputs.iter().enumerate() {
        let text = stream(Jack { node: index, port }).map_or("unknown".into(), |it| scene.findings.describe(it));
        fact(ui, if name.is_empty() { "output" } else { name }, "", text);
    }
}

fn one_wire(ui: &mut Ui, scene: Scene, wire: usize, out: &mut Requests) {
    let (diagram, wire) = (scene.diagram, &scene.diagram.wires[wire]);
    ui.heading(format!("{} to {}", diagram.output_pin(wire.from), diagram.input_pin(wire.to)));
    match scene.findings.stream(&scene.session.scope(), diagram.output_pin(wire.from)) {
        Some(stream) => {
            ui.label(scene.findings.describe(stream));
            let bytes = stream.extents().iter().product::<usize>() * if stream.complex { 8 } else { 4 };
            ui.weak(format!("{} a token", text::bytes(bytes as u64)));
        }
        None => _ = ui.weak("Its type is unknown until the problems before it are mended."),
    }
    buttons(ui, &[("Insert a box", Command::Add), ("Delete", Command::Delete)], out);
}
