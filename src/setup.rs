//! A graph, and all that a program settles about it before it is planned.

use std::path::Path;

use gedae_document::Document;
use gedae_engine::elaborate::{Options, Override};
use gedae_engine::plan::{PlanOptions, plan};
use gedae_engine::{Diagnostics, elaborate};
use gedae_files::StreamType;
use gedae_primitives::{Registry, Value};

use crate::{Runner, Sample};

/// A graph that is yet to be planned.
#[derive(Clone, Debug)]
#[must_use]
pub struct Setup {
    document: Document,
    registry: Registry,
    options: Options,
    plan_options: PlanOptions,
}

impl Setup {
    /// From a document, such as one built with [`Document::edit`].
    pub fn new(document: Document) -> Self {
        Self {
            document,
            registry: Registry::standard(),
            options: Options::default(),
            plan_options: PlanOptions::default(),
        }
    }

    pub fn open(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        Ok(Self::new(Document::open(path)?))
    }

    /// From the text of a graph file. Its relative paths start at the working directory.
    pub fn parse(text: &str) -> Result<Self, Diagnostics> {
        Ok(Self::new(Document::parse(text)?))
    }

    /// The kinds of box to use, in place of the standard ones.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// Overrides a param.
    pub fn set(mut self, param: &str, value: impl Into<Value>) -> Self {
        self.options.overrides.push((param.into(), Override::Value(value.into())));
        self
    }

    /// Has each run supply the output of the box `name`, such as an `input` or a `read`, as tokens of this shape.
    pub fn input<T: Sample>(mut self, name: &str, token: &[usize]) -> Self {
        self.options
            .memory_inputs
            .insert(name.into(), StreamType { shape: token.into(), complex: T::COMPLEX, rate: None });
        self
    }

    /// Collects what the sink `name` would write to its file. An `output` box is always collected.
    pub fn collect(mut self, name: &str) -> Self {
        self.options.memory_outputs.insert(name.into());
        self
    }

    /// By default, one for each core that the process may use.
    pub fn spes(mut self, spes: usize) -> Self {
        self.plan_options.spes = Some(spes);
        self
    }

    /// Checks the graph and plans it, or gives every error.
    pub fn plan(&self) -> Result<Runner, Diagnostics> {
        let elaboration = elaborate(&self.document, &self.registry, &self.options);
        let (warnings, graph) = (elaboration.diagnostics.to_vec(), elaboration.into_graph()?);
        Ok(Runner { plan: plan(&graph, &self.plan_options)?, graph, warnings })
    }
}
