//! Finds the numbers in a table as people save it: any titles and headings, then rows that are all alike.

use std::io::Read;

use csv::StringRecord;

use super::cell::{Cell, Mark, is_meant_as_value, is_missing, is_worded_value};
use crate::encoding::{Encoding, Number};
use crate::error::{Outcome, Problem, refuse};
use crate::formats::Header;

const MAX_BYTES: u64 = 1 << 30;
/// The most rows of titles and headings.
const MAX_PREAMBLE: usize = 1000;
/// The lines that tell the delimiter.
const SAMPLE_LINES: usize = 16;

/// Gives the header of `[rows, columns]` and its values. `names` picks columns, by heading or by number from 1.
pub(crate) fn read(source: impl Read, names: Option<&str>) -> Outcome<(Header, Vec<u8>)> {
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        refuse!("it is over the limit of 1 GiB for CSV; convert it to .npy");
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.contains('\0') {
        refuse!("it is not text; export the sheet as CSV, or set `format` to what it holds");
    }
    let mut rows = Rows::new(&text);
    let mut table = find_table(&mut rows, names.filter(|name| !name.is_empty()))?;
    while table.rows == 0 || rows.next_values()? {
        let row = &rows.current;
        if table.rows > 0 && table.columns.len() == 1 && filled(row).count() == 1 && rows.follows_blank() {
            let gap =
                "the line above is empty, which in a single column may be a missing value; fill it in, or remove it";
            return Err(rows.locate(row, Problem(gap.into())));
        }
        table.push(row).map_err(|problem| rows.locate(row, problem))?;
    }
    table.check_marks(rows.delimiter)?;
    let encoding = Encoding::unscaled(Number::Float, 8, false);
    Ok((Header::new(vec![table.rows, table.columns.len()], table.complex, encoding), table.values))
}

/// The rows that are not blank.
struct Rows<'a> {
    text: &'a str,
    delimiter: u8,
    line_end: u8,
    reader: csv::Reader<&'a [u8]>,
    current: StringRecord,
}

impl<'a> Rows<'a> {
    fn new(text: &'a str) -> Self {
        let delimiter = delimiter(text);
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
        let line_end = if text.contains('\n') { b'\n' } else { b'\r' };
        Self { text, delimiter, line_end, reader, current: StringRecord::new() }
    }

