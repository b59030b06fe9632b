//! Draws a chunk: as a square for each sheet that it uses, and a sprite for each other tile.

use std::collections::{BTreeSet, HashMap};

use rekindle_api::ShaderData;
use rekindle_api::prelude::*;
use rekindle_tiles_types::{Tile, TileLayer, TilePicture, Tileset};

use crate::chunks::{Cells, Chunk, is_loading};

const SHADER: &str = "tiles/sheet";
/// Of one tileset, as in `sheet.wgsl`.
pub const MAX_FRAMES: usize = 256;

pub const SQUARE: MeshRenderer = MeshRenderer {
    double_sided: true,
    cast_shadows: false,
    ..MeshRenderer::new(Mesh::QUAD, Color::WHITE).unlit()
};

/// The parameters of `sheet.wgsl`.
#[derive(Reflect)]
struct TileSheet {
    cells: Handle<Texture>,
    sheet: Handle<Texture>,
    /// The first tile of the sheet, and the first that is beyond it.
    numbers: UVec2,
    tile_size: UVec2,
    columns: u32,
    margin: u32,
    spacing: u32,
    frame_count: u32,
    /// Each is an animated tile, the tile that shows, the time until which it does, and the time of all its frames.
    frames: Vec<UVec4>,
}

/// The textures of chunks' cells. Those follow from the state, and are no part of it.
#[derive(Default)]
struct Textures(HashMap<Entity, Handle<Texture>>);

pub fn build(app: &mut App) {
    app.register_type::<TileSheet>();
    app.assets.insert(SHADER, &ShaderData(include_str!("sheet.wgsl").into()));
}

pub fn texture(app: &App, path: &str) -> Handle<Texture> {
    app.assets
        .try_load(path)
        .inspect_err(|cause| error!("a picture of a map is left out: {cause}"))
        .unwrap_or_default()
}

pub fn sprite(app: &App, picture: &TilePicture) -> Sprite {
    Sprite {
        region: picture.region,
        pixelated: true,
        ..Sprite::new(texture(app, &picture.image), picture.size)
    }
}

pub fn set(app: &mut App, chunk: Entity, layer: &TileLayer, cells: &Cells) {
    for child in app.scene.children(chunk).to_vec() {
        app.scene.despawn(child);
    }
    let drawn_on = app.scene.get::<Layer>(chunk).copied().unwrap_or_default();
    let (mut sheets, mut children) = (BTreeSet::new(), Vec::new());
    for (cell, tile) in cells.filled() {
        let Some((at, own)) = layer.tileset_of(tile) else { continue };
        if let Some(picture) = layer.tilesets[at].pictures.get(&own) {
            let sprite =
                Sprite { color: layer.color, pixelated: layer.pixelated, ..sprite(app, picture) };
            children.push(
                app.scene.spawn("", (place_of(picture, layer, cell, tile), sprite, drawn_on)),
            );
        } else if layer.tilesets[at].pictures.is_empty() {
            sheets.insert(at);
        }
    }

    let (size, texture) =
        (cells.size().as_vec2() * layer.cell_size, make_texture(app, chunk, cells));
    let place = Transform::from_xyz(size.x / 2.0, -size.y / 2.0, 0.0).with_scale(size.extend(1.0));
    let look = MeshRenderer { color: layer.color, pixelated: layer.pixelated, ..SQUARE };
    for at in sheets {
        let beyond = layer.tilesets.get(at + 1).map_or(u32::MAX, |next| next.first);
        let (material, sheet) = (
            Material::new(app.assets.load(SHADER)),
            sheet(app, &layer.tilesets[at], beyond, texture),
        );
        children.push(app.scene.spawn("", (place, look, material, sheet, drawn_on)));
    }
    children.into_iter().for_each(|child| app.scene.set_parent(child, chunk));
}

