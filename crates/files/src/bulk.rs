//! Memory for a whole array.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::Problem;

const HUGE_PAGE: usize = 2 << 20;
/// Touching less than this in small pages is as quick as zeroing one huge page.
const SMALLEST_HUGE: usize = 128 << 10;

/// Addresses that are left unused after a small mapping. A processor's prefetcher runs on past the end of what it reads,
/// and would otherwise keep taking the lines of the next mapping from the core that writes them.
const GAP: usize = 256 << 10;

/// A slice of fixed length. A large one is in huge pages where the system has them, since taking small pages one at a
/// time is slower than reading a file into them.
pub struct Bulk<T>(Place<T>);

enum Place<T> {
    Heap(Vec<T>),
    Mapped(MmapMut, Range<usize>),
}

/// A [`Bulk`] of this many bytes could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory(pub u128);

impl<T: Pod> Bulk<T> {
    pub fn zeroed(count: u64) -> Result<Self, OutOfMemory> {
        match usize::try_from(count) {
            Ok(count) if count < SMALLEST_HUGE / size_of::<T>() => Ok(vec![T::zeroed(); count].into()),
            _ => Self::aligned(count),
        }
    }

    /// The same, starting on a page however small it is. It stays where it is when the value moves.
    pub fn aligned(count: u64) -> Result<Self, OutOfMemory> {
        let refusal = OutOfMemory(u128::from(count) * size_of::<T>() as u128);
        let bytes = usize::try_from(refusal.0).map_err(|_| refusal)?;
        if bytes < SMALLEST_HUGE {
            return Ok(Self(Place::Mapped(MmapMut::map_anon(bytes + GAP).map_err(|_| refusal)?, 0..bytes)));
        }
        let map = MmapMut::map_anon(bytes.saturating_add(2 * HUGE_PAGE)).map_err(|_| refusal)?;
        // Only advice: without huge pages it is slower, but right.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        let start = map.as_ptr().align_offset(HUGE_PAGE);
        Ok(Self(Place::Mapped(map, start..start + bytes)))
    }
}

impl<T: Pod> Deref for Bulk<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            Place::Heap(values) => values,
            Place::Mapped(map, bytes) => bytemuck::cast_slice(&map[bytes.clone()]),
        }
    }
}

impl<T: Pod> DerefMut for Bulk<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Place::Heap(values) => values,
            Place::Mapped(map, bytes) => bytemuck::cast_slice_mut(&mut map[bytes.clone()]),
        }
    }
}

impl<T> From<Vec<T>> for Bulk<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Place::Heap(values))
    }
}

impl<T> FromIterator<T> for Bulk<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: Pod> Clone for Bulk<T> {
    fn clone(&self) -> Self {
        self.to_vec().into()
    }
}

impl<T: Pod + PartialEq> PartialEq for Bulk<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Bulk<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "it needs {} bytes of memory, which are not free", self.0)
    }
}

impl std::error::Error for OutOfMemory {}

impl From<OutOfMemory> for Problem {
    fn from(error: OutOfMemory) -> Self {
        Self(error.to_string())
    }
}
