//! State that waits for code which is gone.

use std::collections::BTreeMap;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::{Error, ErrorKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ParkedPart;
use crate::nearest;
use crate::state::{Declared, ModuleId, State};
use crate::store::{Column, ParkedEntity, show};

/// What the parked entities without a name are listed as.
const UNNAMED: &str = "(unnamed)";

/// State that no running build has a place for. It comes back when one does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parked {
    /// A type's identity, that and the way to a field after a dot, or the name of a module or an
    /// entity. Entities that have no name are listed together, as `(unnamed)`.
    pub name: String,
    /// Which of those it is.
    pub kind: ParkedKind,
    /// How many values there are; for a module or an entity's name, how many entities.
    pub values: u64,
    /// Their size when packed. A module's is counted under its types.
    pub bytes: u64,
}

/// The kinds of [`Parked`] state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ParkedKind {
    /// The values of a type that no running build has.
    Type,
    /// The values of a field that was removed, or the items that an array has lost.
    Field,
    /// What belongs to a module whose file has gone.
    Module,
    /// Live values that an edit has replaced.
    Value,
    /// Entities that `build` no longer spawns.
    Entity,
    /// Components that `build` no longer gives its entities.
    Component,
}

fn part_name(ty: &str, part: &ParkedPart) -> String {
    if part.name.is_empty() { ty.into() } else { format!("{ty}.{}", part.name) }
}

fn entity_name(parked: &ParkedEntity) -> &str {
    if parked.name.is_empty() { UNNAMED } else { &parked.name }
}

fn packed_size(column: &Column, rows: std::ops::Range<usize>) -> usize {
    if let Some(size) = column.repr().packed_size() {
        return size * rows.len();
    }
    let mut packed = Vec::new();
    column.encode(rows, &mut packed).map_or(0, |()| packed.len())
}

impl State {
    /// By name and kind: how many values are parked, and their size.
    fn parked_data(&self) -> BTreeMap<(String, ParkedKind), (usize, usize)> {
        let (world, mut all) = (&self.world, BTreeMap::new());
        let mut add = |name: &str, kind, values, bytes| {
            let sum: &mut (_, _) = all.entry((name.to_owned(), kind)).or_default();
            *sum = (sum.0 + values, sum.1 + bytes);
        };
        for (ty, repr) in self.listed_types() {
            for part in &self.types[ty].parked {
                let kind =
                    if part.has_former_values() { ParkedKind::Value } else { ParkedKind::Field };
                add(
                    &part_name(repr.name(), part),
                    kind,
                    part.values.keys().len(),
                    part.values.packed().len(),
                );
            }
            if repr.code().is_none() {
                for (_, column) in world.columns(ty) {
                    add(
                        repr.name(),
                        ParkedKind::Type,
                        column.len(),
                        packed_size(column, 0..column.len()),
                    );
                }
                continue;
            }
            let Some((entities, column)) = world.parked_components(ty) else { continue };
            for (row, &entity) in entities.iter().enumerate() {
                let bytes = packed_size(column, row..row + 1);
                match world.parked_entities().get(&entity) {
                    Some(parked) => add(entity_name(parked), ParkedKind::Entity, 0, bytes),
                    None if world.contains(entity) => {
                        add(repr.name(), ParkedKind::Component, 1, bytes)
                    }
                    None => {}
                }
            }
        }
        for parked in world.parked_entities().values() {
            add(entity_name(parked), ParkedKind::Entity, 1, 0);
        }
        all
    }

    pub fn discard_parked(&mut self, chosen: impl Fn(&str) -> bool) {
        let mut with_components = Vec::new();
        for (ty, entry) in (0..).zip(self.types.iter_mut()) {
            entry.parked.retain(|part| !chosen(&part_name(&entry.name, part)));
            if chosen(&entry.name) && entry.users.is_empty() {
                entry.homes.clear();
            } else if chosen(&entry.name) {
                with_components.push(ty);
            }
        }
        with_components.into_iter().for_each(|ty| self.discard_components(ty));
        let entities = self.parked_entities(|_, name| chosen(name));
        self.forget_declarations(&entities);
        self.world.discard_parked(|entity, _| entities.contains(&entity));
    }

