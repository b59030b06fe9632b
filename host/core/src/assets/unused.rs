//! Frees the assets that nothing refers to.
//!
//! A handle is a plain number, which may sit where the host cannot see it, as in a closure. So freeing
//! is never noticed: the asset keeps its path and its version, and is loaded again on the spot if it is
//! asked for. An asset stays in memory while the game's state has its handle, while it is being read,
//! and while the build runs that has loaded it ahead of the frames.

use std::cell::Cell;

use rekindle_abi::TypeIndex;
use rekindle_api::schema::Schema;
use rustc_hash::FxHashSet;

use super::AssetAccess;
use super::ids::Ids;
use super::job::Batch;
use crate::code::activity::JobCell;
use crate::state::{ModuleId, State};
use crate::store::{Asset, Presence};

/// An asset goes once it has not been read between two sweeps, which are so many frames apart.
const SWEEP_INTERVAL: u64 = 600;

#[derive(Default)]
pub struct Sweeper {
    last_frame: Cell<u64>,
}

/// Looks for ids in packed values, at any offset. One that is found by chance only keeps an asset.
struct Search {
    missing: FxHashSet<u64>,
    /// A bit for the first two bytes of each id, which rules out nearly every offset.
    beginnings: Vec<u64>,
}

impl Search {
    fn new(missing: FxHashSet<u64>) -> Self {
        let mut beginnings = vec![0; (1 << 16) / 64];
        missing.iter().for_each(|&id| beginnings[id as u16 as usize / 64] |= 1 << (id % 64));
        Self { missing, beginnings }
    }

    fn go_through(&mut self, bytes: &[u8]) {
        for window in bytes.array_windows() {
            let id = u64::from_le_bytes(*window);
            if self.beginnings[id as u16 as usize / 64] >> (id % 64) & 1 == 1
                && self.missing.remove(&id)
                && self.missing.is_empty()
            {
                return;
            }
        }
    }
}

/// Whether a type's values can have handles in them. A `Value` is what a script keeps one in.
fn may_refer(schema: &Schema) -> bool {
    schema
        .nodes
        .iter()
        .any(|node| node.name.starts_with("Handle<") || node.name.ends_with("::Value"))
}

impl State {
    fn each_asset(&mut self, mut visit: impl FnMut(u64, &mut Asset)) {
        self.visit_assets(&Ids::All, |_, id, asset| visit(id, asset));
    }

    /// Those of the ids that no resource, component, event or asset has.
    fn unreferenced(&self, ids: FxHashSet<u64>) -> FxHashSet<u64> {
        let mut search = Search::new(ids);
        for (ty, _) in self.world.types().filter(|(_, repr)| may_refer(&repr.schema)) {
            for (_, column) in self.world.columns(ty) {
                if search.missing.is_empty() {
                    break;
                }
                match column.packed() {
                    Ok(packed) => search.go_through(&packed),
                    Err(_) => search.missing.clear(),
                }
            }
        }
        search.missing
    }

    /// Frees those of the chosen assets that nothing is seen to refer to.
    fn free_assets(&mut self, presence: Presence, mut chosen: impl FnMut(&mut Asset) -> bool) {
        let mut ids = FxHashSet::default();
        self.each_asset(|id, asset| {
            if chosen(asset) && asset.preloaders.is_empty() {
                ids.insert(id);
            }
        });
        let unused = self.unreferenced(ids);
        self.each_asset(|id, asset| {
            if unused.contains(&id) && asset.preloaders.is_empty() && chosen(asset) {
                asset.free(presence);
            }
        });
    }

    /// Notes that a module's build has gone, and with it what that had loaded ahead.
    pub fn forget_preloads(&mut self, modules: &[ModuleId]) {
        self.each_asset(|_, asset| asset.preloaders.retain(|module| !modules.contains(module)));
    }

    /// Frees what a reset has left behind. After that of the whole game, no snapshot need list it.
    pub fn free_assets_after_reset(&mut self, is_whole: bool) {
        self.free_assets(if is_whole { Presence::Stray } else { Presence::Freed }, |_| true);
    }

    /// Leaves unloaded the assets of a `snapshot` that nothing else in it refers to. This is the state
    /// that has been read from it.
    pub fn free_unmentioned_assets(&mut self, snapshot: &[u8], live: &Self) {
        let mut ids = FxHashSet::default();
        self.each_asset(|id, _| _ = ids.insert(id));
        for (ty, _) in live.types.iter() {
            live.world.assets(ty).keys().for_each(|id| _ = ids.remove(id));
        }
        if ids.is_empty() {
            return;
        }
        let mut search = Search::new(ids);
        search.go_through(snapshot);
        self.each_asset(|id, asset| {
            if search.missing.contains(&id) {
                asset.free(Presence::Freed);
            }
        });
    }
}

impl AssetAccess<'_> {
    pub(super) fn sweep_assets(&self) {
        let (frame, last) = (self.time.get().frame, &self.assets.sweeper.last_frame);
        // A restore may have set the clock to any frame.
        if frame.abs_diff(last.get()) < SWEEP_INTERVAL {
            return;
        }
        last.set(frame);
        let state = &mut *self.state.own();
        // The last good value of one that fails to load could not be had again.
        state.free_assets(Presence::Freed, |asset| {
            asset.value.is_some()
                && asset.error.is_none()
                && asset.ticket.is_none()
                && !asset.is_read.get()
        });
        state.each_asset(|_, asset| asset.is_read.set(false));
    }

    /// Notes that a module reads an asset, and brings it back if it has been freed. Only this asset is
    /// touched, since the module may be borrowing others.
    pub(super) fn read_asset(&self, ty: TypeIndex, id: u64) -> Result<(), rekindle_api::Error> {
        let is_freed = self.state.get()?.world.assets(ty).get(&id).is_some_and(|asset| {
            asset.is_read.set(true);
            asset.presence != Presence::Kept
        });
        if !is_freed {
            return Ok(());
        }
        let job = {
            let State { world, types, .. } = &mut *self.state.get_mut()?;
            let asset = world.assets_mut(ty).get_mut(&id).expect("it has just been found");
            asset.presence = Presence::Kept;
            self.job_for(self.loader_of(&types[ty].name, asset), &types[ty].name, asset)
        };
        if let Some(job) = job {
            let done = Batch::default().run(job, self.activity, &JobCell::for_type_code());
            self.state.get_mut()?.finish_load(done, &self.assets.arrivals);
            self.modules.schedule.note_work();
        }
        Ok(())
    }
}
