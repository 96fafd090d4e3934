//! Version 4: each matrix has five integers, its name and its values.

use std::fs::File;
use std::io::{Seek, SeekFrom};

use super::{Counted, Entry, Variable, choose, refuse_sparse, refuse_text, text};
use crate::encoding::{Encoding, Number};
use crate::error::{Outcome, refuse};
use crate::formats::{Header, read_array, read_bytes, unsigned};

const TEXT: u64 = 1;
const SPARSE: u64 = 2;

pub(super) fn find(mut file: File, name: Option<&str>) -> Outcome<Variable> {
    let end = file.metadata()?.len();
    let (mut entries, mut offset) = (Vec::new(), 0);
    while offset < end {
        let (name, _, mut header) = read_matrix(&mut file, offset)?;
        header.fit(end)?;
        let next = header.start + header.data_bytes();
        entries.push(Entry { name, shape: header.shape, offset });
        offset = next;
    }
    match read_matrix(&mut file, choose(&entries, name)?.offset)? {
        (name, TEXT, _) => refuse_text(&name),
        (name, SPARSE, _) => refuse_sparse(&name),
        (_, _, header) => Ok(Variable {
            stored_bytes: header.data_bytes(),
            header,
            source: Counted::new(file),
            between_planes: |_, header| Ok(header.encoding),
            compressed: false,
        }),
    }
}

/// Gives the name, the kind of matrix and the header.
fn read_matrix(file: &mut File, offset: u64) -> Outcome<(String, u64, Header)> {
    file.seek(SeekFrom::Start(offset))?;
    let fields: [u8; 20] = read_array(file)?;
    let big_endian = unsigned(&fields[..4], false) >= 1000;
    let [code, rows, columns, complex, name_bytes] =
        [0, 4, 8, 12, 16].map(|at| unsigned(&fields[at..at + 4], big_endian));
    // The code's decimal digits are the machine, a zero, the precision and the kind.
    let plausible = code / 100 == 10 * u64::from(big_endian) && code % 10 <= SPARSE && complex <= 1;
    let (number, bytes) = match (plausible && (1..=4096).contains(&name_bytes)).then_some(code / 10 % 10) {
        Some(0) => (Number::Float, 8),
        Some(1) => (Number::Float, 4),
        Some(2) => (Number::Signed, 4),
        Some(3) => (Number::Signed, 2),
        Some(4) => (Number::Unsigned, 2),
        Some(5) => (Number::Unsigned, 1),
        _ => refuse!("it is damaged, or not a MAT-file; save it again with -v7, or set `format` to what it holds"),
    };
    let name = text(&read_bytes(file, name_bytes)?);
    let encoding = Encoding::unscaled(number, bytes, big_endian);
    let header = Header::new(vec![rows as usize, columns as usize], complex == 1, encoding);
    Ok((name, code % 10, Header { column_major: true, start: offset + 20 + name_bytes, ..header }))
}
