//! The components and assets of Rekindle's `tiles` module.
//!
//! ```
//! use rekindle_api::prelude::*;
//! use rekindle_tiles_types::TileMap;
//!
//! fn build(app: &mut App) {
//!     app.scene.spawn("cave", TileMap::new(app.assets.load("cave.tmx")));
//! }
//! ```

mod layer;
mod map;
mod tileset;

pub use layer::{CHUNK, ChunkKey, TileLayer};
pub use map::{LayerContent, MapLayer, MapObject, TileMap, TiledMap};
pub use tileset::{Tile, TileFrame, TilePicture, Tileset};
