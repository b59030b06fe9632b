//! The package of an exported game's executable.
//!
//! It is generated below the project's target folder, as a workspace of its own that takes the
//! project's profiles, patches and locked versions.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cargo_metadata::{CrateType, Package, Target};
use toml_edit::{Array, DocumentMut, value};

use super::compile::{Compiler, target_dir};
use crate::project::api_source::{ApiSource, by_path, relative};
use crate::project::cargo::{self, BuildOptions};
use crate::project::lock::add_tested_versions;
use crate::project::workspace::{self, Workspace};

const MANIFEST: &str = r#"[package]
name = "rekindle-export"
edition = "2024"

[workspace]

[dependencies]
"#;

/// Has the program find the libraries beside it, and gives it the stack that `dev` has.
const BUILD_SCRIPT: &str = r#"fn main() {
    let target = |key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let argument = match (&*target("OS"), &*target("ENV")) {
        ("windows", "msvc") => "/STACK:8388608",
        ("windows", _) => "-Wl,--stack,8388608",
        ("macos", _) => "-Wl,-rpath,@executable_path",
        // The older kind of search path also holds for what those libraries need.
        _ => "-Wl,--disable-new-dtags,-rpath,$ORIGIN",
    };
    println!("cargo::rustc-link-arg-bins={argument}");
    println!("cargo::rerun-if-changed=build.rs");
}
"#;

/// What a program is, and has besides the game.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    /// The game's, for its players' folders.
    pub name: &'a str,
    pub kind: Kind,
    /// With the renderer.
    pub window: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The project's plugins are linked in.
    Linked,
    /// So they are, and it has a loader for compiled ones.
    WithLoader,
    /// It loads the project's plugins as it does mods, under a supervisor.
    Moddable,
}

/// Builds the program, and gives its file.
pub fn build(
    compiler: &mut Compiler<'_>,
    plugins: &[&Package],
    parts: Parts<'_>,
) -> Result<PathBuf> {
    let workspace = compiler.workspace;
    let package = target_dir(workspace, "export/package")?;
    let locked = lock_file(workspace)?;
    let mut manifest = manifest(workspace, plugins, compiler.options, parts, &package)?;
    let main = main(plugins, &manifest, parts, is_first_release(workspace))?;
    let prepare = || {
        fs::create_dir_all(package.join("src"))?;
        fs::write(package.join("Cargo.toml"), manifest.to_string())?;
        fs::write(package.join("src/main.rs"), main)?;
        fs::write(package.join("build.rs"), BUILD_SCRIPT)?;
        fs::write(package.join("Cargo.lock"), locked)
    };
    prepare().with_context(|| format!("{} could not be written", package.display()))?;
    drop_idle_overrides(&mut manifest, workspace.dir(), &package)?;

    let mut command = compiler.command("build", "export")?;
    let artifacts = compiler.run(command.arg("--manifest-path").arg(package.join("Cargo.toml")))?;
    let executable = artifacts.into_iter().rev().find_map(|artifact| artifact.executable);
    Ok(executable.context("cargo has made no executable")?.into())
}

/// Whether the project has the crates of 0.1.0, which have no `rekindle-media`, saves or mods.
fn is_first_release(workspace: &Workspace) -> bool {
    let lock = fs::read_to_string(workspace.root().join("Cargo.lock")).unwrap_or_default();
    let vendored = fs::read_to_string(workspace.root().join(".rekindle/plugin-api/abi/Cargo.toml"))
        .unwrap_or_default();
    lock.replace('\r', "").contains("name = \"rekindle-abi\"\nversion = \"1.0.")
        || vendored.contains("\nversion = \"1.0.")
}

