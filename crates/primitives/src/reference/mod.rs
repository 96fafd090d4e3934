//! Every op in plain double-precision loops: `--reference`, and the values of constants.

mod demand;
mod lines;
mod map;
mod slabs;
mod strided;

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use gedae_files::{Bulk, OutOfMemory};

use crate::ir::{Array, BoxId, Count, Node, NodeId, Op, Program, Summary};
use demand::{elements_needed, operands};
pub(crate) use map::apply;
use strided::Operand;

/// Why the box `at` has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub at: BoxId,
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// The whole arrays of the `wanted` nodes, in that order.
///
/// `supplied` has an array for each source that they depend on, and for any other node that is not to be computed.
/// `counts` is indexed by length, and may be empty if no stream is involved. Only the ticks that are needed are
/// computed, so an endless generator may feed a `head`.
pub fn evaluate(
    program: &Program,
    wanted: &[NodeId],
    mut supplied: HashMap<NodeId, Array>,
    counts: &[Count],
) -> Result<Vec<Array>, Failure> {
    let demand = demand::ticks_wanted(program, wanted, |id| supplied.contains_key(&id), counts)?;
    let mut run = Run { program, slots: HashMap::new() };
    for (&id, &ticks) in &demand {
        let Node { shape, complex, .. } = program[id];
        let given = supplied.remove(&id);
        let (done, computed) = given.as_ref().map_or((0, true), |array| (array.ticks * shape.elements(), false));
        let array = given.unwrap_or(Array { ticks, shape, complex, scalars: Vec::new().into() });
        run.slots.insert(id, Slot { array, done, computed, readers: 0, state: Vec::new() });
    }
    let computed: Vec<_> = demand.into_keys().filter(|id| run.slots[id].computed).collect();
    for id in computed.iter().flat_map(|&id| operands(&program[id])).chain(wanted.iter().copied()) {
        run.slots.entry(id).and_modify(|slot| slot.readers += 1);
    }

    // A node outside any cycle is finished on its first visit. Those of a cycle wait in `open` until its last node is
    // reached, and then take turns.
    let (mut open, mut cycle_end) = (Vec::new(), NodeId(0));
    for &id in &computed {
        open.push(id);
        cycle_end = operands(&program[id]).filter(|operand| run.slots[operand].computed).fold(cycle_end, NodeId::max);
        if id >= cycle_end {
            run.finish(&mut open)?;
        }
    }
    Ok(wanted.iter().filter_map(|&id| run.release(id).or_else(|| Some(run.slots.get(&id)?.array.clone()))).collect())
}

struct Slot {
    /// It has no scalars until its first turn, and then zeros where it is not done.
    array: Array,
    /// The elements at its start that have their values.
    done: usize,
    computed: bool,
    /// The uses of it that are still to finish.
    readers: usize,
    /// What a scan along time carries from one turn to the next.
    state: Vec<f64>,
}

impl Slot {
    /// The elements that it will have in the end.
    fn goal(&self) -> usize {
        self.array.ticks.saturating_mul(self.array.shape.elements())
    }
}

struct Run<'a> {
    program: &'a Program,
    slots: HashMap<NodeId, Slot>,
}

