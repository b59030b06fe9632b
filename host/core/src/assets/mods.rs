//! The files of mods: their own assets, whose paths are `name:path`, and those that take the place of the game's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{AssetAccess, folder};
use crate::asset_path::{normal, split_mod};
use crate::modules::Build;
use crate::nearest;

/// The folders within a mod's.
pub const OWN_ASSETS: &str = "assets";
pub const OVERRIDES: &str = "overrides";

/// Where a mod's files are.
#[derive(Clone, Debug, PartialEq)]
pub struct ModFolder {
    /// What its assets' paths begin with.
    pub name: String,
    /// The folder.
    pub path: PathBuf,
}

impl ModFolder {
    /// The mod that is named after its folder.
    #[cfg(feature = "plugins")]
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self { name: path.file_name()?.to_str()?.to_owned(), path: path.to_owned() })
    }
}

/// Where an asset is read from.
#[derive(Clone, PartialEq)]
pub struct Location {
    /// The folder that the file must be in.
    pub dir: PathBuf,
    pub file: PathBuf,
    /// For a folder of the game's: the mods' folders of overrides, whose files it has too.
    pub overlays: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Mods {
    /// Those that go before the mods with libraries, and any that goes after them.
    without_code: Vec<ModFolder>,
    project: Option<ModFolder>,
    /// Those that stand in for the mods with libraries, until the first plugin comes.
    expected: Vec<ModFolder>,
    /// All that are in the game. Of two overrides, the later counts.
    all: Vec<ModFolder>,
    /// The mods that have gone or moved since their assets were loaded.
    stale: Vec<String>,
    /// Whether any of the game's own paths may lead to another file since then.
    has_new_overrides: bool,
    /// Each of those paths that several mods override, with their names.
    contested: BTreeMap<String, Vec<String>>,
}

/// All that it takes to find an asset's file, on any thread.
#[derive(Clone)]
pub struct Folders {
    /// The game's own.
    main: PathBuf,
    mods: Vec<ModFolder>,
}

impl Folders {
    pub fn locate(&self, path: &str) -> Result<Location, String> {
        let Self { main, mods } = self;
        let within =
            |dir: PathBuf, path: &str| Location { file: dir.join(path), dir, overlays: Vec::new() };
        let Some((name, inner)) = split_mod(path) else {
            let mut overlays = mods.iter().map(|it| it.path.join(OVERRIDES));
            if path.ends_with('/') {
                return Ok(Location { overlays: overlays.collect(), ..within(main.into(), path) });
            }
            let overlay = overlays.rfind(|dir| dir.join(path).is_file());
            return Ok(within(overlay.unwrap_or_else(|| main.into()), path));
        };
        // A path may get its colon only when it is made normal, and so be unchecked after it.
        let inner = normal(inner).map_err(|error| error.to_string())?;
        let found = mods.iter().rfind(|it| it.name == name).ok_or_else(|| {
            let others = nearest(name, mods.iter().map(|it| &it.name));
            format!("`{path}` is an asset of the mod `{name}`, which is not in the game{others}")
        })?;
        Ok(within(found.path.join(OWN_ASSETS), &inner))
    }
}

impl Mods {
    /// `main` is the game's own folder.
    pub fn folders(&self, main: &Path) -> Folders {
        Folders { main: main.into(), mods: self.all.clone() }
    }

    /// The folders of assets, each with how its paths begin.
    #[cfg(feature = "plugins")]
    pub fn roots(&self) -> impl Iterator<Item = (String, PathBuf)> {
        self.all.iter().flat_map(|ModFolder { name, path }| {
            [(format!("{name}:"), path.join(OWN_ASSETS)), (String::new(), path.join(OVERRIDES))]
        })
    }

    /// A test for the paths that may lead elsewhere than at the last call.
    pub fn take_stale(&mut self) -> impl Fn(&str) -> bool + use<> {
        let stale = std::mem::take(&mut self.stale);
        let has_new_overrides = std::mem::take(&mut self.has_new_overrides);
        move |path| match split_mod(path) {
            Some((name, _)) => stale.iter().any(|other| other == name),
            None => has_new_overrides,
        }
    }

