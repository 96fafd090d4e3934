//! Gives each task its SPEs.

use std::collections::HashMap;

use gedae_document::Diagnostic;
use gedae_primitives::ir::NodeId;

use super::blocks::bytes_per_tick;
use super::{Context, is_pipe};
use crate::schedule::{Choice, Job, Phase, Reason, Task};
use crate::{Settings, SpeSet};

pub(super) fn map(
    context: &Context,
    phase: &mut Phase,
    settings: &[Settings],
    block_limits: &HashMap<NodeId, u64>,
) -> Result<(), Diagnostic> {
    // Tasks that one SPE must do alone take turns, so that they run side by side.
    let mut turn = (0..context.spes).cycle();
    for (task, settings) in phase.tasks.iter_mut().zip(settings) {
        let limit = task.stage().and_then(|stage| block_limits.get(&stage.root)).copied();
        let everyone = || (0..context.spes).collect::<Vec<_>>();
        let (spes, why) = match (&settings.spes, lone_reason(context, task, limit)) {
            _ if may_block(context, task) => {
                (Vec::new(), "it may have to wait for its output, so it has a thread of its own")
            }
            (Some(SpeSet::All), _) => (everyone(), "the map table says so"),
            (Some(SpeSet::List(spes)), _) => (spes.clone(), "the map table says so"),
            (None, Some(_)) if limit.is_some() => (vec![0], "its blocks are too short to share"),
            (None, Some(why)) => (turn.next().into_iter().collect(), why),
            (None, None) => (everyone(), "its strips are independent, so every SPE takes a share"),
        };
        if let Some(missing) = spes.last().filter(|last| **last >= context.spes) {
            let message = format!("the map names SPE {missing}, but the SPEs are numbered 0 to {}", context.spes - 1);
            return Err(settings.map_location.error(message).with_help(format!("run with --spes {}", missing + 1)));
        }
        task.spes = spes;
        if !matches!(task.job, Job::Stage(_)) && lone_reason(context, task, None).is_some() {
            task.spes.truncate(1);
        }
        task.reasons.push(Reason { choice: Choice::Map, text: why.into() });
    }
    Ok(())
}

fn may_block(context: &Context, task: &Task) -> bool {
    let Job::Write(sink) = task.job else { return false };
    !context.options.in_memory && context.graph.sinks[sink].file.as_ref().is_some_and(|file| !file.is_positional())
}

/// Why the task's blocks are not worth sharing, if they are not.
fn lone_reason(context: &Context, task: &Task, limit: Option<u64>) -> Option<&'static str> {
    /// Sharing less than this costs more in waiting than it saves.
    const SMALLEST_SHARED: f64 = (32 << 10) as f64;
    let graph = context.graph;
    match &task.job {
        Job::Read(source) => is_pipe(graph, *source).then_some("a pipe is read in order"),
        Job::Write(sink) => graph.sinks[*sink].file.is_none().then_some("its tokens are handed over in order"),
        Job::Hold { .. } => Some("its tokens are taken in order"),
        Job::Stage(stage) if stage.tiling.serial && stage.tiling.strips(1) == 1 => {
            Some("a recurrence on few channels cannot be shared")
        }
        Job::Stage(_) => {
            limit.filter(|ticks| *ticks as f64 * bytes_per_tick(task) < SMALLEST_SHARED).map(|_| "its blocks are short")
        }
    }
}
