//! Events on rows, against time. A frame looks at one event for each pixel at most.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use egui::epaint::Mesh;
use egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Response, Role, Sense, StrokeKind, Ui, WidgetInfo, pos2, vec2,
};
use gedae_engine::text;
use gedae_engine::trace::{Event, Kind, Rows, Step, Trace, Track};
use gedae_files::round_step;

use crate::canvas::wheel;
use crate::theme::{self, Colours};

const RULER_HEIGHT: f32 = 20.0;
const ROW_HEIGHTS: egui::Rangef = egui::Rangef { min: 16.0, max: 56.0 };
/// The narrowest view, in nanoseconds.
const SHORTEST: f64 = 50.0;

pub const KINDS: [&str; 4] = ["get", "fire", "put", "wait"];

/// An event has its stage's colour, as on the canvas: lighter for a get, and darker for a put.
pub fn shade(kind: &str, stage: Color32, colours: &Colours) -> Color32 {
    match kind {
        "get" => stage.lerp_to_gamma(Color32::WHITE, 0.5),
        "fire" => stage,
        "put" => stage.lerp_to_gamma(Color32::BLACK, 0.4),
        _ => colours.control,
    }
}

#[derive(Clone, PartialEq)]
pub struct Filter {
    pub rows: Rows,
    /// In the order of [`KINDS`].
    pub kinds: [bool; 4],
    /// Part of the name of a box or a stage.
    pub name: String,
}

/// The events of one SPE or one step, by their start.
pub struct Row {
    label: String,
    trace: Arc<Trace>,
    pub events: Vec<Event>,
    /// The latest end so far. Events may overlap, but this never falls, so it can be searched.
    reach: Vec<u64>,
}

impl Row {
    /// `prefix` goes before each label.
    pub fn all(trace: &Arc<Trace>, filter: &Filter, prefix: &str) -> Vec<Self> {
        let needle = filter.name.trim().to_lowercase();
        let is_shown = |step: &Step| {
            let mut names = step.boxes.iter().chain([&trace.stages[step.stage]]);
            KINDS.iter().zip(filter.kinds).any(|(&kind, is_on)| is_on && kind == step.kind.name())
                && names.any(|name| name.to_lowercase().contains(&needle))
        };
        let shown: Vec<bool> = trace.steps.iter().map(is_shown).collect();
        let row = |(track, events): (Track, Vec<Event>)| {
            let mut reach: Vec<u64> = events.iter().map(|event| event.end_ns).collect();
            (1..reach.len()).for_each(|index| reach[index] = reach[index].max(reach[index - 1]));
            Self { label: format!("{prefix}{}", trace.label(track)), trace: trace.clone(), events, reach }
        };
        trace.tracks(filter.rows, |event| shown[event.step as usize]).into_iter().map(row).collect()
    }

    /// The first event that is not over by `time`, and its place in the row.
    fn first_after(&self, time: f64, from: usize) -> Option<(usize, &Event)> {
        let (is_over, rest) = (|&end: &u64| end <= time as u64, &self.reach[from..]);
        // The next pixel's event is near, and a search of the whole row would miss the cache at most steps.
        let mut near = 1;
        while rest.get(near).is_some_and(is_over) {
            near *= 2;
        }
        let place = from + near / 2 + rest[near / 2..near.min(rest.len())].partition_point(is_over);
        Some((place, self.events.get(place)?))
    }
}

#[derive(Default)]
pub struct Timeline {
    /// In nanoseconds. `None` shows everything.
    window: Option<Range<f64>>,
    /// How far the rows have been dragged up.
    scrolled: f32,
    selected: Option<Event>,
}

/// Maps time to the screen.
#[derive(Clone, Copy)]
struct Scale {
    area: Rect,
    start: f64,
    ns_per_point: f64,
}

impl Scale {
    fn x(self, ns: u64) -> f32 {
        self.area.x_range().expand(2.0).clamp(self.area.left() + ((ns as f64 - self.start) / self.ns_per_point) as f32)
    }

    fn time(self, x: f32) -> f64 {
        self.start + f64::from(x - self.area.left()) * self.ns_per_point
    }
}

