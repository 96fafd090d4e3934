//! The ops that the engine runs, and the boxes that lower to them.

pub mod ir;
