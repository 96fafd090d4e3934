//! Where an output's bytes go. A regular file appears whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Blame, Outcome, Problem, refuse};
use crate::paths::{is_standard_output, is_stream, resolve};
use crate::{FileError, os};

/// Writes a file that appears whole or not at all. `-` is standard output.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), FileError> {
    let attempt = || -> Outcome {
        let destination = Destination::create(path, true)?;
        let mut out = BufWriter::new(&destination.file);
        write(&mut out)?;
        out.flush()?;
        drop(out);
        Ok(destination.commit()?)
    };
    attempt().blame(path)
}

#[derive(Debug)]
pub(super) struct Destination {
    pub file: File,
    /// `None` for a stream.
    draft: Option<Draft>,
}

/// A file that will replace `target`.
#[derive(Debug)]
struct Draft {
    target: PathBuf,
    /// Removes the file when dropped. A file with no name needs no removing.
    name: Option<TempPath>,
}

impl Destination {
    pub fn create(path: &Path, is_text: bool) -> Outcome<Self> {
        if is_stream(path) {
            let file = match is_standard_output(path) {
                true => os::unbuffered(io::stdout())?,
                false => OpenOptions::new().write(true).open(path)?,
            };
            if is_standard_output(path) && file.is_terminal() && !is_text {
                refuse!("standard output is a terminal, and this format is binary; pipe it on, or name a file");
            }
            return Ok(Self { file, draft: None });
        }
        let target = resolve(path);
        let Some(folder) = target.parent().filter(|_| !target.is_dir() && !path.to_string_lossy().ends_with('/'))
        else {
            refuse!("it is a folder; name a file in it");
        };
        if !folder.is_dir() {
            refuse!("the folder {} does not exist; create it first", folder.display());
        }
        // A rename would replace even a file that its owner has protected, so ask for the right to write it.
        let permissions = match OpenOptions::new().write(true).open(&target) {
            Ok(existing) => Some(existing.metadata()?.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let (file, name) = match os::create_nameless(folder) {
            Some(file) => (file, None),
            None => {
                let (file, name) = temporary_names().make_in(folder, |name| File::create_new(name))?.into_parts();
                (file, Some(name))
            }
        };
        if let Some(permissions) = permissions {
            // Some file systems, such as FAT, have none to set.
            file.set_permissions(permissions).ok();
        }
        Ok(Self { file, draft: Some(Draft { target, name }) })
    }

    pub fn is_stream(&self) -> bool {
        self.draft.is_none()
    }

    /// Claims disk space where the system can, which may lengthen the file.
    pub fn reserve(&self, bytes: u64) -> Outcome {
        match self.is_stream() || bytes == 0 {
            true => Ok(()),
            false => os::reserve(&self.file, bytes)
                .map_err(|error| Problem(format!("it needs {bytes} bytes, but {}", Problem::from(error).0))),
        }
    }

    /// Does all of a commit that can fail for want of space.
    pub fn prepare(&mut self) -> io::Result<()> {
        if let Some(Draft { target, name: name @ None }) = &mut self.draft {
            let folder = target.parent().unwrap_or(target);
            *name = Some(temporary_names().make_in(folder, |name| os::give_name(&self.file, name))?.into_temp_path());
        }
        Ok(())
    }

    pub fn commit(mut self) -> io::Result<()> {
        self.prepare()?;
        if let Some(Draft { target, name: Some(name) }) = self.draft {
            fs::rename(&name, target)?;
            name.keep()?;
        }
        Ok(())
    }
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".gedae-").suffix(".part");
    builder
}
