//! One probe: its controls, and its figure, which is remade whenever the data or the controls change.

use std::sync::Arc;

use egui::{Button, Color32, ComboBox, DragValue, Id, Sense, Ui, vec2};
use gedae_engine::text;
use gedae_files::picture::{self, ColourMap};

use super::capture::{Capture, Extent};
use super::figure::{Figure, Quantity, Settings, Style};
use super::plot;
use super::raster::{Shading, Tile};
use crate::job::Job;
use crate::theme;

#[derive(Default)]
pub struct Viewer {
    capture: Arc<Capture>,
    /// With the shape of token that they were chosen for.
    settings: Option<(Settings, Vec<usize>)>,
    colours: Option<ColourMap>,
    /// `None` fits the colours to the data.
    range: Option<picture::Range>,
    square: bool,
    /// What the latest figure, made or in the making, is of.
    ordered: Option<(Settings, Extent)>,
    job: Option<Job<(Settings, Figure)>>,
    figure: Option<(Settings, Figure)>,
    tile: Option<Tile>,
}

impl Viewer {
    /// Gives a new capture to fill. A run that was abandoned may still be writing to the old one.
    pub fn restart(&mut self) -> Arc<Capture> {
        (self.capture, self.ordered, self.job, self.figure) = Default::default();
        self.capture.clone()
    }

    pub fn is_working(&self) -> bool {
        self.job.is_some()
    }

    pub fn show(&mut self, ui: &mut Ui, id: Id, is_stale: bool, is_running: bool) {
        let extent = self.capture.extent();
        if extent.tokens() == 0 {
            let usual = if is_running {
                "Waiting for the first token…"
            } else {
                "No token passed along this wire in the last run."
            };
            ui.weak(self.capture.refusal().as_deref().unwrap_or(usual));
            return;
        }
        let chosen = self.settings.take().filter(|(_, shape)| *shape == extent.shape);
        let mut settings = chosen.map_or_else(|| Settings::suiting(&extent), |(settings, _)| settings);
        ui.horizontal_wrapped(|ui| {
            let before = (settings.style, settings.quantity);
            choose_figure(ui, &mut settings, &extent);
            self.range.take_if(|_| before != (settings.style, settings.quantity));
            choose_token(ui, &mut settings, &extent);
            self.choose_colours(ui);
            theme::stale_tag(ui, is_stale);
        });
        self.settings = Some((settings, extent.shape.clone()));
        let id = id.with(&extent.shape);
        self.refresh(ui.ctx(), settings, extent, is_running);

        let Some((settings, figure)) = &self.figure else { return };
        let id = id.with((settings.style as u8, settings.span));
        match figure {
            Figure::Lines(series, first) => plot::lines(ui, id, series, *first),
            Figure::Points(points) => plot::constellation(ui, id, points),
            Figure::Raster(raster) => {
                let shading =
                    Shading { palette: self.colour_map().palette(), range: self.range.unwrap_or(raster.fitted) };
                plot::raster(ui, id, raster, shading, self.square, &mut self.tile);
            }
        }
    }

    fn refresh(&mut self, context: &egui::Context, settings: Settings, extent: Extent, is_running: bool) {
        if let Some(made) = self.job.as_ref().and_then(Job::finish) {
            (self.figure, self.job, self.tile) = (made.ok(), None, None);
            // During a run the next figure waits for the progress display's next frame, or the two would chase each other.
            if is_running {
                return;
            }
        }
        let wanted = Some((settings, extent));
        if self.job.is_none() && self.ordered != wanted {
            let capture = self.capture.clone();
            (self.job, self.ordered) =
                (Some(Job::start(context, move || (settings, Figure::new(&capture, settings)))), wanted);
        }
    }

    fn colour_map(&self) -> ColourMap {
        self.colours.unwrap_or(ColourMap::Viridis)
    }

