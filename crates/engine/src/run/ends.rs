//! The ends of a graph: its sources and sinks, open for a run.

use std::sync::{Arc, Mutex, PoisonError};

use gedae_document::Diagnostic;
use gedae_files::{FileError, Finished, Reader, Writer, first_non_finite};
use gedae_primitives::ir::{BoxId, Count, SourceId};

use super::live::Live;
use super::{Listener, Results, RunOptions};
use crate::Graph;
use crate::host::Pages;
use crate::schedule::{Job, Plan};

enum Source<'a> {
    /// No task reads it.
    Unused,
    File(Reader),
    Pipe,
    Borrowed(&'a [f32]),
    Loaded(Pages),
}

enum Sink<'a> {
    Discarded,
    File(Box<Writer>),
    /// With the start of a token that came in pieces.
    Listener(Listener<'a>, Mutex<Vec<f32>>),
    Collected(Mutex<Vec<f32>>),
}

pub(super) struct Ends<'a> {
    graph: &'a Graph,
    sources: Vec<Source<'a>>,
    sinks: Vec<Sink<'a>>,
    pub live: Arc<Live>,
    /// By source: the first number that is NaN or infinite.
    non_finite: Mutex<Vec<Option<u64>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn failure(graph: &Graph, at: BoxId, error: impl ToString) -> Diagnostic {
    graph.error_at(at, error.to_string())
}

impl<'a> Ends<'a> {
    pub fn open(graph: &'a Graph, plan: &Plan, options: &RunOptions<'a>) -> Result<Self, Diagnostic> {
        let non_finite = Mutex::new(vec![None; graph.sources.len()]);
        let mut ends = Self { graph, sources: Vec::new(), sinks: Vec::new(), live: Arc::default(), non_finite };
        // Outputs first: one that cannot be made should not cost a pipe its data.
        for sink in &graph.sinks {
            let listener = options.listeners.iter().find(|(name, _)| *name == graph.name(sink.origin));
            ends.sinks.push(match (&sink.file, listener) {
                (Some(file), _) if options.write_files => {
                    let tokens = if sink.wire.length.is_some() { graph.tokens(sink.wire) } else { Some(1) };
                    Sink::File(Box::new(file.create(tokens).map_err(|error| failure(graph, sink.origin, error))?))
                }
                (Some(_), _) => Sink::Discarded,
                (None, Some((_, listener))) => Sink::Listener(*listener, Mutex::default()),
                (None, None) => {
                    let (mut all, tokens) = (Vec::new(), graph.tokens(sink.wire).unwrap_or(0) as usize);
                    all.try_reserve_exact(tokens.saturating_mul(graph.program[sink.wire.node].scalars())).map_err(
                        |_| {
                            failure(
                                graph,
                                sink.origin,
                                format!("its {tokens} tokens do not fit in memory; `write` them"),
                            )
                        },
                    )?;
                    Sink::Collected(Mutex::new(all))
                }
            });
        }
        for (index, source) in graph.sources.iter().enumerate() {
            let opened = ends.open_source(SourceId(index), plan, options);
            ends.sources.push(opened.map_err(|error| failure(graph, source.origin, error))?);
        }
        Ok(ends)
    }

