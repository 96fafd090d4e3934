//! The SIMD kernels, each written once for every instruction set.
//!
//! Kernels work on a local store in which an *element* is [`LANES`] numbers: one vector if real, and a vector of real
//! parts then one of imaginary parts if complex. Each lane is an independent row, so most kernels are scalar code on
//! vectors. Storage is always 16 lanes wide; arithmetic uses the processor's own width. No kernel waits or allocates.

#[macro_use]
mod level;
#[macro_use]
pub mod transfer;
mod complex;
pub mod fft;
pub mod line;
pub mod map;
mod math;
mod memory;
mod prefetch;
mod processor;
mod random;
pub mod rows;
mod transpose;

pub use level::Level;
pub use memory::{Memory, Readable, Writable};
pub use prefetch::Prefetch;
pub use processor::{finish_streaming, flush_denormals};
pub use random::uniform;

/// Rows that a kernel computes side by side.
pub const LANES: usize = 16;

/// What every kernel runs with.
pub struct Core<'a> {
    pub level: Level,
    /// The local store. Offsets into it count `f32`s.
    pub local: Writable<'a>,
    pub prefetch: &'a mut Prefetch,
}

/// Evenly spaced elements of the local store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Line {
    pub offset: usize,
    /// Zero repeats one element.
    pub step: usize,
}

impl Line {
    #[must_use]
    pub fn skip(self, elements: usize) -> Self {
        Self { offset: self.offset + elements * self.step, ..self }
    }

    /// The imaginary parts, where this is a line of complex elements.
    #[must_use]
    pub fn imag(self) -> Self {
        Self { offset: self.offset + LANES, ..self }
    }
}
