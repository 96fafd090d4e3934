//! The formats, through the public API, on files that the tests build byte by byte.

mod csv;
mod fixtures;
mod fuzz;
mod mat;
mod npy;
#[cfg(unix)]
mod outputs;
mod pictures;
#[cfg(target_os = "linux")]
mod pipes;
mod samples;
