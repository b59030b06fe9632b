//! The children of one parent, in order, of which any can go in constant time.

use std::cell::OnceCell;

use rekindle_abi::Entity;

use super::NONE;

/// A child that goes leaves a gap, so that the others keep their slots.
#[derive(Default)]
pub struct Siblings {
    /// `NONE` in a gap. The first that is in use, and the last, are no gaps.
    slots: Vec<Entity>,
    first: usize,
    len: usize,
    /// The children without the gaps between them, once they have been asked for.
    closed_up: OnceCell<Vec<Entity>>,
}

impl Siblings {
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn as_slice(&self) -> &[Entity] {
        let used = &self.slots[self.first..];
        if used.len() == self.len {
            used
        } else {
            self.closed_up.get_or_init(|| self.iter().collect())
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        self.slots[self.first..].iter().copied().filter(|&child| child != NONE)
    }

    /// Adds a last child, and gives its slot.
    pub fn push(&mut self, child: Entity) -> usize {
        self.closed_up.take();
        self.slots.push(child);
        self.len += 1;
        self.slots.len() - 1
    }

    /// Takes out the child in a slot. `moved` is told of each other child that gets another.
    pub fn remove(&mut self, slot: usize, moved: impl FnMut(Entity, usize)) {
        self.closed_up.take();
        self.slots[slot] = NONE;
        self.len -= 1;
        while self.slots.len() > self.first && self.slots.last() == Some(&NONE) {
            self.slots.pop();
        }
        while self.slots.get(self.first) == Some(&NONE) {
            self.first += 1;
        }
        if self.slots.len() > 2 * self.len {
            self.close_gaps(moved);
        }
    }

    /// Moves the last child to a position among the others.
    pub fn move_last(&mut self, position: usize, mut moved: impl FnMut(Entity, usize)) {
        if position + 1 >= self.len {
            return;
        }
        if self.slots.len() > self.len {
            self.close_gaps(&mut moved);
        }
        self.closed_up.take();
        self.slots[position..].rotate_right(1);
        (position..self.len).for_each(|slot| moved(self.slots[slot], slot));
    }

    fn close_gaps(&mut self, mut moved: impl FnMut(Entity, usize)) {
        self.slots.retain(|&child| child != NONE);
        self.first = 0;
        self.slots.iter().enumerate().for_each(|(slot, &child)| moved(child, slot));
    }
}
