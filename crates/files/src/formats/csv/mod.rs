//! Tables of numbers as text.

mod cell;
mod read;
mod rows;
mod table;
mod write;

pub(crate) use read::{Parsed, read};
pub use write::spreadsheet_text;
pub(crate) use write::{Detections, Listing};
