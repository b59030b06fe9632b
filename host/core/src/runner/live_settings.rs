//! Finds `rekindle.toml`, and has the game follow it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use rekindle::loader::Watcher;
use rekindle::prelude::Embed;
use rekindle::{App, Settings, WindowSettings};

use super::{Changed, Game};
use crate::game::HostArgs;
use crate::output::{self, Event};

/// How long the file must rest before it is read. Half-way through a save it is empty or absent,
/// and either would count as settings.
const REST: Duration = Duration::from_millis(100);

pub struct LiveSettings {
    settings: Settings,
    /// Where the file may be. The first that exists counts.
    candidates: Vec<PathBuf>,
    watcher: Option<Watcher>,
    due: Option<Instant>,
    /// What the command line says, and what holds where the file says nothing.
    plugin_dirs: Vec<PathBuf>,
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
    /// The settings of a `project`, or else of one of the folders of plugins or the working folder.
    pub fn new(args: &HostArgs, project: Option<&Path>, dirs: &[PathBuf]) -> Result<Self> {
        // A plugin may change the working folder, so paths are settled now.
        let plugin_dirs = dirs.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
        let home = project.map_or_else(std::env::current_dir, |dir| Ok(dir.to_owned()))?;
        let folders: Vec<_> = plugin_dirs.iter().chain([&home]).cloned().collect();
        let candidates = folders.iter().map(|dir| dir.join(Settings::FILE_NAME)).collect();
        let is_settings = |path: &Path| path.ends_with(Settings::FILE_NAME);
        let watcher = (!args.no_watch).then(|| Watcher::new(folders, false, is_settings));
        // The first batch tells only what is there, and the first read comes after it.
        watcher.iter().for_each(|watcher| drop(watcher.changes().recv()));
        Ok(Self {
            settings: Settings::default(),
            candidates,
            watcher,
            due: None,
            given_assets: args.assets.as_ref().map(std::path::absolute).transpose()?,
            usual_assets: home.join("assets"),
            assets: None,
            plugin_dirs,
            warned: HashSet::new(),
            rejected: None,
            misfit: None,
        })
    }

    fn path(&self) -> &Path {
        self.candidates.iter().find(|path| path.exists()).unwrap_or(&self.candidates[0])
    }

    /// Whether the file has changed and come to rest.
    fn is_due(&mut self) -> bool {
        let Some(watcher) = &self.watcher else { return false };
        if watcher.changes().try_iter().count() > 0 {
            self.due = Some(Instant::now() + REST);
        }
        self.due.take_if(|due| *due <= Instant::now()).is_some()
    }

    /// Reads the file and applies it. If it is wrong, the last good settings stay.
    pub fn load(&mut self, app: &mut App) {
        let path = self.path().to_owned();
        let outcome = self.settings.load(&path, app);
        let reason = outcome.err().map(|error| error.to_string());
        if std::mem::replace(&mut self.rejected, reason.clone()) != reason
            && let Some(reason) = reason
        {
            output::emit(&Event::Rejected { path, reason });
        }

        let assets = self.given_assets.clone().or_else(|| self.settings.asset_dir());
        let assets = assets.unwrap_or_else(|| self.usual_assets.clone());
        if self.assets.replace(assets.clone()).as_ref() != Some(&assets) {
            app.host().set_asset_dir(assets);
        }
    }

    /// All folders of compiled plugins.
    pub fn plugin_dirs(&self) -> Vec<PathBuf> {
        [self.plugin_dirs.clone(), self.settings.plugin_dirs()].concat()
    }

    /// The folders from the command line that are not there.
    pub fn missing_dirs(&self) -> impl Iterator<Item = &PathBuf> {
        self.plugin_dirs.iter().chain(&self.given_assets).filter(|dir| !dir.is_dir())
    }

    /// Follows up on a change of modules or of state, and warns once of each entry that has no
    /// effect.
    pub fn enforce(&mut self, app: &mut App) {
        self.settings.enforce(app);
        let misfit = self.settings.check(app).err().map(|error| error.to_string());
        if let Some(reason) = misfit.clone().filter(|_| misfit != self.misfit) {
            output::emit(&Event::Rejected { path: self.path().to_owned(), reason });
        }
        self.misfit = misfit;
        let unused = self.settings.unused(app).into_iter().map(|it| it.to_string());
        let unused: Vec<_> = unused.filter(|it| Some(it) != self.misfit.as_ref()).collect();
        for warning in unused.iter().filter(|it| !self.warned.contains(*it)) {
            log::warn!("{}: {warning}", self.path().display());
        }
        self.warned = unused.into_iter().collect();
    }

    pub fn window(&self) -> &WindowSettings {
        self.settings.window()
    }

    /// The file and the reason, if what it says now could not be used.
    pub fn rejected(&self) -> Option<(&Path, &str)> {
        self.rejected.as_deref().or(self.misfit.as_deref()).map(|reason| (self.path(), reason))
    }
}

impl Game {
    /// Says so if the folders from the command line have given nothing, not even a problem.
    pub(super) fn remark_on_emptiness(&self) {
        let has_plugin = self.app.modules().iter().any(|module| module.path.is_some());
        if has_plugin || !self.plugins.problems().is_empty() {
            return;
        }
        for dir in self.settings.plugin_dirs.iter().filter(|dir| dir.is_dir()) {
            let hint = match dir.join("Cargo.toml").exists() {
                true => "; it is a project, which `rekindle dev` builds and runs",
                false => "",
            };
            log::info!("there is no compiled plugin in {}{hint}", dir.display());
        }
    }

    /// Takes in any change to the file.
    pub(super) fn follow_settings(&mut self) {
        if !self.settings.is_due() {
            return;
        }
        self.upgrade_history(None);
        // A save that has not mended the file is told of again.
        self.settings.rejected = None;
        self.load_settings();
        self.note_new_settings();
        self.settle(Changed::Everything);
    }

    /// Reads a file that was rejected again, since it may have been saved for the code that has now come.
    pub(super) fn retry_settings(&mut self) {
        if self.settings.rejected.is_some() {
            self.load_settings();
            if self.settings.rejected.is_none() {
                self.note_new_settings();
            }
        }
    }

    fn load_settings(&mut self) {
        let dirs = self.settings.plugin_dirs();
        self.settings.load(&mut self.app);
        if self.settings.plugin_dirs() != dirs {
            self.plugins.set_dirs(self.settings.plugin_dirs());
        }
    }
}
