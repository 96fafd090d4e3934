//! The latest tokens of one wire, in bounded memory.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gedae_engine::text;
use gedae_primitives::Wire;

/// A probe keeps this much, or one token if that is more.
const BYTES: usize = 64 << 20;
const TOKENS: usize = 1 << 20;
/// A wire with larger tokens is not probed.
const LARGEST_TOKEN: usize = 512 << 20;

/// Shared between the run that fills it and the window that shows it.
#[derive(Default)]
pub struct Capture(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    extent: Extent,
    /// Why nothing will come.
    refusal: Option<String>,
    /// Whole tokens, with complex numbers interleaved.
    scalars: VecDeque<f32>,
}

/// What a capture holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extent {
    pub shape: Vec<usize>,
    pub complex: bool,
    pub ticks: Range<u64>,
    /// Tokens a second.
    pub rate: Option<f64>,
}

impl Extent {
    fn scalars_per_value(&self) -> usize {
        1 + usize::from(self.complex)
    }

    pub fn values_per_token(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn token_bytes(&self) -> usize {
        self.values_per_token() * self.scalars_per_value() * size_of::<f32>()
    }

    pub fn tokens(&self) -> usize {
        (self.ticks.end - self.ticks.start) as usize
    }
}

impl Capture {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says what is to come. Gives whether it can be held.
    pub fn expect(&self, wire: Wire, rate: Option<f64>) -> bool {
        let extent = Extent { shape: wire.extents().into(), complex: wire.complex, ticks: 0..0, rate };
        let fits = extent.token_bytes() <= LARGEST_TOKEN;
        self.lock().extent = extent;
        if !fits {
            let limit = text::bytes(LARGEST_TOKEN as u64);
            self.refuse(format!("A probe holds tokens of up to {limit}. Probe a slice of this wire."));
        }
        fits
    }

    pub fn refuse(&self, reason: impl Into<String>) {
        self.lock().refusal = Some(reason.into());
    }

    pub fn refusal(&self) -> Option<String> {
        self.lock().refusal.clone()
    }

    /// Takes the next whole tokens, and forgets the oldest to make room.
    pub fn push(&self, first_tick: u64, scalars: &[f32]) {
        let mut contents = self.lock();
        let token = contents.extent.token_bytes() / size_of::<f32>();
        let room = (BYTES / contents.extent.token_bytes()).clamp(1, TOKENS) * token;
        let newest = &scalars[scalars.len().saturating_sub(room)..];
        let surplus = (contents.scalars.len() + newest.len()).saturating_sub(room);
        contents.scalars.drain(..surplus);
        let held = contents.scalars.len();
        contents.scalars.reserve_exact(room - held);
        contents.scalars.extend(newest);
        let end = first_tick + (scalars.len() / token) as u64;
        contents.extent.ticks = end - (contents.scalars.len() / token) as u64..end;
    }

    pub fn extent(&self) -> Extent {
        self.lock().extent.clone()
    }

    /// A copy of the values that `choose` asks for, and the extent that it chose from.
    pub fn copy(&self, choose: impl FnOnce(&Extent) -> Range<usize>) -> (Extent, Vec<f32>) {
        let contents = self.lock();
        let (values, width) = (choose(&contents.extent), contents.extent.scalars_per_value());
        (contents.extent.clone(), contents.scalars.range(values.start * width..values.end * width).copied().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_tokens_are_kept() {
        let capture = Capture::default();
        let ramp: Vec<f32> = (0..3 * TOKENS).map(|tick| tick as f32).collect();
        for (index, piece) in ramp.chunks(TOKENS / 2 + 7).enumerate() {
            capture.push((index * (TOKENS / 2 + 7)) as u64, piece);
        }
        let (extent, kept) = capture.copy(|extent| 0..extent.tokens());
        assert_eq!(extent.ticks, 2 * TOKENS as u64..3 * TOKENS as u64);
        assert_eq!(kept, ramp[2 * TOKENS..]);
        assert_eq!(capture.lock().scalars.capacity(), TOKENS);
    }
}
