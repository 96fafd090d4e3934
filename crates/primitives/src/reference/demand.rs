//! How many ticks of each node it takes to compute the wanted ones.

use std::collections::{BTreeMap, BTreeSet};

use super::Failure;
use crate::ir::{Axis, Count, Node, NodeId, Op, Program, Summary};

/// A node's inputs, or the node that a feedback stands for.
pub(super) fn operands(node: &Node) -> impl Iterator<Item = NodeId> + '_ {
    let target = if let Op::Feedback(target) = node.op { target } else { None };
    node.inputs.iter().copied().chain(target)
}

/// The ticks of `operand` that the first `ticks` of `node` depend on, were it long enough.
fn ticks_needed(node: &Node, operand: &Node, ticks: usize) -> usize {
    if ticks == 0 || operand.is_constant() {
        return ticks.min(1);
    }
    let last = ticks as i128 - 1;
    let last_needed = match node.op {
        Op::Hold(Summary::Mean) => i128::MAX - 1,
        Op::Remap { axis: Axis::TIME, map } => map.apply(last as i64, 0).into(),
        Op::Regroup { hop, offset } => (last * hop as i128 + i128::from(offset) + node.shape.elements() as i128 - 1)
            .div_euclid(operand.shape.elements() as i128),
        Op::Fir { axis: Axis::TIME, up, down, offset } => {
            (last * down as i128 + i128::from(offset)).div_euclid(up as i128)
        }
        Op::Reduce { axis: Axis::TIME, window, .. } => (last + 1) * window as i128 - 1,
        _ => last,
    };
    (last_needed + 1).clamp(0, Count::ENDLESS.tokens.into()) as usize
}

/// The same for the first `elements` of `node`. An op that keeps its operand's order need not wait for a whole token,
/// so a cycle may pass through frames that are longer than its delay.
pub(super) fn elements_needed(node: &Node, operand: &Node, elements: usize) -> usize {
    let token = node.shape.elements();
    let whole = ticks_needed(node, operand, elements.div_ceil(token)).saturating_mul(operand.shape.elements());
    match node.op {
        _ if operand.is_constant() => whole,
        Op::Regroup { hop, offset: 0 } if hop == token => elements,
        Op::Map(_) | Op::Feedback(_) if operand.shape == node.shape => elements,
        _ => whole,
    }
}

pub(super) fn deadlock(node: &Node) -> Failure {
    Failure { at: node.origin, message: "its cycle needs each token before it is made; lengthen the `delay`".into() }
}

/// The ticks to compute of each node that `wanted` depends on. The search stops at supplied nodes.
pub(super) fn ticks_wanted(
    program: &Program,
    wanted: &[NodeId],
    is_supplied: impl Fn(NodeId) -> bool,
    counts: &[Count],
) -> Result<BTreeMap<NodeId, usize>, Failure> {
    let count = |id: NodeId| {
        program[id].length.map_or(Count::exactly(1), |length| counts.get(length.0).copied().unwrap_or_default())
    };
    let length = |id: NodeId| count(id).tokens as usize;
    let mut demand: BTreeMap<_, _> = wanted.iter().map(|&id| (id, length(id))).collect();
    let mut pending: BTreeSet<_> = wanted.iter().copied().collect();
    let mut laps = BTreeMap::new();
    while let Some(id) = pending.pop_last() {
        let (node, ticks) = (&program[id], demand[&id]);
        if is_supplied(id) {
            continue;
        }
        if ticks >= length(id) && !count(id).complete {
            let message = "its stream never ends, so there is no whole array; give the generator a `count`".into();
            return Err(Failure { at: node.origin, message });
        }
        if let Op::Feedback(_) = node.op {
            // Going round a cycle that can run never raises the demand, so it settles within a lap for each node.
            let lap: &mut usize = laps.entry(id).or_default();
            *lap += 1;
            if *lap > program.len() {
                return Err(deadlock(node));
            }
        }
        for operand in operands(node) {
            let needed = ticks_needed(node, &program[operand], ticks).min(length(operand));
            if demand.get(&operand).is_none_or(|&known| known < needed) {
                demand.insert(operand, needed);
                pending.insert(operand);
            }
        }
    }
    Ok(demand)
}
