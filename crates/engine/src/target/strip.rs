//! One stage at one strip size: its transfers, its firings and the layout of its local store.

use std::collections::HashMap;

use gedae_primitives::ir::{Axis, BoxId, NodeId, Op};

use super::cost::cost;
use super::footprint::{Footprint, Line, element_bytes};
use super::{Buffer, Firing, Route, Target, Transfer};
use crate::Graph;

/// What an entry of a DMA list takes in the local store.
const LIST_ENTRY_BYTES: usize = 8;

/// How a node lies in system memory.
#[derive(Clone, Copy)]
pub(super) struct Stored {
    /// The axis along which it was written.
    pub along: Axis,
    /// This many of those rows are interleaved, so that a reader that crosses them gets blocks and not single elements.
    pub interleaved: usize,
}

/// What is fixed about a stage before its strip is chosen.
pub(super) struct Work<'a> {
    pub target: &'a Target,
    pub graph: &'a Graph,
    pub root: NodeId,
    /// The root's axis along which rows lie.
    pub axis: Axis,
    pub inputs: Vec<NodeId>,
    /// The outputs of earlier stages.
    pub stored: &'a HashMap<NodeId, Stored>,
    /// Whether a file takes the root, which must then be in C order.
    pub is_written: bool,
    /// Whether a later stage's rows cross this one's.
    pub is_crossed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub rows: usize,
    /// Elements of the root in a row.
    pub length: usize,
    pub buffers: usize,
}

pub(super) struct Lowered {
    pub gets: Vec<(NodeId, Transfer)>,
    pub firings: Vec<Firing>,
    pub put: Transfer,
    pub store: Vec<Buffer>,
    pub output: Stored,
}

impl Lowered {
    pub fn local_bytes(&self) -> usize {
        self.store.last().map_or(0, |buffer| buffer.offset + buffer.bytes)
    }

    pub fn transfers(&self) -> impl Iterator<Item = &Transfer> {
        self.gets.iter().map(|(_, get)| get).chain([&self.put])
    }
}

