//! Which part of the canvas is on screen.

use egui::emath::TSTransform;
use egui::{Event, MouseWheelUnit, Pos2, Rect, Response, Vec2};

const LEAST_ZOOM: f32 = 0.02;
const MOST_ZOOM: f32 = 2.5;
const MARGIN: f32 = 28.0;

#[derive(Clone, Copy)]
pub struct View {
    /// The point of the canvas in the middle of the screen.
    centre: Pos2,
    pub zoom: f32,
    pub screen: Rect,
    /// Until the user pans, zooms or edits, the view follows the graph and the window's size.
    pub is_fitted: bool,
}

impl Default for View {
    fn default() -> Self {
        Self { centre: Pos2::ZERO, zoom: 1.0, screen: Rect::ZERO, is_fitted: true }
    }
}

impl View {
    pub fn to_screen(self) -> TSTransform {
        TSTransform::new((self.screen.center() - self.centre * self.zoom).round(), self.zoom)
    }

    pub fn to_canvas(self, position: Pos2) -> Pos2 {
        self.to_screen().inverse() * position
    }

    pub fn visible(self) -> Rect {
        self.to_screen().inverse() * self.screen
    }

    /// A graph that was all in view stays so when a panel takes some of the room.
    pub fn resize(&mut self, screen: Rect, graph: Rect) {
        let was_whole = self.visible().contains_rect(graph);
        self.screen = screen;
        self.is_fitted |= was_whole && !self.visible().contains_rect(graph);
    }

    pub fn fit(&mut self, area: Rect) {
        let room = (self.screen.size() - Vec2::splat(2.0 * MARGIN)).max(Vec2::splat(MARGIN));
        // A large window has room to show a small graph larger.
        let largest = if self.screen.width() > 1200.0 { 1.25 } else { 1.0 };
        self.zoom = (room / area.size()).min_elem().clamp(LEAST_ZOOM, largest);
        self.centre = area.center();
    }

    /// Moves, only if it must, so that `area` can be seen and read.
    pub fn reveal(&mut self, area: Rect) {
        if self.zoom < 0.5 || !self.visible().contains_rect(area) {
            (self.centre, self.zoom, self.is_fitted) = (area.center(), self.zoom.max(0.8), false);
        }
    }

    pub fn pan(&mut self, by: Vec2) {
        self.centre -= by / self.zoom;
        self.is_fitted &= by == Vec2::ZERO;
    }

    /// Zooms about a point of the screen.
    pub fn zoom_about(&mut self, anchor: Pos2, factor: f32) {
        let offset = anchor - self.screen.center();
        let fixed = self.centre + offset / self.zoom;
        self.zoom = (self.zoom * factor).clamp(LEAST_ZOOM, MOST_ZOOM);
        self.centre = fixed - offset / self.zoom;
        self.is_fitted = false;
    }

    pub fn follow_wheel(&mut self, response: &Response) {
        let Some(pointer) = response.hover_pos() else { return };
        let (pan, zoom) = wheel(response);
        self.pan(pan);
        if zoom != 1.0 {
            self.zoom_about(pointer, zoom);
        }
    }
}

/// The pan and the zoom factor that are asked for: a wheel or a pinch zooms, and a touchpad's scroll pans.
pub fn wheel(response: &Response) -> (Vec2, f32) {
    response.ctx.input(|input| {
        let (mut pan, mut zoom) = (Vec2::ZERO, input.zoom_delta());
        for event in &input.events {
            match *event {
                Event::MouseWheel { modifiers, .. } if modifiers.command || modifiers.ctrl => {}
                Event::MouseWheel { unit: MouseWheelUnit::Point, delta, .. } => pan += delta,
                Event::MouseWheel { delta, .. } => {
                    pan.x += 40.0 * delta.x;
                    zoom *= 1.15f32.powf(delta.y);
                }
                _ => {}
            }
        }
        (pan, zoom)
    })
}
