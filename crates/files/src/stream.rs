//! What a stream's tokens are, and the checks on their shapes and values.

use std::fmt;

use crate::error::{Outcome, refuse};

/// The most axes that a token may have.
pub const MAX_RANK: usize = 4;
/// The most scalars that one token of a file may hold.
const MAX_TOKEN_SCALARS: u64 = 1 << 36;

/// What a stream's tokens are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StreamType {
    pub shape: Vec<usize>,
    pub complex: bool,
    /// Tokens a second, where known.
    pub rate: Option<f64>,
}

impl StreamType {
    /// The scalars in one token; a complex number is two.
    pub fn token_scalars(&self) -> u64 {
        elements(&self.shape).saturating_mul(self.parts() as u64)
    }

    /// The scalars in one element.
    pub(crate) fn parts(&self) -> usize {
        1 + usize::from(self.complex)
    }

    pub(crate) fn check_limits(&self) -> Outcome {
        if self.shape.len() > MAX_RANK {
            refuse!("a token would be {self}, but the limit is {MAX_RANK} axes; `rank` makes more of the axes time");
        }
        match self.token_scalars() {
            0 => refuse!("a token would be {self}, which is empty"),
            scalars if scalars > MAX_TOKEN_SCALARS => refuse!("a token would be {self}, over the limit of 2^36 values"),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for StreamType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", if self.complex { "complex" } else { "real" }, show_shape(&self.shape))
    }
}

pub(crate) fn check_rate(rate: Option<f64>) -> Outcome {
    match rate {
        Some(rate) if !(rate.is_finite() && rate > 0.0) => refuse!("`rate` is {rate}, but it must be above 0"),
        _ => Ok(()),
    }
}

/// The product of the lengths. It saturates, so a header's absurd claim fails the size check that follows.
pub(crate) fn elements(shape: &[usize]) -> u64 {
    shape.iter().fold(1, |product: u64, &length| product.saturating_mul(length as u64))
}

/// `512×2048`, or `scalar`.
pub fn show_shape(shape: &[usize]) -> String {
    match shape {
        [] => "scalar".into(),
        _ => shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×"),
    }
}

/// The index of the first NaN or infinity.
pub fn first_non_finite(samples: &[f32]) -> Option<usize> {
    const BLOCK: usize = 1024;
    // Adding one to an exponent of all ones carries into the sign. With no early exit, the loop vectorises.
    let is_bad =
        |block: &[f32]| block.iter().fold(0, |any, x| any | ((x.to_bits() & 0x7f80_0000) + 0x80_0000)) >> 31 != 0;
    let start = samples.chunks(BLOCK).position(is_bad)? * BLOCK;
    samples[start..].iter().position(|x| !x.is_finite()).map(|index| start + index)
}
