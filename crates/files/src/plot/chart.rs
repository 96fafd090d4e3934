//! Lays lines out with axes, labels and a legend, as strokes and texts in pixels.

use super::MAX_LINES;
use super::lines::Line;

pub(super) const SIZE: [usize; 2] = [1200, 640];
const LEFT: f32 = 104.0;
const RIGHT: f32 = SIZE[0] as f32 - 40.0;
const TOP: f32 = 72.0;
const BOTTOM: f32 = SIZE[1] as f32 - 64.0;

type Colour = [u8; 3];
pub(super) const INK: Colour = [0x20, 0x24, 0x2a];
const FRAME: Colour = [0x80, 0x86, 0x8e];
const GRID: Colour = [0xe4, 0xe7, 0xeb];
/// After Okabe and Ito, whose colours the colour-blind can tell apart.
const COLOURS: [Colour; MAX_LINES] = [
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0x00, 0x9e, 0x73],
    [0xcc, 0x79, 0xa7],
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0x30, 0x30, 0x30],
    [0x99, 0x99, 0x99],
];
const TEXT_SIZE: f32 = 14.0;
/// The width of a character in a monospaced font, for its size.
const ADVANCE: f32 = 0.61;

pub(super) struct Labels {
    pub title: String,
    pub x: String,
    pub y: String,
}

pub(super) struct Stroke {
    /// Each has at least two points.
    pub paths: Vec<Vec<[f32; 2]>>,
    pub width: f32,
    pub colour: Colour,
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and reading upwards.
    Upright,
}

pub(super) struct Text {
    pub text: String,
    /// On the baseline.
    pub at: [f32; 2],
    pub anchor: Anchor,
    pub size: f32,
}

/// In the order of drawing.
#[derive(Default)]
pub(super) struct Chart {
    pub strokes: Vec<Stroke>,
    pub texts: Vec<Text>,
}

impl Chart {
    pub fn new(lines: &[Line], labels: &Labels) -> Self {
        let points = || lines.iter().flat_map(|line| &line.points);
        let x = Scale::new(points().map(|[x, _]| *x), 0.0, [LEFT, RIGHT]);
        let y = Scale::new(points().map(|[_, y]| *y), 0.05, [BOTTOM, TOP]);
        let mut chart = Self::default();
        chart.axes(&x, &y);
        for (line, colour) in lines.iter().zip(COLOURS) {
            let place = |run: &[[f64; 2]]| {
                let mut path: Vec<_> = run.iter().map(|point| [x.pixel(point[0]), y.pixel(point[1])]).collect();
                // A lone point becomes a dash, to be seen.
                if let [[x, y]] = path[..] {
                    path = vec![[x - 2.0, y], [x + 2.0, y]];
                }
                path
            };
            let paths = line.points.split(|[_, y]| !y.is_finite()).filter(|run| !run.is_empty()).map(place).collect();
            chart.strokes.push(Stroke { paths, width: 1.5, colour });
        }
        if lines.len() > 1 {
            chart.legend(lines);
        }
        let middle = (LEFT + RIGHT) / 2.0;
        chart.text(&labels.title, [middle, 32.0], Anchor::Middle, 18.0);
        chart.text(&labels.x, [middle, BOTTOM + 48.0], Anchor::Middle, TEXT_SIZE);
        chart.text(&labels.y, [22.0, (TOP + BOTTOM) / 2.0], Anchor::Upright, TEXT_SIZE);
        chart
    }

    fn axes(&mut self, x: &Scale, y: &Scale) {
        let mut grid = Vec::new();
        for (at, label) in x.ticks() {
            grid.push(vec![[at, TOP], [at, BOTTOM]]);
            self.text(&label, [at, BOTTOM + 22.0], Anchor::Middle, TEXT_SIZE);
        }
        for (at, label) in y.ticks() {
            grid.push(vec![[LEFT, at], [RIGHT, at]]);
            self.text(&label, [LEFT - 8.0, at + 5.0], Anchor::End, TEXT_SIZE.min(112.0 / label.chars().count() as f32));
        }
        let corners = [[LEFT, TOP], [RIGHT, TOP], [RIGHT, BOTTOM], [LEFT, BOTTOM], [LEFT, TOP]];
        self.strokes.push(Stroke { paths: grid, width: 1.0, colour: GRID });
        self.strokes.push(Stroke {
            paths: vec![corners.map(|corner| corner.map(crisp)).into()],
            width: 1.0,
            colour: FRAME,
        });
    }

    fn legend(&mut self, lines: &[Line]) {
        let (mut x, y) = (LEFT, TOP - 16.0);
        for (line, colour) in lines.iter().zip(COLOURS) {
            self.strokes.push(Stroke { paths: vec![vec![[x, y], [x + 20.0, y]]], width: 3.0, colour });
            self.text(&line.name, [x + 27.0, y + 5.0], Anchor::Start, TEXT_SIZE);
            x += 50.0 + ADVANCE * TEXT_SIZE * line.name.len() as f32;
        }
    }

    fn text(&mut self, text: &str, at: [f32; 2], anchor: Anchor, size: f32) {
        // XML forbids most of these, and no font draws them.
        let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        if !text.is_empty() {
            self.texts.push(Text { text, at, anchor, size });
        }
    }
}

/// The middle of a pixel, where a thin line is sharp.
fn crisp(at: f32) -> f32 {
    at.floor() + 0.5
}

struct Scale {
    low: f64,
    high: f64,
    pixels: [f32; 2],
}

impl Scale {
    /// Covers the finite `values`, with a `margin` that is a share of their span.
    fn new(values: impl Iterator<Item = f64>, margin: f64, pixels: [f32; 2]) -> Self {
        let finite = values.filter(|value| value.is_finite());
        let (low, high) =
            match finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value))) {
                (low, high) if low < high => (low - margin * (high - low), high + margin * (high - low)),
                (low, high) if low == high && low != 0.0 => (low - low.abs() / 2.0, low + low.abs() / 2.0),
                _ => (-1.0, 1.0),
            };
        Self { low, high, pixels }
    }

    fn pixel(&self, value: f64) -> f32 {
        self.pixels[0] + ((value - self.low) / (self.high - self.low)) as f32 * (self.pixels[1] - self.pixels[0])
    }

    /// The places and labels of at most 11 round values.
    fn ticks(&self) -> Vec<(f32, String)> {
        let step = round_step((self.high - self.low) / 10.0);
        let last_digit = (step.log10() + 1e-9).floor();
        let first_digit = self.low.abs().max(self.high.abs()).log10().floor();
        let label = |value: f64| match value == 0.0 {
            true => "0".to_string(),
            false if (-4.0..7.0).contains(&first_digit) => format!("{value:.*}", -last_digit as usize),
            false => format!("{value:.*e}", (value.abs().log10().floor() - last_digit) as usize),
        };
        let first = (self.low / step).ceil();
        let values = (0..=10).map(|i| (first + f64::from(i)) * step).filter(|value| *value <= self.high + step * 1e-9);
        values.map(|value| (crisp(self.pixel(value)), label(value))).collect()
    }
}

/// A step between an axis's marks: the first of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    let decade = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|times| times * decade).find(|&step| step >= least).unwrap_or(10.0 * decade)
}
