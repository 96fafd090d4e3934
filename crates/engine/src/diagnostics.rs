//! Everything that is wrong with a graph, as one error.

use std::fmt;

use gedae_document::Diagnostic;

#[derive(Clone, Debug, Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Diagnostic::is_error)
    }

    /// `value`, unless there are errors.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.has_errors() { Err(self) } else { Ok(value) }
    }

    /// Adds a diagnostic about a name that matches none of `candidates`, and offers the nearest.
    pub(crate) fn push_misspelt<'a>(
        &mut self,
        diagnostic: Diagnostic,
        wrong: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) {
        // Each search reads every name, so unlimited searches would take quadratic time.
        const MOST_SEARCHES: usize = 100;
        self.push(if self.0.len() < MOST_SEARCHES { diagnostic.suggesting(wrong, candidates) } else { diagnostic });
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for Diagnostics {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics)
    }
}

/// One to a line.
impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Diagnostics {}
