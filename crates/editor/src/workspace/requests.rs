//! Meets the panels' requests.

use std::path::Path;

use egui::{Pos2, ViewportCommand, vec2};
use gedae_document::{Diagnostic, Document, Value};

use super::Workspace;
use super::text::TextView;
use crate::canvas::centred_on;
use crate::check::Machine;
use crate::chooser::Purpose;
use crate::command::Command;
use crate::diagram::{GAP, GRID, snap};
use crate::inspector::{self, Focus};
use crate::list::{Entry, Picker};
use crate::palette::Wanted;
use crate::request::Request;
use crate::run::Errand;
use crate::selection::Selection;
use crate::session::{Action, Attachment, SUBGRAPH};

impl Workspace {
    pub fn disabled_commands(&self) -> Vec<Command> {
        use Command::*;
        let on_canvas = self.text.is_none() && self.session.document().is_ok();
        let has_boxes = on_canvas && !self.selection.boxes.is_empty();
        let only = self.selection.only(&self.diagram).filter(|_| on_canvas);
        let needs: [(&[Command], bool); 10] = [
            (&[Undo], self.session.can_undo()),
            (&[Redo], self.session.can_redo()),
            (&[Paste, SelectAll, Find, Add, Arrange, Fit, ZoomIn, ZoomOut], on_canvas),
            (&[Cut, Copy, Duplicate, Group], has_boxes),
            (&[Delete], has_boxes || on_canvas && self.selection.wire.is_some()),
            (&[Rename], only.is_some()),
            (&[Enter, Ungroup], only.is_some_and(|node| self.diagram.nodes[node].kind == SUBGRAPH)),
            (&[Leave], self.session.trail().len() > 0),
            (&[Run, Tune], !self.runner.is_running()),
            (&[Stop], self.runner.is_running()),
        ];
        needs.iter().filter(|(_, is_met)| !is_met).flat_map(|(commands, _)| *commands).copied().collect()
    }

    pub fn meet(&mut self, request: Request) -> Result<(), Diagnostic> {
        match request {
            Request::Edit(action) => self.apply(action)?,
            Request::Command(command) => self.command(command)?,
            Request::Add { kind, at, wanted } => self.add(kind, at, wanted)?,
            Request::Pick { at, wanted } => self.pick(at, wanted, String::new()),
            Request::Paste(text) => {
                let not_boxes =
                    |_| Diagnostic::error("the clipboard holds no boxes").with_help("copy some, or a graph's text");
                let fragment = Document::parse(text).map_err(not_boxes)?;
                self.apply(Action::Paste { fragment, at: centred_on(self.canvas.pointer()) })?;
            }
            Request::Reveal(names) => _ = self.reveal(&names),
            Request::GoTo(diagnostic) => self.go_to(&diagnostic),
            Request::Probe(jack) => self.probe(jack)?,
            Request::LeaveTo(depth) => self.leave_to(depth),
            Request::SetTarget(machine) => {
                self.machine = machine;
                self.recheck();
            }
            Request::Refuse(reason) => return Err(Diagnostic::error(reason)),
            Request::Choose(_) => {}
        }
        self.catch_up();
        Ok(())
    }

    fn apply(&mut self, action: Action) -> Result<(), Diagnostic> {
        // The view holds still under a gesture that is about places.
        let is_spatial = matches!(
            action,
            Action::Add { .. }
                | Action::Move { .. }
                | Action::Connect { .. }
                | Action::Disconnect(_)
                | Action::Delete(_)
                | Action::Paste { .. }
                | Action::Group(_)
        );
        self.canvas.view.is_fitted = matches!(action, Action::Arrange) || (self.canvas.view.is_fitted && !is_spatial);
        if let Some(boxes) = self.session.apply(action, &self.diagram)? {
            self.selection = Selection::of(boxes);
        }
        self.catch_up();
        Ok(())
    }

    fn command(&mut self, command: Command) -> Result<(), Diagnostic> {
        let boxes = self.selection.boxes.clone();
        let only = boxes.first().cloned().unwrap_or_default();
        let fragment = || self.diagram.extract(self.session.document().map_err(Clone::clone)?, &boxes);
        match command {
            Command::Undo => self.session.undo(),
            Command::Redo => self.session.redo(),
            Command::Copy => self.context.copy_text(fragment()?.text().into()),
            Command::Cut => [Command::Copy, Command::Delete].into_iter().try_for_each(|step| self.command(step))?,
            Command::Paste => self.context.send_viewport_cmd(ViewportCommand::RequestPaste),
            Command::Duplicate => {
                let below = self.diagram.bounds_of(|name| boxes.contains(name)).left_bottom() + vec2(0.0, 3.0 * GRID);
                let fragment = fragment()?;
                self.apply(Action::Paste { fragment, at: snap(below) })?;
            }
            Command::Delete => self.apply(self.selection.wire.map_or(Action::Delete(boxes), Action::Disconnect))?,
            Command::Rename => self.focus = Some(Focus::Name),
            Command::SelectAll => {
                self.selection = Selection::of(self.diagram.nodes.iter().map(|node| node.name.clone()))
            }
            Command::Find => self.find(),
            Command::Add => {
                let wanted = self.selection.wire.map_or(Wanted::Any, Wanted::Into);
                self.pick(centred_on(self.canvas.pointer()), wanted, String::new());
            }
            Command::Arrange => self.apply(Action::Arrange)?,
            Command::Group => self.apply(Action::Group(boxes))?,
            Command::Ungroup => self.apply(Action::Ungroup(only))?,
            Command::Enter => {
                self.session.enter(&only)?;
                self.selection = Selection::default();
            }
            Command::Leave => {
                let depth = self.session.trail().len();
                self.leave_to(depth.saturating_sub(1));
            }
            Command::Fit => self.canvas.view.is_fitted = true,
            Command::ZoomIn => self.canvas.view.zoom_about(self.canvas.view.screen.center(), 1.25),
            Command::ZoomOut => self.canvas.view.zoom_about(self.canvas.view.screen.center(), 0.8),
            Command::ToggleText => self.text = self.text.is_none().then(TextView::default),
            Command::ToggleDock => {
                self.dock.toggle();
                self.marks = None;
            }
            Command::Run => self.start(Errand::Run)?,
            Command::Tune => self.start(Errand::Tune)?,
            Command::Stop => self.runner.stop(),
            // These concern the window, which has met them.
            Command::New
            | Command::Open
            | Command::Save
            | Command::SaveAs
            | Command::Close
            | Command::Quit
            | Command::ToggleTheme => {}
        }
        Ok(())
    }

