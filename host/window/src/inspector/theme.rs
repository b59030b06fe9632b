//! Colours and sizes.

use egui::{Color32, Context, CornerRadius, FontId, Frame, Margin, Stroke, TextStyle, Theme, vec2};

use super::Tone;

pub const ACCENT: Color32 = Color32::from_rgb(0xff, 0x9e, 0x45);
pub const GOOD: Color32 = Color32::from_rgb(0x6f, 0xd5, 0x8b);
pub const DOUBTFUL: Color32 = Color32::from_rgb(0xf2, 0xcd, 0x5c);
pub const BAD: Color32 = Color32::from_rgb(0xff, 0x6e, 0x6e);
pub const LINK: Color32 = Color32::from_rgb(0x7d, 0xb8, 0xff);
pub const BRIGHT: Color32 = Color32::from_rgb(0xf4, 0xf5, 0xf8);
pub const TEXT: Color32 = Color32::from_rgb(0xd3, 0xd7, 0xe0);
pub const DIM: Color32 = Color32::from_rgb(0x8d, 0x94, 0xa5);
pub const RAISED: Color32 = Color32::from_rgb(0x2d, 0x31, 0x3d);
pub const SUNKEN: Color32 = Color32::from_rgb(0x10, 0x11, 0x16);
const PANEL: Color32 = Color32::from_rgb(0x19, 0x1b, 0x22);

/// The height of a row of a list.
pub const ROW: f32 = 20.0;

pub fn colour(tone: Tone) -> Color32 {
    match tone {
        Tone::Plain => DIM,
        Tone::Good => GOOD,
        Tone::Doubtful => DOUBTFUL,
        Tone::Bad => BAD,
    }
}

pub fn panel() -> Frame {
    Frame::new().fill(PANEL).inner_margin(Margin::symmetric(10, 8))
}

/// What floats over the game.
pub fn card(edge: Color32) -> Frame {
    panel().corner_radius(6).stroke(Stroke::new(1.0, edge))
}

/// Says of what is in a rectangle that it has been changed and not kept.
pub fn mark(ui: &egui::Ui, rect: egui::Rect) {
    let bar = rect.with_min_x(rect.left() - 5.0).with_max_x(rect.left() - 2.0);
    let mut painter = ui.painter().clone();
    painter.set_clip_rect(ui.clip_rect().expand2(vec2(6.0, 0.0)));
    painter.rect_filled(bar, 1, DOUBTFUL);
}

pub fn dim(text: impl Into<String>) -> egui::RichText {
    egui::RichText::new(text).color(DIM)
}

pub fn context() -> Context {
    let context = Context::default();
    context.set_theme(Theme::Dark);
    context.style_mut_of(Theme::Dark, |style| {
        style.text_styles.extend([
            (TextStyle::Body, FontId::proportional(14.0)),
            (TextStyle::Button, FontId::proportional(14.0)),
            (TextStyle::Small, FontId::proportional(11.5)),
            (TextStyle::Heading, FontId::proportional(16.0)),
            (TextStyle::Monospace, FontId::monospace(12.5)),
        ]);
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(6.0, 4.0);
        style.spacing.button_padding = vec2(7.0, 2.0);
        style.spacing.interact_size.y = ROW;
        style.spacing.indent = 14.0;

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill) = (PANEL, PANEL);
        visuals.extreme_bg_color = SUNKEN;
        visuals.selection.bg_fill = Color32::from_rgb(0x6b, 0x40, 0x1c);
        visuals.selection.stroke = Stroke::new(1.0, BRIGHT);
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = TEXT;
        widgets.noninteractive.bg_stroke.color = RAISED;
        let lit = Color32::from_rgb(0x3d, 0x43, 0x53);
        for (state, fill, text) in [
            (&mut widgets.inactive, RAISED, TEXT),
            (&mut widgets.hovered, lit, BRIGHT),
            (&mut widgets.active, lit, BRIGHT),
            (&mut widgets.open, lit, BRIGHT),
        ] {
            (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, text);
            state.corner_radius = CornerRadius::same(3);
        }
    });
    context
}
