//! The asset server. The assets themselves are in the world, so they migrate like any other value.

mod arrivals;
mod changes;
mod file;
mod folder;
pub mod further_files;
mod ids;
mod job;
mod loaders;
mod made;
mod mods;
mod scene_files;
mod thread;
mod unused;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use rekindle_abi::{NO_PHASE, Time, TypeIndex};
use rekindle_api::Error;

use crate::asset_path::{files_and_parts, id_of, normal};
use crate::code::activity::Activity;
use crate::code::logging::say;
use crate::modules::{Build, Modules};
use crate::state::types::include;
use crate::state::{State, StateCell};
use crate::store::{Asset, Loader, Presence, World};
use arrivals::Arrivals;
pub use arrivals::AssetStanding;
use ids::Ids;
use job::{Done, Job, Origin, Reading};
pub use mods::mod_of;
use mods::{Folders, Mods};
#[cfg(feature = "plugins")]
pub use mods::{ModFolder, OVERRIDES, OWN_ASSETS};
pub use scene_files::SceneFiles;
use thread::Thread;

/// How long a run that is to be repeatable waits for one load.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Assets {
    /// Absolute, so that a change of the working directory does not move it.
    dir: RefCell<PathBuf>,
    mods: RefCell<Mods>,
    watching: Cell<bool>,
    /// Both start with the first asset.
    thread: RefCell<Option<Thread>>,
    #[cfg(feature = "plugins")]
    /// With whether its first batch has come, which only lists the files.
    watcher: RefCell<Option<(rekindle_loader::Watcher, bool)>>,
    tickets: Cell<u64>,
    /// How many jobs the thread has been given, and how many of them have come back.
    sent: Cell<u64>,
    received: Cell<u64>,
    /// What `received` was when a wait last ran out.
    stuck_at: Cell<Option<u64>>,
    /// The files that have changed since the thread was last idle. A load that is under way may
    /// turn out to have read one of them.
    changed_meanwhile: RefCell<BTreeSet<String>>,
    arrivals: Arrivals,
    sweeper: unused::Sweeper,
    pub scenes: SceneFiles,
}

/// [`Assets`], with the parts of the game that loading needs.
pub struct AssetAccess<'a> {
    pub assets: &'a Assets,
    pub state: &'a StateCell,
    pub modules: &'a Modules,
    pub activity: &'a Activity,
    pub time: &'a Cell<Time>,
}