impl Timeline {
    /// Gives the boxes of an event that was clicked.
    pub fn show(&mut self, ui: &mut Ui, rows: &[Row]) -> Option<Vec<String>> {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Events"));
        let longest = rows.iter().map(|row| row.label.chars().count()).max().unwrap_or(0);
        let label_width = (20.0 + 6.0 * longest as f32).min(rect.width() / 4.0);
        let area = Rect::from_min_max(rect.min + vec2(label_width, RULER_HEIGHT), rect.max);
        let height = ROW_HEIGHTS.clamp((area.height() / rows.len().max(1) as f32).floor());
        let end = rows.iter().filter_map(|row| row.reach.last()).max().map_or(0.0, |&end| end as f64).max(SHORTEST);
        let scale = self.navigate(&response, area, end, height * rows.len() as f32);
        let (painter, colours) = (ui.painter_at(area), theme::colours(ui));
        painter.rect_filled(area, 0.0, colours.canvas);
        ruler(&ui.painter_at(rect.with_min_x(area.left())), scale, colours);

        let mut hovered = None;
        let labels = ui.painter_at(Rect::from_x_y_ranges(rect.left()..=area.left() - 8.0, area.y_range()));
        for (index, row) in rows.iter().enumerate() {
            let top = area.top() + index as f32 * height - self.scrolled;
            let band = Rect::from_x_y_ranges(area.x_range(), top + 2.0..=top + height - 2.0);
            if !band.intersects(area) {
                continue;
            }
            labels.text(
                pos2(rect.left(), band.center().y),
                Align2::LEFT_CENTER,
                &row.label,
                FontId::proportional(12.0),
                colours.text,
            );
            self.paint_row(&painter, row, band, scale, colours);
            if let Some(pointer) = response.hover_pos().filter(|&pointer| band.contains(pointer)) {
                let found = row
                    .first_after(scale.time(pointer.x), 0)
                    .filter(|(_, event)| scale.x(event.start_ns) <= pointer.x + 2.0);
                hovered = found.map(|(_, event)| (&*row.trace, *event));
            }
        }
        let hidden = height * rows.len() as f32 - area.height();
        if hidden > 0.0 {
            let share = area.height() / (area.height() + hidden);
            let thumb = Rect::from_min_size(
                pos2(area.right() - 5.0, area.top() + self.scrolled * share),
                vec2(4.0, area.height() * share),
            );
            painter.rect_filled(thumb, 2.0, colours.weak);
        }
        let (trace, event) = hovered?;
        if !response.dragged() {
            response.clone().on_hover_ui_at_pointer(|ui| details(ui, trace, &event));
        }
        response.clicked().then(|| {
            self.selected = Some(event);
            trace.step(&event).boxes.clone()
        })
    }

    fn navigate(&mut self, response: &Response, area: Rect, end: f64, rows_height: f32) -> Scale {
        let scale_of = |window: &Range<f64>| Scale {
            area,
            start: window.start,
            ns_per_point: (window.end - window.start) / f64::from(area.width().max(1.0)),
        };
        self.window.take_if(|_| response.double_clicked());
        let window = self.window.clone().unwrap_or(0.0..end);
        let (mut pan, mut zoom) = if response.hovered() { wheel(response) } else { (vec2(0.0, 0.0), 1.0) };
        pan += response.drag_delta();
        let pointer = response.hover_pos().unwrap_or(area.center());
        // Over the labels, the wheel moves the rows.
        if pointer.x < area.left() {
            pan.y += std::mem::replace(&mut zoom, 1.0).ln() * 300.0;
        }
        self.scrolled = (self.scrolled - pan.y).min(rows_height - area.height()).max(0.0);

        let (scale, old) = (scale_of(&window), window.end - window.start);
        let length = (old / f64::from(zoom)).clamp(SHORTEST, end);
        let anchor = scale.time(pointer.x);
        let start = (anchor - (anchor - window.start) * length / old - f64::from(pan.x) * scale.ns_per_point)
            .clamp(0.0, end - length);
        self.window = (length < end).then_some(start..start + length);
        scale_of(&(start..start + length))
    }

