//! Builds a [`Program`], one box at a time.
//!
//! Every choice made here depends on the box and its inputs' tokens alone: never on a stream's length, nor on what
//! reads the output. That is what makes results the same under every schedule.

mod filter;
mod fourier;
mod map;
mod math;
mod reduce;
mod view;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use gedae_files::{Bulk, Input, Output, StreamType};

use crate::ir::{Array, BoxId, LazyArray, LengthId, Node, NodeId, Op, Precision, Program, Shape, SourceId};
use crate::wire::check_size;
use crate::{BoxError, BoxKind, Call, Params, Value, Wire, token_shape};
pub use filter::Rates;
pub use map::Operand;
pub(crate) use reduce::combining;

/// The most inputs that an [`Op::Rows`] may have.
pub const MAX_ROW_INPUTS: usize = 16;

/// A stream that enters the graph. Its place in [`Builder::sources`] is its [`SourceId`].
#[derive(Clone, Debug)]
pub struct Source {
    pub node: NodeId,
    pub origin: BoxId,
    /// `None` for a stream that the caller supplies from memory.
    pub file: Option<Input>,
}

/// A stream or constant that leaves the graph.
#[derive(Clone, Debug)]
pub struct Sink {
    pub wire: Wire,
    pub origin: BoxId,
    /// `None` for one that the caller collects in memory.
    pub file: Option<Output>,
}

/// One box of a graph.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub id: BoxId,
    /// Unique in the flattened graph. It seeds `noise`.
    pub name: &'a str,
    /// As written, with their expressions.
    pub arguments: &'a [(String, Value)],
    pub params: &'a Params,
    /// By port.
    pub inputs: &'a [(String, Wire)],
    /// Whether the box lies on a cycle.
    pub in_loop: bool,
}

#[derive(Debug, Default)]
pub struct Builder {
    pub program: Program,
    pub sources: Vec<Source>,
    pub sinks: Vec<Sink>,
    /// The files that constants are read from.
    pub loaded: Vec<(BoxId, Input)>,
    /// Where relative output paths start. Empty for the working directory.
    pub output_folder: PathBuf,
    /// The box that new nodes belong to.
    origin: BoxId,
    /// The first misuse of an infallible method in this box.
    fault: Option<BoxError>,
    /// For each node, whether a single-precision stream lies behind it.
    rounded: Vec<bool>,
    meetings: HashMap<(LengthId, LengthId), LengthId>,
    memo: map::Memo,
}

impl Builder {
    /// Checks a box and lowers it. A sink gives `None`.
    pub fn add_box(&mut self, kind: &BoxKind, instance: Instance) -> Result<Option<Wire>, Vec<BoxError>> {
        let Instance { id, name, arguments, params, inputs, in_loop } = instance;
        let wired: Vec<_> = inputs.iter().map(|(port, _)| port.as_str()).collect();
        let arguments = kind.accept(arguments, params, &wired)?;
        let refusals = inputs.iter().filter_map(|(name, wire)| {
            kind.ports.iter().find(|port| port.name == *name).and_then(|port| port.check(*wire).err())
        });
        let refusals: Vec<_> = refusals.collect();
        if !refusals.is_empty() {
            return Err(refusals);
        }

        self.enter(id);
        let length = inputs.iter().fold(None, |length, (_, wire)| self.meet(length, wire.length));
        let inputs =
            inputs.iter().map(|(port, wire)| (port.as_str(), Wire { length: wire.length.and(length), ..*wire }));
        let call = Call { name, params, in_loop, arguments, inputs: inputs.collect() };
        let output = (kind.lower)(self, &call).and_then(|wire| token_shape(wire.extents()).map(|_| self.whole(wire)));
        match self.fault.take().map_or(output, Err) {
            Ok(wire) => Ok(kind.has_output.then_some(wire)),
            Err(error) => Err(vec![error]),
        }
    }

    /// The box that is being lowered.
    pub fn origin(&self) -> BoxId {
        self.origin
    }

    fn enter(&mut self, origin: BoxId) {
        self.origin = origin;
        self.memo = map::Memo::default();
    }

    /// Declares a stream that the caller will supply from memory. `rate` is in tokens a second.
    pub fn memory_source(
        &mut self,
        origin: BoxId,
        extents: &[usize],
        complex: bool,
        rate: Option<f64>,
    ) -> Result<Wire, BoxError> {
        self.enter(origin);
        self.source(None, extents, complex, rate)
    }

    pub(crate) fn source(
        &mut self,
        file: Option<Input>,
        extents: &[usize],
        complex: bool,
        rate: Option<f64>,
    ) -> Result<Wire, BoxError> {
        let (shape, id) = (token_shape(extents)?, SourceId(self.sources.len()));
        let length = Some(self.program.lengths.source(id, rate));
        let wire = self.op(Op::Source(id), &[], Wire { shape, complex, length, ..Wire::blank(extents.len()) });
        self.sources.push(Source { node: wire.node, origin: self.origin, file });
        Ok(wire)
    }

    /// Declares that the caller will collect `wire` in memory.
    pub fn memory_sink(&mut self, origin: BoxId, wire: Wire) {
        self.sinks.push(Sink { wire, origin, file: None });
    }

