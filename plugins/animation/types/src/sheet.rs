//! The cells that a sprite runs through.

use std::ops::Range;

use rekindle_api::prelude::*;

/// Runs the entity's [`Sprite`] through cells of its texture, which count row by row from 0.
///
/// Asking for what already plays changes only its speed, so a system can say in every frame what is to play.
///
/// ```
/// # use rekindle_animation_types::SpriteAnimation;
/// fn choose(sheet: &mut SpriteAnimation, is_running: bool) {
///     sheet.play(if is_running { 4..10 } else { 0..4 }, 12.0);
/// }
/// ```
#[derive(Reflect, Clone, Debug, PartialEq)]
pub struct SpriteAnimation {
    /// How many cells the texture has across.
    pub columns: u32,
    /// How many it has down.
    pub rows: u32,
    /// The first cell that plays.
    pub first: u32,
    /// How many play.
    pub count: u32,
    /// Cells a second. Below 0, they run backwards.
    pub rate: f32,
    /// How far it has got, in cells from the first.
    pub progress: f32,
    /// Whether it starts again at its end. Otherwise it holds its last cell.
    pub looping: bool,
    /// The cells at whose start a [`MarkerReached`](crate::MarkerReached) is sent, each with its name.
    pub markers: Vec<(u32, String)>,
}

impl SpriteAnimation {
    /// Loops all cells of a sheet, at so many a second.
    pub fn new(columns: u32, rows: u32, rate: f32) -> Self {
        let count = columns.saturating_mul(rows);
        Self {
            columns,
            rows,
            first: 0,
            count,
            rate,
            progress: 0.0,
            looping: true,
            markers: Vec::new(),
        }
    }

    /// The same, looping only these cells.
    #[must_use]
    pub fn with_cells(mut self, cells: Range<u32>) -> Self {
        self.play(cells, self.rate);
        self
    }

    /// The same, with one more marker.
    #[must_use]
    pub fn with_marker(mut self, cell: u32, name: &str) -> Self {
        self.markers.push((cell, name.into()));
        self
    }

    /// Loops these cells, at so many a second.
    pub fn play(&mut self, cells: Range<u32>, rate: f32) {
        let (first, count) = (cells.start, cells.end.saturating_sub(cells.start));
        if (self.first, self.count) != (first, count) {
            self.progress = if rate < 0.0 { count as f32 } else { 0.0 };
        }
        (self.first, self.count, self.rate, self.looping) = (first, count, rate, true);
    }

    /// The same, but it stops at the last, and sends an [`AnimationEnded`](crate::AnimationEnded).
    pub fn play_once(&mut self, cells: Range<u32>, rate: f32) {
        self.play(cells, rate);
        self.looping = false;
    }

    /// The cell that shows.
    pub fn cell(&self) -> u32 {
        self.first.saturating_add((self.progress as u32).min(self.count.saturating_sub(1)))
    }
}

impl Default for SpriteAnimation {
    fn default() -> Self {
        Self::new(1, 1, 10.0)
    }
}
