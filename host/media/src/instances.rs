//! Keeps the entities of each `ModelInstance` in step with its model.

use rekindle_api::__host::pack;
use rekindle_api::prelude::*;
use rekindle_api::{Component, ModelNode};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::tree::{Tree, TreeNode};
use crate::{AssetCache, Version};

/// The system `media.models`.
pub fn follow(app: &mut App, models: &AssetCache<Model>) {
    // The version that each instance's nodes are to have. There is none while its model loads.
    let mut versions = FxHashMap::default();
    let (mut behind, mut broken) = (Vec::new(), Vec::new());
    for (entity, instance, layer) in
        app.scene.query_ref::<(Entity, &ModelInstance, Option<&Layer>)>()
    {
        if instance.model != Handle::NONE {
            let key = app.assets.get(instance.model).map(|model| model.key);
            versions.insert(entity, key.map(|key| version_of(key, layer.copied())));
            behind.extend(key.map(|key| (entity, key)));
            if key.is_none() && matches!(app.assets.state(instance.model), LoadState::Failed(_)) {
                broken.push((entity, instance.model));
            }
        }
    }

    let (mut up_to_date, mut outdated) = (FxHashSet::default(), FxHashMap::<_, Vec<_>>::default());
    let (mut strays, mut last_good) = (Vec::new(), None);
    for (entity, node) in app.scene.query_ref::<(Entity, &ModelNode)>() {
        if last_good == Some((node.instance, node.version)) {
            continue;
        }
        match versions.get(&node.instance) {
            None => strays.push(entity),
            Some(Some(version)) if *version != node.version => {
                outdated.entry(node.instance).or_default().push(entity);
            }
            Some(_) => {
                up_to_date.insert(node.instance);
                last_good = Some((node.instance, node.version));
            }
        }
    }

    behind.retain(|(instance, _)| !up_to_date.contains(instance));
    for (instance, key) in behind {
        let former = outdated.remove(&instance).unwrap_or_default();
        strays.extend(update(app, instance, (key, &models.data(Version::Loaded(key))), former));
    }
    for (instance, model) in
        broken.into_iter().filter(|(instance, _)| !up_to_date.contains(instance))
    {
        update(app, instance, (0, &placeholder(app, model)), Vec::new());
    }
    despawn(app, &strays);
}

/// One node, whose mesh is the broken file. So it shows what any such mesh does.
fn placeholder(app: &App, model: Handle<Model>) -> Tree {
    let mesh = app.assets.info(model).map(|info| info.path);
    Tree(vec![TreeNode { name: "placeholder".into(), mesh, ..TreeNode::default() }])
}

fn version_of(key: u64, layer: Option<Layer>) -> u64 {
    xxh3_64(&pack(&(key, layer)))
}

/// Spawns or changes an instance's nodes, and gives those of the `former` ones that the model no longer has.
fn update(
    app: &mut App,
    instance: Entity,
    (key, tree): (u64, &Tree),
    mut former: Vec<Entity>,
) -> Vec<Entity> {
    let layer = app.scene.get::<Layer>(instance).copied();
    let node_of = |&entity: &Entity| {
        app.scene.get::<ModelNode>(entity).map(|node| (node.id, (entity, *node)))
    };
    let by_id: FxHashMap<_, _> = former.iter().filter_map(node_of).collect();

    let mut entities = Vec::new();
    for node in &tree.0 {
        let id = ModelNode::id_of(&node.name);
        let (entity, old) = by_id.get(&id).copied().unwrap_or_else(|| {
            let fresh = ModelNode { rest: node.place, ..ModelNode::default() };
            (app.scene.spawn(&node.name, (node.place, fresh)), fresh)
        });
        if old.rest != node.place {
            app.scene.insert(entity, node.place);
        }
        let parent = node.parent.map_or(instance, |at| entities[at]);
        // This fails only if the game has put the instance below its own node.
        if app.scene.parent(entity) != Some(parent) {
            let _ = app.scene.try_set_parent(entity, parent);
        }
        // A reload keeps what the game has changed of a `MeshRenderer`, such as its colour.
        let look = node.mesh.as_ref().map(|path| MeshRenderer {
            mesh: app.assets.try_load(path).unwrap_or_default(),
            ..app.scene.get(entity).copied().unwrap_or_default()
        });
        let digests = [
            set(app, entity, look, [old.digests[0], digest(&node.mesh)]),
            set(app, entity, node.weights, [old.digests[1], digest(&node.weights)]),
            set(app, entity, node.light, [old.digests[2], digest(&node.light)]),
            set(app, entity, node.camera, [old.digests[3], digest(&node.camera)]),
            set(app, entity, layer, [old.digests[4], digest(&layer)]),
            0,
        ];
        let version = version_of(key, layer);
        app.scene.insert(entity, ModelNode { rest: node.place, instance, id, version, digests });
        entities.push(entity);
    }
    let kept = FxHashSet::from_iter(entities);
    former.retain(|entity| !kept.contains(entity));
    former
}

/// It is 0 for nothing.
fn digest<T: Reflect>(value: &Option<T>) -> u32 {
    value.as_ref().map_or(0, |value| (xxh3_64(&pack(value)) as u32).max(1))
}

/// Gives an entity what the file says, if that has changed. Otherwise what the game has done to it stays.
fn set<T: Component>(app: &mut App, entity: Entity, value: Option<T>, [old, new]: [u32; 2]) -> u32 {
    match value {
        _ if old == new => {}
        Some(value) => app.scene.insert(entity, value),
        None => drop(app.scene.remove::<T>(entity)),
    }
    new
}

/// Despawns nodes. What the game has attached to them goes to their instances.
fn despawn(app: &mut App, nodes: &[Entity]) {
    let doomed = FxHashSet::from_iter(nodes);
    for &entity in nodes {
        let instance = app.scene.get::<ModelNode>(entity).map(|node| node.instance);
        let instance = instance.filter(|&instance| app.scene.contains(instance));
        for child in app.scene.children(entity).to_vec() {
            if !doomed.contains(&child) && app.scene.try_set_parent(child, instance).is_err() {
                app.scene.set_parent(child, None);
            }
        }
    }
    for &entity in nodes {
        app.scene.despawn(entity);
    }
}
