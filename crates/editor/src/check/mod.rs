//! Asking the engine about a graph.

mod plan;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gedae_document::{Diagnostic, Document, Pin};
use gedae_engine::elaborate::Options;
use gedae_engine::plan::PlanOptions;
use gedae_engine::target::Target;
use gedae_engine::{BoxInfo, Diagnostics, Elaboration, Graph, Mapping, elaborate, text};
use gedae_primitives::ir::BoxId;
use gedae_primitives::{Params, Registry, Wire};
pub use plan::{PlanView, TableRow};

use crate::session::Session;

/// The machine to plan for.
#[derive(Clone, Default, PartialEq, Hash)]
pub enum Machine {
    #[default]
    Host,
    BuiltIn(&'static str),
    File(PathBuf),
}

impl Machine {
    pub fn built_in() -> impl Iterator<Item = Self> {
        std::iter::once(Self::Host).chain(Target::BUILT_IN.map(Self::BuiltIn))
    }

    pub fn name(&self) -> String {
        match self {
            Self::Host => "host".into(),
            Self::BuiltIn(name) => (*name).into(),
            Self::File(path) => path.file_stem().unwrap_or_default().display().to_string(),
        }
    }

    pub fn map(&self, graph: &Graph) -> Result<Mapping, Diagnostics> {
        Mapping::new(graph, &PlanOptions::default(), self.target()?.as_ref())
    }

    pub fn target(&self) -> Result<Option<Target>, Diagnostic> {
        match self {
            Self::Host => Ok(None),
            Self::BuiltIn(name) => Target::find(name).map(Some),
            Self::File(path) => Target::open(path).map(Some),
        }
    }
}

/// A graph as it stands in the editor, to be sent to another thread.
pub struct Subject {
    pub document: Document,
    pub machine: Machine,
    /// Whether its folder is the editor's own, which a run may have to create.
    pub is_untitled: bool,
    options: Options,
    registry: Arc<Registry>,
}

impl Subject {
    pub fn new(session: &Session, registry: Arc<Registry>, machine: Machine) -> Result<Self, Diagnostic> {
        let output_folder = session.path().parent().map(Path::to_owned).unwrap_or_default();
        let options = Options { output_folder, unsaved: session.subgraphs()?, ..Options::default() };
        let document = session.root().map_err(Clone::clone)?.clone();
        Ok(Self { document, machine, is_untitled: session.is_untitled(), options, registry })
    }

    pub fn folder(&self) -> &Path {
        &self.options.output_folder
    }

    pub fn elaborate(&self) -> Elaboration {
        elaborate(&self.document, &self.registry, &self.options)
    }

    pub fn check(&self) -> Findings {
        let Elaboration { graph, mut diagnostics } = self.elaborate();
        let planned =
            (!diagnostics.has_errors()).then(|| self.machine.map(&graph).map(|it| PlanView::new(&graph, &it)));
        let plan = planned.and_then(|plan| plan.map_err(|refusal| diagnostics.0.extend(refusal.0)).ok());
        let ids = graph.boxes.iter().enumerate().map(|(id, info)| (info.name.clone(), BoxId(id))).collect();
        Findings { graph, diagnostics, plan, ids }
    }
}

/// All that is known of a graph without running it. Boxes go by their flattened names.
#[derive(Default)]
pub struct Findings {
    graph: Graph,
    pub diagnostics: Diagnostics,
    /// `None` if there are errors.
    pub plan: Option<PlanView>,
    ids: HashMap<String, BoxId>,
}

impl Findings {
    pub fn of_error(error: Diagnostic) -> Self {
        Self { diagnostics: error.into(), ..Self::default() }
    }

    /// Every file that the graph reads, graph files included.
    pub fn reads(&self) -> &[PathBuf] {
        &self.graph.reads
    }

    pub fn info(&self, name: &str) -> Option<&BoxInfo> {
        self.ids.get(name).map(|id| &self.graph.boxes[id.0])
    }

    /// The problems of a box, and of any boxes in it.
    pub fn problems_of(&self, name: &str) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(move |diagnostic| {
            let rest = diagnostic.box_name.as_ref().and_then(|other| other.strip_prefix(name));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    }

    /// The evaluated params of the graph or subgraph whose boxes' names start with `scope`.
    pub fn params(&self, scope: &str) -> Option<&Params> {
        let Some(subgraph) = scope.strip_suffix('/') else { return Some(&self.graph.params) };
        let first_member = self.info(subgraph)?.members.clone().nth(1)?;
        Some(&self.graph.boxes[first_member].params)
    }

    /// The names of a subgraph's inputs, and of its outputs.
    pub fn subgraph_ports(&self, name: &str) -> (Vec<String>, Vec<String>) {
        let ports = |info: &BoxInfo| (info.inputs.clone(), info.outputs.iter().map(|(name, _)| name.clone()).collect());
        self.info(name).map(ports).unwrap_or_default()
    }

    /// The box whose output a wire carries. For a subgraph, that is one of its `output` boxes.
    pub fn carrier(&self, scope: &str, source: Pin) -> String {
        let name = format!("{scope}{}", source.box_name);
        let outputs = self.info(&name).map_or(&[][..], |info| &info.outputs);
        let inner = outputs.iter().find(|(port, _)| source.port.is_none_or(|wanted| wanted == port));
        inner.map_or(name, |&(_, id)| self.graph.name(id).into())
    }

    pub fn stream(&self, scope: &str, source: Pin) -> Option<Wire> {
        self.info(&self.carrier(scope, source))?.output
    }

    /// Such as `complex 512×2048, 8 tokens`.
    pub fn describe(&self, stream: Wire) -> String {
        let tokens = self.graph.tokens(stream).map(|tokens| format!(", {}", text::counted(tokens, "token")));
        let rate = self.graph.rate(stream).map(|rate| format!(" at {}", text::hertz(rate)));
        format!("{stream}{}{}", tokens.unwrap_or_default(), rate.unwrap_or_default())
    }
}
