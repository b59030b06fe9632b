//! The assets of mods, whose paths are `name:path`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::AssetAccess;
use crate::asset_path::{normal, split_mod};
use crate::nearest;

#[derive(Default)]
pub struct Mods {
    /// The asset folder of each mod that is in the game.
    dirs: BTreeMap<String, PathBuf>,
    /// The mods that have gone or moved since their assets were loaded.
    stale: Vec<String>,
}

impl Mods {
    /// The folder that an asset must be in, and its file. `main` is the game's own folder.
    pub fn locate(&self, main: &Path, path: &str) -> Result<(PathBuf, PathBuf), String> {
        let Some((name, inner)) = split_mod(path) else {
            return Ok((main.into(), main.join(path)));
        };
        // A path may get its colon only when it is made normal, and so be unchecked after it.
        let inner = normal(inner).map_err(|error| error.to_string())?;
        let dir = self.dirs.get(name).ok_or_else(|| {
            let others = nearest(name, self.dirs.keys());
            format!("`{path}` is an asset of the mod `{name}`, which is not in the game{others}")
        })?;
        Ok((dir.clone(), dir.join(inner)))
    }

    /// How each mod's paths begin, and its folder.
    #[cfg(feature = "plugins")]
    pub fn roots(&self) -> impl Iterator<Item = (String, &Path)> {
        self.dirs.iter().map(|(name, dir)| (format!("{name}:"), &**dir))
    }

    /// A test for the paths whose mods have gone or moved since the last call.
    pub fn take_stale(&mut self) -> impl Fn(&str) -> bool + use<> {
        let stale = std::mem::take(&mut self.stale);
        move |path| split_mod(path).is_some_and(|(name, _)| stale.iter().any(|other| other == name))
    }
}

#[cfg(feature = "plugins")]
fn mod_of(library: &Path) -> Option<(String, PathBuf)> {
    let folder = rekindle_loader::mod_folder(library)?;
    Some((folder.file_name()?.to_str()?.to_owned(), folder.join("assets")))
}

#[cfg(not(feature = "plugins"))]
fn mod_of(_: &Path) -> Option<(String, PathBuf)> {
    None
}

impl AssetAccess<'_> {
    /// Takes note of the mods among the running builds.
    pub fn follow_mods(&self) {
        let builds = self.modules.builds();
        let dirs = builds.iter().filter_map(|build| mod_of(build.origin().path()?)).collect();
        let mods = &mut *self.assets.mods.borrow_mut();
        if mods.dirs != dirs {
            let former = std::mem::replace(&mut mods.dirs, dirs).into_iter();
            let changed = former.filter(|(name, dir)| mods.dirs.get(name) != Some(dir));
            mods.stale.extend(changed.map(|(name, _)| name));
            self.assets.unwatch();
        }
    }
}
