//! Chooses how many strips each stage has in flight.

use super::Context;
use crate::Settings;
use crate::schedule::{BufferId, Choice, Job, Phase, Reason, Storage};

/// The bytes of a strip that takes less time than a trip to memory.
const LARGEST_BRIEF_STRIP: usize = 2048;

pub(super) fn prefetch(context: &Context, phase: &mut Phase, settings: &[Settings]) {
    for (task, settings) in phase.tasks.iter_mut().zip(settings) {
        let is_near = |buffer: BufferId| {
            let buffer = &phase.buffers[buffer.0];
            let (ticks, caches) = match buffer.storage {
                Storage::Ring { ticks } => (Some(ticks), 2 * task.spes.len()),
                Storage::Whole => (context.known_ticks(&context.graph.program[buffer.node]), 2 * task.spes.len()),
                Storage::Table | Storage::Words { .. } => (Some(1), 1),
            };
            let bytes = |ticks: u64| (ticks as usize).saturating_mul(buffer.layout.pitch() * size_of::<f32>());
            ticks.is_some_and(|ticks| bytes(ticks) <= caches * context.machine.l2)
        };
        let all_near = task.inputs.iter().map(|access| access.buffer).chain(task.output).all(is_near);
        let Job::Stage(stage) = &mut task.job else { continue };
        let (buffers, text) = match settings.buffers {
            Some(buffers) => (buffers, "the strips table sets the buffers"),
            None if all_near => (1, "its rings stay in the caches, so it prefetches nothing"),
            None if stage.code.scratch * size_of::<f32>() <= LARGEST_BRIEF_STRIP => {
                (1, "its strips are over before a prefetch could arrive")
            }
            None => (2, "the next strip is prefetched"),
        };
        stage.buffers = buffers;
        task.reasons.push(Reason { choice: Choice::Strip, text: text.into() });
    }
}
