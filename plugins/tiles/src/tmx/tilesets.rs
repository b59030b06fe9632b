//! Reads tilesets, and the pictures of single tiles.

use std::path::Path;

use rekindle_api::Error;
use rekindle_api::prelude::*;
use rekindle_tiles_types::{Tile, TileFrame, TilePicture, Tileset};

use crate::drawing::MAX_FRAMES;

/// `folder` and `path` are the map's.
pub fn read(map: &tiled::Map, folder: &str, path: &str) -> Result<Vec<Tileset>, Error> {
    let (mut all, mut first) = (Vec::new(), 1u32);
    for source in map.tilesets() {
        let mut tileset = Tileset {
            first,
            image: source.image.as_ref().map_or(String::new(), |it| asset_path(folder, &it.source)),
            tile_size: UVec2::new(source.tile_width, source.tile_height),
            columns: source.columns,
            margin: source.margin,
            spacing: source.spacing,
            ..Tileset::default()
        };
        let fills_cell = source.image.is_some()
            && (source.tile_width, source.tile_height) == (map.tile_width, map.tile_height)
            && (source.offset_x, source.offset_y) == (0, 0);
        for (id, tile) in source.tiles() {
            first = first.max(tileset.first.saturating_add(id).saturating_add(1));
            if !tile.user_type.is_empty() {
                tileset.classes.insert(id, tile.user_type.clone());
            }
            if let Some(frames) = &tile.animation {
                let frames = frames
                    .iter()
                    .map(|it| TileFrame { tile: it.tile_id, milliseconds: it.duration });
                tileset.animations.insert(id, frames.collect());
            }
            if !fills_cell {
                tileset.pictures.extend(picture(source, id, folder).map(|it| (id, it)));
            }
        }
        if first > Tile::MAX_NUMBER {
            return Err(Error::new(format!(
                "its tilesets have over {} tiles; use fewer",
                Tile::MAX_NUMBER
            )));
        }
        let name = &source.name;
        if source.image.as_ref().is_some_and(|image| image.transparent_colour.is_some()) {
            warn!(
                "`{path}` is drawn without the transparent colour of `{name}`; give its picture an alpha channel"
            );
        }
        let frames: usize = tileset.animations.values().map(Vec::len).sum();
        if frames > if fills_cell { MAX_FRAMES } else { 0 } {
            warn!(
                "`{path}` has still tiles in `{name}`: only those that fill one cell are animated, with {MAX_FRAMES} frames in all"
            );
        }
        all.push(tileset);
    }
    Ok(all)
}

pub fn asset_path(folder: &str, relative: &Path) -> String {
    format!("{folder}{}", relative.display())
}

pub fn whole(image: &tiled::Image, folder: &str) -> TilePicture {
    let size = vec2(image.width as f32, image.height as f32);
    TilePicture { image: asset_path(folder, &image.source), size, ..TilePicture::default() }
}

pub fn picture(tileset: &tiled::Tileset, id: u32, folder: &str) -> Option<TilePicture> {
    let tile = tileset.get_tile(id)?;
    let all = whole(tile.image.as_ref().or(tileset.image.as_ref())?, folder);
    let (corner, size) = match (&tile.image, &tile.image_rect) {
        (Some(_), Some(it)) => {
            (IVec2::new(it.x, it.y).as_vec2(), IVec2::new(it.width, it.height).as_vec2())
        }
        (Some(_), None) => (Vec2::ZERO, all.size),
        (None, _) => {
            let (size, columns) = (
                vec2(tileset.tile_width as f32, tileset.tile_height as f32),
                tileset.columns.max(1),
            );
            let cell = UVec2::new(id % columns, id / columns).as_vec2();
            (cell * (size + tileset.spacing as f32) + tileset.margin as f32, size)
        }
    };
    let region = Region { corner: corner / all.size, size: size / all.size };
    Some(TilePicture {
        region,
        size,
        offset: vec2(tileset.offset_x as f32, -tileset.offset_y as f32),
        ..all
    })
}
