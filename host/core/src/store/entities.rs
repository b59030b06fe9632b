//! Entity ids, and where each entity is.

use rekindle_abi::{Entity, Slice, Slot};
use rekindle_api::Error;
use rustc_hash::FxHashMap;

/// Refers to nothing. Where values are kept by entity, it stands for the resource.
pub const NONE: Entity = Entity { index: 0, generation: 0 };

/// The number of the module that spawned an entity.
pub type Owner = u32;

/// In a slot's `table`: it is free, and its generation is that of its next entity.
const FREE: u32 = u32::MAX;
/// Its id has been given out, and its entity is still to be spawned.
const RESERVED: u32 = u32::MAX - 1;
/// Its entity is parked.
const PARKED: u32 = u32::MAX - 2;
/// It has run out of generations, or has not been filled in yet.
const UNUSED: Slot = Slot { generation: 0, table: FREE, row: 0, owner: 0 };

/// An id as users see it.
pub fn show(entity: Entity) -> rekindle_api::Entity {
    rekindle_api::Entity::from_bits(u64::from(entity.generation) << 32 | u64::from(entity.index))
}

/// The reverse of [`show`].
pub fn raw(entity: rekindle_api::Entity) -> Entity {
    Entity { index: entity.index(), generation: entity.generation() }
}

#[derive(Default)]
pub struct Entities {
    slots: Vec<Slot>,
    /// Former arrays of slots, which modules may read until the next entity is spawned.
    outgrown: Vec<Vec<Slot>>,
    /// The last is used next.
    free: Vec<u32>,
    /// The slots of a world whose ids come from another, as those of a staged build do.
    borrowed: FxHashMap<Entity, Slot>,
}

impl Entities {
    pub(super) fn view(&self) -> Slice<Slot> {
        super::world::published(&self.slots)
    }

    #[inline]
    fn any(&self, entity: Entity) -> Option<&Slot> {
        match self.slots.get(entity.index as usize) {
            Some(slot) => (slot.generation == entity.generation).then_some(slot),
            None => self.borrowed.get(&entity),
        }
    }