    /// A stream of these tokens, to stand for a wire of a cycle until [`Builder::close_loop`].
    pub fn feedback(&mut self, origin: BoxId, extents: &[usize], complex: bool) -> Result<Wire, BoxError> {
        self.enter(origin);
        let token = self.generator(extents, None, None)?;
        Ok(self.op(Op::Feedback(None), &[], Wire { complex, ..token }))
    }

    /// Makes `placeholder` stand for `target`, which must be a stream of the same tokens.
    pub fn close_loop(&mut self, placeholder: Wire, target: Wire) -> Result<(), BoxError> {
        if !placeholder.same_token(&target) || target.is_constant() {
            return Err(BoxError::new(format!("a cycle is given {placeholder} tokens, but feeds back {target}")));
        }
        self.enter(self.program[placeholder.node].origin);
        self.meet(placeholder.length, target.length);
        self.program.close_loop(placeholder.node, target.node);
        Ok(())
    }

    /// A wire like one of another builder, with no values. Lowering on these finds a cycle's types at no risk.
    pub fn stand_in(&mut self, like: Wire) -> Wire {
        let length = like.length.map(|_| self.program.lengths.generator(None, None));
        let zero = self.literal(0.0);
        self.identity(zero.node, Wire { length, ..like })
    }

    /// A real stream with these tokens and no values yet, for [`Builder::index`] and [`Builder::broadcast`]. With no
    /// `count` it is as long as what it meets.
    pub fn generator(&mut self, extents: &[usize], count: Option<u64>, rate: Option<f64>) -> Result<Wire, BoxError> {
        let length = Some(self.program.lengths.generator(count, rate));
        Ok(Wire { length, ..self.zeros(extents)? })
    }

    /// A constant of zeros.
    pub fn zeros(&mut self, extents: &[usize]) -> Result<Wire, BoxError> {
        Ok(Wire { shape: token_shape(extents)?, rank: extents.len(), ..self.literal(0.0) })
    }

    /// A constant whose values `make` gives when the run starts: C order, real and imaginary parts side by side.
    pub fn data(
        &mut self,
        extents: &[usize],
        complex: bool,
        make: impl Fn() -> Result<Vec<f64>, String> + Send + Sync + 'static,
    ) -> Result<Wire, BoxError> {
        self.bulk_data(extents, complex, move || make().map(Bulk::from))
    }

    /// A constant that is read from a file, which must be one token, when the run starts.
    pub(crate) fn load(&mut self, file: Input) -> Result<Wire, BoxError> {
        let StreamType { shape, complex, .. } = file.stream_type().clone();
        self.loaded.push((self.origin, file.clone()));
        self.bulk_data(&shape, complex, move || file.read_all_f64().map_err(|error| error.to_string()))
    }

    fn bulk_data(
        &mut self,
        extents: &[usize],
        complex: bool,
        make: impl Fn() -> Result<Bulk<f64>, String> + Send + Sync + 'static,
    ) -> Result<Wire, BoxError> {
        let shape = token_shape(extents)?;
        let wanted = shape.elements() * (1 + usize::from(complex));
        let array = move || match make()? {
            scalars if scalars.len() == wanted => Ok(Array { ticks: 1, shape, complex, scalars }),
            scalars => Err(format!("a constant has {} numbers in place of {wanted}", scalars.len())),
        };
        Ok(self.op(Op::Data(LazyArray(Arc::new(array))), &[], Wire { shape, complex, ..Wire::blank(extents.len()) }))
    }

    /// Applies any op but a `Map`. The result has the token and length of `result`, whose node is ignored.
    pub fn op(&mut self, op: Op, inputs: &[Wire], result: Wire) -> Wire {
        if let Err(error) = check_size(result.extents()) {
            return Wire { node: self.fail(error), ..result };
        }
        if matches!(op, Op::Rows { .. }) && inputs.len() > MAX_ROW_INPUTS {
            let error = BoxError::new(format!("a row kernel has at most {MAX_ROW_INPUTS} inputs"));
            return Wire { node: self.fail(error.fix("join some of them with `Builder::concat`")), ..result };
        }
        let inputs = inputs.iter().map(|&input| self.whole(input).node).collect();
        Wire { node: self.push(op, inputs, result, result.precision()), ..result }
    }

    fn push(&mut self, op: Op, inputs: Vec<NodeId>, result: Wire, precision: Precision) -> NodeId {
        let Wire { shape, complex, length, .. } = result;
        self.rounded.push(precision == Precision::Single || inputs.iter().any(|input| self.rounded[input.0]));
        self.program.push(Node { op, inputs, shape, complex, precision, length, origin: self.origin })
    }

    fn meet(&mut self, first: Option<LengthId>, second: Option<LengthId>) -> Option<LengthId> {
        let (Some(first), Some(second)) = (first, second) else { return first.or(second) };
        let meet = || self.program.lengths.meet(first, second, self.origin);
        Some(*self.meetings.entry((first.min(second), first.max(second))).or_insert_with(meet))
    }
}

impl Wire {
    /// A real constant of one element that has no node yet.
    fn blank(rank: usize) -> Self {
        Self { node: NodeId(usize::MAX), rank, shape: Shape::SCALAR, complex: false, length: None }
    }

    /// The precision that it has between boxes.
    fn precision(&self) -> Precision {
        if self.is_constant() { Precision::Double } else { Precision::Single }
    }
}
