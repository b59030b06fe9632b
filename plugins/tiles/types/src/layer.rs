//! A grid of tiles.

use std::collections::BTreeMap;

use rekindle_api::AssetServer;
use rekindle_api::prelude::*;

use crate::{LayerContent, Tile, TiledMap, Tileset};

/// Cells are kept, and drawn, in squares with sides of so many.
pub const CHUNK: i32 = 256;

/// The column and the row of such a square.
pub type ChunkKey = (i32, i32);

/// Draws a grid of tiles. The entity is at the top left corner of the cell (0, 0). Columns count to the right, and
/// rows downwards.
///
/// The state holds only the cells that the game has [set](Self::set). They lie over those of any file.
#[derive(Reflect, Clone, Debug, PartialEq)]
pub struct TileLayer {
    /// In the order of their numbers.
    pub tilesets: Vec<Tileset>,
    /// A cell's width and height in the world.
    pub cell_size: Vec2,
    /// Multiplies all its tiles.
    pub color: Color,
    /// Whether their pixels stay sharp squares.
    pub pixelated: bool,
    /// The class of each tile that has none of its own. With `sensor`, all tiles are a sensor.
    pub class: String,
    /// The file, and the id there of the layer that has its cells.
    pub source: (Handle<TiledMap>, u32),
    /// For each chunk, a number that changes with each edit, and the cells by their positions in it.
    #[doc(hidden)]
    pub changes: BTreeMap<ChunkKey, (u64, BTreeMap<u16, Tile>)>,
}

impl TileLayer {
    /// An empty one, whose cells are as large as the tiles' pixels.
    pub fn new(tileset: Tileset) -> Self {
        Self { cell_size: tileset.tile_size.as_vec2(), tilesets: vec![tileset], ..Self::default() }
    }

    /// What is in a cell.
    pub fn get(&self, assets: &AssetServer, cell: IVec2) -> Tile {
        let (chunk, at) = Self::locate(cell);
        let changed = self.changes.get(&chunk).and_then(|(_, cells)| cells.get(&at));
        let of_file = || self.file_cells(assets)?.get(&chunk)?.get(usize::from(at));
        changed.or_else(of_file).copied().unwrap_or_default()
    }

    /// Changes a cell, anywhere.
    pub fn set(&mut self, cell: IVec2, tile: Tile) {
        let (chunk, at) = Self::locate(cell);
        let (stamp, cells) = self.changes.entry(chunk).or_default();
        if cells.insert(at, tile) != Some(tile) {
            let edit = u64::from(at) << 32 | u64::from(tile.0);
            *stamp =
                (stamp.rotate_left(23) ^ edit).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
        }
    }

    /// The column and the row at a point of the entity's own space.
    pub fn cell_at(&self, point: Vec2) -> IVec2 {
        (vec2(point.x, -point.y) / self.cell_size).floor().as_ivec2()
    }

    /// The middle of a cell, in the entity's own space.
    pub fn center(&self, cell: IVec2) -> Vec2 {
        (cell.as_vec2() + 0.5) * self.cell_size * vec2(1.0, -1.0)
    }

    /// A tile's class, which is empty if it has none.
    pub fn class_of(&self, tile: Tile) -> &str {
        let Some((at, own)) = self.tileset_of(tile) else { return "" };
        self.tilesets[at].classes.get(&own).unwrap_or(&self.class)
    }

    /// The position of a tile's tileset, and its number within that.
    pub fn tileset_of(&self, tile: Tile) -> Option<(usize, u32)> {
        let at = self.tilesets.iter().rposition(|it| it.first <= tile.number())?;
        (tile.number() > 0).then(|| (at, tile.number() - self.tilesets[at].first))
    }

    #[doc(hidden)]
    pub fn file_cells<'a>(
        &self,
        assets: &'a AssetServer,
    ) -> Option<&'a BTreeMap<ChunkKey, Vec<Tile>>> {
        match &assets.get(self.source.0)?.layers.iter().find(|it| it.id == self.source.1)?.content {
            LayerContent::Tiles(chunks) => Some(chunks),
            _ => None,
        }
    }

    /// A cell's chunk, and its position in that.
    #[doc(hidden)]
    pub fn locate(cell: IVec2) -> (ChunkKey, u16) {
        let within = cell.rem_euclid(IVec2::splat(CHUNK));
        (cell.div_euclid(IVec2::splat(CHUNK)).into(), (within.y * CHUNK + within.x) as u16)
    }
}

impl Default for TileLayer {
    fn default() -> Self {
        Self {
            tilesets: Vec::new(),
            cell_size: Vec2::ONE,
            color: Color::WHITE,
            pixelated: true,
            class: String::new(),
            source: (Handle::NONE, 0),
            changes: BTreeMap::new(),
        }
    }
}
