//! Gives a chunk the collider that the classes of its tiles ask for.

use rekindle_api::prelude::*;
use rekindle_physics_types::{Tile as Shape, TileCollider};
use rekindle_tiles_types::{Tile, TileLayer};

use crate::chunks::Cells;

pub fn set(app: &mut App, chunk: Entity, layer: &TileLayer, cells: &Cells) {
    let mut collider = TileCollider { cell_size: layer.cell_size, depth: layer.cell_size.x, sensor: layer.class == "sensor", ..TileCollider::default() };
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

fn shape_of(layer: &TileLayer, tile: Tile) -> Option<Shape> {
    let is_upright = !tile.has(Tile::FLIP_Y) && !tile.has(Tile::FLIP_DIAGONAL);
    match (layer.class_of(tile), tile.has(Tile::FLIP_X)) {
        ("one-way", _) => Some(Shape::OneWay),
        ("slope-up", false) | ("slope-down", true) if is_upright => Some(Shape::SlopeUp),
        ("slope-down", false) | ("slope-up", true) if is_upright => Some(Shape::SlopeDown),
        ("solid" | "slope-up" | "slope-down", _) => Some(Shape::Solid),
        _ => (layer.class == "sensor").then_some(Shape::Solid),
    }
}
