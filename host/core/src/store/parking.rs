//! Entities and components that are out of the scene, and can come back as they were.
//!
//! A parked entity keeps its id, which nothing else is given meanwhile. Parked components lie in one
//! more column of their type, so they are migrated with the rest.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::close_gap;
use super::{Column, Link, Owner, Repr, World};

/// What a parked entity had beside its components.
#[derive(Clone, Default)]
pub struct ParkedEntity {
    pub owner: Owner,
    /// Empty for none.
    pub name: Rc<str>,
    /// Its links to its parent and its children. One between two parked entities is held by either.
    pub links: Vec<Link>,
    /// Whether the user has deleted it, so that no declaration brings it back.
    pub is_deleted: bool,
}

/// The parked components of one type.
pub(super) struct ParkedRows {
    pub entities: Vec<Entity>,
    pub values: Column,
    rows: FxHashMap<Entity, usize>,
}

impl ParkedRows {
    fn new(repr: &Arc<Repr>) -> Self {
        Self { entities: Vec::new(), values: Column::new(repr), rows: FxHashMap::default() }
    }

    /// Adds the one value of a column, in place of any other of this entity.
    fn put(&mut self, entity: Entity, mut value: Column) {
        drop(self.take(entity));
        self.rows.insert(entity, self.entities.len());
        self.entities.push(entity);
        self.values.append(&mut value);
    }

    fn take(&mut self, entity: Entity) -> Option<Column> {
        let row = self.rows.remove(&entity)?;
        self.entities.swap_remove(row);
        if let Some(&moved) = self.entities.get(row) {
            self.rows.insert(moved, row);
        }
        Some(self.values.take_row(row))
    }

    /// Takes over all of `other`, whose values go before its own.
    pub fn absorb(&mut self, mut other: Self) {
        for entity in other.entities.clone() {
            self.put(entity, other.take(entity).expect("it is listed"));
        }
    }
}

impl World {
    pub fn parked_entities(&self) -> &BTreeMap<Entity, ParkedEntity> {
        &self.parked
    }

    pub fn is_parked(&self, entity: Entity) -> bool {
        self.parked.contains_key(&entity)
    }

    /// Whether the user has parked an entity by [deleting](Self::delete_entities) it.
    pub fn is_deleted(&self, entity: Entity) -> bool {
        self.parked.get(&entity).is_some_and(|parked| parked.is_deleted)
    }

    /// The module that spawned an entity, even a parked one.
    pub fn owner(&self, entity: Entity) -> Option<Owner> {
        let parked = || self.parked.get(&entity).map(|parked| parked.owner);
        self.slot(entity).map(|slot| slot.owner).or_else(parked)
    }

    /// Whether an entity is in the scene, or can come back to it.
    #[inline]
    pub fn remembers(&self, entity: Entity) -> bool {
        self.contains(entity) || self.is_parked(entity)
    }

    /// A type's parked components, and their entities.
    pub fn parked_components(&self, ty: TypeIndex) -> Option<(&[Entity], &Column)> {
        let parked = self.stores.get(ty as usize)?.parked.as_ref()?;
        Some((&parked.entities, &parked.values))
    }

    /// The column and row of a parked component.
    pub fn parked_value(&self, entity: Entity, ty: TypeIndex) -> Option<(&Column, usize)> {
        let parked = self.stores.get(ty as usize)?.parked.as_ref()?;
        Some((&parked.values, *parked.rows.get(&entity)?))
    }

    pub fn put_parked(&mut self, entity: Entity, ty: TypeIndex, value: Column) {
        let parked = &mut self.stores[ty as usize].parked;
        parked.get_or_insert_with(|| ParkedRows::new(value.repr())).put(entity, value);
    }

    /// Takes a parked component away. Dropping it discards it.
    pub fn take_parked(&mut self, entity: Entity, ty: TypeIndex) -> Option<Column> {
        let parked = &mut self.stores[ty as usize].parked;
        let value = parked.as_mut()?.take(entity);
        parked.take_if(|rows| rows.entities.is_empty());
        value
    }

    fn types_with_parked(&self) -> Vec<TypeIndex> {
        let stores = (0..).zip(&self.stores);
        stores.filter(|(_, store)| store.parked.is_some()).map(|(ty, _)| ty).collect()
    }

    pub fn park_component(&mut self, entity: Entity, ty: TypeIndex) {
        if let Some(value) = self.take(entity, ty) {
            self.put_parked(entity, ty, value);
        }
    }

    /// Puts a parked component back, unless the entity has been given another meanwhile.
    pub fn unpark_component(&mut self, entity: Entity, ty: TypeIndex) {
        if let Some(value) = self.take_parked(entity, ty)
            && self.value(entity, ty).is_none()
        {
            self.put(entity, ty, value);
        }
    }

