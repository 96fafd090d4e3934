//! Runs and tuning, on a thread of their own.

mod work;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gedae_document::{Diagnostic, Document};
use gedae_engine::trace::{Format, Summary, Trace};
use gedae_engine::{Diagnostics, text};
use work::{Order, Product, Shared};

use crate::check::{PlanView, Subject};
use crate::job::Job;
use crate::probe::{Picture, Tap};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Errand {
    Run,
    /// A run that only fills the probes, and writes no file.
    Look,
    Tune,
}

pub enum Ending {
    /// With each picture that was written, by its box.
    Ran(Vec<(String, Picture)>),
    Tuned,
    Failed,
    Quiet,
}

/// Where a run's time went.
pub struct Timing {
    pub trace: Arc<Trace>,
    pub summary: Summary,
    /// A probe can cut a stage in two, so this may differ from the plan in the tables.
    pub plan: PlanView,
    pub had_probes: bool,
    /// The version of the graph that ran.
    pub meaning: u64,
}

/// The best tables that tuning found.
pub struct Tuning {
    /// The graph with those tables, unless its own were best.
    pub better: Option<Document>,
    pub verdict: String,
}

#[derive(Default)]
pub struct Runner {
    active: Option<Active>,
    latest: Option<Timing>,
    previous: Option<Timing>,
    remains: Remains,
}

/// What the last errand left. One that only fills the probes leaves nothing unless it fails.
#[derive(Default)]
struct Remains {
    status: Option<String>,
    problems: Vec<Diagnostic>,
    tuning: Option<Tuning>,
    /// The version of the graph that it was for.
    meaning: u64,
}

struct Active {
    errand: Errand,
    meaning: u64,
    shared: Arc<Shared>,
    job: Job<Result<Product, Diagnostics>>,
    started: Instant,
    /// Whether an endless input has been ended, and the rest is being written.
    is_finishing: bool,
}

impl Drop for Active {
    fn drop(&mut self) {
        self.shared.control.stop();
    }
}

impl Runner {
    pub fn is_running(&self) -> bool {
        self.active.is_some()
    }

    /// Whether abandoning it would lose output.
    pub fn is_writing(&self) -> bool {
        self.active.as_ref().is_some_and(|active| active.errand == Errand::Run)
    }

    /// Once the user has run this graph, another run to fill a probe is no surprise.
    pub fn can_look(&self) -> bool {
        self.latest.is_some() && self.active.as_ref().is_none_or(|active| active.errand == Errand::Look)
    }

    pub fn start(&mut self, context: &egui::Context, subject: Subject, errand: Errand, taps: Vec<Tap>, meaning: u64) {
        let shared = Arc::new(Shared::default());
        let theirs = shared.clone();
        let order = Order { errand, subject, taps, meaning, context: context.clone() };
        let job = Job::start(context, move || order.perform(&theirs));
        self.active = Some(Active { errand, meaning, shared, job, started: Instant::now(), is_finishing: false });
        if errand != Errand::Look {
            self.remains = Remains { meaning, ..Remains::default() };
        }
    }

    /// An endless run finishes and keeps what it has. Any other run, or one that is stopped twice, writes nothing.
    pub fn stop(&mut self) {
        match &mut self.active {
            Some(active) if active.errand == Errand::Run && active.shared.is_open_ended() && !active.is_finishing => {
                active.shared.control.end_input();
                active.is_finishing = true;
            }
            Some(Active { errand: Errand::Run, .. }) => {
                (self.active, self.remains.status) = (None, Some("Stopped; no file was written".into()))
            }
            _ => self.active = None,
        }
    }

    pub fn poll(&mut self, context: &egui::Context) -> Option<Ending> {
        context.request_repaint_after(self.active.as_ref().map(|_| PROGRESS_INTERVAL)?);
        let outcome = self.active.as_ref()?.job.finish()?;
        let meaning = self.active.take()?.meaning;
        Some(match outcome.unwrap_or_else(|error| Err(error.into())) {
            Ok(Product::Ran { timing, status, warnings, pictures }) => {
                self.previous = self.latest.replace(*timing);
                (self.remains.status, self.remains.problems) = (Some(status), warnings);
                Ending::Ran(pictures)
            }
            Ok(Product::Tuned(tuning)) => {
                self.remains.tuning = Some(tuning);
                Ending::Tuned
            }
            Ok(Product::Nothing) => Ending::Quiet,
            Err(problems) => {
                self.remains = Remains { problems: problems.0, meaning, ..Remains::default() };
                Ending::Failed
            }
        })
    }

    /// The share that is done, if the end is known, and a line about it.
    pub fn progress(&self) -> Option<(Option<f32>, String)> {
        let active = self.active.as_ref()?;
        let (progress, seconds) = (active.shared.control.progress(), active.started.elapsed().as_secs_f64());
        Some(match active.errand {
            Errand::Tune => (None, format!("Tuning for {seconds:.0} s")),
            _ if active.is_finishing => (None, "Finishing; Stop again to give up".into()),
            _ if progress.tokens == 0 => (None, "Starting".into()),
            _ => {
                let fraction = progress.total.map(|total| progress.tokens as f32 / total.max(1) as f32);
                let rate = text::metric(progress.tokens as f64 / seconds);
                (fraction, format!("{}, {rate} a second", text::counted(progress.tokens, "token")))
            }
        })
    }

    /// How the last run ended, and the version of the graph that it was of.
    pub fn status(&self) -> Option<(&str, u64)> {
        Some((self.remains.status.as_deref()?, self.remains.meaning))
    }

    pub fn problems(&self, meaning: u64) -> &[Diagnostic] {
        if meaning == self.remains.meaning { &self.remains.problems } else { &[] }
    }

    pub fn tuning(&self, meaning: u64) -> Option<&Tuning> {
        self.remains.tuning.as_ref().filter(|_| meaning == self.remains.meaning)
    }

    pub fn latest(&self) -> Option<&Timing> {
        self.latest.as_ref()
    }

    pub fn previous(&self) -> Option<&Timing> {
        self.previous.as_ref()
    }

    /// Writes the last run's trace, on another thread since a million events take a second.
    pub fn export(&self, context: &egui::Context, format: Format, path: &Path) -> Option<Job<Result<(), Diagnostic>>> {
        let (trace, path) = (self.latest.as_ref()?.trace.clone(), path.to_owned());
        let write = move || gedae_files::write_whole(&path, |file| trace.write(format, file));
        Some(Job::start(context, move || write().map_err(|error| Diagnostic::error(format!("not exported: {error}")))))
    }
}
