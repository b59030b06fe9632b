//! The frames at which assets arrive, noted as a game runs and imposed when it runs again.
//!
//! A frame that is run again has today's values. Modules are only shown them as they were then.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use rekindle_abi::TypeIndex;
use rekindle_api::{AssetInfo, Error, LoadState, Reflect};

use super::ids::{Due, Ids};
use super::{AssetAccess, id_of, normal, request};
use crate::store::{Asset, Presence};

/// How an asset stood for the modules. Its packed form is part of the recording format.
#[derive(Reflect, Clone, Debug, PartialEq)]
pub struct AssetStanding {
    /// The identity of its type.
    pub ty: String,
    /// What they were told of it. It had a value unless the version is 0.
    pub info: AssetInfo,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    /// Each frame takes in what has been loaded.
    #[default]
    Free,
    /// Only `note_standings` does.
    Noted,
    /// Modules see what is known, in place of what is there.
    Imposed,
}

struct Known {
    ty: String,
    /// Absent for one that the past says nothing of. It shows as it is.
    info: Option<AssetInfo>,
    /// Whether it was first asked for in this frame, which no asset arrives in.
    new: bool,
}

#[derive(Default)]
pub struct Arrivals {
    mode: Cell<Mode>,
    /// By id.
    known: RefCell<BTreeMap<u64, Vec<Known>>>,
    /// The ids of those among them that are new.
    new: RefCell<Vec<u64>>,
    /// The assets that may stand otherwise than is known.
    pub(super) dirty: Due,
    /// Those of which modules may see a version that they have not been told of.
    pub(super) unannounced: Due,
    /// Whether an asset has been found to have another value than before.
    edited: Cell<bool>,
}

impl Arrivals {
    pub(super) fn are_free(&self) -> bool {
        self.mode.get() == Mode::Free
    }

    /// What is known of an asset, if that is what modules are to see.
    fn imposed(&self, ty: &str, id: u64) -> Option<AssetInfo> {
        let known = self.known.borrow();
        known.get(&id)?.iter().find(|known| known.ty == ty)?.info.clone()
    }

    /// What modules are told of an asset.
    pub(super) fn shown(&self, ty: &str, id: u64, asset: &Asset) -> AssetInfo {
        let is_imposed = self.mode.get() == Mode::Imposed && asset.made.is_none();
        let imposed = is_imposed.then(|| self.imposed(ty, id));
        imposed.flatten().unwrap_or_else(|| asset.info())
    }

    /// Says whether that is news.
    fn learn(&self, ty: &str, info: &AssetInfo) -> bool {
        self.unannounced.add(id_of(&info.path));
        let mut known = self.known.borrow_mut();
        let all = known.entry(id_of(&info.path)).or_default();
        let former = all.iter().position(|known| known.ty == ty).map(|at| all.remove(at));
        all.push(Known { ty: ty.into(), info: Some(info.clone()), new: false });
        former.is_none_or(|former| former.info.as_ref() != Some(info))
    }

    /// Follows a module's request. The asset may be there already, from what is now the future.
    pub(super) fn note_request(&self, ty: &str, id: u64, asset: &Asset) {
        // With no loader, it has failed at once.
        if self.mode.get() != Mode::Imposed || asset.loader.strong_count() == 0 {
            return;
        }
        let mut known = self.known.borrow_mut();
        let all = known.entry(id).or_default();
        if all.iter().all(|known| known.ty != ty) {
            let info = AssetInfo::new(asset.path.clone(), LoadState::Loading, 0);
            all.push(Known { ty: ty.into(), info: Some(info), new: true });
            self.new.borrow_mut().push(id);
        }
    }

    /// Has an edited file show as a new version, even in the past.
    pub(super) fn note_edit(&self, ty: &str, path: &str) {
        self.edited.set(true);
        if let Some(mut info) = self.imposed(ty, id_of(path)).filter(|info| info.version > 0)
            && self.mode.get() == Mode::Imposed
        {
            info.version = info.version.saturating_add(1);
            self.learn(ty, &info);
        }
    }
}