/// Takes out the profiles' entries for packages that the program lacks, of which cargo would warn.
fn drop_idle_overrides(manifest: &mut DocumentMut, dir: &Path, package: &Path) -> Result<()> {
    let file = package.join("Cargo.toml");
    let profiles = manifest.get_mut("profile").and_then(|it| it.as_table_like_mut());
    let tables = profiles.into_iter().flat_map(|profiles| profiles.iter_mut());
    let mut tables = Vec::from_iter(tables.filter_map(|(_, profile)| {
        profile.as_table_like_mut()?.get_mut("package")?.as_table_like_mut()
    }));
    if tables.iter().all(|table| table.iter().all(|(name, _)| name == "*")) {
        return Ok(());
    }
    // This leaves in the lock file only what the program can need. Should it fail, so will the build.
    let mut resolve = cargo::command(dir);
    resolve.args(["update", "--workspace", "--manifest-path"]).arg(&file);
    resolve.output().context(cargo::MISSING)?;
    let lock: DocumentMut = fs::read_to_string(package.join("Cargo.lock"))?.parse()?;
    let locked = lock.get("package").and_then(|it| it.as_array_of_tables()).into_iter().flatten();
    let names = BTreeSet::from_iter(locked.filter_map(|it| it.get("name")?.as_str()));
    for table in &mut tables {
        let is_idle = |spec: &&str| {
            *spec != "*" && spec.split(['@', ':']).next().is_some_and(|it| !names.contains(it))
        };
        let idle = Vec::from_iter(table.iter().map(|it| it.0).filter(is_idle).map(str::to_owned));
        idle.iter().for_each(|spec| _ = table.remove(spec));
    }
    Ok(fs::write(file, manifest.to_string())?)
}

/// The project's versions, and tested ones for what only a program needs, such as the renderer.
fn lock_file(workspace: &Workspace) -> Result<String> {
    let file = workspace.root().join("Cargo.lock");
    let text = fs::read_to_string(&file).unwrap_or_default();
    let mut lock = text.parse().with_context(|| format!("{} is damaged", file.display()))?;
    add_tested_versions(&mut lock)?;
    Ok(lock.to_string())
}

fn manifest(
    workspace: &Workspace,
    plugins: &[&Package],
    options: &BuildOptions,
    Parts { kind, window, .. }: Parts<'_>,
    dir: &Path,
) -> Result<DocumentMut> {
    let mut manifest: DocumentMut = MANIFEST.parse()?;
    let api = plugins.iter().find_map(|plugin| workspace.api_of(plugin));
    let source = ApiSource::of(api.context("no plugin uses rekindle-api")?);
    let mut add = |name: &str, folder: &str, features: &[&str]| -> Result<()> {
        let mut keys = source.host_crate(name, folder, dir)?;
        keys.insert("features", Array::from_iter(features.iter().copied()).into());
        manifest["dependencies"][name] = value(keys);
        Ok(())
    };
    match (kind, window) {
        (Kind::Moddable, _) if is_first_release(workspace) => {
            bail!("`--moddable` needs later crates of Rekindle; run `rekindle upgrade`")
        }
        (Kind::Moddable, true) => add("rekindle-process", "process", &["shipped", "window"])?,
        (Kind::Moddable, false) => add("rekindle-process", "process", &["shipped"])?,
        (_, true) => add("rekindle-window", "window", &[])?,
        (_, false) if is_first_release(workspace) => {}
        (_, false) => add("rekindle-media", "media", &[])?,
    }
    match kind {
        Kind::Linked => add("rekindle", "core", &["standalone"])?,
        Kind::WithLoader => add("rekindle", "core", &["standalone", "plugins"])?,
        Kind::Moddable => {}
    }
    if kind != Kind::Moddable {
        add_plugins(&mut manifest, plugins, options, dir)?;
    }

    let root = workspace.root();
    let mut project: DocumentMut = fs::read_to_string(root.join("Cargo.toml"))?.parse()?;
    let sources = project.get_mut("patch").and_then(|it| it.as_table_like_mut());
    for (_, patches) in sources.into_iter().flat_map(|sources| sources.iter_mut()) {
        for (_, patch) in patches.as_table_like_mut().into_iter().flat_map(|it| it.iter_mut()) {
            if let Some(path) = patch.get("path").and_then(|path| path.as_str()) {
                patch["path"] = value(relative(&crate::project::resolve(&root.join(path))?, dir));
            }
        }
    }
    for key in ["patch", "profile"] {
        manifest.extend(project.remove(key).map(|item| (key, item)));
    }
    Ok(manifest)
}

