//! Spawning and despawning, and moving entities between tables.

use rekindle_abi::{Entity, Slot, TypeIndex};
use rekindle_api::{Error, ErrorKind};

use super::table::Edge;
use super::world::gone;
use super::{Column, Entities, NONE, Owner, Table, World};

impl World {
    fn table_with(&mut self, types: Vec<TypeIndex>) -> u32 {
        self.by_types.get(&types).copied().unwrap_or_else(|| {
            let columns = types.iter().map(|&ty| Column::new(self.known(ty))).collect();
            self.add_table(Table { types, columns, ..Table::default() })
        })
    }

    /// The position of a bundle's edge among those of a table.
    #[inline]
    fn edge(&mut self, from: u32, types: &[TypeIndex]) -> Result<usize, Error> {
        let table = &self.tables[from as usize];
        match table.adding.get(table.last_added) {
            Some(edge) if edge.types.iter().eq(types) => Ok(table.last_added),
            _ => self.find_edge(from, types),
        }
    }

    fn find_edge(&mut self, from: u32, types: &[TypeIndex]) -> Result<usize, Error> {
        let table = &mut self.tables[from as usize];
        if let Some(known) = table.adding.iter().position(|edge| edge.types.iter().eq(types)) {
            table.last_added = known;
            return Ok(known);
        }
        let had = table.types.clone();
        if let Some(at) = (0..types.len()).find(|&at| types[..at].contains(&types[at])) {
            let name = self.known(types[at]).short_name();
            return Err(Error::of(
                ErrorKind::Invalid,
                format!("`{name}` is given twice; an entity has one of each type"),
            ));
        }
        let mut all = [&had, types].concat();
        all.sort_unstable();
        all.dedup();
        let column = |ty| (all.partition_point(|other| other < ty) as u32, had.contains(ty));
        let columns = types.iter().map(column).collect();
        let target = self.table_with(all);
        let table = &mut self.tables[from as usize];
        table.last_added = table.adding.len();
        table.adding.push(Edge { types: types.into(), columns, target });
        Ok(table.last_added)
    }

    #[inline]
    pub(super) fn make_room(&mut self, number: u32, more: usize) {
        let table = &mut self.tables[number as usize];
        if table.capacity - table.entities.len() < more {
            table.grow(more);
            self.publish_columns(number);
        }
    }

    /// Spawns a reserved id, or with `NONE` a new one.
    ///
    /// # Safety
    /// `values` must point to a value of each type. They are moved, unless this fails.
    #[inline]
    pub unsafe fn spawn(
        &mut self,
        mut entity: Entity,
        owner: Owner,
        types: &[TypeIndex],
        values: *const *mut u8,
    ) -> Result<Entity, Error> {
        let edge = self.edge(0, types)?;
        let target = self.tables[0].adding[edge].target;
        self.make_room(target, 1);
        if entity == NONE {
            entity = self.entities.reserve();
            self.publish_slots();
        } else if !self.entities.claim(entity) {
            return Err(gone(entity));
        }
        if let [empty, others @ ..] = &mut *self.tables
            && let Some(table) = others.get_mut((target as usize).wrapping_sub(1))
        {
            for (part, &(column, _)) in empty.adding[edge].columns.iter().enumerate() {
                // SAFETY: there is room, and `values` has one of each column's type, in the edge's
                // order.
                unsafe { table.columns[column as usize].push(*values.add(part)) };
            }
        }
        let rows = &mut self.tables[target as usize].entities;
        let (generation, row) = (entity.generation, rows.len() as u32);
        *self.entities.slot_mut(entity) = Slot { generation, table: target, row, owner };
        rows.push(entity);
        self.publish_rows(target);
        Ok(entity)
    }

    /// Spawns a reserved id with no components.
    pub fn spawn_bare(&mut self, entity: Entity, owner: Owner) {
        // SAFETY: with no types, no value is read.
        unsafe { self.spawn(entity, owner, &[], std::ptr::null()) }.expect("the id is reserved");
    }