impl Run<'_> {
    /// Advances the `open` nodes in turn until none is left.
    fn finish(&mut self, open: &mut Vec<NodeId>) -> Result<(), Failure> {
        let program = self.program;
        while let Some(&first) = open.first() {
            let mut moved = false;
            for &id in open.iter() {
                let ready = self.ready(id);
                if ready > self.slots[&id].done {
                    self.extend(id, ready).map_err(|message| Failure { at: program[id].origin, message })?;
                    moved = true;
                }
            }
            let finished: Vec<_> = open.extract_if(.., |id| self.slots[id].done >= self.slots[id].goal()).collect();
            if !moved && finished.is_empty() {
                return Err(demand::deadlock(&program[first]));
            }
            for operand in finished.iter().flat_map(|&id| operands(&program[id])) {
                // A node of a cycle can outlast its last reader's need of it.
                if open.contains(&operand) {
                    continue;
                }
                self.release(operand);
            }
        }
        Ok(())
    }

    /// Ends one use of a node, and gives its array if that was the last.
    fn release(&mut self, id: NodeId) -> Option<Array> {
        let slot = self.slots.get_mut(&id)?;
        slot.readers -= 1;
        if slot.readers > 0 { None } else { self.slots.remove(&id).map(|slot| slot.array) }
    }

    /// How many of a node's elements its operands' elements so far allow.
    fn ready(&self, id: NodeId) -> usize {
        let (node, slot) = (&self.program[id], &self.slots[&id]);
        let is_possible = |elements: usize| {
            operands(node).all(|operand| {
                let slot = &self.slots[&operand];
                slot.done >= elements_needed(node, &self.program[operand], elements).min(slot.goal())
            })
        };
        if is_possible(slot.goal()) {
            return slot.goal();
        }
        // A turn of a short cycle is a few elements, so the search starts from those that are done.
        let (mut ready, mut step) = (slot.done, 1);
        while step > 0 {
            (ready, step) = match ready + step < slot.goal() && is_possible(ready + step) {
                true => (ready + step, 2 * step),
                false => (ready, step / 2),
            };
        }
        ready
    }

    /// Computes the node up to element `end`. A token that is left unfinished is computed again in the next turn.
    fn extend(&mut self, id: NodeId, end: usize) -> Result<(), String> {
        let node = &self.program[id];
        let Some(mut slot) = self.slots.remove(&id) else { return Ok(()) };
        if let Op::Data(make) = &node.op {
            slot.array = make.0()?;
        } else {
            if slot.done == 0 {
                let scalars = Bulk::zeroed((slot.goal() as u64).saturating_mul(node.parts() as u64));
                slot.array.scalars = scalars.map_err(|OutOfMemory(bytes)| {
                    let size = bytes as f64 / f64::from(1 << 30);
                    format!("its whole output needs {size:.1} GiB of memory, which is not free")
                })?;
            }
            let ticks = slot.done / node.shape.elements()..end.div_ceil(node.shape.elements());
            let output = &mut slot.array.scalars[ticks.start * node.scalars()..ticks.end * node.scalars()];
            let operand =
                |id: NodeId| Operand { array: &self.slots[&id].array, constant: self.program[id].is_constant() };
            compute(node, &operands(node).map(operand).collect::<Vec<_>>(), ticks, output, &mut slot.state)?;
        }
        slot.done = end;
        self.slots.insert(id, slot);
        Ok(())
    }
}

/// Fills `output`, which starts as zeros, with these ticks of a node.
fn compute(
    node: &Node,
    inputs: &[Operand],
    ticks: Range<usize>,
    output: &mut [f64],
    state: &mut Vec<f64>,
) -> Result<(), String> {
    match node.op {
        Op::Source(_) | Op::Data(_) => return Err("no values were supplied for this input".into()),
        Op::Feedback(None) => return Err("its cycle was never closed".into()),
        Op::Feedback(Some(_)) => output.copy_from_slice(&inputs[0].tokens(ticks)),
        Op::Hold(Summary::First) => output.copy_from_slice(&inputs[0].tokens(0..1)),
        Op::Hold(Summary::Mean) => {
            let Array { ticks, scalars, .. } = inputs[0].array;
            scalars.chunks(output.len()).for_each(|token| slabs::accumulate(output, token, 1.0));
            output.iter_mut().for_each(|sum| *sum /= (*ticks).max(1) as f64);
        }
        Op::Index(_) => {
            let first = if node.is_constant() { 0 } else { ticks.start };
            output.iter_mut().zip(first..).for_each(|(value, index)| *value = index as f64);
        }
        Op::Map(function) => map::map(node, function, inputs, ticks, output),
        Op::Mix => map::mix(inputs[0], inputs[1].array.scalars[0], ticks, output),
        Op::Permute { from } => strided::permute(node, from, inputs[0], ticks, output),
        Op::Regroup { hop, offset } => slabs::regroup(node, hop, offset, inputs[0], ticks, output),
        Op::Remap { axis, .. } | Op::Fir { axis, .. } | Op::Reduce { axis, .. } | Op::Scan { axis, .. } => {
            slabs::along(node, axis, inputs, ticks, output, state);
        }
        Op::Concat { axis }
        | Op::Fft { axis, .. }
        | Op::Matrix { axis }
        | Op::Interpolate { axis, .. }
        | Op::Rows { axis, .. } => lines::along(node, axis, inputs, ticks, output),
    }
    Ok(())
}
