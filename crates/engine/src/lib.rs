//! From a graph file to its results: elaborate, plan, verify, run, trace.
//!
//! The engine knows ops, never boxes by name, and it has no terminal and no window.

mod diagnostics;
pub mod elaborate;
mod graph;
mod host;
mod mapping;
pub mod plan;
pub mod reference;
pub mod run;
pub mod schedule;
mod tables;
pub mod target;
pub mod text;
pub mod trace;
pub mod tune;
pub mod verify;

pub use diagnostics::Diagnostics;
pub use elaborate::{Elaboration, elaborate};
pub use graph::{BoxInfo, Graph, Location};
pub use mapping::{Mapping, Modelled, StageView};
pub use tables::{MAX_SPES, Partition, Settings, SpeSet, Tables};
