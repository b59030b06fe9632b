//! What a process hosts, and for whom.

use std::path::PathBuf;

use anyhow::Result;
use rekindle::{ModOptions, RunnerOptions};
use xxhash_rust::xxh3::xxh3_64;

use super::{HostArgs, Project};

/// What to host, besides what the command line says.
#[derive(Default)]
pub struct Hosting {
    /// Folders of compiled plugins.
    pub dirs: Vec<PathBuf>,
    /// Present under `rekindle dev`.
    pub dev: Option<Box<dyn Project>>,
    /// The folder with the game's settings and assets, unless that is the working folder.
    pub home: Option<PathBuf>,
    /// Present for a moddable game.
    pub mods: Option<ModOptions>,
    pub audience: Audience,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Audience {
    /// Whoever makes or runs plugins.
    #[default]
    Developer,
    /// The player of the moddable export of this name. With `has_tools`, there are `ctl` and the inspector.
    Player { game: &'static str, has_tools: bool },
}

impl Audience {
    pub fn has_tools(self) -> bool {
        !matches!(self, Self::Player { has_tools: false, .. })
    }
}

impl Hosting {
    /// For the plugins in these folders.
    pub fn of(dirs: Vec<PathBuf>) -> Self {
        Self { dirs, ..Self::default() }
    }

    /// What the window is called, unless the settings have a title.
    #[cfg(feature = "window")]
    pub(super) fn title(&self) -> String {
        match (self.audience, self.home.as_deref().and_then(|home| home.file_name())) {
            (Audience::Player { game, .. }, _) => game.into(),
            (_, Some(folder)) => folder.to_string_lossy().into_owned(),
            (_, None) => "Rekindle".into(),
        }
    }

    /// In a player's game, the folder of its own plugins. Only those from elsewhere are turned off, or count as hung.
    pub(super) fn trusted_dir(&self) -> Option<PathBuf> {
        let mods = self.mods.as_ref().filter(|_| self.audience != Audience::Developer);
        mods.map(|mods| mods.own_dir.clone())
    }

    pub(super) fn runner_options(&self, args: &HostArgs) -> Result<RunnerOptions> {
        let mut options = RunnerOptions::default();
        options.plugin_dirs = self.dirs.clone();
        options.home = self.home.clone();
        options.mods = self.mods.clone();
        options.asset_dir = args.assets.clone();
        options.save_dir = self.save_dir(args)?;
        options.watch = !args.no_watch;
        options.fps = args.fps;
        options.constant_delta = args.dt;
        options.frame_limit = args.frames;
        Ok(options)
    }

    /// Each project, and each first folder of plugins, has saves of its own, which no exported game has.
    fn save_dir(&self, args: &HostArgs) -> Result<Option<PathBuf>> {
        if args.replay.is_some() {
            return Ok(None);
        }
        let subject = self.dev.as_deref().map(Project::dir).or(self.dirs.first().map(|dir| &**dir));
        let (Some(subject), None) = (subject, &args.saves) else { return Ok(args.saves.clone()) };
        let subject = dunce::canonicalize(subject).or_else(|_| std::path::absolute(subject))?;
        let hash = xxh3_64(subject.as_os_str().as_encoded_bytes()) as u32;
        let name = String::from_iter(
            subject.file_name().unwrap_or_default().to_string_lossy().chars().take(32),
        );
        Ok(rekindle::data_dir().map(|dir| dir.join(format!("{name}.dev-{hash:08x}"))))
    }
}
