//! Keeps a child of each `TileLayer` for each chunk of its cells.

use std::collections::{BTreeMap, BTreeSet};

use rekindle_api::AssetServer;
use rekindle_api::prelude::*;
use rekindle_tiles_types::{CHUNK, ChunkKey, Tile, TileLayer};

use crate::maps::version_of;
use crate::{collision, drawing};

/// The chunks that have been made for the entity's layer.
#[derive(Reflect, Default)]
struct Chunks {
    /// The layer as it was then, without its changes; the version of its file; and the entity's `Layer`.
    made_from: (TileLayer, u64, Layer),
    /// Each one's entity, and the stamp of its changes.
    all: BTreeMap<ChunkKey, (Entity, u64)>,
}

/// Marks the entity of a chunk, which is at its top left corner.
#[derive(Reflect, Clone, Copy)]
pub struct Chunk {
    pub layer: Entity,
    pub key: ChunkKey,
}

/// The tiles of one chunk, row by row.
pub struct Cells(Vec<Tile>);

impl Cells {
    pub fn of(layer: &TileLayer, key: ChunkKey, assets: &AssetServer) -> Self {
        let mut cells =
            layer.file_cells(assets).and_then(|all| all.get(&key)).cloned().unwrap_or_default();
        for (&at, &tile) in layer.changes.get(&key).iter().flat_map(|(_, changes)| changes) {
            cells.resize(cells.len().max(usize::from(at) + 1), Tile::EMPTY);
            cells[usize::from(at)] = tile;
        }
        Self(cells)
    }

    /// Those that are not empty, each with its column and row in the chunk.
    pub fn filled(&self) -> impl Iterator<Item = (UVec2, Tile)> {
        let cell = |at: u32| UVec2::new(at % CHUNK as u32, at / CHUNK as u32);
        (0..)
            .zip(&self.0)
            .filter(|(_, tile)| tile.number() != 0)
            .map(move |(at, &tile)| (cell(at), tile))
    }

    /// The columns and rows that hold all of those, and at least one.
    pub fn size(&self) -> UVec2 {
        self.filled().fold(UVec2::ZERO, |most, (cell, _)| most.max(cell)) + 1
    }
}

/// Whether the file that a layer's cells come from has yet to load.
pub fn is_loading(app: &App, layer: &TileLayer) -> bool {
    layer.source.0 != Handle::NONE && app.assets.get(layer.source.0).is_none()
}

pub fn follow(app: &mut App) {
    let abandoned: Vec<_> = app
        .scene
        .query_ref::<(Entity, With<Chunks>, Without<TileLayer>)>()
        .map(|it| it.0)
        .collect();
    for entity in abandoned {
        let chunks = app.scene.remove::<Chunks>(entity).unwrap_or_default();
        chunks.all.into_values().for_each(|(chunk, _)| _ = app.scene.despawn(chunk));
    }

    let mut work = Vec::new();
    for (entity, layer, chunks, drawn_on) in
        app.scene.query_ref::<(Entity, &TileLayer, Option<&Chunks>, Option<&Layer>)>()
    {
        if is_loading(app, layer) {
            continue;
        }
        let (version, drawn_on) =
            (version_of(app, layer.source.0), drawn_on.copied().unwrap_or_default());
        let same = chunks.filter(|Chunks { made_from: old, .. }| {
            looks_alike(&old.0, layer) && (old.1, old.2) == (version, drawn_on)
        });
        let mut keys = BTreeSet::from_iter(
            layer.changes.keys().chain(chunks.iter().flat_map(|it| it.all.keys())),
        );
        keys.extend(layer.file_cells(&app.assets).into_iter().flat_map(BTreeMap::keys));
        let stamped =
            keys.into_iter().map(|key| (*key, layer.changes.get(key).map_or(0, |it| it.0)));
        let behind = stamped.filter(|(key, stamp)| {
            same.and_then(|it| it.all.get(key)).is_none_or(|it| it.1 != *stamp)
        });
        let behind: Vec<_> =
            behind.map(|(key, stamp)| (key, stamp, Cells::of(layer, key, &app.assets))).collect();
        if !behind.is_empty() {
            work.push((entity, (without_changes(layer), version, drawn_on), behind));
        }
    }

    for (entity, made_from, behind) in work {
        let mut all = app.scene.remove::<Chunks>(entity).unwrap_or_default().all;
        for (key, stamp, cells) in behind {
            let kept = all.get(&key).map(|it| it.0).filter(|&chunk| app.scene.contains(chunk));
            let chunk = kept.unwrap_or_else(|| app.scene.spawn("", Chunk { layer: entity, key }));
            let corner = IVec2::from(key).as_vec2() * CHUNK as f32 * made_from.0.cell_size;
            app.scene.insert(chunk, (Transform::from_xyz(corner.x, -corner.y, 0.0), made_from.2));
            app.scene.set_parent(chunk, entity);
            collision::set(app, chunk, &made_from.0, &cells);
            drawing::set(app, chunk, &made_from.0, &cells);
            all.insert(key, (chunk, stamp));
        }
        app.scene.insert(entity, Chunks { made_from, all });
    }
}

fn looks_alike(one: &TileLayer, other: &TileLayer) -> bool {
    let parts = |it: &TileLayer| (it.cell_size, it.color, it.pixelated, it.source);
    parts(one) == parts(other) && (&one.tilesets, &one.class) == (&other.tilesets, &other.class)
}

fn without_changes(layer: &TileLayer) -> TileLayer {
    TileLayer {
        tilesets: layer.tilesets.clone(),
        class: layer.class.clone(),
        changes: BTreeMap::new(),
        ..*layer
    }
}
