//! Builds a graph in code, and finds a weak tone under strong impulses.

use std::f32::consts::TAU;

use gedae::{Complex32, Diagnostics, Document, Feed, Setup};

const BINS: usize = 256;
const TONE: usize = 37;

fn main() -> Result<(), Diagnostics> {
    let mut document = Document::default();
    document.edit(|draft| {
        draft.add_box("in", "input", []);
        draft.add_box("clean", "blank", [("ratio", 8.into())]);
        draft.add_box("spectrum", "fft", []);
        draft.add_box("level", "power", []);
        draft.add_box("strongest", "argmax", []);
        draft.add_box("bin", "output", []);
        draft.add_chain("in -> clean -> spectrum -> level -> strongest -> bin");
    })?;
    let runner = Setup::new(document).registry(own_box::registry()).input::<Complex32>("in", &[BINS]).plan()?;

    let sample = |tick: usize| match tick % 64 {
        0 => Complex32::new(500.0, 0.0),
        _ => Complex32::cis(TAU * (TONE * tick % BINS) as f32 / BINS as f32),
    };
    let samples: Vec<_> = (0..4 * BINS).map(sample).collect();
    let outputs = runner.run(&[Feed::new("in", &samples)])?;
    println!("The tone is in bins {:?}", outputs.get::<f32>("bin")?.values);
    Ok(())
}
