//! `--report`: the plan and its timings as JSON.

use std::path::Path;

use gedae_engine::run::Outcome;
use gedae_engine::schedule::Choice;
use gedae_engine::target::Strip;
use gedae_engine::trace::Trace;
use gedae_engine::tune::median;
use gedae_engine::{Graph, Mapping, StageView};
use gedae_files::write_whole;
use serde_json::{Value, json};

use super::Failure;

/// One run's times: the model's if there is a target, and otherwise the host's.
pub struct Timings<'a> {
    outcome: &'a Outcome,
    pub seconds: f64,
    stage_seconds: Vec<f64>,
    pub host_seconds: f64,
}

impl<'a> Timings<'a> {
    pub fn new(outcome: &'a Outcome, modelled: Option<&Trace>) -> Self {
        let host_seconds = median(outcome.seconds.clone());
        let (seconds, stage_seconds) = match modelled.map(Trace::summary) {
            Some(summary) => (summary.seconds, summary.stages.iter().map(|stage| stage.seconds).collect()),
            None => (host_seconds, outcome.stage_seconds.clone()),
        };
        Self { outcome, seconds, stage_seconds, host_seconds }
    }
}

pub fn write(path: &Path, graph: &Graph, mapping: &Mapping, timings: Option<&Timings>) -> Result<(), Failure> {
    let stages = mapping.stages(graph).into_iter().enumerate();
    let stages = stages.map(|(index, view)| stage(&view, timings.map(|timings| timings.stage_seconds[index])));
    let outcome = timings.map(|timings| timings.outcome);
    let report = json!({
        "target": mapping.modelled.as_ref().map_or("host", |modelled| &modelled.target.name),
        "modelled": mapping.modelled.is_some(),
        "spes": mapping.plan.spes,
        "simd": mapping.plan.level.name(),
        "local_store": mapping.local_store(),
        "memory_bytes": mapping.plan.memory_bytes,
        "stages": stages.collect::<Vec<_>>(),
        "seconds": timings.map(|timings| timings.seconds),
        "host_seconds": outcome.map(|outcome| &outcome.seconds),
        "tokens": outcome.map(|outcome| outcome.tokens),
        "flops": outcome.map(|outcome| outcome.flops),
    });
    Ok(write_whole(path, |out| out.write_all(format!("{report:#}\n").as_bytes()))?)
}

fn stage(view: &StageView, seconds: Option<f64>) -> Value {
    json!({
        "name": view.name,
        "boxes": view.boxes,
        "spes": view.spes,
        "strip_rows": view.strip.rows(),
        "tile": if let Strip::Tile(tile) = view.strip { Some(tile) } else { None },
        "buffers": view.buffers,
        "local_bytes": view.local_bytes,
        "seconds": seconds,
        "reasons": {
            "partition": view.why(Choice::Partition),
            "map": view.why(Choice::Map),
            "strip": view.why(Choice::Strip),
            "memory": view.why(Choice::Memory),
        },
    })
}
