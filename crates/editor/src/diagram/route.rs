//! Paths for wires: level and upright runs that keep clear of boxes and of other wires.

use std::collections::HashMap;

use egui::{Pos2, Rangef, Rect, pos2};

use super::{GAP, GRID, Jack};

/// The level run that a wire starts with, which carries its label.
pub const STUB: f32 = GAP - 2.0 * GRID;
const TRACK: f32 = GRID;
/// How many tracks are tried on each side of the best one.
const TRIES: usize = 24;

pub struct Router {
    /// Ordered by their tops.
    boxes: Vec<Rect>,
    tallest: f32,
    /// The runs taken so far, by whether they are upright and by their track, with the output that each carries.
    taken: HashMap<(bool, i32), Vec<(Rangef, Jack)>>,
}

impl Router {
    pub fn new(mut boxes: Vec<Rect>) -> Self {
        boxes.sort_by(|a, b| a.top().total_cmp(&b.top()));
        Self { tallest: boxes.iter().map(Rect::height).fold(0.0, f32::max), boxes, taken: HashMap::new() }
    }

    /// The corners of a wire from `start`, where `source` is, to `end`.
    pub fn route(&mut self, source: Jack, start: Pos2, end: Pos2) -> Vec<Pos2> {
        let turning_at = |x: f32| vec![start, pos2(x, start.y), pos2(x, end.y), end];
        let (early, late) = (start.x + STUB, end.x - 2.0 * TRACK);
        let is_forward = end.x - start.x >= 3.0 * TRACK;
        let turns = [late, late + TRACK, late - TRACK, early, early + TRACK].into_iter();
        let mut simple = turns.filter(|&x| is_forward && start.x < x && x < end.x).map(turning_at);
        let path = simple.find(|path| self.is_clear(path, source)).or_else(|| self.detour(source, start, end));
        let mut path = path.unwrap_or_else(|| match is_forward {
            true => turning_at(late),
            false => around(start, early, (start.y + end.y) / 2.0, late, end),
        });
        path.dedup();
        for (track, extent) in path.windows(2).map(run) {
            self.taken.entry(track).or_default().push((extent, source));
        }
        path
    }

    /// A path by way of a level channel between the boxes.
    fn detour(&self, source: Jack, start: Pos2, end: Pos2) -> Option<Vec<Pos2>> {
        let is_clear = |a: Pos2, b: Pos2| self.is_clear(&[a, b], source);
        // A wire to a later band runs just above its end, and any other just below.
        let step = if end.y > start.y + GAP / 2.0 && end.x < start.x { -TRACK } else { TRACK };
        let near = (end.y / TRACK).round() * TRACK;
        let offsets = (2..TRIES).map(|count| count as f32 * step);
        offsets.clone().chain(offsets.map(|offset| -offset)).map(|offset| near + offset).find_map(|y| {
            let upright = |from: Pos2, x: f32, step: f32| {
                (0..6).map(|count| x + count as f32 * step).find(|&x| is_clear(pos2(x, from.y), pos2(x, y)))
            };
            let (early, late) = (start.x + STUB, end.x - 2.0 * TRACK);
            if !is_clear(pos2(early, y), pos2(late, y)) {
                return None;
            }
            let early = upright(start, early, TRACK).or_else(|| upright(start, early, -TRACK))?;
            let late = upright(end, late, TRACK).filter(|&x| x < end.x).or_else(|| upright(end, late, -TRACK))?;
            Some(around(start, early, y, late, end))
        })
    }

    fn is_clear(&self, path: &[Pos2], source: Jack) -> bool {
        path.windows(2).all(|ends| {
            let (track, extent) = run(ends);
            let mut others = self.taken.get(&track).into_iter().flatten().filter(|(_, other)| *other != source);
            let area = Rect::from_two_pos(ends[0], ends[1]);
            // A run may touch the box that it starts or ends at, but must not graze the side of one.
            let area = area.expand2(if track.0 { egui::vec2(4.0, 0.0) } else { egui::vec2(-1.0, 10.0) });
            let first = self.boxes.partition_point(|rect| rect.top() < area.top() - self.tallest);
            let mut near = self.boxes[first..].iter().take_while(|rect| rect.top() <= area.bottom());
            ends[0] == ends[1]
                || !(others.any(|(other, _)| other.intersects(extent)) || near.any(|it| it.intersects(area)))
        })
    }
}

fn around(start: Pos2, early: f32, y: f32, late: f32, end: Pos2) -> Vec<Pos2> {
    vec![start, pos2(early, start.y), pos2(early, y), pos2(late, y), pos2(late, end.y), end]
}

/// The track of a straight run, and its extent along it.
fn run(ends: &[Pos2]) -> ((bool, i32), Rangef) {
    let area = Rect::from_two_pos(ends[0], ends[1]);
    let is_upright = area.width() == 0.0;
    let (across, extent) = if is_upright { (area.left(), area.y_range()) } else { (area.top(), area.x_range()) };
    ((is_upright, (across / TRACK).round() as i32), extent)
}
