//! Which butterflies make up a length. This settles the rounding, so it depends on nothing else.

use super::butterfly::RADICES;
use crate::LANES;

/// Vector operations that a pass spends on each point besides its butterfly: twiddles, loads and stores.
const PASS_OVERHEAD: f64 = 10.0;

/// The radices of the passes, outermost first.
pub(super) fn choose(length: usize) -> Option<Vec<usize>> {
    // A row that lies along the lanes needs its last butterfly to span exactly one element.
    let leaf = super::supports_along(length).then_some(LANES);
    let (_, mut radices) = cheapest(length / leaf.unwrap_or(1), RADICES.len())?;
    radices.extend(leaf);
    Some(radices)
}

/// The cheapest ascending factors of `length` among the first `choices` radices, and their cost per point.
fn cheapest(length: usize, choices: usize) -> Option<(f64, Vec<usize>)> {
    if length == 1 {
        return Some((0.0, Vec::new()));
    }
    let options = RADICES[..choices].iter().enumerate().filter(|(_, (radix, _))| length.is_multiple_of(*radix));
    options
        .filter_map(|(index, &(radix, operations))| {
            let (cost, mut radices) = cheapest(length / radix, index + 1)?;
            radices.push(radix);
            Some((cost + PASS_OVERHEAD + operations as f64 / radix as f64, radices))
        })
        .min_by(|first, second| first.0.total_cmp(&second.0))
}
