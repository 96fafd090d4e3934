//! The command line's grammar.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{ArgGroup, Parser, ValueEnum, ValueHint};
use gedae_engine::MAX_SPES;
use gedae_engine::trace::Format;
use gedae_kernels::Level;

const MOST_RUNS: u64 = 1_000_000;

/// Runs a signal-processing dataflow graph on this machine's cores.
#[derive(Debug, Parser)]
#[command(name = "gedae-run", version, arg_required_else_help = true)]
#[command(
    override_usage = "gedae-run [OPTIONS] GRAPH.ron\n       gedae-run --list [BOX] | --examples | --example NAME"
)]
#[command(group(ArgGroup::new("subject").required(true).args(["graph", "list", "examples", "example", "completions"])))]
#[command(group(ArgGroup::new("mode").args(["check", "plan", "reference", "tune"])))]
#[command(after_help = "Exit status: 0 done, 1 the run failed, 2 the graph, an input's header or the command line is \
                        wrong, 130 interrupted.\nTo start: gedae-run --example sar && gedae-run sar.ron")]
pub struct Flags {
    /// The graph file
    #[arg(value_name = "GRAPH.ron", value_hint = ValueHint::FilePath)]
    pub graph: Option<PathBuf>,
    /// Override a param: a value of its default's type, or =EXPRESSION; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pub set: Vec<(String, String)>,

    /// Check the graph and its tables, and run nothing
    #[arg(long, help_heading = "Modes", conflicts_with_all = ["bench", "trace", "report"])]
    pub check: bool,
    /// Print the partition, map, strip and memory tables with reasons, and run nothing
    #[arg(long, help_heading = "Modes", conflicts_with_all = ["bench", "trace"])]
    pub plan: bool,
    /// Run one box at a time, on whole arrays, in double precision
    #[arg(long, help_heading = "Modes")]
    #[arg(conflicts_with_all = ["bench", "trace", "report", "spes", "target", "local_store", "strip", "simd"])]
    pub reference: bool,
    /// Read the inputs into memory, run N times into memory, and write the outputs once
    #[arg(long, help_heading = "Modes", value_name = "N", value_parser = up_to(MOST_RUNS))]
    pub bench: Option<usize>,
    /// Time candidate tables and print the best as RON
    #[arg(long, help_heading = "Modes", conflicts_with_all = ["bench", "trace", "report", "strip"])]
    pub tune: bool,

    /// How many SPEs [default: the cores that this process may use, or as many as the map names]
    #[arg(long, help_heading = "Mapping", value_name = "N", value_parser = up_to(MAX_SPES as u64))]
    pub spes: Option<usize>,
    /// The machine to plan for: host, qs20, ps3 or a target file
    #[arg(long, help_heading = "Mapping", value_name = "TARGET", default_value = "host")]
    pub target: String,
    /// Each SPE's budget, such as 262144, 256K or 1MiB
    #[arg(long, help_heading = "Mapping", value_name = "BYTES", value_parser = bytes)]
    pub local_store: Option<usize>,
    /// One strip size for every stage, over the strips table
    #[arg(long, help_heading = "Mapping", value_name = "ROWS", value_parser = up_to(u32::MAX.into()))]
    pub strip: Option<usize>,
    /// The instruction set, such as avx512 or avx2 [default: the best that this processor has]
    #[arg(long, help_heading = "Mapping", value_name = "LEVEL", value_parser = level)]
    pub simd: Option<Level>,

    /// Write the trace table as .csv, Perfetto .json or .svg, and print its summary; repeatable
    #[arg(long, help_heading = "Reports", value_name = "FILE", value_parser = trace_file, value_hint = ValueHint::FilePath)]
    pub trace: Vec<(PathBuf, Format)>,
    /// What each row of an SVG trace stands for
    #[arg(long, help_heading = "Reports", value_name = "ROWS", default_value = "spe", requires = "trace")]
    pub trace_rows: TraceRows,
    /// Write the plan and its timings as JSON; with --plan, the plan alone
    #[arg(long, help_heading = "Reports", value_name = "FILE.json")]
    pub report: Option<PathBuf>,
    /// Print no progress and no closing summary
    #[arg(long, short, help_heading = "Reports")]
    pub quiet: bool,

    /// List the boxes, or show one box's help
    #[arg(long, help_heading = "Without a graph", value_name = "BOX")]
    pub list: Option<Option<String>>,
    /// List the example graphs
    #[arg(long, help_heading = "Without a graph")]
    pub examples: bool,
    /// Write an example to NAME.ron in the working directory
    #[arg(long, help_heading = "Without a graph", value_name = "NAME")]
    pub example: Option<String>,
    /// Print a shell's completion script
    #[arg(long, help_heading = "Without a graph", value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,
}

impl Flags {
    /// The files that describe the run: its traces and its report.
    pub fn reports(&self) -> impl Iterator<Item = &PathBuf> {
        self.trace.iter().map(|(path, _)| path).chain(&self.report)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum TraceRows {
    Spe,
    Box,
}

fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE, such as bins=1024")?;
    Ok((name.trim().into(), value.into()))
}

fn bytes(text: &str) -> Result<usize, String> {
    match parse_size::Config::new().with_binary().parse_size(text).map(usize::try_from) {
        Ok(Ok(bytes)) if (1..=1 << 32).contains(&bytes) => Ok(bytes),
        _ => Err("write a size up to 4GiB, such as 262144, 256K or 1MiB".into()),
    }
}

fn level(name: &str) -> Result<Level, String> {
    let levels = Level::available();
    let names: Vec<_> = levels.iter().map(|level| level.name()).collect();
    let found = levels.into_iter().find(|level| level.name().eq_ignore_ascii_case(name));
    found.ok_or_else(|| format!("this processor has {}", names.join(", ")))
}

fn trace_file(path: &str) -> Result<(PathBuf, Format), String> {
    Ok((path.into(), Format::of(path.as_ref())?))
}
