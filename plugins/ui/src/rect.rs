//! Rectangles, in logical pixels from the window's top left corner.

use rekindle_api::prelude::*;

#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub min: Vec2,
    pub max: Vec2,
}

impl Rect {
    pub fn at(corner: Vec2, size: Vec2) -> Self {
        Self { min: corner, max: corner + size }
    }

    pub fn around(center: Vec2, size: Vec2) -> Self {
        Self::at(center - size / 2.0, size)
    }

    pub fn size(self) -> Vec2 {
        self.max - self.min
    }

    pub fn center(self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    pub fn is_empty(self) -> bool {
        !self.max.cmpgt(self.min).all()
    }

    pub fn contains(self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmplt(self.max).all()
    }

    /// The part of it that is also in `other`.
    pub fn within(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// With each side moved inward.
    pub fn inset(self, by: Vec2) -> Self {
        Self { min: self.min + by, max: self.max - by }
    }

    pub fn moved(self, by: Vec2) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    /// What is left of a strip on its right, and that strip.
    pub fn split_right(self, width: f32) -> (Self, Self) {
        let x = (self.max.x - width).max(self.min.x);
        (Self { max: self.max.with_x(x), ..self }, Self { min: self.min.with_x(x), ..self })
    }
}
