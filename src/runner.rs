//! A planned graph, and the slices that go into and come out of it.

use gedae_document::Diagnostic;
use gedae_engine::run::{Control, Outcome, RunError, RunOptions, run};
use gedae_engine::schedule::Plan;
use gedae_engine::{Diagnostics, Graph};
use gedae_primitives::Wire;
use num_complex::Complex32;

/// An element of a token: `f32` or [`Complex32`].
pub trait Sample: bytemuck::Pod + sealed::Sealed {
    const COMPLEX: bool;
}

impl Sample for f32 {
    const COMPLEX: bool = false;
}

impl Sample for Complex32 {
    const COMPLEX: bool = true;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for super::Complex32 {}
}

/// A planned graph. Each run starts afresh at tick 0, and the streams may have any length.
#[derive(Clone, Debug)]
pub struct Runner {
    pub(crate) graph: Graph,
    pub(crate) plan: Plan,
    /// From checking the graph. They come first among each run's own.
    pub(crate) warnings: Vec<Diagnostic>,
}

/// The data of one input: whole tokens, in C order. It is read in place.
#[derive(Clone, Copy, Debug)]
pub struct Feed<'a> {
    name: &'a str,
    numbers: &'a [f32],
    complex: bool,
}

impl<'a> Feed<'a> {
    pub fn new<T: Sample>(name: &'a str, samples: &'a [T]) -> Self {
        Self { name, numbers: bytemuck::cast_slice(samples), complex: T::COMPLEX }
    }
}

#[derive(Debug)]
pub struct Outputs {
    /// The run's time, trace, warnings and files.
    pub outcome: Outcome,
    /// Of each of the outcome's results.
    wires: Vec<Wire>,
}

/// What one sink received.
#[derive(Clone, Debug, PartialEq)]
pub struct Array<'a, T> {
    /// The count of tokens, then the token's extents.
    pub shape: Vec<usize>,
    /// In C order.
    pub values: &'a [T],
}

impl Runner {
    /// Runs to the end of the inputs. Sinks that are not collected write their files.
    pub fn run(&self, feeds: &[Feed]) -> Result<Outputs, Diagnostics> {
        self.run_with(feeds, &Control::default())
    }

    /// As [`Runner::run`], while another thread watches or stops it through `control`.
    pub fn run_with(&self, feeds: &[Feed], control: &Control) -> Result<Outputs, Diagnostics> {
        let graph = &self.graph;
        let inputs: Vec<_> = graph.sources.iter().filter(|source| source.file.is_none()).collect();
        for feed in feeds {
            let at = position(inputs.iter().map(|source| graph.name(source.origin)), feed.name, "input")?;
            check_type(feed.name, graph.program[inputs[at].node].complex, feed.complex)?;
        }
        let inputs = feeds.iter().map(|feed| (feed.name, feed.numbers)).collect();
        let mut outcome =
            run(graph, &self.plan, RunOptions { inputs, ..RunOptions::new(control) }).map_err(|error| match error {
                RunError::Stopped => Diagnostic::error("the run was stopped"),
                RunError::Failed(diagnostic) => diagnostic,
            })?;
        outcome.warnings.splice(..0, self.warnings.iter().cloned());
        Ok(Outputs {
            outcome,
            wires: graph.sinks.iter().filter(|sink| sink.file.is_none()).map(|sink| sink.wire).collect(),
        })
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }
}

impl Outputs {
    /// What the `output` box, or collected sink, of this name received.
    pub fn get<T: Sample>(&self, name: &str) -> Result<Array<'_, T>, Diagnostics> {
        let at = position(self.outcome.results.iter().map(|(name, _)| name.as_str()), name, "output")?;
        let wire = self.wires[at];
        check_type(name, wire.complex, T::COMPLEX)?;
        let values: &[T] = bytemuck::cast_slice(&self.outcome.results[at].1);
        Ok(Array { shape: [&[values.len() / wire.shape.elements()], wire.extents()].concat(), values })
    }
}

fn position<'a>(names: impl Iterator<Item = &'a str> + Clone, wanted: &str, noun: &str) -> Result<usize, Diagnostic> {
    let missing = || Diagnostic::error(format!("the graph has no {noun} in memory named `{wanted}`"));
    names.clone().position(|name| name == wanted).ok_or_else(|| missing().suggesting(wanted, names))
}

fn check_type(name: &str, is_complex: bool, given_complex: bool) -> Result<(), Diagnostic> {
    let (sort, fitting) = if is_complex { ("complex", "Complex32") } else { ("real", "f32") };
    match is_complex == given_complex {
        true => Ok(()),
        false => {
            Err(Diagnostic::error(format!("the tokens of `{name}` are {sort}")).with_help(format!("use `{fitting}`")))
        }
    }
}
