//! What one row of a stage's output needs: the values that are computed for it, and those that are fetched.

use std::collections::BTreeMap;

use gedae_primitives::ir::{Axis, BoxId, IndexMap, Node, NodeId, Op, Program};

/// Neighbouring elements of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Line {
    pub axis: Axis,
    pub elements: usize,
}

#[derive(Debug, Default)]
pub(super) struct Footprint {
    /// In the order of their computing.
    pub computed: BTreeMap<NodeId, Line>,
    /// The lines of each node in system memory. Views of different places, such as two ticks, have a line each.
    pub fetched: BTreeMap<NodeId, BTreeMap<Option<NodeId>, Line>>,
    /// The constants that serve every row.
    pub tables: BTreeMap<NodeId, usize>,
    /// Whether some op needs its line whole.
    pub is_whole: bool,
    /// The last reader of each computed or fetched node.
    last_reader: BTreeMap<NodeId, NodeId>,
}

pub(super) fn element_bytes(node: &Node) -> usize {
    node.parts() * size_of::<f32>()
}

impl Line {
    /// No longer than the node is.
    fn within(self, node: &Node) -> Self {
        let is_unbounded = self.axis == Axis::TIME && !node.is_constant();
        Self { elements: if is_unbounded { self.elements } else { self.elements.min(node.shape[self.axis]) }, ..self }
    }

    fn with(self, elements: usize) -> Self {
        Self { elements, ..self }
    }
}

impl Footprint {
    /// Walks back from `root` to the nodes that are `stored` in system memory.
    pub fn new(program: &Program, root: NodeId, line: Line, stored: &[NodeId]) -> Self {
        let mut footprint = Self::default();
        let mut pending = BTreeMap::new();
        footprint.need(program, stored, root, line, NodeId(usize::MAX), &mut pending);
        while let Some((id, mut line)) = pending.pop_last() {
            let node = &program[id];
            if let Op::Fft { axis, .. }
            | Op::Rows { axis, .. }
            | Op::Matrix { axis }
            | Op::Interpolate { axis, .. }
            | Op::Scan { axis, .. } = node.op
                && axis == line.axis
                && axis != Axis::TIME
            {
                (footprint.is_whole, line.elements) = (true, node.shape[line.axis]);
            }
            footprint.computed.insert(id, line);
            for (position, &input) in node.inputs.iter().enumerate() {
                let elements = match node.op {
                    Op::Fir { .. } | Op::Matrix { .. } | Op::Scan { .. } | Op::Mix if position > 0 => {
                        footprint.tables.insert(input, program[input].scalars() * size_of::<f32>());
                        continue;
                    }
                    Op::Fir { up, down, .. } => {
                        ((line.elements - 1) * down + program[node.inputs[1]].shape.elements()).div_ceil(up)
                    }
                    Op::Reduce { window, .. } => line.elements.saturating_mul(window),
                    Op::Rows { .. } | Op::Matrix { .. } | Op::Interpolate { .. } => usize::MAX,
                    _ => line.elements,
                };
                footprint.need(program, stored, input, line.with(elements), id, &mut pending);
            }
        }
        footprint
    }

    /// Follows views, which cost nothing, down to a node that is computed or fetched.
    fn need(
        &mut self,
        program: &Program,
        stored: &[NodeId],
        mut id: NodeId,
        mut line: Line,
        reader: NodeId,
        pending: &mut BTreeMap<NodeId, Line>,
    ) {
        let mut place = None;
        let widen = |known: &mut Line, line: Line| known.elements = known.elements.max(line.elements);
        loop {
            let node = &program[id];
            line = line.within(node);
            if node.is_constant() && node.shape.elements() == node.shape[line.axis] {
                self.tables.insert(id, line.elements * element_bytes(node));
                return;
            } else if node.is_constant() || stored.contains(&id) {
                widen(self.fetched.entry(id).or_default().entry(place).or_insert(line), line);
                break;
            }
            match node.op {
                Op::Permute { from } => line.axis = from[line.axis.0],
                Op::Remap { axis, .. } if axis != line.axis => place = Some(id),
                Op::Remap { map: IndexMap::Affine { mul, div, .. }, .. } => {
                    line.elements = (line.elements - 1).saturating_mul(mul.unsigned_abs() as usize) / div as usize + 1;
                }
                Op::Remap { .. } => {}
                Op::Regroup { .. } => {
                    // The line lies along whichever of the input's axes has the same stride.
                    let input = program[node.inputs[0]].shape;
                    let stride = node.shape.stride(line.axis);
                    line.axis = Axis::all().find(|&axis| input.stride(axis) <= stride).unwrap_or(Axis::LAST);
                    // It may run on through several of the input's rows, which lie end to end.
                    if line.axis != Axis::TIME && line.elements > input[line.axis] && stored.contains(&node.inputs[0]) {
                        self.fetched.entry(node.inputs[0]).or_default().insert(Some(id), line);
                        id = node.inputs[0];
                        break;
                    }
                }
                _ => {
                    widen(pending.entry(id).or_insert(line), line);
                    break;
                }
            }
            id = node.inputs[0];
        }
        self.last_reader.entry(id).or_insert(reader);
    }

    fn bytes(&self, program: &Program, id: NodeId) -> usize {
        let fetched = self.fetched.get(&id).into_iter().flat_map(BTreeMap::values);
        fetched.chain(self.computed.get(&id)).map(|line| line.elements).sum::<usize>() * element_bytes(&program[id])
    }

    /// The most bytes that a row holds between one box and the next, where each box works in place.
    pub fn live_bytes(&self, program: &Program) -> usize {
        let mut dying: BTreeMap<NodeId, usize> = BTreeMap::new();
        for (&id, &reader) in &self.last_reader {
            *dying.entry(reader).or_default() += self.bytes(program, id);
        }
        let mut live: usize = self.fetched.keys().map(|&id| self.bytes(program, id)).sum();
        let mut most = live;
        let computed: Vec<_> = self.computed.keys().copied().collect();
        for nodes in computed.chunk_by(|&a, &b| program[a].origin == program[b].origin) {
            for id in nodes {
                live = live + self.bytes(program, *id) - dying.get(id).unwrap_or(&0);
            }
            most = most.max(live);
        }
        most
    }

    /// The largest row that is computed, with its box.
    pub fn largest_row(&self, program: &Program) -> Option<(usize, BoxId)> {
        self.computed
            .keys()
            .map(|&id| (self.bytes(program, id), program[id].origin))
            .max_by_key(|&(bytes, id)| (bytes, std::cmp::Reverse(id)))
    }
}
