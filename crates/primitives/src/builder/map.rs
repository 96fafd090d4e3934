//! Elementwise nodes: their shapes, their precision, and the folding of literals.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

use num_complex::Complex64;

use super::Builder;
use crate::ir::{Axis, Function, LengthId, NodeId, Op, Precision, Shape};
use crate::wire::{broadcast, check_size};
use crate::{BoxError, Wire, reference};

/// A wire, or a number to make a literal of.
pub trait Operand: Copy {
    fn wire(self, builder: &mut Builder) -> Wire;
}

impl Operand for Wire {
    fn wire(self, _: &mut Builder) -> Wire {
        self
    }
}

impl Operand for f64 {
    fn wire(self, builder: &mut Builder) -> Wire {
        builder.literal(self)
    }
}

type Key = (Discriminant<Function>, u64, Vec<NodeId>, Shape, bool, Precision, Option<LengthId>);

/// What the current box has already made. Boxes share no nodes, so that each can be placed by itself.
#[derive(Debug, Default)]
pub(super) struct Memo {
    nodes: HashMap<Key, NodeId>,
    widened: HashMap<NodeId, NodeId>,
}

impl Builder {
    pub fn literal(&mut self, number: f64) -> Wire {
        let blank = Wire::blank(0);
        Wire { node: self.map_node(Function::Literal(number), Vec::new(), blank, Precision::Double), ..blank }
    }

    /// The one value of a wire whose elements are all known now.
    pub fn literal_value(&self, wire: Wire) -> Option<Complex64> {
        let real = |node: NodeId| match self.program[node].op {
            Op::Map(Function::Literal(number)) => Some(number),
            _ => None,
        };
        let node = &self.program[wire.node];
        match node.op {
            Op::Map(Function::Complex) => Some(Complex64::new(real(node.inputs[0])?, real(node.inputs[1])?)),
            _ => real(wire.node).map(Complex64::from),
        }
    }

    /// Each element's index along `axis` of a token like `token`, or its tick.
    pub fn index(&mut self, token: Wire, axis: Axis) -> Wire {
        let shape = Shape::SCALAR.with(axis, token.shape[axis]);
        let result = Wire { shape, complex: false, length: token.length.filter(|_| axis == Axis::TIME), ..token };
        Wire { node: self.push(Op::Index(axis), Vec::new(), result, Precision::Double), ..result }
    }

    /// `x` with the shape and length that it has once broadcast against `other`. This costs nothing by itself.
    pub fn broadcast(&mut self, x: Wire, other: Wire) -> Result<Wire, BoxError> {
        let Some(shape) = broadcast(x.shape, other.shape) else {
            let message = format!("the shapes {} and {} do not broadcast", x.extents_text(), other.extents_text());
            return Err(BoxError::new(message).fix("counting from the last axis, each pair must be equal or have a 1"));
        };
        let rank = x.rank.max(other.rank);
        if shape != x.shape && shape != other.shape {
            check_size(shape.extents(rank))?;
        }
        Ok(Wire { shape, rank, length: self.meet(x.length, other.length), ..x })
    }

    /// Applies an elementwise function. Those that [`Function`] lists as real only are composed in this type's other
    /// methods, such as [`Builder::divide`]. Shapes that do not broadcast fail the box.
    pub fn map(&mut self, function: Function, operands: &[Wire]) -> Wire {
        let complex = match function {
            Function::Complex | Function::Cis => true,
            Function::Identity
            | Function::Add
            | Function::Subtract
            | Function::Multiply
            | Function::Negate
            | Function::Select => operands.iter().any(|operand| operand.complex),
            _ => false,
        };
        let mut result = Wire { complex, ..Wire::blank(0) };
        for &operand in operands {
            match self.broadcast(result, operand) {
                Ok(wider) => result = wider,
                Err(error) => return Wire { node: self.fail(error), ..result },
            }
        }
        let operands: Vec<_> = operands.iter().map(|&operand| self.unbroadcast(operand)).collect();
        if let Some(node) = self.fold(function, &operands, complex) {
            return Wire { node, ..result };
        }

        let mut inputs: Vec<_> = operands.iter().map(|operand| operand.node).collect();
        if function == Function::Multiply
            && self.program[inputs[0]].is_constant()
            && !self.program[inputs[1]].is_constant()
        {
            inputs.swap(0, 1);
        }
        let single = if function.takes_double() {
            inputs = inputs.into_iter().map(|input| self.widen(input)).collect();
            matches!(function, Function::Uniform { .. }) || inputs.iter().any(|input| self.rounded[input.0])
        } else {
            inputs.iter().any(|&input| self.program[input].precision == Precision::Single)
        };
        let precision = if single { Precision::Single } else { Precision::Double };
        Wire { node: self.smallest_map(function, inputs, result, precision), ..result }
    }

