//! Tables of numbers as text.

mod cell;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::{Detections, Table};
