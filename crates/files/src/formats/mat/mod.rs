//! MATLAB's MAT-files, versions 4 to 7. Their arrays are column-major, with the imaginary parts after the real.

mod v4;
mod v5;
pub(crate) mod write;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use super::Header;
use crate::Bulk;
use crate::encoding::Encoding;
use crate::error::{Outcome, refuse};
use crate::stream::{elements, show_shape};

/// The real or the imaginary parts of an array.
pub(crate) struct Plane {
    pub encoding: Encoding,
    pub bytes: Bulk<u8>,
}

/// A numeric array whose header has been read.
pub(crate) struct Variable {
    pub header: Header,
    /// What its planes take in memory.
    pub stored_bytes: u64,
    /// Stands at the first value.
    source: Counted,
    /// Reads what stands between the planes, and gives the encoding of the second.
    between_planes: fn(&mut Counted, &Header) -> Outcome<Encoding>,
    /// Whether a checksum follows the data.
    compressed: bool,
}

impl Variable {
    /// Finds `name`, which may go on into the fields of structs. With no name, the file must hold one variable.
    pub fn find(path: &Path, name: Option<&str>) -> Outcome<Self> {
        let mut file = File::open(path)?;
        let mut opening = Vec::new();
        file.by_ref().take(128).read_to_end(&mut opening)?;
        file.rewind()?;
        let name = name.filter(|name| !name.is_empty());
        // Later versions start with text, and version 4 with a small integer.
        if opening.iter().take(4).any(|&byte| byte == 0) {
            v4::find(file, name)
        } else {
            v5::find(file, &opening, name)
        }
    }

    pub fn load(mut self) -> Outcome<Vec<Plane>> {
        let mut planes = vec![self.read_plane(self.header.encoding)?];
        if self.header.complex {
            let encoding = (self.between_planes)(&mut self.source, &self.header)?;
            planes.push(self.read_plane(encoding)?);
        }
        if self.compressed {
            io::copy(&mut self.source, &mut io::sink())?;
        }
        Ok(planes)
    }

    fn read_plane(&mut self, encoding: Encoding) -> Outcome<Plane> {
        let mut bytes = Bulk::zeroed(plane_bytes(&self.header.shape, encoding))?;
        self.source.read_exact(&mut bytes)?;
        Ok(Plane { encoding, bytes })
    }
}

/// A stream that knows how far it has been read.
struct Counted {
    source: Box<dyn Read>,
    position: u64,
}

impl Counted {
    fn new(source: impl Read + 'static) -> Self {
        Self { source: Box::new(source), position: 0 }
    }
}

impl Read for Counted {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(out)?;
        self.position += count as u64;
        Ok(count)
    }
}

fn plane_bytes(shape: &[usize], encoding: Encoding) -> u64 {
    elements(shape).saturating_mul(encoding.bytes as u64)
}

/// A variable at the top level of a file.
struct Entry {
    name: String,
    shape: Vec<usize>,
    offset: u64,
}

fn choose<'a>(entries: &'a [Entry], name: Option<&str>) -> Outcome<&'a Entry> {
    let all =
        || list(entries.iter().map(|entry| format!("{} ({})", entry.name.escape_debug(), show_shape(&entry.shape))));
    match (entries, name) {
        ([], _) => refuse!("it holds no variable"),
        ([only], None) => Ok(only),
        (_, None) => refuse!("it holds {} variables; set `variable` to one of {}", entries.len(), all()),
        (_, Some(name)) => match entries.iter().rfind(|entry| entry.name == name) {
            Some(entry) => Ok(entry),
            None => refuse!("it has no variable {name:?}; set `variable` to one of {}", all()),
        },
    }
}

fn list(mut names: impl Iterator<Item = String>) -> String {
    let shown = names.by_ref().take(40).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A name that ends at the first zero, if there is one.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

fn refuse_sparse<T>(name: &str) -> Outcome<T> {
    refuse!("{name:?} is a sparse matrix, which is not read; save full({}) instead", name.escape_debug())
}

fn refuse_text<T>(name: &str) -> Outcome<T> {
    refuse!("{name:?} is text, not numbers; choose a numeric `variable`")
}
