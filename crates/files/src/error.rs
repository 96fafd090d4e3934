//! Errors. Code inside the crate states a problem, and the public function that knows the file adds its path.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// What went wrong with which file. It prints as `path: cause; what to do`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError {
    pub path: PathBuf,
    pub message: String,
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.path.is_empty() {
            true => f.write_str(&self.message),
            false => write!(f, "{}: {}", self.path.display(), self.message),
        }
    }
}

impl std::error::Error for FileError {}

/// An error that does not know its file yet.
#[derive(Debug)]
pub(crate) struct Problem(pub String);

pub(crate) type Outcome<T = ()> = Result<T, Problem>;

/// Returns a [`Problem`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::error::Problem(format!($($message)*))) };
}
pub(crate) use refuse;

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        Self(match error.kind() {
            NotFound => "there is no such file; check the path".into(),
            UnexpectedEof => "the file is cut short; copy or export it again".into(),
            PermissionDenied => "permission is denied; check the rights to the file and its folder".into(),
            StorageFull | QuotaExceeded => "the disk is full; free some space, or write to another disk".into(),
            BrokenPipe => "the pipe was closed by the program that reads it".into(),
            _ => error.to_string(),
        })
    }
}

/// Gives a [`Problem`] its file.
pub(crate) trait Blame<T> {
    fn blame(self, path: &Path) -> Result<T, FileError>;
}

impl<T, E: Into<Problem>> Blame<T> for Result<T, E> {
    fn blame(self, path: &Path) -> Result<T, FileError> {
        self.map_err(|error| FileError { path: path.into(), message: error.into().0 })
    }
}
