//! How panels look.

use rekindle_api::prelude::*;

/// The resource that says how all panels look. Insert your own in `build`, or set it in `rekindle.toml`.
///
/// Sizes here and in a [`Ui`](crate::Ui) are in *units*: logical pixels, in a window of the height
/// [`design_height`](Self::design_height).
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct UiTheme {
    /// The font of all text.
    pub font: Handle<Font>,
    /// Letters.
    pub text: Color,
    /// A panel's background.
    pub panel: Color,
    /// The background of a button, and of other widgets that take input.
    pub widget: Color,
    /// What has the focus, and what is switched on.
    pub accent: Color,
    /// Letters on the accent.
    pub text_on_accent: Color,
    /// What covers the game behind a menu.
    pub shade: Color,
    /// The size of letters. A heading's are larger, and widgets grow with it.
    pub text_size: f32,
    /// The radius of corners.
    pub rounding: f32,
    /// Between one widget and the next.
    pub gap: f32,
    /// Between a panel's edge and its widgets.
    pub padding: f32,
    /// Between the window's edge and a panel.
    pub margin: f32,
    /// In a window of another height, all is scaled to fit. With 0, a unit is always a logical pixel.
    pub design_height: f32,
}

impl Default for UiTheme {
    fn default() -> Self {
        Self {
            font: Handle::NONE,
            text: Color::hex(0xf0eef5),
            panel: Color::hex(0x181a27),
            widget: Color::hex(0x2a2e44),
            accent: Color::hex(0xffb454),
            text_on_accent: Color::hex(0x21170a),
            shade: Color::hex(0x05060c).with_alpha(0.75),
            text_size: 22.0,
            rounding: 10.0,
            gap: 10.0,
            padding: 26.0,
            margin: 20.0,
            design_height: 720.0,
        }
    }
}
