//! The commands of the menus, and their shortcuts.

use egui::{Button, Context, Event, Key, KeyboardShortcut, Modifiers, Ui};

use crate::request::Requests;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    New,
    Open,
    Save,
    SaveAs,
    Close,
    Quit,
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    Duplicate,
    Delete,
    Rename,
    SelectAll,
    Find,
    Add,
    Arrange,
    Group,
    Ungroup,
    Enter,
    Leave,
    Fit,
    ZoomIn,
    ZoomOut,
    ToggleText,
    ToggleDock,
    ToggleTheme,
    Run,
    Stop,
    Tune,
}

/// Groups of commands, with a line between groups.
pub type Menu = &'static [&'static [Command]];

use Command::*;

impl Command {
    pub const MENUS: [(&str, Menu); 4] = [
        ("File", &[&[New, Open], &[Save, SaveAs], &[Close, Quit]]),
        ("Edit", &[&[Undo, Redo], &[Cut, Copy, Paste, Duplicate, Delete], &[Rename, SelectAll, Find]]),
        ("Graph", &[&[Add, Arrange], &[Group, Ungroup, Enter, Leave], &[Run, Stop, Tune]]),
        ("View", &[&[Fit, ZoomIn, ZoomOut], &[ToggleText, ToggleDock, ToggleTheme]]),
    ];
    pub const CONTEXT_MENU: Menu = &[&[Add, Paste], &[Cut, Copy, Duplicate, Rename, Delete], &[Group, Ungroup, Enter]];

    fn describe(self) -> (&'static str, Option<KeyboardShortcut>) {
        let with = |modifiers, key| Some(KeyboardShortcut::new(modifiers, key));
        let (plain, command, shifted) = (Modifiers::NONE, Modifiers::COMMAND, Modifiers::COMMAND | Modifiers::SHIFT);
        match self {
            New => ("New", with(command, Key::N)),
            Open => ("Open…", with(command, Key::O)),
            Save => ("Save", with(command, Key::S)),
            SaveAs => ("Save as…", with(shifted, Key::S)),
            Close => ("Close", with(command, Key::W)),
            Quit => ("Quit", with(command, Key::Q)),
            Undo => ("Undo", with(command, Key::Z)),
            Redo => ("Redo", with(shifted, Key::Z)),
            Cut => ("Cut", with(command, Key::X)),
            Copy => ("Copy", with(command, Key::C)),
            Paste => ("Paste", with(command, Key::V)),
            Duplicate => ("Duplicate", with(command, Key::D)),
            Delete => ("Delete", with(plain, Key::Delete)),
            Rename => ("Rename", with(plain, Key::F2)),
            SelectAll => ("Select all", with(command, Key::A)),
            Find => ("Find a box…", with(command, Key::F)),
            Add => ("Add a box…", with(command, Key::K)),
            Arrange => ("Arrange", with(command, Key::L)),
            Group => ("Group", with(command, Key::G)),
            Ungroup => ("Ungroup", with(shifted, Key::G)),
            Enter => ("Enter subgraph", with(Modifiers::ALT, Key::ArrowDown)),
            Leave => ("Leave subgraph", with(Modifiers::ALT, Key::ArrowUp)),
            Fit => ("Fit the graph", with(plain, Key::Home)),
            ZoomIn => ("Zoom in", with(plain, Key::PageUp)),
            ZoomOut => ("Zoom out", with(plain, Key::PageDown)),
            ToggleText => ("Canvas or text", with(command, Key::E)),
            ToggleDock => ("Show or hide the dock", with(command, Key::J)),
            ToggleTheme => ("Light or dark", None),
            Run => ("Run", with(plain, Key::F5)),
            Stop => ("Stop", with(Modifiers::SHIFT, Key::F5)),
            Tune => ("Tune", None),
        }
    }

    fn all() -> impl Iterator<Item = Self> {
        Self::MENUS.iter().flat_map(|(_, menu)| menu.iter().copied().flatten().copied())
    }

    pub fn needing_a_graph() -> Vec<Self> {
        Self::all().filter(|command| !matches!(command, New | Open | Quit | ToggleTheme)).collect()
    }

    /// Whether its shortcut is ours even while text is being typed.
    fn interrupts_typing(self) -> bool {
        matches!(self, New | Open | Save | SaveAs | Close | Quit | Run | Stop | ToggleText | ToggleDock)
    }

    /// The command whose keys were pressed in this frame.
    pub fn pressed(context: &Context) -> Option<Self> {
        let is_typing = context.text_edit_focused();
        // The clipboard's keys arrive as events of their own.
        let keyed = Self::all().filter(|command| !matches!(command, Cut | Copy | Paste));
        let mut shortcuts: Vec<_> = keyed.filter_map(|command| Some((command.describe().1?, command))).collect();
        shortcuts.push((KeyboardShortcut::new(Modifiers::COMMAND, Key::Y), Redo));
        shortcuts.push((KeyboardShortcut::new(Modifiers::NONE, Key::Backspace), Delete));
        shortcuts.retain(|(_, command)| !is_typing || command.interrupts_typing());
        // A shortcut without Shift also matches with it, so those that have it go first.
        shortcuts.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
        context.input_mut(|input| {
            let clipboard = input.events.iter().filter(|_| !is_typing).find_map(|event| match event {
                Event::Cut => Some(Cut),
                Event::Copy => Some(Copy),
                _ => None,
            });
            clipboard.or_else(|| shortcuts.iter().find(|(keys, _)| input.consume_shortcut(keys)).map(|found| found.1))
        })
    }

    pub fn keys(self, context: &Context) -> String {
        self.describe().1.map(|shortcut| context.format_shortcut(&shortcut)).unwrap_or_default()
    }

    pub fn menu(ui: &mut Ui, menu: Menu, out: &mut Requests) {
        ui.set_min_width(190.0);
        for (index, group) in menu.iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            for &command in *group {
                let button = Button::new(command.describe().0).shortcut_text(command.keys(ui.ctx()));
                if ui.add_enabled(out.allows(command), button).clicked() {
                    out.push(command);
                }
            }
        }
    }
}
