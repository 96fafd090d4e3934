//! The buffers that SPEs share. This is the engine's only `unsafe`.
//!
//! No lock guards them. Two threads never touch one number unless both only read it, because:
//!
//! - a buffer has one producer, whose SPEs write different strips of a block, and no two elements share an address
//!   (the verifier checks all three, and a `Plan` cannot be changed afterwards);
//! - a reader waits until the producer's counters cover the ticks that it needs, and its gets are cut off there;
//! - a producer waits until its readers' counters are past the ticks that it overwrites;
//! - those counters are written and read with at least release and acquire ordering, after a fence for streaming stores.
//!
//! The worker loop in `run` keeps that protocol, and it is the only user of this crate-private type.
#![allow(unsafe_code)]

use std::ops::Range;

use gedae_kernels::{Readable, Writable};

use super::Pages;
use crate::schedule::BufferId;

pub(crate) enum Region<'a> {
    /// Filled before the run, and only read in it.
    Fixed(&'a [f32]),
    Table(Pages),
    Shared(Shared),
}

pub(crate) struct Shared {
    start: *mut f32,
    len: usize,
    /// Owns the mapping, which stays where it is when this moves, and is never borrowed again.
    _pages: Pages,
}

// SAFETY: the pointer is into pages that the value owns, and threads use it as the module's protocol says.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Region<'_> {
    pub fn shared(mut pages: Pages) -> Self {
        Self::Shared(Shared { start: pages.as_mut_ptr(), len: pages.len(), _pages: pages })
    }
}

pub(crate) struct SystemMemory<'a>(pub Vec<Region<'a>>);

impl SystemMemory<'_> {
    fn shared(&self, buffer: BufferId) -> &Shared {
        match &self.0[buffer.0] {
            Region::Shared(shared) => shared,
            _ => unreachable!("a buffer with a producer is shared"),
        }
    }

    fn fixed(&self, buffer: BufferId) -> Option<&[f32]> {
        match &self.0[buffer.0] {
            Region::Fixed(numbers) => Some(numbers),
            Region::Table(pages) => Some(pages),
            Region::Shared(_) => None,
        }
    }

    pub fn len(&self, buffer: BufferId) -> usize {
        self.fixed(buffer).map_or_else(|| self.shared(buffer).len, <[f32]>::len)
    }

    pub fn readable(&self, buffer: BufferId) -> Readable<'_> {
        self.fixed(buffer).map_or_else(|| self.writable(buffer).readable(), Readable::from)
    }

    pub fn writable(&self, buffer: BufferId) -> Writable<'_> {
        let shared = self.shared(buffer);
        // SAFETY: the pages are initialised and outlive the borrow of `self`; the protocol rules out races.
        unsafe { Writable::shared(shared.start, shared.len) }
    }

    /// Lends numbers that the caller's block may read.
    pub fn read<T>(&self, buffer: BufferId, range: Range<usize>, use_them: impl FnOnce(&[f32]) -> T) -> T {
        if let Some(numbers) = self.fixed(buffer) {
            return use_them(&numbers[range]);
        }
        let shared = self.shared(buffer);
        assert!(range.start <= range.end && range.end <= shared.len);
        // SAFETY: the range is inside the pages, and by the protocol nothing writes it until this block is published.
        use_them(unsafe { std::slice::from_raw_parts(shared.start.add(range.start), range.len()) })
    }

    /// Lends numbers that the caller's share of a block is to write.
    pub fn write<T>(&self, buffer: BufferId, range: Range<usize>, fill: impl FnOnce(&mut [f32]) -> T) -> T {
        let shared = self.shared(buffer);
        assert!(range.start <= range.end && range.end <= shared.len);
        // SAFETY: the range is inside the pages, and by the protocol nothing else uses it until this block is published.
        fill(unsafe { std::slice::from_raw_parts_mut(shared.start.add(range.start), range.len()) })
    }
}