    /// Takes entities out of the scene. Their other children become roots. One that the user has deleted is then
    /// parked like any other.
    pub fn park_entities(&mut self, entities: &[Entity]) {
        for &entity in entities {
            self.parked.entry(entity).and_modify(|parked| parked.is_deleted = false);
            let Some(slot) = self.slot(entity) else { continue };
            let table = &mut self.tables[slot.table as usize];
            let columns = table.types.iter().zip(&mut table.columns);
            let values: Vec<_> =
                columns.map(|(&ty, column)| (ty, column.take_row(slot.row as usize))).collect();
            close_gap(&mut self.entities, &mut table.entities, slot.row);
            self.publish_rows(slot.table);
            self.entities.park(entity);
            for (ty, value) in values {
                self.put_parked(entity, ty, value);
            }
            let name = self.names.get(entity).unwrap_or_default().into();
            self.names.remove(entity);
            self.parked.insert(
                entity,
                ParkedEntity { owner: slot.owner, name, ..ParkedEntity::default() },
            );
        }
        let links = self.hierarchy.detach(&entities.iter().copied().collect());
        self.relink(links);
    }

    /// Parks entities for the user, who may undo that.
    pub fn delete_entities(&mut self, entities: &[Entity]) {
        self.park_entities(entities);
        for entity in entities {
            self.parked.entry(*entity).and_modify(|parked| parked.is_deleted = true);
        }
    }

    /// An entity that is in the scene, and then its descendants, with parents before their children.
    pub fn family(&self, entity: Entity) -> Vec<Entity> {
        let (mut all, mut next) = (vec![entity], 0);
        while let Some(&parent) = all.get(next) {
            all.extend(self.hierarchy.children(parent));
            next += 1;
        }
        all
    }

    /// Puts parked entities back, with all their parked components.
    pub fn unpark_entities(&mut self, entities: &[Entity]) {
        let (with_parked, mut links) = (self.types_with_parked(), Vec::new());
        for &entity in entities {
            let Some(parked) = self.parked.remove(&entity) else { continue };
            let taken = |&ty: &TypeIndex| Some((ty, self.take_parked(entity, ty)?));
            let (types, mut values): (Vec<_>, Vec<_>) =
                with_parked.iter().filter_map(taken).unzip();
            let pointers: Vec<_> = values.iter().map(|value| value.at(0)).collect();
            self.entities.unpark(entity);
            // SAFETY: each is a value of its type, which its column gives up once it is moved.
            unsafe {
                let spawned = self.spawn(entity, parked.owner, &types, pointers.as_ptr());
                spawned.expect("the id is reserved, and the types are distinct");
                values.iter_mut().for_each(|value| value.set_len(0));
            }
            self.names.set(entity, &parked.name);
            links.extend(parked.links);
        }
        self.relink(links);
    }

    /// Makes each link whose two ends are in the scene, and leaves any other with a parked end.
    fn relink(&mut self, mut links: Vec<Link>) {
        links.sort_by_key(|link| link.position);
        for link in links {
            let holder = [link.child, link.parent].into_iter().find(|&end| self.is_parked(end));
            match holder.and_then(|holder| self.parked.get_mut(&holder)) {
                Some(parked) => parked.links.push(link),
                None if self.hierarchy.parent(link.child).is_none() => self.set_link(link),
                None => {}
            }
        }
    }

    /// Drops the chosen parked entities, and the parked components of all entities that are gone.
    pub fn discard_parked(&mut self, chosen: impl Fn(Entity, &ParkedEntity) -> bool) {
        let gone = self.parked.extract_if(.., |&entity, parked| chosen(entity, parked));
        for entity in gone.map(|(entity, _)| entity).collect::<Vec<_>>() {
            self.entities.release(entity);
        }
        for ty in self.types_with_parked() {
            let (entities, _) = self.parked_components(ty).expect("it is listed");
            let mut gone = entities.to_vec();
            gone.retain(|&entity| !self.remembers(entity));
            gone.into_iter().for_each(|entity| drop(self.take_parked(entity, ty)));
        }
    }

    /// Adds a parked entity from a snapshot. Its index must lie below `slot_count`.
    pub fn restore_parked_entity(
        &mut self,
        entity: Entity,
        parked: ParkedEntity,
        slot_count: usize,
    ) -> Result<(), Error> {
        self.entities.place_parked(entity, slot_count)?;
        self.parked.insert(entity, parked);
        self.publish();
        Ok(())
    }

    /// Adds a type's parked components from a snapshot.
    pub fn restore_parked_components(
        &mut self,
        ty: TypeIndex,
        entities: Vec<Entity>,
        mut values: Column,
    ) -> Result<(), Error> {
        if entities.iter().collect::<FxHashSet<_>>().len() != values.len() {
            return Err(Error::new("an entity has two parked components of one type"));
        }
        values.relabel(self.known(ty));
        let rows = entities.iter().copied().zip(0..).collect();
        self.stores[ty as usize].parked = Some(ParkedRows { entities, values, rows });
        Ok(())
    }
}