impl Default for Assets {
    fn default() -> Self {
        Self {
            dir: RefCell::new(absolute("assets".as_ref())),
            mods: RefCell::default(),
            watching: Cell::new(true),
            thread: RefCell::default(),
            #[cfg(feature = "plugins")]
            watcher: RefCell::default(),
            tickets: Cell::new(0),
            sent: Cell::new(0),
            received: Cell::new(0),
            stuck_at: Cell::new(None),
            changed_meanwhile: RefCell::default(),
            arrivals: Arrivals::default(),
            sweeper: Default::default(),
            scenes: SceneFiles::default(),
        }
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

impl Assets {
    /// Ends the threads.
    pub fn stop(&self) {
        self.thread.take();
        self.unwatch();
    }

    fn folders(&self) -> Folders {
        self.mods.borrow().folders(&self.dir.borrow())
    }

    fn has_files(&self) -> bool {
        self.tickets.get() > 0 || self.scenes.are_in_use()
    }

    /// Whether each frame takes in the files that have changed, and not the host between frames.
    pub fn arrive_freely(&self) -> bool {
        self.arrivals.are_free()
    }

    fn unwatch(&self) {
        #[cfg(feature = "plugins")]
        self.watcher.take();
    }

    /// The next files and folders that may have changed, if they are watched, and whether they have.
    #[cfg(feature = "plugins")]
    fn changed(&self) -> Option<(Vec<String>, bool)> {
        use rekindle_loader::{Change, Watcher, is_editor_litter};

        if !self.watching.get() || !self.has_files() {
            return None;
        }
        let (mut watcher, dir) = (self.watcher.borrow_mut(), self.dir.borrow());
        let mods = self.mods.borrow();
        let roots = || mods.roots().chain([(String::new(), dir.clone())]);
        let (watcher, has_listed) = watcher.get_or_insert_with(|| {
            let dirs = roots().map(|(_, dir)| dir).collect();
            (Watcher::new(dirs, true, |path| !is_editor_litter(path)), false)
        });
        let mut paths = Vec::new();
        for change in watcher.changes().try_recv().ok()? {
            let (Change::Changed(file) | Change::Removed(file)) = &change else { continue };
            for path in roots().filter_map(|(prefix, dir)| {
                normal(&(prefix + file.strip_prefix(dir).ok()?.to_str()?)).ok()
            }) {
                paths.extend(path.match_indices('/').map(|(at, _)| path[..=at].to_owned()));
                self.scenes.note_change(&path);
                // Behind an override that is deleted, there is another file.
                let is_there =
                    || mods.folders(&dir).locate(&path).is_ok_and(|it| it.file.is_file());
                if matches!(change, Change::Changed(_)) || is_there() {
                    paths.push(path);
                }
            }
        }
        Some((paths, std::mem::replace(has_listed, true)))
    }

    #[cfg(not(feature = "plugins"))]
    fn changed(&self) -> Option<(Vec<String>, bool)> {
        None
    }
}

/// Makes a place for an asset, if it has none.
pub fn request(world: &mut World, ty: TypeIndex, path: String) -> &mut Asset {
    world.assets_mut(ty).entry(id_of(&path)).or_insert_with(|| Asset { path, ..Asset::default() })
}

impl State {
    /// Takes over the assets of the state that this one replaces, so that none is missing for a
    /// while.
    pub fn keep_assets(&mut self, former: &mut Self) {
        for (from, old) in
            former.world.types().map(|(ty, repr)| (ty, Arc::clone(repr))).collect::<Vec<_>>()
        {
            let Some(ty) = self.types.find(old.name()) else { continue };
            let Some(repr) = self.world.repr(ty).cloned() else { continue };
            let stays = repr.shares_with(&old) && !repr.traits.opaque;
            for (id, mut asset) in std::mem::take(former.world.assets_mut(from)) {
                let restored = self.world.assets(ty).get(&id);
                if asset.presence == Presence::Stray && restored.is_none() {
                    continue;
                }
                // What is made in code has the contents of the restored state.
                if asset.made.is_some() && restored.is_none_or(|it| it.digest != asset.digest) {
                    continue;
                }
                let place = request(&mut self.world, ty, asset.path.clone());
                place.preloaders.clone_from(&asset.preloaders);
                place.further_files.clone_from(&asset.further_files);
                if asset.presence != Presence::Kept {
                    place.free(Presence::Freed);
                } else if stays {
                    asset.value.iter_mut().for_each(|value| value.relabel(&repr));
                    let (stored, digest) = (std::mem::replace(place, asset), place.digest);
                    // The restored game counts on from the version that it has seen.
                    if stored.version > 0 {
                        (place.version, place.digest) = (stored.version, stored.digest);
                        place.announced = stored.announced;
                        if place.value.is_some() {
                            place.follow_digest(digest);
                        }
                    }
                }
            }
        }
    }
}

impl AssetAccess<'_> {
    pub fn set_dir(&self, dir: &Path) {
        if self.assets.dir.replace(absolute(dir)) != *self.assets.dir.borrow() {
            self.assets.unwatch();
            self.reload_assets(|_| true);
            self.assets.scenes.note_changes_to_all();
        }
    }

    pub fn set_watching(&self, on: bool) {
        self.assets.watching.set(on);
        self.assets.unwatch();
        self.modules.schedule.note_work();
    }

    pub fn load(&self, caller: &Build, ty: TypeIndex, path: &str) -> Result<u64, Error> {
        let (path, mut state) = (normal(path)?, self.state.get_mut()?);
        let id = id_of(&path);
        if let Some(staging) = &mut state.staging {
            staging.request_asset(ty, path);
            return Ok(id);
        }
        if !state.world.assets(ty).contains_key(&id) {
            state.types.hold(caller.id, &[ty]);
            let name = state.types[ty].name.clone();
            let asset = request(&mut state.world, ty, path);
            self.begin_load(self.loader_of(&name, asset), &name, asset);
        }
        drop(state);
        self.read_asset(ty, id)?;
        let mut state = self.state.get_mut()?;
        if let Some(asset) = state.world.assets_mut(ty).get_mut(&id)
            && self.time.get().phase == NO_PHASE
        {
            include(&mut asset.preloaders, caller.id);
        }
        self.assets.arrivals.note_request(&state.types[ty].name, id, &state.world.assets(ty)[&id]);
        Ok(id)
    }

    /// Loads the files that values have named. One waits for as long as the game lacks its type.
    pub fn load_wanted(&self) {
        let Ok(mut guard) = self.state.get_mut() else { return };
        let State { world, types, wanted_assets, staging: None, .. } = &mut *guard else { return };
        wanted_assets.sort_unstable();
        wanted_assets.dedup();
        wanted_assets.retain(|(name, path)| {
            let Some(ty) = types
                .find(name)
                .filter(|&ty| !types[ty].homes.is_empty() && world.repr(ty).is_some())
            else {
                return true;
            };
            let (id, is_new) = (id_of(path), !world.assets(ty).contains_key(&id_of(path)));
            let asset = request(world, ty, path.clone());
            if is_new || asset.presence == Presence::Stray {
                asset.presence = Presence::Kept;
                self.begin_load(self.loader_of(name, asset), name, asset);
            }
            self.assets.arrivals.note_request(name, id, asset);
            false
        });
    }

    /// Loads the assets whose loaders or mods have changed.
    pub fn refresh(&self) {
        self.assets.arrivals.unannounced.add_all();
        self.assets.arrivals.dirty.add_all();
        let stale = self.assets.mods.borrow_mut().take_stale();
        self.reload_assets(stale);
    }

    fn reload_assets(&self, stale: impl Fn(&str) -> bool) {
        let state = &mut *self.state.own();
        for (ty, entry) in state.types.iter() {
            for asset in state.world.assets_mut(ty).values_mut() {
                if asset.presence != Presence::Kept {
                    continue;
                }
                let loader = self.loader_of(&entry.name, asset);
                let same =
                    loader.as_ref().is_some_and(|new| std::ptr::eq(asset.loader.as_ptr(), &**new));
                if !same || stale(&asset.path) || asset.further_files.keys().any(|it| stale(it)) {
                    asset.hash = asset.hash.filter(|_| same);
                    self.begin_load(loader, &entry.name, asset);
                }
            }
        }
    }

    /// Loads again the assets that are made from these files. If they `have_changed`, that goes for
    /// freed ones too, whose change may be awaited.
    fn follow_files(&self, paths: &BTreeSet<String>, have_changed: bool) {
        self.state.own().visit_assets(&Ids::All, |ty, _, asset| {
            let is_wanted = asset.presence == Presence::Kept
                || (have_changed && asset.presence == Presence::Freed);
            let is_meant = files_and_parts(&asset.path).any(|(file, _)| paths.contains(file))
                || asset.further_files.keys().any(|file| paths.contains(file));
            if is_wanted && is_meant {
                self.begin_load(self.loader_of(ty, asset), ty, asset);
            }
        });
    }

    fn begin_load(&self, loader: Option<Arc<Loader>>, ty: &str, asset: &mut Asset) {
        if asset.made.is_some() {
            return asset.free(Presence::Freed);
        }
        let Some(job) = self.job_for(loader, ty, asset) else { return };
        self.assets.sent.update(|sent| sent + 1);
        let mut thread = self.assets.thread.borrow_mut();
        thread.get_or_insert_with(|| Thread::start(self.activity.clone())).send(job);
        self.modules.schedule.note_work();
    }

    /// The job that loads an asset, unless that fails at once.
    fn job_for(&self, loader: Option<Arc<Loader>>, ty: &str, asset: &mut Asset) -> Option<Job> {
        let assets = self.assets;
        assets.arrivals.dirty.add(id_of(&asset.path));
        let folders = assets.folders();
        let place = match &loader {
            None => Err(self.no_loader(ty, &asset.path)),
            Some(loader) if loader.origin.bars.holds_loaders() => {
                Err(format!("the loader of `{}` has failed, and is paused", loader.origin.module))
            }
            Some(loader) => Origin::of(asset, loader, &folders),
        };
        let origin = match place {
            Ok(place) => place,
            Err(error) => {
                (asset.loader, asset.ticket, asset.error) = (Weak::new(), None, Some(error));
                return None;
            }
        };
        assets.tickets.update(|tickets| tickets + 1);
        let (ticket, loader) = (assets.tickets.get(), Arc::downgrade(&loader?));
        (asset.loader, asset.ticket) = (loader.clone(), Some(ticket));
        Some(Job {
            ticket,
            ty: ty.into(),
            origin,
            path: asset.path.clone(),
            loader,
            hash: asset.hash,
            further_files: asset.further_files.clone(),
            folders,
            makers: self.makers(),
        })
    }

    /// The paths of the assets whose loaders have refused their files.
    pub fn broken(&self) -> Vec<String> {
        let mut paths = Vec::new();
        self.state.own().visit_assets(&Ids::All, |_, _, asset| {
            if asset.error.is_some() && asset.hash.is_some() {
                paths.push(asset.path.clone());
            }
        });
        paths
    }

    /// A frame's part in taking assets in, unless the host notes their arrival.
    pub fn receive(&self) -> bool {
        self.assets.arrivals.are_free() && self.take_in_assets()
    }

    /// Follows the files while no frames run, and says whether a load has finished.
    pub fn follow(&self) -> bool {
        let before = self.assets.received.get();
        self.take_in_assets();
        self.assets.received.get() != before
    }

    /// Takes in what has been loaded, and says whether later frames have to as well.
    fn take_in_assets(&self) -> bool {
        while let Some((paths, have_changed)) = self.assets.changed() {
            let paths = BTreeSet::from_iter(paths);
            self.follow_files(&paths, have_changed);
            self.assets.changed_meanwhile.borrow_mut().extend(paths);
        }
        self.take_loaded(false);
        self.sweep_assets();
        self.assets.has_files()
    }

    /// Takes in finished loads, and if it is to `wait`, all that are under way.
    pub fn take_loaded(&self, wait: bool) {
        self.take_loaded_within(if wait { Duration::MAX } else { Duration::ZERO });
    }

    /// Takes in all loads that are under way, so that the next frame does not depend on their
    /// speed. A loader that seems stuck is waited for only once.
    pub fn keep_in_step(&self) {
        let Assets { sent, received, stuck_at, .. } = self.assets;
        if received.get() < sent.get() && stuck_at.get() != Some(received.get()) {
            self.take_loaded_within(PATIENCE);
            stuck_at.set((received.get() < sent.get()).then_some(received.get()));
        }
    }

    fn take_loaded_within(&self, patience: Duration) {
        let assets = self.assets;
        while assets.received.get() < assets.sent.get() {
            let Some(done) =
                assets.thread.borrow().as_ref().and_then(|thread| thread.receive(patience))
            else {
                return;
            };
            assets.received.update(|received| received + 1);
            self.modules.schedule.note_work();
            let changed = assets.changed_meanwhile.borrow();
            let is_outdated =
                done.further_files.iter().flatten().any(|(file, _)| changed.contains(file));
            let (ty, id) = (done.job.ty.clone(), id_of(&done.job.path));
            let state = &mut *self.state.own();
            if state.finish_load(done, &assets.arrivals) && is_outdated {
                state.visit_assets(&Ids::These([id].into()), |other, _, asset| {
                    if other == ty {
                        self.begin_load(self.loader_of(&ty, asset), &ty, asset);
                    }
                });
            }
        }
        assets.changed_meanwhile.borrow_mut().clear();
    }
}

impl State {
    /// Says whether the load was still wanted.
    fn finish_load(&mut self, done: Done, arrivals: &Arrivals) -> bool {
        let Done { job, reading, further_files } = done;
        let Some(ty) = self.types.find(&job.ty) else { return false };
        let repr = self.world.repr(ty).cloned();
        let id = id_of(&job.path);
        arrivals.dirty.add(id);
        let asset = self.world.assets_mut(ty).get_mut(&id);
        let Some(asset) = asset.filter(|asset| asset.ticket == Some(job.ticket)) else {
            return false;
        };
        asset.ticket = None;
        if let Some(files) = further_files {
            asset.further_files = files;
        }
        match (reading, repr) {
            (Reading::Loaded { value, attachment, file_hash, digest }, Some(repr)) => {
                if asset.follow_digest(digest) && asset.value.is_some() {
                    arrivals.note_edit(&job.ty, &job.path);
                }
                let mut value = value.into_column();
                value.relabel(&repr);
                (asset.value, asset.error, asset.hash) = (Some(value), None, Some(file_hash));
                (asset.attachment, asset.presence) = (attachment, Presence::Kept);
                arrivals.unannounced.add(id);
            }
            (Reading::Failed(module, cause, hash), _) => {
                let error = format!("the asset `{}` did not load: {cause}", job.path);
                if hash.is_some() || asset.error.as_ref() != Some(&error) {
                    say!(error, target: &module, "{error}");
                }
                (asset.error, asset.hash) = (Some(error), hash);
            }
            _ => {}
        }
        true
    }
}
