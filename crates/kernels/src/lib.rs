//! SIMD kernels.

pub mod fft;
mod random;

pub use random::uniform;
