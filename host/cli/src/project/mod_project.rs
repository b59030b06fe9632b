//! A project that is a mod for an exported game.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rekindle::ModOptions;
use rekindle_process::moddable::ModdableGame;
use toml_edit::{DocumentMut, Item};

/// What the manifest in its folder says, under `[package.metadata.rekindle]`.
pub struct ModProject {
    pub dir: PathBuf,
    /// Its package's, which is the mod's too.
    pub name: String,
    game_dir: PathBuf,
    /// Folders of other mods that `dev` loads.
    others: Vec<PathBuf>,
}

impl ModProject {
    /// The mod in a project's folder, if it is one. A manifest that cannot be read is left for cargo to refuse.
    pub fn at(dir: &Path) -> Option<Self> {
        let manifest: DocumentMut =
            std::fs::read_to_string(dir.join("Cargo.toml")).ok()?.parse().ok()?;
        let package = manifest.get("package")?;
        let own = package.get("metadata")?.get("rekindle")?;
        let others = own.get("with").and_then(Item::as_array).into_iter().flatten();
        Some(Self {
            dir: dir.into(),
            name: package.get("name")?.as_str()?.into(),
            game_dir: dir.join(own.get("mod-for")?.as_str()?),
            others: others.filter_map(|path| Some(dir.join(path.as_str()?))).collect(),
        })
    }

    pub fn game(&self) -> Result<ModdableGame> {
        ModdableGame::at(&self.game_dir)
            .context("`mod-for` in Cargo.toml must name the game's folder")
    }

    /// For running that game with this mod.
    pub fn options(&self, game: &ModdableGame) -> ModOptions {
        ModOptions {
            project: Some((self.name.clone(), self.dir.clone())),
            ..game.with_mods(self.others.clone())
        }
    }
}