    fn overriding(&self) -> Vec<ModFolder> {
        self.all.iter().filter(|it| it.path.join(OVERRIDES).is_dir()).cloned().collect()
    }

    fn find_contested(&mut self) {
        self.contested.clear();
        for ModFolder { name, path } in self.overriding() {
            let files = folder::files_in(&path.join(OVERRIDES), "").unwrap_or_default();
            for file in files {
                self.contested.entry(file).or_default().push(name.clone());
            }
        }
        self.contested.retain(|_, names| names.len() > 1);
    }
}

/// The mod whose library a build is from.
#[cfg(feature = "plugins")]
pub fn mod_of(build: &Build) -> Option<ModFolder> {
    ModFolder::at(rekindle_loader::mod_folder(build.origin().path()?)?)
}

#[cfg(not(feature = "plugins"))]
pub fn mod_of(_: &Build) -> Option<ModFolder> {
    None
}

impl AssetAccess<'_> {
    /// Sets the mods that no library brings: those that have none, and the one that is being developed.
    #[cfg(feature = "plugins")]
    pub fn set_fixed_mods(&self, without_code: Vec<ModFolder>, project: Option<ModFolder>) {
        let mods = &mut *self.assets.mods.borrow_mut();
        (mods.without_code, mods.project) = (without_code, project);
    }

    #[cfg(feature = "plugins")]
    pub fn expect_mods(&self, expected: Vec<ModFolder>) {
        self.assets.mods.borrow_mut().expected = expected;
    }

    /// Takes note of the mods among these builds, and says whether a scene file may now be another.
    pub fn follow_mods(&self, builds: &[Rc<Build>]) -> bool {
        let mods = &mut *self.assets.mods.borrow_mut();
        if builds.iter().any(|build| build.origin().path().is_some()) {
            mods.expected.clear();
        }
        let mut all = [&mods.without_code[..], &mods.expected].concat();
        all.extend(builds.iter().filter(|it| it.ancestors.is_empty()).filter_map(|it| mod_of(it)));
        all.extend(mods.project.clone());
        if mods.all == all {
            return false;
        }
        let overriding = mods.overriding();
        let former = std::mem::replace(&mut mods.all, all).into_iter();
        let gone = former.filter(|it| !mods.all.contains(it));
        mods.stale.extend(Vec::from_iter(gone.map(|it| it.name)));
        self.assets.unwatch();
        if mods.overriding() == overriding {
            return false;
        }
        mods.has_new_overrides = true;
        mods.find_contested();
        self.assets.scenes.note_changes_to_all();
        true
    }

    /// The game's files that several mods override, each with their names in order.
    pub fn contested_files(&self) -> BTreeMap<String, Vec<String>> {
        let mods = self.assets.mods.borrow();
        if mods.expected.is_empty() { mods.contested.clone() } else { BTreeMap::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::super::further_files::{Load, read, track};
    use super::*;

    #[test]
    fn a_further_file_comes_from_an_override_or_from_its_assets_mod() {
        let root = tempfile::tempdir().unwrap();
        let files = ["game/a.png", "game/b.png", "ice/overrides/b.png", "ice/assets/a.png"];
        for file in files {
            std::fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(file), file).unwrap();
        }
        let mods = vec![ModFolder { name: "ice".into(), path: root.path().join("ice") }];
        let folders = Folders { main: root.path().join("game"), mods };
        for (asset, wanted, path, file) in [
            ("ship.gltf", "a.png", "a.png", files[0]),
            ("ship.gltf", "b.png", "b.png", files[2]),
            ("ship.gltf", "ice:a.png", "ice:a.png", files[3]),
            ("ice:ship.gltf", "a.png", "ice:a.png", files[3]),
        ] {
            let (bytes, asked) = track(Load::of(asset, &folders), || read(wanted));
            assert_eq!(bytes.unwrap(), file.as_bytes());
            assert_eq!(Vec::from_iter(asked.keys()), [path]);
        }
    }
}
