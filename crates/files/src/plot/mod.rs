//! Line plots: a stream is reduced to lines, laid out as a chart, and drawn as SVG or PNG.

mod chart;
mod lines;
mod raster;
mod svg;

use std::io::Write;

use crate::StreamType;
use crate::error::Outcome;
use crate::output::Sink;
pub use chart::round_step;
use chart::{Chart, Labels};
use lines::{OverIndex, OverTime};

/// The arguments of the `plot` box. Empty text is left out or chosen from the stream.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlotOptions {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    /// Plots `20 log10 |x|`.
    pub decibels: bool,
}

/// The most lines that can be told apart.
const MAX_LINES: usize = 8;
/// Samples that are turned into values at a time.
const BLOCK: usize = 1024;
const FLOOR_DB: f32 = -200.0;

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    /// A real value, or I and Q.
    Scalars,
    Magnitude,
    Decibels,
}

pub(crate) struct Plot {
    options: PlotOptions,
    stream: StreamType,
    is_svg: bool,
    quantity: Quantity,
    /// For scalars, and for vectors short enough to be channels.
    over_time: Option<OverTime>,
    /// For vectors and the rows of larger tokens, until they turn out to be channels.
    over_index: Option<OverIndex>,
}

impl Plot {
    pub fn new(stream: &StreamType, options: &PlotOptions, is_svg: bool) -> Self {
        let quantity = match stream.complex && !stream.shape.is_empty() {
            _ if options.decibels => Quantity::Decibels,
            true => Quantity::Magnitude,
            false => Quantity::Scalars,
        };
        let names = match stream.shape[..] {
            [] if stream.complex && quantity == Quantity::Scalars => Some(vec!["I".into(), "Q".into()]),
            [] => Some(vec![String::new()]),
            [channels @ ..=MAX_LINES] => Some((0..channels).map(|channel| format!("channel {channel}")).collect()),
            _ => None,
        };
        let noun = if stream.shape.len() == 1 { "tick" } else { "row" };
        let over_index = stream.shape.last().map(|&length| OverIndex::new(length, noun));
        Self {
            options: options.clone(),
            stream: stream.clone(),
            is_svg,
            quantity,
            over_time: names.map(OverTime::new),
            over_index,
        }
    }

    fn take(&mut self, values: &[f32]) {
        if let Some(over_time) = &mut self.over_time {
            over_time.push(values);
            if over_time.ticks() > 1 {
                self.over_index = None;
            }
        }
        if let Some(over_index) = &mut self.over_index {
            over_index.push(values);
        }
    }
}

impl Sink for Plot {
    fn push(&mut self, samples: &[f32], _: &mut dyn Write) -> Outcome {
        let mut values = [0.0; BLOCK];
        for block in samples.chunks(BLOCK * self.stream.parts()) {
            let values = &mut values[..block.len() / self.stream.parts()];
            match self.quantity {
                Quantity::Scalars => self.take(block),
                Quantity::Magnitude => {
                    crate::picture::magnitudes(block, values);
                    self.take(values);
                }
                Quantity::Decibels => {
                    crate::picture::decibels(block, self.stream.complex, values);
                    values.iter_mut().for_each(|level| *level = level.max(FLOOR_DB));
                    self.take(values);
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, _: u64, out: &mut dyn Write) -> Outcome {
        let (lines, x) = match (&self.over_index, &self.over_time, self.stream.rate) {
            (Some(over_index), ..) => (over_index.lines(), "index"),
            (_, Some(over_time), Some(rate)) => (over_time.lines(rate.recip()), "time (s)"),
            (_, over_time, _) => (over_time.iter().flat_map(|over_time| over_time.lines(1.0)).collect(), "tick"),
        };
        let y = match self.quantity {
            Quantity::Scalars => "value",
            Quantity::Magnitude => "magnitude",
            Quantity::Decibels => "magnitude (dB)",
        };
        let or = |given: &str, default: &str| if given.is_empty() { default } else { given }.to_string();
        let PlotOptions { title, x_label, y_label, .. } = &self.options;
        let chart = Chart::new(&lines, &Labels { title: title.clone(), x: or(x_label, x), y: or(y_label, y) });
        if self.is_svg { Ok(out.write_all(svg::draw(&chart).as_bytes())?) } else { raster::draw(&chart, out) }
    }
}
