//! `rekindle export`: a game's executable or a mod's library, with what it needs beside it.

mod archive;
mod bundle;
mod compile;
mod icon;
mod libraries;
mod program;
mod toolchain;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rekindle::loader::{is_editor_litter, is_library, mod_folder, scan, scan_plugins};
use rekindle::{App, Embed, ModOptions, Settings, mods_without_code};
use rekindle_process::moddable::{self, OWN_PLUGINS};

use super::cargo::BuildOptions;
use super::config::TARGET;
use super::mod_project::ModProject;
use super::workspace::Workspace;
use archive::Archive;
use bundle::Bundle;
use compile::Compiler;
use program::Kind;

/// The folders beside the executable.
const ASSETS: &str = "assets";
const PLUGINS: &str = moddable::MODS;

/// What to make of a project.
#[derive(clap::Args)]
pub struct ExportOptions {
    /// The folder to put the game in, or a mod's folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Leave out the window and the renderer, as for a server
    #[arg(long)]
    headless: bool,
    /// Let players add mods, and modders work on the game live
    #[arg(long)]
    moddable: bool,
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
    /// The executable, or a mod's library.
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
    let kind = match options.moddable {
        true => Kind::Moddable,
        false if settings.plugin_dirs().is_empty() => Kind::Linked,
        false => Kind::WithLoader,
    };

    let target = options.target.as_deref();
    let name = settings.name().map_or_else(|| usual_name(dir, &workspace), Into::into);
    let program = program_file(&name, kind, target);
    let mut bundle = Bundle::new(&options.out)?;
    let archive = options.zip.then(|| Archive::beside(bundle.dir())).transpose()?;
    add_assets(&mut bundle, dir, &settings)?;
    add_compiled_plugins(&mut bundle, &settings, kind, target)?;
    add_settings(&mut bundle, &file, kind == Kind::WithLoader)?;
    bundle.check(&program)?;

    let mut compiler = Compiler::new(&workspace, &options.build, target)?;
    let parts = program::Parts { name: &name, kind, window: !options.headless };
    let mut built = vec![program::build(&mut compiler, &plugins, parts)?];
    let executable = icon::with_icon(&built[0], &settings, &mut bundle.warnings)?;
    bundle.copy(&executable, &program)?;
    if kind == Kind::Moddable {
        bundle.text(moddable::readme(&name), &Path::new(PLUGINS).join(moddable::README))?;
        for library in compiler.libraries(&plugins)? {
            bundle.copy(&library, &within(OWN_PLUGINS.as_ref(), &library))?;
            built.push(library);
        }
    }
    add_linked_libraries(&mut bundle, &built, &compiler)?;
    finish(bundle, archive, &options.out, &program)
}

/// Builds a mod, and makes its folder within the one that the options name, unless that has the mod's name itself.
pub fn export_mod(project: &ModProject, options: &ExportOptions) -> Result<Exported> {
    if options.moddable || options.headless {
        bail!("this project is a mod, and `--moddable` and `--headless` are for games");
    }
    let workspace = Workspace::read(&project.dir)?;
    let [plugin] = workspace.plugins(&options.build)?[..] else {
        bail!("a mod is one plugin; have its module add any others with `add_module`");
    };
    let out =
        if options.out.ends_with(&project.name) && super::resolve(&options.out)? != project.dir {
            options.out.clone()
        } else {
            options.out.join(&project.name)
        };
    if super::resolve(&out)? == project.dir {
        bail!("{} is the project itself; give `--out` another folder", out.display());
    }
    let mut bundle = Bundle::new(&out)?;
    let archive = options.zip.then(|| Archive::beside(bundle.dir())).transpose()?;
    copy_mods_files(&mut bundle, &project.dir, "".as_ref())?;

    let mut compiler = Compiler::new(&workspace, &options.build, options.target.as_deref())?;
    let built = compiler.mod_library(plugin)?;
    let library = built.first().context("cargo has made no library")?;
    let name = within("".as_ref(), library);
    if name
        .file_stem()
        .is_none_or(|stem| !stem.to_string_lossy().ends_with(&project.name.replace('-', "_")))
    {
        bail!("a mod's library is named like its package; take `name` out of `[lib]`");
    }
    bundle.copy(library, &name)?;
    add_linked_libraries(&mut bundle, &built, &compiler)?;
    finish(bundle, archive, &out, &name)
}

fn finish(
    bundle: Bundle,
    archive: Option<Archive>,
    out: &Path,
    program: &Path,
) -> Result<Exported> {
    bundle.write()?;
    if let Some(archive) = &archive {
        archive.write(&bundle.entries(), program)?;
    }
    Ok(Exported {
        program: out.join(program),
        archive: archive.map(|it| it.path),
        warnings: bundle.warnings,
    })
}

/// The package in the project's own folder names the game, or else that folder does.
fn usual_name(dir: &Path, workspace: &Workspace) -> String {
    let root = workspace.members().iter().find(|it| super::workspace::folder(it) == dir);
    let folder = dir.file_name().map_or("game".into(), |name| name.to_string_lossy());
    root.map_or(folder.into_owned(), |package| package.name.to_string())
}

fn program_file(name: &str, kind: Kind, target: Option<&str>) -> PathBuf {
    let is_a_folders =
        [ASSETS, PLUGINS].contains(&name) || (kind == Kind::Moddable && name == OWN_PLUGINS);
    let ending = if target.unwrap_or(TARGET).contains("windows") { ".exe" } else { "" };
    format!("{name}{}{ending}", if is_a_folders { "-game" } else { "" }).into()
}

fn add_linked_libraries(
    bundle: &mut Bundle,
    built: &[PathBuf],
    compiler: &Compiler<'_>,
) -> Result<()> {
    let needed = libraries::needed_by(built, &compiler.library_folders)?;
    needed.iter().try_for_each(|(name, library)| bundle.copy(library, name))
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

fn copy_mods_files(bundle: &mut Bundle, folder: &Path, name: &Path) -> Result<()> {
    let parts = [ModOptions::ASSETS, ModOptions::OVERRIDES];
    parts.iter().try_for_each(|part| copy_assets(bundle, &folder.join(part), &name.join(part)))
}

/// In a moddable game, these count as its own.
fn add_compiled_plugins(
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
