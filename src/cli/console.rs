//! What the user reads. Answers go to standard output; talk about a run goes there too, unless an output does.

use std::fmt::Display;
use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use gedae_document::Diagnostic;
use gedae_engine::text::counted;

/// More would push the first, which are the likeliest causes, off any screen.
const MOST_SHOWN: usize = 100;

/// A reader that has gone, as `head` does, is no reason to fail.
pub fn answer(text: impl Display) {
    write!(anstream::stdout().lock(), "{text}").ok();
}

pub fn aside(text: impl Display) {
    write!(anstream::stderr().lock(), "{text}").ok();
}

#[derive(Clone, Copy)]
pub struct Console {
    pub stdout_is_taken: bool,
}

impl Console {
    pub fn say(self, text: impl Display) {
        if self.stdout_is_taken { aside(text) } else { answer(text) }
    }
}

pub fn report(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics.iter().take(MOST_SHOWN) {
        aside(format_args!("{}\n{}", render(diagnostic), if diagnostics.len() > 1 { "\n" } else { "" }));
    }
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    if errors > 1 {
        let shown = if errors > MOST_SHOWN { format!("; the first {MOST_SHOWN} are shown") } else { String::new() };
        aside(format_args!("{}{shown}\n", counted(errors as u64, "error")));
    }
}

fn render(diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message));
    let mut in_box = diagnostic.box_name.as_ref().map(|name| format!("in box {name:?}"));
    if let Some(file) = &diagnostic.file {
        let path = file.path().map(|path| path.display().to_string());
        match (diagnostic.span, path) {
            (Some(span), path) => {
                let annotation = AnnotationKind::Primary.span(span.range()).label(in_box.take());
                group = group.element(Snippet::source(file.text()).path(path).annotation(annotation));
            }
            (None, Some(path)) => group = group.element(Origin::path(path)),
            (None, None) => {}
        }
    }
    let group = group.elements(in_box.map(|note| Level::NOTE.message(note)));
    Renderer::styled().render(&[group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)))])
}
