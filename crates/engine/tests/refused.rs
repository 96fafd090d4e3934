//! Each file in `tests/refused` is a bad graph with its errors written under the lines that they are on:
//!
//! ```text
//! "range": ftt(),
//! //       ^ there is no box called `ftt` (did you mean `fft`?)
//! ```
//!
//! The caret marks the column, the text is part of the message and help, and there may be no other error.

use std::path::{Path, PathBuf};

use gedae_document::{Diagnostic, Document};
use gedae_engine::elaborate;
use gedae_primitives::Registry;

struct Expected<'a> {
    place: (usize, usize),
    text: &'a str,
}

fn expectations(text: &str) -> Vec<Expected<'_>> {
    let mut code_line = 0;
    let mut expected = Vec::new();
    for (index, line) in text.lines().enumerate() {
        match line.split_once("^ ").filter(|(before, _)| before.trim() == "//") {
            Some((before, text)) => expected.push(Expected { place: (code_line, before.chars().count() + 1), text }),
            None => code_line = index + 1,
        }
    }
    expected
}

fn diagnostics(path: &Path) -> Vec<Diagnostic> {
    let document = match Document::open(path) {
        Ok(document) => document,
        Err(error) => return vec![error],
    };
    elaborate(&document, &Registry::standard(), &Default::default()).diagnostics.0
}

/// What differs between a file's notes and its errors.
fn differences(path: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(path).unwrap();
    let mut found: Vec<_> = diagnostics(path).into_iter().filter(Diagnostic::is_error).collect();
    let expected = expectations(&text);
    assert!(!expected.is_empty(), "{} expects no error", path.display());
    let mut differences = Vec::new();
    for Expected { place, text } in expected {
        match found.iter().position(|error| error.line_column() == Some(place) && error.to_string().contains(text)) {
            Some(index) => drop(found.remove(index)),
            None => differences.push(format!("missing     {}:{}:{}: {text}", path.display(), place.0, place.1)),
        }
    }
    differences.extend(found.iter().map(|error| format!("unexpected  {error}")));
    differences
}

#[test]
fn bad_graphs_get_every_error_with_its_place() {
    let entries = std::fs::read_dir("tests/refused").unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<PathBuf> = entries.filter(|path| path.is_file()).collect();
    assert!(!files.is_empty());
    let differences: Vec<_> = files.iter().flat_map(|path| differences(path)).collect();
    assert!(differences.is_empty(), "\n{}", differences.join("\n"));
}
