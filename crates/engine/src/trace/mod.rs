//! The trace table: what each SPE did and when, whether measured on the host or modelled for a target.

mod export;
mod recorder;
mod rows;
mod summary;
mod svg;

use std::collections::HashMap;

pub use export::Format;
pub use recorder::Recorder;
pub use rows::{Rows, Track};
pub use summary::{Spread, StageSummary, StepSummary, Summary};

/// A whole run. Totals are exact; events may cover only its first part.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub spes: usize,
    /// The stages' names.
    pub stages: Vec<String>,
    pub steps: Vec<Step>,
    /// By SPE, then by step.
    pub totals: Vec<Vec<Total>>,
    /// By SPE, then by start.
    pub events: Vec<Event>,
    /// Where the buffers filled: nothing that starts later has an event.
    pub events_until_ns: Option<u64>,
    pub duration_ns: u64,
    /// Tokens of the first source. Figures "per frame" divide by this.
    pub frames: u64,
    /// The target, if the times come from its model. There, gets and puts are DMA and overlap other events.
    pub modelled: Option<String>,
}

/// Something that a stage does for each strip.
#[derive(Clone, Debug)]
pub struct Step {
    pub stage: usize,
    pub kind: Kind,
    /// Flattened names. More than one means that the boxes are fused.
    pub boxes: Vec<String>,
    /// Floating-point operations in one event, on average.
    pub flops: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Get,
    Fire,
    Put,
    Wait(Awaited),
}

/// What a wait is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Awaited {
    /// Data from an earlier stage.
    Data,
    /// Room in a ring that a later stage has yet to read.
    Room,
    /// A file or pipe that is being read.
    Input,
    /// A file or pipe that is being written.
    Output,
    /// The SPE's own DMA.
    Transfer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub spe: u32,
    /// An index into [`Trace::steps`].
    pub step: u32,
    pub strip: u64,
    pub start_ns: u64,
    pub end_ns: u64,
    pub bytes: u64,
}

/// All the events of one step on one SPE.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    pub count: u64,
    pub ns: u64,
    /// The time just before them that no event covers.
    pub overhead_ns: u64,
    pub bytes: u64,
}

impl Trace {
    /// Joins the SPEs' recordings, in SPE order.
    pub fn new(stages: Vec<String>, steps: Vec<Step>, recorders: Vec<Recorder>, frames: u64) -> Self {
        let events_until_ns = recorders.iter().filter_map(|recorder| recorder.full_at_ns).min();
        let mut trace = Self { spes: recorders.len(), stages, steps, events_until_ns, frames, ..Self::default() };
        for mut recorder in recorders {
            recorder.events.retain(|event| events_until_ns.is_none_or(|until| event.start_ns < until));
            recorder.events.sort_by_key(|event| event.start_ns);
            trace.events.append(&mut recorder.events);
            trace.totals.push(recorder.totals);
            trace.duration_ns = trace.duration_ns.max(recorder.last_end_ns.unwrap_or(0));
        }
        trace.merge_like_steps();
        trace
    }

    /// A box may lower to many gets or firings that a reader could not tell apart.
    fn merge_like_steps(&mut self) {
        let steps = std::mem::take(&mut self.steps);
        let mut places = HashMap::new();
        let place_of = |step: &Step| {
            *places.entry((step.stage, step.kind, step.boxes.clone())).or_insert_with(|| {
                self.steps.push(Step { flops: 0.0, ..step.clone() });
                self.steps.len() - 1
            })
        };
        let places: Vec<_> = steps.iter().map(place_of).collect();
        self.events.iter_mut().for_each(|event| event.step = places[event.step as usize] as u32);
        for totals in &mut self.totals {
            let parts = std::mem::replace(totals, vec![Total::default(); self.steps.len()]);
            for ((part, step), &place) in parts.into_iter().zip(&steps).zip(&places) {
                totals[place] = [totals[place], part].into_iter().sum();
                self.steps[place].flops += step.flops * part.count as f64;
            }
        }
        for (place, step) in self.steps.iter_mut().enumerate() {
            step.flops /= self.totals.iter().map(|totals| totals[place].count).sum::<u64>().max(1) as f64;
        }
    }

    pub fn step(&self, event: &Event) -> &Step {
        &self.steps[event.step as usize]
    }

    /// Whether a step of this kind keeps its SPE from doing anything else.
    pub fn occupies_spe(&self, kind: Kind) -> bool {
        self.modelled.is_none() || !kind.is_transfer()
    }

    /// Says where the times come from, and which part of the run has events.
    pub fn caption(&self) -> String {
        let origin = match &self.modelled {
            Some(target) => format!("modelled for {target}, not measured"),
            None => "measured on this machine".into(),
        };
        let time = |ns: u64| crate::text::seconds(ns as f64 * 1e-9);
        let whole = time(self.duration_ns);
        match self.events_until_ns {
            Some(until) => format!("{origin}; events cover the first {} of {whole}, totals all of it", time(until)),
            None => format!("{origin}; {whole}"),
        }
    }
}

impl Step {
    /// `fire taper + range (fused)`.
    pub fn title(&self) -> String {
        format!("{} {}", self.kind.name(), self.label())
    }

    /// `taper + range (fused)`, or what a wait is for.
    pub fn label(&self) -> String {
        match (self.kind, &self.boxes[..]) {
            (Kind::Wait(awaited), _) => format!("for {}", awaited.name()),
            (_, [_, _, ..]) => format!("{} (fused)", self.boxes.join(" + ")),
            (_, boxes) => boxes.concat(),
        }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Get => "get",
            Self::Fire => "fire",
            Self::Put => "put",
            Self::Wait(_) => "wait",
        }
    }

    pub fn is_transfer(self) -> bool {
        matches!(self, Self::Get | Self::Put)
    }

    pub fn is_wait(self) -> bool {
        matches!(self, Self::Wait(_))
    }
}

impl Awaited {
    pub const ALL: [Awaited; 5] = [Self::Data, Self::Room, Self::Input, Self::Output, Self::Transfer];

    pub fn name(self) -> &'static str {
        match self {
            Self::Data => "an earlier stage",
            Self::Room => "room in a ring",
            Self::Input => "input",
            Self::Output => "output",
            Self::Transfer => "a transfer",
        }
    }
}

impl std::iter::Sum for Total {
    fn sum<I: Iterator<Item = Self>>(totals: I) -> Self {
        totals.fold(Self::default(), |sum, total| Self {
            count: sum.count + total.count,
            ns: sum.ns + total.ns,
            overhead_ns: sum.overhead_ns + total.overhead_ns,
            bytes: sum.bytes + total.bytes,
        })
    }
}

#[cfg(test)]
mod tests;