    /// Drops the parked components of one type whose entities are in the scene.
    fn discard_components(&mut self, ty: TypeIndex) {
        let keys = self.world.parked_components(ty).into_iter().flat_map(|(keys, _)| keys);
        let keys: FxHashSet<_> = keys.copied().filter(|&key| self.world.contains(key)).collect();
        keys.iter().for_each(|&key| drop(self.world.take_parked(key, ty)));
        let layers = self.bases_mut().flat_map(|base| &mut base.withdrawn);
        for column in layers.filter_map(|layer| layer.columns.get_mut(&ty)) {
            *column = column.filtered(|key| !keys.contains(&key)).into();
        }
    }

    fn parked_entities(&self, chosen: impl Fn(Entity, &str) -> bool) -> FxHashSet<Entity> {
        let all = self.world.parked_entities().iter();
        all.filter(|&(&id, parked)| chosen(id, entity_name(parked))).map(|(&id, _)| id).collect()
    }

    fn forget_declarations(&mut self, entities: &FxHashSet<Entity>) {
        for base in self.bases_mut().filter(|_| !entities.is_empty()) {
            base.forget(|entity| entities.contains(&entity));
        }
    }

    /// Adds the parked entities that were below these.
    pub fn add_parked_descendants(&self, entities: &mut FxHashSet<Entity>) {
        let mut children: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let links = self.world.parked_entities().values().flat_map(|parked| &parked.links);
        for link in links.filter(|link| self.world.is_parked(link.child)) {
            children.entry(link.parent).or_default().push(link.child);
        }
        let mut pending = Vec::from_iter(entities.iter().copied());
        while let Some(parent) = pending.pop() {
            let below = children.remove(&parent).unwrap_or_default();
            entities.extend(&below);
            pending.extend(below);
        }
    }

    /// Puts the parked entities of a name or an id back, as if `start` had spawned them.
    pub fn unpark(&mut self, name: &str) -> Result<usize, Error> {
        let mut entities =
            self.parked_entities(|id, own| own == name || show(id).to_string() == name);
        if entities.is_empty() {
            let others = nearest(name, self.world.parked_entities().values().map(entity_name));
            return Err(Error::of(
                ErrorKind::NotFound,
                format!("no entity called `{name}` is parked{others}"),
            ));
        }
        // Namesakes that an earlier edit has parked wait for the next call.
        for base in self.bases() {
            let is_chosen =
                |layer: &&Declared| layer.entities.iter().any(|it| entities.contains(&it.id));
            let earlier: Vec<_> = base.withdrawn.iter().rev().filter(is_chosen).skip(1).collect();
            for entity in earlier.into_iter().flat_map(|layer| &*layer.entities) {
                entities.remove(&entity.id);
            }
        }
        self.add_parked_descendants(&mut entities);
        self.forget_declarations(&entities);
        let mut entities: Vec<_> = entities.into_iter().collect();
        entities.sort_unstable();
        self.world.unpark_entities(&entities);
        Ok(entities.len())
    }
}

impl State {
    /// The modules that have been in the game, and are not among those that run.
    pub fn parked_modules(&self, is_running: impl Fn(ModuleId) -> bool) -> Vec<ModuleId> {
        let joined = self.records.iter().filter(|(_, record)| record.joined).map(|(id, _)| id);
        joined.filter(|&id| !is_running(id)).collect()
    }

    /// All that is parked, given the [`parked_modules`](Self::parked_modules).
    pub fn parked(&self, modules: &[ModuleId]) -> Vec<Parked> {
        let mut all = self.parked_data();
        for &id in modules {
            let entities = self.world.owned(|owner| owner == id).len();
            all.insert((self.records[id].name.clone(), ParkedKind::Module), (entities, 0));
        }
        let entry = |((name, kind), (values, bytes))| Parked {
            name,
            kind,
            values: values as u64,
            bytes: bytes as u64,
        };
        all.into_iter().map(entry).collect()
    }
}
