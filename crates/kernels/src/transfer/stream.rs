//! Keeps streaming stores from stalling.
//!
//! On Zen 3, a loop that loads and streams takes four times as long if each line is in the same L1 set as one of the
//! last few. Rows whose length is a power of two lie just so. Nothing is done about it with AVX-512, where it has not
//! been measured.

use fearless_simd::prelude::*;

use super::{Patch, Starts};
use crate::{LANES, Level};

/// Numbers after which the sets of L1 repeat.
const SETS: i64 = 1024;
/// Lines or pairs of lines that may follow each other safely if their sets differ.
const RECENT: usize = 4;

/// Whether elements can be streamed at full speed to these offsets, in this order.
pub fn streams_smoothly(level: Level, offsets: &[i64]) -> bool {
    let repeats = |recent: &[i64; RECENT]| recent[1..].iter().any(|other| (other - recent[0]) % SETS == 0);
    level.is_wide() || !offsets.array_windows().any(repeats)
}

impl Patch<'_> {
    /// Whether streaming a line of each row in turn would stall.
    #[inline(always)]
    pub(super) fn rows_collide<S: Simd>(&self, _: S) -> bool {
        let collide = |step: isize| step as i64 * RECENT as i64 % SETS == 0;
        S::f32s::LEN < LANES && self.is_unblocked() && matches!(self.starts, Starts::Even { step, .. } if collide(step))
    }
}
