//! Gathers rows of numbers that are all alike.

use csv::StringRecord;

use super::cell::{Cell, Mark, shortened};
use super::rows::{Rows, cell, filled};
use crate::Bulk;
use crate::encoding::{Encoding, Number};
use crate::error::{Outcome, refuse};
use crate::formats::Header;

pub(super) struct Table {
    pub columns: Vec<usize>,
    /// Whether the user chose the columns, so that the others may hold anything.
    pub chosen: bool,
    rows: usize,
    complex: bool,
    /// Real and imaginary parts side by side, if it is complex.
    values: Vec<f64>,
    /// The first cell with each kind of [`Mark`].
    examples: [Option<String>; 4],
    /// Kept while every row may be one number with a decimal comma.
    fractions: Option<Fractions>,
}

/// The digits after the comma, in rows like `-1,25`.
#[derive(Clone, Copy, Default)]
struct Fractions {
    width: Option<usize>,
    widths_differ: bool,
    ends_in_zero: bool,
}

impl Fractions {
    fn of(row: &StringRecord) -> Option<Self> {
        let digits = row[1].split(['e', 'E']).next()?;
        let is_fraction = row[0].parse::<i64>().is_ok() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let ends_in_zero = digits.len() > 1 && digits.ends_with('0');
        is_fraction.then_some(Self { width: Some(digits.len()), widths_differ: false, ends_in_zero })
    }

    /// Fractions are padded to one width or have no zeros at the end, so `1,50` and `2,7` are integers.
    fn and(self, other: Self) -> Option<Self> {
        let differ = self.width.zip(other.width).is_some_and(|(first, second)| first != second);
        let widths_differ = self.widths_differ || other.widths_differ || differ;
        let ends_in_zero = self.ends_in_zero || other.ends_in_zero;
        (!(widths_differ && ends_in_zero)).then_some(Self {
            width: self.width.or(other.width),
            widths_differ,
            ends_in_zero,
        })
    }
}

impl Table {
    pub fn new(columns: Vec<usize>, chosen: bool) -> Self {
        Self {
            fractions: (columns == [0, 1] && !chosen).then(Fractions::default),
            columns,
            chosen,
            rows: 0,
            complex: false,
            values: Vec::new(),
            examples: Default::default(),
        }
    }

    /// Rules out that its two columns are one with a decimal comma.
    pub fn keep_columns_apart(&mut self) {
        self.fractions = None;
    }

    /// A table of `rows`, which come below those of this one.
    pub fn continued(&self, mut rows: Rows) -> Outcome<Self> {
        let mut table = Self::new(self.columns.clone(), self.chosen);
        while rows.next_values()? {
            if table.columns.len() == 1
                && let Some(gap) = rows.gap_above()
            {
                return Err(gap);
            }
            table.push(&rows.current).map_err(|problem| rows.locate(&rows.current, problem))?;
        }
        Ok(table)
    }

    pub fn push(&mut self, row: &StringRecord) -> Outcome {
        if !self.chosen && filled(row).count() != self.columns.len() {
            let (found, expected) = (filled(row).count(), self.columns.len());
            refuse!(
                "the first row of numbers has {expected} cells, but this has {found}; fill the gap, or start the line with #"
            );
        }
        for &column in &self.columns {
            let text = cell(row, column);
            let Some(Cell { real, imaginary, mark }) = Cell::parse(text) else {
                refuse!(
                    "{:?} in column {} is not a number; mend it, start the line with #, or choose columns with `variable`",
                    shortened(text),
                    column + 1
                );
            };
            if imaginary.is_some() && !self.complex {
                self.values = self.values.iter().flat_map(|real| [*real, 0.0]).collect();
                self.complex = true;
            }
            self.values.push(real);
            if self.complex {
                self.values.push(imaginary.unwrap_or(0.0));
            }
            self.examples[mark as usize].get_or_insert_with(|| text.into());
        }
        self.fractions = self.fractions.and_then(|fractions| fractions.and(Fractions::of(row)?));
        self.rows += 1;
        Ok(())
    }

    /// The header of `[rows, columns]` and the values, of this table with those that continue it.
    pub fn join(mut self, later: &[Self], delimiter: u8) -> Outcome<(Header, Bulk<u8>)> {
        for table in later {
            self.fractions = self.fractions.and_then(|fractions| fractions.and(table.fractions?));
            for (first, example) in self.examples.iter_mut().zip(&table.examples) {
                *first = first.take().or_else(|| example.clone());
            }
        }
        self.check_marks(delimiter)?;
        let tables = || [&self].into_iter().chain(later);
        let shape = vec![tables().map(|table| table.rows).sum(), self.columns.len()];
        let header =
            Header::new(shape, tables().any(|table| table.complex), Encoding::unscaled(Number::Float, 8, false));
        let mut bytes = Bulk::zeroed(header.data_bytes())?;
        let mut rest = bytes.as_chunks_mut().0;
        for table in tables() {
            let step = if header.complex && !table.complex { 2 } else { 1 };
            let (own, others) = rest.split_at_mut(step * table.values.len());
            own.iter_mut().step_by(step).zip(&table.values).for_each(|(cell, value)| *cell = value.to_le_bytes());
            rest = others;
        }
        Ok((header, bytes))
    }

    /// Refuses a table whose commas can be read in two ways.
    fn check_marks(&self, delimiter: u8) -> Outcome {
        const FIX: &str = "save it with decimal points and no thousands separators";
        let example = |mark: Mark| self.examples[mark as usize].as_ref();
        match (example(Mark::Point), example(Mark::Comma), example(Mark::DoubtfulComma)) {
            (Some(point), Some(comma), _) | (Some(point), _, Some(comma)) => {
                refuse!("it has both {point:?} and {comma:?}, so the decimal mark is unclear; {FIX}")
            }
            // Spreadsheets take semicolons where the comma is the decimal mark.
            (_, None, Some(comma)) if delimiter != b';' => refuse!("{comma:?} may be a fraction or thousands; {FIX}"),
            _ if delimiter == b',' && self.fractions.is_some() => {
                refuse!(
                    "its rows may be two integers, or one number with a decimal comma; {FIX}, or set `variable` to \"1,2\""
                )
            }
            _ => Ok(()),
        }
    }
}
