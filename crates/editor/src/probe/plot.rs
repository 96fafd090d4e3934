//! Draws figures. Each frame costs about as much as the plot has pixels, however much data lies behind it.

use std::ops::Range;

use egui::{Ui, Vec2, vec2};
use egui_plot::{GridInput, GridMark, HoverPosition, Legend, Line, Plot, PlotImage, PlotPoint, PlotUi, Points};
use gedae_files::round_step;

use super::raster::{Raster, Shading, Tile};
use crate::canvas::wheel;
use crate::theme;

/// A plot that pans and zooms like the canvas. A double click fits it again.
pub fn plot<'a>(ui: &Ui, id: egui::Id) -> Plot<'a> {
    let marks = |least_gaps: f64| {
        move |input: GridInput| {
            let step = round_step(input.base_step_size * least_gaps);
            let steps = (input.bounds.0 / step).ceil() as i64..=(input.bounds.1 / step).floor() as i64;
            steps.take(200).map(|count| GridMark { value: count as f64 * step, step_size: step }).collect()
        }
    };
    let plot = Plot::new(id).allow_scroll(false).allow_zoom(false).y_axis_min_width(36.0);
    plot.grid_color(theme::colours(ui).border).x_grid_spacer(marks(10.0)).y_grid_spacer(marks(4.0))
}

/// `axes` is 1 for each axis that the wheel zooms.
pub fn follow_wheel(plot: &mut PlotUi, axes: Vec2) {
    plot.response().widget_info(|| egui::WidgetInfo::labeled(egui::Role::Canvas, true, "Plot"));
    let (pan, zoom) = if plot.response().hovered() { wheel(plot.response()) } else { return };
    if zoom != 1.0 {
        plot.zoom_bounds_around_hovered(Vec2::splat(1.0) + axes * (zoom - 1.0));
    }
    if pan != Vec2::ZERO {
        let [x, y] = plot.transform().dvalue_dpos();
        plot.translate_bounds(-pan * vec2(x as f32, y as f32) * axes);
    }
}

fn place(hover: &HoverPosition) -> PlotPoint {
    match *hover {
        HoverPosition::NearDataPoint { position, .. } | HoverPosition::Elsewhere { position } => position,
    }
}

fn number(value: f32) -> String {
    match value.abs() {
        size if size.fract() == 0.0 && size < 1e6 => value.to_string(),
        1e-3..1e6 => format!("{value:.4}"),
        _ => format!("{value:.4e}"),
    }
}

