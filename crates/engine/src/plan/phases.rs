//! Splits a run into passes. A value held from a whole stream is known only after the pass that reads that stream.

use gedae_document::Diagnostic;
use gedae_primitives::ir::{NodeId, Op, Program, Summary};

use crate::Graph;
use crate::schedule::Job;

/// A stream that a phase must deliver, and the task that takes it.
pub(super) struct Goal {
    pub node: NodeId,
    pub job: Job,
}

/// The goals of each phase. Each is in the earliest phase that has all its constants.
pub(super) fn phases(graph: &Graph) -> Result<Vec<Vec<Goal>>, Diagnostic> {
    let program = &graph.program;
    let depths = depths(graph)?;
    let sinks =
        graph.sinks.iter().enumerate().map(|(index, sink)| Goal { node: sink.wire.node, job: Job::Write(index) });
    let needed = upstream(program, graph.sinks.iter().map(|sink| sink.wire.node));
    let holds = program.ids().filter(|node| needed[node.0]).filter_map(|node| {
        let Op::Hold(summary) = program[node].op else { return None };
        let ticks = if summary == Summary::First { 1 } else { u64::MAX };
        Some(Goal { node: program[node].inputs[0], job: Job::Hold { node, ticks } })
    });
    let mut phases: Vec<Vec<Goal>> = Vec::new();
    // A constant that a sink takes needs no pass: the runtime delivers it at the end.
    for goal in holds.chain(sinks).filter(|goal| !program[goal.node].is_constant()) {
        let depth = depths[goal.node.0];
        phases.resize_with(phases.len().max(depth + 1), Vec::new);
        phases[depth].push(goal);
    }
    phases.retain(|goals| !goals.is_empty());
    Ok(phases)
}

/// A node's inputs, with the stream that a loop's placeholder stands for.
fn feeders(program: &Program, node: NodeId) -> impl Iterator<Item = NodeId> {
    let target = if let Op::Feedback(target) = program[node].op { target } else { None };
    program[node].inputs.iter().copied().chain(target)
}

fn upstream(program: &Program, from: impl Iterator<Item = NodeId>) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; program.len()], from.collect::<Vec<_>>());
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node.0], true) {
            pending.extend(feeders(program, node));
        }
    }
    reached
}

/// For each node, the most holds on any path to it.
fn depths(graph: &Graph) -> Result<Vec<usize>, Diagnostic> {
    let program = &graph.program;
    let is_hold = |node: NodeId| matches!(program[node].op, Op::Hold(_));
    let holds = program.ids().filter(|node| is_hold(*node)).count();
    let mut depths = vec![0; program.len()];
    let mut changed = true;
    // Only a loop's back edge makes another sweep necessary.
    while std::mem::take(&mut changed) {
        for node in program.ids() {
            let depth =
                feeders(program, node).map(|input| depths[input.0]).max().unwrap_or(0) + usize::from(is_hold(node));
            if depth > holds {
                let message = "this needs a whole stream, so it cannot be inside a feedback loop";
                return Err(graph.error_at(program[node].origin, message));
            }
            changed |= std::mem::replace(&mut depths[node.0], depth) != depth;
        }
    }
    Ok(depths)
}
