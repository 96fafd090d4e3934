//! The picture of a whole stream, in bounded memory.
//!
//! A vector is a frame of one row. Frames fill slots; when those run out, neighbouring slots merge and each then takes
//! twice as many frames. Wherever pixels merge the brightest is kept, so that no target or burst is lost.

use std::io::Write;

use super::{ColourMap, Range, decibels, magnitudes, pools, write_png};
use crate::error::Outcome;
use crate::output::Sink;
use crate::stream::elements;
use crate::{ImageOptions, StreamType};

const MAX_PIXELS: usize = 1 << 24;
const MAX_SIDE: usize = 8192;
const MAX_WATERFALL_COLUMNS: usize = 4096;
const MAX_WATERFALL_ROWS: usize = 2048;
const MAX_FRAMES: usize = 16;
/// Several frames share fewer pixels than one may have, so that a picture adds little to the memory of a long run.
const MAX_SHEET_PIXELS: usize = 1 << 23;
/// A small picture is enlarged by whole factors, up to these lengths for its longer and its shorter side.
const ENLARGED: [usize; 2] = [512, 128];
/// The width and the shade of the lines between frames.
const GAP: usize = 2;
const GAP_SHADE: u8 = 128;
/// Samples that are turned into levels at a time.
const BLOCK: usize = 1024;

/// One axis of a frame.
#[derive(Clone, Copy)]
struct Side {
    samples: usize,
    /// The samples that share a pixel.
    pooled: usize,
}

impl Side {
    fn new(samples: usize, most: usize) -> Self {
        Self { samples, pooled: samples.div_ceil(most) }
    }

    fn pixels(self) -> usize {
        self.samples.div_ceil(self.pooled)
    }
}

pub(crate) struct Sheet {
    options: ImageOptions,
    complex: bool,
    is_waterfall: bool,
    rows: Side,
    columns: Side,
    /// A power of two.
    max_slots: usize,
    frames_per_slot: u64,
    /// The slots that have been started, each a frame of pixels.
    levels: Vec<f32>,
    /// The elements that have come.
    position: u64,
}

impl Sheet {
    pub fn new(stream: &StreamType, options: &ImageOptions) -> Self {
        let (rows, columns, max_slots) = match stream.shape[..] {
            [.., rows, columns] => {
                let fits =
                    |most: &usize| Side::new(rows, *most).pixels() * Side::new(columns, *most).pixels() <= MAX_PIXELS;
                let most = Some(MAX_SIDE).filter(fits).unwrap_or(MAX_PIXELS.isqrt());
                let (rows, columns) = (Side::new(rows, most), Side::new(columns, most));
                let frames = (MAX_SHEET_PIXELS / (rows.pixels() * columns.pixels())).clamp(1, MAX_FRAMES);
                (rows, columns, frames.isolate_highest_one())
            }
            _ => (
                Side::new(1, 1),
                Side::new(elements(&stream.shape) as usize, MAX_WATERFALL_COLUMNS),
                MAX_WATERFALL_ROWS,
            ),
        };
        let (options, complex, is_waterfall) = (options.clone(), stream.complex, stream.shape.len() < 2);
        Self {
            options,
            complex,
            is_waterfall,
            rows,
            columns,
            max_slots,
            frames_per_slot: 1,
            levels: Vec::new(),
            position: 0,
        }
    }

    /// A level and a shade for each pixel.
    pub fn resident_bytes(stream: &StreamType, tokens: u64) -> u64 {
        let sheet = Self::new(stream, &ImageOptions::default());
        let frames = tokens.saturating_mul(elements(&stream.shape) / sheet.frame_samples());
        5 * frames.min(sheet.max_slots as u64) * sheet.slot_pixels() as u64
    }

    fn frame_samples(&self) -> u64 {
        self.rows.samples as u64 * self.columns.samples as u64
    }

    fn slot_pixels(&self) -> usize {
        self.rows.pixels() * self.columns.pixels()
    }

    /// The row of pixels that a row of the stream falls in.
    fn pixel_row(&mut self, row: u64) -> &mut [f32] {
        let (frame, row) = (row / self.rows.samples as u64, (row % self.rows.samples as u64) as usize);
        if frame / self.frames_per_slot == self.max_slots as u64 {
            self.merge_slots();
        }
        let width = self.columns.pixels();
        let start = (frame / self.frames_per_slot) as usize * self.slot_pixels() + row / self.rows.pooled * width;
        if self.levels.len() < start + width {
            self.levels.reserve_exact(self.max_slots * self.slot_pixels() - self.levels.len());
            self.levels.resize(start + width, f32::NEG_INFINITY);
        }
        &mut self.levels[start..start + width]
    }

