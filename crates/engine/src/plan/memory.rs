//! Adds up the memory that a plan needs, and refuses one that this computer cannot hold.

use gedae_document::Diagnostic;
use gedae_primitives::ir::{BoxId, Op};

use super::Context;
use crate::schedule::{Phase, Storage};
use crate::text;

pub(super) fn memory(context: &Context, phases: &[Phase]) -> Result<u64, Diagnostic> {
    let (graph, program) = (context.graph, &context.graph.program);
    let number = size_of::<f32>() as u64;
    let of_phase = |phase: &Phase| -> Vec<(BoxId, u64)> {
        let buffers = phase.buffers.iter().map(|buffer| {
            let ticks = match buffer.storage {
                Storage::Ring { ticks } => ticks,
                Storage::Whole => context.known_ticks(&program[buffer.node]).unwrap_or(0),
                Storage::Table | Storage::Words { .. } => 1,
            };
            (program[buffer.node].origin, ticks.saturating_mul(buffer.layout.pitch() as u64 * number))
        });
        let stages = || phase.tasks.iter().filter_map(|task| Some((task.boxes[0], &task.stage()?.code)));
        let tables = stages().map(|(origin, code)| (origin, code.resident as u64 * number));
        let scratch =
            stages().map(|(origin, code)| (origin, code.scratch as u64 * number)).max_by_key(|(_, bytes)| *bytes);
        buffers.chain(tables.chain(scratch).map(|(origin, bytes)| (origin, bytes * context.spes as u64))).collect()
    };
    let total = |items: &[(BoxId, u64)]| items.iter().fold(0_u64, |sum, (_, bytes)| sum.saturating_add(*bytes));
    let mut items = phases.iter().map(of_phase).max_by_key(|items| total(items)).unwrap_or_default();

    let loaded = program.ids().map(|id| &program[id]).filter(|node| matches!(node.op, Op::Data(_)));
    items.extend(loaded.map(|node| (node.origin, (node.scalars() * size_of::<f64>()) as u64)));
    items.extend(
        graph.sources.iter().filter_map(|source| Some((source.origin, source.file.as_ref()?.resident_bytes()))),
    );
    items.extend(
        graph
            .sinks
            .iter()
            .filter_map(|sink| Some((sink.origin, sink.file.as_ref()?.resident_bytes(graph.tokens(sink.wire)?)))),
    );

    let needed = total(&items);
    match (context.machine.memory, items.iter().max_by_key(|(_, bytes)| *bytes)) {
        (Some(memory), Some(&(origin, bytes))) if needed > memory => {
            let [needed, memory, bytes] = [needed, memory, bytes].map(text::bytes);
            Err(graph.error_at(
                origin,
                format!(
                    "the plan needs {needed} of memory, {bytes} of it for this box, and this computer has {memory}"
                ),
            ))
        }
        _ => Ok(needed),
    }
}