    /// Makes room for `count` more rows in the table of these types, and gives its number.
    pub fn begin_batch(&mut self, types: &[TypeIndex], count: usize) -> Result<u32, Error> {
        let edge = self.edge(0, types)?;
        let target = self.tables[0].adding[edge].target;
        if count > u32::MAX as usize {
            return Err(Error::of(
                ErrorKind::Invalid,
                "a batch must have an end, below 2^32 entities",
            ));
        }
        self.make_room(target, count);
        Ok(target)
    }

    /// Makes entities of rows past a table's end, with the `reserved` ids and then new ones.
    ///
    /// # Safety
    /// Each column must have `count` values there.
    pub unsafe fn end_batch(
        &mut self,
        number: u32,
        count: usize,
        reserved: &[Entity],
        owner: Owner,
    ) {
        let table = &mut self.tables[number as usize];
        let len = table.entities.len() + count;
        let slot = |generation, row| Slot { generation, table: number, row: row as u32, owner };
        for &entity in reserved {
            *self.entities.slot_mut(entity) = slot(entity.generation, table.entities.len());
            table.entities.push(entity);
        }
        let first = slot(1, table.entities.len());
        self.entities.fill(first, count - reserved.len(), &mut table.entities);
        // SAFETY: each column has `count` values past its end.
        table.columns.iter_mut().for_each(|column| unsafe { column.set_len(len) });
        self.publish_rows(number);
        self.publish();
    }

