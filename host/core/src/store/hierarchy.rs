//! Parents and children.

use std::cell::OnceCell;

use rekindle_abi::Entity;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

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
    parents: FxHashMap<Entity, Entity>,
    children: FxHashMap<Entity, Vec<Entity>>,
    digest: OnceCell<u64>,
}

impl Hierarchy {
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.parents.get(&entity).copied()
    }

    pub fn children(&self, entity: Entity) -> &[Entity] {
        self.children.get(&entity).map_or(&[], Vec::as_slice)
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
        if let Some(former) = self.parents.remove(&child)
            && let Some(siblings) = self.children.get_mut(&former)
        {
            self.digest.take();
            siblings.retain(|&sibling| sibling != child);
            if siblings.is_empty() {
                self.children.remove(&former);
            }
        }
        if parent != NONE {
            self.digest.take();
            self.parents.insert(child, parent);
            self.children.entry(parent).or_default().push(child);
        }
        true
    }

    /// Cuts these entities loose from their parents.
    pub fn make_roots(&mut self, entities: &FxHashSet<Entity>) {
        let parents: FxHashSet<_> =
            entities.iter().filter_map(|child| self.parents.remove(child)).collect();
        for parent in parents {
            self.digest.take();
            let siblings = self.children.entry(parent).or_default();
            siblings.retain(|sibling| !entities.contains(sibling));
            if siblings.is_empty() {
                self.children.remove(&parent);
            }
        }
    }

    /// As [`set_parent`](Self::set_parent), at a position or else at the end.
    pub(super) fn set_link(&mut self, Link { child, parent, position }: Link) {
        if self.set_parent(child, parent)
            && let Some(siblings) = self.children.get_mut(&parent)
        {
            let position = (position as usize).min(siblings.len() - 1);
            siblings[position..].rotate_right(1);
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
            let mut staying = Vec::new();
            for (position, child) in (0..).zip(self.children.remove(&parent).unwrap_or_default()) {
                if entities.contains(&child) || entities.contains(&parent) {
                    self.parents.remove(&child);
                    links.push(Link { child, parent, position });
                } else {
                    staying.push(child);
                }
            }
            if !staying.is_empty() {
                self.children.insert(parent, staying);
            }
        }
        self.digest.take();
        links
    }

    pub(super) fn release_children(&mut self, entity: Entity) {
        for child in self.children.remove(&entity).unwrap_or_default() {
            self.digest.take();
            self.parents.remove(&child);
        }
    }

    /// Takes an entity out with its descendants, and returns those.
    pub(super) fn uproot(&mut self, entity: Entity) -> Vec<Entity> {
        self.set_parent(entity, NONE);
        let (mut all, mut next) = (self.children.remove(&entity).unwrap_or_default(), 0);
        while let Some(&descendant) = all.get(next) {
            self.digest.take();
            self.parents.remove(&descendant);
            all.extend(self.children.remove(&descendant).unwrap_or_default());
            next += 1;
        }
        all
    }

    /// A hash of all links, with the order of siblings.
    pub fn digest(&self) -> u64 {
        let bits = |&entity: &Entity| show(entity).to_bits();
        let link = |hash, child: u64| xxh3_64_with_seed(&child.to_le_bytes(), hash);
        let family = |(parent, all): (_, &Vec<_>)| all.iter().map(bits).fold(bits(parent), link);
        *self.digest.get_or_init(|| self.children.iter().map(family).fold(0, u64::wrapping_add))
    }

    /// Each child with its parent: parents before their children, and siblings in order.
    pub fn links(&self) -> Vec<(Entity, Entity)> {
        let roots = self.children.keys().filter(|entity| !self.parents.contains_key(entity));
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
