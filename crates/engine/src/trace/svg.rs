//! A trace as a timeline picture, whose size does not depend on the number of events.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Event, Kind, Rows, Trace, Track};
use crate::text;

/// The timeline's width, in pixels.
const COLUMNS: usize = 1200;
/// The width of a slice of time in a row that has too many events to show one by one.
const CROWDED_SLICE: usize = 6;
const BAR_HEIGHT: usize = 24;
const ROW_HEIGHT: usize = BAR_HEIGHT + 4;
const LINE_HEIGHT: usize = 18;
const CHARACTER_WIDTH: usize = 7;
const LONGEST_LABEL: usize = 48;
const MARGIN: usize = 16;
const TOP: usize = 64;
const LEGEND_COLUMNS: usize = 3;

const FIRE_COLOURS: [&str; 6] = ["#e8832a", "#c8453c", "#8e5bb5", "#d9b226", "#d9679f", "#8c5f45"];

struct Row {
    label: String,
    events: Vec<Event>,
}

pub(super) fn write(trace: &Trace, rows: Rows, out: &mut impl Write) -> io::Result<()> {
    let (has_legend, tracks) = (rows == Rows::Spes, trace.tracks(rows, |_| true));
    let rows: Vec<_> = tracks.into_iter().map(|(track, events)| Row { label: trace.label(track), events }).collect();
    let colours = colours(trace);
    let mut shown: Vec<_> = trace.events.iter().filter(|_| has_legend).map(|event| event.step as usize).collect();
    shown.sort_unstable();
    shown.dedup();
    let span_ns = trace.events.iter().map(|event| event.end_ns).max().unwrap_or(0).max(1);
    let longest = rows.iter().map(|row| row.label.chars().count().min(LONGEST_LABEL)).max().unwrap_or(0);
    let left = 2 * MARGIN + CHARACTER_WIDTH * longest;
    let bottom = TOP + rows.len() * ROW_HEIGHT;
    let (width, height) =
        (left + COLUMNS + 2 * MARGIN, bottom + shown.len().div_ceil(LEGEND_COLUMNS) * LINE_HEIGHT + 2 * MARGIN);

    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">"##
    )?;
    writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(
        out,
        r#"<text x="{MARGIN}" y="24" font-size="14">Trace ({})</text>"#,
        escaped(&trace.caption(), usize::MAX)
    )?;
    for ns in (0..=span_ns).step_by(gedae_files::round_step((span_ns as f64 / 12.0).max(1.0)) as usize) {
        let x = left as f64 + ns as f64 / span_ns as f64 * COLUMNS as f64;
        let label = if ns == 0 { "0".into() } else { text::seconds(ns as f64 * 1e-9) };
        writeln!(out, r##"<path d="M{x:.1} {}V{bottom}" stroke="#ddd"/>"##, TOP - 6)?;
        writeln!(out, r#"<text x="{x:.1}" y="{}" text-anchor="middle">{label}</text>"#, TOP - 10)?;
    }
    for (index, row) in rows.iter().enumerate() {
        let y = TOP + index * ROW_HEIGHT;
        writeln!(out, r#"<text x="{MARGIN}" y="{}">{}</text>"#, y + 16, escaped(&row.label, LONGEST_LABEL))?;
        draw_row(trace, &row.events, span_ns, [left, y], &colours, out)?;
    }
    let lines = shown.len().div_ceil(LEGEND_COLUMNS);
    for (index, &step) in shown.iter().enumerate() {
        let (x, y) = (left + index / lines * COLUMNS / LEGEND_COLUMNS, bottom + MARGIN + index % lines * LINE_HEIGHT);
        writeln!(out, r#"<rect x="{x}" y="{y}" width="12" height="12" fill="{}"/>"#, colours[step])?;
        writeln!(
            out,
            r#"<text x="{}" y="{}">{}</text>"#,
            x + 18,
            y + 10,
            escaped(&trace.label(Track::Step(step)), LONGEST_LABEL + 10)
        )?;
    }
    writeln!(out, "</svg>")
}

fn draw_row(
    trace: &Trace,
    events: &[Event],
    span_ns: u64,
    [mut x, top]: [usize; 2],
    colours: &[&str],
    out: &mut impl Write,
) -> io::Result<()> {
    let slice_width = if events.len() > COLUMNS / 2 { CROWDED_SLICE } else { 1 };
    for run in stacks(events, span_ns, COLUMNS / slice_width).chunk_by(|a, b| a == b) {
        let (width, mut y) = (run.len() * slice_width, top + BAR_HEIGHT);
        for &(step, height) in &run[0] {
            y -= height;
            let (colour, title) = (colours[step], escaped(&trace.label(Track::Step(step)), usize::MAX));
            writeln!(
                out,
                r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"><title>{title}</title></rect>"#
            )?;
        }
        x += width;
    }
    Ok(())
}

/// For each slice of time, its steps with heights in proportion to their shares. A slice that one event covers is solid,
/// and events too short to see still show how the time divides.
fn stacks(events: &[Event], span_ns: u64, slices: usize) -> Vec<Vec<(usize, usize)>> {
    let mut shares = vec![BTreeMap::<usize, f64>::new(); slices];
    for event in events {
        let [start, end] = [event.start_ns, event.end_ns].map(|ns| ns as f64 / span_ns as f64 * slices as f64);
        for (slice, shares) in shares.iter_mut().enumerate().take(end.ceil() as usize).skip(start as usize) {
            *shares.entry(event.step as usize).or_default() += end.min(slice as f64 + 1.0) - start.max(slice as f64);
        }
    }
    let stack = |shares: BTreeMap<usize, f64>| {
        // A box's row holds the events of several SPEs at once.
        let scale = BAR_HEIGHT as f64 / shares.values().sum::<f64>().max(1.0);
        let mut level = 0.0_f64;
        let layer = |(step, share): (usize, f64)| {
            let below = level.round();
            level += share * scale;
            (step, (level.round() - below) as usize)
        };
        shares.into_iter().map(layer).filter(|&(_, height)| height > 0).collect()
    };
    shares.into_iter().map(stack).collect()
}

fn colours(trace: &Trace) -> Vec<&'static str> {
    let mut fires = 0;
    let colour = |kind| match kind {
        Kind::Get => "#3f7fc1",
        Kind::Put => "#3fa37a",
        Kind::Wait(_) => "#cfd2d6",
        Kind::Fire => {
            fires += 1;
            FIRE_COLOURS[(fires - 1) % FIRE_COLOURS.len()]
        }
    };
    trace.steps.iter().map(|step| step.kind).map(colour).collect()
}

/// XML has no way to write a control character.
fn escaped(text: &str, longest: usize) -> String {
    let mut shown: String = text.chars().take(longest).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(longest).is_some() {
        shown.push('…');
    }
    quick_xml::escape::escape(shown).into_owned()
}
