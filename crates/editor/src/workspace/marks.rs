//! Ties what the engine found to the nodes and jacks of the diagram.

use gedae_document::Diagnostic;

use super::Workspace;
use super::dock::Tab;
use crate::canvas::{Marks, WireMark};
use crate::diagram::Jack;

impl Workspace {
    /// The check's problems, then those of the last run if that was of this version of the graph.
    pub(super) fn problems(&self) -> impl Iterator<Item = &Diagnostic> {
        let found = &self.findings.diagnostics;
        let is_new = |problem: &&Diagnostic| {
            found.iter().all(|other| (&other.message, &other.box_name) != (&problem.message, &problem.box_name))
        };
        found.iter().chain(self.runner.problems(self.meaning).iter().filter(is_new))
    }

    /// The node that is, or holds, the box with this flattened name.
    fn node_holding(&self, scope: &str, name: &str) -> Option<usize> {
        let local = name.strip_prefix(scope)?;
        Some(self.diagram.find(local).or_else(|| self.diagram.find(local.split_once('/')?.0))?.0)
    }

    pub(super) fn mark(&self) -> Marks {
        let (scope, diagram) = (self.session.scope(), &self.diagram);
        let mut marks = Marks::default();
        for (index, node) in diagram.nodes.iter().enumerate() {
            for jack in (0..node.outputs.len()).map(|port| Jack { node: index, port }) {
                if self.probes.has(&self.findings.carrier(&scope, diagram.output_pin(jack))) {
                    marks.probed.insert(jack);
                }
                let Some(stream) = self.findings.stream(&scope, diagram.output_pin(jack)) else { continue };
                let shape = gedae_files::show_shape(stream.extents());
                let (complex, constant, description) =
                    (stream.complex, stream.is_constant(), self.findings.describe(stream));
                marks.outputs.insert(jack, WireMark { complex, constant, shape, description });
            }
        }
        for problem in self.problems() {
            let Some(node) = problem.box_name.as_ref().and_then(|name| self.node_holding(&scope, name)) else {
                continue;
            };
            let (severity, _) = marks.problems.entry(node).or_insert((problem.severity, problem.message.clone()));
            *severity = problem.severity.max(*severity);
        }
        let pictures = self.probes.pictures();
        marks.pictures =
            pictures.filter_map(|(name, picture)| Some((self.node_holding(&scope, name)?, picture))).collect();

        let planned = self.findings.plan.as_ref().filter(|_| self.dock.shows(Tab::Tables));
        let traced = self.runner.latest().filter(|_| self.dock.shows(Tab::Trace)).map(|run| &run.plan);
        let Some(plan) = planned.or(traced) else { return marks };
        for (index, stage) in plan.stages.iter().enumerate() {
            for node in stage.boxes.iter().filter_map(|name| self.node_holding(&scope, name)) {
                marks.stages.entry(node).or_insert(index);
            }
        }
        let is_stored = |jack| plan.stored.contains(&self.findings.carrier(&scope, diagram.output_pin(jack)));
        marks.through_memory = (0..diagram.wires.len()).filter(|&wire| is_stored(diagram.wires[wire].from)).collect();
        marks
    }
}
