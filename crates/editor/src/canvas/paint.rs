//! Draws a diagram. Text is laid out at its size on screen, so it is sharp at any zoom.

use std::collections::{HashMap, HashSet};

use egui::emath::TSTransform;
use egui::epaint::{CubicBezierShape, Mesh};
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Color32, CornerRadius, FontId, Painter, Pos2, Rect, Role, Sense, Shape, Stroke, StrokeKind, Ui, Vec2,
    WidgetInfo, pos2, vec2,
};
use gedae_document::Severity;

use super::View;
use super::hit::Hit;
use crate::diagram::{Diagram, GRID, HEAD, Jack, Node, ROW, STUB, WIDTH, Wire};
use crate::selection::Selection;
use crate::theme::{self, Colours};

/// Below this zoom a box shows its name alone, and below the next not even that.
const DETAIL_ZOOM: f32 = 0.55;
const NAME_ZOOM: f32 = 0.25;
const PADDING: f32 = 10.0;

/// What the engine says about a diagram, by node and by jack.
#[derive(Default)]
pub struct Marks {
    pub outputs: HashMap<Jack, WireMark>,
    pub problems: HashMap<usize, (Severity, String)>,
    /// Each box's stage. If there are any, they give the colours, in place of the families.
    pub stages: HashMap<usize, usize>,
    /// The wires whose data passes through system memory.
    pub through_memory: HashSet<usize>,
    pub probed: HashSet<Jack>,
    /// The picture that a sink wrote in the last run.
    pub pictures: HashMap<usize, egui::TextureId>,
}

pub struct WireMark {
    pub complex: bool,
    pub constant: bool,
    /// Such as `512×2048`.
    pub shape: String,
    pub description: String,
}

/// What a gesture adds to the picture, in canvas units.
#[derive(Clone, Copy)]
pub enum Overlay {
    None,
    Band(Rect),
    Wire { ends: [Pos2; 2], hidden: Option<usize> },
    Ghost(Pos2, &'static str),
}

struct Brush<'a> {
    ui: &'a Ui,
    painter: Painter,
    colours: &'a Colours,
    to_screen: TSTransform,
    zoom: f32,
    marks: &'a Marks,
    hovered: Hit,
}

pub fn paint(
    ui: &Ui,
    view: View,
    diagram: &Diagram,
    selection: &Selection,
    marks: &Marks,
    hovered: Hit,
    overlay: Overlay,
) {
    let (painter, colours) = (ui.painter_at(view.screen), theme::colours(ui));
    let brush = Brush { ui, painter, colours, to_screen: view.to_screen(), zoom: view.zoom, marks, hovered };
    brush.background(view, diagram.nodes.is_empty());

    let visible = view.visible().expand(STUB);
    let hidden = if let Overlay::Wire { hidden, .. } = overlay { hidden } else { None };
    let is_lit = |index: usize, wire: &Wire| {
        selection.wire == Some(index)
            || hovered == Hit::Wire(index)
            || [wire.from, wire.to].iter().any(|end| hovered == Hit::Node(end.node))
    };
    let wires = diagram.wires.iter().enumerate();
    let wires =
        wires.filter(|&(index, wire)| hidden != Some(index) && Rect::from_points(&wire.path).intersects(visible));
    let (lit, plain): (Vec<_>, Vec<_>) = wires.partition(|&(index, wire)| is_lit(index, wire));
    plain.into_iter().for_each(|(index, wire)| brush.wire(index, wire, false));
    lit.into_iter().for_each(|(index, wire)| brush.wire(index, wire, true));

    let feeds: HashMap<Jack, Jack> = diagram.wires.iter().map(|wire| (wire.to, wire.from)).collect();
    for (index, node) in diagram.nodes.iter().enumerate().filter(|(_, node)| node.rect.intersects(visible)) {
        brush.node(index, node, selection.boxes.contains(&node.name));
        if view.zoom >= NAME_ZOOM {
            brush.jacks(index, node, &feeds);
        }
    }
    brush.overlay(overlay);
}

