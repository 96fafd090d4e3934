//! Makes a C-order file quick to read when time is not its first axis.
//!
//! A short range of such a stream is a few bytes from each of thousands of rows, and so thousands of system calls.
//! Gathering a wide band of the stream at once makes each call long, and the ranges are then copied from the band.

use std::io;
use std::sync::{PoisonError, RwLock};

use crate::{Bulk, OutOfMemory};

const BAND_BYTES: u64 = 8 << 20;
/// Threads work side by side, so some are still in one band when others have reached the next.
const SLOTS: usize = 2;
pub(super) const RESIDENT_BYTES: u64 = SLOTS as u64 * BAND_BYTES;

/// Whether bands pay for tokens of `token_bytes` that are spread over `rows` of the file.
pub(super) fn pay(rows: u64, token_bytes: u64) -> bool {
    rows > 64 && token_bytes <= BAND_BYTES / 2
}

/// Shared by all files of an input, so that memory does not grow with their number.
#[derive(Debug)]
pub(super) struct Bands([RwLock<Band>; SLOTS]);

#[derive(Debug)]
struct Band {
    /// The number of the file, and of the band in it.
    key: Option<(usize, u64)>,
    bytes: Bulk<u8>,
}

impl Bands {
    pub fn new() -> Result<Self, OutOfMemory> {
        let band = || Bulk::zeroed(BAND_BYTES).map(|bytes| RwLock::new(Band { key: None, bytes }));
        Ok(Self([band()?, band()?]))
    }

    /// Fills `out` from byte `first` of the `total` that `gather` gives for file number `file`.
    ///
    /// Slots only move forward, and a range that is behind them is gathered alone. So no order of reads can make a
    /// band load twice.
    pub fn read(
        &self,
        (file, total): (usize, u64),
        mut first: u64,
        mut out: &mut [u8],
        mut gather: impl FnMut(u64, &mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        while !out.is_empty() {
            let (number, within) = (first / BAND_BYTES, first % BAND_BYTES);
            let (now, later) = out.split_at_mut(out.len().min((BAND_BYTES - within) as usize));
            let (slot, key) = (&self.0[number as usize % SLOTS], Some((file, number)));
            let current = || slot.read().unwrap_or_else(PoisonError::into_inner);
            if current().key < key {
                let band = &mut *slot.write().unwrap_or_else(PoisonError::into_inner);
                if band.key < key {
                    band.key = None;
                    gather(first - within, &mut band.bytes[..BAND_BYTES.min(total - (first - within)) as usize])?;
                    band.key = key;
                }
            }
            match Some(current()).filter(|band| band.key == key) {
                Some(band) => now.copy_from_slice(&band.bytes[within as usize..][..now.len()]),
                None => gather(first, now)?,
            }
            (first, out) = (first + now.len() as u64, later);
        }
        Ok(())
    }
}
