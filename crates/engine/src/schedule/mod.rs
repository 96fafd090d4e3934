//! The plan for a run: plain data, whose size does not depend on the streams' lengths.
//!
//! [`Task`]s pass tokens through [`Buffer`]s in system memory, one block of ticks at a time. A [`Stage`] is a task that
//! computes; it cuts each block into strips, which its SPEs share.

mod access;
mod code;
mod rounds;
mod tiling;

pub use access::{Access, Bound, Envelope, Limits, Route, Run, Span, Window};
pub use code::{
    Code, Instruction, Local, LocalId, Map, Operand, Order, Place, Resident, Step, Transfer, Transform, Work,
};
pub use rounds::{Firing, Rounds};
pub use tiling::{Group, Groups, Tiling};

use gedae_kernels::Level;
use gedae_kernels::transfer::Packing;
use gedae_primitives::ir::{AXES, Axis, BoxId, LengthId, NodeId, SourceId};
use gedae_primitives::typed_index;

typed_index!(
    /// A task of one [`Phase`].
    TaskId
);
typed_index!(
    /// A buffer of one [`Phase`].
    BufferId
);

/// A schedule that has passed the verifier. The runtime's safety rests on that, so it cannot be changed.
#[derive(Clone, Debug)]
pub struct Plan(pub(crate) Schedule);

impl std::ops::Deref for Plan {
    type Target = Schedule;

    fn deref(&self) -> &Schedule {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub struct Schedule {
    pub spes: usize,
    pub level: Level,
    /// Each SPE's budget, in bytes.
    pub local_store: usize,
    /// Whether files are read whole before the run and written after it.
    pub in_memory: bool,
    /// System memory that the run needs, in bytes: buffers, constants, and files that must be held whole.
    pub memory_bytes: u64,
    /// Run one after another. There are several only if the graph holds a value of a whole stream.
    pub phases: Vec<Phase>,
}

impl Schedule {
    /// Every stage, in order.
    pub fn stages(&self) -> impl Iterator<Item = (&Task, &Stage)> {
        self.tasks().filter_map(|task| Some((task, task.stage()?)))
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.phases.iter().flat_map(|phase| &phase.tasks)
    }
}

/// One pass over the sources.
#[derive(Clone, Debug, Default)]
pub struct Phase {
    /// Producers come before their readers, except around a loop.
    pub tasks: Vec<Task>,
    pub buffers: Vec<Buffer>,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub name: String,
    pub boxes: Vec<BoxId>,
    pub job: Job,
    /// The stream whose ticks it counts.
    pub length: LengthId,
    /// `f32`s in one of its tokens.
    pub token: usize,
    pub inputs: Vec<Access>,
    pub output: Option<BufferId>,
    /// Empty for a sink that may block, which gets a thread of its own.
    pub spes: Vec<usize>,
    /// Ticks in a block: a multiple of `granule`.
    pub block: u64,
    /// A block starts at a multiple of this, so that every filter is at the same phase.
    pub granule: u64,
    pub reasons: Vec<Reason>,
}

impl Task {
    pub fn stage(&self) -> Option<&Stage> {
        match &self.job {
            Job::Stage(stage) => Some(stage),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Job {
    Read(SourceId),
    Stage(Box<Stage>),
    /// To the graph's sink of this index.
    Write(usize),
    /// Finds the value of this [`gedae_primitives::ir::Op::Hold`] node, from at most `ticks` ticks.
    Hold {
        node: NodeId,
        ticks: u64,
    },
}

/// Ops that run back to back on one strip without leaving local store.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The node that it puts. The stage's axes are this node's.
    pub root: NodeId,
    /// The axis that its ops lie along.
    pub line: Axis,
    /// The nodes that it computes or views, inputs first.
    pub nodes: Vec<NodeId>,
    /// The partition that it belongs to, as an index into the graph's tables.
    pub partition: Option<usize>,
    pub tiling: Tiling,
    /// Strips in flight: the one being computed, and those being prefetched.
    pub buffers: usize,
    pub code: Code,
    /// How the root is written to the task's output.
    pub put: Access,
    /// Whether puts bypass the caches.
    pub streaming: bool,
    /// Floating-point operations for one tick.
    pub flops: f64,
}

/// Why the planner chose something.
#[derive(Clone, Debug)]
pub struct Reason {
    pub choice: Choice,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Partition,
    Map,
    Strip,
    Memory,
}

/// A node's values in system memory.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub node: NodeId,
    pub storage: Storage,
    pub layout: Layout,
    /// `None` for a constant, or a source that is in memory from the start.
    pub producer: Option<TaskId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// The latest `ticks` tokens.
    Ring { ticks: u64 },
    /// Every token.
    Whole,
    /// A constant, rounded to single precision.
    Table,
    /// The real or imaginary parts of a constant in double precision. A value's two words pass for a complex number.
    Words { imaginary: bool },
}

/// Where a token's values lie, in `f32`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub packing: Packing,
    /// For each axis of the node. That of time is the distance between tokens.
    pub strides: [usize; AXES],
    /// This axis is cut into runs of 16 that lie together, ready for the lanes; its stride is between runs.
    pub blocked: Option<Axis>,
}

impl Layout {
    pub fn pitch(&self) -> usize {
        self.strides[Axis::TIME.0]
    }
}
