//! Gives a chunk the collider that the classes of its tiles ask for.

use rekindle_api::prelude::*;
use rekindle_physics_types::{TileCollider, TileShape};
use rekindle_tiles_types::{Tile, TileLayer};

use crate::chunks::Cells;

pub fn set(app: &mut App, chunk: Entity, layer: &TileLayer, cells: &Cells) {
    let mut collider = TileCollider {
        cell_size: layer.cell_size,
        depth: layer.cell_size.x,
        sensor: layer.class == "sensor",
        ..TileCollider::default()
    };
    for (cell, tile) in cells.filled() {
        if let Some(shape) = shape_of(layer, tile) {
            collider.set(cell.as_ivec2(), shape);
        }
    }
    if collider.rows.is_empty() {
        app.scene.remove::<TileCollider>(chunk);
    } else {
        app.scene.insert(chunk, collider);
    }
}

fn shape_of(layer: &TileLayer, tile: Tile) -> Option<TileShape> {
    let is_upright = !tile.has(Tile::FLIP_Y) && !tile.has(Tile::FLIP_DIAGONAL);
    match (layer.class_of(tile), tile.has(Tile::FLIP_X)) {
        ("one-way", _) => Some(TileShape::OneWay),
        ("slope-up", false) | ("slope-down", true) if is_upright => Some(TileShape::SlopeUp),
        ("slope-down", false) | ("slope-up", true) if is_upright => Some(TileShape::SlopeDown),
        ("solid" | "slope-up" | "slope-down", _) => Some(TileShape::Solid),
        _ => (layer.class == "sensor").then_some(TileShape::Solid),
    }
}
