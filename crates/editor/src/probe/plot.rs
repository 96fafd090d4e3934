//! Draws figures. Each frame costs about as much as the plot has pixels, however much data lies behind it.

use std::ops::Range;

use egui::{TextureHandle, Ui, Vec2, vec2};
use egui_plot::{HoverPosition, Legend, Line, Plot, PlotImage, PlotPoint, PlotUi, Points};
use gedae_engine::text;

use super::raster::{Raster, Shading, Tile};
use crate::canvas::wheel;
use crate::theme;

/// A plot that pans and zooms like the canvas. A double click fits it again.
pub fn plot<'a>(ui: &Ui, id: egui::Id) -> Plot<'a> {
    Plot::new(id).allow_scroll(false).allow_zoom(false).y_axis_min_width(36.0).grid_color(theme::colours(ui).border)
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
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) { format!("{value:.4}") } else { format!("{value:.4e}") }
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
        follow_wheel(plot, vec2(1.0, 0.0));
        let (bounds, is_whole) = (plot.plot_bounds(), plot.auto_bounds().x);
        plot.set_auto_bounds([is_whole, true]);
        for ((name, values), colour) in series.iter().zip([colours.accent, colours.warning]) {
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

/// A plot whose unit is a cell. Rows run downwards, so they have negative coordinates.
fn cell_plot<'a>(ui: &Ui, id: egui::Id, [columns, rows]: [usize; 2], square: bool) -> Plot<'a> {
    let plot = plot(ui, id.with(square)).show_grid(false).set_margin_fraction(Vec2::ZERO);
    let plot = plot.include_x(-0.5).include_x(columns as f64 - 0.5).include_y(0.5).include_y(0.5 - rows as f64);
    if square { plot.data_aspect(1.0) } else { plot }
}

fn cell_under(hover: &HoverPosition, [columns, rows]: [usize; 2]) -> Option<[usize; 2]> {
    let (column, row) = (place(hover).x.round(), (-place(hover).y).round());
    ((0.0..columns as f64).contains(&column) && (0.0..rows as f64).contains(&row))
        .then_some([column as usize, row as usize])
}

fn add_cells(plot: &mut PlotUi, texture: &TextureHandle, [columns, rows]: [Range<usize>; 2]) {
    let middle = |range: &Range<usize>| (range.start + range.end) as f64 / 2.0 - 0.5;
    let (centre, size) =
        (PlotPoint::new(middle(&columns), -middle(&rows)), vec2(columns.len() as f32, rows.len() as f32));
    plot.image(PlotImage::new("", texture.id(), centre, size).allow_hover(false));
}

fn coordinate(value: f64) -> String {
    match value + 0.0 {
        value if value.abs() >= 1e7 => text::metric(value),
        value => egui_plot::format_number(value, 4),
    }
}

pub fn raster(ui: &mut Ui, id: egui::Id, raster: &Raster, shading: Shading, square: bool, tile: &mut Option<Tile>) {
    let whole = &raster.levels[0];
    let size = [whole.columns, whole.rows];
    let along = |axis: usize, index: f64| coordinate(raster.axes[axis].1 + index * raster.axes[axis].2);
    let read_out = |hover: &HoverPosition| {
        let [column, row] = cell_under(hover, size)?;
        let place = |axis: usize, index: usize| format!("{} {}", raster.axes[axis].0, along(axis, index as f64));
        Some(format!("{}\n{}\n{}", place(1, row), place(0, column), number(whole.cells[row * whole.columns + column])))
    };
    let (context, pixels) = (ui.ctx().clone(), ui.available_size() * ui.pixels_per_point());
    let plot = cell_plot(ui, id, size, square).label_formatter(read_out);
    let label = |axis: usize, index: f64| {
        if (0.0..size[axis] as f64).contains(&index) { along(axis, index) } else { String::new() }
    };
    let plot = plot.x_axis_formatter(|mark, _| label(0, mark.value)).y_axis_formatter(|mark, _| label(1, -mark.value));
    plot.show(ui, |plot| {
        follow_wheel(plot, Vec2::splat(1.0));
        let bounds = plot.plot_bounds();
        let seen = [(bounds.min()[0], bounds.max()[0]), (-bounds.max()[1], -bounds.min()[1])];
        let seen = [0, 1].map(|axis| match plot.auto_bounds()[axis] {
            true => 0..size[axis],
            false => {
                (seen[axis].0.max(0.0) as usize).min(size[axis])
                    ..((seen[axis].1 + 2.0).max(0.0) as usize).min(size[axis])
            }
        });
        if seen.iter().any(Range::is_empty) {
            return;
        }
        let shown = Tile::covering(tile.take(), &context, raster, seen, pixels, shading);
        add_cells(plot, &shown.texture, shown.cells.clone());
        *tile = Some(shown);
    });
}
