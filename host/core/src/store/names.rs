//! Entities' names.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use rekindle_abi::Entity;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::show;

#[derive(Default)]
pub struct Names {
    by_entity: FxHashMap<Entity, Rc<str>>,
    by_name: HashMap<Rc<str>, BTreeSet<Entity>>,
    /// No name is longer.
    longest: usize,
    digest: OnceCell<u64>,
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
        self.by_name.get(name)?.first().copied()
    }

    /// Each name once, in no order.
    pub fn distinct(&self) -> impl ExactSizeIterator<Item = &str> {
        self.by_name.keys().map(|name| &**name)
    }

    /// The entity of this name, unless there are several.
    pub fn only(&self, name: &str) -> Option<Entity> {
        self.by_name.get(name).filter(|all| all.len() == 1)?.first().copied()
    }

    /// Names a living entity. An empty name is none.
    pub fn set(&mut self, entity: Entity, name: &str) {
        self.remove(entity);
        if !name.is_empty() {
            self.digest.take();
            self.longest = self.longest.max(name.len());
            let known = self.by_name.get_key_value(name).map(|(name, _)| Rc::clone(name));
            let name = known.unwrap_or_else(|| name.into());
            self.by_name.entry(Rc::clone(&name)).or_default().insert(entity);
            self.by_entity.insert(entity, name);
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, entity: Entity) {
        if !self.by_entity.is_empty()
            && let Some(name) = self.by_entity.remove(&entity)
        {
            self.digest.take();
            if self.by_name.get_mut(&name).is_some_and(|all| all.remove(&entity) && all.is_empty())
            {
                self.by_name.remove(&name);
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