impl Brush<'_> {
    fn background(&self, view: View, is_empty: bool) {
        self.painter.rect_filled(view.screen, 0.0, self.colours.canvas);
        let step = 4.0 * GRID * (0.75 / self.zoom).log2().ceil().max(0.0).exp2();
        let (first, last) = ((view.visible().min / step).ceil(), (view.visible().max / step).floor());
        let mut dots = Mesh::default();
        for row in first.y as i32..=last.y as i32 {
            for column in first.x as i32..=last.x as i32 {
                let centre = (self.to_screen * (pos2(column as f32, row as f32) * step)).round();
                dots.add_colored_rect(Rect::from_center_size(centre, Vec2::splat(2.0)), self.colours.grid);
            }
        }
        self.painter.add(dots);
        if is_empty {
            let hint = "Drag a box from the palette, drop a data file here, or just start typing";
            self.painter.text(
                view.screen.center(),
                Align2::CENTER_CENTER,
                hint,
                FontId::proportional(14.0),
                self.colours.weak,
            );
        }
    }

    /// One line of text, cut to `width`. Sizes step by half a pixel, so zooming does not fill the font atlas.
    fn text(&self, at: Pos2, align: Align2, text: &str, size: f32, width: f32, colour: Color32) {
        let font = FontId::proportional((size * self.zoom * 2.0).round() / 2.0);
        let mut job = LayoutJob::simple_singleline(text.into(), font, colour);
        job.wrap = TextWrapping::truncate_at_width(width * self.zoom);
        let galley = self.painter.layout_job(job);
        self.painter.galley(align.anchor_size(self.to_screen * at, galley.size()).min, galley, colour);
    }

    /// Gives screen readers and tests a name for a part of the picture.
    fn name(&self, area: Rect, label: impl Fn() -> String) {
        let response = self.ui.interact(area, self.ui.scope_id().with(label()), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, label()));
    }

    fn stream_colour(&self, output: Jack) -> Color32 {
        match self.marks.outputs.get(&output) {
            Some(mark) if mark.complex => self.colours.complex,
            Some(_) => self.colours.real,
            None => self.colours.weak,
        }
    }

    fn wire(&self, index: usize, wire: &Wire, is_lit: bool) {
        let colour = self.stream_colour(wire.from);
        let width = (1.5 * self.zoom).max(1.0);
        let stroke = match is_lit {
            true => Stroke::new(width + 1.0, colour.lerp_to_gamma(self.colours.text, 0.35)),
            false => Stroke::new(width, colour.lerp_to_gamma(self.colours.canvas, 0.25)),
        };
        let corners: Vec<Pos2> = wire.path.iter().map(|&corner| self.to_screen * corner).collect();
        let points = if self.zoom < NAME_ZOOM { corners } else { rounded(&corners, GRID * self.zoom) };
        let is_constant = self.marks.outputs.get(&wire.from).is_some_and(|mark| mark.constant);
        if is_constant && self.zoom >= DETAIL_ZOOM && Rect::from_points(&points).size().max_elem() < 8000.0 {
            self.painter.extend(Shape::dashed_line(&points, stroke, 5.0 * self.zoom, 3.0 * self.zoom));
        } else {
            self.painter.line(points, stroke);
        }
        if let Some(&end) = wire.path.last().filter(|_| self.marks.through_memory.contains(&index)) {
            let chip = self.to_screen * Rect::from_center_size(end - vec2(13.0, 0.0), vec2(8.0, 16.0));
            self.painter.rect(
                chip,
                2.0 * self.zoom,
                self.colours.warning,
                (1.0, self.colours.canvas),
                StrokeKind::Outside,
            );
        }
    }

    fn node(&self, index: usize, node: &Node, is_selected: bool) {
        let colours = self.colours;
        let hue = match self.marks.stages.is_empty() {
            true => node.family.map(theme::family_hue),
            false => self.marks.stages.get(&index).map(|&stage| theme::hue(stage)),
        };
        let strength = if self.zoom < DETAIL_ZOOM || !self.marks.stages.is_empty() { 0.42 } else { 0.24 };
        let tint = colours.card.lerp_to_gamma(hue.unwrap_or(colours.card), strength);
        let problem = self.marks.problems.get(&index).map(|(severity, _)| match severity {
            Severity::Error => colours.error,
            Severity::Warning => colours.warning,
        });
        let outline = match (is_selected, problem) {
            (true, _) => Stroke::new(2.0, colours.accent),
            (false, Some(colour)) => Stroke::new(1.5, colour),
            (false, None) if self.hovered == Hit::Node(index) => Stroke::new(1.0, colours.weak),
            (false, None) => Stroke::new(1.0, colours.border.lerp_to_gamma(hue.unwrap_or(colours.border), 0.3)),
        };
        let (rect, radius) = (self.to_screen * node.rect, (6.0 * self.zoom) as u8);
        let is_plain = self.zoom < DETAIL_ZOOM || node.rect.height() == HEAD;
        self.painter.rect(rect, radius, if is_plain { tint } else { colours.card }, outline, StrokeKind::Outside);
        if self.zoom < NAME_ZOOM {
            return;
        }
        if let Some(&picture) = self.marks.pictures.get(&index) {
            let frame = self.to_screen
                * Rect::from_min_size(node.rect.right_top() + vec2(GRID / 2.0, 0.0), Vec2::splat(HEAD + ROW + 4.0));
            self.painter.image(picture, frame, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
        }
        let head = node.rect.with_max_y(node.rect.top() + HEAD);
        self.name(self.to_screen * head, || format!("box {}", node.name));
        if self.zoom < DETAIL_ZOOM {
            let size = (11.0 / self.zoom).min(28.0);
            return self.text(node.rect.center(), Align2::CENTER_CENTER, &node.name, size, WIDTH - GRID, colours.text);
        }
        if !is_plain {
            self.painter.rect_filled(
                self.to_screen * head,
                CornerRadius { sw: 0, se: 0, ..CornerRadius::same(radius) },
                tint,
            );
        }
        let line = |y: f32, text: &str, size, colour| {
            self.text(node.rect.min + vec2(PADDING, y), Align2::LEFT_CENTER, text, size, WIDTH - 1.6 * PADDING, colour);
        };
        if node.name == node.kind {
            line(HEAD / 2.0, &node.name, 14.0, colours.text);
        } else {
            line(13.0, &node.name, 14.0, colours.text);
            line(29.0, &node.kind, 11.5, colours.weak.lerp_to_gamma(colours.text, 0.3));
        }
        for (row, detail) in (node.jack_rows()..).zip(&node.details) {
            line(HEAD + (row as f32 + 0.6) * ROW, detail, 11.5, colours.weak);
        }
        if let Some(colour) = problem {
            self.painter.circle_filled(rect.right_top(), 7.5 * self.zoom, colour);
            self.text(node.rect.right_top(), Align2::CENTER_CENTER, "!", 13.0, WIDTH, colours.canvas);
        }
    }

    fn jacks(&self, index: usize, node: &Node, feeds: &HashMap<Jack, Jack>) {
        let is_detailed = self.zoom >= DETAIL_ZOOM;
        let dot = |at: Pos2, fill: Color32, ring: Color32, is_hovered: bool, label: &dyn Fn() -> String| {
            let (centre, radius) = (self.to_screen * at, if is_hovered { 6.0 } else { 3.5 } * self.zoom);
            self.painter.circle(centre, radius, fill, (self.zoom, ring));
            if is_detailed {
                self.name(Rect::from_center_size(centre, Vec2::splat(radius)), label);
            }
        };
        let label = |at: Pos2, align, name: &str| self.text(at, align, name, 11.5, WIDTH / 2.0, self.colours.text);
        for (port, name) in node.inputs.iter().enumerate() {
            let (jack, at) = (Jack { node: index, port }, node.input_at(port));
            let colour = feeds.get(&jack).map(|&from| self.stream_colour(from));
            let (fill, ring) = (colour.unwrap_or(self.colours.canvas), colour.unwrap_or(self.colours.weak));
            dot(at, fill, ring, self.hovered == Hit::Input(jack), &|| format!("input {}.{name}", node.name));
            if is_detailed && (port > 0 || !node.has_main_input()) {
                label(at + vec2(PADDING, 0.0), Align2::LEFT_CENTER, name);
            }
        }
        for (port, name) in node.outputs.iter().enumerate() {
            let (jack, at) = (Jack { node: index, port }, node.output_at(port));
            let colour = self.stream_colour(jack);
            let full_name = || format!("output {}{}{name}", node.name, if name.is_empty() { "" } else { "." });
            dot(at, colour, colour, self.hovered == Hit::Output(jack), &full_name);
            if self.marks.probed.contains(&jack) {
                self.painter.circle_stroke(self.to_screen * at, 7.0 * self.zoom, (1.5, self.colours.accent));
            }
            let Some(mark) = self.marks.outputs.get(&jack).filter(|_| is_detailed) else { continue };
            let (number, start) = (if mark.complex { "complex" } else { "real" }, at + vec2(PADDING - 1.0, 0.0));
            if node.has_main_output() {
                self.text(start - vec2(0.0, 2.0), Align2::LEFT_BOTTOM, number, 11.0, STUB, colour);
                self.text(start + vec2(0.0, 2.0), Align2::LEFT_TOP, &mark.shape, 11.0, WIDTH, self.colours.weak);
            } else {
                label(at - vec2(PADDING, 0.0), Align2::RIGHT_CENTER, name);
                self.text(start, Align2::LEFT_BOTTOM, &format!("{number} {}", mark.shape), 10.5, WIDTH, colour);
            }
        }
    }

    fn overlay(&self, overlay: Overlay) {
        let accent = self.colours.accent;
        let area = |rect: Rect, radius: f32| {
            self.painter.rect(
                self.to_screen * rect,
                radius,
                accent.gamma_multiply(0.12),
                (1.0, accent),
                StrokeKind::Inside,
            );
        };
        match overlay {
            Overlay::None => {}
            Overlay::Band(band) => area(band, 0.0),
            Overlay::Ghost(at, kind) => {
                let rect = Rect::from_min_size(at, vec2(WIDTH, HEAD));
                area(rect, 6.0 * self.zoom);
                self.text(
                    rect.center(),
                    Align2::CENTER_CENTER,
                    kind,
                    14f32.max(9.0 / self.zoom),
                    f32::INFINITY,
                    self.colours.text,
                );
            }
            Overlay::Wire { ends: [start, end], .. } => {
                let pull = vec2(((end.x - start.x).abs() / 2.0).max(HEAD), 0.0);
                let points = [start, start + pull, end - pull, end].map(|point| self.to_screen * point);
                self.painter.add(CubicBezierShape::from_points_stroke(
                    points,
                    false,
                    Color32::TRANSPARENT,
                    Stroke::new(2.0, accent),
                ));
            }
        }
    }
}

/// A path with each corner replaced by a short curve.
fn rounded(corners: &[Pos2], radius: f32) -> Vec<Pos2> {
    let mut points: Vec<Pos2> = corners.first().copied().into_iter().collect();
    for bend in corners.windows(3) {
        let (before, after) = (bend[0] - bend[1], bend[2] - bend[1]);
        let radius = radius.min(before.length() / 2.0).min(after.length() / 2.0);
        let (before, after) = (before.normalized() * radius, after.normalized() * radius);
        points.extend([0.0f32, 0.25, 0.5, 0.75, 1.0].map(|t| bend[1] + before * (1.0 - t).powi(2) + after * t.powi(2)));
    }
    points.extend(corners.last());
    points.dedup();
    points
}
