//! Writes tables. Each number has the fewest digits that read back as the same `f32`.

use std::io::Write;

use crate::error::{Outcome, Problem};
use crate::output::Sink;

/// Scalars that are put into text at a time.
const BLOCK: usize = 1 << 14;

fn push_number(text: &mut Vec<u8>, value: f32) {
    text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
}

/// A row for each token and a column for each scalar, with no heading.
pub(crate) struct Table {
    delimiter: u8,
    columns: u64,
    column: u64,
    text: Vec<u8>,
}

impl Table {
    pub fn new(delimiter: u8, columns: u64) -> Self {
        Self { delimiter, columns, column: 0, text: Vec::new() }
    }
}

impl Sink for Table {
    fn push(&mut self, samples: &[f32], out: &mut dyn Write) -> Outcome {
        for block in samples.chunks(BLOCK) {
            self.text.clear();
            for &value in block {
                push_number(&mut self.text, value);
                self.column = if self.column + 1 == self.columns { 0 } else { self.column + 1 };
                self.text.push(if self.column == 0 { b'\n' } else { self.delimiter });
            }
            out.write_all(&self.text)?;
        }
        Ok(())
    }

    fn finish(&mut self, _: u64, _: &mut dyn Write) -> Outcome {
        Ok(())
    }
}

/// A row for each cell whose mask is not zero: its tick, its indices and its values.
pub(crate) struct Detections {
    delimiter: u8,
    shape: Vec<usize>,
    /// The scalars of a cell: the mask, then the values.
    channels: usize,
    /// The cells that have come, and the part of the next one.
    cells: u64,
    partial: Vec<f32>,
    /// Not written yet.
    text: Vec<u8>,
}

impl Detections {
    pub fn new(delimiter: u8, shape: &[usize], columns: &[String]) -> Outcome<Self> {
        const AXES: [&str; crate::MAX_RANK] = ["volume", "page", "row", "col"];
        let indices = ["tick"].iter().chain(&AXES[AXES.len() - shape.len()..]).map(|name| name.to_string());
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer
            .write_record(indices.chain(columns.iter().map(|name| as_text(name))))
            .map_err(|e| Problem(e.to_string()))?;
        let text = writer.into_inner().map_err(|error| error.into_error())?;
        Ok(Self { delimiter, shape: shape.into(), channels: 1 + columns.len(), cells: 0, partial: Vec::new(), text })
    }

    fn list(&mut self, cells: &[f32]) -> Outcome {
        let delimiter = char::from(self.delimiter);
        for (cell, number) in cells.chunks_exact(self.channels).zip(self.cells..).filter(|(cell, _)| cell[0] != 0.0) {
            let mut stride = crate::stream::elements(&self.shape);
            write!(self.text, "{}", number / stride)?;
            for &length in &self.shape {
                stride /= length as u64;
                write!(self.text, "{delimiter}{}", number / stride % length as u64)?;
            }
            for &value in &cell[1..] {
                self.text.push(self.delimiter);
                push_number(&mut self.text, value);
            }
            self.text.push(b'\n');
        }
        self.cells += (cells.len() / self.channels) as u64;
        Ok(())
    }
}

/// Keeps a spreadsheet from taking a name for a formula.
fn as_text(name: &str) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name.into() }
}

impl Sink for Detections {
    fn push(&mut self, samples: &[f32], out: &mut dyn Write) -> Outcome {
        let mut partial = std::mem::take(&mut self.partial);
        let (head, rest) = samples.split_at((self.channels - partial.len()).min(samples.len()));
        partial.extend(head);
        if partial.len() == self.channels {
            let (whole, tail) = rest.split_at(rest.len() - rest.len() % self.channels);
            self.list(&partial)?;
            self.list(whole)?;
            tail.clone_into(&mut partial);
        }
        self.partial = partial;
        self.finish(0, out)
    }

    fn finish(&mut self, _: u64, out: &mut dyn Write) -> Outcome {
        out.write_all(&self.text)?;
        self.text.clear();
        Ok(())
    }
}
