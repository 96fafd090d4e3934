//! What the program holds: its boxes and its examples.

use std::fs::File;
use std::io::{ErrorKind, Write};

use gedae_document::Diagnostic;
use gedae_engine::text::Table;
use gedae_primitives::{BoxKind, Omitted, OtherPorts, Registry};

use super::Failure;
use crate::examples;

pub fn boxes(registry: &Registry) -> String {
    let kinds: Vec<_> = registry.iter().collect();
    let width = kinds.iter().map(|kind| kind.name.len()).max().unwrap_or(0);
    let family = |kinds: &[&BoxKind]| {
        let lines = kinds.iter().map(|kind| format!("  {:width$}  {}\n", kind.name, kind.summary()));
        format!("{}\n{}\n", kinds[0].family, lines.collect::<String>())
    };
    let families: String = kinds.chunk_by(|a, b| a.family == b.family).map(family).collect();
    families + "For a box's inputs and arguments: gedae-run --list BOX\n"
}

pub fn box_help(registry: &Registry, name: &str) -> Result<String, Failure> {
    let kind =
        registry.find(name).map_err(|error| Diagnostic { help: error.fix, ..Diagnostic::error(error.message) })?;
    let mut help = format!("{} ({})\n\n{}\n", kind.name, kind.family, kind.help);

    let mut inputs = Table::new(&["input", "takes", ""]);
    for port in &kind.ports {
        inputs.row([port.name.clone(), port.demands(), port.help.into()]);
    }
    let others = match kind.other_ports {
        OtherPorts::None => None,
        OtherPorts::FreeNames(argument) => Some(format!("One for each name in `{argument}` that is not a param.")),
        OtherPorts::Any => Some("One for each further wire, whatever its name.".into()),
    };
    others.into_iter().for_each(|help| inputs.row(["…".into(), String::new(), help]));

    let mut arguments = Table::new(&["argument", "default", ""]);
    for argument in &kind.arguments {
        let default = match &argument.omitted {
            Omitted::Refused => "required".into(),
            Omitted::Allowed => "optional".into(),
            Omitted::Default(value) => value.to_string(),
        };
        arguments.row([argument.name.into(), default, format!("{} ({})", argument.help, argument.accepts)]);
    }
    help.extend([inputs, arguments].iter().filter(|table| table.rows().len() > 1).map(|table| format!("\n{table}")));
    Ok(help)
}

pub fn examples() -> String {
    let mut table = Table::new(&["example", ""]);
    examples::ALL.iter().for_each(|example| table.row([example.name.into(), example.summary()]));
    format!("{table}\nTo write one to the working directory: gedae-run --example NAME\n")
}

/// Never replaces a file: it may hold the user's changes.
pub fn write_example(name: &str) -> Result<String, Failure> {
    let name = name.trim_end_matches(".ron");
    let example = examples::ALL.iter().find(|example| example.name == name).ok_or_else(|| {
        let error = Diagnostic::error(format!("there is no example called `{name}`"));
        error.with_help("`gedae-run --examples` lists them").suggesting(name, examples::ALL.iter().map(|it| it.name))
    })?;
    let path = format!("{name}.ron");
    match File::create_new(&path).and_then(|mut file| file.write_all(example.text.as_bytes())) {
        Ok(()) => Ok(format!("Wrote {path}. To run it: gedae-run {path}\n")),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(Diagnostic::error(format!("{path} already exists"))
                .with_help("move it away, or use another folder")
                .into())
        }
        Err(error) => Err(Failure::Run(Diagnostic::error(format!("cannot write {path}: {error}")))),
    }
}