pub fn lines(ui: &mut Ui, id: egui::Id, series: &[(&'static str, Vec<f32>)], first: u64) {
    let (colours, pixels) = (theme::colours(ui), ui.available_width() as usize);
    let read_out = |hover: &HoverPosition| {
        let index = (place(hover).x.round() as u64).checked_sub(first)?;
        let values =
            series.iter().map(|(name, values)| Some(format!("\n{name} {}", number(*values.get(index as usize)?))));
        Some(format!("at {}{}", first + index, values.collect::<Option<String>>()?))
    };
    plot(ui, id).legend(Legend::default()).label_formatter(read_out).allow_drag([true, false]).show(ui, |plot| {
        let (bounds, is_whole) = (plot.plot_bounds(), plot.auto_bounds().x);
        plot.set_auto_bounds([is_whole, true]);
        follow_wheel(plot, vec2(1.0, 0.0));
        for ((name, values), colour) in series.iter().zip([colours.accent, theme::hue(1)]) {
            let index = |x: f64| ((x - first as f64).max(0.0) as usize).min(values.len());
            let seen = if is_whole { 0..values.len() } else { index(bounds.min()[0])..index(bounds.max()[0] + 2.0) };
            plot.line(Line::new(*name, envelope(values, seen, first, pixels)).color(colour).width(1.2));
        }
    });
}

/// The least and the greatest value in each pixel's share, so that no spike is lost.
fn envelope(values: &[f32], seen: Range<usize>, first: u64, pixels: usize) -> Vec<[f64; 2]> {
    let share = seen.len().div_ceil(pixels.max(1)).max(1);
    let mut points = Vec::new();
    for (start, chunk) in seen.clone().step_by(share).zip(values[seen].chunks(share)) {
        let finite = chunk.iter().filter(|value| value.is_finite());
        let (low, high) = finite.fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        let x = (first + start as u64) as f64;
        if low <= high {
            points.extend([[x, low.into()], [x, high.into()]]);
        }
    }
    points.dedup();
    points
}

pub fn constellation(ui: &mut Ui, id: egui::Id, points: &[[f64; 2]]) {
    let colour = theme::colours(ui).accent.gamma_multiply(if points.len() > 1000 { 0.45 } else { 1.0 });
    plot(ui, id).data_aspect(1.0).x_axis_label("I").y_axis_label("Q").show(ui, |plot| {
        follow_wheel(plot, Vec2::splat(1.0));
        plot.points(Points::new("", points.to_vec()).radius(1.5).color(colour));
    });
}

/// One axis of a raster in a plot. Rows run downwards, so the plot has their coordinates negated.
#[derive(Clone, Copy)]
struct Axis {
    name: &'static str,
    first: f64,
    step: f64,
    cells: usize,
    sign: f64,
}

impl Axis {
    fn new(raster: &Raster, axis: usize) -> Self {
        let ((name, first, step), whole) = (raster.axes[axis], &raster.levels[0]);
        Self { name, first, step, cells: [whole.columns, whole.rows][axis], sign: [1.0, -1.0][axis] }
    }

    /// Where in the plot a cell starts.
    fn edge(self, cell: usize) -> f64 {
        self.sign * (self.first + (cell as f64 - 0.5) * self.step)
    }

    /// The cell at a place in the plot, with its fraction. It may lie outside the raster.
    fn cell(self, place: f64) -> f64 {
        (self.sign * place - self.first) / self.step + 0.5
    }

    fn cell_within(self, place: f64) -> Option<usize> {
        Some(self.cell(place)).filter(|cell| (0.0..self.cells as f64).contains(cell)).map(|cell| cell as usize)
    }

    fn cells_between(self, ends: [f64; 2]) -> Range<usize> {
        let [a, b] = ends.map(|place| self.cell(place).clamp(0.0, self.cells as f64));
        a.min(b) as usize..a.max(b).ceil() as usize
    }

    fn label(self, mark: GridMark) -> String {
        let decimals = (-mark.step_size.log10()).ceil().max(0.0) as usize;
        self.cell_within(mark.value).map(|_| format!("{:.decimals$}", self.sign * mark.value + 0.0)).unwrap_or_default()
    }

    fn describe(self, cell: usize) -> String {
        format!("{} {}", self.name, egui_plot::format_number(self.first + cell as f64 * self.step, 4))
    }
}

pub fn raster(ui: &mut Ui, id: egui::Id, raster: &Raster, shading: Shading, square: bool, tile: &mut Option<Tile>) {
    let (axes @ [across, down], whole) = ([0, 1].map(|axis| Axis::new(raster, axis)), &raster.levels[0]);
    let read_out = |hover: &HoverPosition| {
        let (column, row) = (across.cell_within(place(hover).x)?, down.cell_within(place(hover).y)?);
        let value = number(whole.cells[row * whole.columns + column]);
        Some(format!("{}\n{}\n{value}", down.describe(row), across.describe(column)))
    };
    let (context, room) = (ui.ctx().clone(), ui.available_size());
    let plot = plot(ui, id.with(square)).show_grid(false).set_margin_fraction(Vec2::ZERO).label_formatter(read_out);
    let plot = plot
        .include_x(across.edge(0))
        .include_x(across.edge(across.cells))
        .x_axis_formatter(|mark, _| across.label(mark));
    let plot =
        plot.include_y(down.edge(0)).include_y(down.edge(down.cells)).y_axis_formatter(|mark, _| down.label(mark));
    let plot = plot.x_axis_label(across.name).y_axis_label(down.name);
    let plot = if square { plot.data_aspect((across.step / down.step) as f32) } else { plot };
    plot.show(ui, |plot| {
        follow_wheel(plot, Vec2::splat(1.0));
        let bounds = plot.plot_bounds();
        let seen = [0, 1].map(|axis| match plot.auto_bounds()[axis] {
            true => 0..axes[axis].cells,
            false => axes[axis].cells_between([bounds.min()[axis], bounds.max()[axis]]),
        });
        if seen.iter().any(Range::is_empty) {
            return;
        }
        // The cells may fill only part of the plot, and texels that are smaller than pixels would be skipped.
        let points = |axis: usize| {
            (seen[axis].len() as f64 * axes[axis].step / plot.transform().dvalue_dpos()[axis]).abs() as f32
        };
        let pixels = vec2(points(0), points(1)).min(room) * context.pixels_per_point();
        if tile.is_none() {
            // The plot's scale is that of the frame before, so the first tile is a guess.
            context.request_repaint();
        }
        let shown = Tile::covering(tile.take(), &context, raster, seen, pixels, shading);
        let [x, y] =
            [0, 1].map(|axis| [shown.cells[axis].start, shown.cells[axis].end].map(|cell| axes[axis].edge(cell)));
        let (centre, size) = (PlotPoint::new(x[0].midpoint(x[1]), y[0].midpoint(y[1])), [x[1] - x[0], y[0] - y[1]]);
        plot.image(PlotImage::new("", shown.texture.id(), centre, size.map(|side| side as f32)).allow_hover(false));
        *tile = Some(shown);
    });
}
