//! The graph's params.

use egui::{Button, Ui};
use gedae_document::{Setting, Value};
use gedae_primitives::ArgumentType;

use super::argument::{BUTTON_WIDTH, browse, labelled, result};
use super::{Field, Scene};
use crate::chooser::Purpose;
use crate::notation::{self, Words};
use crate::request::Requests;
use crate::session::Action;

pub fn show(ui: &mut Ui, scene: Scene, out: &mut Requests) {
    let comment: Vec<&str> =
        scene.document.text().lines().map_while(|line| line.strip_prefix("//")).map(str::trim).collect();
    let comment = comment.join(" ").replace('`', "");
    if let Some(first_sentence) = comment.split_inclusive(". ").next() {
        ui.weak(first_sentence).on_hover_text(&comment);
        ui.separator();
    }
    ui.heading("Params");
    if scene.document.params().is_empty() {
        ui.weak("A param is a value with a name. Any argument can use it, and gedae-run --set can override it.");
    }
    for (index, param) in scene.document.params().iter().enumerate() {
        ui.push_id(index, |ui| labelled(ui, &param.name, &param.name, |ui| row(ui, scene, param, out)));
    }
    ui.add_space(4.0);
    let Some(typed) = Field::new("New param", "").hint("add one: name = value").show(ui) else { return };
    let (name, value) = typed.split_once('=').unwrap_or((&typed, "0"));
    let value = notation::read(value, Words::Anything);
    out.extend((!name.trim().is_empty()).then(|| Action::SetParam { name: name.trim().into(), value: Some(value) }));
}

fn row(ui: &mut Ui, scene: Scene, param: &Setting, out: &mut Requests) {
    let set = |value: Option<Value>| Action::SetParam { name: param.name.to_string(), value };
    let is_output = path_use(scene, &param.name);
    ui.horizontal_top(|ui| {
        let is_plain_text = param.value.as_text().is_some() && param.value.expression().is_none();
        let words = match param.value.value {
            _ if is_plain_text => Words::Text,
            Value::Number(_) => Words::Expression,
            _ => Words::Anything,
        };
        let (label, text) = (format!("param {}", *param.name), notation::show(&param.value, scene.document, words));
        let width = ui.available_width() - BUTTON_WIDTH * if is_output.is_some() { 1.8 } else { 0.85 };
        let typed = Field::new(&label, &text).width(width).wraps(param.value.as_text().is_some()).show(ui);
        out.extend(typed.map(|typed| set(Some(notation::read(&typed, words)))));
        if let Some(is_output) = is_output {
            browse(ui, Purpose::Setting { box_name: None, name: param.name.to_string(), is_output }, out);
        }
        let remove = ui.add(Button::selectable(false, "×")).accessible_name(format!("Remove {}", *param.name));
        out.extend(remove.on_hover_text("Remove this param").clicked().then(|| set(None)));
    });
    let params = scene.findings.params(&scene.session.scope());
    result(ui, &param.value, params.and_then(|params| params.get(param.name.as_str())));
}

/// If some box uses the param as a path: whether it writes there.
fn path_use(scene: Scene, param: &str) -> Option<bool> {
    scene.document.boxes().iter().find_map(|entry| {
        let mut uses = entry.arguments.iter().filter(|setting| setting.value.mentions(param));
        uses.find_map(|setting| {
            let declared = scene.registry.get(&entry.kind)?.arguments.iter().find(|it| it.name == *setting.name)?;
            match declared.accepts {
                ArgumentType::InputPath | ArgumentType::InputPaths => Some(false),
                ArgumentType::OutputPath => Some(true),
                _ => None,
            }
        })
    })
}
