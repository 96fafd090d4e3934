//! The values of the constants that a phase looks up, worked out in double precision before it starts.

use std::collections::{BTreeSet, HashMap};

use gedae_document::Diagnostic;
use gedae_primitives::ir::{Array, NodeId};
use gedae_primitives::reference;

use crate::Graph;
use crate::schedule::{Phase, Work};

pub(crate) struct Constants(HashMap<NodeId, Array>);

impl Constants {
    /// `held` has the values that earlier phases found.
    pub fn of_phase(graph: &Graph, phase: &Phase, held: &HashMap<NodeId, Array>) -> Result<Self, Diagnostic> {
        let program = &graph.program;
        let mut wanted: BTreeSet<NodeId> = phase.buffers.iter().map(|buffer| buffer.node).collect();
        for code in phase.tasks.iter().filter_map(|task| Some(&task.stage()?.code)) {
            wanted.extend(code.locals.iter().filter_map(|local| Some(local.resident.as_ref()?.constant?.0)));
            for step in &code.steps {
                match &step.work {
                    Work::Transform(transform) => {
                        wanted.extend(transform.window.into_iter().chain(transform.spectrum()))
                    }
                    Work::Line { node, inputs, .. } => wanted.extend(&program[*node].inputs[inputs.len()..]),
                    _ => {}
                }
            }
        }
        Self::new(graph, wanted.into_iter().filter(|node| program[*node].is_constant()).collect(), held)
    }

    pub fn new(graph: &Graph, wanted: Vec<NodeId>, held: &HashMap<NodeId, Array>) -> Result<Self, Diagnostic> {
        let arrays = reference::evaluate(&graph.program, &wanted, held.clone(), &[]);
        let arrays = arrays.map_err(|failure| graph.error_at(failure.at, failure.message))?;
        Ok(Self(wanted.into_iter().zip(arrays).collect()))
    }

    /// Real and imaginary parts side by side, in C order.
    pub fn scalars(&self, node: NodeId) -> &[f64] {
        &self.0[&node].scalars
    }

    /// One part of element `index`. A constant of one element serves every index, and any other is zero beyond its end.
    pub fn part(&self, node: NodeId, index: usize, imaginary: bool) -> f64 {
        let array = &self.0[&node];
        let index = if array.shape.elements() == 1 { 0 } else { index };
        match (array.complex, imaginary) {
            (false, true) => 0.0,
            (false, false) => array.scalars.get(index).copied().unwrap_or(0.0),
            (true, _) => array.scalars.get(2 * index + usize::from(imaginary)).copied().unwrap_or(0.0),
        }
    }
}

/// A double's low and high words, as the kernels load and store them.
pub(super) fn words(value: f64) -> [f32; 2] {
    [value.to_bits() as u32, (value.to_bits() >> 32) as u32].map(f32::from_bits)
}
