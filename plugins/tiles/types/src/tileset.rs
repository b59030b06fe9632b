//! Tiles, and the pictures that they come from.

use std::collections::BTreeMap;

use rekindle_api::prelude::*;

/// What a cell holds: a tile's number, with Tiled's three flags for flipping in its top bits.
///
/// Numbers start at 1, and run on through all the tilesets of a layer.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tile(pub u32);

impl Tile {
    /// Nothing.
    pub const EMPTY: Self = Self(0);
    /// The flag that mirrors it from left to right.
    pub const FLIP_X: u32 = 1 << 31;
    /// The flag that mirrors it from top to bottom.
    pub const FLIP_Y: u32 = 1 << 30;
    /// The flag that first swaps its X and its Y.
    pub const FLIP_DIAGONAL: u32 = 1 << 29;
    /// The greatest number that is drawn.
    pub const MAX_NUMBER: u32 = (1 << 21) - 1;

    /// Its number without the flags.
    pub fn number(self) -> u32 {
        self.0 & (Self::FLIP_DIAGONAL - 1)
    }

    /// Whether it has one of the flags.
    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }
}

/// A sheet of tiles. Its own count row by row from 0.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct Tileset {
    /// The [`Tile`] number of its first.
    pub first: u32,
    /// The sheet's path in the asset folder, or the name of a texture from code. It is empty if there is none.
    pub image: String,
    /// A tile's width and height, in pixels.
    pub tile_size: UVec2,
    /// How many tiles a row has.
    pub columns: u32,
    /// The pixels around all tiles.
    pub margin: u32,
    /// The pixels between two.
    pub spacing: u32,
    /// The classes of its tiles. `solid`, `one-way`, `slope-up` and `slope-down` make them collide.
    pub classes: BTreeMap<u32, String>,
    /// The frames of those that are animated.
    pub animations: BTreeMap<u32, Vec<TileFrame>>,
    /// Those that do not fill exactly one cell from the sheet. Each is drawn as a sprite.
    pub pictures: BTreeMap<u32, TilePicture>,
}

/// One frame of an animated tile.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TileFrame {
    /// The tile of the same tileset that shows.
    pub tile: u32,
    /// For how long.
    pub milliseconds: u32,
}

/// A part of a picture.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct TilePicture {
    /// Its path in the asset folder.
    pub image: String,
    /// The part.
    pub region: Region,
    /// Its width and height in the world.
    pub size: Vec2,
    /// From the bottom left corner of its cell to its own.
    pub offset: Vec2,
}

impl Tileset {
    /// A sheet with so many square tiles in a row, each of so many pixels. Its first is `Tile(1)`.
    pub fn new(image: &str, columns: u32, side: u32) -> Self {
        Self {
            first: 1,
            image: image.into(),
            tile_size: UVec2::splat(side),
            columns,
            ..Self::default()
        }
    }
}
