//! Graph files: reading them into plain data that remembers where it was written, and editing them in place.
//!
//! This crate knows no box and evaluates no expression. It checks the form of a file; the engine checks its meaning.
//!
//! ```
//! use gedae_document::Document;
//!
//! let mut graph = Document::default();
//! graph.edit(|draft| {
//!     draft.add_box("in", "read", [("path", "raw.npy".into())]);
//!     draft.add_box("spectrum", "fft", []);
//!     draft.connect("in", "spectrum");
//! })?;
//! assert!(graph.text().contains(r#""in": read(path: "raw.npy"),"#));
//! # Ok::<(), gedae_document::Diagnostic>(())
//! ```

mod diagnostic;
mod document;
mod edit;
mod read;
mod source;
mod syntax;
mod value;
mod wire;

pub use diagnostic::{Diagnostic, Severity, did_you_mean, list_names};
pub use document::{BoxEntry, Document, MapEntry, Partition, Placement, Setting, StripEntry, VERSION};
pub use edit::{Draft, StripSettings};
pub use source::{MAX_FILE_BYTES, Source, Span, Spanned};
pub use syntax::MAX_NESTING;
pub use value::Value;
pub use wire::{End, Link, Pin, check_box_name};
