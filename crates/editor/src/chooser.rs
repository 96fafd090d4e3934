//! The file chooser: a path to type, over a list that narrows as it is typed.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use egui::{Button, Context, Id, Key, Modal, Modifiers, ScrollArea, Sense, TextEdit, Ui, vec2};
use gedae_engine::text;
use gedae_engine::trace::Format;

use crate::list::{Picked, list_row};
use crate::notation::has_extension;

#[derive(Clone)]
pub enum Purpose {
    Open,
    SaveAs,
    /// A path for an argument of a box or, with no box, for a param.
    Setting {
        box_name: Option<String>,
        name: String,
        is_output: bool,
    },
    Target,
    Export(Format),
}

impl Purpose {
    /// The title, the button's verb, and the extension of the files that are listed.
    fn wording(&self) -> (&'static str, &'static str, Option<&'static str>) {
        match self {
            Self::Open => ("Open a graph", "Open", Some("ron")),
            Self::SaveAs => ("Save the graph", "Save", Some("ron")),
            Self::Setting { is_output: false, .. } => ("Choose a file to read", "Choose", None),
            Self::Setting { is_output: true, .. } => ("Choose a file to write", "Choose", None),
            Self::Target => ("Choose a target's description", "Choose", Some("ron")),
            Self::Export(Format::Csv) => ("Export the trace as CSV", "Export", Some("csv")),
            Self::Export(Format::Perfetto) => ("Export the trace for Perfetto", "Export", Some("json")),
            Self::Export(Format::Svg(_)) => ("Export the trace as SVG", "Export", Some("svg")),
        }
    }

    fn writes(&self) -> bool {
        matches!(self, Self::SaveAs | Self::Export(_) | Self::Setting { is_output: true, .. })
    }
}

pub struct Chooser {
    pub purpose: Purpose,
    folder: PathBuf,
    /// Each entry's name, and its size unless it is a folder.
    listing: Result<Vec<(String, Option<u64>)>, String>,
    /// A name in the folder, or a path from it.
    typed: String,
    is_narrowed: bool,
    /// Whether the user has been told that the file exists.
    is_warned: bool,
    wants_focus: bool,
}

impl Chooser {
    pub fn new(purpose: Purpose, folder: PathBuf, name: &str) -> Self {
        let listing = list(&folder, purpose.wording().2);
        Self { purpose, folder, listing, typed: name.into(), is_narrowed: false, is_warned: false, wants_focus: true }
    }

    fn go_to(&mut self, folder: &Path, keep_name: bool) {
        let name = if keep_name && self.purpose.writes() { self.typed.as_str() } else { "" };
        *self = Self::new(self.purpose.clone(), fs::canonicalize(folder).unwrap_or_else(|_| folder.into()), name);
    }

    fn path(&self) -> PathBuf {
        let typed = self.typed.trim();
        let from_home = typed.strip_prefix("~/").zip(dirs::home_dir()).map(|(rest, home)| home.join(rest));
        let mut path = from_home.unwrap_or_else(|| self.folder.join(typed));
        // A dot in a name, as in `radar.v2`, does not start the extension.
        if let Some(extension) = self.purpose.wording().2.filter(|it| !has_extension(&path, it) && !path.exists()) {
            path.add_extension(extension);
        }
        path
    }

    pub fn show(&mut self, context: &Context) -> Picked<PathBuf> {
        let modal = Modal::new(Id::unique("chooser")).show(context, |ui| self.contents(ui));
        if modal.should_close() { Picked::Nothing } else { modal.inner }
    }

