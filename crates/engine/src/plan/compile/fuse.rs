//! Lets elementwise steps do their own gets and puts, and transforms their puts, where those move whole vectors.

use gedae_kernels::LANES;
use gedae_kernels::map::Ports;
use gedae_primitives::ir::BoxId;

use crate::schedule::{Access, Code, Map, Place, Step, Tiling, Transform, Work};

/// This only shortens the lives of local buffers, so they stay where they were packed.
pub(in crate::plan) fn fuse(code: &mut Code, tiling: &Tiling, inputs: &[Access], put: &Access) {
    let Some(axis) = tiling.vector_axis() else { return };
    let in_vectors = |access: &Access| tiling.per_tick > 1 || access.adjoins(axis);
    for index in (0..code.steps.len()).rev() {
        let Work::Get(get) = &code.steps[index].work else { continue };
        let mut users = (0..code.steps.len())
            .filter(|other| *other != index && code.steps[*other].work.locals().contains(&get.place.local));
        let (Some(reader), is_used_later) = (users.next(), users.next().is_some()) else { continue };
        let get = get.clone();
        if let Work::Map(map) = &mut code.steps[reader].work
            && reader > index
            && in_vectors(&inputs[get.input])
            && map.gets.len() < Ports::MOST_INPUTS
            && reads_whole(map, &get.place)
            && (!is_used_later || map.results[0].local == get.place.local)
        {
            map.gets.insert(0, get);
            absorb(code, reader, index);
        }
    }
    if let [.., Step { work: last, .. }, Step { work: Work::Put(place), .. }] = &mut code.steps[..]
        && in_vectors(put)
    {
        match last {
            Work::Map(map) if map.put_order(place).is_some() => map.put = Some(place.clone()),
            Work::Transform(transform) if transform.put_order(place).is_some() => transform.put = Some(place.clone()),
            _ => return,
        }
        absorb(code, code.steps.len() - 2, code.steps.len() - 1);
    }
}

/// Makes the put, which is for the box `origin`, a step of its own again.
pub(in crate::plan) fn separate_put(code: &mut Code, origin: BoxId) {
    let place = match code.steps.last_mut().map(|step| &mut step.work) {
        Some(Work::Map(Map { put, .. }) | Work::Transform(Transform { put, .. })) => put.take(),
        _ => None,
    };
    code.steps.extend(place.map(|place| Step { work: Work::Put(place), boxes: vec![origin], flops: 0.0 }));
}

/// Whether the map takes the elements of `place` in their own order, all of them, and in no other way.
fn reads_whole(map: &Map, place: &Place) -> bool {
    let pitch = place.parts * LANES;
    let operands = map.once.iter().chain(&map.each).flat_map(|instruction| &instruction.inputs).chain(&map.results);
    place.order.iter().copied().eq(0..map.count as u32)
        && operands
            .filter(|operand| operand.local == place.local)
            .all(|operand| operand.offset < pitch && operand.step == pitch)
}

/// Removes the step `transfer`, whose work the step `heir` now does.
fn absorb(code: &mut Code, heir: usize, transfer: usize) {
    let mut others = code.steps[transfer].boxes.clone();
    let boxes = &mut code.steps[heir].boxes;
    others.retain(|id| !boxes.contains(id));
    boxes.extend(others);
    code.steps.remove(transfer);
}
