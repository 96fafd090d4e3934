//! Finds the numbers in a table as people save it: any titles and headings, then rows that are all alike.

use std::io::Read;

use csv::StringRecord;

use super::cell::{Cell, has_number, is_meant_as_value, is_worded_value, shortened};
use super::rows::{Rows, cell, filled, is_comment};
use super::table::Table;
use crate::error::{Outcome, Problem, refuse};
use crate::formats::Header;
use crate::{Bulk, parallel};

const MAX_BYTES: u64 = 1 << 30;
/// The most rows of titles and headings.
const MAX_PREAMBLE: usize = 1000;

pub(crate) struct Parsed {
    /// Of `[rows, columns]`.
    pub header: Header,
    pub values: Bulk<u8>,
    /// Says that a row which was skipped above the numbers may have been a value.
    pub doubt: Option<String>,
}

/// `source` has at least `known_bytes`. `names` picks columns, by heading or by number from 1.
pub(crate) fn read(source: impl Read, known_bytes: u64, names: Option<&str>) -> Outcome<Parsed> {
    let bytes = read_whole(source, known_bytes)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.contains('\0') {
        refuse!("it is not text; export the sheet as CSV, or set `format` to what it holds");
    }
    let mut rows = Rows::new(&text);
    let (table, doubt) = find_table(&mut rows, names.filter(|name| !name.is_empty()))?;
    let later = parallel::map(rows.pieces(), |bytes| table.continued(rows.piece(bytes)));
    let (header, values) = table.join(&later.into_iter().collect::<Outcome<Vec<_>>>()?, rows.delimiter)?;
    Ok(Parsed { header, values, doubt })
}

fn read_whole(source: impl Read, known_bytes: u64) -> Outcome<Bulk<u8>> {
    const TOO_LONG: &str = "it is over the limit of 1 GiB for CSV; convert it to .npy";
    if known_bytes > MAX_BYTES {
        refuse!("{TOO_LONG}");
    }
    let (mut source, mut rest) = (source.take(MAX_BYTES + 1), Vec::new());
    let mut known = Bulk::zeroed(known_bytes)?;
    source.read_exact(&mut known)?;
    source.read_to_end(&mut rest)?;
    if source.limit() == 0 {
        refuse!("{TOO_LONG}");
    } else if rest.is_empty() {
        return Ok(known);
    }
    rest.splice(..0, known.iter().copied());
    Ok(rest.into())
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

/// Reads up to the first row of numbers, and gives a table of that row, with any doubt about the row above it.
fn find_table(rows: &mut Rows, names: Option<&str>) -> Outcome<(Table, Option<String>)> {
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
        return table.push(row).map(|()| (table, None)).map_err(|problem| rows.locate(row, problem));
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
    if has_two_headings {
        table.keep_columns_apart();
    }
    table.push(&rows.current).map_err(|problem| rows.locate(&rows.current, problem))?;
    let doubt = if let [column] = table.columns[..] { doubt_above(rows, preamble.last(), column) } else { None };
    Ok((table, doubt.map(|Problem(message)| message)))
}

/// In a single column no other cell shows that a row holds values, and nothing tells `about 150` from `channel 1`.
fn doubt_above(rows: &Rows, heading: Option<&StringRecord>, column: usize) -> Option<Problem> {
    if let Some(heading) = heading.filter(|heading| has_number(cell(heading, column))) {
        let fix = "if it is a value, take out its words; if not, start the line with # or give it as `variable`";
        let text = shortened(cell(heading, column));
        return Some(rows.locate(heading, Problem(format!("{text:?} is skipped as a heading; {fix}"))));
    }
    rows.gap_above()
}
