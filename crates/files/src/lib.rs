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
pub mod picture;
mod plot;
mod stream;

pub use bulk::{Bulk, OutOfMemory};
pub use error::FileError;
pub use formats::csv::spreadsheet_text;
pub use input::{Input, Pipe, ReadOptions, Reader};
pub use output::{
    FileIdentity, Finished, ImageOptions, Output, WriteOptions, Writer, Written, file_identity, is_standard_output,
    write_whole,
};
pub use plot::PlotOptions;
pub use stream::{MAX_RANK, MAX_TOKEN_SCALARS, StreamType, first_non_finite, show_shape};

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &std::path::Path) -> bool {
    path.as_os_str() == "-"
}
