//! Entities and their components.

#![allow(unsafe_code)]

mod bundle;
mod hierarchy;
mod iter;
mod prefabs;
mod query;
mod require;
mod search;
mod view;

use std::mem::{ManuallyDrop, MaybeUninit};

use rekindle_abi::{Slice, Slot, Str};

pub use bundle::Bundle;
pub use iter::QueryIter;
pub use prefabs::Prefab;
pub use query::{Filtered, Query, ReadOnly, With, Without};
pub(crate) use search::aliases;
pub use view::{QuerySet, View};

use crate::error::OrPanic;
use crate::link::registry::Key;
use crate::link::{Access, Link, answer, call, raw_call};
use crate::{Entity, Error, Reflect};
use bundle::Part;
use query::question;
use search::{Columns, Found};

/// The game's entities, and their components in the host's columns.
///
/// Entities are visited in an order that depends only on what the game has done, and that holds
/// across reloads and snapshots. In `build`, the scene holds only what that `build` has spawned.
pub struct Scene(pub(crate) Access);

impl Scene {
    /// Spawns an entity with a component or a tuple of them. Names need not be unique, and an empty
    /// name is none.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, name: &str, components: impl Bundle) -> Entity {
        self.spawn_as(Entity::NONE, name, components).or_panic()
    }

    /// As [`spawn`](Self::spawn).
    #[inline]
    #[track_caller]
    pub fn try_spawn(&mut self, name: &str, components: impl Bundle) -> Result<Entity, Error> {
        self.spawn_as(Entity::NONE, name, components)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn spawn_as<B: Bundle>(
        &mut self,
        entity: Entity,
        name: &str,
        components: B,
    ) -> Result<Entity, Error> {
        let link = self.0.link();
        let mut bundle = ManuallyDrop::new(components);
        // SAFETY: these are the bundle's parts, and nothing else drops it.
        unsafe { spawn(link, entity, name, B::PARTS, &raw mut bundle as *mut u8) }
    }

    /// Spawns an unnamed entity for each bundle, faster than one by one, and returns them.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, batch: impl IntoIterator<Item = B>) -> &[Entity] {
        /// Makes entities of the rows written so far, also when the iterator panics.
        struct Rows<'a>(&'a Link, u32, usize);
        impl Drop for Rows<'_> {
            fn drop(&mut self) {
                let Self(link, table, written) = *self;
                // SAFETY: so many rows of the batch have been written.
                let _ = unsafe { raw_call!(link.scene.end_batch(table, written)) };
            }
        }

        let link = self.0.link();
        let types = bundle::types_of(link, B::PARTS).or_panic();
        let types = &types[..B::PARTS.len()];
        // SAFETY: the host has just given this table's number.
        let entities = |table| unsafe { (*link.world().tables.ptr.add(table as usize)).entities };
        let (mut batch, mut first, mut table) = (batch.into_iter(), None, 0);
        while let Some(head) = batch.next() {
            let room = batch.size_hint().0.saturating_add(1).max(64);
            answer(call!(link.scene.begin_batch(types, room, &mut table))).or_panic();
            let start = entities(table).len;
            first.get_or_insert(start);
            let columns = bundle::columns_of(link, types, table);
            let mut rows = Rows(link, table, 0);
            std::iter::once(head).chain(batch.by_ref().take(room - 1)).for_each(|bundle| {
                // SAFETY: the host made room for these rows, and the scene is borrowed.
                unsafe { bundle.write(&columns, start + rows.2) };
                rows.2 += 1;
            });
        }
        // SAFETY: the list stays as it is while the scene is borrowed.
        first.map_or(&[], |first| &unsafe { entities_of(entities(table)) }[first..])
    }

    /// Despawns an entity and its descendants, and says whether it was there.
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let link = self.0.link();
        answer(call!(link.scene.despawn(entity.0))).or_panic()
    }

    /// Adds or replaces a component, or a tuple of them.
    ///
    /// # Panics
    /// If the entity is gone.
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, entity: Entity, components: impl Bundle) {
        self.insert_bundle(entity, components).or_panic();
    }

    /// As [`insert`](Self::insert).
    #[inline]
    #[track_caller]
    pub fn try_insert(&mut self, entity: Entity, components: impl Bundle) -> Result<(), Error> {
        self.insert_bundle(entity, components)
    }

    #[inline]
    #[track_caller]
    fn insert_bundle<B: Bundle>(&mut self, entity: Entity, components: B) -> Result<(), Error> {
        let link = self.0.link();
        let mut bundle = ManuallyDrop::new(components);
        // SAFETY: these are the bundle's parts, and nothing else drops it.
        unsafe { insert(link, entity, B::PARTS, &raw mut bundle as *mut u8) }
    }

    /// Takes a component off an entity.
    #[inline]
    #[track_caller]
    pub fn remove<T: Reflect>(&mut self, entity: Entity) -> Option<T> {
        let link = self.0.link();
        let (index, mut value) = (link.index::<T>().or_panic(), MaybeUninit::<T>::uninit());
        // SAFETY: this is room for a value of the type with that index.
        let found = answer(unsafe {
            raw_call!(link.scene.remove(entity.0, index, value.as_mut_ptr().cast()))
        });
        // SAFETY: the host has moved a value in.
        found.or_panic().then(|| unsafe { value.assume_init() })
    }

    /// An entity's component.
    #[inline]
    #[track_caller]
    pub fn get<T: Reflect>(&self, entity: Entity) -> Option<&T> {
        // SAFETY: this borrow of the handle is a borrow of all components.
        unsafe { Some(&*(self.find_component::<T>(entity)? as *const T)) }
    }

    /// An entity's component, for writing.
    #[inline]
    #[track_caller]
    pub fn get_mut<T: Reflect>(&mut self, entity: Entity) -> Option<&mut T> {
        // SAFETY: this borrow of the handle is an exclusive borrow of all components.
        unsafe { Some(&mut *(self.find_component::<T>(entity)? as *mut T)) }
    }

    /// Whether an entity has a component.
    #[inline]
    #[track_caller]
    pub fn has<T: Reflect>(&self, entity: Entity) -> bool {
        self.find_component::<T>(entity).is_some()
    }

    #[inline]
    #[track_caller]
    fn find_component<T: Reflect>(&self, entity: Entity) -> Option<*mut u8> {
        find_component(self.0.link(), entity, const { Key::of::<T>() }, const { size_of::<T>() })
    }

    /// Whether an entity is there.
    #[inline]
    #[track_caller]
    pub fn contains(&self, entity: Entity) -> bool {
        let link = self.0.link();
        locate(link, entity).is_some_and(|(table, _)| (table as usize) < link.world().tables.len)
    }

    /// Every entity.
    #[track_caller]
    pub fn entities(&self) -> QueryIter<'_, Entity> {
        self.query_ref()
    }

    /// The number of entities.
    #[track_caller]
    pub fn len(&self) -> usize {
        self.entities().count()
    }

    /// Whether there is no entity.
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.entities().next().is_none()
    }

    /// An entity's name.
    #[track_caller]
    pub fn name(&self, entity: Entity) -> Option<&str> {
        let (link, mut name) = (self.0.link(), Str::EMPTY);
        let found = answer(call!(link.scene.name(entity.0, &mut name))).or_panic();
        // SAFETY: the name stays as it is while the scene is borrowed.
        std::str::from_utf8(unsafe { name.get() }).ok().filter(|_| found)
    }

    /// Renames an entity, and says whether it is there.
    #[track_caller]
    pub fn set_name(&mut self, entity: Entity, name: &str) -> bool {
        let link = self.0.link();
        answer(call!(link.scene.set_name(entity.0, name))).or_panic()
    }

    /// The entity of this name. Of several, the one with the lowest index.
    #[track_caller]
    pub fn find(&self, name: &str) -> Option<Entity> {
        let (link, mut entity) = (self.0.link(), Entity::NONE);
        answer(call!(link.scene.find(name, &mut entity.0))).or_panic().then_some(entity)
    }

    /// Visits the entities that match a [`Query`].
    ///
    /// # Panics
    /// If the query borrows a component twice and writes to it.
    #[inline]
    #[track_caller]
    pub fn query<Q: Query>(&mut self) -> QueryIter<'_, Q> {
        // SAFETY: the scene is borrowed exclusively.
        unsafe { QueryIter::new(&Found::new(self.0.link(), const { question::<Q>() }).or_panic()) }
    }

    /// As [`query`](Self::query), for reading only. Any number of these can run at once.
    #[inline]
    #[track_caller]
    pub fn query_ref<Q: ReadOnly>(&self) -> QueryIter<'_, Q> {
        // SAFETY: the query only reads, and the scene is borrowed.
        unsafe { QueryIter::new(&Found::new(self.0.link(), const { question::<Q>() }).or_panic()) }
    }

    /// A query that can be run many times, and asked about single entities.
    #[inline]
    #[track_caller]
    pub fn view<Q: Query>(&mut self) -> View<'_, Q> {
        self.try_view().or_panic()
    }

    /// As [`view`](Self::view).
    #[inline]
    #[track_caller]
    pub fn try_view<Q: Query>(&mut self) -> Result<View<'_, Q>, Error> {
        // SAFETY: the scene is borrowed exclusively.
        unsafe { View::new(self.0.link()) }
    }

    /// Several queries at once, so that one can run inside another.
    ///
    /// ```
    /// # use rekindle_api::prelude::*;
    /// # #[derive(Reflect)] struct Ball;
    /// # #[derive(Reflect)] struct Brick;
    /// # fn system(app: &mut App) {
    /// let (balls, bricks) = app.scene.views::<(
    ///     Filtered<&mut Transform, With<Ball>>,
    ///     Filtered<(Entity, &Transform), (With<Brick>, Without<Ball>)>,
    /// )>();
    /// for ball in balls {
    ///     for (entity, brick) in &bricks {
    ///         if ball.translation.distance(brick.translation) < 1.0 {
    ///             ball.translation.y -= 1.0;
    ///             app.commands.despawn(entity);
    ///         }
    ///     }
    /// }
    /// # }
    /// ```
    ///
    /// # Panics
    /// If two of them reach one entity's component, and one writes to it. Where no [`Without`] rules
    /// that out, the first call logs a warning, long before an entity may come to match both.
    #[track_caller]
    pub fn views<S: QuerySet>(&mut self) -> S::Views<'_> {
        self.try_views::<S>().or_panic()
    }

    /// As [`views`](Self::views).
    #[track_caller]
    pub fn try_views<S: QuerySet>(&mut self) -> Result<S::Views<'_>, Error> {
        // SAFETY: the scene is borrowed exclusively.
        unsafe { S::views(self.0.link()) }
    }
}

