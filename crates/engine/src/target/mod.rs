//! Machines that are not on the desk. A graph's values always come from the host; a target gives its time.
//!
//! The host's plan says which boxes share a stage and on which SPEs. [`Target::schedule`] gives each stage that
//! machine's strips, buffers and DMA lists, and [`Target::simulate`] times them.

mod bus;
mod cost;
mod description;
mod footprint;
mod lower;
mod schedule;
mod simulate;
mod strip;
mod verify;

pub use description::{Bandwidth, DmaRules, Fitted, Routines, Target, Timings};
pub use schedule::{Buffer, Firing, Link, Route, Schedule, Stage, Strip, Transfer};
