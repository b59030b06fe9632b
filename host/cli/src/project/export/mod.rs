//! `rekindle export`: a game's executable or a mod's library, with what it needs beside it.

mod archive;
mod bundle;
mod compile;
mod files;
mod icon;
mod libraries;
mod of_mod;
mod program;
mod toolchain;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rekindle::{App, Embed, Settings};
use rekindle_process::moddable::{self, OWN_PLUGINS};

use super::cargo::BuildOptions;
use super::config::TARGET;
use super::workspace::Workspace;
use archive::Archive;
use bundle::Bundle;
use compile::Compiler;
use files::{
    ASSETS, PLUGINS, add_assets, add_compiled_plugins, add_linked_libraries, add_settings, within,
};
pub use of_mod::export_mod;
use program::Kind;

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
