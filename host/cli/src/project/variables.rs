//! The variables that `cargo run` would give a project's program.

use std::collections::BTreeSet;
use std::env::consts::DLL_SUFFIX;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript, Package};
use rekindle_process::environment::{self, Environment};
use rekindle_process::sys;

use super::cargo::{self, BuildOptions};
use super::mod_project::ModProject;
use super::workspace::{Workspace, folder};

/// What a build has made.
#[derive(Default, Clone, Copy)]
pub struct Products<'a> {
    pub plugins: &'a [PathBuf],
    pub artifacts: &'a [Artifact],
    pub scripts: &'a [BuildScript],
}

/// As much of a project's environment as is known without building it.
pub fn foresee(dir: &Path, options: &BuildOptions) -> Option<Environment> {
    let workspace = Workspace::read(dir).ok()?;
    Some(of(&workspace, &workspace.plugins(options).ok()?, Products::default()))
}

/// One process has all plugins, so it is the only plugin's, or that of the one at the project's top.
pub fn of(workspace: &Workspace, plugins: &[&Package], products: Products<'_>) -> Environment {
    let main = match plugins {
        [only] => Some(only),
        _ => plugins.iter().find(|plugin| folder(plugin) == workspace.dir()),
    };
    let mut environment = Environment::default();
    let variables = &mut environment.variables;
    variables.extend(workspace.config().variables());
    let dir = main.map_or(workspace.dir(), |package| folder(package));
    variables.insert("CARGO_MANIFEST_DIR".into(), dir.into());
    variables.insert("CARGO_MANIFEST_PATH".into(), dir.join("Cargo.toml").into());
    let described = main.into_iter().flat_map(|package| describe(package));
    variables.extend(described.map(|(name, value)| (format!("CARGO_PKG_{name}"), value.into())));

    let folders = library_folders(workspace, products);
    if !folders.is_empty() {
        let others = variables.remove(sys::LIBRARY_PATH).or(environment::users(sys::LIBRARY_PATH));
        let all = folders.into_iter().chain(others.iter().flat_map(std::env::split_paths));
        variables.extend(std::env::join_paths(all).map(|all| (sys::LIBRARY_PATH.into(), all)));
    }
    for script in
        products.scripts.iter().filter(|it| main.is_some_and(|main| main.id == it.package_id))
    {
        environment.variables.insert("OUT_DIR".into(), script.out_dir.clone().into());
        environment
            .unsteady
            .extend(script.env.iter().map(|(name, value)| (name.clone(), value.into())));
    }
    environment
}

fn describe(package: &Package) -> [(&'static str, String); 14] {
    let text = |value: Option<&dyn ToString>| value.map(ToString::to_string).unwrap_or_default();
    let version = &package.version;
    [
        ("NAME", package.name.to_string()),
        ("VERSION", version.to_string()),
        ("VERSION_MAJOR", version.major.to_string()),
        ("VERSION_MINOR", version.minor.to_string()),
        ("VERSION_PATCH", version.patch.to_string()),
        ("VERSION_PRE", version.pre.to_string()),
        ("AUTHORS", package.authors.join(":")),
        ("DESCRIPTION", package.description.clone().unwrap_or_default()),
        ("HOMEPAGE", package.homepage.clone().unwrap_or_default()),
        ("REPOSITORY", package.repository.clone().unwrap_or_default()),
        ("LICENSE", package.license.clone().unwrap_or_default()),
        ("LICENSE_FILE", text(package.license_file.as_ref().map(|it| it as _))),
        ("README", text(package.readme.as_ref().map(|it| it as _))),
        ("RUST_VERSION", text(package.rust_version.as_ref().map(|it| it as _))),
    ]
}

/// The folders in which cargo would have the system look, or none if the plugins need none of them.
fn library_folders(workspace: &Workspace, products: Products<'_>) -> Vec<PathBuf> {
    let searched = products.scripts.iter().flat_map(cargo::searched_folders);
    let searched = searched.filter(|dir| workspace.is_built(dir) && has_library(dir));
    let dylibs = products.artifacts.iter().filter(|it| it.target.is_dylib());
    let dylibs = dylibs.flat_map(|it| &it.filenames).filter_map(|file| file.as_std_path().parent());
    let mut folders: BTreeSet<_> = searched.chain(dylibs).map(Path::to_owned).collect();

    let needed = products
        .plugins
        .iter()
        .filter_map(|plugin| rekindle::loader::needed_by(plugin, rekindle_abi::ENTRY_PREFIX).ok());
    let needed: Vec<_> = needed.flatten().collect();
    let outputs = products.plugins.iter().filter_map(|plugin| plugin.parent());
    let outputs: BTreeSet<_> = outputs.flat_map(|dir| [dir.to_owned(), dir.join("deps")]).collect();
    if !folders.is_empty()
        || outputs.iter().any(|dir| needed.iter().any(|it| dir.join(it).is_file()))
    {
        folders.extend(outputs);
    }
    if needed.iter().any(|name| name.contains("std-")) {
        folders.extend(workspace.config().std_folder(workspace.dir(), None));
    }
    let game = ModProject::at(workspace.dir()).and_then(|project| project.game().ok());
    folders.extend(game.map(|game| game.dir().to_owned()).filter(|dir| has_library(dir)));
    folders.into_iter().collect()
}

fn has_library(dir: &Path) -> bool {
    let mut files = dir.read_dir().into_iter().flatten().flatten();
    files.any(|file| file.file_name().to_string_lossy().contains(DLL_SUFFIX))
}
