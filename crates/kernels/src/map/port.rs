//! The rows of system memory that a program reads and writes for itself.

use crate::memory::Strided;
use crate::transfer::{Packing, Patch};
use crate::{LANES, Memory};

/// Evenly spaced elements whose lanes adjoin.
#[derive(Clone, Copy, Debug)]
pub struct Port<'a, const WRITABLE: bool> {
    /// Each element's first 16 numbers, and its last 16.
    pub(super) halves: [Strided<'a, WRITABLE, LANES>; 2],
    pub(super) packing: Packing,
    pub(super) is_aligned: bool,
}

impl<'a, const WRITABLE: bool> Port<'a, WRITABLE> {
    /// The first `count` elements of `patch`, if its lanes adjoin.
    #[inline]
    pub fn new(memory: Memory<'a, WRITABLE>, patch: &Patch, count: usize) -> Option<Self> {
        patch.lanes_adjoin().then(|| {
            let half = |further: usize| memory.strided(patch.start(0) + further, patch.step, count);
            let halves = [half(0), half((patch.packing.parts() - 1) * LANES)];
            Self { halves, packing: patch.packing, is_aligned: patch.has_aligned_vectors(memory) }
        })
    }
}

/// The ports of one run of a program.
#[derive(Debug, Default)]
pub struct Ports<'a> {
    pub inputs: [Option<Port<'a, false>>; Ports::MOST_INPUTS],
    pub output: Option<Port<'a, true>>,
    /// Whether the output is to bypass the caches, where it can.
    pub streaming: bool,
}

impl Ports<'_> {
    pub const MOST_INPUTS: usize = 8;
}
