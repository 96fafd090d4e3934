//! The rows of system memory that a program reads and writes for itself.

use crate::complex::PAIR;
use crate::memory::Strided;
use crate::transfer::{Packing, Patch};
use crate::{LANES, Memory};

/// Evenly spaced elements whose lanes adjoin.
#[derive(Clone, Copy, Debug)]
pub struct Port<'a, const WRITABLE: bool>(pub(super) Elements<'a, WRITABLE>);

#[derive(Clone, Copy, Debug)]
pub(super) enum Elements<'a, const WRITABLE: bool> {
    Real(Strided<'a, WRITABLE, LANES>),
    Interleaved(Strided<'a, WRITABLE, PAIR>),
    Planar(Strided<'a, WRITABLE, PAIR>),
}

impl<'a, const WRITABLE: bool> Port<'a, WRITABLE> {
    /// The first `count` elements of `patch`, if its lanes adjoin.
    #[inline]
    pub fn new(memory: Memory<'a, WRITABLE>, patch: &Patch, count: usize) -> Option<Self> {
        patch.lanes_adjoin().then(|| {
            Self(match patch.packing {
                Packing::Real => Elements::Real(memory.strided(patch.start(0), patch.step, count)),
                Packing::Interleaved => Elements::Interleaved(memory.strided(patch.start(0), patch.step, count)),
                Packing::Planar => Elements::Planar(memory.strided(patch.start(0), patch.step, count)),
            })
        })
    }
}

impl Port<'_, true> {
    #[inline(always)]
    pub(super) fn starts_lines(&self) -> bool {
        match self.0 {
            Elements::Real(elements) => elements.starts_lines(),
            Elements::Interleaved(elements) | Elements::Planar(elements) => elements.starts_lines(),
        }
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
