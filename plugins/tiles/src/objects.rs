//! Keeps an entity for each object of a map.

use std::collections::{BTreeMap, BTreeSet};

use rekindle_api::prelude::*;
use rekindle_tiles_types::MapObject;

use crate::drawing;

#[derive(Reflect, Default)]
pub struct SpawnedObjects {
    /// By their ids: the entity, the object as the file last had it, and whether it is an instance of a prefab.
    all: BTreeMap<u32, (Entity, MapObject, bool)>,
    /// The classes that were no prefabs.
    plain_classes: BTreeSet<String>,
}

impl SpawnedObjects {
    pub fn has_new_prefabs(&self, app: &App) -> bool {
        !self.plain_classes.is_empty()
            && app.prefabs().iter().any(|it| self.plain_classes.contains(it))
    }

    /// Only what the file has changed is set again, and what play has despawned stays gone.
    pub fn update(&mut self, app: &mut App, root: Entity, objects: &[MapObject]) {
        let (mut former, prefabs) = (std::mem::take(self).all, BTreeSet::from_iter(app.prefabs()));
        for object in objects {
            let is_prefab = prefabs.contains(&object.class);
            if !is_prefab && !object.class.is_empty() {
                self.plain_classes.insert(object.class.clone());
            }
            let entity = match former.remove(&object.id) {
                Some((entity, old, was_prefab))
                    if old.class == object.class && (was_prefab || !is_prefab) =>
                {
                    if app.scene.contains(entity) && old != *object {
                        edit(app, entity, &old, object, was_prefab);
                    }
                    self.all.insert(object.id, (entity, object.clone(), was_prefab));
                    continue;
                }
                other => {
                    other.into_iter().for_each(|(entity, ..)| _ = app.scene.despawn(entity));
                    spawn(app, object, is_prefab)
                }
            };
            app.scene.set_parent(entity, root);
            // Early versions of Tiled gave objects no ids.
            let id = if object.id == 0 { u32::MAX - self.all.len() as u32 } else { object.id };
            self.all.insert(id, (entity, object.clone(), is_prefab));
        }
        former.into_values().for_each(|(entity, ..)| _ = app.scene.despawn(entity));
    }
}

/// The properties that name a component, or a field of one.
fn fields(object: &MapObject) -> impl Iterator<Item = (&String, &Value)> {
    let is_type = |name: &str| name.starts_with(char::is_uppercase) || name.contains("::");
    object.properties.iter().filter(move |(name, value)| {
        is_type(name) && (name.contains('.') || matches!(value, Value::Struct(_)))
    })
}

fn spawn(app: &mut App, object: &MapObject, is_prefab: bool) -> Entity {
    let mut overrides = Value::Struct(Vec::new());
    let Transform { rotation, translation, scale } = object.place;
    put(&mut overrides, "rekindle::Transform.translation", Value::of(&translation));
    if rotation != Quat::IDENTITY {
        put(&mut overrides, "rekindle::Transform.rotation", Value::of(&rotation));
    }
    if scale != Vec3::ONE {
        put(&mut overrides, "rekindle::Transform.scale", Value::of(&scale));
    }
    let placed = overrides.clone();
    fields(object).for_each(|(path, value)| put(&mut overrides, path, value.clone()));

    // If a property does not fit, `edit` says which.
    let mut attempts = [overrides, placed].into_iter().filter(|_| is_prefab);
    let instance = attempts.find_map(|it| app.scene.spawn_prefab_with(&object.class, &it).ok());
    let entity = instance.unwrap_or_else(|| app.scene.spawn(&object.class, object.place));
    edit(
        app,
        entity,
        &MapObject { place: object.place, ..MapObject::default() },
        object,
        is_prefab,
    );
    entity
}

/// Sets the part of nested structs at a path, and makes those that are missing.
fn put(mut whole: &mut Value, path: &str, value: Value) {
    for name in path.split('.') {
        let Value::Struct(fields) = whole else { return };
        let at = fields.iter().position(|field| field.0 == name).unwrap_or_else(|| {
            fields.push((name.into(), Value::Struct(Vec::new())));
            fields.len() - 1
        });
        whole = &mut fields[at].1;
    }
    *whole = value;
}

fn edit(app: &mut App, entity: Entity, old: &MapObject, new: &MapObject, is_prefab: bool) {
    if old.name != new.name {
        app.scene.set_name(entity, if new.name.is_empty() { &new.class } else { &new.name });
    }
    if let Some(place) = app.scene.get_mut::<Transform>(entity) {
        if old.place.translation != new.place.translation {
            place.translation = new.place.translation;
        }
        if (old.place.rotation, old.place.scale) != (new.place.rotation, new.place.scale) {
            (place.rotation, place.scale) = (new.place.rotation, new.place.scale);
        }
    }
    // A prefab has its own looks.
    if !is_prefab && (&old.picture, old.size) != (&new.picture, new.size) {
        match &new.picture {
            Some(picture) => {
                let sprite = Sprite { size: new.size, ..drawing::sprite(app, picture) };
                app.scene.insert(entity, sprite);
            }
            None => _ = app.scene.remove::<Sprite>(entity),
        }
    }
    for (path, value) in
        fields(new).filter(|(path, value)| old.properties.get(*path) != Some(value))
    {
        if let Err(cause) = app.set_value(&format!("{entity}/{path}"), value) {
            error!("the property `{path}` of the object {} is not set: {cause}", new.id);
        }
    }
    app.scene.insert(entity, new.clone());
}