/// # Safety
/// `bundle` must have these parts, and not be used again.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
unsafe fn spawn(
    link: &Link,
    mut entity: Entity,
    name: &str,
    parts: &[Part],
    bundle: *mut u8,
) -> Result<Entity, Error> {
    // SAFETY: the caller gives up a bundle with these parts, and the host gets each with its type.
    unsafe {
        bundle::hand_over(link, parts, bundle, |types, values| {
            raw_call!(link.scene.spawn(Str::of(name), types, values, &mut entity.0))
        })?;
    }
    if link.building.get() {
        prefabs::tell_place(link, entity);
    }
    Ok(entity)
}

/// # Safety
/// `bundle` must have these parts, and not be used again.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn insert(
    link: &Link,
    entity: Entity,
    parts: &[Part],
    bundle: *mut u8,
) -> Result<(), Error> {
    // SAFETY: the caller gives up a bundle with these parts, and the host gets each with its type.
    unsafe {
        bundle::hand_over(link, parts, bundle, |types, values| {
            raw_call!(link.scene.insert(entity.0, types, values))
        })
    }
}

/// Where an entity's component is, of the type with this key and size.
#[cfg_attr(not(debug_assertions), inline(always))]
#[cfg_attr(debug_assertions, inline)]
#[track_caller]
fn find_component(link: &Link, entity: Entity, key: Key, size: usize) -> Option<*mut u8> {
    let columns = Columns::of(link, key).or_panic();
    let (table, row) = locate(link, entity)?;
    // SAFETY: the entity's row is within its table's columns.
    columns.in_table(table).map(|column| unsafe { column.add(row as usize * size) })
}

