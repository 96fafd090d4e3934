//! The dock at the bottom of the window, and its list of problems.

use egui::text::LayoutJob;
use egui::{
    Align, Button, CentralPanel, Frame, Label, Layout, Panel, RichText, ScrollArea, TextFormat, TextStyle, Ui, vec2,
};
use gedae_document::Diagnostic;

use super::Workspace;
use crate::request::{Request, Requests};
use crate::tables;
use crate::theme;
use crate::trace::TraceView;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    Problems,
    Data,
    Tables,
    Trace,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Size {
    #[default]
    Closed,
    Docked,
    Full,
}

#[derive(Default)]
pub struct Dock {
    tab: Tab,
    size: Size,
    trace: TraceView,
}

impl Dock {
    pub fn open(&mut self, tab: Tab) {
        self.tab = tab;
        if self.size == Size::Closed {
            self.size = Size::Docked;
        }
    }

    pub fn toggle(&mut self) {
        self.size = if self.is_open() { Size::Closed } else { Size::Docked };
    }

    /// Lets the canvas be seen.
    pub fn shrink(&mut self) {
        if self.fills_window() {
            self.size = Size::Docked;
        }
    }

    pub fn is_open(&self) -> bool {
        self.size != Size::Closed
    }

    pub fn fills_window(&self) -> bool {
        self.size == Size::Full
    }

    pub fn shows(&self, tab: Tab) -> bool {
        self.is_open() && self.tab == tab
    }
}

impl Workspace {
    pub(super) fn open_tab(&mut self, tab: Tab) {
        self.dock.open(tab);
        self.marks = None;
    }

    pub(super) fn show_dock(&mut self, ui: &mut Ui, out: &mut Requests) {
        let frame = Frame::side_top_panel(ui.style()).inner_margin(vec2(10.0, 4.0));
        let height = ui.available_height();
        Panel::bottom("tabs").frame(frame).show(ui, |ui| ui.horizontal(|ui| self.tabs(ui, out)));
        let frame = frame.inner_margin(vec2(10.0, 8.0));
        match self.dock.size {
            Size::Closed => {}
            Size::Docked => {
                // A list of problems needs less room than a plot, so each remembers its own height.
                let is_list = self.dock.tab == Tab::Problems;
                let panel = Panel::bottom(("dock", is_list))
                    .frame(frame)
                    .resizable(true)
                    .size_range(90.0..=(height - 160.0).max(90.0));
                panel
                    .default_size(height * if is_list { 0.2 } else { 0.44 })
                    .show(ui, |ui| self.dock_contents(ui, out));
            }
            Size::Full => _ = CentralPanel::default().frame(frame).show(ui, |ui| self.dock_contents(ui, out)),
        }
    }

    fn tabs(&mut self, ui: &mut Ui, out: &mut Requests) {
        let colours = theme::colours(ui);
        let problems = match (self.problems().count(), self.problems().any(Diagnostic::is_error)) {
            (0, _) => RichText::new("Problems"),
            (count, is_bad) => {
                RichText::new(format!("Problems ({count})")).color(if is_bad { colours.error } else { colours.warning })
            }
        };
        for (tab, label) in [
            (Tab::Problems, problems),
            (Tab::Data, "Data".into()),
            (Tab::Tables, "Tables".into()),
            (Tab::Trace, "Trace".into()),
        ] {
            if ui.selectable_label(self.dock.shows(tab), label).clicked() {
                if self.dock.shows(tab) {
                    self.dock.toggle()
                } else {
                    self.dock.open(tab)
                }
                self.marks = None;
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if self.dock.is_open() {
                let (label, size) =
                    if self.dock.fills_window() { ("Shrink", Size::Docked) } else { ("Enlarge", Size::Full) };
                if ui.add(Button::selectable(false, label)).clicked() {
                    self.dock.size = size;
                }
            }
            let first_error = self.problems().find(|problem| problem.is_error());
            match (first_error.filter(|_| !self.dock.shows(Tab::Problems)), self.runner.status()) {
                (Some(error), _) => {
                    let name = error.box_name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
                    let text = RichText::new(format!("{name}{}", error.message)).color(colours.error);
                    let is_clicked = ui.add(Button::selectable(false, text).truncate()).clicked();
                    out.extend(is_clicked.then(|| Request::GoTo(error.clone())));
                }
                (None, Some((status, meaning))) => {
                    theme::stale_tag(ui, meaning != self.meaning);
                    ui.add(Label::new(RichText::new(status).weak()).truncate());
                }
                (None, None) => {}
            }
        });
    }

    fn dock_contents(&mut self, ui: &mut Ui, out: &mut Requests) {
        ui.take_available_space();
        match self.dock.tab {
            Tab::Problems => problem_list(ui, &self.problems().collect::<Vec<_>>(), out),
            Tab::Data => {
                if self.probes.show(ui, self.meaning, self.runner.is_running(), out) {
                    self.marks = None;
                }
            }
            Tab::Tables => self
                .scene()
                .into_iter()
                .for_each(|scene| tables::show(ui, scene, self.runner.tuning(self.meaning), out)),
            Tab::Trace => self.dock.trace.show(ui, self.runner.latest(), self.runner.previous(), self.meaning, out),
        }
    }
}

fn problem_list(ui: &mut Ui, problems: &[&Diagnostic], out: &mut Requests) {
    // The rest are mostly more of the same, and each row that wraps must be laid out.
    const MOST: usize = 200;
    if problems.is_empty() {
        ui.weak("No problems.");
    }
    let colours = theme::colours(ui);
    ScrollArea::vertical().id_salt("problems").auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for &problem in problems.iter().take(MOST) {
            let line = problem.line_column().map(|(line, _)| format!("line {line}"));
            let place = problem.box_name.clone().or(line).unwrap_or_else(|| "graph".into());
            let mut job = LayoutJob::default();
            let mut add = |text: &str, colour| {
                job.append(text, 0.0, TextFormat::simple(TextStyle::Body.resolve(ui.style()), colour))
            };
            add(&format!("{place}:  "), if problem.is_error() { colours.error } else { colours.warning });
            add(&problem.message, colours.text);
            problem.help.iter().for_each(|help| add(&format!("  –  {help}"), colours.weak));
            let row = Button::selectable(false, job).wrap().right_text("").min_size(vec2(ui.available_width(), 0.0));
            out.extend(ui.add(row).clicked().then(|| Request::GoTo(problem.clone())));
        }
        if problems.len() > MOST {
            ui.weak(format!("and {} more", problems.len() - MOST));
        }
    });
}
