//! Changes the state as it has been planned. Nothing here can fail.

use std::collections::BTreeMap;

use rekindle_abi::{Entity, TypeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::column_migration::MigratedColumns;
use super::instances::InstanceEdits;
use super::{ResourceEdits, SceneEdits, SceneNews, TypeChange, TypeOutcome, TypePlan};
use crate::state::types::{AssetRequest, Entry, User, include};
use crate::state::{Declared, ModuleId, SceneBase, State};
use crate::store::{Column, NONE, World};

/// A value for a component, or with `NONE` for a resource.
type Value = (Entity, TypeIndex, Column);

/// All that is to change in a state.
pub struct Reconciled {
    pub types: TypePlan,
    pub edits: Edits,
}

/// What is done once the types have changed.
#[derive(Default)]
pub struct Edits {
    pub resources: ResourceEdits,
    pub scenes: BTreeMap<ModuleId, SceneEdits>,
    pub values: Vec<Value>,
    /// The entities whose spawn has moved to another module, and the bases of both modules since.
    pub owners: Vec<(Entity, ModuleId)>,
    pub bases: BTreeMap<ModuleId, SceneBase>,
    pub instances: Option<InstanceEdits>,
    /// The files that the settings name.
    pub assets: Vec<AssetRequest>,
}

impl Edits {
    /// What the plan has found out about prefabs and scene files.
    pub fn take_news(&mut self) -> SceneNews {
        self.instances.as_mut().map(|it| std::mem::take(&mut it.templates.news)).unwrap_or_default()
    }
}

/// What is left to do once the types have changed.
#[derive(Default)]
pub struct ChangedTypes {
    /// The former values, which are to be dropped while their code is there.
    pub old: Vec<Column>,
    /// The declared values that are to replace the ones in place.
    pub merged: Vec<Value>,
}

impl State {
    pub fn change_types(&mut self, plan: TypePlan) -> ChangedTypes {
        let (mut changed, mut carried) = (ChangedTypes::default(), Vec::new());
        self.types.relays.clear();
        self.templates.forget_code();
        for TypeChange { ty, users, outcome } in plan.changes.into_values() {
            let mut formers = Vec::new();
            match outcome {
                TypeOutcome::Dropped => self.types[ty].homes.clear(),
                TypeOutcome::Parked(repr, columns) => {
                    changed.old.extend(self.world.retype(ty, &repr, columns))
                }
                TypeOutcome::Carried(migrations) => {
                    for migration in migrations {
                        let MigratedColumns { columns, values, parked } = migration.outcome;
                        changed.old.extend(self.world.retype(
                            migration.from,
                            &users[0].repr,
                            columns,
                        ));
                        changed
                            .merged
                            .extend(values.into_iter().map(|(key, value)| (key, ty, value)));
                        let entry = &mut self.types[migration.from];
                        (entry.parked, entry.renamings) = (parked, migration.renamings);
                        formers.push(migration.from);
                    }
                }
            }
            formers.retain(|&from| from != ty);
            carried.push((ty, users, formers));
        }

        // A name that another type takes must be free first, as when two types swap names.
        let taken: Vec<_> = carried.iter().map(|(ty, ..)| *ty).collect();
        for from in
            carried.iter_mut().flat_map(|(.., formers)| formers).filter(|from| taken.contains(from))
        {
            let aside = self.types.intern(&format!("({from})"));
            self.move_type(std::mem::replace(from, aside), aside);
        }
        for (ty, users, formers) in carried {
            formers.into_iter().rev().for_each(|from| self.move_type(from, ty));
            self.set_users(ty, users);
        }
        changed
    }

    /// Makes all that belongs to one type another's. Where both have a value, that of `from` stays.
    fn move_type(&mut self, from: TypeIndex, to: TypeIndex) {
        if let (Some(repr), None) = (self.world.repr(from).cloned(), self.world.repr(to)) {
            self.world.retype(to, &repr, None);
        }
        self.world.merge_types(from, to);
        let emptied = Entry { name: self.types[from].name.clone(), ..Entry::default() };
        let old = std::mem::replace(&mut self.types[from], emptied);
        let entry = &mut self.types[to];
        old.homes.into_iter().for_each(|module| _ = include(&mut entry.homes, module));
        old.owners.into_iter().for_each(|module| _ = include(&mut entry.owners, module));
        if old.base.is_some() {
            (entry.base, entry.dormant) = (old.base, old.dormant);
        }
        entry.parked.retain(|part| old.parked.iter().all(|other| other.name != part.name));
        entry.parked.extend(old.parked);
        entry.renamings.absorb(&old.renamings);
        self.records.iter_mut().for_each(|record| record.base.move_type(from, Some(to)));
        self.templates.move_type(from, Some(to));
    }

    fn set_users(&mut self, ty: TypeIndex, users: Vec<User>) {
        if let Some(first) = users.first().filter(|_| self.world.repr(ty).is_none()) {
            self.world.retype(ty, &first.repr, None);
        }
        let origins = || users.iter().filter_map(|user| user.repr.code()).map(|code| &code.origin);
        let is_shared = origins().any(|one| origins().any(|other| one.image() != other.image()));
        if is_shared && users[0].repr.traits.maps {
            origins()
                .flat_map(|origin| &origin.library)
                .for_each(|library| library.keep_empty_maps());
        }
        let entry = &mut self.types[ty];
        for user in users.iter().filter(|user| user.strong) {
            include(&mut entry.homes, user.module);
        }
        entry.users = users;
    }

    /// Forgets the types that no module has and that left nothing which could come back.
    pub fn sweep_types(&mut self) {
        let layers = || self.bases().flat_map(SceneBase::layers);
        let unused = self.types.iter().filter(|&(ty, entry)| {
            let has_left_something = || {
                self.world.mentions(ty)
                    || !entry.parked.is_empty()
                    || entry.base.is_some()
                    || self.templates.mentions(ty)
                    || layers().any(|layer| layer.columns.contains_key(&ty))
            };
            entry.users.is_empty() && (entry.homes.is_empty() || !has_left_something())
        });
        for ty in unused.map(|(ty, _)| ty).collect::<Vec<_>>() {
            self.world.drop_type(ty);
            self.types.free(ty);
            self.records.iter_mut().for_each(|record| record.base.move_type(ty, None));
            self.templates.move_type(ty, None);
        }
        self.world.compact();
    }

    /// `staged` has the worlds that modules' new builds have filled.
    pub fn apply(
        &mut self,
        edits: Edits,
        merged: Vec<Value>,
        mut staged: BTreeMap<ModuleId, World>,
    ) {
        let Edits { resources, mut scenes, values, owners, bases, mut instances, assets } = edits;
        instances.iter().for_each(|instances| instances.reserve_ids(self));
        self.wanted_assets.extend(assets);
        let world = &mut self.world;
        for ty in resources.deletions {
            if world.repr(ty).is_some() {
                world.delete(NONE, ty);
            }
        }
        for (module, ty) in resources.adoptions {
            world.set_resource(
                ty,
                staged.get_mut(&module).and_then(|own| own.set_resource(ty, None)),
            );
        }
        for (module, scene) in &mut scenes {
            bring_in(world, *module, scene, staged.remove(module));
        }
        owners.into_iter().for_each(|(entity, module)| world.set_owner(entity, module));
        instances.iter_mut().for_each(|instances| instances.bring_in(self));
        let world = &mut self.world;
        let new_resources = resources.values.into_iter().map(|(ty, value)| (NONE, ty, value));
        for (key, ty, value) in merged.into_iter().chain(values).chain(new_resources) {
            // It fails only for an entity that has gone with its module.
            let _ = world.edit(key, ty, value);
        }
        for scene in scenes.values() {
            take_out(world, scene);
        }
        instances.into_iter().for_each(|instances| instances.finish(self));
        self.world.discard_parked(|_, _| false);

        for (ty, base, dormant) in resources.bases {
            (self.types[ty].base, self.types[ty].dormant) = (Some(base), dormant);
        }
        let scene_bases = scenes.into_iter().map(|(module, scene)| (module, scene.base));
        for (module, base) in bases.into_iter().chain(scene_bases) {
            self.records[module].base = base;
        }
    }
}

/// Adds and brings back entities and components, and gives entities their names and parents.
pub(super) fn bring_in(
    world: &mut World,
    module: ModuleId,
    scene: &mut SceneEdits,
    staged: Option<World>,
) {
    world.unpark_entities(&scene.unparked_entities);
    for &(entity, ty) in &scene.unparked_components {
        world.unpark_component(entity, ty);
    }
    if let Some(staged) = staged {
        if !scene.links.is_empty() {
            let links = staged.hierarchy.links().into_iter();
            let turns: FxHashMap<_, _> = links.map(|(child, _)| child).zip(0..).collect();
            scene.links.sort_by_key(|link| (link.position, turns.get(&link.child).copied()));
        }
        let additions: FxHashSet<_> = scene.additions.iter().copied().collect();
        world.absorb(staged, |entity, ty| additions.contains(&(entity, ty)));
    } else {
        scene.added.iter().for_each(|entity| world.spawn_bare(entity.id, module));
    }
    for (entity, name) in &scene.names {
        world.rename(*entity, name);
    }
    // All are cut loose first, since a child may become its parent's parent.
    world.hierarchy.make_roots(&scene.links.iter().map(|link| link.child).collect());
    scene.links.iter().for_each(|&link| world.set_link(link));
}

/// Parks what is no longer declared, and drops what has been parked for too long.
pub(super) fn take_out(world: &mut World, scene: &SceneEdits) {
    for &(entity, ty) in &scene.parked_components {
        world.park_component(entity, ty);
    }
    if !scene.parked_entities.is_empty() {
        world.park_entities(&scene.parked_entities);
    }
    for Declared { entities, columns, .. } in &scene.discarded {
        let ids: FxHashSet<_> = entities.iter().map(|entity| entity.id).collect();
        world.discard_parked(|entity, _| ids.contains(&entity));
        for (&ty, column) in columns {
            column.keys().iter().for_each(|&entity| drop(world.take_parked(entity, ty)));
        }
    }
}
