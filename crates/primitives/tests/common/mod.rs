//! Lowers boxes by hand and evaluates them with the reference evaluator.
#![allow(dead_code, reason = "each test file uses a part")]

use std::collections::HashMap;

use gedae_primitives::ir::{Array, BoxId, Count, NodeId, Supply};
use gedae_primitives::{BoxError, Builder, Instance, Params, Registry, Value, Wire, reference};

pub struct Bench {
    pub builder: Builder,
    pub params: Params,
    pub in_loop: bool,
    registry: Registry,
    sources: HashMap<NodeId, Array>,
}

impl Bench {
    pub fn new() -> Self {
        let (builder, registry) = (Builder::default(), Registry::standard());
        Self { builder, registry, params: Params::new(), in_loop: false, sources: HashMap::new() }
    }

    /// A stream of these scalars.
    pub fn stream(&mut self, extents: &[usize], complex: bool, scalars: Vec<f64>) -> Wire {
        let wire = self.builder.memory_source(BoxId(0), extents, complex, None).unwrap();
        let ticks = scalars.len() / self.builder.program[wire.node].scalars();
        self.sources.insert(wire.node, Array { ticks, shape: wire.shape, complex, scalars: scalars.into() });
        wire
    }

    pub fn try_add(
        &mut self,
        kind: &str,
        arguments: &[(&str, Value)],
        inputs: &[(&str, Wire)],
    ) -> Result<Option<Wire>, Vec<BoxError>> {
        let arguments: Vec<_> = arguments.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
        let inputs: Vec<_> = inputs.iter().map(|&(port, wire)| (port.to_string(), wire)).collect();
        let (id, params, in_loop) = (BoxId(self.builder.program.len()), &self.params, self.in_loop);
        let instance = Instance { id, name: kind, arguments: &arguments, params, inputs: &inputs, in_loop };
        self.builder.add_box(self.registry.find(kind).unwrap(), instance)
    }

    pub fn add(&mut self, kind: &str, arguments: &[(&str, Value)], inputs: &[(&str, Wire)]) -> Wire {
        self.try_add(kind, arguments, inputs).unwrap().unwrap()
    }

    pub fn try_evaluate(&self, wire: Wire) -> Result<Array, reference::Failure> {
        let supply = |supply| match supply {
            Supply::Source(id) => Count::exactly(self.sources[&self.builder.sources[id.0].node].ticks as u64),
            Supply::Endless => Count::ENDLESS,
        };
        let counts = self.builder.program.lengths.order().counts(supply).unwrap();
        Ok(reference::evaluate(&self.builder.program, &[wire.node], self.sources.clone(), &counts)?.remove(0))
    }

    pub fn evaluate(&self, wire: Wire) -> Vec<f64> {
        self.try_evaluate(wire).unwrap().scalars.to_vec()
    }
}
