//! What is flat: sprites and text, in the world or on the screen.

use glam::Vec2;

use super::{Color, Font, InlineString, Texture};
use crate::{Handle, Reflect};

/// A point of a rectangle, from (0, 0) at its top left to (1, 1) at its bottom right. The default
/// is its middle.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::Anchor")]
#[repr(C)]
pub struct Anchor {
    /// From the left.
    pub x: f32,
    /// From the top.
    pub y: f32,
}

#[expect(missing_docs, reason = "the names say all")]
impl Anchor {
    pub const TOP_LEFT: Self = Self { x: 0.0, y: 0.0 };
    pub const TOP: Self = Self { x: 0.5, y: 0.0 };
    pub const TOP_RIGHT: Self = Self { x: 1.0, y: 0.0 };
    pub const LEFT: Self = Self { x: 0.0, y: 0.5 };
    pub const CENTER: Self = Self { x: 0.5, y: 0.5 };
    pub const RIGHT: Self = Self { x: 1.0, y: 0.5 };
    pub const BOTTOM_LEFT: Self = Self { x: 0.0, y: 1.0 };
    pub const BOTTOM: Self = Self { x: 0.5, y: 1.0 };
    pub const BOTTOM_RIGHT: Self = Self { x: 1.0, y: 1.0 };
}

impl Default for Anchor {
    fn default() -> Self {
        Self::CENTER
    }
}

/// A part of a texture or of the window, as shares of the whole. The default is all of it.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::Region")]
#[repr(C)]
pub struct Region {
    /// Its top left corner.
    pub corner: Vec2,
    /// Its width and height.
    pub size: Vec2,
}

impl Region {
    /// The whole.
    pub const ALL: Self = Self { corner: Vec2::ZERO, size: Vec2::ONE };

    /// One cell of a grid, such as a frame of a sprite sheet. They count row by row from 0, and
    /// start again after the last.
    pub fn cell(index: u32, columns: u32, rows: u32) -> Self {
        let (columns, rows) = (columns.max(1), rows.max(1));
        let size = 1.0 / Vec2::new(columns as f32, rows as f32);
        let cell = Vec2::new((index % columns) as f32, (index / columns % rows) as f32);
        Self { corner: cell * size, size }
    }
}

impl Default for Region {
    fn default() -> Self {
        Self::ALL
    }
}

/// Puts the entity's [`Sprite`] and [`Text`] on the screen, over all that cameras draw.
///
/// Sizes and the entity's [`Transform`](crate::Transform), if it has one, are then in logical
/// pixels from the anchor, with Y down as for the cursor. A greater Z is in front.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::OnScreen")]
#[repr(C)]
pub struct OnScreen {
    /// The point of the window that it keeps to.
    pub anchor: Anchor,
}

impl OnScreen {
    /// At a point of the window.
    pub const fn at(anchor: Anchor) -> Self {
        Self { anchor }
    }
}

/// Shows the sprite and text of an [`OnScreen`] entity only within a rectangle of the window.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "rekindle::Clip")]
#[repr(C)]
pub struct Clip {
    /// Its top left corner, in logical pixels from the window's.
    pub min: Vec2,
    /// Its bottom right corner.
    pub max: Vec2,
}

/// Shows an unlit picture in the entity's XY plane, or [`OnScreen`]. A negative scale flips it.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::Sprite")]
#[repr(C)]
pub struct Sprite {
    /// The picture. [`Handle::NONE`] gives a plain rectangle.
    pub texture: Handle<Texture>,
    /// The part of the picture that shows.
    pub region: Region,
    /// Multiplies the picture.
    pub color: Color,
    /// Its width and height.
    pub size: Vec2,
    /// The point of it that is at the entity's place.
    pub pivot: Anchor,
    /// Whether it adds to what is behind it, as a flame does.
    pub additive: bool,
    /// Whether the picture's pixels stay sharp squares.
    pub pixelated: bool,
    /// Whether it turns to face each camera. It keeps its turn about Z.
    pub billboard: bool,
}

impl Sprite {
    /// A whole picture, centred on the entity.
    pub const fn new(texture: Handle<Texture>, size: Vec2) -> Self {
        Self {
            texture,
            region: Region::ALL,
            color: Color::WHITE,
            size,
            pivot: Anchor::CENTER,
            additive: false,
            pixelated: false,
            billboard: false,
        }
    }
}

impl Default for Sprite {
    fn default() -> Self {
        Self::new(Handle::NONE, Vec2::ONE)
    }
}

/// Shows text in the entity's XY plane, or [`OnScreen`].
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "rekindle::Text")]
#[repr(C)]
pub struct Text {
    /// What it says. `\n` starts a new line. For more than 511 bytes, add a
    /// [`LongText`](crate::LongText).
    pub text: InlineString,
    /// Its font. What that lacks comes from each [`FallbackFont`](crate::FallbackFont), and then
    /// from the built-in fonts.
    pub font: Handle<Font>,
    /// The size of its letters, as in CSS. Lines are 1.25 times that apart.
    pub size: f32,
    /// The width at which lines break, unless it is 0. A word that is wider stays whole.
    pub wrap: f32,
    /// The letters' colour.
    pub color: Color,
    /// The colour of an edge around the letters.
    pub outline: Color,
    /// The point of it that is at the entity's place. Its `x` also aligns the lines.
    pub pivot: Anchor,
    /// Whether its strokes are thickened.
    pub bold: bool,
    /// Whether it turns to face each camera. It keeps its turn about Z.
    pub billboard: bool,
}

impl Text {
    /// White text, centred on the entity.
    pub fn new(text: impl Into<InlineString>, size: f32) -> Self {
        Self {
            text: text.into(),
            font: Handle::NONE,
            size,
            wrap: 0.0,
            color: Color::WHITE,
            outline: Color::CLEAR,
            pivot: Anchor::CENTER,
            bold: false,
            billboard: false,
        }
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::new("", 24.0)
    }
}
