//! Takes the user to a box or a problem, in and out of subgraphs.

use gedae_document::Diagnostic;

use super::Workspace;
use super::text::TextView;
use crate::selection::Selection;

impl Workspace {
    pub(super) fn leave_to(&mut self, depth: usize) {
        self.selection = Selection::of(self.session.trail().nth(depth).map(String::from));
        self.session.leave_to(depth);
    }

    /// Enters the subgraph that holds the first of these boxes, and selects those that are there.
    pub(super) fn reveal(&mut self, names: &[String]) -> bool {
        let Some(first) = names.first() else { return false };
        while !first.starts_with(&self.session.scope()) {
            let depth = self.session.trail().len();
            self.session.leave_to(depth - 1);
        }
        while let Some(rest) = first.strip_prefix(&self.session.scope())
            && self.session.document().is_ok_and(|document| document.find_box(rest).is_none())
            && let Some((outer, _)) = rest.split_once('/')
            && self.session.enter(outer).is_ok()
        {}
        self.catch_up();
        let scope = self.session.scope();
        let here =
            names.iter().filter_map(|name| name.strip_prefix(&scope)).filter(|name| self.diagram.find(name).is_some());
        self.selection = Selection::of(here.map(String::from));
        if !self.selection.boxes.is_empty() {
            self.canvas.view.reveal(self.diagram.bounds_of(|name| self.selection.boxes.contains(name)));
        }
        !self.selection.boxes.is_empty()
    }

    /// Shows a problem's box or, if it has none or the text is being shown, its place in the text.
    pub(super) fn go_to(&mut self, diagnostic: &Diagnostic) {
        let has_box = self.reveal(diagnostic.box_name.as_slice());
        if diagnostic.box_name.is_none()
            && diagnostic.file.as_ref().and_then(|file| file.path()) == Some(self.session.path())
        {
            self.session.leave_to(0);
        }
        let is_here = diagnostic.file.as_ref().is_some_and(|file| file.text() == self.session.text());
        if let Some(span) = diagnostic.span.filter(|_| is_here && (!has_box || self.text.is_some())) {
            self.text = Some(TextView::at(span));
        }
        self.dock.shrink();
    }
}
