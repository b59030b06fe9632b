//! What goes with a [`Text`]: more of it, more fonts, and its size.
//!
//! The host reads the two components by name and never registers them. So a plugin from any
//! compiler can use them, and the state of a game that does not use them has no trace of them.

use glam::Vec2;

use super::{Font, Text};
use crate::{Handle, Reflect, Service};

/// Text of any length. The entity's [`Text`] shows it in place of its own [`text`](Text::text).
///
/// ```
/// # use rekindle::prelude::*;
/// # let mut app = App::new();
/// let story = "Once upon a time. ".repeat(100);
/// app.scene.spawn("page", (Text { wrap: 600.0, ..Text::new("", 20.0) }, LongText(story)));
/// ```
#[derive(Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(name = "rekindle::LongText")]
pub struct LongText(pub String);

/// Offers a font to all text, for the characters that the text's own font lacks.
///
/// ```
/// # use rekindle::prelude::*;
/// # fn build(app: &mut App) {
/// app.scene.spawn("chinese", FallbackFont::new(app.assets.load("NotoSansSC.otf")));
/// # }
/// ```
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::FallbackFont")]
#[repr(C)]
pub struct FallbackFont {
    /// The font.
    pub font: Handle<Font>,
    /// The lowest is tried first. Equal ones go by their entities' ids.
    pub order: i32,
}

impl FallbackFont {
    /// With the order 0.
    pub const fn new(font: Handle<Font>) -> Self {
        Self { font, order: 0 }
    }
}

/// Asks how much room text takes when it is drawn. It needs no window and no graphics device.
///
/// There is no reply while the text's font is read for the first time, when nothing is drawn either.
///
/// ```
/// # use rekindle::prelude::*;
/// fn button_size(app: &mut App, label: &Text) -> Option<Vec2> {
///     let measured = app.call(&MeasureText::of(label)).ok()??;
///     Some(measured.size + 16.0)
/// }
/// ```
#[derive(Reflect, Clone, Debug, PartialEq)]
#[reflect(name = "rekindle::MeasureText")]
pub struct MeasureText {
    /// What it says, at any length.
    pub text: String,
    /// As [`Text::font`].
    pub font: Handle<Font>,
    /// As [`Text::size`].
    pub size: f32,
    /// As [`Text::wrap`].
    pub wrap: f32,
    /// As [`Text::bold`].
    pub bold: bool,
}

impl MeasureText {
    /// Asks about a [`Text`]. For a [`LongText`], put its string in [`text`](Self::text).
    pub fn of(text: &Text) -> Self {
        let Text { font, size, wrap, bold, .. } = *text;
        Self { text: String::from(&*text.text), font, size, wrap, bold }
    }
}

impl Default for MeasureText {
    fn default() -> Self {
        Self::of(&Text::default())
    }
}

impl Service for MeasureText {
    type Reply = Option<TextSize>;
}

/// The reply to [`MeasureText`].
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::TextSize")]
pub struct TextSize {
    /// The rectangle that [`Text::pivot`] is a point of, in the units of [`Text::size`]. It is as
    /// wide as the widest line without the spaces at its end, and leaves an outline out.
    pub size: Vec2,
    /// How many lines there are. Empty text has none.
    pub lines: u32,
}
