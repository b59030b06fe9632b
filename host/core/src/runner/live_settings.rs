//! Finds `rekindle.toml`, and has the game follow it.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rekindle_api::App;

use super::{RunnerOptions, Settings, WindowSettings};
use crate::game::with_game;
use crate::problem::{Problem, ProblemState};
use crate::{Embed, Notice};

/// How long the file must rest before it is read. Half-way through a save it is empty or absent,
/// and either would count as settings.
#[cfg(feature = "plugins")]
const REST: std::time::Duration = std::time::Duration::from_millis(100);

/// The settings of a [`Runner`](super::Runner), with what its options say of folders.
pub struct LiveSettings {
    settings: Settings,
    /// Where the file may be. The first that exists counts.
    candidates: Vec<PathBuf>,
    #[cfg(feature = "plugins")]
    watcher: Option<rekindle_loader::Watcher>,
    /// When a file that has changed will have rested.
    due: Option<Instant>,
    /// What the options say, and what holds where the file says nothing.
    given_plugin_dirs: Vec<PathBuf>,
    #[cfg(feature = "plugins")]
    mods: Option<super::ModOptions>,
    given_assets: Option<PathBuf>,
    usual_assets: PathBuf,
    /// The asset folder that is in force.
    assets: Option<PathBuf>,
    /// The warnings that have been given and still hold.
    warned: HashSet<String>,
    /// Why what the file says now could not be used.
    rejected: Option<String>,
    /// Why its `[resources]` cannot be, which may show only once a plugin has come.
    misfit: Option<String>,
}

impl LiveSettings {
    pub(super) fn new(options: &RunnerOptions) -> io::Result<Self> {
        // A plugin may change the working folder, so paths are settled now.
        let plugin_dirs = options.plugin_dirs.iter().map(std::path::absolute);
        let plugin_dirs = plugin_dirs.collect::<io::Result<Vec<_>>>()?;
        let home = options.home.as_ref().map_or_else(std::env::current_dir, std::path::absolute)?;
        let folders: Vec<_> = plugin_dirs.iter().chain([&home]).cloned().collect();
        Ok(Self {
            settings: Settings::default(),
            candidates: folders.iter().map(|dir| dir.join(Settings::FILE_NAME)).collect(),
            #[cfg(feature = "plugins")]
            watcher: options.watch.then(|| watch(folders)),
            due: None,
            given_plugin_dirs: plugin_dirs,
            #[cfg(feature = "plugins")]
            mods: options.mods.clone(),
            given_assets: options.asset_dir.as_ref().map(std::path::absolute).transpose()?,
            usual_assets: home.join("assets"),
            assets: None,
            warned: HashSet::new(),
            rejected: None,
            misfit: None,
        })
    }

    /// All folders of compiled plugins.
    pub fn plugin_dirs(&self) -> Vec<PathBuf> {
        let dirs = self.given_plugin_dirs.iter();
        #[cfg(feature = "plugins")]
        let dirs =
            dirs.chain(self.mods.iter().flat_map(|it| [&it.own_dir].into_iter().chain(&it.dirs)));
        dirs.cloned().chain(self.settings.plugin_dirs()).collect()
    }

    /// Present for a moddable game.
    #[cfg(feature = "plugins")]
    pub fn mods(&self) -> Option<&super::ModOptions> {
        self.mods.as_ref()
    }

    /// Those of them that the options name.
    pub fn given_plugin_dirs(&self) -> &[PathBuf] {
        &self.given_plugin_dirs
    }

    /// What the file says of the window.
    pub fn window(&self) -> &WindowSettings {
        self.settings.window()
    }

    /// Present if what the file says now could not be used.
    pub fn problem(&self) -> Option<Problem> {
        let reason = self.rejected.as_ref().or(self.misfit.as_ref())?.clone();
        Some(Problem { path: self.path().into(), state: ProblemState::Rejected, reason })
    }

    /// Whether the file was refused as a whole, so that earlier settings are in force.
    pub(super) fn is_unreadable(&self) -> bool {
        self.rejected.is_some()
    }

    /// The folders from the options that are not there.
    pub(super) fn missing_dirs(&self) -> impl Iterator<Item = &PathBuf> {
        self.given_plugin_dirs.iter().chain(&self.given_assets).filter(|dir| !dir.is_dir())
    }

    /// Whether the file has changed and come to rest.
    pub fn is_due(&mut self) -> bool {
        #[cfg(feature = "plugins")]
        if self.watcher.as_ref().is_some_and(|it| it.changes().try_iter().count() > 0) {
            self.due = Some(Instant::now() + REST);
        }
        self.due.is_some_and(|due| due <= Instant::now())
    }

    /// As [`is_due`](Self::is_due), for a caller that will then [`load`](Self::load) the file.
    pub(super) fn take_change(&mut self) -> bool {
        let is_due = self.is_due();
        if is_due {
            self.due = None;
            // A save that has not mended the file is told of again.
            self.rejected = None;
        }
        is_due
    }

    /// Reads the file and applies it. If it is wrong, the last good settings stay.
    pub(super) fn load(&mut self, app: &mut App) {
        let path = self.path().to_owned();
        let rejected = self.settings.load(path, app).err().map(|error| error.to_string());
        self.tell_if_new(app, &rejected, &self.rejected);
        self.rejected = rejected;

        let assets = self.given_assets.clone().or_else(|| self.settings.asset_dir());
        let assets = assets.unwrap_or_else(|| self.usual_assets.clone());
        self.settings.find_icon_in(&assets);
        if self.assets.as_ref() != Some(&assets) {
            app.host().set_asset_dir(&assets);
            self.assets = Some(assets);
        }
    }

    /// Follows up on a change of modules or of state, and warns once of each entry that has no
    /// effect.
    pub(super) fn enforce(&mut self, app: &mut App) {
        self.settings.enforce(app);
        let misfit = self.settings.check(app).err().map(|error| error.to_string());
        self.tell_if_new(app, &misfit, &self.misfit);
        self.misfit = misfit;

        let unused = self.settings.unused(app).into_iter().map(|it| it.to_string());
        let unused: Vec<_> = unused.filter(|it| Some(it) != self.misfit.as_ref()).collect();
        for warning in unused.iter().filter(|it| !self.warned.contains(*it)) {
            log::warn!(target: "rekindle", "{}: {warning}", self.path().display());
        }
        self.warned = unused.into_iter().collect();
    }

    /// The file that counts, or the one that would.
    pub fn path(&self) -> &Path {
        self.candidates.iter().find(|path| path.exists()).unwrap_or(&self.candidates[0])
    }

    fn tell_if_new(&self, app: &mut App, reason: &Option<String>, told: &Option<String>) {
        if let Some(reason) = reason.clone().filter(|_| reason != told) {
            let notice = Notice::Rejected { path: self.path().into(), reason };
            with_game(app, |game| game.notify(&notice));
        }
    }
}

#[cfg(feature = "plugins")]
fn watch(folders: Vec<PathBuf>) -> rekindle_loader::Watcher {
    let is_settings = |path: &Path| path.ends_with(Settings::FILE_NAME);
    let watcher = rekindle_loader::Watcher::new(folders, false, is_settings);
    // The first batch tells only what is there, and the first read comes after it.
    let _ = watcher.changes().recv();
    watcher
}
