//! Decides which nodes pass through system memory. Each of those is the root of a stage, which takes in as much of what
//! feeds it as can run along the same line.

use gedae_primitives::ir::{AXES, Axis, IndexMap, NodeId, Op, Precision, Program};

use super::Context;
use super::phases::Goal;
use super::slices;
use super::views::{self, Axes};

/// A view that moves further than this, or skips or repeats more, is cheaper through system memory.
const FARTHEST_SHIFT: i64 = 256;
const STEEPEST_VIEW: i64 = 16;
/// The most history, in ticks, that a filter may have to recompute for a later one: about a tenth of a row.
const LONGEST_OVERLAP: f64 = 160.0;
/// The most that a stage's rates may differ, which bounds its shortest row.
const WIDEST_RATES: f64 = 1024.0;
/// In rows no longer than this, a get spends more on finding its data than on moving it.
const SHORT_ROW: usize = 32;
/// These bound a stage's local store, and the compiler's recursion.
const MOST_NODES: usize = 1024;
const MOST_LINE_OPS: usize = 24;

pub(super) struct Root {
    pub node: NodeId,
    /// The axis that its ops may need; `None` if they are all elementwise.
    pub line: Option<Axis>,
    pub partition: Option<usize>,
    /// Why its values go to system memory.
    pub why: &'static str,
    nodes: usize,
    line_ops: usize,
}

pub(super) struct Cuts {
    /// Readers come before what they read, except around a loop.
    pub roots: Vec<Root>,
    pub sources: Vec<NodeId>,
    pub stored: Vec<bool>,
    /// Whether the node's buffer must be in C order with no gaps.
    pub dense: Vec<bool>,
}

/// Where in a stage a node would be computed.
#[derive(Clone, Copy)]
struct Site {
    stage: usize,
    axes: Axes,
    /// Along time: the node's ticks for each of the root's, and the ticks that neighbouring rows would both compute.
    rate: f64,
    overlap: f64,
    /// Whether only elementwise ops lie between it and the root.
    direct: bool,
    /// The stage's axis along which it is computed one index at a time.
    sliced: Option<Axis>,
}

impl Site {
    fn along_time(self, ratio: f64, history: f64) -> Self {
        Self { rate: self.rate * ratio, overlap: self.overlap * ratio + history, direct: false, ..self }
    }
}

/// What all the readers of a node ask of it.
#[derive(Clone, Copy)]
struct Demand {
    /// Or why it cannot be inside its reader's stage.
    site: Result<Site, &'static str>,
    dense: bool,
    /// The partition of the stages that read it, if they share one.
    partition: Option<usize>,
}

impl Demand {
    fn dense(why: &'static str, partition: Option<usize>) -> Self {
        Self { site: Err(why), dense: true, partition }
    }

    fn join(self, other: Self) -> Self {
        let site = self.site.and_then(|first| {
            let second = other.site?;
            let alike = first.stage == second.stage
                && first.axes == second.axes
                && first.rate == second.rate
                && first.sliced == second.sliced;
            let overlap = first.overlap.max(second.overlap);
            let joined = Site { overlap, direct: first.direct && second.direct, ..first };
            if alike { Ok(joined) } else { Err("it is read in several places") }
        });
        Self {
            site,
            dense: self.dense || other.dense,
            partition: self.partition.filter(|_| self.partition == other.partition),
        }
    }
}

pub(super) fn partition(context: &Context, goals: &[Goal]) -> Cuts {
    let program = &context.graph.program;
    let mut demands = vec![None; program.len()];
    goals.iter().for_each(|goal| ask(&mut demands, goal.node, Demand::dense("it leaves the graph", None)));
    let (lines, mut fed_back) = (natural_lines(program), vec![false; program.len()]);
    let (streams, beneath) = (streams_read(program), slices::lines_beneath(program, &lines, context.unrolling_budget));
    // A loop's last node comes after the placeholder that reads it, so it is asked for only once that is reached.
    loop {
        let mut sweep = Sweep {
            program,
            partitions: &context.partitions,
            lines: &lines,
            streams: &streams,
            beneath: &beneath,
            unrolling_budget: context.unrolling_budget,
            has_loops: fed_back.contains(&true),
            fed_back: fed_back.clone(),
            demands: demands.clone(),
            cuts: Cuts {
                roots: Vec::new(),
                sources: Vec::new(),
                stored: vec![false; program.len()],
                dense: vec![false; program.len()],
            },
        };
        program.ids().rev().for_each(|node| sweep.place(node));
        let mut settled = true;
        for node in program.ids().filter(|node| sweep.demands[node.0].is_some()) {
            if let Op::Feedback(Some(target)) = program[node].op
                && !std::mem::replace(&mut fed_back[target.0], true)
            {
                ask(&mut demands, target, Demand::dense("it is fed back", None));
                settled = false;
            }
        }
        if settled {
            return sweep.cuts;
        }
    }
}

fn ask(demands: &mut [Option<Demand>], node: NodeId, demand: Demand) {
    demands[node.0] = Some(demands[node.0].map_or(demand, |earlier| earlier.join(demand)));
}

