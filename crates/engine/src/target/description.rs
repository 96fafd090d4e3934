//! A processor with scratchpads, as a target file describes it.

use std::path::Path;
use std::sync::Arc;

use gedae_document::{Diagnostic, Source};
use serde::Deserialize;

use crate::MAX_SPES;

const QS20: &str = include_str!("../../targets/qs20.ron");

/// Sizes are in bytes.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub name: String,
    pub spes: usize,
    pub local_store: usize,
    /// The part of the local store that data may not use.
    pub code_and_stack: usize,
    pub dma: DmaRules,
    pub bandwidth: Bandwidth,
    pub routines: Routines,
    pub fitted: Fitted,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DmaRules {
    /// The most that one command or list entry moves.
    pub largest: usize,
    /// Both ends of a transfer start on a multiple of this, and its size is one too.
    pub alignment: usize,
    /// Memory moves whole lines, so a transfer pays for each that it touches.
    pub line: usize,
    /// Commands that an SPE may have outstanding. A list is one.
    pub queue: usize,
    pub list_entries: usize,
}

/// In GB/s, which is bytes a nanosecond.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bandwidth {
    /// Into or out of one SPE.
    pub spe: f64,
    /// Shared by all transfers to and from system memory.
    pub memory: f64,
    /// Shared by all transfers between local stores.
    pub between_stores: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Routines {
    pub get: Timings,
    pub put: Timings,
    pub fft: Timings,
    pub real_multiply: Timings,
    pub complex_multiply: Timings,
    pub transpose: Timings,
}

/// `(size, microseconds)` of a routine that runs alone.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct Timings(Vec<(usize, f64)>);

/// The constants that no data sheet gives. All stages share them.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fitted {
    /// What it costs an SPE to start a get, a firing or a put.
    pub dispatch_ns: f64,
    /// What each command or list entry costs before its bytes move.
    pub dma_entry_ns: f64,
    /// The share of the memory's bandwidth that transfers reach.
    pub memory_efficiency: f64,
}

impl Timings {
    /// The time at `size`: that of the nearest known size, scaled by the `work` in each.
    pub(super) fn ns(&self, size: f64, work: impl Fn(f64) -> f64) -> f64 {
        let distance = |known: usize| (known as f64 / size).ln().abs();
        let nearest = self.0.iter().min_by(|a, b| distance(a.0).total_cmp(&distance(b.0)));
        nearest.map_or(0.0, |&(known, microseconds)| 1e3 * microseconds * work(size) / work(known as f64))
    }

    pub(super) fn linear_ns(&self, size: f64) -> f64 {
        self.ns(size, |size| size)
    }

    fn is_valid(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|&(size, time)| size > 1 && time > 0.0 && time < 1e9)
    }
}

impl Target {
    /// The targets that need no file.
    pub const BUILT_IN: [&str; 2] = ["qs20", "ps3"];

    pub fn built_in(name: &str) -> Option<Self> {
        let qs20 = Self::parse(QS20).ok()?;
        match name {
            "qs20" => Some(qs20),
            // The same processor, of which a PlayStation 3 leaves six SPEs to programs.
            "ps3" => Some(Self { name: name.into(), spes: 6, ..qs20 }),
            _ => None,
        }
    }

    /// A built-in target, or else the target file at that path.
    pub fn find(name: &str) -> Result<Self, Diagnostic> {
        Self::built_in(name).map_or_else(|| Self::open(Path::new(name)), Ok)
    }

    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let text = std::fs::read_to_string(path).map_err(|error| {
            Diagnostic::error(format!("cannot read the target file {}: {error}", path.display()))
                .with_help(format!("a target is host, {} or a RON file", Self::BUILT_IN.join(", ")))
        })?;
        Self::parse(&text).map_err(|error| error.in_file(&Arc::new(Source::new(Some(path.into()), text))))
    }

    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let target: Self = ron::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            Diagnostic::error(format!(
                "line {}, column {}: {}",
                error.span.start.line, error.span.start.col, error.code
            ))
        })?;
        match target.rules().into_iter().find(|&(kept, _)| !kept) {
            Some((_, rule)) => Err(Diagnostic::error(format!("this target cannot exist: {rule}"))),
            None => Ok(target),
        }
    }

    fn rules(&self) -> [(bool, String); 9] {
        let Self { dma, bandwidth, routines, fitted, .. } = self;
        let Routines { get, put, fft, real_multiply, complex_multiply, transpose } = routines;
        let sizes = [dma.alignment, dma.line, dma.largest];
        [
            ((1..=MAX_SPES).contains(&self.spes), format!("`spes` must be from 1 to {MAX_SPES}")),
            (self.code_and_stack < self.local_store, "`code_and_stack` must be less than `local_store`".into()),
            (self.local_store <= 1 << 32, "`local_store` must be 4 GiB at most".into()),
            (
                sizes.iter().all(|size| size.is_power_of_two()) && sizes.is_sorted() && dma.largest <= 1 << 32,
                "`alignment`, `line` and `largest` must be powers of two, in rising order, up to 4 GiB".into(),
            ),
            (dma.queue > 0 && dma.list_entries > 0, "`queue` and `list_entries` must be at least 1".into()),
            (
                [bandwidth.spe, bandwidth.memory, bandwidth.between_stores].iter().all(|&rate| rate >= 1e-6),
                "each bandwidth must be positive".into(),
            ),
            (
                [get, put, fft, real_multiply, complex_multiply, transpose].iter().all(|timings| timings.is_valid()),
                "each routine needs a size above 1 and a positive time".into(),
            ),
            (
                [fitted.dispatch_ns, fitted.dma_entry_ns].iter().all(|ns| (0.0..1e9).contains(ns)),
                "`dispatch_ns` and `dma_entry_ns` must be from 0 to a second".into(),
            ),
            ((1e-3..=1.0).contains(&fitted.memory_efficiency), "`memory_efficiency` must be from 0.001 to 1".into()),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_routine_scales_from_its_nearest_published_size() {
        let fft = Target::built_in("ps3").unwrap().routines.fft;
        let work = |points: f64| points * points.log2();
        assert!((fft.ns(2048.0, work) - 5620.0).abs() < 1e-9);
        assert!((fft.ns(512.0, work) - 2710.0 * 0.45).abs() < 1e-9);
    }

    #[test]
    fn mistakes_in_a_target_file_are_named() {
        let message = |from, to| Target::parse(&QS20.replace(from, to)).unwrap_err().message;
        assert!(message("line: 128", "line: 100").contains("powers of two"));
        assert!(message("spes: 8", "spes: 0").contains("`spes` must be from 1"));
        let misspelt = message("spes: 8", "spus: 8");
        assert!(misspelt.starts_with("line 4,") && misspelt.contains("`spus`"), "{misspelt}");
    }
}