    fn paint_row(&self, painter: &Painter, row: &Row, band: Rect, scale: Scale, colours: &Colours) {
        let (mut mesh, mut wide, mut selected) = (Mesh::default(), Vec::new(), None);
        let (mut x, mut from) = (band.left(), 0);
        while let Some((place, event)) = row.first_after(scale.time(x), from).filter(|_| x < band.right()) {
            let (step, left) = (row.trace.step(event), scale.x(event.start_ns).max(x));
            (x, from) = (scale.x(event.end_ns).max(left + 1.0), place + 1);
            let rect = Rect::from_x_y_ranges(left..=if x - left > 4.0 { x - 1.0 } else { x }, band.y_range());
            mesh.add_colored_rect(rect, shade(step.kind.name(), theme::hue(step.stage), colours));
            wide.extend((rect.width() > 36.0).then_some((rect, event.step)));
            selected = selected.or((self.selected == Some(*event)).then_some(rect));
        }
        painter.add(mesh);
        let mut names = HashMap::new();
        for (rect, index) in wide {
            let step = &row.trace.steps[index as usize];
            let ink = match step.kind {
                Kind::Wait(_) => colours.weak,
                Kind::Put => Color32::WHITE,
                Kind::Get | Kind::Fire => Color32::BLACK,
            };
            let name = names.entry(index).or_insert_with(|| match step.kind {
                Kind::Fire => step.label(),
                _ => step.title(),
            });
            let at = rect.left_center() + vec2(4.0, 0.0);
            painter.with_clip_rect(rect.shrink(1.0)).text(
                at,
                Align2::LEFT_CENTER,
                name,
                FontId::proportional(11.5),
                ink,
            );
        }
        selected.map(|rect| painter.rect_stroke(rect, 0.0, (2.0, colours.text), StrokeKind::Outside));
    }
}

fn ruler(painter: &Painter, scale: Scale, colours: &Colours) {
    let step = round_step(scale.ns_per_point * 110.0);
    let end = scale.time(scale.area.right());
    let (unit, name) =
        [(1e9, "s"), (1e6, "ms"), (1e3, "µs")].into_iter().find(|&(unit, _)| end >= unit).unwrap_or((1.0, "ns"));
    let decimals = (unit / step).log10().ceil().max(0.0) as usize;
    for tick in (scale.start / step).ceil() as u64..=(end / step) as u64 {
        let (time, top) = (tick as f64 * step, scale.area.top() - RULER_HEIGHT);
        let x = scale.x(time as u64);
        painter.vline(x, top + 4.0..=scale.area.bottom(), (1.0, colours.control));
        let label = format!("{:.decimals$} {name}", time / unit);
        painter.text(Pos2::new(x + 4.0, top + 3.0), Align2::LEFT_TOP, label, FontId::proportional(11.5), colours.weak);
    }
}

fn details(ui: &mut Ui, trace: &Trace, event: &Event) {
    let (step, ns) = (trace.step(event), (event.end_ns - event.start_ns) as f64);
    ui.label(step.title());
    ui.weak(format!("stage {}, strip {}, SPE {}", trace.stages[step.stage], event.strip, event.spe));
    let rate = match step.kind {
        Kind::Fire if step.flops > 0.0 => format!(", {} GFLOPS", text::rounded(step.flops / ns.max(1.0))),
        Kind::Get | Kind::Put => {
            format!(", {} at {} GB/s", text::bytes(event.bytes), text::rounded(event.bytes as f64 / ns.max(1.0)))
        }
        _ => String::new(),
    };
    ui.label(format!("{} from {}{rate}", text::seconds(ns * 1e-9), text::seconds(event.start_ns as f64 * 1e-9)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_agrees_with_a_scan() {
        let event = |index: u64| Event {
            spe: 0,
            step: 0,
            strip: index,
            start_ns: 10 * index,
            end_ns: 10 * index + 7,
            bytes: 0,
        };
        let events: Vec<Event> = (0..37).map(event).collect();
        let reach = events.iter().map(|event| event.end_ns).collect();
        let row = Row { label: String::new(), trace: Arc::default(), events, reach };
        for (time, from) in (0..400).flat_map(|time| [0, 1, 20, 36, 37].map(|from| (time, from))) {
            let expected = (from..37).find(|&place| row.events[place].end_ns > time);
            assert_eq!(row.first_after(time as f64, from).map(|(place, _)| place), expected);
        }
    }
}