/// A picture stands on the bottom left corner of its cell.
fn place_of(picture: &TilePicture, layer: &TileLayer, cell: UVec2, tile: Tile) -> Transform {
    let sign = |flag| if tile.has(flag) { -1.0 } else { 1.0 };
    let (x, y) = (sign(Tile::FLIP_X), sign(Tile::FLIP_Y));
    let (size, turn, scale) = match tile.has(Tile::FLIP_DIAGONAL) {
        true => {
            (vec2(picture.size.y, picture.size.x), std::f32::consts::FRAC_PI_2, vec3(-y, x, 1.0))
        }
        false => (picture.size, 0.0, vec3(x, y, 1.0)),
    };
    let middle =
        vec2(cell.x as f32, -1.0 - cell.y as f32) * layer.cell_size + picture.offset + size / 2.0;
    Transform { rotation: Quat::from_rotation_z(turn), translation: middle.extend(0.0), scale }
}

fn sheet(app: &App, tileset: &Tileset, beyond: u32, cells: Handle<Texture>) -> TileSheet {
    let mut frames = Vec::new();
    for (&tile, all) in &tileset.animations {
        let (total, mut end) =
            (all.iter().fold(0u32, |sum, it| sum.saturating_add(it.milliseconds)), 0u32);
        if total > 0 && frames.len() + all.len() <= MAX_FRAMES {
            for frame in all {
                end = end.saturating_add(frame.milliseconds);
                frames.push(UVec4::new(tile, frame.tile, end, total));
            }
        }
    }
    let Tileset { first, tile_size, columns, margin, spacing, .. } = *tileset;
    let (sheet, numbers, frame_count) =
        (texture(app, &tileset.image), UVec2::new(first, beyond), frames.len() as u32);
    TileSheet {
        cells,
        sheet,
        numbers,
        tile_size,
        columns: columns.max(1),
        margin,
        spacing,
        frame_count,
        frames,
    }
}

/// A pixel has a tile's number in its low 21 bits, and its flags above those.
fn make_texture(app: &mut App, chunk: Entity, cells: &Cells) -> Handle<Texture> {
    let size = cells.size();
    let mut data = TextureData::filled(size.x, size.y, Color::BLACK);
    for (cell, tile) in cells.filled().filter(|(_, tile)| tile.number() <= Tile::MAX_NUMBER) {
        let bits = tile.number() | tile.0 >> 29 << 21 | 0xff << 24;
        data.pixels[(cell.y * size.x + cell.x) as usize] = bits.to_le_bytes();
    }
    let texture = app.assets.insert_transient(&format!("tiles/cells of {chunk}"), &data);
    textures(app).insert(chunk, texture);
    texture
}

fn textures(app: &mut App) -> &mut HashMap<Entity, Handle<Texture>> {
    if !app.resources.contains::<Transient<Textures>>() {
        app.resources.insert(Transient(Textures::default()));
    }
    &mut app.resources.get_mut::<Transient<Textures>>().expect("it has just been inserted").0.0
}

/// Makes the textures that a reload or a restore has taken, and frees those of chunks that are gone.
pub fn keep_textures(app: &mut App) {
    let chunks: Vec<_> =
        app.scene.query_ref::<(Entity, &Chunk)>().map(|(entity, &chunk)| (entity, chunk)).collect();
    for (entity, chunk) in chunks {
        if textures(app).contains_key(&entity) {
            continue;
        }
        let Some(layer) = app.scene.get::<TileLayer>(chunk.layer) else { continue };
        let (cells, is_incomplete) =
            (Cells::of(layer, chunk.key, &app.assets), is_loading(app, layer));
        make_texture(app, entity, &cells);
        if is_incomplete {
            textures(app).remove(&entity);
        }
    }
    let mut all = std::mem::take(textures(app));
    for (_, texture) in all.extract_if(|&chunk, _| !app.scene.contains(chunk)) {
        app.assets.remove(texture);
    }
    *textures(app) = all;
}
