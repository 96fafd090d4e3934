//! Which butterflies make up a length. This settles the rounding, so it depends on nothing else.

use super::butterfly::RADICES;
use crate::LANES;

/// Vector operations that a pass spends on each point besides its butterfly: twiddles, loads and stores.
const PASS_OVERHEAD: f64 = 10.0;
/// With twiddles, a larger butterfly spills so many registers that two small ones are faster.
const LARGEST_TWIDDLED: usize = 13;

/// The radices of the passes, outermost first. The largest lead, so that blocks fit L1 soon.
pub(super) fn choose(length: usize) -> Option<Vec<usize>> {
    if length == 1 {
        return Some(Vec::new());
    }
    // A row that lies along the lanes needs its last butterfly to span exactly one element.
    let allowed = |radix: usize| length.is_multiple_of(radix) && (radix == LANES || !super::supports_along(length));
    let twiddled = RADICES.iter().take_while(|(radix, _)| *radix <= LARGEST_TWIDDLED).count();
    let options = RADICES.iter().rev().filter(|(radix, _)| allowed(*radix)).filter_map(|&(leaf, operations)| {
        let (cost, mut radices) = cheapest(length / leaf, twiddled)?;
        radices.reverse();
        radices.push(leaf);
        Some((cost + operations as f64 / leaf as f64, radices))
    });
    least(options).map(|(_, radices)| radices)
}

/// The cheapest ascending factors of `length` among the first `choices` radices, and their cost per point.
fn cheapest(length: usize, choices: usize) -> Option<(f64, Vec<usize>)> {
    if length == 1 {
        return Some((0.0, Vec::new()));
    }
    let options = RADICES[..choices].iter().enumerate().filter(|(_, (radix, _))| length.is_multiple_of(*radix));
    least(options.filter_map(|(index, &(radix, operations))| {
        let (cost, mut radices) = cheapest(length / radix, index + 1)?;
        radices.push(radix);
        Some((cost + PASS_OVERHEAD + operations as f64 / radix as f64, radices))
    }))
}

/// The first of the cheapest, taking costs that differ only by rounding as equal.
fn least(options: impl Iterator<Item = (f64, Vec<usize>)>) -> Option<(f64, Vec<usize>)> {
    options.min_by_key(|(cost, _)| (cost * 1e6).round() as u64)
}
