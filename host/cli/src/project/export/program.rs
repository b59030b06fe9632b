//! The package that links a project's plugins into one program.
//!
//! It is generated below the project's target folder, as a workspace of its own that takes the
//! project's profiles, patches and locked versions.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use cargo_metadata::{CrateType, Message, Package, Target};
use toml_edit::{Array, DocumentMut, value};

use super::toolchain;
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

pub struct Built {
    pub executable: PathBuf,
    /// Where the dynamic libraries are that the build has made, or that are the project's or Rust's own.
    pub library_folders: Vec<PathBuf>,
    /// Keeps another export from replacing the executable.
    _turn: File,
}

/// What a program has besides the game.
#[derive(Clone, Copy)]
pub struct Parts {
    /// For compiled plugins.
    pub loader: bool,
    /// With the renderer, and never the inspector.
    pub window: bool,
}

/// Builds the program, with cargo's output on standard error.
pub fn build(
    dir: &Path,
    workspace: &Workspace,
    plugins: &[&Package],
    (options, triple): (&BuildOptions, Option<&str>),
    parts: Parts,
) -> Result<Built> {
    // A plugin's library has the same file name in every build, so this one has its own folder.
    let target = crate::project::resolve(&workspace.target_dir().join("export"))?;
    let package = target.join("package");
    let locked = lock_file(workspace)?;
    let mut manifest = manifest(workspace, plugins, options, parts, &package)?;
    let main = main(plugins, &manifest)?;
    let prepare = || -> std::io::Result<File> {
        fs::create_dir_all(package.join("src"))?;
        let turn = File::create(target.join("lock"))?;
        turn.lock()?;
        fs::write(package.join("Cargo.toml"), manifest.to_string())?;
        fs::write(package.join("src/main.rs"), main)?;
        fs::write(package.join("build.rs"), BUILD_SCRIPT)?;
        fs::write(package.join("Cargo.lock"), locked)?;
        Ok(turn)
    };
    let turn = prepare().with_context(|| format!("{} could not be written", package.display()))?;

    if let Some(triple) = triple {
        toolchain::check(dir, &target.join("probe"), triple)?;
    }
    drop_idle_overrides(&mut manifest, dir, &package)?;

    let mut command = cargo::build_command(dir);
    command.arg(format!("--profile={}", options.profile().unwrap_or("release")));
    command.args(triple.map(|triple| format!("--target={triple}")));
    command.arg("--manifest-path").arg(package.join("Cargo.toml")).arg("--target-dir").arg(&target);
    let output = command.stderr(Stdio::inherit()).output().context(cargo::MISSING)?;

    let (mut executable, mut library_folders) = (None, Vec::new());
    for message in Message::parse_stream(&*output.stdout).flatten() {
        match message {
            Message::CompilerArtifact(artifact) => executable = artifact.executable.or(executable),
            Message::BuildScriptExecuted(script) => library_folders.extend(
                cargo::searched_folders(&script).filter_map(|it| crate::project::resolve(it).ok()),
            ),
            _ => {}
        }
    }
    let Some(executable) = executable.filter(|_| output.status.success()).map(PathBuf::from) else {
        bail!("the project did not build, so nothing was exported");
    };
    // The others are the system's.
    let root = crate::project::resolve(workspace.root())?;
    library_folders
        .retain(|it| it.starts_with(&target) || it.starts_with(&root) || workspace.is_built(it));
    library_folders.push(executable.with_file_name("deps"));
    library_folders.extend(workspace.config().std_folder(dir, triple));
    Ok(Built { executable, library_folders, _turn: turn })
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
    Parts { loader, window }: Parts,
    dir: &Path,
) -> Result<DocumentMut> {
    let mut manifest: DocumentMut = MANIFEST.parse()?;
    let api = plugins.iter().find_map(|plugin| workspace.api_of(plugin));
    let source = ApiSource::of(api.context("no plugin uses rekindle-api")?);
    if window {
        manifest["dependencies"]["rekindle-window"] = value(source.window(dir)?);
    } else {
        let lock = fs::read_to_string(workspace.root().join("Cargo.lock")).unwrap_or_default();
        if let Some(media) = source.media(dir, &lock) {
            manifest["dependencies"]["rekindle-media"] = value(media);
        }
    }
    let mut host = source.host(dir)?;
    let features = ["standalone"].into_iter().chain(loader.then_some("plugins"));
    host.insert("features", Array::from_iter(features).into());
    manifest["dependencies"]["rekindle"] = value(host);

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

/// The feature of `plugin` that `wanted` means: `fast`, or `PACKAGE/fast`.
fn feature_of<'a>(plugin: &Package, wanted: &'a str) -> Option<&'a str> {
    let (package, feature) = wanted.split_once('/').unwrap_or((&plugin.name, wanted));
    (package == *plugin.name && plugin.features.contains_key(feature)).then_some(feature)
}

fn main(plugins: &[&Package], manifest: &DocumentMut) -> Result<String> {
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
    Ok(format!(
        "{uses}\nfn main() -> std::process::ExitCode {{\n    rekindle::standalone::main::<{window}>(&{crates:?})\n}}\n"
    ))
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