    fn contents(&mut self, ui: &mut Ui) -> Picked<PathBuf> {
        let (title, verb, _) = self.purpose.wording();
        let mut is_accepted = ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        ui.set_width(520.0);
        ui.heading(title);
        ui.horizontal(|ui| {
            for (label, place) in [("Up", self.folder.parent().map(Path::to_owned)), ("Home", dirs::home_dir())] {
                if let (true, Some(place)) = (ui.add_enabled(place.is_some(), Button::new(label)).clicked(), place) {
                    self.go_to(&place, true);
                }
            }
            ui.add(egui::Label::new(self.folder.display().to_string()).truncate());
        });
        ui.separator();
        is_accepted |= self.entries(ui);
        ui.separator();
        self.name_field(ui);

        let path = self.path();
        let (complaint, can_accept) = match (self.purpose.writes(), path.exists()) {
            _ if path.is_dir() => (None, !self.typed.trim().is_empty()),
            (true, true) => (self.is_warned.then_some("This file exists. Replace it?"), true),
            (true, false) if !path.parent().is_some_and(Path::is_dir) => (Some("There is no such folder."), false),
            (writes, exists) => (None, writes || exists),
        };
        let is_cancelled = ui
            .horizontal(|ui| {
                is_accepted |=
                    ui.add_enabled(can_accept, Button::new(if self.is_warned { "Replace" } else { verb })).clicked();
                let is_cancelled = ui.button("Cancel").clicked();
                ui.colored_label(ui.visuals().warn_fg_color, complaint.unwrap_or(""));
                is_cancelled
            })
            .inner;
        match is_accepted && can_accept {
            true if path.is_dir() => self.go_to(&path, false),
            true if self.purpose.writes() && path.exists() && !self.is_warned => self.is_warned = true,
            true => return Picked::This(path),
            false if is_cancelled => return Picked::Nothing,
            false => {}
        }
        Picked::NotYet
    }

    fn name_field(&mut self, ui: &mut Ui) {
        let edit = TextEdit::singleline(&mut self.typed).hint_text("A name, or a whole path").margin(vec2(6.0, 4.0));
        let mut field = edit.desired_width(f32::INFINITY).show(ui);
        let response = field.response.response.clone().accessible_name("File name");
        if response.changed() {
            (self.is_narrowed, self.is_warned) = (true, false);
        }
        if self.wants_focus && !ui.is_sizing_pass() {
            self.wants_focus = false;
            response.request_focus();
            field.state.cursor.set_char_range(Some(egui::text::CCursorRange::select_all(&field.galley)));
            field.state.store(ui.ctx(), response.id);
        }
    }

    /// Gives whether a file was double-clicked.
    fn entries(&mut self, ui: &mut Ui) -> bool {
        let needle = if self.is_narrowed && !self.purpose.writes() { self.typed.to_lowercase() } else { String::new() };
        let shown: Vec<_> =
            self.listing.iter().flatten().filter(|(name, _)| name.to_lowercase().contains(&needle)).collect();
        let mut clicked = None;
        ui.scope(|ui| {
            ui.set_height(280.0);
            ui.spacing_mut().item_spacing.y = 0.0;
            self.listing.as_ref().err().map(|error| ui.weak(error));
            ScrollArea::vertical().auto_shrink(false).show_rows(
                ui,
                ui.spacing().interact_size.y,
                shown.len(),
                |ui, rows| {
                    for &(name, size) in &shown[rows] {
                        let label = if size.is_some() { name.clone() } else { format!("{name}{MAIN_SEPARATOR}") };
                        let note = size.map(text::bytes).unwrap_or_default();
                        let response = list_row(ui, label, &note, *name == self.typed, Sense::CLICK);
                        if response.clicked() {
                            clicked =
                                Some((name.clone(), size.is_none(), response.double_clicked() && *name == self.typed));
                        }
                    }
                },
            );
        });
        match clicked {
            Some((name, true, _)) => self.go_to(&self.folder.join(name), true),
            Some((name, false, is_double)) => {
                (self.typed, self.is_warned) = (name, false);
                return is_double;
            }
            None => {}
        }
        false
    }
}

/// Folders first, and nothing hidden.
fn list(folder: &Path, extension: Option<&str>) -> Result<Vec<(String, Option<u64>)>, String> {
    let entry = |path: PathBuf| {
        let (name, metadata) = (path.file_name()?.to_str()?.to_owned(), path.metadata().ok()?);
        let is_wanted = extension.is_none_or(|wanted| has_extension(&path, wanted));
        (!name.starts_with('.') && (metadata.is_dir() || is_wanted))
            .then(|| (name, (!metadata.is_dir()).then_some(metadata.len())))
    };
    let entries = fs::read_dir(folder).map_err(|error| format!("Cannot list this folder: {error}"))?;
    let mut listing: Vec<_> = entries.filter_map(|found| entry(found.ok()?.path())).collect();
    listing.sort_by_cached_key(|(name, size)| (size.is_some(), name.to_lowercase()));
    Ok(listing)
}
