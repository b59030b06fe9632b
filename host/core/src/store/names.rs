//! Entities' names.

use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use rekindle_abi::Entity;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::show;

#[derive(Default)]
pub struct Names {
    by_entity: FxHashMap<Entity, Rc<str>>,
    by_name: HashMap<Rc<str>, Bearers>,
    /// No name is longer.
    longest: usize,
    digest: OnceCell<u64>,
}

/// The entities of one name. Most names have only one, which then takes no allocation.
struct Bearers {
    /// The one with the lowest index.
    first: Entity,
    others: BTreeSet<Entity>,
}

impl Bearers {
    fn add(&mut self, entity: Entity) {
        self.others.insert(entity.max(self.first));
        self.first = entity.min(self.first);
    }

    /// Says whether any are left.
    fn remove(&mut self, entity: Entity) -> bool {
        if entity != self.first {
            self.others.remove(&entity);
            return true;
        }
        self.others.pop_first().map(|next| self.first = next).is_some()
    }
}

impl Names {
    pub fn get(&self, entity: Entity) -> Option<&str> {
        self.by_entity.get(&entity).map(|name| &**name)
    }

    /// The entity of this name with the lowest index.
    pub fn find(&self, name: &str) -> Option<Entity> {
        if name.len() > self.longest {
            return None;
        }
        Some(self.by_name.get(name)?.first)
    }

    /// The entities of this name, by index.
    pub fn bearers(&self, name: &str) -> impl Iterator<Item = Entity> {
        let all = self.by_name.get(name).into_iter();
        all.flat_map(|all| [&all.first].into_iter().chain(&all.others)).copied()
    }

    /// Each name once, in no order.
    pub fn distinct(&self) -> impl ExactSizeIterator<Item = &str> {
        self.by_name.keys().map(|name| &**name)
    }

    /// The entity of this name, unless there are several.
    pub fn only(&self, name: &str) -> Option<Entity> {
        Some(self.by_name.get(name).filter(|all| all.others.is_empty())?.first)
    }

    /// Names a living entity. An empty name is none.
    pub fn set(&mut self, entity: Entity, name: &str) {
        self.remove(entity);
        if !name.is_empty() {
            self.add(entity, name.into());
        }
    }

    /// Names an entity that has no name yet.
    pub fn add(&mut self, entity: Entity, name: Rc<str>) {
        self.digest.take();
        self.longest = self.longest.max(name.len());
        let entry = self.by_name.entry(name);
        self.by_entity.insert(entity, Rc::clone(entry.key()));
        entry
            .and_modify(|all| all.add(entity))
            .or_insert(Bearers { first: entity, others: BTreeSet::new() });
    }

    #[inline]
    pub(super) fn remove(&mut self, entity: Entity) {
        if !self.by_entity.is_empty()
            && let Some(name) = self.by_entity.remove(&entity)
        {
            self.digest.take();
            if let Entry::Occupied(mut all) = self.by_name.entry(name)
                && !all.get_mut().remove(entity)
            {
                all.remove();
            }
        }
    }

    /// A hash of all names.
    pub fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| {
            let hash = |id, name: &str| xxh3_64_with_seed(name.as_bytes(), show(id).to_bits());
            self.by_entity.iter().map(|(&id, name)| hash(id, name)).fold(0, u64::wrapping_add)
        })
    }

    /// Every named entity, by id.
    pub fn sorted(&self) -> Vec<(Entity, &str)> {
        let mut all: Vec<_> = self.by_entity.iter().map(|(&id, name)| (id, &**name)).collect();
        all.sort_unstable_by_key(|&(id, _)| id);
        all
    }
}
