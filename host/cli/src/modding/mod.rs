//! Starts a mod project, and keeps its crate `game` as the game is.

mod definitions;
mod game_crate;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rekindle::loader::scan_plugins;
use rekindle_process::moddable::{ModdableGame, OWN_PLUGINS};
use xxhash_rust::xxh3::Xxh3Default;

use crate::check;
use crate::project::{self, ModProject};

pub struct Started {
    pub name: String,
    /// The version of Rust that the project asks for, since the game was built by another than the user's.
    pub toolchain: Option<String>,
}

/// Makes a project at `path` for the game in `dir`.
pub fn start(dir: &Path, path: &Path, name: Option<&str>) -> Result<Started> {
    let game = ModdableGame::at(dir)?;
    let survey = check::survey(&game)?;
    let mut files = game_crate::files(&survey, &stamp(&game)?);
    let is_same_compiler =
        project::compiler_version(".".as_ref()).is_some_and(|own| own == survey.compiler);
    let toolchain = release_of(&survey.compiler).filter(|_| !is_same_compiler);
    files.extend(toolchain.iter().map(|release| {
        let reason = "# The game's compiler. Only that lays out its enums and collections as the game has them.";
        ("rust-toolchain.toml".into(), format!("{reason}\n[toolchain]\nchannel = \"{release}\"\n"))
    }));
    let taken =
        [survey.modules, survey_crates(&survey.types), vec![game_crate::NAME.into()]].concat();
    Ok(Started { name: project::create_mod(path, name, game.dir(), &taken, files)?, toolchain })
}

/// Writes the crate `game` again, if the game has changed since, and gives that game.
pub fn refresh(project: &ModProject) -> Result<ModdableGame> {
    let game = project.game()?;
    let stamp = stamp(&game)?;
    if !game_crate::has_stamp(&project.dir, &stamp) {
        for (file, text) in game_crate::files(&check::survey(&game)?, &stamp) {
            let file = project.dir.join(file);
            let made = file.parent().map_or(Ok(()), fs::create_dir_all);
            made.and_then(|()| fs::write(&file, text))
                .with_context(|| format!("{} could not be written", file.display()))?;
        }
    }
    Ok(game)
}

/// The crates that the game's types are named after. A mod of such a name would have types of the same identities.
fn survey_crates(types: &[check::GameType]) -> Vec<String> {
    let crates = types.iter().filter_map(|it| it.schema.root().name.split_once("::"));
    crates.flat_map(|(krate, _)| [krate.to_owned(), krate.replace('_', "-")]).collect()
}

/// What differs between any two builds of a game.
fn stamp(game: &ModdableGame) -> Result<String> {
    let mut hasher = Xxh3Default::new();
    for library in scan_plugins(&[game.dir().join(OWN_PLUGINS)]) {
        hasher.update(
            &fs::read(&library).with_context(|| format!("{} cannot be read", library.display()))?,
        );
    }
    Ok(format!("{:016x}", hasher.digest()))
}

/// `1.95.0`, for `rustc 1.95.0 (…)`. A nightly compiler has no such name.
fn release_of(compiler: &str) -> Option<String> {
    let version = cargo_metadata::semver::Version::parse(compiler.split(' ').nth(1)?).ok()?;
    version.pre.is_empty().then(|| version.to_string())
}
