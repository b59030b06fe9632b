//! The world, and the view through which modules read it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, Slice, Slot, TableView, TypeIndex, TypeView, WorldView};
use rekindle_api::{Error, ErrorKind};
use rustc_hash::FxHashMap;

use super::Asset;
use super::hierarchy::Hierarchy;
use super::names::Names;
use super::parking::{ParkedEntity, ParkedRows};
use super::{Column, Entities, EventClock, EventQueue, Link, NONE, Owner, Repr, Table, show};

pub const EMPTY_VIEW: WorldView =
    WorldView { slots: Slice::EMPTY, tables: Slice::EMPTY, types: Slice::EMPTY };

/// An array as the view shows it. A pointer that came from a slice would be invalid after the next write
/// to an item, and `Vec::as_ptr` gives one that is not.
#[inline]
#[allow(clippy::ptr_arg)]
pub(super) fn published<T>(items: &Vec<T>) -> Slice<T> {
    Slice { ptr: items.as_ptr(), len: items.len() }
}

/// All columns of a type have a repr that shares its values with the type's. Table 0 has no
/// columns. Whatever moves an array that the view points to publishes it before it returns.
pub struct World {
    pub(super) entities: Entities,
    pub(super) tables: Vec<Table>,
    /// The first table with each set of types.
    pub(super) by_types: FxHashMap<Vec<TypeIndex>, u32>,
    pub(super) stores: Vec<TypeStore>,
    pub names: Names,
    pub hierarchy: Hierarchy,
    pub(super) parked: BTreeMap<Entity, ParkedEntity>,
    pub event_clock: EventClock,
    /// The types that have events.
    pub(super) eventful: Vec<TypeIndex>,
    pub(super) table_views: Vec<TableView>,
    type_views: Vec<TypeView>,
    view: Rc<Cell<WorldView>>,
}

/// All values of one type.
#[derive(Default)]
pub(super) struct TypeStore {
    pub repr: Option<Arc<Repr>>,
    /// The tables that have a column of it, in rising order.
    pub tables: Vec<u32>,
    /// By table number.
    pub columns: Vec<*mut u8>,
    pub resource: Option<Column>,
    pub events: Option<EventQueue>,
    pub assets: BTreeMap<u64, Asset>,
    pub parked: Option<ParkedRows>,
}

impl Default for World {
    fn default() -> Self {
        Self::new(Rc::new(Cell::new(EMPTY_VIEW)))
    }
}

impl World {
    /// An empty world that shows itself in `view`.
    pub fn new(view: Rc<Cell<WorldView>>) -> Self {
        let mut world = Self {
            entities: Entities::default(),
            tables: Vec::new(),
            by_types: FxHashMap::default(),
            stores: Vec::new(),
            names: Names::default(),
            hierarchy: Hierarchy::default(),
            parked: BTreeMap::new(),
            event_clock: EventClock::default(),
            eventful: Vec::new(),
            table_views: Vec::new(),
            type_views: Vec::new(),
            view,
        };
        world.add_table(Table::default());
        world
    }

    /// Swaps the contents of two worlds. Each view goes on showing the same place.
    pub fn swap(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
        std::mem::swap(&mut self.view, &mut other.view);
        self.publish();
        other.publish();
    }

    #[inline]
    pub(super) fn publish(&self) {
        self.view.set(WorldView {
            slots: self.entities.view(),
            tables: published(&self.table_views),
            types: published(&self.type_views),
        });
    }

    #[inline]
    pub(super) fn publish_slots(&self) {
        self.view.set(WorldView { slots: self.entities.view(), ..self.view.get() });
    }

    pub(super) fn publish_type(&mut self, ty: TypeIndex) {
        let store = &self.stores[ty as usize];
        self.type_views[ty as usize] = TypeView {
            columns: published(&store.columns),
            tables: published(&store.tables),
            resource: store.resource.as_ref().map_or(std::ptr::null_mut(), |column| column.at(0)),
        };
    }

    #[inline]
    pub(super) fn publish_rows(&mut self, table: u32) {
        self.table_views[table as usize].entities =
            published(&self.tables[table as usize].entities);
    }

    pub(super) fn publish_columns(&mut self, table: u32) {
        for (ty, column) in self.tables[table as usize].columns() {
            self.stores[ty as usize].columns[table as usize] = column.at(0);
        }
        self.publish_rows(table);
    }

    pub(super) fn add_table(&mut self, table: Table) -> u32 {
        let number = self.tables.len() as u32;
        for &ty in &table.types {
            let store = &mut self.stores[ty as usize];
            store.tables.push(number);
            store.columns.resize(number as usize + 1, std::ptr::null_mut());
            self.publish_type(ty);
        }
        self.by_types.entry(table.types.clone()).or_insert(number);
        self.tables.push(table);
        self.table_views.push(TableView { entities: Slice::EMPTY });
        self.publish_columns(number);
        self.publish();
        number
    }

    /// Makes room for types up to this index.
    pub fn cover(&mut self, ty: TypeIndex) {
        let len = self.stores.len().max(ty as usize + 1);
        let resource = std::ptr::null_mut();
        self.stores.resize_with(len, TypeStore::default);
        self.type_views
            .resize(len, TypeView { columns: Slice::EMPTY, tables: Slice::EMPTY, resource });
        self.publish();
    }

    pub fn repr(&self, ty: TypeIndex) -> Option<&Arc<Repr>> {
        self.stores.get(ty as usize)?.repr.as_ref()
    }

