//! What a path leads to: a standard stream, a device, or which regular file.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::os;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// Equal for two paths exactly when they lead to the same regular file, by any symbolic or hard links, or would once
/// it exists.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileIdentity(Identity);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Identity {
    Node([u64; 2]),
    Name(PathBuf),
}

/// `None` for `-` and for devices such as `/dev/null`, where no file can be lost.
pub fn file_identity(path: &Path) -> Option<FileIdentity> {
    let metadata = path.metadata().ok();
    if is_standard_output(path) || metadata.as_ref().is_some_and(is_special) {
        return None;
    }
    let node = metadata.as_ref().and_then(os::node);
    Some(FileIdentity(node.map_or_else(|| Identity::Name(resolve(path)), Identity::Node)))
}

/// Whether `path` is standard output, a FIFO or a device, which cannot be replaced or written out of order.
pub(crate) fn is_stream(path: &Path) -> bool {
    is_standard_output(path) || path.metadata().as_ref().is_ok_and(is_special)
}

fn is_special(metadata: &Metadata) -> bool {
    !metadata.is_file() && !metadata.is_dir()
}

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether an output at `path` goes to standard output.
pub fn is_standard_output(path: &Path) -> bool {
    is_standard_stream(path) || path == Path::new("/dev/stdout")
}

/// Follows symbolic links, even to a file that is not there yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }
    match (path.parent().map(Path::canonicalize), path.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => path,
    }
}
