//! `--tune`: the best tables, ready to paste into the graph file.

use gedae_document::Document;
use gedae_engine::Graph;
use gedae_engine::plan::PlanOptions;
use gedae_engine::target::Target;
use gedae_engine::text::{counted, seconds};
use gedae_engine::tune::{SEARCH_TIME, TuneError, Tuning};

use super::Failure;
use super::console::{answer, aside};
use super::watch::{OnInterrupt, watch};

pub fn tune(graph: &Graph, options: &PlanOptions, target: Option<&Target>, is_quiet: bool) -> Result<(), Failure> {
    if !is_quiet {
        aside(format_args!("Timing candidate tables, for up to about {} s\n", SEARCH_TIME.as_secs()));
    }
    let tuning = watch(OnInterrupt::Stop, false, |control| gedae_engine::tune::tune(graph, options, target, control));
    let tuning = tuning.map_err(|error| match error {
        TuneError::Refused(diagnostics) => Failure::Refused(diagnostics),
        TuneError::Run(error) => error.into(),
    })?;

    let Tuning { before, automatic, after, tried, was_cut_short, .. } = tuning;
    let method = target.map_or("measured in memory".into(), |target| format!("modelled for {}", target.name));
    let limit = if was_cut_short { ", all that there was time for" } else { "" };
    let gain = |other: f64| format!("{:.2}x", if after > 0.0 { other / after } else { 1.0 });
    answer(format_args!(
        "// The best of {}{limit}: {} a run, {method}.\n",
        counted(tried as u64, "plan"),
        seconds(after)
    ));
    answer(format_args!("// Gain: {} over the planner's own choices ({})", gain(automatic), seconds(automatic)));
    match graph.tables.settings().next() {
        Some(_) => answer(format_args!(", {} over the file's tables ({}).\n", gain(before), seconds(before))),
        None => answer(".\n"),
    }

    let mut document = Document::parse("Graph(\n    version: 1,\n)")?;
    document.edit(|draft| tuning.apply(graph, draft))?;
    let fields: Vec<_> = document.text().lines().skip(2).filter_map(|line| line.strip_prefix("    ")).collect();
    match fields[..] {
        [] => answer("// No table beats the planner, so leave `partitions`, `map` and `strips` out.\n"),
        _ => answer(format_args!("{}\n", fields.join("\n"))),
    }
    Ok(())
}