    fn open_source(
        &self,
        id: SourceId,
        plan: &Plan,
        options: &RunOptions<'a>,
    ) -> Result<Source<'a>, Box<dyn std::error::Error>> {
        let source = &self.graph.sources[id.0];
        let (name, token) = (self.graph.name(source.origin), self.graph.program[source.node].scalars());
        let Some(file) = &source.file else {
            let (_, numbers) =
                options.inputs.iter().find(|(given, _)| *given == name).ok_or("no data was given for this input")?;
            if numbers.len() % token != 0 {
                return Err(format!(
                    "the data has {} numbers, which is not a whole count of tokens of {token}",
                    numbers.len()
                )
                .into());
            }
            return Ok(Source::Borrowed(numbers));
        };
        let is_used = plan.phases.iter().flat_map(|phase| &phase.buffers).any(|buffer| buffer.node == source.node);
        let is_read = plan.tasks().any(|task| matches!(task.job, Job::Read(read) if read == id));
        Ok(match file.tokens() {
            Some(_) if !is_used => Source::Unused,
            Some(_) if is_read => Source::File(file.reader()?),
            // Even if no value of a pipe is used, its length may be.
            None if !plan.in_memory => self.live.listen(id, token, file.pipe()?, is_read).map(|()| Source::Pipe)?,
            Some(tokens) => {
                let (reader, mut pages) = (file.reader()?, Pages::aligned(tokens.saturating_mul(token as u64))?);
                reader.read(0, &mut pages, &mut vec![0; reader.scratch_bytes()])?;
                self.inspect(id, 0, &pages);
                Source::Loaded(pages)
            }
            None => {
                let numbers = file.read_all_f64()?;
                let mut pages = Pages::aligned(numbers.len() as u64)?;
                pages.iter_mut().zip(&*numbers).for_each(|(single, double)| *single = *double as f32);
                self.inspect(id, 0, &pages);
                Source::Loaded(pages)
            }
        })
    }

    /// A source that is in memory.
    pub fn whole(&self, source: SourceId) -> Option<&[f32]> {
        match &self.sources[source.0] {
            Source::Borrowed(numbers) => Some(numbers),
            Source::Loaded(pages) => Some(pages),
            _ => None,
        }
    }

    /// The length of a source that is not a pipe.
    pub fn count(&self, id: SourceId) -> Count {
        let source = &self.graph.sources[id.0];
        let in_memory =
            self.whole(id).map(|numbers| (numbers.len() / self.graph.program[source.node].scalars()) as u64);
        Count::exactly(in_memory.or_else(|| source.file.as_ref()?.tokens()).unwrap_or(0))
    }

    /// The most scratch that a read or a write needs.
    pub fn scratch_bytes(&self) -> usize {
        let reads = self.graph.sources.iter().filter_map(|source| Some(source.file.as_ref()?.scratch_bytes()));
        let writes = self.graph.sinks.iter().filter_map(|sink| Some(sink.file.as_ref()?.scratch_bytes()));
        reads.chain(writes).max().unwrap_or(0)
    }

    fn inspect(&self, source: SourceId, first: u64, numbers: &[f32]) {
        if let Some(found) = first_non_finite(numbers).map(|offset| first + offset as u64) {
            let earliest = &mut locked(&self.non_finite)[source.0];
            *earliest = Some(earliest.map_or(found, |earlier| earlier.min(found)));
        }
    }

    /// Fills `to` with the source's numbers from `first` on.
    pub fn read(&self, source: SourceId, first: u64, to: &mut [f32], scratch: &mut [u8]) -> Result<(), FileError> {
        match &self.sources[source.0] {
            Source::File(reader) => reader.read(first, to, scratch)?,
            _ => self.live.take(source, to),
        }
        self.inspect(source, first, to);
        Ok(())
    }

    /// Gives a sink its numbers from `first` on.
    pub fn write(&self, sink: usize, first: u64, numbers: &[f32], scratch: &mut [u8]) -> Result<(), FileError> {
        match &self.sinks[sink] {
            Sink::Discarded => {}
            Sink::File(writer) => writer.write(first, numbers, scratch)?,
            Sink::Collected(all) => {
                let mut all = locked(all);
                all.truncate(first as usize);
                all.extend_from_slice(numbers);
            }
            Sink::Listener(listener, begun) => {
                let token = self.graph.program[self.graph.sinks[sink].wire.node].scalars();
                let mut begun = locked(begun);
                let tick = first / token as u64;
                if begun.is_empty() && numbers.len().is_multiple_of(token) {
                    listener(tick, numbers);
                } else {
                    begun.extend_from_slice(numbers);
                    let whole = begun.len() / token * token;
                    if whole > 0 {
                        listener(tick, &begun[..whole]);
                        begun.drain(..whole);
                    }
                }
            }
        }
        Ok(())
    }

    /// Gives a sink of a constant its one token.
    pub fn write_constant(&self, sink: usize, token: &[f64]) -> Result<(), FileError> {
        match &self.sinks[sink] {
            Sink::File(writer) => writer.write_doubles(token),
            _ => self.write(sink, 0, &token.iter().map(|double| *double as f32).collect::<Vec<_>>(), &mut []),
        }
    }

    /// Says where each input first has a NaN or an infinity.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let found = locked(&self.non_finite).clone();
        let warn = |(source, position): (&gedae_primitives::Source, Option<u64>)| {
            let (node, position) = (&self.graph.program[source.node], position?);
            let file = source.file.as_ref()?;
            let (path, token) = file.locate(position / node.scalars() as u64);
            let element = position as usize % node.scalars() / node.parts();
            let shape = &file.stream_type().shape;
            let index: Vec<_> = (0..shape.len())
                .map(|axis| element / shape[axis + 1..].iter().product::<usize>() % shape[axis])
                .collect();
            let within = if index.is_empty() { String::new() } else { format!(", at {index:?}") };
            let message = format!("{} holds NaN or infinity, first in token {token}{within}", path.display());
            let warning = self.graph.warning_at(source.origin, message);
            Some(warning.with_help("whatever is computed from it is NaN or infinite too"))
        };
        self.graph.sources.iter().zip(found).filter_map(warn).collect()
    }

    /// Completes every file, still out of sight. `tokens` has each sink's length.
    pub fn finish(mut self, tokens: impl Fn(usize) -> u64) -> Result<(Vec<Finished>, Results), Diagnostic> {
        let (graph, mut finished, mut results) = (self.graph, Vec::new(), Vec::new());
        for (index, sink) in std::mem::take(&mut self.sinks).into_iter().enumerate() {
            let origin = graph.sinks[index].origin;
            match sink {
                Sink::File(writer) => {
                    finished.push(writer.finish(tokens(index)).map_err(|error| failure(graph, origin, error))?)
                }
                Sink::Collected(all) => {
                    results.push((graph.name(origin).to_owned(), std::mem::take(&mut *locked(&all))))
                }
                Sink::Discarded | Sink::Listener(..) => {}
            }
        }
        Ok((finished, results))
    }
}

impl Drop for Ends<'_> {
    fn drop(&mut self) {
        self.live.close();
    }
}
