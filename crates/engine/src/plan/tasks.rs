//! Builds a phase's tasks and buffers from its cuts.

use std::collections::{BTreeSet, HashMap};

use gedae_document::Diagnostic;
use gedae_primitives::ir::{Axis, BoxId, Node, NodeId, Op};

use super::dataflow::{Dataflow, Origin};
use super::layout::{self, Wish};
use super::partition::{Cuts, Root};
use super::phases::Goal;
use super::strips::{Constraints, Draft, strips};
use super::views::{Chain, SAME_AXES};
use super::{Context, compile, flops, tables};
use crate::Settings;
use crate::schedule::{Access, Buffer, BufferId, Choice, Job, Phase, Reason, Span, Stage, Storage, Task, TaskId};

/// The tasks, and each one's table entries. Until later passes choose better, a task has no SPEs and a block of one
/// granule, and a stage neither prefetches nor streams.
pub(super) fn tasks(
    context: &Context,
    cuts: &Cuts,
    goals: &[Goal],
    block_limits: &HashMap<NodeId, u64>,
) -> Result<(Phase, Vec<Settings>), Diagnostic> {
    let program = &context.graph.program;
    let mut builder = Builder { context, phase: Phase::default(), settings: Vec::new(), buffers: HashMap::new() };
    // Readers go first, so that each buffer is laid out as they would like before its producer is oriented.
    let mut wishes: HashMap<NodeId, Wish> = HashMap::new();
    let mut drafts = Vec::new();
    for root in &cuts.roots {
        let wish = wishes.get(&root.node).copied().filter(|_| !cuts.dense[root.node.0]).unwrap_or(Wish::COrder);
        let buffer = builder.stream(root.node, wish);
        let put = builder.access(&Chain::new(program, root.node, SAME_AXES, false, |_, _| true), buffer, Span::SAME);
        let flow = Dataflow::new(program, &cuts.stored, root.node, root.line.unwrap_or(Axis::TIME));
        let boxes = boxes_of(&flow);
        let settings = tables::settings(context.graph, root.partition, &boxes)?;
        let constraints = Constraints { settings: &settings, longest_block: block_limits.get(&root.node).copied() };
        let draft = strips(context, cuts, root, flow, &put, &constraints)?;
        for value in &draft.flow.values {
            if let Origin::Get(chain) = &value.origin {
                let wish = draft.orientation.wish(&draft.flow, chain);
                wishes
                    .entry(chain.stored)
                    .and_modify(|earlier| *earlier = if *earlier == wish { wish } else { Wish::COrder })
                    .or_insert(wish);
            }
        }
        drafts.push((root, draft, put, boxes, settings));
    }
    for &source in cuts.sources.iter().rev() {
        builder.read(source)?;
    }
    for (root, draft, put, boxes, settings) in drafts.into_iter().rev() {
        builder.stage(root, draft, put, boxes, settings);
    }
    for goal in goals {
        builder.sink(cuts, goal)?;
    }
    Ok((builder.phase, builder.settings))
}

/// The boxes of a stage, in the order in which they run.
fn boxes_of(flow: &Dataflow) -> Vec<BoxId> {
    let mut seen = BTreeSet::new();
    let streams = flow.nodes.iter().map(|node| &flow.program[*node]).filter(|node| !node.is_constant());
    streams.map(|node| node.origin).filter(|origin| seen.insert(*origin)).collect()
}

struct Builder<'a> {
    context: &'a Context<'a>,
    phase: Phase,
    settings: Vec<Settings>,
    /// By node, and for a constant by its form.
    buffers: HashMap<(NodeId, Option<Storage>), BufferId>,
}

