//! What an SPE does for each group of rows: steps on buffers in its local store.

use std::ops::Range;
use std::sync::Arc;

use gedae_kernels::{LANES, fft};
use gedae_primitives::ir::{Axis, BoxId, NodeId, Precision};
use gedae_primitives::typed_index;

use super::{Bound, Span};

typed_index!(
    /// A buffer in a stage's local store.
    LocalId
);

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub steps: Vec<Step>,
    pub locals: Vec<Local>,
    /// `f32`s of local store that hold nothing between groups, and so are shared with other stages.
    pub scratch: usize,
    /// `f32`s of local store that hold this stage's tables.
    pub resident: usize,
}

impl Code {
    pub fn local_bytes(&self) -> usize {
        (self.scratch + self.resident) * size_of::<f32>()
    }
}

#[derive(Clone, Debug)]
pub struct Local {
    /// The box whose values it first holds.
    pub origin: BoxId,
    /// In `f32`s, from the start of the scratch or resident part.
    pub offset: usize,
    pub size: usize,
    /// What it is filled with before the run; `None` for scratch.
    pub resident: Option<Resident>,
}

/// A table with one entry for each slot of a row.
#[derive(Clone, Debug)]
pub struct Resident {
    /// A constant that varies along the row at most, and whether its imaginary part is meant. With `None`, each entry
    /// is its own index along the row.
    pub constant: Option<(NodeId, bool)>,
    pub precision: Precision,
    pub order: Order,
    /// The elements of one row. If the order has more, they are further rows with the same entries.
    pub elements: usize,
    /// Indices along the row from one element to the next.
    pub pace: usize,
    /// Whether an entry is a vector, and not one number for all lanes.
    pub vectors: bool,
}

/// The slot of each element of a row, counted in elements from the start of its buffer.
pub type Order = Arc<[u32]>;

/// A row in the local store.
#[derive(Clone, Debug)]
pub struct Place {
    pub local: LocalId,
    pub order: Order,
    /// Vectors in an element: 2 if complex.
    pub parts: usize,
}

impl Place {
    /// The slot of an element that is zero, and takes no room.
    pub const ZERO: u32 = u32::MAX;

    /// Which of its elements each of `slots` holds, or `u32::MAX` for none, if each element has one of them to itself.
    pub fn elements_in(&self, slots: Range<usize>) -> Option<Vec<u32>> {
        let mut elements = vec![u32::MAX; slots.len()];
        for (element, slot) in (0..).zip(self.order.iter()) {
            *elements.get_mut((*slot as usize).checked_sub(slots.start)?).filter(|taken| **taken == u32::MAX)? =
                element;
        }
        Some(elements)
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub work: Work,
    pub boxes: Vec<BoxId>,
    /// Floating-point operations for one row.
    pub flops: f64,
}

/// A get: from the task's input of this index.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub input: usize,
    pub place: Place,
    /// The indices along the line that it covers. An `advance` of zero reads the same ones for every row.
    pub span: Span,
}

/// A transform in place, with the neighbours that its passes do.
#[derive(Clone, Debug)]
pub struct Transform {
    pub layout: fft::Layout,
    pub local: LocalId,
    /// Gets that fill the buffer end to end. The first pass reads system memory in their place where it can.
    pub gets: Vec<Transfer>,
    pub window: Option<NodeId>,
    pub kind: fft::Kind<NodeId>,
    /// The first element of the result that anything reads.
    pub first_needed: usize,
    /// A put of its result, which its leaves do where they can.
    pub put: Option<Place>,
}

impl Transform {
    pub fn spectrum(&self) -> Option<NodeId> {
        if let fft::Kind::Convolve(node) = self.kind { Some(node) } else { None }
    }

    /// Which element of `place` each of its slots is, if its leaves could put that.
    pub fn put_order(&self, place: &Place) -> Option<Vec<u32>> {
        let ends_in_squares = matches!(self.kind, fft::Kind::Forward) && self.layout.lanes() == fft::Lanes::Along;
        let is_whole =
            place.local == self.local && place.parts == 2 && place.order.len() * LANES == self.layout.length();
        place.elements_in(0..self.layout.slot_count()).filter(|_| ends_in_squares && is_whole)
    }
}

/// An elementwise program.
#[derive(Clone, Debug)]
pub struct Map {
    /// These run on one slot, and then those of `each` on `count` slots.
    pub once: Vec<Instruction>,
    pub each: Vec<Instruction>,
    pub count: usize,
    /// The real part, and any imaginary one.
    pub results: Vec<Operand>,
    /// Gets that come before it, and a put of its results. It uses system memory in their place where it can.
    pub gets: Vec<Transfer>,
    pub put: Option<Place>,
}

impl Map {
    /// Which element of `place` each of its slots is, or `u32::MAX` for none, if `place` is some of its results, each once.
    pub fn put_order(&self, place: &Place) -> Option<Vec<u32>> {
        let is_whole = self.results.len() == place.parts;
        let result = self.results.first().filter(|result| result.local == place.local && is_whole)?;
        let first = result.offset / (place.parts * LANES);
        place.elements_in(first..first + self.count)
    }
}

#[derive(Clone, Debug)]
pub enum Work {
    Get(Transfer),
    Put(Place),
    /// Writes each lane's index along `axis`, as doubles. Along the line, that of the first element of `span`.
    Index {
        to: LocalId,
        axis: Axis,
        span: Span,
        /// Added to each, where the stage computes one slice.
        further: i64,
    },
    Map(Map),
    Copy {
        from: Place,
        to: Place,
    },
    /// Zeroes the elements of `span` that are outside `0..bound`.
    Mask {
        place: Place,
        span: Span,
        bound: Bound,
    },
    Transform(Transform),
    /// The node's op, on rows that are contiguous. `spans` are those of the first input and the output.
    Line {
        node: NodeId,
        inputs: Vec<Place>,
        output: Place,
        spans: [Span; 2],
        scratch: Option<LocalId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub local: LocalId,
    pub offset: usize,
    pub step: usize,
    /// Whether it holds only the current tile of a map.
    pub temporary: bool,
}

pub type Instruction = gedae_kernels::map::Instruction<Operand>;

impl Work {
    /// The gets that it does.
    pub fn gets(&self) -> &[Transfer] {
        match self {
            Self::Get(transfer) => std::slice::from_ref(transfer),
            Self::Transform(Transform { gets, .. }) | Self::Map(Map { gets, .. }) => gets,
            _ => &[],
        }
    }

    /// The row that it puts.
    pub fn put(&self) -> Option<&Place> {
        match self {
            Self::Put(place) => Some(place),
            Self::Transform(Transform { put, .. }) | Self::Map(Map { put, .. }) => put.as_ref(),
            _ => None,
        }
    }

    /// Every local buffer that it touches.
    pub fn locals(&self) -> Vec<LocalId> {
        match self {
            Self::Get(Transfer { place, .. }) | Self::Put(place) | Self::Mask { place, .. } => vec![place.local],
            Self::Index { to: local, .. } | Self::Transform(Transform { local, .. }) => vec![*local],
            Self::Map(Map { once, each, results, gets, .. }) => {
                let operands = once.iter().chain(each).flat_map(|step| step.inputs.iter().chain(&step.outputs));
                let got = gets.iter().map(|get| get.place.local);
                operands.chain(results).map(|operand| operand.local).chain(got).collect()
            }
            Self::Copy { from, to } => vec![from.local, to.local],
            Self::Line { inputs, output, scratch, .. } => {
                inputs.iter().chain([output]).map(|place| place.local).chain(*scratch).collect()
            }
        }
    }
}
