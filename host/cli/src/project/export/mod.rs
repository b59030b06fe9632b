//! `rekindle export`: one executable, with what it needs beside it.

mod archive;
mod bundle;
mod icon;
mod libraries;
mod program;
mod toolchain;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rekindle::loader::{is_editor_litter, is_library, mod_folder, scan, scan_plugins};
use rekindle::{App, Embed, Settings};

use super::cargo::BuildOptions;
use super::config::TARGET;
use super::workspace::Workspace;
use archive::Archive;
use bundle::Bundle;

/// The folders beside the executable.
const ASSETS: &str = "assets";
const PLUGINS: &str = "plugins";

/// What to make of a project.
#[derive(clap::Args)]
pub struct ExportOptions {
    /// The folder to put the game in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Leave out the window and the renderer, as for a server
    #[arg(long)]
    headless: bool,
    /// Build for another system, such as x86_64-pc-windows-gnu
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Also pack the game, as DIR.zip
    #[arg(long)]
    zip: bool,
    #[command(flatten)]
    build: BuildOptions,
}

pub struct Exported {
    pub program: PathBuf,
    pub archive: Option<PathBuf>,
    pub warnings: Vec<String>,
}

/// Builds the project in `dir`, and fills the folder that the options name.
pub fn export(dir: &Path, options: &ExportOptions) -> Result<Exported> {
    let (mut settings, file) = (Settings::default(), dir.join(Settings::FILE_NAME));
    settings.load(&file, &mut App::new()).with_context(|| file.display().to_string())?;
    let workspace = Workspace::read(dir)?;
    let plugins = workspace.plugins(&options.build)?;
    if plugins.is_empty() {
        bail!(workspace.no_plugins());
    }

    let target = options.target.as_deref();
    let mut bundle = Bundle::new(&options.out)?;
    let archive = options.zip.then(|| Archive::beside(bundle.dir())).transpose()?;
    let loader = !settings.plugin_dirs().is_empty();
    add_assets(&mut bundle, dir, &settings)?;
    add_compiled_plugins(&mut bundle, &settings, target)?;
    add_settings(&mut bundle, &file, loader)?;
    let name = program_name(dir, &workspace, target);
    bundle.check(&name)?;

    let parts = program::Parts { loader, window: !options.headless };
    let built = program::build(dir, &workspace, &plugins, (&options.build, target), parts)?;
    let executable = icon::with_icon(&built.executable, &settings, &mut bundle.warnings)?;
    bundle.copy(&executable, &name)?;
    for (name, library) in libraries::needed_by(&built.executable, &built.library_folders)? {
        bundle.copy(&library, &name)?;
    }
    bundle.write()?;
    if let Some(archive) = &archive {
        archive.write(&bundle.entries(), &name)?;
    }
    let (program, archive) = (options.out.join(name), archive.map(|archive| archive.path));
    Ok(Exported { program, archive, warnings: bundle.warnings })
}

/// The package in the project's own folder names the game, or else that folder does.
fn program_name(dir: &Path, workspace: &Workspace, target: Option<&str>) -> PathBuf {
    let root = workspace.members().iter().find(|it| super::workspace::folder(it) == dir);
    let folder = dir.file_name().unwrap_or("game".as_ref());
    let mut name = root.map_or(folder, |package| package.name.as_str().as_ref()).to_owned();
    if [ASSETS, PLUGINS].iter().any(|folder| name == *folder) {
        name.push("-game");
    }
    if target.unwrap_or(TARGET).contains("windows") {
        name.push(".exe");
    }
    name.into()
}

fn add_assets(bundle: &mut Bundle, dir: &Path, settings: &Settings) -> Result<()> {
    let assets = match settings.asset_dir() {
        Some(named) => existing(named)?,
        None => dir.join(ASSETS),
    };
    copy_assets(bundle, &assets, ASSETS.as_ref())
}

/// Copies the files of an asset folder that the host would read.
fn copy_assets(bundle: &mut Bundle, folder: &Path, name: &Path) -> Result<()> {
    bundle.keep_out_of(folder)?;
    let real_folder = super::resolve(folder)?;
    for file in scan(&[folder.to_owned()], true, |path| !is_editor_litter(path)) {
        if super::resolve(&file)?.starts_with(&real_folder) {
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

fn add_compiled_plugins(
    bundle: &mut Bundle,
    settings: &Settings,
    target: Option<&str>,
) -> Result<()> {
    let dirs = settings.plugin_dirs().into_iter().map(existing);
    let dirs = dirs.collect::<Result<Vec<_>>>()?;
    if !dirs.is_empty() {
        bundle.folder(PLUGINS.as_ref());
    }
    let mut mods = BTreeSet::new();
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
            None => bundle.copy(&library, &within(PLUGINS.as_ref(), &library))?,
        }
    }
    // A mod comes with its assets, and with the libraries that it may link to.
    for folder in mods {
        let name = within(PLUGINS.as_ref(), &folder);
        copy_assets(bundle, &folder.join(ASSETS), &name.join(ASSETS))?;
        for library in scan(&[folder], false, is_library) {
            bundle.copy(&library, &within(&name, &library))?;
        }
    }
    Ok(())
}

/// The path that a file has when it is copied into a folder.
fn within(folder: &Path, file: &Path) -> PathBuf {
    folder.join(file.file_name().unwrap_or_default())
}

/// The project's settings, with the folders as they are in the bundle.
fn add_settings(bundle: &mut Bundle, file: &Path, loader: bool) -> Result<()> {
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
