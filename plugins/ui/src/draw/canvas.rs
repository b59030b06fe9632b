//! Shapes and text, as a list of what the renderer can draw.

use rekindle_api::prelude::*;

use crate::look::Letters;
use crate::rect::Rect;

pub struct Part {
    pub place: Vec2,
    /// It shows only within this.
    pub clip: Rect,
    pub content: Content,
}

pub enum Content {
    Sprite(Sprite),
    /// The style, and the words.
    Text(Box<Text>, String),
}

pub struct Canvas {
    /// From back to front.
    parts: Vec<Part>,
    pub clip: Rect,
    font: Handle<Font>,
}

impl Canvas {
    pub fn new(clip: Rect, font: Handle<Font>) -> Self {
        Self { parts: Vec::new(), clip, font }
    }

    pub fn into_parts(self) -> Vec<Part> {
        self.parts
    }

    pub fn sprite(&mut self, rect: Rect, sprite: Sprite) {
        if sprite.color.a > 0.0 && !rect.within(self.clip).is_empty() {
            let content =
                Content::Sprite(Sprite { size: rect.size(), pivot: Anchor::TOP_LEFT, ..sprite });
            self.parts.push(Part { place: rect.min, clip: self.clip, content });
        }
    }

    pub fn fill(&mut self, rect: Rect, color: Color) {
        self.sprite(rect, Sprite { color, ..Sprite::default() });
    }

    /// A rectangle with quarters of a disc for corners. No two pieces overlap, so it may be translucent.
    pub fn rounded(&mut self, rect: Rect, radius: f32, color: Color) {
        let rect = Rect { min: rect.min.round(), max: rect.max.round() };
        let radius = radius.min(rect.size().min_element() / 2.0).floor().max(0.0);
        let inner = rect.inset(Vec2::splat(radius));
        self.fill(rect.inset(vec2(radius, 0.0)), color);
        for x in [rect.min.x, inner.max.x] {
            self.fill(Rect::at(vec2(x, inner.min.y), vec2(radius, inner.size().y)), color);
        }
        for quarter in 0..4 {
            let region = Region::cell(quarter, 2, 2);
            let corner = rect.min + (inner.max - rect.min) * region.corner * 2.0;
            let sprite = Sprite { texture: Texture::DISC, region, color, ..Sprite::default() };
            self.sprite(Rect::at(corner, Vec2::splat(radius)), sprite);
        }
    }

    /// With half circles for ends.
    pub fn pill(&mut self, rect: Rect, color: Color) {
        self.rounded(rect, f32::INFINITY, color);
    }

    /// Text that wraps within a rectangle, in the middle of its height. `align` is 0 for the left and 1 for the right.
    pub fn text(&mut self, rect: Rect, words: &str, letters: Letters, align: f32, color: Color) {
        self.outlined_text(rect, words, letters, align, [color, Color::CLEAR]);
    }

    /// As [`text`](Self::text), with a second colour for an edge round the letters.
    pub fn outlined_text(
        &mut self,
        rect: Rect,
        words: &str,
        letters: Letters,
        align: f32,
        [color, outline]: [Color; 2],
    ) {
        // The layout has rounded the width that the text was measured for.
        self.add_text(
            rect,
            words,
            Text { wrap: rect.size().x + 1.0, outline, ..self.style(letters, align, color) },
        );
    }

    /// As [`text`](Self::text), in one line however long.
    pub fn line(&mut self, rect: Rect, words: &str, letters: Letters, align: f32, color: Color) {
        self.add_text(rect, words, self.style(letters, align, color));
    }

    fn style(&self, Letters { size, bold }: Letters, align: f32, color: Color) -> Text {
        Text {
            font: self.font,
            size,
            bold,
            color,
            pivot: Anchor { x: align, y: 0.5 },
            ..Text::default()
        }
    }

    fn add_text(&mut self, rect: Rect, words: &str, style: Text) {
        if !words.is_empty() && !rect.within(self.clip).is_empty() {
            let place = rect.min + rect.size() * vec2(style.pivot.x, style.pivot.y);
            self.parts.push(Part {
                place,
                clip: self.clip,
                content: Content::Text(style.into(), words.into()),
            });
        }
    }
}