/// One pass from the sinks to the sources.
struct Sweep<'a> {
    program: &'a Program,
    partitions: &'a [Option<usize>],
    lines: &'a [Option<Axis>],
    streams: &'a [usize],
    beneath: &'a [Option<Axis>],
    unrolling_budget: usize,
    has_loops: bool,
    fed_back: Vec<bool>,
    demands: Vec<Option<Demand>>,
    cuts: Cuts,
}

impl Sweep<'_> {
    fn place(&mut self, id: NodeId) {
        let node = &self.program[id];
        let Some(mut demand) = self.demands[id.0].filter(|_| !node.is_constant()) else { return };
        if node.precision == Precision::Double {
            return node.inputs.iter().for_each(|input| ask(&mut self.demands, *input, demand));
        }
        if let Op::Source(_) = node.op {
            self.cuts.sources.push(id);
            (self.cuts.stored[id.0], self.cuts.dense[id.0]) = (true, true);
            return;
        }
        if let Some(why) = self.must_store(id, demand) {
            (self.cuts.stored[id.0], self.cuts.dense[id.0]) = (true, demand.dense);
            let partition = self.partitions[node.origin.0];
            let site = Site {
                stage: self.cuts.roots.len(),
                axes: views::SAME_AXES,
                rate: 1.0,
                overlap: 0.0,
                direct: true,
                sliced: None,
            };
            let line = self.lines[id.0].or(self.beneath[id.0]);
            self.cuts.roots.push(Root { node: id, line, partition, why, nodes: 0, line_ops: 0 });
            demand = Demand { site: Ok(site), dense: false, partition };
        }
        let passed_on = match node.op {
            Op::Regroup { .. } => Demand::dense("its tokens are regrouped", demand.partition),
            _ => Demand { site: demand.site.and_then(|site| self.site_of_inputs(id, site)), ..demand },
        };
        node.inputs.iter().for_each(|input| ask(&mut self.demands, *input, passed_on));
    }

    /// Why the node must be a stage's root, if it must. A view that need not be folds into its readers' gets.
    fn must_store(&self, id: NodeId, demand: Demand) -> Option<&'static str> {
        let node = &self.program[id];
        let partition = self.partitions[node.origin.0];
        let is_view = views::is_view(&node.op);
        if partition != demand.partition && (partition.is_some() || !is_view) {
            return Some("the partition table ends a stage here");
        }
        let adds_ticks = matches!(
            node.op,
            Op::Remap { axis: Axis::TIME, map: IndexMap::Affine { div: 2.., .. } }
                | Op::Fir { axis: Axis::TIME, up: 2.., .. }
        );
        if adds_ticks && self.has_loops {
            return Some("its ticks come several at a time, which a feedback loop may be too short for");
        }
        if is_view {
            let needs_copy = demand.dense && views::flat_shift(self.program, id).is_none();
            return demand.site.err().filter(|_| needs_copy || self.fed_back[id.0]);
        }
        let site = match demand.site {
            Ok(site) => site,
            Err(why) => return Some(why),
        };
        let root = &self.cuts.roots[site.stage];
        let on_line = |axis: Axis| Some(site.axes[axis.0]) == root.line;
        let domain = self.program[root.node].shape;
        let mut batch = Axis::of_token().filter(|axis| !on_line(*axis) && site.sliced != Some(site.axes[axis.0]));
        if batch.any(|axis| node.shape[axis] != domain[site.axes[axis.0]]) {
            return Some("each value serves many rows of the next stage");
        }
        if root.nodes >= MOST_NODES || root.line_ops >= MOST_LINE_OPS {
            return Some("the next stage is full");
        }
        let Some(axis) = line_of(&node.op) else {
            let narrows = !node.complex && node.inputs.iter().any(|input| self.program[*input].complex);
            let turns = self.lines[id.0].is_some_and(|axis| !on_line(axis));
            let row = Axis::of_token().find(|axis| on_line(*axis)).map_or(usize::MAX, |axis| node.shape[axis]);
            if row <= SHORT_ROW && row > 1 && self.lines[id.0].is_none() && self.streams[id.0] > 1 {
                return Some("the next stage's rows are short, and each of its gets would cost more than this cut");
            }
            let gathers = self.lines[id.0].is_none() && self.beneath[id.0].is_some_and(|axis| !on_line(axis));
            return (narrows && turns || gathers)
                .then_some("the next stage runs along another axis, and here the data is smallest");
        };
        if !on_line(axis) {
            return Some("the next stage runs along another axis");
        }
        let inputs = self.moved(id, site);
        match node.op {
            Op::Scan { axis: Axis::TIME, .. } if !site.direct || is_narrow(self.program, id) => {
                Some("a recurrence is serial, and what follows need not be")
            }
            Op::Reduce { .. } if axis != Axis::TIME && node.shape[axis] > 1 => {
                Some("a long reduction is done in pieces")
            }
            _ if site.overlap > 4.0 && inputs.overlap > LONGEST_OVERLAP => {
                Some("the next filter would recompute too much of it")
            }
            _ if !site.direct && !(1.0 / WIDEST_RATES..WIDEST_RATES).contains(&inputs.rate) => {
                Some("the next stage's rate is too different")
            }
            Op::Fir { axis: Axis::TIME, up: 2.., .. } if site.rate.fract() != 0.0 => {
                Some("the next stage's rate is too different")
            }
            _ => None,
        }
    }

    fn site_of_inputs(&mut self, id: NodeId, site: Site) -> Result<Site, &'static str> {
        let node = &self.program[id];
        let root = &mut self.cuts.roots[site.stage];
        root.nodes += 1;
        root.line_ops += usize::from(!matches!(node.op, Op::Map(_) | Op::Permute { .. }));
        let line = root.line.map(|line| views::own_axis(site.axes, line));
        match node.op {
            // A slice that the stage spreads along that axis again would be computed for every index.
            Op::Remap { axis, .. }
                if site.sliced.is_none()
                    && self.program[root.node].shape[site.axes[axis.0]] == 1
                    && slices::can_unroll(self.program, id, line, self.unrolling_budget) =>
            {
                root.line_ops -= 1;
                Ok(Site { sliced: Some(site.axes[axis.0]), ..site })
            }
            Op::Remap { axis, map } if Some(site.axes[axis.0]) != root.line || !is_gentle(axis, map) => {
                Err("the next stage reads it through a view")
            }
            Op::Scan { axis: Axis::TIME, .. } if is_narrow(self.program, id) => {
                Err("the recurrence that follows is serial")
            }
            _ => Ok(self.moved(id, site)),
        }
    }

    /// The site of a node's inputs, if they are in its stage.
    fn moved(&self, id: NodeId, site: Site) -> Site {
        let node = &self.program[id];
        match node.op {
            Op::Map(_) | Op::Mix => site,
            Op::Permute { from } => Site { axes: views::through(site.axes, from), ..site },
            Op::Remap { axis: Axis::TIME, map: IndexMap::Affine { mul, add, div } } => {
                site.along_time(mul as f64 / div as f64, add.abs() as f64)
            }
            Op::Fir { axis: Axis::TIME, up, down, .. } => site
                .along_time(down as f64 / up as f64, self.program[node.inputs[1]].shape.elements() as f64 / up as f64),
            Op::Reduce { axis: Axis::TIME, window, .. } => site.along_time(window as f64, 0.0),
            _ => Site { direct: false, ..site },
        }
    }
}

