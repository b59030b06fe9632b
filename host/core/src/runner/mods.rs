//! Which of a game's plugins are mods, and the mods that have no library.

use std::path::{Path, PathBuf};

use rekindle_api::App;
use rekindle_loader::{is_editor_litter, mod_folder, scan, scan_plugins};

use crate::assets::{ModFolder, OVERRIDES, OWN_ASSETS};
use crate::game::with_game;

/// What makes a game moddable: its own plugins go before all others, and no mod keeps them out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModOptions {
    /// The absolute folder of the game's own plugins.
    pub own_dir: PathBuf,
    /// The folders of mods.
    pub dirs: Vec<PathBuf>,
    /// The name and the folder of a mod that is being developed, whose library lies elsewhere.
    pub project: Option<(String, PathBuf)>,
}

impl ModOptions {
    /// The folder in a mod's with its own assets.
    pub const ASSETS: &str = OWN_ASSETS;
    /// The one with the files that take the place of the game's.
    pub const OVERRIDES: &str = OVERRIDES;
}

/// The mods in these folders that are only files, by name.
pub fn mods_without_code(dirs: &[PathBuf]) -> Vec<ModFolder> {
    let has_only_files = |folder: &PathBuf| folder.join(OVERRIDES).is_dir() && !has_library(folder);
    let mut mods =
        Vec::from_iter(folders_in(dirs).filter(has_only_files).filter_map(|it| ModFolder::at(&it)));
    mods.sort_by(|a, b| a.name.cmp(&b.name));
    mods
}

/// The folders in these, but for hidden ones.
pub fn folders_in(dirs: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let entries = dirs.iter().flat_map(|dir| dir.read_dir()).flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_dir() && !is_editor_litter(path))
}

/// Whether a folder has a library for any system.
fn has_library(folder: &Path) -> bool {
    let is_library = |path: &Path| {
        path.extension().is_some_and(|it| ["so", "dll", "dylib"].iter().any(|known| it == *known))
    };
    !scan(&[folder.to_owned()], false, is_library).is_empty()
}

/// Tells the game of the mods in these folders of plugins.
pub(super) fn apply(app: &mut App, dirs: &[PathBuf], options: Option<&ModOptions>) {
    let project =
        options.and_then(|it| it.project.clone()).map(|(name, path)| ModFolder { name, path });
    let without_code = mods_without_code(dirs);
    if let Some(options) = options {
        with_game(app, |game| game.set_own_dir(&options.own_dir));
    }
    with_game(app, |game| game.set_fixed_mods(without_code, project));
}

/// Has the mods that have libraries count as present until the first plugins come. A stored game is opened before
/// that, and its scenes would otherwise be merged with the game's own files, and back again.
pub(super) fn expect(app: &mut App, dirs: &[PathBuf]) {
    let libraries = scan_plugins(dirs);
    let mut mods =
        Vec::from_iter(libraries.iter().filter_map(|library| ModFolder::at(mod_folder(library)?)));
    mods.sort_by(|a, b| a.name.cmp(&b.name));
    with_game(app, |game| game.expect_mods(mods));
}