    /// What would flow into a box that is added there.
    fn stream_into(&self, wanted: Wanted) -> Option<gedae_primitives::Wire> {
        let source = match wanted {
            Wanted::After(from) => from,
            Wanted::Into(wire) => self.diagram.wires[wire].from,
            Wanted::Any | Wanted::Before(_) => return None,
        };
        self.findings.stream(&self.session.scope(), self.diagram.output_pin(source))
    }

    pub(super) fn pick(&mut self, at: Pos2, wanted: Wanted, query: String) {
        let stream = self.stream_into(wanted);
        let fitting = self.registry.iter().filter(|kind| wanted.attachment(kind, stream).is_some());
        let entries = fitting.map(|kind| Entry {
            name: kind.name.into(),
            help: kind.help.into(),
            note: kind.family.to_string(),
            value: Request::Add { kind: kind.name, at, wanted },
        });
        let title = if matches!(wanted, Wanted::Any) { "Add a box" } else { "Add a box that fits" };
        self.picker = Some(Picker::new(title, entries.collect(), self.canvas.view.to_screen() * at, query));
    }

    fn find(&mut self) {
        let scope = self.session.scope();
        let entries = self.diagram.nodes.iter().map(|node| Entry {
            name: node.name.clone(),
            help: format!("{}({})", node.kind, node.details.join(", ")),
            note: node.kind.clone(),
            value: Request::Reveal(vec![format!("{scope}{}", node.name)]),
        });
        let at = self.canvas.view.screen.center_top() + vec2(-130.0, 12.0);
        self.picker = Some(Picker::new("Find a box", entries.collect(), at, String::new()));
    }

    fn add(&mut self, kind: &str, at: Pos2, wanted: Wanted) -> Result<(), Diagnostic> {
        let Some(declared) = self.registry.get(kind) else { return Ok(()) };
        let attachment = wanted.attachment(declared, self.stream_into(wanted)).or(wanted.attachment(declared, None));
        self.focus = inspector::first_needed(&declared.arguments);
        self.apply(Action::Add {
            kind: kind.into(),
            arguments: Vec::new(),
            at,
            attachment: attachment.unwrap_or(Attachment::None),
        })
    }

    /// Adds a `read` for a file that was dropped on the window, as the `index`th of several.
    pub fn add_reader(&mut self, path: &Path, index: usize) -> Result<(), Diagnostic> {
        let at = centred_on(self.canvas.pointer()) + vec2(0.0, index as f32 * GAP);
        let arguments = vec![("path".into(), self.path_value(path, self.session.folder()))];
        self.apply(Action::Add { kind: "read".into(), arguments, at, attachment: Attachment::None })
    }

    /// A path within the graph's folder is written relative to it, so that the two can move together.
    fn path_value(&self, path: &Path, folder: &Path) -> Value {
        let relative = path.strip_prefix(folder).ok().filter(|_| !self.session.is_untitled());
        // Alone, `-` would be a pipe and `=` would start an expression.
        relative.filter(|it| !it.to_string_lossy().starts_with(['=', '-'])).unwrap_or(path).display().to_string().into()
    }

    /// Uses a path from the file chooser.
    pub fn chosen(&mut self, purpose: Purpose, path: &Path) -> Result<(), Diagnostic> {
        match purpose {
            Purpose::Open => Ok(()),
            Purpose::SaveAs => self.save(Some(path)),
            Purpose::Target => self.meet(Request::SetTarget(Machine::File(path.into()))),
            Purpose::Export(format) => {
                self.export = self.runner.export(&self.context, format, path);
                Ok(())
            }
            Purpose::Setting { box_name, name, is_output } => {
                let outputs = self.session.path().parent().filter(|_| is_output);
                let value = Some(self.path_value(path, outputs.unwrap_or(self.session.folder())));
                self.apply(match box_name {
                    Some(box_name) => Action::SetArgument { box_name, argument: name, value },
                    None => Action::SetParam { name, value },
                })
            }
        }
    }
}
