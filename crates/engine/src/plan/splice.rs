//! Splices short rows end to end in each lane, where they lie so in memory. Finding a group and calling its kernels cost
//! the same however short its rows are, and a longer run also fills the squares of a transpose.

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_primitives::ir::{Axis, Shape};

use super::compile::{Request, repeated, row_slots};
use super::dataflow::Origin;
use super::partition::Cuts;
use super::strips::Draft;
use crate::schedule::Tiling;
use crate::text;

/// The slots of a lane's rows: half of a small L1, and just short of a power of two, at which lanes would share cache sets.
const MOST_SLOTS: usize = 127;

/// Splices the stage's rows if it can within `budget` bytes. Its output must be in C order.
pub(super) fn splice(draft: &mut Draft, cuts: &Cuts, budget: usize) {
    let Draft { flow, tiling, code, requests, reason, .. } = draft;
    let has_whole_rows = tiling.lanes == Lanes::Across && tiling.line == Axis::LAST && tiling.segment.is_none();
    let reads_run = |request: &Request| {
        let value = &flow.values[request.value];
        matches!(&value.origin, Origin::Get(chain) if cuts.dense[chain.stored.0]) && flow.is_flat_get(value)
    };
    // A step reads a row's one number once for all that it does, which would then be several rows.
    let has_row_constant = flow.values.iter().any(|value| value.is_fixed() && !matches!(value.origin, Origin::Table));
    let length = tiling.row_length();
    if !has_whole_rows || has_row_constant || !requests.iter().all(reads_run) {
        return;
    }
    let Some(slots) = row_slots(code) else { return };
    // Lanes that start cache lines can be streamed.
    let (most, aligned) = (MOST_SLOTS / slots, LANES / num_integer::gcd(LANES, length * flow.root.parts()));
    let rows = if most >= aligned { most / aligned * aligned } else { most };
    let Some(spliced) = (rows > 1).then(|| repeated(code, rows, slots)).filter(|code| code.local_bytes() <= budget)
    else {
        return;
    };
    *code = spliced;
    *tiling = Tiling {
        shape: Shape::SCALAR,
        per_tick: flow.root.shape.elements(),
        line: Axis::TIME,
        segment: Some(rows * length),
        lane_axis: Axis::TIME,
        ..*tiling
    };
    *reason =
        format!("rows of {}, spliced {rows} to a lane since they are short", text::counted(length as u64, "point"));
}
