//! The kinds of box that a program knows.

use super::BoxKind;
use crate::BoxError;

/// Kinds of box, ordered by family. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    kinds: Vec<BoxKind>,
}

impl Registry {
    /// The built-in boxes.
    pub fn standard() -> Self {
        let mut registry = Self::default();
        crate::boxes::all().for_each(|kind| registry.register(kind));
        registry
    }

    /// Adds a kind of box, in place of any with the same name.
    pub fn register(&mut self, kind: BoxKind) {
        self.kinds.retain(|other| other.name != kind.name);
        self.kinds.insert(self.kinds.partition_point(|other| other.family <= kind.family), kind);
    }

    pub fn get(&self, name: &str) -> Option<&BoxKind> {
        self.kinds.iter().find(|kind| kind.name == name)
    }

    /// As [`Registry::get`], with a likely fix if there is no such box.
    pub fn find(&self, name: &str) -> Result<&BoxKind, BoxError> {
        self.get(name).ok_or_else(|| {
            BoxError::new(format!("there is no box called `{name}`"))
                .fix("`gedae-run --list` shows them all")
                .suggest(name, self.iter().map(|kind| kind.name))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &BoxKind> {
        self.kinds.iter()
    }
}
