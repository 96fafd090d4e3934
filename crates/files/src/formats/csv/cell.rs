//! The number in one cell.

/// How a cell wrote its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    None,
    Point,
    Comma,
    /// As in 1,234, which may as well be a thousand and more.
    DoubtfulComma,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub real: f64,
    pub imaginary: Option<f64>,
    pub mark: Mark,
}

impl Cell {
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(real) = text.parse() {
            return Some(Self {
                real,
                imaginary: None,
                mark: if text.contains('.') { Mark::Point } else { Mark::None },
            });
        }
        let mark = match text.split_once(',') {
            None if text.contains('.') => Mark::Point,
            None => Mark::None,
            Some((whole, fraction)) => {
                let whole = whole.trim_start_matches(['-', '+', '−']);
                let is_grouped = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
                if is_grouped { Mark::DoubtfulComma } else { Mark::Comma }
            }
        };
        let plain = text.replace(',', ".").replace('−', "-");
        let (real, imaginary) = match plain.parse() {
            Ok(real) => (real, None),
            Err(_) => complex(&plain).map(|[real, imaginary]| (real, Some(imaginary)))?,
        };
        Some(Self { real, imaginary, mark })
    }
}

/// `1+2j`, `(1+2j)` or `1 + 2i`, as Python and MATLAB write them.
fn complex(text: &str) -> Option<[f64; 2]> {
    let text = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(text);
    let text = text.strip_suffix(['j', 'i'])?.replace("+-", "-");
    let sign = text.rmatch_indices(['+', '-']).find(|&(at, _)| at > 0 && !text[..at].ends_with(['e', 'E']));
    match sign {
        Some((at, sign)) => {
            let magnitude: f64 = text[at + 1..].trim().parse().ok()?;
            Some([text[..at].trim().parse().ok()?, if sign == "-" { -magnitude } else { magnitude }])
        }
        None => Some([0.0, text.parse().ok()?]),
    }
}

/// Whether a cell stands where a value should: a number, a mistyped one, or a mark for a missing one.
pub(super) fn is_meant_as_value(text: &str) -> bool {
    let count = |test: fn(char) -> bool| text.chars().filter(|&c| test(c)).count();
    let (digits, letters) = (count(char::is_numeric), count(char::is_alphabetic));
    let is_mistyped = digits > 0 && (letters == 0 || (letters < digits && !text.starts_with(char::is_alphabetic)));
    is_mistyped || is_missing(text) || Cell::parse(text).is_some()
}

/// Whether a cell starts or ends with a fraction, as `about 1.5` does. `channel 1` is a heading.
pub(super) fn is_worded_value(text: &str) -> bool {
    let mut words = text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_ascii_digit()));
    [words.next(), words.next_back()].into_iter().flatten().filter_map(Cell::parse).any(|cell| cell.mark != Mark::None)
}

/// Whether a number stands by itself in a cell, as it does in `about 150` but not in `ch1`.
pub(super) fn has_number(text: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word.starts_with(|c: char| c.is_ascii_digit()))
}

/// As much of a cell as a message shows.
pub(super) fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(60)]
}

/// What R, databases and spreadsheets write in place of a value.
pub(super) fn is_missing(text: &str) -> bool {
    const MARKS: [&str; 11] =
        ["?", "NA", "N/A", "NULL", "None", "#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?"];
    MARKS.iter().any(|mark| text.eq_ignore_ascii_case(mark))
}
