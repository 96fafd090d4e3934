//! Draws a chart into pixels, with smooth edges.

use std::io::Write;
use std::ops::Range;

use ab_glyph::{Font, FontRef, ScaleFont};

use super::chart::{Anchor, Chart, INK, SIZE, Stroke, Text};
use crate::error::{Outcome, Problem};

pub(super) fn draw(chart: &Chart, out: &mut dyn Write) -> Outcome {
    let font =
        FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR).map_err(|error| Problem(error.to_string()))?;
    let mut canvas = Canvas { pixels: vec![[255; 3]; SIZE[0] * SIZE[1]], cover: vec![0; SIZE[0] * SIZE[1]] };
    for Stroke { paths, width, colour } in &chart.strokes {
        paths.iter().flat_map(|path| path.array_windows()).for_each(|&[from, to]| canvas.segment(from, to, *width));
        canvas.paint(*colour);
    }
    chart.texts.iter().for_each(|text| canvas.text(&font, text));
    canvas.paint(INK);
    crate::picture::write_png(out, SIZE, None, canvas.pixels.as_flattened())
}

struct Canvas {
    pixels: Vec<[u8; 3]>,
    /// How much of each pixel the next colour covers. Overlaps take the greater, so that joints are not darker.
    cover: Vec<u8>,
}

/// The pixels that touch the span between `a` and `b`, widened by `reach`.
fn span(a: f32, b: f32, reach: f32, limit: usize) -> Range<usize> {
    (a.min(b) - reach) as usize..((a.max(b) + reach) as usize).saturating_add(1).min(limit)
}

impl Canvas {
    fn mark(&mut self, x: usize, y: usize, share: f32) {
        let cover = &mut self.cover[y * SIZE[0] + x];
        *cover = (*cover).max((255.0 * share) as u8);
    }

    fn segment(&mut self, from: [f32; 2], to: [f32; 2], width: f32) {
        let reach = width / 2.0 + 0.5;
        let rows = span(from[1], to[1], reach, SIZE[1]);
        let (top, bottom) = (from[1].min(to[1]).ceil() as usize, (from[1].max(to[1]) as usize).min(SIZE[1]));
        if from[0] != to[0] || top >= bottom {
            return self.segment_rows(from, to, reach, rows);
        }
        // An envelope is thousands of upright segments, in each of which all rows but those at the ends are alike.
        self.segment_rows(from, to, reach, rows.start..top);
        for x in span(from[0], from[0], reach, SIZE[0]) {
            let share = (255.0 * (reach - (x as f32 + 0.5 - from[0]).abs())) as u8;
            let column = self.cover[top * SIZE[0]..bottom * SIZE[0]].as_chunks_mut::<{ SIZE[0] }>().0;
            column.iter_mut().for_each(|row| row[x] = row[x].max(share));
        }
        self.segment_rows(from, to, reach, bottom..rows.end);
    }

    /// Covers each pixel in `rows` by how far within `reach` of the segment its centre is.
    fn segment_rows(&mut self, from: [f32; 2], to: [f32; 2], reach: f32, rows: Range<usize>) {
        let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
        let inverse_square = (dx * dx + dy * dy).max(1e-6).recip();
        for y in rows {
            let py = y as f32 + 0.5 - from[1];
            let along = |py: f32, flat| if dy == 0.0 { flat } else { (py / dy).clamp(0.0, 1.0) };
            for x in span(from[0] + dx * along(py - reach, 0.0), from[0] + dx * along(py + reach, 1.0), reach, SIZE[0])
            {
                let px = x as f32 + 0.5 - from[0];
                let nearest = ((px * dx + py * dy) * inverse_square).clamp(0.0, 1.0);
                let (ex, ey) = (px - nearest * dx, py - nearest * dy);
                self.mark(x, y, reach - (ex * ex + ey * ey).sqrt());
            }
        }
    }

    fn text(&mut self, font: &FontRef, Text { text, at, anchor, size }: &Text) {
        let font = font.as_scaled(size * font.height_unscaled() / font.units_per_em().unwrap_or(1.0));
        let advance = |c| font.h_advance(font.glyph_id(c));
        let width: f32 = text.chars().map(advance).sum();
        let mut pen = match anchor {
            Anchor::Start => 0.0,
            Anchor::Middle | Anchor::Upright => -width / 2.0,
            Anchor::End => -width,
        };
        for c in text.chars() {
            let glyph = font.glyph_id(c).with_scale_and_position(font.scale(), (pen, 0.0));
            pen += advance(c);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|u, v, share| {
                let (u, v) = (corner.x + u as f32, corner.y + v as f32);
                let (x, y) = if let Anchor::Upright = anchor { (at[0] + v, at[1] - u) } else { (at[0] + u, at[1] + v) };
                if (0.0..SIZE[0] as f32).contains(&x) && (0.0..SIZE[1] as f32).contains(&y) {
                    self.mark(x as usize, y as usize, share);
                }
            });
        }
    }

    fn paint(&mut self, colour: [u8; 3]) {
        for (pixel, cover) in self.pixels.iter_mut().zip(&mut self.cover).filter(|(_, cover)| **cover > 0) {
            let share = u16::from(std::mem::take(cover));
            for (old, new) in pixel.iter_mut().zip(colour) {
                *old = ((u16::from(new) * share + u16::from(*old) * (255 - share)) / 255) as u8;
            }
        }
    }
}