    fn merge_slots(&mut self) {
        let pixels = self.slot_pixels();
        for slot in 1..self.max_slots {
            let (earlier, later) = self.levels.split_at_mut(slot * pixels);
            let (merged, later) = (&mut earlier[slot / 2 * pixels..][..pixels], &later[..pixels]);
            if slot % 2 == 0 { merged.copy_from_slice(later) } else { keep_brightest(merged, later) }
        }
        self.levels.truncate(self.max_slots.div_ceil(2) * pixels);
        self.frames_per_slot *= 2;
    }

    fn measure(&self, samples: &[f32], levels: &mut [f32]) {
        match (self.options.linear, self.complex) {
            (false, complex) => decibels(samples, complex, levels),
            (true, false) => levels.copy_from_slice(samples),
            (true, true) => magnitudes(samples, levels),
        }
    }

    /// Lays the frames out in reading order, on a grid that is about as wide as a screen.
    fn paint(&self, range: Range) -> ([usize; 2], Vec<u8>) {
        let width = self.columns.pixels();
        let height = if self.is_waterfall { self.levels.len() / width } else { self.rows.pixels() };
        let frames = self.levels.len().div_ceil(width * height);
        let misfit = |across: usize| {
            let down = frames.div_ceil(across);
            ((across * width) as f64 / (down * height) as f64 / 1.5).ln().abs() + (across * down - frames) as f64 * 0.5
        };
        let across = (1..=frames).min_by(|&a, &b| misfit(a).total_cmp(&misfit(b))).unwrap_or(1);
        let down = frames.div_ceil(across);
        let zoom = (ENLARGED[0] / (across * width).max(down * height)).max(1);
        let [zoom_x, zoom_y] = [across * width, down * height].map(|side| zoom.max(ENLARGED[1] / side));
        let (cell_width, cell_height) = (width * zoom_x + GAP, height * zoom_y + GAP);
        let size = [across * cell_width - GAP, down * cell_height - GAP];

        let mut pixels = vec![if frames > 1 { GAP_SHADE } else { 0 }; size[0] * size[1]];
        let mut shades = vec![0; width];
        for (row, levels) in self.levels.chunks(width).enumerate() {
            let (frame, row) = (row / height, row % height);
            let start = (frame / across * cell_height + row * zoom_y) * size[0] + frame % across * cell_width;
            let line = start..start + width * zoom_x;
            if zoom_x == 1 {
                range.shade(levels, &mut pixels[line.clone()]);
            } else {
                range.shade(levels, &mut shades);
                pixels[line.clone()].chunks_mut(zoom_x).zip(&shades).for_each(|(wide, &shade)| wide.fill(shade));
            }
            (1..zoom_y).for_each(|copy| pixels.copy_within(line.clone(), start + copy * size[0]));
        }
        (size, pixels)
    }
}

fn keep_brightest(pixels: &mut [f32], levels: &[f32]) {
    pixels.iter_mut().zip(levels).for_each(|(pixel, &level)| *pixel = if level > *pixel { level } else { *pixel });
}

impl Sink for Sheet {
    fn push(&mut self, mut samples: &[f32], _: &mut dyn Write) -> Outcome {
        let (parts, Side { samples: width, pooled }) = (1 + usize::from(self.complex), self.columns);
        let mut levels = [0.0; BLOCK];
        while samples.len() >= parts {
            let (row, column) = (self.position / width as u64, (self.position % width as u64) as usize);
            let levels = &mut levels[..BLOCK.min(width - column).min(samples.len() / parts)];
            let (now, later) = samples.split_at(levels.len() * parts);
            self.measure(now, levels);
            let pixels = self.pixel_row(row);
            if pooled == 1 {
                keep_brightest(&mut pixels[column..], levels);
            } else {
                for (i, pool) in pools(levels, column, pooled) {
                    pixels[i] = pool.iter().copied().fold(pixels[i], f32::max);
                }
            }
            (self.position, samples) = (self.position + levels.len() as u64, later);
        }
        Ok(())
    }

    fn finish(&mut self, _: u64, out: &mut dyn Write) -> Outcome {
        // PNG has no empty picture, so no tokens give a blank one.
        if self.levels.is_empty() {
            self.levels = vec![f32::NEG_INFINITY; self.slot_pixels()];
        }
        let range = match self.options.range {
            Some([low, high]) => Range { low, high },
            None if self.options.linear => Range::of_values(&self.levels),
            None => Range::of_decibels(&self.levels),
        };
        let (size, pixels) = self.paint(range);
        self.levels = Vec::new();
        let colours =
            self.options.colours.unwrap_or(if self.is_waterfall { ColourMap::Viridis } else { ColourMap::Grey });
        write_png(out, size, Some(colours.palette().as_flattened()), &pixels)
    }
}
