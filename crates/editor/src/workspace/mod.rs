//! An open graph: the state that its panels share, and their arrangement in the window.

mod dock;
mod marks;
mod navigation;
mod requests;
mod running;
mod text;
mod toolbar;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dock::Dock;
use egui::{CentralPanel, Context, Event, Frame, Key, Panel, Ui};
use gedae_document::Diagnostic;
use gedae_files::file_identity;
use gedae_primitives::Registry;
use text::TextView;

use crate::canvas::{Canvas, Marks, View, centred_on};
use crate::check::{Findings, Machine, Subject};
use crate::diagram::Diagram;
use crate::inspector::{self, Focus, Scene};
use crate::job::Job;
use crate::list::{Picked, Picker};
use crate::palette::{Palette, Wanted};
use crate::probe::Probes;
use crate::request::{Request, Requests};
use crate::run::Runner;
use crate::selection::Selection;
use crate::session::Session;
use crate::watch::{Changes, Watch};

pub struct Workspace {
    context: Context,
    registry: Arc<Registry>,
    session: Session,
    machine: Machine,
    watch: Watch,
    /// To the files that the graph reads and the session does not hold.
    changes: Changes,
    conflict: Option<PathBuf>,

    /// The session's revision that `diagram` and `meaning` are of, and that is being checked.
    drawn: Option<u64>,
    meaning: u64,
    is_unsaved: bool,
    diagram: Diagram,
    /// The latest to arrive. While `check` is under way they are of an earlier revision.
    findings: Findings,
    check: Option<Job<Findings>>,
    /// `None` when they need to be worked out again.
    marks: Option<Marks>,

    selection: Selection,
    canvas: Canvas,
    /// The views of the graphs around the subgraph that is shown.
    outer_views: Vec<View>,
    text: Option<TextView>,
    palette: Palette,
    picker: Option<Picker<Request>>,
    focus: Option<Focus>,
    was_typing: bool,
    dock: Dock,
    runner: Runner,
    probes: Probes,
    export: Option<Job<Result<(), Diagnostic>>>,
}

