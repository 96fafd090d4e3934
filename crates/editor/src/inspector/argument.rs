//! One argument, in the widget that fits its type.

use egui::{Align, ComboBox, Label, Layout, RichText, Ui, vec2};
use gedae_document::{BoxEntry, Document, Value};
use gedae_primitives::{Argument, ArgumentType, Omitted};

use super::Field;
use crate::chooser::Purpose;
use crate::notation::{self, Words};
use crate::request::{Request, Requests};
use crate::session::Action;

const LABEL_WIDTH: f32 = 76.0;
/// Room for a small button after a field. With too little, a row would widen its panel in every frame.
pub const BUTTON_WIDTH: f32 = 35.0;

/// A name on the left, and its widgets on the right.
pub fn labelled(ui: &mut Ui, name: &str, help: &str, widgets: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, 22.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(LABEL_WIDTH);
            let label = ui.add(Label::new(RichText::new(name).weak()).truncate());
            if !help.is_empty() {
                label.on_hover_text(help.replace('`', ""));
            }
        });
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 1.0);
            widgets(ui);
        });
    });
}

/// What an expression comes to, under its field.
pub fn result(ui: &mut Ui, written: &Value, evaluated: Option<&gedae_primitives::Value>) {
    fn has_expression(value: &Value) -> bool {
        matches!(value, Value::List(items) if items.iter().any(has_expression)) || value.expression().is_some()
    }
    if let Some(evaluated) = evaluated.filter(|_| has_expression(written)) {
        ui.add(
            Label::new(RichText::new(format!(" = {evaluated}")).small().color(ui.visuals().hyperlink_color)).truncate(),
        );
    }
}

pub fn browse(ui: &mut Ui, purpose: Purpose, out: &mut Requests) {
    let clicked = ui.button("…").accessible_name("Browse").on_hover_text("Choose a file").clicked();
    out.extend(clicked.then_some(Request::Choose(purpose)));
}

pub struct Row<'a> {
    pub document: &'a Document,
    pub entry: &'a BoxEntry,
    pub name: &'a str,
    /// `None` for an argument that the kind does not declare.
    pub declaration: Option<&'a Argument>,
    pub evaluated: Option<&'a gedae_primitives::Value>,
    pub takes_focus: bool,
}

impl Row<'_> {
    pub fn show(&self, ui: &mut Ui, out: &mut Requests) {
        let written = self.entry.argument(self.name).map(|value| &value.value);
        let help = self.declaration.map(|it| format!("{} Takes {}.", it.help, it.accepts)).unwrap_or_default();
        let is_expression = written.is_some_and(|value| value.expression().is_some());
        labelled(ui, self.name, &help, |ui| {
            let change = match self.declaration.map(|declaration| declaration.accepts) {
                Some(ArgumentType::Choice(choices)) if !is_expression => self.choice(ui, written, choices),
                Some(ArgumentType::Bool) if !is_expression => self.flag(ui, written),
                Some(accepts @ (ArgumentType::InputPath | ArgumentType::InputPaths | ArgumentType::OutputPath)) => {
                    ui.horizontal(|ui| {
                        let change = self.text(ui, ui.available_width() - BUTTON_WIDTH);
                        // A path that is a param is chosen for the param, so that `--set` keeps working.
                        let param = written.and_then(Value::expression).map(str::trim);
                        let param =
                            param.filter(|&name| self.document.params().iter().any(|param| *param.name == name));
                        let box_name = param.is_none().then(|| self.entry.name.to_string());
                        let (name, is_output) =
                            (param.unwrap_or(self.name).into(), accepts == ArgumentType::OutputPath);
                        browse(ui, Purpose::Setting { box_name, name, is_output }, out);
                        change
                    })
                    .inner
                }
                _ => self.text(ui, f32::INFINITY),
            };
            written.inspect(|written| result(ui, written, self.evaluated));
            let (box_name, argument) = (self.entry.name.to_string(), self.name.into());
            out.extend(change.map(|value| Action::SetArgument { box_name, argument, value }));
        });
    }

    fn shown(&self, words: Words) -> Option<String> {
        Some(notation::show(self.entry.argument(self.name)?, self.document, words))
    }

    fn omitted(&self) -> String {
        match self.declaration.map(|declaration| &declaration.omitted) {
            Some(Omitted::Default(gedae_primitives::Value::Text { text, .. })) => text.clone(),
            Some(Omitted::Default(value)) => value.to_string(),
            Some(Omitted::Refused) => "required".into(),
            Some(Omitted::Allowed) | None => "optional".into(),
        }
    }

    /// Each widget gives a change: a new value, or none for the default.
    fn text(&self, ui: &mut Ui, width: f32) -> Option<Option<Value>> {
        use ArgumentType::*;
        let accepts = self.declaration.map(|declaration| declaration.accepts);
        let words = match accepts {
            Some(Text | Choice(_) | InputPath | InputPaths | OutputPath) => Words::Text,
            Some(Integers) => Words::ExpressionList,
            Some(_) => Words::Expression,
            None => Words::Anything,
        };
        let (text, hint) = (self.shown(words).unwrap_or_default(), self.omitted());
        let label = format!("argument {}", self.name);
        let field = Field::new(&label, &text)
            .hint(&hint)
            .width(width)
            .wraps(matches!(accepts, Some(Formula | InputPath | InputPaths | OutputPath)));
        let typed = field.takes_focus(self.takes_focus).show(ui)?;
        Some((!typed.trim().is_empty()).then(|| notation::read(&typed, words)))
    }

    fn choice(&self, ui: &mut Ui, written: Option<&Value>, choices: &[&str]) -> Option<Option<Value>> {
        let current = self.shown(Words::Text).unwrap_or_else(|| self.omitted());
        let mut change = None;
        let list = ComboBox::from_id_salt(self.name).width(ui.available_width()).selected_text(&current);
        let list = list.show_ui(ui, |ui| {
            for &choice in choices {
                if ui.selectable_label(choice == current, choice).clicked() {
                    change = Some(Some(choice.into()));
                }
            }
            if written.is_some() && ui.selectable_label(false, RichText::new("leave out").weak()).clicked() {
                change = Some(None);
            }
        });
        list.response.accessible_name(format!("argument {}", self.name));
        change
    }

    fn flag(&self, ui: &mut Ui, written: Option<&Value>) -> Option<Option<Value>> {
        let mut flag = written.map_or_else(|| self.omitted() == "true", |value| *value == Value::Bool(true));
        let changed = ui.checkbox(&mut flag, "").accessible_name(format!("argument {}", self.name)).changed();
        changed.then(|| (flag.to_string() != self.omitted()).then_some(flag.into()))
    }
}
