//! `--plan`: the partition, map, strip and memory tables.

use gedae_engine::schedule::{Choice, Storage};
use gedae_engine::target::{Route, Schedule};
use gedae_engine::text::{Table, bytes, counted};
use gedae_engine::{Graph, Mapping, StageView};

pub fn tables(graph: &Graph, mapping: &Mapping) -> String {
    let stages = mapping.stages(graph);
    let table = |headings: &[&str], cells: &dyn Fn(&StageView) -> Vec<String>| {
        let mut table = Table::new(&[&["stage"], headings].concat());
        stages.iter().for_each(|stage| table.row([stage.name.clone()].into_iter().chain(cells(stage))));
        table
    };
    let partitions = table(&["boxes", "why it ends there"], &|it| vec![it.boxes.join(", "), it.why(Choice::Partition)]);
    let map = table(&["SPEs", "why"], &|it| vec![it.spe_list(), it.why(Choice::Map)]);
    let strips = table(&["strip", ">buffers", "why"], &|it| {
        vec![it.strip.to_string(), it.buffers.to_string(), it.why(Choice::Strip)]
    });
    let stores = table(&[">in use", "by"], &|it| {
        let parts: Vec<_> = it.store.iter().map(|(label, size)| format!("{label} {}", bytes(*size as u64))).collect();
        vec![bytes(it.local_bytes as u64), parts.join(", ")]
    });
    let (machine, memory) = match &mapping.modelled {
        Some(modelled) => (
            format!("{}, modelled", modelled.target.name),
            format!("DMA for each strip\n{}", transfers(&modelled.schedule)),
        ),
        None => (format!("this machine, {}", mapping.plan.level.name()), system_memory(graph, mapping)),
    };
    format!(
        "Plan for {} ({machine})\n\nPartition table\n{partitions}\nMap table\n{map}\nStrip table\n{strips}\n\
         Local store: {} for each SPE\n{stores}\n{memory}",
        counted(mapping.plan.spes as u64, "SPE"),
        bytes(mapping.local_store() as u64),
    )
}

fn system_memory(graph: &Graph, mapping: &Mapping) -> String {
    let mut table = Table::new(&["box", ">size", "holds"]);
    for phase in &mapping.plan.phases {
        for buffer in &phase.buffers {
            let node = &graph.program[buffer.node];
            let (holds, tokens) = match buffer.storage {
                Storage::Ring { ticks } => ("a ring", ticks),
                Storage::Whole => ("every token", node.length.and_then(|id| graph.counts[id.0].known()).unwrap_or(0)),
                Storage::Table | Storage::Words { .. } => ("a constant", 1),
            };
            let reasons = buffer.producer.iter().flat_map(|task| &phase.tasks[task.0].reasons);
            let why: Vec<_> =
                reasons.filter(|reason| reason.choice == Choice::Memory).map(|it| it.text.as_str()).collect();
            let size = bytes(tokens.saturating_mul((buffer.layout.pitch() * size_of::<f32>()) as u64));
            table.row([
                graph.name(node.origin).into(),
                size,
                if why.is_empty() { holds.into() } else { why.join("; ") },
            ]);
        }
    }
    let inputs = graph.sources.iter().filter_map(|it| Some((it.origin, it.file.as_ref()?.resident_bytes())));
    let outputs =
        graph.sinks.iter().filter_map(|it| Some((it.origin, it.file.as_ref()?.resident_bytes(graph.tokens(it.wire)?))));
    for (origin, size) in inputs.chain(outputs).filter(|&(_, size)| size > 0) {
        table.row([graph.name(origin).into(), bytes(size), "what its file needs held in memory".into()]);
    }
    format!("System memory: {} in all\n{table}", bytes(mapping.plan.memory_bytes))
}

fn transfers(schedule: &Schedule) -> Table {
    let mut table = Table::new(&["stage", "transfer", ">bytes", ">entries", ">largest", ">commands", "other end"]);
    for stage in &schedule.stages {
        for (verb, transfer) in stage.gets.iter().map(|get| ("get", get)).chain([("put", &stage.put)]) {
            let end = if transfer.route == Route::Memory { "system memory" } else { "the next stage's local store" };
            let figures = [transfer.bytes(), transfer.entries(), transfer.entry_bytes, transfer.commands]
                .map(|it| it.to_string());
            table.row(
                [stage.name.clone(), format!("{verb} {}", transfer.box_name)]
                    .into_iter()
                    .chain(figures)
                    .chain([end.into()]),
            );
        }
    }
    table
}
