//! A map from living entities that keeps neighbouring ids side by side.
//!
//! Entities are mostly visited in the order of their ids, and a hash map would turn that into a cache miss
//! for each. Pages keep a staging area cheap, whose few entities may have any ids.

use rekindle_abi::Entity;

const PAGE: usize = 256;

/// For each index: the generation that has a value, and that value.
type Page<T> = Box<[Option<(u32, T)>; PAGE]>;

/// It has room for one generation of each index, so a value replaces that of an earlier entity.
#[derive(Clone)]
pub struct EntityMap<T> {
    pages: Vec<Option<Page<T>>>,
    len: usize,
}

impl<T> Default for EntityMap<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0 }
    }
}

fn page_and_row(entity: Entity) -> (usize, usize) {
    (entity.index as usize / PAGE, entity.index as usize % PAGE)
}

impl<T: Copy> EntityMap<T> {
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn get(&self, entity: Entity) -> Option<T> {
        let (page, row) = page_and_row(entity);
        let (generation, value) = self.pages.get(page)?.as_ref()?[row]?;
        (generation == entity.generation).then_some(value)
    }

    /// In the order of their indices.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &T)> {
        let pages = (0..).step_by(PAGE).zip(&self.pages);
        pages.filter_map(|(first, page)| Some((first, page.as_ref()?))).flat_map(|(first, page)| {
            (first..).zip(page.iter()).filter_map(|(index, place)| {
                place
                    .as_ref()
                    .map(|(generation, value)| (Entity { index, generation: *generation }, value))
            })
        })
    }

    /// As [`iter`](Self::iter), and several times quicker.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(Entity, &T)) {
        for (first, page) in (0..).step_by(PAGE).zip(&self.pages) {
            for (index, place) in (first..).zip(page.as_deref().map_or(&[][..], |page| page)) {
                if let Some((generation, value)) = place {
                    visit(Entity { index, generation: *generation }, value);
                }
            }
        }
    }

    #[inline]
    pub fn insert(&mut self, entity: Entity, value: T) {
        let (page, row) = page_and_row(entity);
        if self.pages.len() <= page {
            self.pages.resize_with(page + 1, || None);
        }
        let page = self.pages[page].get_or_insert_with(|| Box::new([None; PAGE]));
        if page[row].replace((entity.generation, value)).is_none() {
            self.len += 1;
        }
    }

    pub fn remove(&mut self, entity: Entity) -> Option<T> {
        let (page, row) = page_and_row(entity);
        let place = &mut self.pages.get_mut(page)?.as_mut()?[row];
        let (_, value) = place.take_if(|(generation, _)| *generation == entity.generation)?;
        self.len -= 1;
        Some(value)
    }
}
