//! A graph as the engine sees it: a few kinds of [`Op`] on arrays `[time, …token]`.
//!
//! Everything that affects rounding is settled here, before any table is read. The planner only decides where and
//! when each element is computed.

mod array;
mod count;
mod length;
mod op;
mod shape;

pub use array::Array;
pub use count::{Count, LengthRule};
pub use length::{LengthId, LengthOrder, Lengths, Mismatch, Supply};
pub use op::{Direction, Function, IndexMap, LazyArray, Op, Reduction, RowKernel, Scan, Summary};
pub use shape::{AXES, Axis, Shape};

/// Declares an index into one particular list.
#[macro_export]
macro_rules! typed_index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub usize);
    };
}

typed_index!(
    /// A node of a [`Program`].
    NodeId
);
typed_index!(
    /// A box of the flattened graph.
    #[derive(Default)]
    BoxId
);
typed_index!(
    /// A stream that enters the graph from a file, a pipe or memory.
    SourceId
);

/// How a node's values are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// A stream. It rounds any double input first, unless [`Function::takes_double`].
    Single,
    /// A constant, or an [`Op::Index`] or [`Op::Map`] that varies with time. Such a stream is never stored: each
    /// stage that needs it computes it again, and only an [`Op::Map`] may read it.
    Double,
}

/// One op applied to its inputs.
#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub inputs: Vec<NodeId>,
    pub shape: Shape,
    pub complex: bool,
    pub precision: Precision,
    /// `None` for a constant.
    pub length: Option<LengthId>,
    pub origin: BoxId,
}

impl Node {
    pub fn is_constant(&self) -> bool {
        self.length.is_none()
    }

    /// Real numbers in one element.
    pub fn parts(&self) -> usize {
        1 + usize::from(self.complex)
    }

    /// Real numbers in one token.
    pub fn scalars(&self) -> usize {
        self.shape.elements() * self.parts()
    }
}

/// Nodes in an order in which inputs come first. Only [`Op::Feedback`] refers forward.
#[derive(Clone, Debug, Default)]
pub struct Program {
    nodes: Vec<Node>,
    pub lengths: Lengths,
}

impl Program {
    pub fn push(&mut self, node: Node) -> NodeId {
        debug_assert!(node.inputs.iter().all(|input| input.0 < self.nodes.len()));
        debug_assert!(!node.is_constant() || node.precision == Precision::Double);
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    /// Points the [`Op::Feedback`] node `placeholder` at the stream that it stands for.
    pub fn close_loop(&mut self, placeholder: NodeId, target: NodeId) {
        self.nodes[placeholder.0].op = Op::Feedback(Some(target));
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }
}

impl std::ops::Index<NodeId> for Program {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}
