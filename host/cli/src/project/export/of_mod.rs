//! The export of a mod's project.

use anyhow::{Context, Result, bail};

use super::archive::Archive;
use super::bundle::Bundle;
use super::compile::Compiler;
use super::files::{add_linked_libraries, copy_mods_files, within};
use super::{ExportOptions, Exported, finish};
use crate::project::mod_project::ModProject;
use crate::project::resolve;
use crate::project::workspace::Workspace;

/// Builds a mod, and makes its folder within the one that the options name, unless that has the mod's name itself.
pub fn export_mod(project: &ModProject, options: &ExportOptions) -> Result<Exported> {
    if options.moddable || options.headless {
        bail!("this project is a mod, and `--moddable` and `--headless` are for games");
    }
    let workspace = Workspace::read(&project.dir)?;
    let [plugin] = workspace.plugins(&options.build)?[..] else {
        bail!("a mod is one plugin; have its module add any others with `add_module`");
    };
    let is_its_folder =
        options.out.ends_with(&project.name) && resolve(&options.out)? != project.dir;
    let out = if is_its_folder { options.out.clone() } else { options.out.join(&project.name) };
    if resolve(&out)? == project.dir {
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
