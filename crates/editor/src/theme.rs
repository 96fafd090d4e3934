//! Colours and type, light and dark.

use egui::{Color32, Context, CornerRadius, FontId, Stroke, TextStyle, Theme, Ui, vec2};
use gedae_primitives::Family;

pub struct Colours {
    pub canvas: Color32,
    pub grid: Color32,
    pub panel: Color32,
    pub card: Color32,
    pub control: Color32,
    pub border: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    pub error: Color32,
    pub warning: Color32,
    pub real: Color32,
    pub complex: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Colours = Colours {
    canvas: rgb(0x15171b),
    grid: rgb(0x262a31),
    panel: rgb(0x1d2026),
    card: rgb(0x272b33),
    control: rgb(0x30353f),
    border: rgb(0x3a404b),
    text: rgb(0xe6e9ee),
    weak: rgb(0x9ca5b3),
    accent: rgb(0x62aeff),
    error: rgb(0xff7b72),
    warning: rgb(0xe8b454),
    real: rgb(0x6cc5a1),
    complex: rgb(0xa9a4f0),
};

const LIGHT: Colours = Colours {
    canvas: rgb(0xf0f2f5),
    grid: rgb(0xd5d9e0),
    panel: rgb(0xfbfbfc),
    card: rgb(0xffffff),
    control: rgb(0xe6e9ee),
    border: rgb(0xc6ccd5),
    text: rgb(0x14171c),
    weak: rgb(0x48505d),
    accent: rgb(0x1468d4),
    error: rgb(0xc62a22),
    warning: rgb(0x946000),
    real: rgb(0x147a55),
    complex: rgb(0x5a4fc8),
};

pub fn colours(ui: &Ui) -> &'static Colours {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

/// One of a cycle of hues that read on both themes.
pub fn hue(index: usize) -> Color32 {
    const HUES: [u32; 11] =
        [0x4c9be8, 0xe8925a, 0x58b88a, 0xb183e0, 0x3fb8c4, 0xd4b13f, 0xe06c84, 0x8fae4e, 0x7d8ce8, 0xd878c4, 0x97a0ad];
    rgb(HUES[index % HUES.len()])
}

pub fn family_hue(family: Family) -> Color32 {
    hue(family as usize)
}

pub fn install(context: &Context) {
    // A field that is left by a press has committed before the press can change the selection.
    context.options_mut(|options| options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses);
    for (theme, colours) in [(Theme::Dark, &DARK), (Theme::Light, &LIGHT)] {
        context.style_mut_of(theme, |style| {
            style.text_styles.extend([
                (TextStyle::Small, FontId::proportional(11.5)),
                (TextStyle::Body, FontId::proportional(13.0)),
                (TextStyle::Button, FontId::proportional(13.0)),
                (TextStyle::Heading, FontId::proportional(16.0)),
                (TextStyle::Monospace, FontId::monospace(12.0)),
            ]);
            style.spacing.item_spacing = vec2(8.0, 5.0);
            style.spacing.button_padding = vec2(8.0, 3.0);
            style.spacing.interact_size.y = 22.0;
            style.spacing.tooltip_width = 340.0;
            style.interaction.selectable_labels = false;

            let visuals = &mut style.visuals;
            visuals.panel_fill = colours.panel;
            visuals.window_fill = colours.panel;
            visuals.window_stroke = Stroke::new(1.0, colours.border);
            visuals.extreme_bg_color = colours.canvas;
            visuals.faint_bg_color = colours.control.gamma_multiply(0.35);
            visuals.weak_text_color = Some(colours.weak);
            visuals.hyperlink_color = colours.accent;
            visuals.error_fg_color = colours.error;
            visuals.warn_fg_color = colours.warning;
            visuals.selection.bg_fill = colours.panel.lerp_to_gamma(colours.accent, 0.28);
            visuals.selection.stroke = Stroke::new(1.0, colours.text.lerp_to_gamma(colours.accent, 0.5));
            // A blinking cursor would keep an idle window drawing.
            visuals.text_cursor.blink = false;
            let widgets = &mut visuals.widgets;
            widgets.noninteractive.bg_stroke = Stroke::new(1.0, colours.control);
            widgets.noninteractive.fg_stroke.color = colours.text;
            let lit = colours.control.lerp_to_gamma(colours.weak, 0.2);
            for (state, fill) in [
                (&mut widgets.inactive, colours.control),
                (&mut widgets.hovered, lit),
                (&mut widgets.active, lit),
                (&mut widgets.open, lit),
            ] {
                (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, colours.text);
                state.bg_stroke.color = colours.border;
                state.corner_radius = CornerRadius::same(4);
            }
        });
    }
}

/// Marks a result that comes from an earlier version of the graph.
pub fn stale_tag(ui: &mut Ui, is_stale: bool) {
    if is_stale {
        ui.colored_label(colours(ui).warning, "stale")
            .on_hover_text("The graph has changed since this was made. Run it again.");
    }
}
