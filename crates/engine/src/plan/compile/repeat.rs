//! Stretches the code for one row over several that follow each other in each lane. Each buffer then holds its rows a
//! fixed number of slots apart, so that one call of each kernel does them all.

use std::collections::HashMap;

use gedae_kernels::LANES;

use super::pack::pack;
use crate::schedule::{Code, LocalId, Map, Order, Place, Span, Transfer, Work};

/// The slots that a row takes up in the longest of its buffers, if every step can be repeated.
pub(in crate::plan) fn row_slots(code: &Code) -> Option<usize> {
    let can_repeat = |work: &Work| !matches!(work, Work::Index { .. } | Work::Mask { .. } | Work::Line { .. });
    let streams = pitches(code).into_iter().filter(|(local, _)| code.locals[local.0].resident.is_none());
    let longest = streams.map(|(local, pitch)| code.locals[local.0].size.div_ceil(pitch)).max();
    longest.filter(|_| code.steps.iter().all(|step| can_repeat(&step.work)))
}

/// The code for `rows` rows that lie [`row_slots`] apart. Its gets and its put take them as one run.
pub(in crate::plan) fn repeated(code: &Code, rows: usize, slots: usize) -> Code {
    let further = (rows - 1) * slots;
    let pitches = pitches(code);
    let order = |order: &mut Order, apart: usize| {
        let moved = |row: usize| order.iter().map(move |slot| slot.saturating_add((row * apart) as u32));
        *order = (0..rows).flat_map(moved).collect();
    };
    // One part of a complex row has two slots for each of the row's.
    let place = |place: &mut Place| order(&mut place.order, slots * pitches[&place.local] / (place.parts * LANES));
    let get = |get: &mut Transfer| {
        place(&mut get.place);
        get.span = Span::SAME;
    };

    let mut longer = Code { scratch: 0, resident: 0, ..code.clone() };
    for (local, pitch) in &pitches {
        let local = &mut longer.locals[local.0];
        local.size = (local.size + further * pitch).next_multiple_of(LANES);
        local.resident.iter_mut().for_each(|table| order(&mut table.order, slots));
    }
    for step in &mut longer.steps {
        step.flops *= rows as f64;
        match &mut step.work {
            Work::Get(transfer) => get(transfer),
            Work::Put(from) => place(from),
            Work::Copy { from, to } => [from, to].into_iter().for_each(place),
            Work::Map(map) => map.count += further,
            Work::Transform(transform) => {
                transform.layout = transform.layout.repeated(rows, slots);
                transform.gets.iter_mut().for_each(get);
            }
            Work::Index { .. } | Work::Mask { .. } | Work::Line { .. } => unreachable!("`row_slots` refuses these"),
        }
    }
    pack(&mut longer);
    longer
}

/// The buffers that have an entry for each slot of a row, and the numbers in an entry.
fn pitches(code: &Code) -> HashMap<LocalId, usize> {
    let of_place = |place: &Place| (place.local, place.parts * LANES);
    let mut pitches = Vec::new();
    for step in &code.steps {
        match &step.work {
            Work::Get(Transfer { place, .. }) | Work::Put(place) => pitches.extend([of_place(place)]),
            Work::Copy { from, to } => pitches.extend([from, to].map(of_place)),
            Work::Transform(transform) => pitches.extend([(transform.local, 2 * LANES)]),
            Work::Map(Map { each, results, .. }) => {
                let operands = each.iter().flat_map(|step| step.inputs.iter().chain(&step.outputs)).chain(results);
                let moving = operands.filter(|operand| operand.step > 0 && !operand.temporary);
                pitches.extend(moving.map(|operand| (operand.local, operand.step)));
            }
            Work::Index { .. } | Work::Mask { .. } | Work::Line { .. } => {}
        }
    }
    // The widest comes last, and so counts.
    pitches.sort_by_key(|(_, pitch)| *pitch);
    pitches.into_iter().collect()
}