    fn next(&mut self) -> Outcome<bool> {
        while self.reader.read_record(&mut self.current).map_err(|error| Problem(error.to_string()))? {
            if self.delimiter == b' ' {
                let position = self.current.position().cloned();
                self.current = self.current.iter().flat_map(str::split_whitespace).collect();
                self.current.set_position(position);
            }
            if filled(&self.current).next().is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Skips comments too.
    fn next_values(&mut self) -> Outcome<bool> {
        while self.next()? {
            if !is_comment(&self.current) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The text that comes before `row`.
    fn before(&self, row: &StringRecord) -> &'a [u8] {
        let (text, start) = (self.text.as_bytes(), row.position().map_or(0, |at| at.byte() as usize));
        &text[..start + text[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count()]
    }

    fn follows_blank(&self) -> bool {
        let above = self.before(&self.current).rsplit(|&byte| byte == self.line_end).nth(1);
        above.is_some_and(|line| line.iter().all(|&byte| b" \r\"".contains(&byte) || byte == self.delimiter))
    }

    fn locate(&self, row: &StringRecord, Problem(message): Problem) -> Problem {
        Problem(format!("line {}: {message}", self.before(row).split(|&byte| byte == self.line_end).count()))
    }
}

/// The one that most of the last lines have. A comma comes late, since it may be a decimal mark.
fn delimiter(text: &str) -> u8 {
    let lines = text.rsplit(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<_> = lines.take(SAMPLE_LINES).collect();
    let has = |line: &str, delimiter: u8| match delimiter {
        b' ' => line.split_whitespace().filter(|word| word.parse::<f64>().is_ok()).count() > 1,
        _ => line.split('"').step_by(2).any(|unquoted| unquoted.contains(char::from(delimiter))),
    };
    let votes = |delimiter: u8| lines.iter().filter(|line| has(line, delimiter)).count();
    let is_likely =
        |delimiter: &u8| 2 * votes(*delimiter) > lines.len() || lines.first().is_some_and(|line| has(line, *delimiter));
    b"\t;|, ".iter().copied().find(is_likely).unwrap_or(b',')
}

fn cell(row: &StringRecord, column: usize) -> &str {
    let text = row.get(column).unwrap_or_default();
    // Most cells start and end with a digit or a sign, and this spares decoding them.
    let is_bare = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_bare(text.as_bytes().first()) && is_bare(text.as_bytes().last()) { text } else { text.trim() }
}

/// The columns that are not empty.
fn filled(row: &StringRecord) -> impl Iterator<Item = usize> {
    (0..row.len()).filter(|&column| !cell(row, column).is_empty())
}

fn is_comment(row: &StringRecord) -> bool {
    cell(row, 0).starts_with('#') && !is_missing(cell(row, 0))
}

/// The columns of `row` that have the wanted headings.
fn headed(row: &StringRecord, names: &str) -> Option<Vec<usize>> {
    let headings: Vec<_> =
        row.iter().filter(|text| *text != "#").map(|text| text.trim_start_matches('#').trim()).collect();
    let find = |name: &str| headings.iter().position(|heading| *heading == name.trim());
    find(names).map(|column| vec![column]).or_else(|| names.split(',').map(find).collect())
}

fn numbered(names: &str) -> Option<Vec<usize>> {
    names.split(',').map(|name| name.trim().parse::<usize>().ok()?.checked_sub(1)).collect()
}

/// Reads up to the first row of numbers.
fn find_table(rows: &mut Rows, names: Option<&str>) -> Outcome<Table> {
    let mut chosen = names.and_then(numbered);
    let mut preamble: Vec<StringRecord> = Vec::new();
    let (mut found, mut has_two_headings) = (None, false);
    while found.is_none() && preamble.len() < MAX_PREAMBLE && rows.next()? {
        let row = &rows.current;
        if chosen.is_none()
            && let Some(columns) = names.and_then(|names| headed(row, names))
        {
            (chosen, preamble) = (Some(columns), Vec::new());
        } else if !is_comment(row) {
            let columns = chosen.clone().unwrap_or_else(|| filled(row).collect());
            match columns.iter().all(|&column| Cell::parse(cell(row, column)).is_some()) {
                true => found = Some(columns),
                false => preamble.push(row.clone()),
            }
        }
        if found.is_none() {
            has_two_headings = filled(row).count() == 2;
        }
    }
    if let (Some(names), None) = (names, &chosen) {
        let is_heading = |row: &&StringRecord| !row.iter().any(|text| is_meant_as_value(text.trim()));
        let headings = preamble.iter().rfind(is_heading).map_or(Vec::new(), |row| row.iter().take(40).collect());
        refuse!("it has no column {names:?}; set `variable` to a column's number from 1, or to one of {headings:?}");
    }
    let Some(columns) = found else {
        let has_values = |row: &&StringRecord| row.iter().any(|text| is_meant_as_value(text.trim()));
        let Some(row) = preamble.iter().find(has_values) else { refuse!("it has no row of numbers") };
        let mut table = Table::new(chosen.clone().unwrap_or_else(|| filled(row).collect()), chosen.is_some());
        return table.push(row).map(|()| table).map_err(|problem| rows.locate(row, problem));
    };
    let mut table = Table::new(columns, chosen.is_some());
    // A row of values with a slip in it must not pass for a heading and be lost. Higher up, rows like `rate,1000` may.
    for (height, above) in preamble.iter().rev().enumerate().rev() {
        let cells = || table.columns.iter().map(|&column| cell(above, column));
        let has_value = cells().take(if height == 0 { usize::MAX } else { 1 }).any(is_meant_as_value);
        let is_lone_value = height == 0 && filled(above).count() == 1 && cells().all(is_worded_value);
        if (has_value || is_lone_value) && (table.chosen || cells().all(|text| !text.is_empty())) {
            table.push(above).map_err(|problem| rows.locate(above, problem))?;
        }
    }
    table.fractions = table.fractions.filter(|_| !has_two_headings);
    Ok(table)
}

struct Table {
    columns: Vec<usize>,
    /// Whether the user chose the columns, so that the others may hold anything.
    chosen: bool,
    rows: usize,
    complex: bool,
    /// Little-endian doubles.
    values: Vec<u8>,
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
    /// Fractions are padded to one width or have no zeros at the end, so `1,50` and `2,7` are integers.
    fn with(self, row: &StringRecord) -> Option<Self> {
        let digits = row[1].split(['e', 'E']).next()?;
        let width = self.width.unwrap_or(digits.len());
        let widths_differ = self.widths_differ || digits.len() != width;
        let ends_in_zero = self.ends_in_zero || digits.len() > 1 && digits.ends_with('0');
        let is_fraction = row[0].parse::<i64>().is_ok() && digits.bytes().all(|byte| byte.is_ascii_digit());
        (is_fraction && !(widths_differ && ends_in_zero)).then_some(Self {
            width: Some(width),
            widths_differ,
            ends_in_zero,
        })
    }
}

impl Table {
    fn new(columns: Vec<usize>, chosen: bool) -> Self {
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

    fn push(&mut self, row: &StringRecord) -> Outcome {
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
                    text.chars().take(60).collect::<String>(),
                    column + 1
                );
            };
            if imaginary.is_some() && !self.complex {
                self.values = self.values.as_chunks().0.iter().flat_map(|real| [*real, [0; 8]]).flatten().collect();
                self.complex = true;
            }
            self.values.extend(real.to_le_bytes());
            if self.complex {
                self.values.extend(imaginary.unwrap_or(0.0).to_le_bytes());
            }
            self.examples[mark as usize].get_or_insert_with(|| text.into());
        }
        self.fractions = self.fractions.and_then(|fractions| fractions.with(row));
        self.rows += 1;
        Ok(())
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
