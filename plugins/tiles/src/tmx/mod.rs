//! Reads Tiled's `.tmx` files.

mod objects;
mod tilesets;

use std::collections::BTreeMap;
use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rekindle_api::prelude::*;
use rekindle_api::{AssetFiles, Error};
use rekindle_tiles_types::{ChunkKey, LayerContent, MapLayer, Tile, TileLayer, TiledMap};
use tiled::{LayerType, Orientation};

/// Of all layers together. They take a quarter of a megabyte each.
const MAX_CHUNKS: usize = 1024;

pub fn load(file: &[u8], files: &AssetFiles) -> Result<TiledMap, Error> {
    let path = files.asset_path();
    let (folder, name) = path.split_at(path.rfind(['/', ':']).map_or(0, |at| at + 1));
    let read = |other: &Path| match other == Path::new(name) {
        true => Ok(Cursor::new(file.to_vec())),
        false => files.read(&other.to_string_lossy()).map(Cursor::new),
    };
    let source = tiled::Loader::with_reader(read).load_tmx_map(name).map_err(|error| {
        Error::new(match error {
            tiled::Error::ResourceLoadingError { err, .. } => err.to_string(),
            tiled::Error::InvalidEncodingFormat { .. } => {
                format!("{error}; choose CSV, zlib or gzip as its Tile Layer Format")
            }
            _ => format!("it is no whole map: {error}; save it again from Tiled"),
        })
    })?;
    if source.orientation != Orientation::Orthogonal {
        return Err(Error::new(format!(
            "it is {}; only orthogonal maps are supported",
            source.orientation
        )));
    }

    let cell_size = vec2(source.tile_width as f32, source.tile_height as f32);
    let map = TiledMap {
        size: vec2(source.width as f32, source.height as f32) * cell_size,
        cell_size,
        tilesets: tilesets::read(&source, folder, &path)?,
        properties: objects::properties(&source.properties, folder),
        ..TiledMap::default()
    };
    let origin = vec2(source.parallax_origin_x, -source.parallax_origin_y);
    let mut reading = Reading { map, folder, origin, depth: 0.0, chunks: 0 };
    let top = Group { offset: Vec2::ZERO, parallax: Vec2::ONE, color: Vec4::ONE, visible: true };
    source.layers().try_for_each(|layer| reading.layer(layer, top))?;
    Ok(reading.map)
}

/// What a layer and its groups do to all in it.
#[derive(Clone, Copy)]
struct Group {
    offset: Vec2,
    parallax: Vec2,
    color: Vec4,
    visible: bool,
}

struct Reading<'a> {
    map: TiledMap,
    /// The map's, in the asset folder.
    folder: &'a str,
    /// Where the camera is when layers with parallax are in their places.
    origin: Vec2,
    /// The Z of the next layer.
    depth: f32,
    chunks: usize,
}

impl Reading<'_> {
    fn layer(&mut self, layer: tiled::Layer<'_>, above: Group) -> Result<(), Error> {
        let Color { r, g, b, a } = layer.tint_color.map_or(Color::WHITE, objects::color);
        let group = Group {
            offset: above.offset + vec2(layer.offset_x, -layer.offset_y),
            parallax: above.parallax * vec2(layer.parallax_x, layer.parallax_y),
            color: above.color * vec4(r, g, b, a * layer.opacity),
            visible: above.visible && layer.visible,
        };
        let content = match layer.layer_type() {
            LayerType::Group(layers) => {
                return layers.layers().try_for_each(|it| self.layer(it, group));
            }
            LayerType::Tiles(tiles) => Some(LayerContent::Tiles(self.cells(&tiles)?)),
            LayerType::Image(it) => it.image.as_ref().map(|image| {
                LayerContent::Image(
                    tilesets::whole(image, self.folder),
                    BVec2::new(it.repeat_x, it.repeat_y),
                )
            }),
            LayerType::Objects(all) => {
                let corner = group.offset.extend(self.depth);
                self.map.objects.extend(
                    all.objects().map(|it| objects::read(&it, corner, group.visible, self.folder)),
                );
                None
            }
        };
        if let Some(content) = content {
            let Group { offset, parallax, color, visible } = group;
            self.map.layers.push(MapLayer {
                // Early versions of Tiled gave layers no ids.
                id: if layer.id() == 0 { u32::MAX - self.depth as u32 } else { layer.id() },
                name: layer.name.clone(),
                class: layer.user_type.clone(),
                place: (offset - self.origin * (1.0 - parallax)).extend(self.depth),
                parallax,
                color: Color::rgba(color.x, color.y, color.z, color.w),
                visible,
                content,
            });
        }
        self.depth += 1.0;
        Ok(())
    }

    fn cells(
        &mut self,
        layer: &tiled::TileLayer<'_>,
    ) -> Result<BTreeMap<ChunkKey, Vec<Tile>>, Error> {
        let areas = match layer {
            tiled::TileLayer::Finite(it) => {
                let size = UVec2::new(it.width(), it.height()).as_ivec2();
                // `tiled` does not compare a layer's size with its data, and panics for a cell beyond that.
                if catch_unwind(AssertUnwindSafe(|| it.get_tile_data(size.x - 1, size.y - 1)))
                    .is_err()
                {
                    return Err(Error::new(
                        "it is no whole map: a layer has too few cells; save it again from Tiled",
                    ));
                }
                vec![(IVec2::ZERO, size)]
            }
            tiled::TileLayer::Infinite(it) => {
                let size = UVec2::new(tiled::ChunkData::WIDTH, tiled::ChunkData::HEIGHT).as_ivec2();
                it.chunk_data().map(|(at, _)| (IVec2::from(at) * size, size)).collect()
            }
        };
        let mut chunks = BTreeMap::<_, Vec<_>>::new();
        for (corner, size) in areas {
            for cell in
                (0..size.y).flat_map(|y| (0..size.x).map(move |x| corner + IVec2::new(x, y)))
            {
                let Some(tile) = layer.get_tile(cell.x, cell.y) else { continue };
                let flags = u32::from(tile.flip_h) * Tile::FLIP_X
                    + u32::from(tile.flip_v) * Tile::FLIP_Y
                    + u32::from(tile.flip_d) * Tile::FLIP_DIAGONAL;
                let (key, at) = TileLayer::locate(cell);
                let cells = chunks.entry(key).or_default();
                self.chunks += usize::from(cells.is_empty());
                if self.chunks > MAX_CHUNKS {
                    return Err(Error::new(format!(
                        "its layers cover over {MAX_CHUNKS} squares of 256 cells; split it up"
                    )));
                }
                cells.resize(cells.len().max(usize::from(at) + 1), Tile::EMPTY);
                cells[usize::from(at)] =
                    Tile((self.map.tilesets[tile.tileset_index()].first + tile.id()) | flags);
            }
        }
        Ok(chunks)
    }
}