    fn choose_colours(&mut self, ui: &mut Ui) {
        let Some((_, Figure::Raster(raster))) = &self.figure else { return };
        let mut range = self.range.unwrap_or(raster.fitted);
        ui.separator();
        let list =
            ComboBox::from_id_salt("colours").width(70.0).selected_text(self.colour_map().name()).show_ui(ui, |ui| {
                ColourMap::ALL
                    .into_iter()
                    .for_each(|map| _ = ui.selectable_value(&mut self.colours, Some(map), map.name()));
            });
        list.response.accessible_name("Colour map");
        let step = f64::from(range.high - range.low).abs().max(1e-30) / 200.0;
        let end = |ui: &mut Ui, value: &mut f32, name| {
            let field = DragValue::new(value).speed(step).custom_formatter(|value, _| text::rounded(value));
            ui.add(field).accessible_name(name).changed()
        };
        let low_changed = end(ui, &mut range.low, "Lowest level");
        let (bar, _) = ui.allocate_exact_size(vec2(64.0, 12.0), Sense::hover());
        for (x, &[red, green, blue]) in self.colour_map().palette().iter().step_by(4).enumerate() {
            let stripe = egui::Rect::from_min_size(bar.min + vec2(x as f32, 0.0), vec2(1.0, bar.height()));
            ui.painter().rect_filled(stripe, 0.0, Color32::from_rgb(red, green, blue));
        }
        if end(ui, &mut range.high, "Highest level") || low_changed {
            self.range = Some(range);
        }
        if ui
            .add_enabled(self.range.is_some(), Button::new("Fit"))
            .on_hover_text("Fit the colours to the data")
            .clicked()
        {
            self.range = None;
        }
        ui.checkbox(&mut self.square, "Square cells");
    }
}

fn choose_figure(ui: &mut Ui, settings: &mut Settings, extent: &Extent) {
    let styles = [
        (Style::Line, "Line", true),
        (Style::Constellation, "Constellation", extent.complex),
        (Style::Waterfall, "Waterfall", extent.shape.len() < 2),
        (Style::Image, "Image", extent.shape.len() >= 2),
    ];
    for (style, label, _) in styles.into_iter().filter(|(.., suits)| *suits) {
        if ui.selectable_value(&mut settings.style, style, label).changed() {
            settings.part = 0;
            if style == Style::Waterfall && (extent.complex || extent.shape.is_empty()) {
                settings.quantity = Quantity::Decibels;
            }
        }
    }
    if settings.style == Style::Constellation {
        return;
    }
    let is_line = settings.style == Style::Line;
    let name = |quantity: Quantity| {
        if quantity == Quantity::Parts && extent.complex && !is_line {
            "real part"
        } else {
            quantity.name(extent.complex)
        }
    };
    let list =
        ComboBox::from_id_salt("quantity").width(84.0).selected_text(name(settings.quantity)).show_ui(ui, |ui| {
            for quantity in [Quantity::Parts, Quantity::Magnitude, Quantity::Decibels, Quantity::Phase] {
                ui.selectable_value(&mut settings.quantity, quantity, name(quantity));
            }
        });
    list.response.accessible_name("Quantity");
}

fn choose_token(ui: &mut Ui, settings: &mut Settings, extent: &Extent) {
    let (first, last) = (extent.ticks.start, extent.ticks.end - 1);
    ui.separator();
    let Some(axes) = settings.axes_shown(extent) else {
        if settings.style == Style::Line {
            let name = |span: usize| if span == usize::MAX { "all".into() } else { format!("last {span}") };
            let list =
                ComboBox::from_id_salt("span").width(84.0).selected_text(name(settings.span)).show_ui(ui, |ui| {
                    for span in [100, 1000, 10_000, 100_000, usize::MAX] {
                        ui.selectable_value(&mut settings.span, span, name(span));
                    }
                });
            list.response.accessible_name("Tokens shown");
        }
        ui.weak(format!("holding tokens {first} to {last}"));
        return;
    };
    let mut tick = settings.tick.unwrap_or(last).clamp(first, last);
    if stepper(ui, "token", &mut tick, first..=last) {
        settings.tick = Some(tick).filter(|&tick| tick < last);
    }
    let parts: usize = extent.shape.iter().rev().skip(axes).product();
    let mut part = settings.part as u64;
    if parts > 1 && stepper(ui, if axes == 1 { "row" } else { "page" }, &mut part, 0..=parts as u64 - 1) {
        settings.part = part as usize;
    }
}

/// A number between buttons that step it. Gives whether it changed.
fn stepper(ui: &mut Ui, name: &str, value: &mut u64, range: std::ops::RangeInclusive<u64>) -> bool {
    let (before, spacing) = (*value, std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 2.0));
    let step = |ui: &mut Ui, arrow, way, is_possible| {
        ui.add_enabled(is_possible, Button::new(arrow)).accessible_name(format!("{way} {name}")).clicked()
    };
    *value -= u64::from(step(ui, "‹", "Previous", before > *range.start()));
    let field = ui.add(DragValue::new(value).range(range.clone()).prefix(format!("{name} ")).speed(0.2));
    field.accessible_name(name).on_hover_text(format!("The probe holds {} to {}", range.start(), range.end()));
    ui.spacing_mut().item_spacing.x = spacing;
    *value += u64::from(step(ui, "›", "Next", *value < *range.end()));
    *value != before
}
