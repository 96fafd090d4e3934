//! What panels ask for. They draw from shared state and change none of it; requests are met after the frame.

use egui::Pos2;
use gedae_document::Diagnostic;

use crate::check::Machine;
use crate::chooser::Purpose;
use crate::command::Command;
use crate::diagram::Jack;
use crate::palette::Wanted;
use crate::session::Action;

pub enum Request {
    Edit(Action),
    Command(Command),
    Add {
        kind: &'static str,
        at: Pos2,
        wanted: Wanted,
    },
    /// Opens the list of boxes to add.
    Pick {
        at: Pos2,
        wanted: Wanted,
    },
    /// Selects boxes by their flattened names, and brings them into view.
    Reveal(Vec<String>),
    GoTo(Diagnostic),
    Probe(Jack),
    /// Goes back out until this many subgraphs are entered.
    LeaveTo(usize),
    Choose(Purpose),
    Paste(String),
    /// Tells the user why something was not done.
    Refuse(String),
    SetTarget(Machine),
}

impl Request {
    /// Whether it points into the diagram by index, and so is void once the graph has changed.
    pub fn has_indices(&self) -> bool {
        match self {
            Self::Edit(action) => {
                matches!(action, Action::Move { .. } | Action::Connect { .. } | Action::Disconnect(_))
            }
            Self::Add { wanted, .. } | Self::Pick { wanted, .. } => !matches!(wanted, Wanted::Any),
            other => matches!(other, Self::Probe(_)),
        }
    }
}

impl From<Action> for Request {
    fn from(action: Action) -> Self {
        Self::Edit(action)
    }
}

impl From<Command> for Request {
    fn from(command: Command) -> Self {
        Self::Command(command)
    }
}

#[derive(Default)]
pub struct Requests {
    pub list: Vec<Request>,
    /// The commands that make no sense at the moment.
    pub disabled: Vec<Command>,
}

impl Requests {
    pub fn push(&mut self, request: impl Into<Request>) {
        self.list.push(request.into());
    }

    pub fn extend(&mut self, request: Option<impl Into<Request>>) {
        self.list.extend(request.map(Into::into));
    }

    pub fn allows(&self, command: Command) -> bool {
        !self.disabled.contains(&command)
    }
}