impl AssetAccess<'_> {
    /// Takes in what has been loaded, and lists the assets that stand otherwise than last time.
    pub fn note_standings(&self) -> Vec<AssetStanding> {
        let arrivals = &self.assets.arrivals;
        if arrivals.mode.replace(Mode::Noted) != Mode::Noted {
            arrivals.dirty.add_all();
        }
        self.take_in_assets();
        let Some(ids) = arrivals.dirty.take() else { return Vec::new() };
        self.modules.schedule.note_work();
        let mut news = Vec::new();
        self.state.own().visit_assets(&ids, |ty, _, asset| {
            let info = asset.info();
            // What is made in code does not come from outside the game.
            if asset.presence != Presence::Stray
                && asset.made.is_none()
                && arrivals.learn(ty, &info)
            {
                news.push(AssetStanding { ty: ty.into(), info });
            }
        });
        news
    }

    /// How all assets stood when they were last noted or imposed.
    pub fn noted_standings(&self) -> Vec<AssetStanding> {
        let known = self.assets.arrivals.known.borrow();
        let standing =
            |known: &Known| Some(AssetStanding { ty: known.ty.clone(), info: known.info.clone()? });
        known.values().flatten().filter(|known| !known.new).filter_map(standing).collect()
    }

    /// Until the next `note_standings`, has assets stand as they were noted. With `afresh`, what was
    /// noted before these is forgotten.
    pub fn impose_standings(&self, standings: &[AssetStanding], afresh: bool) {
        let arrivals = &self.assets.arrivals;
        let was_imposed = arrivals.mode.replace(Mode::Imposed) == Mode::Imposed;
        if afresh {
            arrivals.known.take();
        }
        for id in arrivals.new.take() {
            let mut known = arrivals.known.borrow_mut();
            for known in known.get_mut(&id).into_iter().flatten().filter(|known| known.new) {
                (known.info, known.new) = (None, false);
            }
        }
        standings.iter().for_each(|it| _ = arrivals.learn(&it.ty, &it.info));
        self.take_in_assets();
        let ids = match arrivals.dirty.take() {
            Some(Ids::All) => arrivals.known.borrow().keys().copied().collect(),
            _ if afresh || !was_imposed => arrivals.known.borrow().keys().copied().collect(),
            _ => Vec::from_iter(standings.iter().map(|it| id_of(&it.info.path))),
        };
        self.await_imposed_assets(&ids);
        if !arrivals.unannounced.is_empty() {
            self.modules.schedule.note_work();
        }
    }

    /// Whether an asset's file has been edited since this was last asked.
    pub fn take_edits(&self) -> bool {
        self.assets.arrivals.edited.take()
    }

    /// Loads those of these assets whose values modules are to see, and waits for any that have none yet.
    fn await_imposed_assets(&self, ids: &[u64]) {
        let mut late = false;
        let known = self.assets.arrivals.known.borrow();
        for (id, all) in ids.iter().filter_map(|id| known.get_key_value(id)) {
            for Known { ty: name, info, .. } in all {
                let Some(info) = info.as_ref().filter(|info| info.version > 0) else { continue };
                let state = &mut *self.state.own();
                let ty = state.types.find(name).filter(|&ty| state.world.repr(ty).is_some());
                let Some(ty) = ty else { continue };
                if !state.world.assets(ty).contains_key(id)
                    && let Ok(path) = normal(&info.path)
                {
                    let asset = request(&mut state.world, ty, path);
                    self.begin_load(self.loader_of(name, asset), name, asset);
                }
                let asset = state.world.assets(ty).get(id);
                late |= asset.is_some_and(|asset| asset.ticket.is_some() && asset.value.is_none());
            }
        }
        drop(known);
        self.take_loaded(late);
    }

    /// An asset's value, if modules are to see it.
    pub fn value(&self, ty: TypeIndex, id: u64) -> Result<Option<*const u8>, Error> {
        self.read_asset(ty, id)?;
        let state = self.state.get()?;
        let Some(asset) = state.world.assets(ty).get(&id) else { return Ok(None) };
        let arrivals = &self.assets.arrivals;
        let hidden = arrivals.mode.get() == Mode::Imposed
            && asset.made.is_none()
            && arrivals.imposed(&state.types[ty].name, id).is_some_and(|info| info.version == 0);
        Ok(asset.value.as_ref().filter(|_| !hidden).map(|value| value.at(0).cast_const()))
    }

    /// What modules are told of an asset.
    pub fn info(&self, ty: TypeIndex, id: u64) -> Result<Option<AssetInfo>, Error> {
        self.read_asset(ty, id)?;
        let (state, arrivals) = (self.state.get()?, &self.assets.arrivals);
        Ok(state.world.assets(ty).get(&id).map(|it| arrivals.shown(&state.types[ty].name, id, it)))
    }
}
