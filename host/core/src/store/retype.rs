//! Changes to all the values of a type at once.

use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};

use super::world::TypeStore;
use super::{Column, NONE, Repr, Table, World};

impl World {
    /// Every column of a type, with the entities of its rows. The resource has `NONE`, and events
    /// and assets have no entities. Parked components come last.
    pub fn columns(&self, ty: TypeIndex) -> Vec<(&[Entity], &Column)> {
        let Some(store) = self.stores.get(ty as usize) else { return Vec::new() };
        let components = store.tables.iter().filter_map(|&number| {
            let table = &self.tables[number as usize];
            Some((table.entities(), &table.columns[table.position(ty)?]))
        });
        let events = store.events.iter().flat_map(|queue| queue.columns());
        let assets = store.assets.values().filter_map(|asset| asset.value.as_ref());
        let resource = store.resource.iter().map(|column| (&[NONE][..], column));
        let keyless = events.chain(assets).map(|column| (&[][..], column));
        components.chain(resource).chain(keyless).chain(self.parked_components(ty)).collect()
    }

    /// Visits the columns in the same order.
    pub(super) fn each_column(&mut self, ty: TypeIndex, mut visit: impl FnMut(&mut Column)) {
        let store = &mut self.stores[ty as usize];
        for &number in &store.tables {
            let table = &mut self.tables[number as usize];
            let at = table.position(ty).expect("the table has the type");
            visit(&mut table.columns[at]);
            table.capacity = table.capacity.min(table.columns[at].capacity());
            store.columns[number as usize] = table.columns[at].at(0);
        }
        let events = store.events.iter_mut().flat_map(|queue| queue.columns_mut());
        let assets = store.assets.values_mut().filter_map(|asset| asset.value.as_mut());
        let parked = store.parked.iter_mut().map(|parked| &mut parked.values);
        store.resource.iter_mut().chain(events).chain(assets).chain(parked).for_each(visit);
        self.publish_type(ty);
    }

    /// The number of values of a type, of every kind.
    pub fn count(&self, ty: TypeIndex) -> usize {
        self.columns(ty).iter().map(|(_, column)| column.len()).sum()
    }

    /// Whether anything has a place for the type, even an empty one.
    pub fn mentions(&self, ty: TypeIndex) -> bool {
        !self.columns(ty).is_empty() || !self.assets(ty).is_empty()
    }

    /// Gives a type another repr. `converted` stands in for what [`columns`](Self::columns) lists,
    /// and those are returned; without it, the values stay in place.
    pub fn retype(
        &mut self,
        ty: TypeIndex,
        repr: &Arc<Repr>,
        converted: Option<Vec<Column>>,
    ) -> Vec<Column> {
        self.cover(ty);
        let mut others = converted.unwrap_or_default();
        let mut next = others.iter_mut();
        self.each_column(ty, |column| {
            if let Some(other) = next.next() {
                assert_eq!(column.len(), other.len(), "a conversion keeps every value");
                std::mem::swap(column, other);
                other.mark_as_copied();
            }
            column.relabel(repr);
        });
        self.stores[ty as usize].repr = Some(Arc::clone(repr));
        others
    }

    /// Makes the values of `from` values of `to`, whose repr they must have. Where both have one,
    /// that of `from` stays. No table moves, and no column of another type.
    pub fn merge_types(&mut self, from: TypeIndex, to: TypeIndex) {
        assert!(self.known(from).shares_with(self.known(to)), "columns of different types");
        let old = std::mem::take(&mut self.stores[from as usize]);
        self.publish_type(from);
        for &number in &old.tables {
            let table = &mut self.tables[number as usize];
            let column = table.take_column(from).expect("the table has the type");
            drop(table.take_column(to));
            table.put_column(to, column);
        }
        let store = &mut self.stores[to as usize];
        store.resource = old.resource.or(store.resource.take());
        store.events = store.events.take().filter(|queue| !queue.is_empty()).or(old.events);
        store.assets.extend(old.assets);
        match (&mut store.parked, old.parked) {
            (Some(parked), Some(more)) => parked.absorb(more),
            (parked, more) => *parked = parked.take().or(more),
        }
        self.reindex(to);
        self.relist();
    }

    /// Drops every value of a type, and forgets it.
    pub fn drop_type(&mut self, ty: TypeIndex) {
        let TypeStore { tables, .. } = std::mem::take(&mut self.stores[ty as usize]);
        self.publish_type(ty);
        for number in tables {
            self.tables[number as usize].take_column(ty);
        }
        self.relist();
    }

    fn reindex(&mut self, ty: TypeIndex) {
        let store = &mut self.stores[ty as usize];
        let column = |table: &Table| table.position(ty).map(|at| table.columns[at].at(0));
        store.columns =
            self.tables.iter().map(|t| column(t).unwrap_or(std::ptr::null_mut())).collect();
        store.tables = (0..).zip(&store.columns).filter(|c| !c.1.is_null()).map(|c| c.0).collect();
        self.publish_type(ty);
    }

    /// Works out anew what depends on the types that tables have.
    fn relist(&mut self) {
        self.by_types.clear();
        for (number, table) in (0..).zip(&mut self.tables) {
            table.forget_edges();
            self.by_types.entry(table.types.clone()).or_insert(number);
        }
        self.list_eventful();
    }

    /// Joins the tables that have come to have the same types, and numbers all anew.
    pub fn compact(&mut self) {
        if self.by_types.len() == self.tables.len() {
            return;
        }
        self.by_types.clear();
        self.table_views.clear();
        for store in &mut self.stores {
            store.tables.clear();
            store.columns.clear();
        }
        for (former, mut table) in (0..).zip(std::mem::take(&mut self.tables)) {
            table.forget_edges();
            let (number, start) = match self.by_types.get(&table.types) {
                Some(&number) => {
                    self.make_room(number, table.entities.len());
                    let first = &mut self.tables[number as usize];
                    first.columns.iter_mut().zip(&mut table.columns).for_each(|(a, b)| a.append(b));
                    let start = first.entities.len();
                    first.entities.append(&mut table.entities);
                    self.publish_rows(number);
                    (number, start)
                }
                None => (self.add_table(table), 0),
            };
            let rows = self.tables[number as usize].entities.iter().enumerate().skip(start);
            for (row, &entity) in rows.take_while(|_| number != former) {
                let slot = self.entities.slot_mut(entity);
                (slot.table, slot.row) = (number, row as u32);
            }
        }
        (0..self.stores.len() as u32).for_each(|ty| self.publish_type(ty));
    }
}
