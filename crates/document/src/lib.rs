//! Graph files: reading them into plain data that remembers where it was written, and editing them in place.
//!
//! This crate knows no box and evaluates no expression. It checks the form of a file; the engine checks its meaning.

mod diagnostic;
mod document;
mod read;
mod source;
mod syntax;
mod value;
mod wire;

pub use diagnostic::{Diagnostic, Severity, did_you_mean};
pub use document::{BoxEntry, Document, MapEntry, Partition, Placement, Setting, StripEntry, VERSION};
pub use source::{MAX_FILE_BYTES, Source, Span, Spanned};
pub use syntax::MAX_NESTING;
pub use value::Value;
pub use wire::{End, Link, check_box_name};
