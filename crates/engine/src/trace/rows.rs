//! Events sorted into the rows of a timeline.

use std::collections::BTreeMap;

use super::{Event, Trace};

/// What each row of a timeline stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    Spes,
    Boxes,
}

/// What one row stands for. Rows are shown in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Track {
    /// An SPE's own work, or on a target the transfers that go on beside it.
    Spe { spe: u32, is_dma: bool },
    /// An index into [`Trace::steps`].
    Step(usize),
}

impl Trace {
    /// The events that are wanted, by their row and then by their start.
    pub fn tracks(&self, rows: Rows, is_wanted: impl Fn(&Event) -> bool) -> BTreeMap<Track, Vec<Event>> {
        let mut tracks: BTreeMap<Track, Vec<Event>> = BTreeMap::new();
        for event in self.events.iter().filter(|event| is_wanted(event)) {
            let track = match rows {
                Rows::Spes => Track::Spe { spe: event.spe, is_dma: !self.occupies_spe(self.step(event).kind) },
                Rows::Boxes => Track::Step(event.step as usize),
            };
            tracks.entry(track).or_default().push(*event);
        }
        tracks.values_mut().for_each(|events| events.sort_by_key(|event| event.start_ns));
        tracks
    }

    /// `SPE 3 DMA`, or `range: fire taper`.
    pub fn label(&self, track: Track) -> String {
        match track {
            Track::Spe { spe, is_dma } => format!("SPE {spe}{}", if is_dma { " DMA" } else { "" }),
            Track::Step(step) => format!("{}: {}", self.stages[self.steps[step].stage], self.steps[step].title()),
        }
    }
}
