//! Sets of assets, so that a frame attends only to those that have changed.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::state::State;
use crate::store::Asset;

pub enum Ids {
    All,
    /// The assets of any type with these ids.
    These(BTreeSet<u64>),
}

/// The assets that are due for some work.
#[derive(Default)]
pub struct Due(RefCell<Option<Ids>>);

impl Due {
    pub fn add(&self, id: u64) {
        if let Ids::These(ids) = self.0.borrow_mut().get_or_insert(Ids::These(BTreeSet::new())) {
            ids.insert(id);
        }
    }

    pub fn add_all(&self) {
        self.0.replace(Some(Ids::All));
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_none()
    }

    pub fn take(&self) -> Option<Ids> {
        self.0.take()
    }
}

impl State {
    /// Visits assets in the order of their types and ids, each with its type's name and its id.
    pub(super) fn visit_assets(&mut self, ids: &Ids, mut visit: impl FnMut(&str, u64, &mut Asset)) {
        for (ty, entry) in self.types.iter() {
            let assets = self.world.assets_mut(ty);
            match ids {
                Ids::These(ids) if ids.len() < assets.len() => {
                    for id in ids {
                        assets.get_mut(id).into_iter().for_each(|it| visit(&entry.name, *id, it));
                    }
                }
                _ => {
                    let is_meant = |id: &u64| !matches!(ids, Ids::These(ids) if !ids.contains(id));
                    for (&id, asset) in assets.iter_mut().filter(|(id, _)| is_meant(id)) {
                        visit(&entry.name, id, asset);
                    }
                }
            }
        }
    }
}
