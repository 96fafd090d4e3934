//! The files that graphs read and write: NumPy, MATLAB, WAV, SigMF, raw samples, CSV, pictures and plots.
//!
//! Samples cross this API as the flat, C-order scalars of `[T, ...token]`, with complex numbers interleaved. Offsets
//! count scalars. A range may start or stop inside a token, but never inside a complex number.
//!
//! [`Input`] and [`Output`] are checked descriptions, cheap to make. A run turns them into a [`Reader`] or a [`Pipe`],
//! and a [`Writer`].

mod bulk;
mod encoding;
mod error;
mod formats;
mod input;
mod layout;
mod os;
mod output;
mod parallel;
mod paths;
pub mod picture;
mod plot;
mod stream;

pub use bulk::{Bulk, OutOfMemory};
pub use error::FileError;
pub use formats::csv::spreadsheet_text;
pub use input::{Input, Pipe, ReadOptions, Reader};
pub use output::{Finished, ImageOptions, Output, WriteOptions, Writer, Written, write_whole};
pub use paths::{FileIdentity, file_identity, is_standard_output, is_standard_stream};
pub use plot::{PlotOptions, round_step};
pub use stream::{MAX_RANK, StreamType, first_non_finite, show_shape};
