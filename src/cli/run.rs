//! Runs a graph, and says what came of it.

use std::time::Instant;

use gedae_document::Diagnostic;
use gedae_engine::plan::is_open_ended;
use gedae_engine::run::{Outcome, RunOptions};
use gedae_engine::text::{self, counted};
use gedae_engine::trace::{Format, Recorder, Rows, Trace};
use gedae_engine::{Graph, Mapping};
use gedae_files::{Written, is_standard_output, write_whole};

use super::Failure;
use super::console::{self, Console};
use super::flags::{Flags, TraceRows};
use super::report::{self, Timings};
use super::watch::{OnInterrupt, watch};

pub fn run(graph: &Graph, mapping: &Mapping, flags: &Flags, console: Console) -> Result<(), Failure> {
    let is_traced = !flags.trace.is_empty();
    let is_live = is_open_ended(graph) && flags.bench.is_none();
    let on_interrupt = if is_live { OnInterrupt::EndInput } else { OnInterrupt::Stop };
    let outcome = watch(on_interrupt, !flags.quiet && flags.bench.is_none(), |control| {
        let (runs, trace) = (flags.bench.unwrap_or(1), is_traced && mapping.modelled.is_none());
        gedae_engine::run::run(graph, &mapping.plan, RunOptions { runs, trace, ..RunOptions::new(control) })
    })?;
    console::report(&outcome.warnings);
    let modelled = mapping.model(graph, &outcome.counts, if is_traced { Recorder::EVENTS } else { 0 })?;
    let timings = Timings::new(&outcome, modelled.as_ref());

    if is_traced {
        let trace = modelled.as_ref().unwrap_or(&outcome.trace);
        write_traces(trace, flags)?;
        console.say(format_args!("{}\n", trace.summary()));
    }
    flags.report.iter().try_for_each(|path| report::write(path, graph, mapping, Some(&timings)))?;
    if !flags.quiet {
        console.say(closing_summary(mapping, &outcome, &timings));
    }
    list_files(&outcome.written, flags, console);
    Ok(())
}

pub fn reference(graph: &Graph, flags: &Flags, console: Console) -> Result<(), Failure> {
    let start = Instant::now();
    let (written, _) =
        watch(OnInterrupt::Stop, false, |_| gedae_engine::reference::run(graph, &[])).map_err(Failure::Run)?;
    if !flags.quiet {
        console.say(format_args!(
            "Reference run, in double precision: {}\n",
            text::seconds(start.elapsed().as_secs_f64())
        ));
    }
    list_files(&written, flags, console);
    Ok(())
}

fn write_traces(trace: &Trace, flags: &Flags) -> Result<(), Failure> {
    for (path, format) in &flags.trace {
        let format = match (format, flags.trace_rows) {
            (Format::Svg(_), TraceRows::Box) => Format::Svg(Rows::Boxes),
            _ => *format,
        };
        write_whole(path, |out| trace.write(format, out))?;
    }
    Ok(())
}

fn closing_summary(mapping: &Mapping, outcome: &Outcome, timings: &Timings) -> String {
    let rate = |amount: f64, seconds: f64| if seconds > 0.0 { amount / seconds } else { 0.0 };
    let pace = |seconds| {
        format!("{}: {} tokens/s", text::seconds(seconds), text::metric(rate(outcome.tokens as f64, seconds)))
    };
    let (tokens, spes) = (counted(outcome.tokens, "token"), counted(mapping.plan.spes as u64, "SPE"));
    let (level, gflops) = (mapping.plan.level.name(), text::rounded(rate(outcome.flops, timings.host_seconds) * 1e-9));
    let mut summary = format!("{tokens} on {spes} ({level}) in {}, {gflops} GFLOPS\n", pace(timings.host_seconds));
    if let [_, _, ..] = outcome.seconds[..] {
        let fastest = text::seconds(outcome.seconds.iter().copied().fold(f64::INFINITY, f64::min));
        summary +=
            &format!("That is the median of {} runs in memory; the fastest took {fastest}\n", outcome.seconds.len());
    }
    if let Some(modelled) = &mapping.modelled {
        summary +=
            &format!("Modelled for {}, not measured, it takes {}\n", modelled.target.name, pace(timings.seconds));
    }
    summary
}

fn list_files(written: &[Written], flags: &Flags, console: Console) {
    for Written { path, bytes, warnings } in written {
        let name = if is_standard_output(path) { "standard output".into() } else { path.display().to_string() };
        warnings.iter().for_each(|warning| console::report(&[Diagnostic::warning(format!("{name}: {warning}"))]));
        if !flags.quiet {
            console.say(format_args!("Wrote {name} ({})\n", text::bytes(*bytes)));
        }
    }
    for path in flags.reports().filter(|path| !flags.quiet && !is_standard_output(path)) {
        console.say(format_args!("Wrote {}\n", path.display()));
    }
}
