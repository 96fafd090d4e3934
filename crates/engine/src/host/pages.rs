//! Zeroed, page-aligned memory, in huge pages where it is large enough and the system has them.

use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;
/// Less than this is not worth the time that zeroing a huge page takes.
const SMALLEST_HUGE: usize = 128 << 10;

pub(crate) struct Pages {
    map: MmapMut,
    start: usize,
    bytes: usize,
}

impl Pages {
    pub fn new(numbers: usize) -> io::Result<Self> {
        let bytes = numbers.saturating_mul(size_of::<f32>());
        if bytes < SMALLEST_HUGE {
            return Ok(Self { map: MmapMut::map_anon(bytes.max(1))?, start: 0, bytes });
        }
        let map = MmapMut::map_anon(bytes.saturating_add(2 * HUGE_PAGE))?;
        // Only advice: without huge pages the run is slower, but right.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self { start: map.as_ptr().align_offset(HUGE_PAGE), map, bytes })
    }
}

impl Deref for Pages {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.map[self.start..][..self.bytes])
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.map[self.start..][..self.bytes])
    }
}