impl<'a> Builder<'a> {
    fn node(&self, id: NodeId) -> &'a Node {
        &self.context.graph.program[id]
    }

    fn stream(&mut self, node: NodeId, wish: Wish) -> BufferId {
        let layout = layout::layout(self.node(node), wish);
        self.phase.buffers.push(Buffer { node, storage: Storage::Ring { ticks: 1 }, layout, producer: None });
        *self.buffers.entry((node, None)).or_insert(BufferId(self.phase.buffers.len() - 1))
    }

    fn table(&mut self, node: NodeId, storage: Storage) -> BufferId {
        let complex = self.node(node).complex || storage != Storage::Table;
        let layout = layout::dense(&Node { complex, ..self.node(node).clone() });
        *self.buffers.entry((node, Some(storage))).or_insert_with(|| {
            self.phase.buffers.push(Buffer { node, storage, layout, producer: None });
            BufferId(self.phase.buffers.len() - 1)
        })
    }

    fn access(&self, chain: &Chain, buffer: BufferId, ticks: Span) -> Access {
        chain.access(buffer, &self.phase.buffers[buffer.0].layout, ticks)
    }

    fn push(&mut self, task: Task, settings: Settings) {
        if let Some(buffer) = task.output {
            self.phase.buffers[buffer.0].producer = Some(TaskId(self.phase.tasks.len()));
        }
        self.phase.tasks.push(task);
        self.settings.push(settings);
    }

    /// A task that moves the stream `node` for the box `origin`, and its table entries.
    fn mover(&self, node: NodeId, origin: BoxId, job: Job) -> Result<(Task, Settings), Diagnostic> {
        let graph = self.context.graph;
        let partition = self.context.partitions[origin.0];
        let settings = tables::settings(graph, partition, &[origin])?;
        Ok((Task::new(graph.name(origin), vec![origin], job, self.node(node)), settings))
    }

    fn read(&mut self, node: NodeId) -> Result<(), Diagnostic> {
        let Op::Source(source) = self.node(node).op else { unreachable!("sources alone are read") };
        let buffer = self.stream(node, Wish::COrder);
        if self.context.options.in_memory || self.context.graph.sources[source.0].file.is_none() {
            self.phase.buffers[buffer.0].storage = Storage::Whole;
        } else {
            let (task, settings) = self.mover(node, self.node(node).origin, Job::Read(source))?;
            self.push(Task { output: Some(buffer), ..task }, settings);
        }
        Ok(())
    }

    fn stage(&mut self, root: &Root, draft: Draft, put: Access, boxes: Vec<BoxId>, settings: Settings) {
        let Draft { flow, tiling, mut code, requests, reason, .. } = draft;
        let program = flow.program;
        let inputs = requests.iter().map(|request| {
            let value = &flow.values[request.value];
            let ticks = if flow.line == Axis::TIME { request.span } else { Span::SAME };
            match (&value.origin, request.table) {
                (Origin::Get(chain), _) if tiling.per_tick > 1 => {
                    let flat = Chain::new(program, value.node, SAME_AXES, true, |node, _| node == chain.stored);
                    self.access(&flat, self.buffers[&(chain.stored, None)], ticks)
                }
                (Origin::Get(chain), _) => self.access(chain, self.buffers[&(chain.stored, None)], ticks),
                (_, form) => {
                    let buffer = self.table(value.node, form.unwrap_or(Storage::Table));
                    let chain = Chain::new(program, value.node, value.axes, false, |_, _| true).at(value.slice);
                    self.access(&chain, buffer, ticks)
                }
            }
        });
        let inputs: Vec<_> = inputs.collect();
        compile::fuse(&mut code, &tiling, &inputs, &put);

        let streams = flow.values.iter().filter(|value| value.is_computed() && !program[value.node].is_constant());
        let work: Vec<_> = streams
            .map(|value| {
                let rate = if flow.line == Axis::TIME { flow.weight(value) } else { 1.0 };
                (
                    program[value.node].origin,
                    flops::per_element(program, value.node) * flow.elements(value) as f64 * rate,
                )
            })
            .collect();
        let graph = self.context.graph;
        let heaviest = work
            .iter()
            .max_by(|first, second| first.1.total_cmp(&second.1))
            .map_or(program[root.node].origin, |most| most.0);
        let name = root.partition.map_or(graph.name(heaviest), |partition| &graph.tables.partitions[partition].name);
        let (output, granule) = (Some(put.buffer), if flow.line == Axis::TIME { flow.granule() as u64 } else { 1 });
        let stage = Stage {
            root: root.node,
            line: flow.line,
            nodes: flow.nodes,
            partition: root.partition,
            tiling,
            buffers: 1,
            code,
            put,
            streaming: false,
            flops: work.iter().map(|(_, flops)| flops).sum(),
        };
        let ends = format!("ends after {}: {}", graph.name(program[root.node].origin), root.why);
        let reasons =
            vec![Reason { choice: Choice::Partition, text: ends }, Reason { choice: Choice::Strip, text: reason }];
        let task = Task::new(name, boxes, Job::Stage(Box::new(stage)), &program[root.node]);
        self.push(Task { inputs, output, granule, block: granule, reasons, ..task }, settings);
    }

    fn sink(&mut self, cuts: &Cuts, goal: &Goal) -> Result<(), Diagnostic> {
        let graph = self.context.graph;
        let chain = Chain::new(&graph.program, goal.node, SAME_AXES, true, |node, _| cuts.stored[node.0]);
        let buffer = self.buffers[&(chain.stored, None)];
        let origin = match goal.job {
            Job::Write(sink) => {
                if self.context.options.in_memory && graph.sinks[sink].file.is_some() {
                    self.phase.buffers[buffer.0].storage = Storage::Whole;
                }
                graph.sinks[sink].origin
            }
            Job::Hold { node, .. } => self.node(node).origin,
            _ => unreachable!("a goal is a sink or a hold"),
        };
        let (task, settings) = self.mover(goal.node, origin, goal.job.clone())?;
        self.push(Task { inputs: vec![self.access(&chain, buffer, Span::SAME)], ..task }, settings);
        Ok(())
    }
}

impl Task {
    fn new(name: &str, boxes: Vec<BoxId>, job: Job, node: &Node) -> Self {
        Self {
            name: name.into(),
            boxes,
            job,
            length: node.length.expect("tasks work on streams"),
            token: node.scalars(),
            inputs: Vec::new(),
            output: None,
            spes: Vec::new(),
            block: 1,
            granule: 1,
            reasons: Vec::new(),
        }
    }
}
