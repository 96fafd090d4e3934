//! What another thread may see of a run and do to it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

#[derive(Debug, Default)]
pub struct Control {
    stopped: AtomicBool,
    input_ended: AtomicBool,
    tokens: AtomicU64,
    /// One more than the total, or 0 if there is none.
    total: AtomicU64,
}

/// How far the run is, in tokens of its first source or generator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub tokens: u64,
    pub total: Option<u64>,
}

impl Control {
    /// Abandons the run. No output takes the place of an existing file.
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    /// Ends pipes and endless generators at their last whole token, so that the run finishes normally.
    pub fn end_input(&self) {
        self.input_ended.store(true, Relaxed);
    }

    pub fn progress(&self) -> Progress {
        Progress { tokens: self.tokens.load(Relaxed), total: self.total.load(Relaxed).checked_sub(1) }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub(super) fn has_input_ended(&self) -> bool {
        self.input_ended.load(Relaxed)
    }

    pub(super) fn report(&self, progress: Progress) {
        self.tokens.store(progress.tokens, Relaxed);
        self.total.store(progress.total.map_or(0, |total| total + 1), Relaxed);
    }
}
