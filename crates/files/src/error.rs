use std::path::{Path, PathBuf};
use std::{fmt, io};

/// When an error was found, which decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// An option or an input's header is wrong, and nothing has run.
    Setup,
    /// Reading or writing failed during the run.
    Run,
}

/// What went wrong with which file. It prints as `path: cause; what to do`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError {
    pub path: PathBuf,
    pub message: String,
    pub phase: Phase,
}

impl FileError {
    /// 2 for a wrong option or header, 1 for a failed run.
    pub fn exit_code(&self) -> u8 {
        match self.phase {
            Phase::Setup => 2,
            Phase::Run => 1,
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.path.as_os_str().is_empty() {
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

/// Gives a [`Problem`] its file and phase.
pub(crate) trait Blame<T>: Sized {
    fn blame(self, path: &Path, phase: Phase) -> Result<T, FileError>;

    fn in_setup(self, path: &Path) -> Result<T, FileError> {
        self.blame(path, Phase::Setup)
    }

    fn in_run(self, path: &Path) -> Result<T, FileError> {
        self.blame(path, Phase::Run)
    }
}

impl<T> Blame<T> for Outcome<T> {
    fn blame(self, path: &Path, phase: Phase) -> Result<T, FileError> {
        self.map_err(|Problem(message)| FileError { path: path.into(), message, phase })
    }
}