    /// The slot of a living entity.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<Slot> {
        self.any(entity).copied().filter(|slot| slot.table < PARKED)
    }

    /// Whether the id is or was an entity's.
    pub fn has_issued(&self, entity: Entity) -> bool {
        let past = |slot: &Slot| slot.generation == 0 || slot.generation > entity.generation;
        self.any(entity).is_some_and(|slot| slot.table <= PARKED)
            || self.slots.get(entity.index as usize).is_some_and(past)
    }

    #[inline]
    pub fn is_reserved(&self, entity: Entity) -> bool {
        self.any(entity).is_some_and(|slot| slot.table == RESERVED)
    }

    /// The slot of an entity that is alive or reserved.
    #[inline]
    pub(super) fn slot_mut(&mut self, entity: Entity) -> &mut Slot {
        match self.slots.get_mut(entity.index as usize) {
            Some(slot) => slot,
            None => self.borrowed.get_mut(&entity).expect("the entity has a slot"),
        }
    }

    #[inline]
    pub(super) fn reserve(&mut self) -> Entity {
        if let Some(index) = self.free.pop() {
            let slot = &mut self.slots[index as usize];
            slot.table = RESERVED;
            return Entity { index, generation: slot.generation };
        }
        let index = u32::try_from(self.slots.len()).expect("there are fewer than 2^32 entities");
        self.slots.push(Slot { generation: 1, table: RESERVED, row: 0, owner: 0 });
        Entity { index, generation: 1 }
    }

    /// As [`reserve`](Self::reserve), while modules may be reading the slots.
    pub(super) fn reserve_aside(&mut self) -> Entity {
        if self.free.is_empty() && self.slots.len() == self.slots.capacity() {
            let mut slots = Vec::with_capacity(self.slots.len() * 2 + 8);
            slots.extend_from_slice(&self.slots);
            self.outgrown.push(std::mem::replace(&mut self.slots, slots));
        }
        self.reserve()
    }

    /// An id beyond all that have been given out, for a plan that cannot reserve one. `skipped` others come
    /// before it.
    pub fn unused(&self, skipped: usize) -> Entity {
        let index = u32::try_from(self.slots.len() + skipped);
        Entity { index: index.expect("there are fewer than 2^32 entities"), generation: 1 }
    }

    /// Reserves the first so many [`unused`](Self::unused) ids.
    pub(super) fn reserve_unused(&mut self, count: usize) {
        let reserved = Slot { generation: 1, table: RESERVED, row: 0, owner: 0 };
        self.slots.extend(std::iter::repeat_n(reserved, count));
    }

    /// Whether the id is reserved, for a caller that is about to spawn it.
    pub(super) fn claim(&mut self, entity: Entity) -> bool {
        self.outgrown.clear();
        self.is_reserved(entity)
    }

    /// Makes entities for `count` rows from `first` on, and adds them to `rows`.
    pub(super) fn fill(&mut self, first: Slot, count: usize, rows: &mut Vec<Entity>) {
        let reused = count.min(self.free.len());
        for row in (first.row..).take(reused) {
            let entity = self.reserve();
            *self.slot_mut(entity) = Slot { generation: entity.generation, row, ..first };
            rows.push(entity);
        }
        let [start, end] = [0, count - reused].map(|more| {
            u32::try_from(self.slots.len() + more).expect("there are fewer than 2^32 entities")
        });
        let row = |index| first.row + reused as u32 + (index - start);
        self.slots.extend((start..end).map(|at| Slot { generation: 1, row: row(at), ..first }));
        rows.extend((start..end).map(|index| Entity { index, generation: 1 }));
    }

    /// Undoes `reserve`, exactly so if the ids are given back in reverse.
    pub(super) fn unreserve(&mut self, entity: Entity) {
        if !self.is_reserved(entity) {
            return;
        }
        if entity.generation == 1 && entity.index as usize + 1 == self.slots.len() {
            self.slots.pop();
        } else {
            self.slot_mut(entity).table = FREE;
            self.free.push(entity.index);
        }
    }

    /// Reserves an id of another world.
    pub(super) fn borrow(&mut self, entity: Entity) {
        let slot = Slot { generation: entity.generation, table: RESERVED, row: 0, owner: 0 };
        self.borrowed.insert(entity, slot);
    }

    /// Holds the id of an entity that has left its table.
    pub(super) fn park(&mut self, entity: Entity) {
        self.slot_mut(entity).table = PARKED;
    }

    /// Reserves the id of a parked entity.
    pub(super) fn unpark(&mut self, entity: Entity) {
        self.slot_mut(entity).table = RESERVED;
    }

    /// Fills in the slot of a parked entity, as [`place`](Self::place) does others.
    pub(super) fn place_parked(&mut self, entity: Entity, limit: usize) -> Result<(), Error> {
        self.place(
            entity.index,
            1,
            Slot { generation: entity.generation, table: PARKED, ..UNUSED },
            limit,
        )
    }

    /// Ends the id of a living or parked entity for good.
    pub(super) fn release(&mut self, entity: Entity) {
        match (self.slots.get_mut(entity.index as usize), entity.generation.checked_add(1)) {
            (Some(slot), Some(generation)) => {
                *slot = Slot { generation, ..UNUSED };
                self.free.push(entity.index);
            }
            (Some(slot), None) => *slot = UNUSED,
            (None, _) => drop(self.borrowed.remove(&entity)),
        }
    }

    /// Splits a table's entities into runs of at most `longest`, with rising indices, one
    /// generation and one owner. Each is its first id, its length and its owner.
    pub fn runs<'a>(
        &'a self,
        mut rows: &'a [Entity],
        longest: usize,
    ) -> impl Iterator<Item = (Entity, usize, Owner)> + 'a {
        std::iter::from_fn(move || {
            // The slots say all that the rows would, so only they are read.
            let slots = &self.slots[rows.first()?.index as usize..];
            let (first, head) = (rows[0], slots[0]);
            let follows = |&(row, slot): &(u32, &Slot)| {
                (slot.generation, slot.table, slot.row, slot.owner)
                    == (head.generation, head.table, row, head.owner)
            };
            let count = (head.row..).zip(slots).take(longest).take_while(follows).count();
            rows = &rows[count..];
            Some((first, count, head.owner))
        })
    }

    /// The next id of each slot that has no entity, with the one that is used next last. A slot
    /// that is used up has generation 0. `alive` is the number of entities, with parked ones.
    pub fn spare(&self, alive: usize) -> Vec<Entity> {
        let mut spare = Vec::new();
        if alive + self.free.len() < self.slots.len() {
            for (index, slot) in (0..).zip(&self.slots) {
                match (slot.table, slot.generation) {
                    (RESERVED, used) => {
                        spare.push(Entity { index, generation: used.wrapping_add(1) })
                    }
                    (FREE, 0) => spare.push(Entity { index, generation: 0 }),
                    _ => {}
                }
            }
        }
        let next = |&index| Entity { index, generation: self.slots[index as usize].generation };
        spare.extend(self.free.iter().map(next));
        spare
    }

    /// The reverse of [`spare`](Self::spare). The other slots are filled in by `place`.
    pub fn restored(slot_count: usize, spare: &[Entity]) -> Result<Self, Error> {
        let mut entities = Self { slots: Vec::with_capacity(slot_count), ..Self::default() };
        for &Entity { index, generation } in spare {
            entities.place(index, 1, Slot { generation, ..UNUSED }, slot_count)?;
            if generation != 0 {
                entities.free.push(index);
            }
        }
        Ok(entities)
    }

    /// Fills in `count` slots from `index` on, with rising rows. They must lie below `limit`.
    pub(super) fn place(
        &mut self,
        index: u32,
        count: u32,
        first: Slot,
        limit: usize,
    ) -> Result<(), Error> {
        let (start, end) = (index as usize, index as usize + count as usize);
        let taken = self.slots.get(start..end.min(self.slots.len())).unwrap_or_default();
        if end > limit || taken.iter().any(|slot| slot.generation != 0) {
            return Err(Error::new(format!("the entity at index {index} has no slot of its own")));
        }
        let slots = (0..count).map(|more| Slot { row: first.row + more, ..first });
        if start == self.slots.len() {
            self.slots.extend(slots);
        } else {
            self.slots.resize(end.max(self.slots.len()), UNUSED);
            self.slots[start..end].iter_mut().zip(slots).for_each(|(place, slot)| *place = slot);
        }
        Ok(())
    }
}
