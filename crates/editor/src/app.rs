//! The window: its menus and dialogs, around the start screen or an open graph.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{CentralPanel, Context, Frame, Id, MenuBar, Modal, Panel, Theme, ThemePreference, Ui, ViewportCommand};
use gedae::examples::Example;
use gedae_document::{Diagnostic, Document};
use gedae_primitives::Registry;

use crate::chooser::{Chooser, Purpose};
use crate::command::Command;
use crate::list::Picked;
use crate::notation::{file_name, has_extension};
use crate::request::{Request, Requests};
use crate::session::Session;
use crate::start::{self, Choice};
use crate::store::{Orphan, Store};
use crate::theme;
use crate::workspace::Workspace;

/// The whole editor, for any egui host.
pub struct Editor {
    context: Context,
    registry: Arc<Registry>,
    store: Store,
    orphans: Vec<Orphan>,
    workspace: Option<Workspace>,
    chooser: Option<Chooser>,
    /// Where the user is going, once they have said what becomes of unsaved work or a run.
    leaving_for: Option<Destination>,
    /// What went wrong last. It stays until it is dismissed, or the graph changes.
    complaint: Option<Diagnostic>,
    /// The revision that the title and the backup reflect.
    noted: Option<u64>,
    is_quitting: bool,
}

pub enum Destination {
    Start,
    Empty,
    File(PathBuf),
    Example(&'static Example),
    Orphan(usize),
    Exit,
}

impl Editor {
    /// `state_folder` holds preferences, backups of unsaved work, and the outputs of graphs that have no file yet.
    pub fn new(context: &Context, registry: Registry, state_folder: PathBuf) -> Self {
        let store = Store::new(state_folder);
        theme::install(context);
        context.set_theme(
            store.preferences.dark.map_or(ThemePreference::System, |dark| Theme::from_dark_mode(dark).into()),
        );
        Self {
            context: context.clone(),
            registry: Arc::new(registry),
            orphans: store.orphans(),
            store,
            workspace: None,
            chooser: None,
            leaving_for: None,
            complaint: None,
            noted: None,
            is_quitting: false,
        }
    }

    pub fn open(&mut self, path: &Path) {
        self.leave_for(Destination::File(path.into()));
    }

    /// Whether a check, a run or a plot is still being worked on.
    pub fn is_working(&self) -> bool {
        self.workspace.as_ref().is_some_and(Workspace::is_working)
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let disabled = self.workspace.as_ref().map_or_else(Command::needing_a_graph, Workspace::disabled_commands);
        let mut out = Requests { list: Vec::new(), disabled };
        let has_dialog = self.chooser.is_some() || self.leaving_for.is_some();
        let is_dragging = self.workspace.as_ref().is_some_and(Workspace::is_dragging);
        let pressed = if has_dialog || is_dragging { None } else { Command::pressed(&self.context) };
        let is_closing = ui.input(|input| input.viewport().close_requested()) && !self.is_quitting;
        let command = if is_closing { Some(Command::Quit) } else { pressed.filter(|&command| out.allows(command)) };
        if command.is_some() {
            // A field that is being typed in commits in this frame, before the command is carried out.
            ui.memory_mut(|memory| memory.stop_text_input());
        }

        Panel::top("menu bar").frame(Frame::side_top_panel(ui.style()).inner_margin(egui::vec2(8.0, 5.0))).show(
            ui,
            |ui| {
                MenuBar::new().ui(ui, |ui| {
                    for (title, menu) in Command::MENUS {
                        ui.menu_button(title, |ui| Command::menu(ui, menu, &mut out));
                    }
                    self.workspace.iter_mut().for_each(|workspace| workspace.toolbar(ui, &mut out));
                });
            },
        );
        self.banners(ui);
        match &mut self.workspace {
            Some(workspace) => workspace.show(ui, has_dialog, &mut out),
            None => self.start_screen(ui, &mut out),
        }
        out.extend(command);
        self.dialogs();
        if !out.list.is_empty() {
            self.context.request_repaint();
        }
        let outcome = self.meet(out.list).and_then(|()| self.take_dropped_files());
        self.note_changes();
        self.complain(outcome);
        if is_closing && !self.is_quitting {
            self.context.send_viewport_cmd(ViewportCommand::CancelClose);
        }
    }

    fn complain(&mut self, outcome: Result<(), Diagnostic>) {
        if let Err(error) = outcome {
            self.complaint = Some(error);
            self.context.request_repaint();
        }
    }

    fn discard_orphan(&mut self, index: usize) {
        let outcome = self.orphans.remove(index).discard();
        self.complain(outcome);
    }

    fn start_screen(&mut self, ui: &mut Ui, out: &mut Requests) {
        match CentralPanel::default().show(ui, |ui| start::show(ui, &self.store, &self.orphans, out)).inner {
            Some(Choice::Go(destination)) => self.leave_for(destination),
            Some(Choice::DiscardOrphan(index)) => self.discard_orphan(index),
            None => {}
        }
    }

