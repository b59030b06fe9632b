//! Maps from Tiled's files. A pixel of theirs is a unit of the world, and their Y is turned to point up.

use std::collections::BTreeMap;

use rekindle_api::prelude::*;

use crate::{ChunkKey, Tile, TilePicture, Tileset};

/// Gives the entity a child for each layer and each object of a map, once that has loaded. They follow the file as it
/// is saved. The entity is at the map's top left corner.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
pub struct TileMap {
    /// With [`Handle::NONE`], there are no such children.
    pub map: Handle<TiledMap>,
}

impl TileMap {
    /// Of this map.
    pub const fn new(map: Handle<TiledMap>) -> Self {
        Self { map }
    }
}

/// An asset from a `.tmx` file, and the tilesets and templates that it refers to.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct TiledMap {
    /// Its width and height in the world.
    pub size: Vec2,
    /// Those of a cell.
    pub cell_size: Vec2,
    /// In the order of their numbers.
    pub tilesets: Vec<Tileset>,
    /// Its layers of tiles and of images, from back to front.
    pub layers: Vec<MapLayer>,
    /// The objects of all its layers.
    pub objects: Vec<MapObject>,
    /// Its custom properties, by their names.
    pub properties: BTreeMap<String, Value>,
}

/// A layer of a [`TiledMap`], with what its groups do to it.
#[derive(Reflect, Clone, Debug, PartialEq)]
pub struct MapLayer {
    /// No other layer of the map has it.
    pub id: u32,
    /// What Tiled calls it.
    pub name: String,
    /// Its class.
    pub class: String,
    /// Its top left corner. Z counts the layers behind it.
    pub place: Vec3,
    /// How far it moves across the window as the camera does: 1 with the world, and 0 not at all.
    pub parallax: Vec2,
    /// Its tint and opacity.
    pub color: Color,
    /// Whether it is drawn. A hidden one still collides.
    pub visible: bool,
    /// What it has.
    pub content: LayerContent,
}

/// What a [`MapLayer`] has.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LayerContent {
    /// The cells of each chunk, row by row. Empty ones at its end may be left out.
    Tiles(BTreeMap<ChunkKey, Vec<Tile>>),
    /// A picture, and whether it repeats along X and Y.
    Image(TilePicture, BVec2),
}

/// An object of a [`TiledMap`], and a component of the entity that is spawned for it.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct MapObject {
    /// No other object of the map has it.
    pub id: u32,
    /// What Tiled calls it.
    pub name: String,
    /// Its class, or that of its tile. If a prefab has this name, the entity is an instance of that.
    pub class: String,
    /// Its middle, and its turn. A mirrored one has a negative scale.
    pub place: Transform,
    /// Its width and height, which are 0 for a point.
    pub size: Vec2,
    /// The points of a line or a polygon, from its place.
    pub points: Vec<Vec2>,
    /// The picture of its tile, if it is one and is visible.
    pub picture: Option<TilePicture>,
    /// Its custom properties. One with a name such as `Slime.speed` also sets that field.
    pub properties: BTreeMap<String, Value>,
}