/// The axis that an op must have in its rows.
pub(super) fn line_of(op: &Op) -> Option<Axis> {
    match *op {
        Op::Concat { axis }
        | Op::Fft { axis, .. }
        | Op::Fir { axis, .. }
        | Op::Reduce { axis, .. }
        | Op::Scan { axis, .. }
        | Op::Matrix { axis }
        | Op::Interpolate { axis, .. }
        | Op::Rows { axis, .. } => Some(axis),
        Op::Mix => Some(Axis::TIME),
        _ => None,
    }
}

/// Whether a view along the line is worth doing inside the local store.
pub(super) fn is_gentle(axis: Axis, map: IndexMap) -> bool {
    match map {
        IndexMap::Affine { mul, add, div } if axis == Axis::TIME => {
            add.abs() <= FARTHEST_SHIFT && mul.max(div) <= STEEPEST_VIEW
        }
        _ => true,
    }
}

/// Whether a token would leave most lanes idle.
fn is_narrow(program: &Program, id: NodeId) -> bool {
    program[id].shape.elements() < gedae_kernels::LANES / 2
}

/// For each elementwise node, roughly how many streams its expression reads.
fn streams_read(program: &Program) -> Vec<usize> {
    let mut streams: Vec<usize> = Vec::with_capacity(program.len());
    for node in program.ids().map(|id| &program[id]) {
        streams.push(match node.op {
            _ if node.is_constant() => 0,
            Op::Map(_) | Op::Index(_) => node.inputs.iter().fold(0, |sum, input| streams[input.0].saturating_add(sum)),
            _ => 1,
        });
    }
    streams
}

/// For each node, the line along which the most of what feeds it could join its stage.
fn natural_lines(program: &Program) -> Vec<Option<Axis>> {
    let mut lines: Vec<Option<Axis>> = Vec::with_capacity(program.len());
    for id in program.ids() {
        let node = &program[id];
        let inherited = node.inputs.iter().find_map(|input| lines[input.0]);
        lines.push(match node.op {
            _ if node.is_constant() => None,
            Op::Map(_) => inherited,
            Op::Permute { from } => (0..AXES).map(Axis).find(|axis| Some(from[axis.0]) == inherited),
            Op::Remap { axis, map } if is_gentle(axis, map) => {
                // Rows along this axis must be long, and along time the tokens small, to be worth saving a copy.
                let input = &program[node.inputs[0]];
                let suits = if axis == Axis::TIME { input.shape.elements() <= 64 } else { input.shape[axis] >= 64 };
                let repeats = matches!(map, IndexMap::Affine { div: 2.., .. });
                let starts_line = inherited.is_none() && suits && (repeats || matches!(input.op, Op::Map(_)));
                (inherited == Some(axis) || starts_line).then_some(axis)
            }
            ref op => line_of(op),
        });
    }
    lines
}
