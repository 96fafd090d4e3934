//! Figures and tables as people read them.

use std::fmt;

/// Three significant digits, or more for a large number.
pub fn rounded(value: f64) -> String {
    let decimals = match value.abs() {
        0.0 | 99.95.. => 0,
        9.995.. => 1,
        0.9995.. => 2,
        size @ 0.001.. => (2.0 - (size * 1.0005).log10().floor()) as usize,
        _ => return format!("{value:.2e}"),
    };
    // An empty sum is -0, which this makes 0.
    format!("{:.decimals$}", value + 0.0)
}

/// `1.25 ms`.
pub fn seconds(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units.into_iter().find(|&(scale, _)| seconds >= 0.9995 * scale).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", rounded(seconds / scale))
}

/// `256 KiB`.
pub fn bytes(bytes: u64) -> String {
    let units = [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|&(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) if bytes.trailing_zeros() >= shift => format!("{} {unit}", bytes >> shift),
        Some((shift, unit)) => format!("{} {unit}", rounded(bytes as f64 / (1u64 << shift) as f64)),
        None => format!("{bytes} B"),
    }
}

/// `16.8 M`, for a rate.
pub fn metric(value: f64) -> String {
    let units = [(1e9, " G"), (1e6, " M"), (1e3, " k")];
    let (scale, unit) = units.into_iter().find(|&(scale, _)| value >= scale).unwrap_or((1.0, ""));
    format!("{}{unit}", rounded(value / scale))
}

/// `48.0 kHz`.
pub fn hertz(rate: f64) -> String {
    let figure = metric(rate);
    format!("{figure}{}Hz", if figure.contains(' ') { "" } else { " " })
}

/// `12.5%`.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// `1 token`, `2 tokens`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What a caught panic said.
pub(crate) fn panicked(panic: &(dyn std::any::Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    format!("the box panicked: {}", message.unwrap_or("it gave no message"))
}

/// Columns that line up. A heading that starts with `>` aligns its column to the right.
pub struct Table {
    right: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        Self {
            right: headings.iter().map(|heading| heading.starts_with('>')).collect(),
            rows: vec![headings.iter().map(|heading| heading.trim_start_matches('>').to_owned()).collect()],
        }
    }

    /// The headings, then the rows.
    pub fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // One very long cell should not push every other row's columns off the screen.
        const WIDEST: usize = 60;
        let width = |column: usize| {
            let lengths = self.rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count());
            lengths.filter(|&length| length <= WIDEST).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..self.right.len()).map(width).collect();
        for row in &self.rows {
            let cells = row.iter().zip(&widths).zip(&self.right);
            let padded = cells.map(|((cell, &width), &right)| match right {
                true => format!("  {cell:>width$}"),
                false => format!("  {cell:<width$}"),
            });
            writeln!(formatter, "{}", padded.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_take_the_unit_that_suits_them() {
        assert_eq!([1.5, 0.99999, 832e-6, 0.0].map(seconds), ["1.50 s", "1.00 s", "832 µs", "0 ns"]);
        assert_eq!([12, 256 << 10, 1_500_000].map(bytes), ["12 B", "256 KiB", "1.43 MiB"]);
        assert_eq!([48e3, 500.0].map(hertz), ["48.0 kHz", "500 Hz"]);
    }

    #[test]
    fn small_figures_keep_their_digits() {
        assert_eq!([0.5, -0.012_34, 0.099_99, 3e-7].map(rounded), ["0.500", "-0.0123", "0.100", "3.00e-7"]);
    }

    #[test]
    fn columns_line_up() {
        let mut table = Table::new(&["box", ">time"]);
        table.row(["größe".into(), "1 s".into()]);
        assert_eq!(table.to_string(), "  box    time\n  größe   1 s\n");
    }
}
