//! Random numbers that depend on their position alone, so that any SPE can draw any of them.

/// The number at `position` of the sequence that `key` names: uniform in `(0, 1]`.
#[inline(always)]
pub fn uniform(key: u64, position: u64) -> f32 {
    // SplitMix64's increment and finaliser.
    let mut bits = key.wrapping_add(position.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((bits >> 32) as u32 as f32 + 0.5) / 4_294_967_296.0
}
