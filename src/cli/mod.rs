//! `gedae-run`: flags, progress and printing. It holds no rule about graphs.

mod catalogue;
mod console;
mod flags;
mod report;
mod run;
mod tables;
mod tune;
mod watch;

use std::collections::HashSet;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use gedae_document::{Diagnostic, Document};
use gedae_engine::elaborate::{Options, Override};
use gedae_engine::plan::PlanOptions;
use gedae_engine::run::RunError;
use gedae_engine::target::Target;
use gedae_engine::text::counted;
use gedae_engine::{Diagnostics, Elaboration, Graph, Mapping, elaborate};
use gedae_files::{FileError, file_identity, is_standard_output};
use gedae_primitives::Registry;

use console::{Console, answer};
use flags::Flags;

/// The status of a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

enum Failure {
    /// The graph, an input's header or the command line is wrong.
    Refused(Diagnostics),
    Run(Diagnostic),
    Interrupted,
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::Refused(diagnostics)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(diagnostic.into())
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::Run(Diagnostic::error(error.to_string()))
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Stopped => Self::Interrupted,
            RunError::Failed(diagnostic) => Self::Run(diagnostic),
        }
    }
}

/// All of `gedae-run`, with the boxes of `registry`.
pub fn main(registry: Registry) -> ExitCode {
    ExitCode::from(match obey(&Flags::parse(), &registry) {
        Ok(()) => 0,
        Err(Failure::Run(diagnostic)) => {
            console::report(&[diagnostic]);
            1
        }
        Err(Failure::Refused(diagnostics)) => {
            console::report(&diagnostics);
            2
        }
        Err(Failure::Interrupted) => {
            watch::report_interruption();
            INTERRUPTED
        }
    })
}

fn obey(flags: &Flags, registry: &Registry) -> Result<(), Failure> {
    match flags {
        Flags { graph: Some(path), .. } => return with_graph(path, flags, registry),
        Flags { list: Some(Some(name)), .. } => answer(catalogue::box_help(registry, name)?),
        Flags { list: Some(None), .. } => answer(catalogue::boxes(registry)),
        Flags { example: Some(name), .. } => answer(catalogue::write_example(name)?),
        Flags { completions: Some(shell), .. } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Flags::command(), "gedae-run", &mut script);
            answer(String::from_utf8_lossy(&script));
        }
        _ => answer(catalogue::examples()),
    }
    Ok(())
}

fn with_graph(path: &Path, flags: &Flags, registry: &Registry) -> Result<(), Failure> {
    let target = (flags.target != "host").then(|| Target::find(&flags.target)).transpose()?;
    let document = Document::open(path)?;
    let overrides = flags.set.iter().map(|(name, text)| (name.clone(), Override::Typed(text.clone()))).collect();
    let Elaboration { graph, diagnostics } =
        elaborate(&document, registry, &Options { overrides, ..Options::default() });
    if diagnostics.has_errors() {
        return Err(diagnostics.into());
    }
    console::report(&diagnostics);
    let console = Console { stdout_is_taken: check_reports(&graph, flags)? };
    if flags.reference {
        return run::reference(&graph, flags, console);
    }

    let Flags { spes, local_store, strip, simd: level, .. } = *flags;
    let options = PlanOptions { spes, local_store, strip, level, in_memory: flags.bench.is_some() };
    if flags.tune {
        return tune::tune(&graph, &options, target.as_ref(), flags.quiet);
    }
    let mapping = Mapping::new(&graph, &options, target.as_ref())?;
    if flags.check {
        let (boxes, stages) = (graph.boxes.len(), mapping.plan.stages().count() as u64);
        let boxes = if boxes == 1 { "1 box".into() } else { format!("{boxes} boxes") };
        answer(format_args!("{} is sound: {boxes} in {}\n", path.display(), counted(stages, "stage")));
        Ok(())
    } else if flags.plan {
        let console = Console { stdout_is_taken: flags.report.as_deref().is_some_and(is_standard_output) };
        console.say(tables::tables(&graph, &mapping));
        flags.report.iter().try_for_each(|path| report::write(path, &graph, &mapping, None))
    } else {
        run::run(&graph, &mapping, flags, console)
    }
}

/// Refuses a report or trace that would replace another of the run's files, or that has nowhere to go: better now than
/// after the run. Says whether any output is standard output.
fn check_reports(graph: &Graph, flags: &Flags) -> Result<bool, Diagnostic> {
    let outputs: Vec<_> = graph.sinks.iter().flat_map(|sink| &sink.file).flat_map(|file| file.paths()).collect();
    let mut stdout_is_taken = outputs.iter().any(|path| is_standard_output(path));
    let target_file = Some(Path::new(&flags.target)).filter(|path| path.is_file());
    let named = graph.reads.iter().chain(&outputs).map(|path| path.as_path()).chain(target_file);
    let mut taken: HashSet<_> = named.filter_map(file_identity).collect();
    for path in flags.reports() {
        let is_clash = file_identity(path).is_some_and(|identity| !taken.insert(identity));
        if is_clash || is_standard_output(path) && std::mem::replace(&mut stdout_is_taken, true) && !flags.plan {
            let error = Diagnostic::error(format!("{} is already an input or an output of this run", path.display()));
            return Err(error.with_help("give the report or trace another name"));
        }
        if let Some(folder) = path.parent().filter(|folder| !folder.is_empty() && !folder.is_dir()) {
            let error =
                Diagnostic::error(format!("cannot write {}: there is no folder {}", path.display(), folder.display()));
            return Err(error.with_help("create it first"));
        }
    }
    Ok(stdout_is_taken)
}
