//! The rest of the menu bar: where the user is, and the controls of a run.

use egui::{Align, Button, ComboBox, Layout, ProgressBar, RichText, Ui};

use super::Workspace;
use crate::check::Machine;
use crate::chooser::Purpose;
use crate::command::Command;
use crate::notation::file_name;
use crate::request::{Request, Requests};
use crate::theme;

impl Workspace {
    pub fn toolbar(&mut self, ui: &mut Ui, out: &mut Requests) {
        ui.separator();
        let is_text = self.text.is_some() || self.session.document().is_err();
        ui.spacing_mut().button_padding.x = 8.0;
        for (label, is_current) in [("Canvas", !is_text), ("Text", is_text)] {
            out.extend(
                (ui.selectable_label(is_current, label).clicked() && !is_current).then_some(Command::ToggleText),
            );
        }
        ui.separator();
        self.breadcrumbs(ui, out);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let colours = theme::colours(ui);
            let (label, command, colour) = match self.runner.is_running() {
                true => ("Stop", Command::Stop, colours.error),
                false => ("Run", Command::Run, colours.accent),
            };
            let button =
                Button::new(label).fill(colours.panel.lerp_to_gamma(colour, 0.4)).min_size(egui::vec2(64.0, 22.0));
            out.extend(ui.add(button).on_hover_text(command.keys(ui.ctx())).clicked().then_some(command));
            self.target_picker(ui, out);
            if let Some((fraction, text)) = self.runner.progress() {
                fraction.map(|fraction| {
                    ui.add(ProgressBar::new(fraction).desired_width(110.0).desired_height(6.0).fill(colours.accent))
                });
                ui.add(egui::Label::new(text).truncate());
            }
        });
    }

    fn breadcrumbs(&self, ui: &mut Ui, out: &mut Requests) {
        let name = file_name(self.session.path());
        let depth = self.session.trail().len();
        for (index, crumb) in std::iter::once(name.as_str()).chain(self.session.trail()).enumerate() {
            if index == depth {
                ui.label(crumb).on_hover_text(self.session.folder().display().to_string());
            } else {
                out.extend(ui.link(crumb).clicked().then_some(Request::LeaveTo(index)));
                ui.weak("›");
            }
        }
        if self.is_unsaved {
            ui.label(RichText::new("unsaved").small().weak());
        }
    }

    fn target_picker(&self, ui: &mut Ui, out: &mut Requests) {
        let list = ComboBox::from_id_salt("target").width(90.0).selected_text(format!("for {}", self.machine.name()));
        let list = list.show_ui(ui, |ui| {
            for machine in Machine::built_in() {
                let is_chosen = ui.selectable_label(machine == self.machine, machine.name()).clicked();
                out.extend(is_chosen.then_some(Request::SetTarget(machine)));
            }
            out.extend(
                ui.selectable_label(false, "From a file…").clicked().then_some(Request::Choose(Purpose::Target)),
            );
        });
        list.response
            .accessible_name("Target")
            .on_hover_text("The machine to plan for. Times for any but the host are modelled.");
    }
}
