//! Which entity is which of rapier's bodies and colliders.

use rapier3d::prelude::{ColliderHandle, RigidBodyHandle};
use rekindle_api::prelude::*;

use crate::character::Footing;
use crate::parts::Parts;
use crate::tiles::TileMap;

/// One of rapier's handles.
#[derive(Reflect, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(u32, u32);

macro_rules! handle {
    ($($handle:ident),+) => {$(
        impl From<$handle> for Id {
            fn from(handle: $handle) -> Self {
                let (index, generation) = handle.into_raw_parts();
                Self(index, generation)
            }
        }

        impl From<Id> for $handle {
            fn from(Id(index, generation): Id) -> Self {
                Self::from_raw_parts(index, generation)
            }
        }
    )+};
}

handle!(RigidBodyHandle, ColliderHandle);

/// An entity that is a body or has a collider.
#[derive(Reflect, Clone, Default)]
pub struct Record {
    pub entity: Entity,
    pub body: Option<Id>,
    pub collider: Option<Id>,
    /// A `TileCollider` has this in the place of `collider`.
    pub tiles: Option<TileMap>,
    pub footing: Option<Footing>,
    /// Its components as the last step left them.
    pub parts: Parts,
    /// The scale that its shape was made with.
    pub scale: Vec3,
    /// The value for which it is left out of the simulation.
    pub problem: Option<String>,
}

#[derive(Reflect, Default)]
pub struct Records {
    all: Vec<Record>,
    /// Positions in `all`, by the entity's index. Some are stale.
    #[reflect(skip)]
    positions: Vec<u32>,
}

impl Records {
    /// Makes the lookup work again, if it was lost in packing.
    pub fn index(&mut self) {
        if self.positions.is_empty() {
            (0..self.all.len()).for_each(|at| self.note_position(at));
        }
    }

    fn note_position(&mut self, at: usize) {
        let index = self.all[at].entity.index() as usize;
        if self.positions.len() <= index {
            self.positions.resize(index + 1, 0);
        }
        self.positions[index] = at as u32;
    }

    #[inline]
    fn position(&self, entity: Entity) -> Option<usize> {
        let at = *self.positions.get(entity.index() as usize)? as usize;
        (self.all.get(at)?.entity == entity).then_some(at)
    }

    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&Record> {
        self.position(entity).map(|at| &self.all[at])
    }

    /// An entity's record, which is added if it is new.
    pub fn entry(&mut self, entity: Entity) -> &mut Record {
        let at = self.position(entity).unwrap_or_else(|| {
            self.all.push(Record { entity, ..Record::default() });
            self.note_position(self.all.len() - 1);
            self.all.len() - 1
        });
        &mut self.all[at]
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        self.all.iter_mut()
    }

    /// Takes out those whose entities are `gone`.
    pub fn extract(&mut self, gone: impl Fn(Entity) -> bool) -> Vec<Record> {
        let extracted = self.all.extract_if(.., |record| gone(record.entity)).collect();
        (0..self.all.len()).for_each(|at| self.note_position(at));
        extracted
    }
}
