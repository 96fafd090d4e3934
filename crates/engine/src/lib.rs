//! From a graph file to its results: elaborate, plan, verify, run, trace.
//!
//! The engine knows ops, never boxes by name, and it has no terminal and no window.

pub mod text;
pub mod trace;
