//! A matrix of any size, shown through a texture that is no larger than the plot.

use std::ops::Range;

use egui::{Color32, ColorImage, Context, TextureHandle, TextureOptions, Vec2};
use gedae_files::picture;

use super::figure::Quantity;

/// Colours are fitted to the largest copy that has at most this many cells.
const FITTED_CELLS: usize = 1 << 20;
const SMALLEST_COPY: usize = 1 << 14;

pub struct Raster {
    /// The matrix, then copies that each have half the rows and half the columns of the one before.
    pub levels: Vec<Level>,
    pub fitted: picture::Range,
    /// For the columns and the rows: a name, the coordinate of the first, and the step to the next.
    pub axes: [(&'static str, f64, f64); 2],
    /// Whether a pixel shows the largest of its cells, so that a point target can be seen from any distance.
    keeps_peaks: bool,
}

pub struct Level {
    pub columns: usize,
    pub rows: usize,
    pub cells: Vec<f32>,
}

impl Raster {
    pub fn new(cells: Vec<f32>, columns: usize, quantity: Quantity, axes: [(&'static str, f64, f64); 2]) -> Self {
        let keeps_peaks = matches!(quantity, Quantity::Decibels | Quantity::Magnitude);
        let mut levels = vec![Level { columns, rows: cells.len() / columns, cells }];
        while let Some(last) = levels.last().filter(|level| level.cells.len() > SMALLEST_COPY) {
            levels.push(last.pooled([0..last.columns, 0..last.rows], [2, 2], keeps_peaks));
        }
        let sample =
            levels.iter().find(|level| level.cells.len() <= FITTED_CELLS).map_or(&[][..], |level| &level.cells);
        let fit = if quantity == Quantity::Decibels { picture::Range::of_decibels } else { picture::Range::of_values };
        Self { fitted: fit(sample), levels, axes, keeps_peaks }
    }
}

impl Level {
    /// A part of the matrix, with each block of `across` by `down` cells made one.
    fn pooled(&self, [columns, rows]: [Range<usize>; 2], [across, down]: [usize; 2], keeps_peaks: bool) -> Self {
        let (width, height) = (columns.len().div_ceil(across), rows.len().div_ceil(down));
        let row = |index: usize| &self.cells[index * self.columns..][columns.clone()];
        let (mut cells, mut peaks) = (Vec::with_capacity(width * height), Vec::new());
        for top in rows.clone().step_by(down) {
            row(top).clone_into(&mut peaks);
            for below in (top + 1..rows.end.min(top + down)).filter(|_| keeps_peaks) {
                peaks.iter_mut().zip(row(below)).for_each(|(peak, cell)| *peak = peak.max(*cell));
            }
            match across {
                1 => cells.extend_from_slice(&peaks),
                _ if keeps_peaks => {
                    cells.extend(peaks.chunks(across).map(|block| block.iter().copied().fold(f32::MIN, f32::max)))
                }
                _ => cells.extend(peaks.iter().step_by(across)),
            }
        }
        Self { columns: width, rows: height, cells }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shading {
    pub palette: [[u8; 3]; 256],
    pub range: picture::Range,
}

/// The part of a raster that is on the graphics card.
pub struct Tile {
    pub texture: TextureHandle,
    /// Columns and rows of the whole matrix.
    pub cells: [Range<usize>; 2],
    /// Cells to a texel, across and down. Each is a power of two.
    pooling: [usize; 2],
    shading: Shading,
}

impl Tile {
    /// A tile of the cells that are `seen`, with at most one texel to a pixel. It is `old` if that will do.
    pub fn covering(
        old: Option<Self>,
        context: &Context,
        raster: &Raster,
        seen: [Range<usize>; 2],
        pixels: Vec2,
        shading: Shading,
    ) -> Self {
        let whole = [raster.levels[0].columns, raster.levels[0].rows];
        let pooling = [0, 1].map(|axis| seen[axis].len().div_ceil((pixels[axis] as usize).max(1)).next_power_of_two());
        let covers = |tile: &Self| {
            (0..2).all(|axis| tile.cells[axis].start <= seen[axis].start && seen[axis].end <= tile.cells[axis].end)
        };
        if let Some(old) = old.filter(|old| (old.pooling, old.shading) == (pooling, shading) && covers(old)) {
            return old;
        }
        let cells = [0, 1].map(|axis| {
            let grain = 64 * pooling[axis];
            seen[axis].start / grain * grain..seen[axis].end.next_multiple_of(grain).min(whole[axis])
        });
        let level = (pooling[0].min(pooling[1]).ilog2() as usize).min(raster.levels.len() - 1);
        let part = cells.clone().map(|range| range.start >> level..range.end.div_ceil(1 << level));
        let part = raster.levels[level].pooled(part, pooling.map(|count| count >> level), raster.keeps_peaks);

        let mut shades = vec![0; part.cells.len()];
        shading.range.shade(&part.cells, &mut shades);
        let palette = shading.palette.map(|[red, green, blue]| Color32::from_rgb(red, green, blue));
        let image = ColorImage::new(
            [part.columns, part.rows],
            shades.into_iter().map(|shade| palette[usize::from(shade)]).collect(),
        );
        Self { texture: context.load_texture("probe", image, TextureOptions::NEAREST), cells, pooling, shading }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bright_cell_survives_in_every_copy() {
        let mut cells = vec![0.0; 301 * 777];
        cells[300 * 777 + 776] = 9.0;
        let raster = Raster::new(cells, 777, Quantity::Magnitude, [("", 0.0, 1.0); 2]);
        assert!(raster.levels.len() > 2 && raster.levels.iter().all(|level| level.cells.last() == Some(&9.0)));
    }
}