    fn banners(&mut self, ui: &mut Ui) {
        if let Some(complaint) = &self.complaint
            && banner(ui, "complaint", &complaint.to_string(), &["Dismiss"]).is_some()
        {
            self.complaint = None;
        }
        let Some(workspace) = &mut self.workspace else { return };
        if let Some(path) = workspace.conflict() {
            let text = format!("{} has changed on disk, and has unsaved edits here.", file_name(path));
            let answer = banner(ui, "conflict", &text, &["Load it from disk", "Keep my version"]);
            answer.inspect(|&answer| workspace.settle_conflict(answer == 0));
        }
        let path = workspace.session().path();
        if let Some(index) =
            self.orphans.iter().position(|orphan| orphan.backup.path() == path && !workspace.session().is_untitled())
        {
            match banner(
                ui,
                "orphan",
                "This graph has unsaved work, from an editor that did not close.",
                &["Recover", "Discard"],
            ) {
                Some(0) => self.leave_for(Destination::Orphan(index)),
                Some(_) => self.discard_orphan(index),
                None => {}
            }
        }
    }

    fn meet(&mut self, requests: Vec<Request>) -> Result<(), Diagnostic> {
        let revision = self.workspace.as_ref().map(|workspace| workspace.session().revision());
        for request in requests {
            match (request, &mut self.workspace) {
                (Request::Command(Command::New), _) => self.leave_for(Destination::Empty),
                (Request::Command(Command::Close), _) => self.leave_for(Destination::Start),
                (Request::Command(Command::Quit), _) => self.leave_for(Destination::Exit),
                (Request::Command(Command::Open), _) => self.choose(Purpose::Open),
                (Request::Command(Command::SaveAs), _) => self.choose(Purpose::SaveAs),
                (Request::Command(Command::Save), _) => self.save()?,
                (Request::Command(Command::ToggleTheme), _) => {
                    let dark = self.context.theme() == Theme::Light;
                    self.context.set_theme(Theme::from_dark_mode(dark));
                    self.store.preferences.dark = Some(dark);
                    self.store.save_preferences()?;
                }
                (Request::Choose(purpose), _) => self.choose(purpose),
                (request, Some(workspace))
                    if request.has_indices() && revision != Some(workspace.session().revision()) => {}
                (request, Some(workspace)) => workspace.meet(request)?,
                (_, None) => {}
            }
        }
        Ok(())
    }

    fn take_dropped_files(&mut self) -> Result<(), Diagnostic> {
        let dropped: Vec<PathBuf> =
            self.context.input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect());
        for (index, path) in dropped.iter().enumerate() {
            if has_extension(path, "ron") {
                self.open(path);
                continue;
            }
            if self.workspace.is_none() {
                self.leave_for(Destination::Empty);
            }
            self.workspace.iter_mut().try_for_each(|workspace| workspace.add_reader(path, index))?;
        }
        Ok(())
    }

    fn choose(&mut self, purpose: Purpose) {
        let session = self.workspace.as_ref().map(Workspace::session);
        let folder = session.filter(|session| !session.is_untitled()).map(|session| session.folder().to_owned());
        let path = session.map_or(Path::new(""), Session::path);
        let name = match &purpose {
            Purpose::SaveAs => file_name(path),
            Purpose::Export(_) => format!("{}_trace", path.file_stem().unwrap_or_default().display()),
            _ => String::new(),
        };
        self.chooser = Some(Chooser::new(purpose, folder.or(std::env::current_dir().ok()).unwrap_or_default(), &name));
    }

    fn save(&mut self) -> Result<(), Diagnostic> {
        match &mut self.workspace {
            Some(workspace) if !workspace.session().is_untitled() => return workspace.save(None),
            Some(_) => self.choose(Purpose::SaveAs),
            None => {}
        }
        Ok(())
    }

    fn has_unsaved_work(&self) -> bool {
        self.workspace.as_ref().is_some_and(|workspace| workspace.session().has_unsaved_work())
    }

    fn dialogs(&mut self) {
        let outcome = match self.chooser.as_mut().map(|chooser| (chooser.show(&self.context), chooser.purpose.clone()))
        {
            Some((Picked::NotYet, _)) => return,
            Some((picked, purpose)) => {
                self.chooser = None;
                match picked {
                    Picked::This(path) => self.chosen(purpose, &path),
                    _ => {
                        self.leaving_for = None;
                        Ok(())
                    }
                }
            }
            None if self.leaving_for.is_some() => self.ask_before_leaving(),
            None => return,
        };
        if outcome.is_err() {
            self.leaving_for = None;
        } else if let Some(destination) = self.leaving_for.take() {
            self.leave_for(destination);
        }
        self.note_changes();
        self.complain(outcome);
    }

