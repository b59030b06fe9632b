//! What a host chooses for its runner.

use std::path::PathBuf;

/// How a [`Runner`](super::Runner) finds its files and paces its frames. The defaults are those of
/// `rekindle run`, but that nothing is stored for the player.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunnerOptions {
    /// The folders of compiled plugins, besides those that the settings name.
    pub plugin_dirs: Vec<PathBuf>,
    /// The folder with `assets`, and with `rekindle.toml` unless a folder of plugins has one. It is
    /// the working folder by default.
    pub home: Option<PathBuf>,
    /// An asset folder that goes before that of the settings.
    pub asset_dir: Option<PathBuf>,
    /// The player's folder, as for [`Host::set_save_dir`](crate::Host::set_save_dir).
    pub save_dir: Option<PathBuf>,
    /// Whether plugins, settings and assets are read again when their files change. That takes the
    /// feature `plugins`.
    pub watch: bool,
    /// Frames a second. 0 is flat out.
    pub fps: u32,
    /// The seconds that each frame counts as, in place of the time that has passed.
    pub constant_delta: Option<f32>,
    /// Makes the run a check: it ends after so many frames, and fails if anything is rejected, waiting
    /// or faulted.
    pub frame_limit: Option<u64>,
    #[cfg(feature = "plugins")]
    #[doc(hidden)]
    pub mods: Option<super::ModOptions>,
}

impl Default for RunnerOptions {
    fn default() -> Self {
        Self {
            plugin_dirs: Vec::new(),
            home: None,
            asset_dir: None,
            save_dir: None,
            watch: true,
            fps: 60,
            constant_delta: None,
            frame_limit: None,
            #[cfg(feature = "plugins")]
            mods: None,
        }
    }
}
