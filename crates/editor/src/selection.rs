//! What the user has selected.

use std::collections::BTreeSet;

use crate::diagram::Diagram;

/// Some boxes, or one wire.
#[derive(Clone, Default)]
pub struct Selection {
    pub boxes: BTreeSet<String>,
    pub wire: Option<usize>,
}

impl Selection {
    pub fn of(boxes: impl IntoIterator<Item = String>) -> Self {
        Self { boxes: boxes.into_iter().collect(), wire: None }
    }

    pub fn has(&self, diagram: &Diagram, node: usize) -> bool {
        self.boxes.contains(&diagram.nodes[node].name)
    }

    /// The selected node, if there is just one.
    pub fn only(&self, diagram: &Diagram) -> Option<usize> {
        Some(diagram.find(self.boxes.first().filter(|_| self.boxes.len() == 1)?)?.0)
    }
}
