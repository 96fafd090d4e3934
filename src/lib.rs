//! Signal-processing dataflow graphs that run strip by strip on pinned cores.
//!
//! Load or build a graph, plan it once, and run it on slices in memory as often as you like:
//!
//! ```
//! use gedae::{Complex32, Feed, Setup};
//!
//! let text = r#"Graph(
//!     boxes: { "in": input(), "spectrum": fft(), "level": magnitude(), "out": output() },
//!     wires: ["in -> spectrum -> level -> out"],
//! )"#;
//! let runner = Setup::parse(text)?.input::<Complex32>("in", &[4]).plan()?;
//!
//! let samples = [Complex32::ONE; 8];
//! let outputs = runner.run(&[Feed::new("in", &samples)])?;
//! let levels = outputs.get::<f32>("out")?;
//! assert_eq!(levels.shape, [2, 4]);
//! assert_eq!(levels.values, [4.0, 0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0]);
//! # Ok::<(), gedae::Diagnostics>(())
//! ```
//!
//! For a box of your own, add a [`BoxKind`](primitives::BoxKind) to a [`Registry`], and give that to
//! [`Setup::registry`], or to [`main`] for all of `gedae-run`. The [`engine`] has the rest: probes, traces, targets and
//! tuning.

mod cli;
pub mod examples;
mod runner;
mod setup;

pub use cli::main;
pub use gedae_document::{self as document, Document};
pub use gedae_engine::{self as engine, Diagnostics};
pub use gedae_primitives::{self as primitives, Registry};
pub use num_complex::Complex32;
pub use runner::{Array, Feed, Outputs, Runner, Sample};
pub use setup::Setup;