impl Work<'_> {
    pub fn footprint(&self, elements: usize) -> Footprint {
        Footprint::new(&self.graph.program, self.root, Line { axis: self.axis, elements }, &self.inputs)
    }

    /// A constant is laid out to suit the `line` that reads it, and a source is in C order.
    pub fn stored(&self, id: NodeId, line: Line) -> Stored {
        let node = &self.graph.program[id];
        let along = if node.is_constant() { line.axis } else { node.shape.innermost() };
        self.stored.get(&id).copied().unwrap_or(Stored { along, interleaved: 1 })
    }

    pub fn lower(&self, size: Size) -> Lowered {
        let program = &self.graph.program;
        let footprint = self.footprint(size.length);
        let mut firings = Vec::new();
        let mut gets = Vec::new();
        let mut offset = 0;
        for (&id, lines) in &footprint.fetched {
            let lines: Vec<_> = lines.values().copied().collect();
            let stored = self.stored(id, lines[0]);
            let get = Transfer { offset, ..self.transfer(id, stored, &lines, size.rows) };
            offset += get.bytes();
            if lines[0].axis != stored.along && size.rows > 1 {
                firings.push(self.transpose(id, size.rows * lines.iter().map(|line| line.elements).sum::<usize>()));
            }
            gets.push((id, get));
        }

        let computed: Vec<_> = footprint.computed.iter().map(|(&id, &line)| (&program[id], line)).collect();
        for nodes in computed.chunk_by(|a, b| a.0.origin == b.0.origin) {
            let costs = nodes.iter().map(|&(node, line)| cost(program, node, line, &self.target.routines));
            let (ns, flops) = costs.fold((0.0, 0.0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1));
            if ns > 0.0 {
                let rows = size.rows as f64;
                firings.push(Firing { boxes: vec![self.name(nodes[0].0.origin)], ns: ns * rows, flops: flops * rows });
            }
        }

        let output = match self.is_written {
            true => Stored { along: program[self.root].shape.innermost(), interleaved: 1 },
            false => Stored { along: self.axis, interleaved: if self.is_crossed { size.rows } else { 1 } },
        };
        if size.rows > 1 && (output.interleaved > 1 || output.along != self.axis) {
            firings.push(self.transpose(self.root, size.rows * size.length));
        }
        let put = self.transfer(self.root, output, &[Line { axis: self.axis, elements: size.length }], size.rows);
        let mut lowered = Lowered { gets, firings, put, store: Vec::new(), output };
        let strip_bytes = (size.rows * footprint.live_bytes(program)).max(offset).max(lowered.put.bytes());
        lowered.store = self.lay_out(&footprint, &lowered, size.buffers, strip_bytes);
        lowered
    }

    fn name(&self, id: BoxId) -> String {
        self.graph.name(id).into()
    }

    /// It is shown under the box of the view that turns the data, if there is one.
    fn transpose(&self, id: NodeId, elements: usize) -> Firing {
        let program = &self.graph.program;
        let turns = |node: &NodeId| matches!(program[*node].op, Op::Permute { .. }) && program[*node].inputs == [id];
        let origin = program[(id.0..program.len()).map(NodeId).find(turns).unwrap_or(id)].origin;
        let complex_elements = (elements * program[id].parts()) as f64 / 2.0;
        Firing {
            boxes: vec![self.name(origin)],
            ns: self.target.routines.transpose.linear_ns(complex_elements),
            flops: 0.0,
        }
    }

    /// One transfer for `rows` of each of the `lines`.
    fn transfer(&self, id: NodeId, stored: Stored, lines: &[Line], rows: usize) -> Transfer {
        let (node, rules) = (&self.graph.program[id], self.target.dma);
        let line = lines.iter().copied().fold(lines[0], |a, b| if b.elements > a.elements { b } else { a });
        let extent = |axis| if axis == Axis::TIME { usize::MAX } else { node.shape[axis] };
        // System memory is ours to lay out, so rows and blocks are padded. Long ones are worth padding to a line.
        let padded = |elements: usize| {
            let bytes = elements * element_bytes(node);
            bytes.next_multiple_of(if bytes >= 8 * rules.line { rules.line } else { rules.alignment })
        };
        let aligned = |bytes: usize| (bytes, bytes.isolate_lowest_one());
        let line_bytes = line.elements * element_bytes(node);
        let (runs, (run_bytes, alignment)) = if line.axis != stored.along {
            let (across, along) = (rows.min(extent(stored.along)), stored.interleaved.min(line.elements));
            (rows.div_ceil(across) * line.elements.div_ceil(along), aligned(padded(across * along)))
        } else if line.elements >= extent(line.axis) {
            // Rows too short to pad stay packed.
            let is_packed = line_bytes < 4 * rules.alignment;
            (1, aligned(if is_packed { padded(rows * line.elements) } else { rows * padded(line.elements) }))
        } else if line_bytes.is_multiple_of(rules.alignment) {
            (rows, aligned(line_bytes))
        } else {
            // Such pieces start anywhere, so the run is widened to the boundary before it.
            (rows, (line_bytes.next_multiple_of(rules.alignment) + rules.alignment, rules.alignment))
        };
        let (box_name, runs, entry_bytes) = (self.name(node.origin), runs * lines.len(), run_bytes.min(rules.largest));
        let route = Route::Memory;
        let transfer = Transfer { box_name, route, offset: 0, runs, run_bytes, alignment, entry_bytes, commands: 0 };
        Transfer { commands: transfer.entries().div_ceil(rules.list_entries), ..transfer }
    }

    fn lay_out(&self, footprint: &Footprint, lowered: &Lowered, buffers: usize, strip_bytes: usize) -> Vec<Buffer> {
        let program = &self.graph.program;
        let mut parts: Vec<_> = (1..=buffers).map(|number| (format!("strip {number}"), strip_bytes)).collect();
        parts.extend(footprint.largest_row(program).map(|(bytes, _)| ("a row of scratch".into(), bytes)));
        // A single number is an operand, not a table.
        let tables = footprint.tables.iter().filter(|&(_, &bytes)| bytes > 8);
        parts.extend(tables.map(|(&id, &bytes)| (format!("table of {}", self.name(program[id].origin)), bytes)));
        let transforms = footprint.computed.iter().filter(|(id, _)| matches!(program[**id].op, Op::Fft { .. }));
        // A quarter of the longest transform's circle serves them all.
        parts.extend(transforms.map(|(_, line)| 2 * line.elements).max().map(|bytes| ("twiddles".into(), bytes)));
        let entries: usize = lowered.transfers().map(Transfer::entries).filter(|&entries| entries > 1).sum();
        parts.extend((entries > 0).then(|| ("DMA lists".into(), buffers * entries * LIST_ENTRY_BYTES)));

        let mut end = self.target.code_and_stack;
        let place = |(label, bytes)| {
            let offset = end.next_multiple_of(self.target.dma.line);
            end = offset + bytes;
            Buffer { label, offset, bytes }
        };
        parts.into_iter().map(place).collect()
    }
}