    /// The same wire on a node that has its whole shape and length, in the precision that it has between boxes.
    pub fn whole(&mut self, wire: Wire) -> Wire {
        let mut node = wire.node;
        if self.program[node].precision != wire.precision() {
            // Rounding comes first, so that later arithmetic can drop the broadcast and keep the rounding.
            let small = Wire { shape: self.program[node].shape, complex: self.program[node].complex, ..wire };
            node = self.identity(node, small).node;
        }
        if (self.program[node].shape, self.program[node].complex) != (wire.shape, wire.complex) {
            node = self.identity(node, wire).node;
        }
        Wire { node, ..wire }
    }

    pub(super) fn identity(&mut self, input: NodeId, result: Wire) -> Wire {
        Wire { node: self.map_node(Function::Identity, vec![input], result, result.precision()), ..result }
    }

    /// Records an error for [`Builder::add_box`] to return, and gives a node to carry on with.
    pub(super) fn fail(&mut self, error: BoxError) -> NodeId {
        self.fault.get_or_insert(error);
        self.literal(0.0).node
    }

    /// Looks through a node that only broadcasts over token axes.
    fn unbroadcast(&self, wire: Wire) -> Wire {
        let node = &self.program[wire.node];
        match (&node.op, node.inputs.as_slice()) {
            (Op::Map(Function::Identity), &[input])
                if (self.program[input].precision, self.program[input].complex) == (node.precision, node.complex) =>
            {
                Wire { node: input, ..wire }
            }
            _ => wire,
        }
    }

    fn fold(&mut self, function: Function, operands: &[Wire], complex: bool) -> Option<NodeId> {
        if matches!(function, Function::Complex | Function::Uniform { .. }) {
            return None;
        }
        let values: Vec<_> = operands.iter().map(|&operand| self.literal_value(operand)).collect::<Option<_>>()?;
        let value = reference::apply(function, &values, operands.iter().all(|operand| operand.complex));
        Some(if complex { self.complex(value.re, value.im) } else { self.literal(value.re) }.node)
    }

    /// A node that covers only the axes along which its inputs vary.
    fn smallest_map(&mut self, function: Function, inputs: Vec<NodeId>, result: Wire, precision: Precision) -> NodeId {
        let nodes = || inputs.iter().map(|&input| &self.program[input]);
        let shape = nodes().try_fold(Shape::SCALAR, |shape, node| broadcast(shape, node.shape)).unwrap_or(result.shape);
        let length = result.length.filter(|_| nodes().any(|node| !node.is_constant()));
        let precision = if length.is_some() { precision } else { Precision::Double };
        self.map_node(function, inputs, Wire { shape, length, ..result }, precision)
    }

    fn map_node(&mut self, function: Function, inputs: Vec<NodeId>, result: Wire, precision: Precision) -> NodeId {
        let payload = match function {
            Function::Literal(number) => number.to_bits(),
            Function::Uniform { key } => key,
            _ => 0,
        };
        let key =
            (discriminant(&function), payload, inputs.clone(), result.shape, result.complex, precision, result.length);
        if let Some(&node) = self.memo.nodes.get(&key) {
            return node;
        }
        let node = self.push(Op::Map(function), inputs, result, precision);
        self.memo.nodes.insert(key, node);
        node
    }

    /// Rebuilds `root` in double precision, back through every single-precision `Map` that feeds it.
    fn widen(&mut self, root: NodeId) -> NodeId {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let node = self.program[id].clone();
            let widened = match node.op {
                _ if self.memo.widened.contains_key(&id) => self.memo.widened[&id],
                Op::Map(function)
                    if node.precision == Precision::Single && !matches!(function, Function::Uniform { .. }) =>
                {
                    if let Some(&input) = node.inputs.iter().find(|input| !self.memo.widened.contains_key(input)) {
                        pending.push(input);
                        continue;
                    }
                    let inputs: Vec<_> = node.inputs.iter().map(|input| self.memo.widened[input]).collect();
                    if function == Function::Identity && self.program[inputs[0]].complex == node.complex {
                        inputs[0]
                    } else {
                        let result =
                            Wire { shape: node.shape, complex: node.complex, length: node.length, ..Wire::blank(0) };
                        self.smallest_map(function, inputs, result, Precision::Double)
                    }
                }
                _ => id,
            };
            self.memo.widened.insert(id, widened);
            pending.pop();
        }
        self.memo.widened[&root]
    }
}
