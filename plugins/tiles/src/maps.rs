//! Keeps the children of each `TileMap` in step with its file.

use std::collections::BTreeMap;

use rekindle_api::prelude::*;
use rekindle_tiles_types::{LayerContent, MapLayer, TileLayer, TileMap, TiledMap};

use crate::objects::SpawnedObjects;
use crate::parallax::Parallax;

/// How far beyond the map a repeating picture reaches, on each side.
const OVERHANG: f32 = 4096.0;

/// What has been spawned for the entity's map.
#[derive(Reflect, Default)]
struct Spawned {
    /// The map, and its version.
    source: (Handle<TiledMap>, u64),
    /// By their ids.
    layers: BTreeMap<u32, Entity>,
    objects: SpawnedObjects,
}

pub fn follow(app: &mut App) {
    let mut behind = Vec::new();
    for (entity, wanted, spawned) in app.scene.query_ref::<(Entity, Option<&TileMap>, &Spawned)>() {
        let handle = wanted.map_or(Handle::NONE, |it| it.map);
        if spawned.source != (handle, version_of(app, handle))
            || spawned.objects.has_new_prefabs(app)
        {
            behind.push((entity, handle));
        }
    }
    let fresh = app.scene.query_ref::<(Entity, &TileMap, Without<Spawned>)>();
    behind.extend(fresh.map(|(entity, wanted, ())| (entity, wanted.map)));

    for (entity, handle) in behind {
        let map = match app.assets.get(handle) {
            _ if handle == Handle::NONE => TiledMap::default(),
            Some(map) => map.clone(),
            None => continue,
        };
        let mut spawned = app.scene.remove::<Spawned>(entity).unwrap_or_default();
        // The ids of another file say nothing.
        if spawned.source.0 != handle {
            spawned.update(app, entity, &TiledMap::default());
        }
        spawned.source = (handle, version_of(app, handle));
        spawned.update(app, entity, &map);
        if app.scene.has::<TileMap>(entity) {
            app.scene.insert(entity, spawned);
        }
    }
}

pub fn version_of(app: &App, map: Handle<TiledMap>) -> u64 {
    app.assets.info(map).map_or(0, |info| info.version)
}

impl Spawned {
    fn update(&mut self, app: &mut App, root: Entity, map: &TiledMap) {
        let mut former = std::mem::take(&mut self.layers);
        for layer in &map.layers {
            let entity = former.remove(&layer.id).unwrap_or_else(|| {
                let entity = app.scene.spawn(&layer.name, Transform::IDENTITY);
                app.scene.set_parent(entity, root);
                entity
            });
            self.layers.insert(layer.id, entity);
            // What play has despawned stays gone.
            if app.scene.set_name(entity, &layer.name) {
                set_layer(app, entity, (self.source.0, map), layer);
            }
        }
        former.into_values().for_each(|entity| _ = app.scene.despawn(entity));
        self.objects.update(app, root, &map.objects);
    }
}

fn set_layer(
    app: &mut App,
    entity: Entity,
    (handle, map): (Handle<TiledMap>, &TiledMap),
    layer: &MapLayer,
) {
    let mut place = Transform::from_translation(layer.place);
    match &layer.content {
        LayerContent::Image(picture, repeats) => {
            // Whole copies are added on each side.
            let before = Vec2::select(*repeats, (OVERHANG / picture.size).ceil(), Vec2::ZERO);
            let after =
                Vec2::select(*repeats, ((map.size + OVERHANG) / picture.size).ceil(), Vec2::ONE);
            place.translation +=
                ((after - before) / 2.0 * picture.size * vec2(1.0, -1.0)).extend(0.0);
            place.scale = ((before + after) * picture.size).extend(1.0);
            let (texture, tiling) = (crate::drawing::texture(app, &picture.image), before + after);
            let look = MeshRenderer {
                texture,
                tiling,
                color: layer.color,
                pixelated: true,
                ..crate::drawing::SQUARE
            };
            app.scene.insert(entity, look);
        }
        _ => {
            let former = app.scene.remove::<TileLayer>(entity).unwrap_or_default();
            let (tilesets, cell_size, color) = (map.tilesets.clone(), map.cell_size, layer.color);
            let (class, source) = (layer.class.clone(), (handle, layer.id));
            app.scene
                .insert(entity, TileLayer { tilesets, cell_size, color, class, source, ..former });
        }
    }
    app.scene.insert(entity, (place, Node { visible: layer.visible }));
    if layer.parallax == Vec2::ONE {
        app.scene.remove::<Parallax>(entity);
    } else {
        app.scene.insert(
            entity,
            Parallax { factor: layer.parallax, home: place.translation.truncate() },
        );
    }
}
