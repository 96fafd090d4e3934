//! Chooses whether a put to a buffer that would overfill the caches bypasses them, and in what order.

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_kernels::transfer::streams_smoothly;

use super::{Context, compile};
use crate::schedule::{Stage, Work};

/// Sets the stage to stream unless that would stall it, and says which.
pub(super) fn stream(context: &Context, stage: &mut Stage) -> &'static str {
    let is_smooth = |order: &[u32]| {
        let offsets = order.iter().filter(|element| **element != u32::MAX).map(|element| offset(stage, *element));
        offsets
            .take(2 * LANES)
            .collect::<Option<Vec<_>>>()
            .is_none_or(|offsets| streams_smoothly(context.level, &offsets))
    };
    let last = &stage.code.steps.last().expect("a stage ends in its put").work;
    let count = last.put().map_or(0, |place| place.order.len() as u32);
    if !is_smooth(&(0..count).collect::<Vec<_>>()) {
        return "; puts go through the caches, since lines this far apart are slow to stream";
    }
    let stays_fused = match last {
        Work::Map(map) => map.put.as_ref().and_then(|place| map.put_order(place)).is_none_or(|order| is_smooth(&order)),
        // One run measures faster from a loop of its own.
        Work::Transform(_) if offset(stage, 1) == Some(2 * LANES as i64) => false,
        Work::Transform(transform) => {
            let elements = transform.put.as_ref().and_then(|place| transform.put_order(place));
            elements.is_none_or(|elements| is_smooth(&transform.layout.target_order(&elements)))
        }
        _ => true,
    };
    if !stays_fused {
        compile::separate_put(&mut stage.code, context.graph.program[stage.root].origin);
    }
    stage.streaming = true;
    "; puts bypass the caches, which it would overfill"
}

/// How many numbers after a row's first element this one lies, if the put stores whole vectors.
fn offset(Stage { tiling, put, .. }: &Stage, element: u32) -> Option<i64> {
    let route = put.routes.iter().find(|route| route.axis == tiling.line)?;
    let is_run = tiling.lanes == Lanes::Along && route.blocked.is_none();
    let step = route.stride * if is_run { LANES as i64 } else { 1 };
    put.adjoins(tiling.vector_axis()?).then_some(i64::from(element) * step)
}