    /// Despawns an entity and its descendants, and says whether it was there.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let there = self.despawn_one(entity);
        if there && !self.hierarchy.is_empty() {
            for descendant in self.hierarchy.uproot(entity) {
                self.despawn_one(descendant);
            }
        }
        there
    }

    fn despawn_one(&mut self, entity: Entity) -> bool {
        let Some(Slot { table: number, row, .. }) = self.slot(entity) else { return false };
        let table = &mut self.tables[number as usize];
        for column in &mut table.columns {
            // SAFETY: the entity's row is there.
            unsafe {
                column.drop_rows(row as usize, 1);
                column.close_gap(row as usize);
            }
        }
        close_gap(&mut self.entities, &mut table.entities, row);
        self.entities.release(entity);
        self.names.remove(entity);
        self.publish_rows(number);
        true
    }

    /// Despawns the entities whose owner is chosen. Others' children of them become roots.
    pub fn despawn_owned(&mut self, chosen: impl Fn(Owner) -> bool) {
        for entity in self.owned(chosen) {
            self.despawn_alone(entity);
        }
    }

    /// Adds or replaces components.
    ///
    /// # Safety
    /// As for [`spawn`](Self::spawn).
    #[inline]
    pub unsafe fn insert(
        &mut self,
        entity: Entity,
        types: &[TypeIndex],
        values: *const *mut u8,
    ) -> Result<(), Error> {
        let slot = self.slot(entity).ok_or_else(|| gone(entity))?;
        let edge = self.edge(slot.table, types)?;
        let edge: *const Edge = &self.tables[slot.table as usize].adding[edge];
        // SAFETY: nothing below adds to or clears a table's edges, which are on the heap.
        let Edge { columns, target, .. } = unsafe { &*edge };
        let mut row = slot.row as usize;
        if *target != slot.table {
            // SAFETY: the target has all the source's types, and the rest is pushed below.
            row = unsafe { self.move_row(entity, slot, *target, std::ptr::null_mut()) };
        }
        let table = &mut self.tables[*target as usize];
        for (part, &(column, had)) in columns.iter().enumerate() {
            let column = &mut table.columns[column as usize];
            // SAFETY: the row is there or is the next, for which there is room.
            unsafe {
                if had {
                    column.replace(row, *values.add(part))
                } else {
                    column.push(*values.add(part))
                }
            }
        }
        Ok(())
    }

    /// Moves a component to `out`, and says whether there was one.
    ///
    /// # Safety
    /// `out` must have room for a value of the type.
    #[inline]
    pub unsafe fn remove(&mut self, entity: Entity, ty: TypeIndex, out: *mut u8) -> bool {
        let Some(slot) = self.slot(entity) else { return false };
        let known = self.tables[slot.table as usize].removing.iter().find(|edge| edge.0 == ty);
        let Some(target) = known.map(|edge| edge.1).or_else(|| self.without(slot.table, ty)) else {
            return false;
        };
        // SAFETY: the target lacks just this type, and `out` has room for its value.
        unsafe { self.move_row(entity, slot, target, out) };
        true
    }

    fn without(&mut self, from: u32, ty: TypeIndex) -> Option<u32> {
        let table = &self.tables[from as usize];
        let at = table.position(ty)?;
        let target = self.table_with([&table.types[..at], &table.types[at + 1..]].concat());
        self.tables[from as usize].removing.push((ty, target));
        Some(target)
    }

    /// Moves an entity to the end of another table, and gives its row there.
    ///
    /// # Safety
    /// The target may lack one of the source's types, whose value goes to `left`. The caller must
    /// push a value to each column that the source lacks.
    #[inline(always)]
    unsafe fn move_row(&mut self, entity: Entity, slot: Slot, target: u32, left: *mut u8) -> usize {
        self.make_room(target, 1);
        let numbers = [slot.table as usize, target as usize];
        let [from, to] = self.tables.get_disjoint_mut(numbers).expect("two tables");
        let mut next = 0;
        for (&ty, column) in from.types.iter().zip(&mut from.columns) {
            while to.types.get(next).is_some_and(|&other| other < ty) {
                next += 1;
            }
            // SAFETY: the row is there, the target has room, and so has `left` for the one value
            // that the target may lack.
            unsafe {
                if to.types.get(next) == Some(&ty) {
                    to.columns[next].push(column.at(slot.row as usize));
                    column.close_gap(slot.row as usize);
                    next += 1;
                } else {
                    column.move_out(slot.row as usize, left);
                }
            }
        }
        let row = to.entities.len();
        to.entities.push(entity);
        close_gap(&mut self.entities, &mut from.entities, slot.row);
        *self.entities.slot_mut(entity) = Slot { table: target, row: row as u32, ..slot };
        self.publish_rows(slot.table);
        self.publish_rows(target);
        row
    }

    /// Sets a component, or with `NONE` the resource. The value is dropped if the entity is gone.
    pub fn put(&mut self, entity: Entity, ty: TypeIndex, mut value: Column) {
        if entity == NONE {
            return drop(self.set_resource(ty, Some(value)));
        }
        assert!(value.len() == 1 && value.repr().shares_with(self.known(ty)));
        // SAFETY: it is a value of the type, which the column gives up once it is moved.
        unsafe {
            if self.insert(entity, &[ty], &value.at(0)).is_ok() {
                value.set_len(0);
            }
        }
    }

    /// As [`put`](Self::put), for another form of the value that is there, whose skipped fields stay.
    pub fn edit(&mut self, entity: Entity, ty: TypeIndex, mut value: Column) -> Result<(), Error> {
        let present = match self.slot(entity) {
            Some(Slot { table, row, .. }) => {
                let table = &mut self.tables[table as usize];
                table.position(ty).map(|at| (&mut table.columns[at], row as usize))
            }
            None if entity == NONE => self.stores[ty as usize].resource.as_mut().map(|c| (c, 0)),
            None => return Err(gone(entity)),
        };
        match present {
            Some((column, row)) => {
                value.mark_as_copied();
                column.swap_visible(row, &mut value)?;
            }
            None => self.put(entity, ty, value),
        }
        Ok(())
    }

    /// Takes a component off an entity, or with `NONE` the resource out of the game.
    pub fn take(&mut self, entity: Entity, ty: TypeIndex) -> Option<Column> {
        if entity == NONE {
            return self.set_resource(ty, None);
        }
        let mut value = Column::with_capacity(self.known(ty), 1);
        // SAFETY: there is room for a value of the type, which the column takes once it is there.
        unsafe {
            if !self.remove(entity, ty, value.at(0)) {
                return None;
            }
            value.set_len(1);
        }
        Some(value)
    }

    /// Drops a component, or with `NONE` the resource.
    pub fn delete(&mut self, entity: Entity, ty: TypeIndex) {
        drop(self.take(entity, ty));
    }

    /// Takes over a staged world's entities whose ids are reserved here, and the `wanted`
    /// components of its others. The rest only repeat values that are here.
    pub fn absorb(&mut self, mut staged: Self, wanted: impl Fn(Entity, TypeIndex) -> bool) {
        staged.mark_as_copied();
        let Self { tables, entities: ids, .. } = staged;
        for Table { types, mut columns, entities, .. } in tables {
            for (&ty, column) in types.iter().zip(&mut columns) {
                assert!(column.repr().shares_with(self.known(ty)), "columns of different types");
                // SAFETY: each value is moved or dropped below.
                unsafe { column.set_len(0) };
            }
            let mut values = Vec::new();
            for (row, entity) in entities.into_iter().enumerate() {
                values.clear();
                values.extend(columns.iter().map(|column| column.at(row)));
                let owner = ids.get(entity).map_or(0, |slot| slot.owner);
                // SAFETY: these are values of the types, and each is used once.
                unsafe {
                    let new = self.entities.is_reserved(entity);
                    if new && self.spawn(entity, owner, &types, values.as_ptr()).is_ok() {
                        continue;
                    }
                    for ((&ty, column), value) in types.iter().zip(&columns).zip(&values) {
                        if !wanted(entity, ty) || self.insert(entity, &[ty], value).is_err() {
                            column.drop_rows(row, 1);
                        }
                    }
                }
            }
        }
    }

    /// Starts an empty world's entities over from a snapshot. Table 0 must be restored first.
    pub fn restore_entities(&mut self, entities: Entities) {
        assert!(self.tables.len() == 1 && self.tables[0].entities.is_empty());
        self.entities = entities;
        self.publish();
    }

    /// Fills in the next table from a snapshot. Each run is a first id, a count and an owner, and
    /// all indices must lie below `slot_count`.
    pub fn restore_table(
        &mut self,
        first: bool,
        runs: &[(Entity, u32, Owner)],
        columns: Vec<(TypeIndex, Column)>,
        slot_count: usize,
    ) -> Result<(), Error> {
        let number = if first { 0 } else { self.tables.len() as u32 };
        let len = runs.iter().map(|run| run.1 as usize).sum();
        let mut table =
            Table { entities: Vec::with_capacity(len), capacity: len, ..Table::default() };
        for &(Entity { index, generation }, count, owner) in runs {
            let slot = Slot { generation, table: number, row: table.entities.len() as u32, owner };
            self.entities.place(index, count, slot, slot_count)?;
            table
                .entities
                .extend((0..count).map(|more| Entity { index: index + more, generation }));
        }
        for (ty, mut column) in columns {
            if first || table.position(ty).is_some() {
                return Err(Error::new("a table has a column too many"));
            }
            column.relabel(self.known(ty));
            table.put_column(ty, column);
        }
        if first {
            self.tables[0] = table;
            self.publish_rows(0);
            self.publish();
        } else {
            self.add_table(table);
        }
        Ok(())
    }
}

/// Moves a table's last entity into the place of one that has left.
#[inline]
pub(super) fn close_gap(entities: &mut Entities, rows: &mut Vec<Entity>, row: u32) {
    rows.swap_remove(row as usize);
    if let Some(&moved) = rows.get(row as usize) {
        entities.slot_mut(moved).row = row;
    }
}