fn add_plugins(
    manifest: &mut DocumentMut,
    plugins: &[&Package],
    options: &BuildOptions,
    dir: &Path,
) -> Result<()> {
    let unknown = |wanted: &&str| plugins.iter().all(|it| feature_of(it, wanted).is_none());
    if let Some(wanted) = options.features().find(unknown) {
        let known = plugins.iter().flat_map(|plugin| plugin.features.keys());
        bail!("no exported plugin has a feature `{wanted}`{}", rekindle::nearest(wanted, known));
    }
    for (at, plugin) in plugins.iter().enumerate() {
        let mut keys = by_path(workspace::folder(plugin), dir);
        keys.insert("package", plugin.name.as_str().into());
        keys.insert("default-features", (!options.no_default_features).into());
        let features: Array = match options.all_features {
            true => plugin.features.keys().collect(),
            false => options.features().filter_map(|it| feature_of(plugin, it)).collect(),
        };
        keys.insert("features", features.into());
        manifest["dependencies"][&format!("plugin{at}")] = value(keys);
    }
    Ok(())
}

/// The feature of `plugin` that `wanted` means: `fast`, or `PACKAGE/fast`.
fn feature_of<'a>(plugin: &Package, wanted: &'a str) -> Option<&'a str> {
    let (package, feature) = wanted.split_once('/').unwrap_or((&plugin.name, wanted));
    (package == *plugin.name && plugin.features.contains_key(feature)).then_some(feature)
}

fn main(
    plugins: &[&Package],
    manifest: &DocumentMut,
    parts: Parts<'_>,
    is_first_release: bool,
) -> Result<String> {
    let name = parts.name;
    // Windows opens a console for any other kind of program.
    let head = if parts.window { "#![windows_subsystem = \"windows\"]\n\n" } else { "" };
    let program = |uses: &str, call: &str| {
        format!("{head}{uses}\nfn main() -> std::process::ExitCode {{\n    {call}\n}}\n")
    };
    if parts.kind == Kind::Moddable {
        return Ok(program("", &format!("rekindle_process::shipped::run({name:?})")));
    }
    let crates = plugins.iter().map(|plugin| {
        let own = &linkable(plugin)?.name;
        Ok(workspace::reexported(plugin).unwrap_or(own).replace('-', "_"))
    });
    let crates = crates.collect::<Result<Vec<_>>>()?;
    let uses: String = (0..plugins.len()).map(|at| format!("use plugin{at} as _;\n")).collect();
    let has = |name| manifest["dependencies"].get(name).is_some();
    let window = match (has("rekindle-window"), has("rekindle-media")) {
        (true, _) => "rekindle_window::Window",
        (false, true) => "rekindle::Headless<rekindle_media::Media>",
        (false, false) => "()",
    };
    Ok(match is_first_release {
        true => program(&uses, &format!("rekindle::standalone::main::<{window}>(&{crates:?})")),
        false => {
            program(&uses, &format!("rekindle::standalone::run::<{window}>({name:?}, &{crates:?})"))
        }
    })
}

fn linkable(plugin: &Package) -> Result<&Target> {
    let is_rlib = |kind: &CrateType| matches!(kind, CrateType::RLib | CrateType::Lib);
    workspace::library(plugin).filter(|it| it.crate_types.iter().any(is_rlib)).with_context(|| {
        format!(
            "`{}` cannot be linked into a program; write `crate-type = [\"cdylib\", \"rlib\"]` in {}",
            plugin.name, plugin.manifest_path
        )
    })
}
