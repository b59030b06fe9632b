//! The files that an export has besides what it builds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rekindle::loader::{is_editor_litter, is_library, mod_folder, scan, scan_plugins};
use rekindle::{ModOptions, Settings, mods_without_code};
use rekindle_process::moddable::{self, OWN_PLUGINS};

use super::bundle::Bundle;
use super::compile::Compiler;
use super::libraries;
use super::program::Kind;
use crate::project::config::TARGET;
use crate::project::resolve;

/// The folders beside the executable.
pub const ASSETS: &str = "assets";
pub const PLUGINS: &str = moddable::MODS;

pub fn add_linked_libraries(
    bundle: &mut Bundle,
    built: &[PathBuf],
    compiler: &Compiler<'_>,
) -> Result<()> {
    let needed = libraries::needed_by(built, &compiler.library_folders)?;
    needed.iter().try_for_each(|(name, library)| bundle.copy(library, name))
}

pub fn add_assets(bundle: &mut Bundle, dir: &Path, settings: &Settings) -> Result<()> {
    let assets = match settings.asset_dir() {
        Some(named) => existing(named)?,
        None => dir.join(ASSETS),
    };
    copy_assets(bundle, &assets, ASSETS.as_ref())
}

/// Copies the files of an asset folder that the host would read.
fn copy_assets(bundle: &mut Bundle, folder: &Path, name: &Path) -> Result<()> {
    bundle.keep_out_of(folder)?;
    let real_folder = resolve(folder)?;
    for file in scan(&[folder.to_owned()], true, |path| !is_editor_litter(path)) {
        if resolve(&file)?.starts_with(&real_folder) {
            bundle.copy(&file, &name.join(file.strip_prefix(folder)?))?;
        } else {
            bundle.warnings.push(format!(
                "{} is left out, since a link leads out of the asset folder; copy the file into it",
                file.display()
            ));
        }
    }
    Ok(())
}

pub fn copy_mods_files(bundle: &mut Bundle, folder: &Path, name: &Path) -> Result<()> {
    let parts = [ModOptions::ASSETS, ModOptions::OVERRIDES];
    parts.iter().try_for_each(|part| copy_assets(bundle, &folder.join(part), &name.join(part)))
}

/// In a moddable game, these count as its own.
pub fn add_compiled_plugins(
    bundle: &mut Bundle,
    settings: &Settings,
    kind: Kind,
    target: Option<&str>,
) -> Result<()> {
    let dirs = settings.plugin_dirs().into_iter().map(existing);
    let dirs = dirs.collect::<Result<Vec<_>>>()?;
    let place = Path::new(if kind == Kind::Moddable { OWN_PLUGINS } else { PLUGINS });
    if !dirs.is_empty() {
        bundle.folder(place);
    }
    let mut mods = BTreeSet::from_iter(mods_without_code(&dirs).into_iter().map(|it| it.path));
    for library in scan_plugins(&dirs) {
        if let Some(target) = target.filter(|&target| target != TARGET) {
            bail!(
                "{} is compiled for this system; move it away, and add one for `{target}` to the export",
                library.display()
            );
        }
        let is_loose = dirs.iter().any(|dir| library.parent() == Some(dir));
        match mod_folder(&library).filter(|_| !is_loose) {
            Some(folder) => _ = mods.insert(folder.to_owned()),
            None => bundle.copy(&library, &within(place, &library))?,
        }
    }
    // A mod comes with its assets, and with the libraries that it may link to.
    for folder in mods {
        let name = within(place, &folder);
        copy_mods_files(bundle, &folder, &name)?;
        for library in scan(&[folder], false, is_library) {
            bundle.copy(&library, &within(&name, &library))?;
        }
    }
    Ok(())
}

/// The path that a file has when it is copied into a folder.
pub fn within(folder: &Path, file: &Path) -> PathBuf {
    folder.join(file.file_name().unwrap_or_default())
}

/// The project's settings, with the folders as they are in the bundle.
pub fn add_settings(bundle: &mut Bundle, file: &Path, loader: bool) -> Result<()> {
    let text = match std::fs::read_to_string(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        text => text?,
    };
    let mut document: toml_edit::DocumentMut = text.parse()?;
    if document.contains_key("assets") {
        document["assets"] = ASSETS.into();
    }
    if document.contains_key("plugins") {
        let dirs = toml_edit::Array::from_iter(loader.then_some(PLUGINS));
        document["plugins"] = dirs.into();
    }
    bundle.text(document.to_string(), Settings::FILE_NAME.as_ref())
}

fn existing(dir: PathBuf) -> Result<PathBuf> {
    let file = Settings::FILE_NAME;
    let found = dunce::canonicalize(&dir).ok().filter(|dir| dir.is_dir());
    found.with_context(|| format!("{file} names {}, but there is no such folder", dir.display()))
}
