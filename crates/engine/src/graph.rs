//! A graph whose subgraphs are flattened and whose boxes are lowered to ops: what the planner reads.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use gedae_document::{Diagnostic, Severity, Span};
use gedae_primitives::ir::{BoxId, Count, Program};
use gedae_primitives::{Params, Sink, Source, Value, Wire};

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub program: Program,
    /// By [`BoxId`], in the order written. A subgraph's boxes follow its `graph` box.
    pub boxes: Vec<BoxInfo>,
    /// By `SourceId`. One with no file comes from memory, under its box's name.
    pub sources: Vec<Source>,
    /// One with no file is collected in memory, under its box's name.
    pub sinks: Vec<Sink>,
    pub tables: Tables,
    /// The top file's params, evaluated.
    pub params: Arc<Params>,
    /// By `LengthId`: what is known of each length before the run.
    pub counts: Vec<Count>,
    /// Every file that the graph reads, graph files included.
    pub reads: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct BoxInfo {
    /// `inner` of the subgraph `sub` is `sub/inner`.
    pub name: String,
    pub kind: String,
    pub location: Location,
    /// The box itself and, for a subgraph, all that it holds.
    pub members: Range<usize>,
    /// The params of the file that it is written in, for this use of that file.
    pub params: Arc<Params>,
    /// The names of its inputs.
    pub inputs: Vec<String>,
    /// The names of a subgraph's outputs, each with the `output` box that carries it.
    pub outputs: Vec<(String, BoxId)>,
    /// `None` for a sink, for a subgraph with several outputs, and where an error hides the type.
    pub output: Option<Wire>,
    /// The arguments that were written and that params alone decide, evaluated.
    pub arguments: Vec<(String, Value)>,
}

/// Where something was written. The default is nowhere: an entry that a program made.
#[derive(Clone, Debug, Default)]
pub struct Location(Option<(Arc<gedae_document::Source>, Span)>);

impl Location {
    pub fn new(file: &Arc<gedae_document::Source>, span: Span) -> Self {
        Self(Some((file.clone(), span)))
    }

    pub(crate) fn is_in_another_file(&self, other: &Location) -> bool {
        matches!((&self.0, &other.0), (Some((file, _)), Some((other, _))) if !Arc::ptr_eq(file, other))
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        match &self.0 {
            Some((file, span)) => Diagnostic::error(message).at(file, *span),
            None => Diagnostic::error(message),
        }
    }
}

impl Graph {
    pub fn error_at(&self, id: BoxId, message: impl Into<String>) -> Diagnostic {
        self.boxes[id.0].location.error(message).in_box(self.name(id))
    }

    pub fn warning_at(&self, id: BoxId, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self.error_at(id, message) }
    }

    pub fn name(&self, id: BoxId) -> &str {
        &self.boxes[id.0].name
    }

    /// The box with this flattened name.
    pub fn find(&self, name: &str) -> Option<BoxId> {
        self.boxes.iter().position(|info| info.name == name).map(BoxId)
    }

    /// What leaves a box, or one `port` of a subgraph.
    pub fn output(&self, id: BoxId, port: Option<&str>) -> Option<Wire> {
        let info = &self.boxes[id.0];
        let named = info.outputs.iter().find(|(name, _)| Some(name.as_str()) == port);
        named.map_or(info, |(_, carrier)| &self.boxes[carrier.0]).output
    }

    /// How many tokens a stream has, if that is known before the run.
    pub fn tokens(&self, wire: Wire) -> Option<u64> {
        self.counts.get(wire.length?.0)?.known()
    }

    /// Tokens a second, where a source says.
    pub fn rate(&self, wire: Wire) -> Option<f64> {
        self.program.lengths.rate(wire.length?)
    }

    /// Adds an in-memory sink on a box's output, and gives its place in [`Graph::sinks`].
    pub fn probe(&mut self, id: BoxId) -> Option<usize> {
        self.sinks.push(Sink { wire: self.boxes[id.0].output?, origin: id, file: None });
        Some(self.sinks.len() - 1)
    }
}

/// The partition, map and strip tables. Names, boxes and SPE lists are valid; whether they can be honoured is for the
/// planner to say.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// No box is in two.
    pub partitions: Vec<Partition>,
    /// Map and strip entries that name a box. They are for the stage that the planner gives that box.
    pub by_box: Vec<(BoxId, Settings)>,
}

#[derive(Clone, Debug, Default)]
pub struct Partition {
    pub name: String,
    pub boxes: Vec<BoxId>,
    pub location: Location,
    pub settings: Settings,
}

/// One stage's entries in the map and strip tables.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub spes: Option<SpeSet>,
    pub rows: Option<usize>,
    pub buffers: Option<usize>,
    pub tile: Option<[usize; 2]>,
    pub map_location: Location,
    pub strips_location: Location,
}

impl Tables {
    pub fn settings(&self) -> impl Iterator<Item = &Settings> {
        self.partitions.iter().map(|partition| &partition.settings).chain(self.by_box.iter().map(|(_, entry)| entry))
    }

    /// One more than the highest SPE that the map names, or 0.
    pub fn spes_named(&self) -> usize {
        let highest = self.settings().filter_map(|settings| match &settings.spes {
            Some(SpeSet::List(spes)) => spes.last().copied(),
            _ => None,
        });
        highest.max().map_or(0, |highest| highest + 1)
    }
}

/// The most SPEs that a plan may have.
pub const MAX_SPES: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpeSet {
    All,
    /// Ascending, and not empty.
    List(Vec<usize>),
}

/// Reads `all` or `0-3,6`.
impl std::str::FromStr for SpeSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim() == "all" {
            return Ok(Self::All);
        }
        let number = |text: &str| match text.trim().parse() {
            Ok(spe) if spe < MAX_SPES => Ok(spe),
            Ok(spe) => Err(format!("there is no SPE {spe}: the limit is {MAX_SPES} SPEs, numbered from 0")),
            Err(_) => Err(format!("{:?} is not an SPE's number", text.trim())),
        };
        let mut named = [false; MAX_SPES];
        for part in text.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let (first, last) = (number(first)?, number(last)?);
            if first > last {
                return Err(format!("the range {first}-{last} runs backwards"));
            }
            named[first..=last].fill(true);
        }
        Ok(Self::List((0..MAX_SPES).filter(|&spe| named[spe]).collect()))
    }
}

impl fmt::Display for SpeSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self::List(spes) = self else { return formatter.write_str("all") };
        let runs = spes.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        formatter.write_str(&runs.collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spe_lists_read_back() {
        let spes: SpeSet = "6, 0-3,2".parse().unwrap();
        assert_eq!((&spes, spes.to_string()), (&SpeSet::List(vec![0, 1, 2, 3, 6]), "0-3,6".into()));
    }
}