/// # Safety
/// The list must stay as it is for `'a`.
unsafe fn entities_of<'a>(list: Slice<rekindle_abi::Entity>) -> &'a [Entity] {
    // SAFETY: the list stays as it is for `'a`, and `Entity` is transparent.
    unsafe { Slice { ptr: list.ptr.cast::<Entity>(), len: list.len }.get() }
}

/// An entity's table and row. The table is past the last if the entity has only been reserved.
#[inline]
fn locate(link: &Link, entity: Entity) -> Option<(u32, u32)> {
    locate_among(link, link.world().slots, entity)
}

/// The same, from slots that were read since the scene's structure last changed.
#[inline]
fn locate_among(link: &Link, slots: Slice<Slot>, entity: Entity) -> Option<(u32, u32)> {
    #[cold]
    #[inline(never)]
    fn ask(link: &Link, entity: Entity) -> (u32, u32) {
        let mut slot = Slot { generation: 0, table: 0, row: 0, owner: 0 };
        let found = answer(call!(link.scene.locate(entity.0, &mut slot))) == Ok(true);
        (if found { slot.table } else { u32::MAX }, slot.row)
    }
    if entity.index() as usize >= slots.len {
        return Some(ask(link, entity));
    }
    // SAFETY: the index is within the array, which the host keeps until the structure changes.
    let slot = unsafe { *slots.ptr.add(entity.index() as usize) };
    (slot.generation == entity.generation()).then_some((slot.table, slot.row))
}
