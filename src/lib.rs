//! Signal-processing dataflow graphs that run strip by strip on pinned cores.

mod cli;
pub mod examples;

pub use cli::main;
pub use gedae_primitives::Registry;
