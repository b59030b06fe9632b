//! Parents and children.

use std::cell::OnceCell;

use rekindle_abi::Entity;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::entity_map::EntityMap;
use super::siblings::Siblings;
use super::{NONE, show};

/// A child's place among the children of its parent, which is `NONE` for a root.
#[derive(Clone, Copy, PartialEq)]
pub struct Link {
    pub child: Entity,
    pub parent: Entity,
    pub position: u32,
}

#[derive(Default)]
pub struct Hierarchy {
    /// Each child's parent, and its slot among that one's children.
    parents: EntityMap<(Entity, usize)>,
    children: FxHashMap<Entity, Siblings>,
    digest: OnceCell<u64>,
}

/// Notes the slots that children have moved to.
fn follow(parents: &mut EntityMap<(Entity, usize)>) -> impl FnMut(Entity, usize) {
    |child, slot| {
        if let Some((parent, _)) = parents.get(child) {
            parents.insert(child, (parent, slot));
        }
    }
}

impl Hierarchy {
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.parents.get(entity).map(|(parent, _)| parent)
    }

    pub fn children(&self, entity: Entity) -> &[Entity] {
        self.children.get(&entity).map_or(&[], Siblings::as_slice)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.parents.is_empty()
    }

    /// Makes `child` the last child of `parent`, or with `NONE` a root. It refuses a cycle.
    pub(super) fn set_parent(&mut self, child: Entity, parent: Entity) -> bool {
        let mut above = std::iter::successors(Some(parent), |&entity| self.parent(entity));
        if child == parent || (self.children.contains_key(&child) && above.any(|e| e == child)) {
            return false;
        }
        if let Some((former, slot)) = self.parents.remove(child)
            && let Some(siblings) = self.children.get_mut(&former)
        {
            self.digest.take();
            siblings.remove(slot, follow(&mut self.parents));
            if siblings.is_empty() {
                self.children.remove(&former);
            }
        }
        if parent != NONE {
            self.digest.take();
            let slot = self.children.entry(parent).or_default().push(child);
            self.parents.insert(child, (parent, slot));
        }
        true
    }

    /// Cuts these entities loose from their parents.
    pub fn make_roots(&mut self, entities: &FxHashSet<Entity>) {
        entities.iter().for_each(|&child| _ = self.set_parent(child, NONE));
    }

    /// As [`set_parent`](Self::set_parent), at a position or else at the end.
    pub(super) fn set_link(&mut self, Link { child, parent, position }: Link) {
        if self.set_parent(child, parent)
            && let Some(siblings) = self.children.get_mut(&parent)
        {
            siblings.move_last(position as usize, follow(&mut self.parents));
        }
    }

    /// Cuts every link that has one of these entities at either end, and returns those links.
    pub(super) fn detach(&mut self, entities: &FxHashSet<Entity>) -> Vec<Link> {
        let above = entities.iter().filter_map(|&entity| self.parent(entity));
        let mut parents: Vec<_> = above.chain(entities.iter().copied()).collect();
        parents.sort_unstable();
        parents.dedup();
        let mut links = Vec::new();
        for parent in parents {
            for (position, &child) in (0..).zip(self.children(parent)) {
                if entities.contains(&child) || entities.contains(&parent) {
                    links.push(Link { child, parent, position });
                }
            }
        }
        links.iter().for_each(|link| _ = self.set_parent(link.child, NONE));
        links
    }

    /// Makes roots of an entity's children, and returns those.
    pub(super) fn release_children(&mut self, entity: Entity) -> Siblings {
        let children = self.children.remove(&entity).unwrap_or_default();
        for child in children.iter() {
            self.digest.take();
            self.parents.remove(child);
        }
        children
    }

    /// Takes an entity out with its descendants, and returns those.
    pub(super) fn uproot(&mut self, entity: Entity) -> Vec<Entity> {
        self.set_parent(entity, NONE);
        let (mut all, mut next) = (Vec::from_iter(self.release_children(entity).iter()), 0);
        while let Some(&descendant) = all.get(next) {
            all.extend(self.release_children(descendant).iter());
            next += 1;
        }
        all
    }

    /// A hash of all links, with the order of siblings.
    pub fn digest(&self) -> u64 {
        let bits = |entity| show(entity).to_bits();
        let link = |hash, child: u64| xxh3_64_with_seed(&child.to_le_bytes(), hash);
        let family = |(&parent, all): (_, &Siblings)| all.iter().map(bits).fold(bits(parent), link);
        *self.digest.get_or_init(|| self.children.iter().map(family).fold(0, u64::wrapping_add))
    }

    /// Each child with its parent: parents before their children, and siblings in order.
    pub fn links(&self) -> Vec<(Entity, Entity)> {
        let roots = self.children.keys().filter(|&&entity| self.parent(entity).is_none());
        let mut pending: Vec<_> = roots.copied().collect();
        pending.sort_unstable();
        let mut links = Vec::new();
        while let Some(parent) = pending.pop() {
            links.extend(self.children(parent).iter().map(|&child| (child, parent)));
            pending.extend(self.children(parent));
        }
        links
    }
}