impl Workspace {
    pub fn new(context: &Context, registry: Arc<Registry>, session: Session) -> Self {
        let mut workspace = Self {
            context: context.clone(),
            registry,
            watch: Watch::new(context, session.watched()),
            changes: Changes::default(),
            session,
            machine: Machine::default(),
            conflict: None,
            drawn: None,
            meaning: 0,
            is_unsaved: false,
            diagram: Diagram::default(),
            findings: Findings::default(),
            check: None,
            marks: None,
            selection: Selection::default(),
            canvas: Canvas::default(),
            outer_views: Vec::new(),
            text: None,
            palette: Palette::default(),
            picker: None,
            focus: None,
            was_typing: false,
            dock: Dock::default(),
            runner: Runner::default(),
            probes: Probes::default(),
            export: None,
        };
        workspace.catch_up();
        workspace
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn is_dragging(&self) -> bool {
        self.canvas.is_busy()
    }

    pub fn is_writing(&self) -> bool {
        self.runner.is_writing()
    }

    pub fn is_working(&self) -> bool {
        self.check.is_some() || self.export.is_some() || self.runner.is_running() || self.probes.is_working()
    }

    /// A file that has changed both here and on disk.
    pub fn conflict(&self) -> Option<&Path> {
        self.conflict.as_deref()
    }

    pub fn settle_conflict(&mut self, prefer_disk: bool) {
        if !prefer_disk {
            self.session.overrule_disk();
        }
        self.conflict = self.session.reload(prefer_disk);
        self.catch_up();
    }

    /// Saves, under a new path if one is given.
    pub fn save(&mut self, path: Option<&Path>) -> Result<(), Diagnostic> {
        let outcome = match path {
            Some(path) => self.session.save_as(path, &self.registry),
            None => self.session.save(),
        };
        self.conflict = self.session.reload(false);
        self.catch_up();
        outcome
    }

    fn subject(&self) -> Result<Subject, Diagnostic> {
        Subject::new(&self.session, self.registry.clone(), self.machine.clone())
    }

    /// Redraws and rechecks the graph, if it has changed.
    fn catch_up(&mut self) {
        if self.drawn.replace(self.session.revision()) == Some(self.session.revision()) {
            return;
        }
        let depth = self.session.trail().len();
        if depth < self.outer_views.len() {
            self.canvas.view = self.outer_views[depth];
        }
        while self.outer_views.len() < depth {
            self.outer_views.push(self.canvas.view);
            self.canvas.view.is_fitted = true;
        }
        self.outer_views.truncate(depth);
        (self.picker, self.selection.wire, self.is_unsaved) = (None, None, self.session.has_unsaved_work());
        self.redraw();
        self.selection.boxes.retain(|name| self.diagram.find(name).is_some());
        self.recheck();
    }

    fn redraw(&mut self) {
        let diagram =
            self.session.document().map(|it| Diagram::new(it, &self.registry, &self.findings, &self.session.scope()));
        (self.diagram, self.marks) = (diagram.unwrap_or_default(), None);
        self.selection.wire.take_if(|wire| *wire >= self.diagram.wires.len());
    }

    fn recheck(&mut self) {
        self.look_at_files();
        let subject = self.subject();
        self.check = Some(Job::start(&self.context, || subject.map_or_else(Findings::of_error, |it| it.check())));
    }

    /// Brings `meaning` and the watch up to date with the files that the graph reads.
    fn look_at_files(&mut self) {
        let mut paths = self.session.watched();
        let is_held = |path: &PathBuf| {
            file_identity(path).is_some_and(|own| paths.iter().any(|held| file_identity(held).as_ref() == Some(&own)))
        };
        let others: Vec<_> = self.findings.reads().iter().filter(|path| !is_held(path)).cloned().collect();
        self.meaning = self.session.meaning(&(&self.machine, self.changes.count(&others)));
        paths.extend(others);
        if self.watch.paths != paths {
            self.watch = Watch::new(&self.context, paths);
        }
    }

    /// Takes in what other threads and programs have done. A gesture or the picker holds indices, so this waits for it.
    fn poll(&mut self, out: &mut Requests) {
        if self.canvas.is_busy() || self.picker.is_some() {
            return;
        }
        if self.watch.take_change() {
            self.conflict = self.session.reload(false);
            self.catch_up();
            self.recheck();
            self.context.request_repaint();
        }
        // The user may have been away to mend an input file.
        if self.context.input(|input| input.events.contains(&Event::WindowFocused(true))) && self.check.is_none() {
            self.recheck();
        }
        if let Some(findings) = self.check.as_ref().and_then(Job::finish) {
            (self.findings, self.check) = (findings.unwrap_or_else(Findings::of_error), None);
            self.look_at_files();
            self.redraw();
            self.context.request_repaint();
        }
        if let Some(outcome) = self.export.as_ref().and_then(Job::finish) {
            self.export = None;
            out.extend(outcome.flatten().err().map(|error| Request::Refuse(error.message)));
        }
        if let Some(ending) = self.runner.poll(&self.context) {
            self.conclude(ending);
            self.context.request_repaint();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, has_dialog: bool, out: &mut Requests) {
        self.poll(out);
        let is_text = self.text.is_some() || self.session.document().is_err();
        if !has_dialog && !is_text && !self.canvas.is_busy() {
            self.read_keys(out);
        }
        self.was_typing = self.context.text_edit_focused();
        self.show_dock(ui, out);
        if self.dock.fills_window() {
            return;
        }
        if is_text {
            let text = self.text.get_or_insert_default();
            CentralPanel::default().show(ui, |ui| text.show(ui, &mut self.session));
            return self.catch_up();
        }
        let side = Frame::side_top_panel(ui.style()).inner_margin(10.0);
        Panel::left("palette").frame(side).default_size(160.0).size_range(120.0..=320.0).show(ui, |ui| {
            self.palette.show(ui, &self.registry, centred_on(self.canvas.view.visible().center()), out);
        });
        let focus = self.focus.take();
        if let Some(scene) = self.scene() {
            let inspector = Panel::right("inspector").frame(side).size_range(230.0..=640.0);
            let inspector = inspector.default_size((ui.available_width() * 0.21).max(276.0));
            inspector.show(ui, |ui| inspector::show(ui, scene, focus, out));
        }
        self.canvas.dangling.take_if(|_| self.picker.is_none());
        let marks = self.marks.take().unwrap_or_else(|| self.mark());
        CentralPanel::no_frame()
            .show(ui, |ui| self.canvas.show(ui, &mut self.diagram, &mut self.selection, &marks, out));
        self.marks = Some(marks);
        match self.picker.as_mut().map(|picker| picker.show(&self.context)) {
            None | Some(Picked::NotYet) => return,
            Some(Picked::This(request)) => out.push(request),
            Some(Picked::Nothing) => {}
        }
        self.picker = None;
        self.context.request_repaint();
    }

    fn scene(&self) -> Option<Scene<'_>> {
        Some(Scene {
            session: &self.session,
            document: self.session.document().ok()?,
            diagram: &self.diagram,
            selection: &self.selection,
            findings: &self.findings,
            registry: &self.registry,
        })
    }

    /// Keys that no field wants: text starts a search for a box to add.
    fn read_keys(&mut self, out: &mut Requests) {
        if self.context.text_edit_focused()
            || self.picker.is_some()
            || self.focus.is_some()
            || self.context.any_popup_open()
        {
            return;
        }
        let mut typed = String::new();
        self.context.input_mut(|input| {
            input.events.retain(|event| {
                match event {
                    Event::Text(text) => typed.push_str(text),
                    Event::Paste(text) => out.push(Request::Paste(text.clone())),
                    _ => {}
                }
                !matches!(event, Event::Text(_))
            });
        });
        if typed.starts_with(char::is_alphabetic) {
            self.pick(centred_on(self.canvas.pointer()), self.selection.wire.map_or(Wanted::Any, Wanted::Into), typed);
        }
        // Esc that has just left a field must not also drop the selection.
        if self.context.input(|input| input.key_pressed(Key::Escape)) && !self.was_typing {
            self.selection = Selection::default();
        }
    }
}