    pub(super) fn known(&self, ty: TypeIndex) -> &Arc<Repr> {
        self.repr(ty).expect("the type has been registered")
    }

    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// Where a living entity is.
    #[inline]
    pub fn slot(&self, entity: Entity) -> Option<Slot> {
        self.entities.get(entity)
    }

    pub fn contains(&self, entity: Entity) -> bool {
        self.slot(entity).is_some()
    }

    pub fn reserve(&mut self) -> Entity {
        let entity = self.entities.reserve_aside();
        self.publish();
        entity
    }

    /// Reserves the first so many [`unused`](Entities::unused) ids.
    pub fn reserve_unused(&mut self, count: usize) {
        self.entities.reserve_unused(count);
        self.publish();
    }

    /// Gives back an id that was never spawned. Any other is left alone.
    pub fn unreserve(&mut self, entity: Entity) {
        self.entities.unreserve(entity);
        self.publish();
    }

    /// Reserves an id that another world gave out. This one must give out none of its own.
    pub fn reserve_as(&mut self, entity: Entity) {
        self.entities.borrow(entity);
    }

    pub fn rename(&mut self, entity: Entity, name: &str) -> bool {
        self.contains(entity).then(|| self.names.set(entity, name)).is_some()
    }

    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<(), Error> {
        if !self.contains(child) {
            return Err(gone(child));
        }
        if parent != NONE && !self.contains(parent) {
            return Err(gone(parent));
        }
        if !self.hierarchy.set_parent(child, parent) {
            let (child, parent) = (self.label(child), self.label(parent));
            return Err(Error::of(
                ErrorKind::Conflict,
                format!("`{child}` cannot be a child of `{parent}`: that would make a cycle"),
            ));
        }
        Ok(())
    }

    /// Puts a child at a place, unless either end is gone or that would make a cycle.
    pub fn set_link(&mut self, link: Link) {
        if self.contains(link.child) && (link.parent == NONE || self.contains(link.parent)) {
            self.hierarchy.set_link(link);
        }
    }

    /// Makes an entity another module's.
    pub fn set_owner(&mut self, entity: Entity, owner: Owner) {
        if self.contains(entity) {
            self.entities.slot_mut(entity).owner = owner;
        }
    }

    /// Has all values freed without their types' own `Drop`: they are copies of another world's.
    pub fn mark_as_copied(&mut self) {
        for ty in 0..self.stores.len() as TypeIndex {
            if self.repr(ty).is_some() {
                self.each_column(ty, Column::mark_as_copied);
            }
        }
    }

    /// Despawns an entity, and makes its children roots.
    pub fn despawn_alone(&mut self, entity: Entity) {
        self.hierarchy.release_children(entity);
        self.despawn(entity);
    }

    /// The entities whose owner is chosen, each table's last first.
    pub fn owned(&self, chosen: impl Fn(Owner) -> bool) -> Vec<Entity> {
        let all = self.tables.iter().flat_map(|table| table.entities.iter().rev().copied());
        all.filter(|&entity| self.slot(entity).is_some_and(|slot| chosen(slot.owner))).collect()
    }

    /// An entity's name, or else its id.
    pub fn label(&self, entity: Entity) -> String {
        self.names.get(entity).map_or_else(|| show(entity).to_string(), str::to_owned)
    }

    /// The column and row of a component, or with `NONE` of the resource.
    pub fn value(&self, entity: Entity, ty: TypeIndex) -> Option<(&Column, usize)> {
        if entity == NONE {
            return Some((self.stores.get(ty as usize)?.resource.as_ref()?, 0));
        }
        let slot = self.slot(entity)?;
        let table = &self.tables[slot.table as usize];
        Some((&table.columns[table.position(ty)?], slot.row as usize))
    }

    /// The same value, packed.
    pub fn packed(&self, entity: Entity, ty: TypeIndex) -> Result<Option<Vec<u8>>, Error> {
        self.value(entity, ty).map(|(column, row)| column.packed_row(row)).transpose()
    }

    /// Sets or takes a resource, and returns the former one.
    pub fn set_resource(&mut self, ty: TypeIndex, mut value: Option<Column>) -> Option<Column> {
        if let Some(value) = &mut value {
            assert_eq!(value.len(), 1, "a resource is one value");
            value.relabel(self.known(ty));
        }
        let former = std::mem::replace(&mut self.stores[ty as usize].resource, value);
        self.publish_type(ty);
        former
    }

    pub fn assets(&self, ty: TypeIndex) -> &BTreeMap<u64, Asset> {
        &self.stores[ty as usize].assets
    }

    /// The assets that a snapshot lists.
    pub fn listed_assets(&self, ty: TypeIndex) -> impl Iterator<Item = &Asset> {
        self.assets(ty)
            .values()
            .filter(|asset| asset.presence != super::Presence::Stray && !asset.is_transient())
    }

    /// An asset's value must be given the type's repr, with `Column::relabel`.
    pub fn assets_mut(&mut self, ty: TypeIndex) -> &mut BTreeMap<u64, Asset> {
        &mut self.stores[ty as usize].assets
    }

    /// The types that have a repr.
    pub fn types(&self) -> impl Iterator<Item = (TypeIndex, &Arc<Repr>)> {
        (0..).zip(&self.stores).filter_map(|(ty, store)| Some((ty, store.repr.as_ref()?)))
    }
}

#[cold]
pub(super) fn gone(entity: Entity) -> Error {
    Error::of(
        ErrorKind::NotFound,
        format!("there is no entity {}; it may have been despawned", show(entity)),
    )
}
