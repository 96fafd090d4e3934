//! What a run's thread does.

use std::sync::atomic::{AtomicBool, Ordering};

use gedae_document::Diagnostic;
use gedae_engine::plan::{PlanOptions, is_open_ended};
use gedae_engine::run::{Control, Listener, Outcome, RunError, RunOptions, run};
use gedae_engine::trace::Recorder;
use gedae_engine::tune::{TuneError, tune};
use gedae_engine::{Diagnostics, Graph, text};

use super::{Errand, Timing, Tuning};
use crate::check::{PlanView, Subject};
use crate::notation::{file_name, has_extension};
use crate::probe::{Picture, Tap};

#[derive(Default)]
pub struct Shared {
    pub control: Control,
    is_open_ended: AtomicBool,
}

impl Shared {
    pub fn is_open_ended(&self) -> bool {
        self.is_open_ended.load(Ordering::Relaxed)
    }
}

pub struct Order {
    pub errand: Errand,
    pub subject: Subject,
    pub taps: Vec<Tap>,
    /// The version of the graph.
    pub meaning: u64,
    pub context: egui::Context,
}

pub enum Product {
    Ran { timing: Box<Timing>, status: String, warnings: Vec<Diagnostic>, pictures: Vec<(String, Picture)> },
    Tuned(Tuning),
    Nothing,
}

impl Order {
    pub fn perform(&self, shared: &Shared) -> Result<Product, Diagnostics> {
        if self.subject.is_untitled {
            let folder = self.subject.folder();
            std::fs::create_dir_all(folder)
                .map_err(|error| Diagnostic::error(format!("cannot create {}: {error}", folder.display())))?;
        }
        let mut graph = self.subject.elaborate().into_graph()?;
        if self.errand == Errand::Tune {
            return self.tune(&graph, &shared.control);
        }
        shared.is_open_ended.store(is_open_ended(&graph), Ordering::Relaxed);
        let taps: Vec<&Tap> = self.taps.iter().filter(|tap| attach(&mut graph, tap)).collect();
        let mapping = self.subject.machine.map(&graph)?;

        let listeners: Vec<_> =
            taps.iter().map(|(_, capture)| |tick, tokens: &[f32]| capture.push(tick, tokens)).collect();
        let named = taps.iter().zip(&listeners).map(|((name, _), listener)| (name.as_str(), listener as Listener));
        // A subgraph that is run by itself would otherwise gather its outputs in memory without end.
        let ignored = graph.sinks.iter().filter(|sink| sink.file.is_none()).map(|sink| graph.name(sink.origin));
        let ignored =
            ignored.filter(|name| taps.iter().all(|tap| tap.0 != *name)).map(|name| (name, &ignore as Listener));
        let is_real = self.errand == Errand::Run;
        let options = RunOptions {
            trace: is_real && mapping.modelled.is_none(),
            write_files: is_real,
            listeners: named.chain(ignored).collect(),
            ..RunOptions::new(&shared.control)
        };
        let outcome = match run(&graph, &mapping.plan, options) {
            Ok(outcome) if is_real => outcome,
            Ok(_) => return Ok(Product::Nothing),
            Err(error) => return interrupted(error),
        };
        let (status, (warnings, pictures)) = (status(&outcome, &self.subject), self.look_at_files(&graph, &outcome));
        let trace = mapping.model(&graph, &outcome.counts, Recorder::EVENTS)?.unwrap_or(outcome.trace);
        let timing = Timing {
            summary: trace.summary(),
            trace: trace.into(),
            plan: PlanView::new(&graph, &mapping),
            had_probes: !taps.is_empty(),
            meaning: self.meaning,
        };
        Ok(Product::Ran { timing: Box::new(timing), status, warnings, pictures })
    }

    /// The run's warnings, and the pictures among its files.
    fn look_at_files(&self, graph: &Graph, outcome: &Outcome) -> (Vec<Diagnostic>, Vec<(String, Picture)>) {
        let (mut warnings, mut pictures) = (outcome.warnings.clone(), Vec::new());
        for written in &outcome.written {
            let sink =
                graph.sinks.iter().find(|sink| sink.file.as_ref().is_some_and(|it| it.paths().contains(&written.path)));
            let box_name = sink.map(|sink| graph.name(sink.origin).to_owned()).unwrap_or_default();
            warnings.extend(written.warnings.iter().map(|warning| Diagnostic::warning(warning).in_box(&box_name)));
            if has_extension(&written.path, "png") && written.path.is_file() {
                match Picture::read(&self.context, &written.path) {
                    Ok(picture) => pictures.push((box_name, picture)),
                    Err(error) => {
                        warnings.push(Diagnostic::warning(format!("cannot show the picture: {error}")).in_box(box_name))
                    }
                }
            }
        }
        (warnings, pictures)
    }

    fn tune(&self, graph: &Graph, control: &Control) -> Result<Product, Diagnostics> {
        let target = self.subject.machine.target()?;
        let tuning = match tune(graph, &PlanOptions::default(), target.as_ref(), control) {
            Ok(tuning) => tuning,
            Err(TuneError::Refused(diagnostics)) => return Err(diagnostics),
            Err(TuneError::Run(error)) => return interrupted(error),
        };
        let (plans, after) = (text::counted(tuning.tried as u64, "plan"), text::seconds(tuning.after));
        let method = if target.is_some() { "modelled" } else { "in memory" };
        if tuning.after >= tuning.before {
            let verdict = format!("Of {plans}, none beats this one: {after} a run, {method}.");
            return Ok(Product::Tuned(Tuning { better: None, verdict }));
        }
        let mut better = self.subject.document.clone();
        better.edit(|draft| tuning.apply(graph, draft))?;
        let verdict =
            format!("{:.2}× as fast: {after} a run, {method}. The best of {plans}.", tuning.before / tuning.after);
        Ok(Product::Tuned(Tuning { better: Some(better), verdict }))
    }
}

fn interrupted(error: RunError) -> Result<Product, Diagnostics> {
    match error {
        RunError::Stopped => Ok(Product::Nothing),
        RunError::Failed(diagnostic) => Err(diagnostic.into()),
    }
}

fn ignore(_: u64, _: &[f32]) {}

/// Adds a sink for a probe, and gives whether it could.
fn attach(graph: &mut Graph, (name, capture): &Tap) -> bool {
    let Some((id, wire)) = graph.find(name).and_then(|id| Some((id, graph.boxes[id.0].output?))) else { return false };
    let was_open_ended = is_open_ended(graph);
    if !capture.expect(wire, graph.rate(wire)) || graph.probe(id).is_none() {
        return false;
    }
    if is_open_ended(graph) && !was_open_ended {
        graph.sinks.pop();
        capture.refuse(
            "This stream has no end of its own, and a probe must not make the run endless. Probe after it is cut.",
        );
        return false;
    }
    true
}

fn status(outcome: &Outcome, subject: &Subject) -> String {
    let seconds: f64 = outcome.seconds.iter().sum();
    let files: Vec<String> = outcome.written.iter().map(|written| file_name(&written.path)).collect();
    let place = if subject.is_untitled { format!(" in {}", subject.folder().display()) } else { String::new() };
    let files = if files.is_empty() { String::new() } else { format!("; wrote {}{place}", files.join(", ")) };
    let (tokens, gflops) =
        (text::counted(outcome.tokens, "token"), text::rounded(outcome.flops / seconds.max(1e-9) * 1e-9));
    format!("{tokens} in {} on this machine, {gflops} GFLOPS{files}", text::seconds(seconds))
}
