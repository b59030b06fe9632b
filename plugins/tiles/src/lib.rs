//! Draws tile maps, and loads them from the files of [Tiled](https://www.mapeditor.org).
//!
//! Add [`Tiles`] to a game, or load this crate's library as a plugin.
//!
//! A `TileMap` gets a child for each layer and object of its file. A `TileLayer` gets a child for each chunk of its
//! cells. A chunk is drawn as one square, whose shader looks each pixel's tile up in a texture of the cells.

mod chunks;
mod collision;
mod drawing;
mod maps;
mod objects;
mod parallax;
mod tmx;

use rekindle_api::prelude::*;

pub use rekindle_tiles_types::*;

/// The module `tiles`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tiles;

impl Module for Tiles {
    fn name(&self) -> &'static str {
        "tiles"
    }

    fn build(&self, app: &mut App) {
        app.register_type::<TileMap>().register_type::<TileLayer>().register_type::<MapObject>();
        app.assets.add_loader_with_files(&["tmx"], tmx::load);
        drawing::build(app);
        app.add_system(Schedule::PostUpdate, follow)
            .named("tiles.follow")
            .before_if_present("core.world_transforms");
    }

    fn resume(&self, app: &mut App) {
        drawing::keep_textures(app);
    }
}

fn follow(app: &mut App) {
    maps::follow(app);
    chunks::follow(app);
    drawing::keep_textures(app);
    parallax::follow(app);
}

export_module!(Tiles);

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tiles.md")]
struct Manual;
