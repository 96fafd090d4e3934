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
pub(crate) struct Listing {
    delimiter: u8,
    columns: u64,
    column: u64,
    text: Vec<u8>,
}

impl Listing {
    pub fn new(delimiter: u8, columns: u64) -> Self {
        Self { delimiter, columns, column: 0, text: Vec::new() }
    }
}

impl Sink for Listing {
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
    /// The cells in a token. It brings a plane of them for the mask, and then one for each of the `columns`.
    cells: u64,
    columns: u64,
    tick: u64,
    /// The scalars of this token that have come, its marked cells, and their values a column at a time.
    received: u64,
    marked: Vec<u64>,
    values: Vec<f32>,
    /// Not written yet.
    text: Vec<u8>,
}

impl Detections {
    pub fn new(delimiter: u8, shape: &[usize], columns: &[String]) -> Outcome<Self> {
        const AXES: [&str; crate::MAX_RANK] = ["volume", "page", "row", "col"];
        let indices = ["tick"].iter().chain(&AXES[AXES.len() - shape.len()..]).map(|name| name.to_string());
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer
            .write_record(indices.chain(columns.iter().map(|name| spreadsheet_text(name))))
            .map_err(|e| Problem(e.to_string()))?;
        let text = writer.into_inner().map_err(|error| error.into_error())?;
        Ok(Self {
            delimiter,
            shape: shape.into(),
            cells: crate::stream::elements(shape),
            columns: columns.len() as u64,
            tick: 0,
            received: 0,
            marked: Vec::new(),
            values: Vec::new(),
            text,
        })
    }

    /// Takes samples up to the end of a plane, and gives back the rest.
    fn take<'a>(&mut self, samples: &'a [f32]) -> &'a [f32] {
        let first = self.received % self.cells;
        let (now, later) = samples.split_at((self.cells - first).min(samples.len() as u64) as usize);
        if self.received < self.cells {
            self.marked.extend((first..).zip(now).filter(|(_, mask)| **mask != 0.0).map(|(cell, _)| cell));
        } else {
            let ahead = &self.marked[self.marked.partition_point(|&cell| cell < first)..];
            self.values.extend(ahead.iter().map_while(|cell| now.get((cell - first) as usize)));
        }
        self.received += now.len() as u64;
        later
    }

    fn list_token(&mut self) -> Outcome {
        let delimiter = char::from(self.delimiter);
        for (row, cell) in self.marked.iter().enumerate() {
            write!(self.text, "{}", self.tick)?;
            let mut stride = self.cells;
            for &length in &self.shape {
                stride /= length as u64;
                write!(self.text, "{delimiter}{}", cell / stride % length as u64)?;
            }
            for &value in self.values.iter().skip(row).step_by(self.marked.len()) {
                self.text.push(self.delimiter);
                push_number(&mut self.text, value);
            }
            self.text.push(b'\n');
        }
        self.marked.clear();
        self.values.clear();
        (self.tick, self.received) = (self.tick + 1, 0);
        Ok(())
    }
}

/// A cell that a spreadsheet will not take for a formula.
pub fn spreadsheet_text(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text.into() }
}

impl Sink for Detections {
    fn push(&mut self, mut samples: &[f32], out: &mut dyn Write) -> Outcome {
        while !samples.is_empty() {
            samples = self.take(samples);
            if self.received == self.cells * (1 + self.columns) {
                self.list_token()?;
            }
        }
        self.finish(0, out)
    }

    fn finish(&mut self, _: u64, out: &mut dyn Write) -> Outcome {
        out.write_all(&self.text)?;
        self.text.clear();
        Ok(())
    }
}
