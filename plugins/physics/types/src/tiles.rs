//! Shapes from a grid.

use rekindle_api::prelude::*;

use crate::Collider;

/// Takes the place of a [`Collider`], with a grid of cells in the plane of X and Y.
///
/// The entity is at the grid's top left corner. Columns count to the right and rows downwards, both
/// from 0. A step looks only at the cells near bodies, so the grid's size costs it nothing.
///
/// ```
/// # use rekindle_api::prelude::*;
/// # use rekindle_physics_types::{TileShape, TileCollider};
/// let mut level = TileCollider::new(16.0, [
///     "..--...#",
///     "....../#",
///     "########",
/// ]);
/// let cell = level.cell_at(vec2(20.0, -40.0));
/// assert_eq!((cell, level.get(cell)), (IVec2::new(1, 2), TileShape::Solid));
/// level.set(cell, TileShape::Empty);
/// assert_eq!(level.rows[2], "#.######");
/// ```
#[derive(Reflect, Clone, Debug, PartialEq)]
pub struct TileCollider {
    /// From the top, with one ASCII character for each cell: see [`TileShape`]. Their lengths
    /// may differ.
    pub rows: Vec<String>,
    /// The width and height of a cell, which the entity's scale multiplies.
    pub cell_size: Vec2,
    /// The grid's whole thickness along Z. A [flat](crate::PhysicsSpace::flat) game has no use for it.
    pub depth: f32,
    /// As [`Collider::sensor`].
    pub sensor: bool,
    /// As [`Collider::friction`].
    pub friction: f32,
    /// As [`Collider::restitution`].
    pub restitution: f32,
    /// As [`Collider::collides_with`].
    pub collides_with: LayerMask,
}

/// What a cell of a [`TileCollider`] holds.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum TileShape {
    /// Nothing: `.`, a space, a letter, or any other character that is not listed here.
    #[default]
    Empty = b'.',
    /// `#`, the whole cell.
    Solid = b'#',
    /// `-`, a [one-way](crate::OneWay) platform along its top.
    OneWay = b'-',
    /// `/`, a ramp that rises to the right.
    SlopeUp = b'/',
    /// `\`, a ramp that falls to the right.
    SlopeDown = b'\\',
}

impl From<u8> for TileShape {
    fn from(character: u8) -> Self {
        match character {
            b'#' => Self::Solid,
            b'-' => Self::OneWay,
            b'/' => Self::SlopeUp,
            b'\\' => Self::SlopeDown,
            _ => Self::Empty,
        }
    }
}

impl TileCollider {
    /// The most columns, and the most rows, that [`set`](Self::set) makes.
    pub const MAX_SIZE: usize = 1 << 16;

    /// A grid of cubes with sides of this length. The rows can be a text's `lines()`.
    pub fn new(cell_size: f32, rows: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let rows = rows.into_iter().map(|row| ascii(row.as_ref())).collect();
        Self { rows, cell_size: Vec2::splat(cell_size), depth: cell_size, ..Self::default() }
    }

    /// What is in the cell with this column and row. Outside the grid, that is nothing.
    pub fn get(&self, cell: IVec2) -> TileShape {
        let character = || {
            let row = self.rows.get(usize::try_from(cell.y).ok()?)?;
            row.as_bytes().get(usize::try_from(cell.x).ok()?).copied()
        };
        character().map_or(TileShape::Empty, TileShape::from)
    }

    /// Changes a cell, and grows the grid if it lies beyond.
    ///
    /// This returns false, and does nothing, for a cell left of or above the grid, or past
    /// [`MAX_SIZE`](Self::MAX_SIZE).
    pub fn set(&mut self, cell: IVec2, tile: TileShape) -> bool {
        let index = |at: i32| usize::try_from(at).ok().filter(|&at| at < Self::MAX_SIZE);
        let (Some(column), Some(row)) = (index(cell.x), index(cell.y)) else { return false };
        if self.rows.len() <= row {
            self.rows.resize(row + 1, String::new());
        }
        let row = &mut self.rows[row];
        if column < row.len() && !row.as_bytes()[column].is_ascii() {
            *row = ascii(row);
        }
        while row.len() <= column {
            row.push('.');
        }
        row.replace_range(column..=column, char::from(tile as u8).encode_utf8(&mut [0; 4]));
        true
    }

    /// The column and row at a point of the entity's own space.
    pub fn cell_at(&self, point: Vec2) -> IVec2 {
        (vec2(point.x, -point.y) / self.cell_size).floor().as_ivec2()
    }

    /// The middle of a cell, in the entity's own space.
    pub fn center(&self, cell: IVec2) -> Vec2 {
        (cell.as_vec2() + 0.5) * self.cell_size * vec2(1.0, -1.0)
    }
}

/// A row in which each character is one byte.
fn ascii(row: &str) -> String {
    row.replace(|character: char| !character.is_ascii(), ".")
}

impl Default for TileCollider {
    /// An empty grid, whose cells have sides of 1.
    fn default() -> Self {
        let Collider { sensor, friction, restitution, collides_with, .. } = Collider::default();
        let (rows, cell_size, depth) = (Vec::new(), Vec2::ONE, 1.0);
        Self { rows, cell_size, depth, sensor, friction, restitution, collides_with }
    }
}
