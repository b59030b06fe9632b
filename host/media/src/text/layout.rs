//! Text that has been set in lines. Lengths are shares of the text's size, and Y is down.

use std::ops::Range;

use parley::FontData;
use rekindle_api::prelude::*;

pub const LINE_HEIGHT: f32 = 1.25;
/// From the top of a line to its baseline. It puts capitals in the middle.
const BASELINE: f32 = 0.975;

/// A font that a layout has glyphs of.
pub struct Face {
    pub font: FontData,
    /// Where a variable font stands on each of its axes, as 2.14 fixed-point numbers. They are the
    /// same wherever the font is used.
    pub axes: Vec<i16>,
}

#[derive(Clone, Copy)]
pub struct Glyph {
    /// The position of its font in [`TextLayout::faces`].
    pub face: u32,
    /// Its number in that font.
    pub id: u32,
    /// From the left end of its line's baseline.
    pub place: Vec2,
}

pub struct Line {
    pub glyphs: Range<usize>,
    /// Without the spaces at its end.
    pub width: f32,
}

#[derive(Default)]
pub struct TextLayout {
    pub faces: Vec<Face>,
    /// How far the edges of the glyphs are moved outwards. Each has that much more room.
    pub weight: f32,
    pub(super) glyphs: Vec<Glyph>,
    pub(super) lines: Vec<Line>,
}

impl TextLayout {
    pub(super) fn size(&self) -> Vec2 {
        let width = self.lines.iter().map(|line| line.width).fold(0.0, f32::max);
        vec2(width, LINE_HEIGHT * self.lines.len() as f32)
    }

    /// Roughly how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        256 + size_of_val(&*self.glyphs) + size_of_val(&*self.lines)
    }

    /// The glyphs with their places from a pivot, which also aligns the lines.
    pub fn around(&self, pivot: Anchor) -> impl Iterator<Item = Glyph> {
        let top = -pivot.y * LINE_HEIGHT * self.lines.len() as f32;
        self.lines.iter().enumerate().flat_map(move |(row, line)| {
            let start = vec2(-pivot.x * line.width, top + row as f32 * LINE_HEIGHT + BASELINE);
            let glyphs = self.glyphs[line.glyphs.clone()].iter();
            glyphs.map(move |glyph| Glyph { place: start + glyph.place, ..*glyph })
        })
    }
}