    fn chosen(&mut self, purpose: Purpose, path: &Path) -> Result<(), Diagnostic> {
        self.context.request_repaint();
        match (purpose, &mut self.workspace) {
            (Purpose::Open, _) => self.open(path),
            (purpose, Some(workspace)) => workspace.chosen(purpose, path)?,
            (_, None) => {}
        }
        Ok(())
    }

    fn is_writing(&self) -> bool {
        self.workspace.as_ref().is_some_and(Workspace::is_writing)
    }

    fn ask_before_leaving(&mut self) -> Result<(), Diagnostic> {
        let name = self.workspace.as_ref().map(|workspace| file_name(workspace.session().path())).unwrap_or_default();
        let is_unsaved = self.has_unsaved_work();
        let modal = Modal::new(Id::unique("leaving")).show(&self.context, |ui| {
            ui.set_width(340.0);
            ui.heading(if is_unsaved { format!("Save the changes to {name}?") } else { "Abandon the run?".into() });
            if self.is_writing() {
                ui.weak("A run is under way. If you leave now, it writes no file.");
            }
            ui.add_space(8.0);
            let buttons = |ui: &mut Ui| {
                let save = is_unsaved && ui.button("Save").clicked();
                [
                    save,
                    ui.button(if is_unsaved { "Don't save" } else { "Abandon" }).clicked(),
                    ui.button("Cancel").clicked(),
                ]
            };
            ui.horizontal(buttons).inner
        });
        let [save, discard, cancel] = modal.inner;
        if cancel || modal.should_close() {
            self.leaving_for = None;
        } else if save {
            self.save()?;
        } else if let Some(destination) = self.leaving_for.take_if(|_| discard) {
            self.go(destination)?;
        }
        Ok(())
    }

    fn leave_for(&mut self, destination: Destination) {
        if self.has_unsaved_work() || self.is_writing() {
            self.leaving_for = Some(destination);
        } else {
            let outcome = self.go(destination);
            self.complain(outcome);
        }
    }

    fn go(&mut self, destination: Destination) -> Result<(), Diagnostic> {
        let untitled =
            |name: &str, text: &str| Session::untitled(self.store.scratch().join(name).with_extension("ron"), text);
        let session = match &destination {
            Destination::Start | Destination::Exit => None,
            Destination::Empty => Some(untitled("untitled", Document::default().text())),
            Destination::Example(example) => Some(untitled(example.name, example.text)),
            Destination::File(path) => Some(Session::open(path)?),
            &Destination::Orphan(index) => Session::recover(&self.orphans[index].backup),
        };
        self.workspace = session.map(|session| Workspace::new(&self.context, self.registry.clone(), session));
        (self.noted, self.complaint) = (None, None);
        self.note_changes();
        self.context.request_repaint();
        match destination {
            // The work has a new backup by now, unless that failed.
            Destination::Orphan(index) if self.complaint.is_none() => self.discard_orphan(index),
            Destination::Exit => {
                self.is_quitting = true;
                self.context.send_viewport_cmd(ViewportCommand::Close);
            }
            _ => {}
        }
        Ok(())
    }

    /// Brings the title, the backup and the recent files up to date.
    fn note_changes(&mut self) {
        let session = self.workspace.as_ref().map(Workspace::session);
        let revision = Some(session.map_or(0, Session::revision));
        if std::mem::replace(&mut self.noted, revision) == revision {
            return;
        }
        self.complaint.take_if(|_| session.is_some());
        let unsaved = session.filter(|session| session.has_unsaved_work());
        let name = session
            .map(|session| format!("{}{} – ", file_name(session.path()), if unsaved.is_some() { "*" } else { "" }));
        self.context.send_viewport_cmd(ViewportCommand::Title(format!("{}gedae", name.unwrap_or_default())));
        let mut outcome = match unsaved {
            Some(session) => self.store.back_up(&session.backup()),
            None => self.store.drop_backup(),
        };
        let path = session.filter(|session| !session.is_untitled()).map(Session::path);
        if let Some(path) = path.filter(|&path| self.store.preferences.recent.first().is_none_or(|first| first != path))
        {
            self.store.remember(path);
            outcome = outcome.and(self.store.save_preferences());
        }
        self.complain(outcome);
    }
}

/// A line across the window. Gives which of its buttons was clicked.
fn banner(ui: &mut Ui, id: &str, text: &str, buttons: &[&str]) -> Option<usize> {
    let colours = theme::colours(ui);
    let frame =
        Frame::new().fill(colours.panel.lerp_to_gamma(colours.warning, 0.18)).inner_margin(egui::vec2(12.0, 5.0));
    let contents = |ui: &mut Ui| {
        ui.label(text);
        buttons.iter().enumerate().filter(|(_, label)| ui.button(**label).clicked()).last().map(|(index, _)| index)
    };
    Panel::top(id).frame(frame).show(ui, |ui| ui.horizontal_wrapped(contents).inner).inner
}
