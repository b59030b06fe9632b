//! The folder of a moddable export.
//!
//! Every later `rekindle` makes and checks mods for such a folder, so these names must stay.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rekindle::ModOptions;

use crate::game::MODS_WARNING;

/// Beside the executable: the game's own plugins, and the mods.
pub const OWN_PLUGINS: &str = "modules";
pub const MODS: &str = "plugins";
/// In each folder of mods.
pub const README: &str = "README.txt";

/// What a player finds in a folder of mods.
pub fn readme(game: &str) -> String {
    format!(
        "Mods for {game} go here, each as a folder of its own. They load when the game starts. To turn one off, take \
         its folder out. Your saves still open, and have its data again when it is back.\n\n{MODS_WARNING}\n\n\
         To make a mod, install Rekindle and run `rekindle new --mod-for GAME_FOLDER my-mod`.\n"
    )
}

#[derive(Clone)]
pub struct ModdableGame {
    dir: PathBuf,
}

impl ModdableGame {
    pub fn at(dir: &Path) -> Result<Self> {
        let found = dunce::canonicalize(dir)
            .with_context(|| format!("there is no game at {}", dir.display()))?;
        ensure!(
            found.join(OWN_PLUGINS).is_dir(),
            "{} is not the folder of a game from `rekindle export --moddable`, since it has no `{OWN_PLUGINS}`",
            dir.display()
        );
        Ok(Self { dir: found })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// For running it with the mods in these folders.
    pub fn with_mods(&self, dirs: Vec<PathBuf>) -> ModOptions {
        ModOptions { own_dir: self.dir.join(OWN_PLUGINS), dirs, project: None }
    }
}
