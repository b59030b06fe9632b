//! The package that links a project's plugins into one program.
//!
//! It is generated below the project's target folder, as a workspace of its own that takes the
//! project's profiles, patches and locked versions.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use cargo_metadata::{CrateType, Package, Target};
use toml_edit::{Array, DocumentMut, value};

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

pub struct Built {
    pub executable: PathBuf,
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
    options: &BuildOptions,
    parts: Parts,
) -> Result<Built> {
    // A plugin's library has the same file name in every build, so this one has its own folder.
    let target = crate::project::resolve(&workspace.target_dir().join("export"))?;
    let package = target.join("package");
    let locked = lock_file(workspace)?;
    let manifest = manifest(workspace, plugins, options, parts, &package)?;
    let main = main(plugins, &manifest)?;
    let prepare = || -> std::io::Result<File> {
        fs::create_dir_all(package.join("src"))?;
        let turn = File::create(target.join("lock"))?;
        turn.lock()?;
        fs::write(package.join("Cargo.toml"), manifest.to_string())?;
        fs::write(package.join("src/main.rs"), main)?;
        fs::write(package.join("Cargo.lock"), locked)?;
        Ok(turn)
    };
    let turn = prepare().with_context(|| format!("{} could not be written", package.display()))?;

    let mut command = cargo::build_command(dir);
    command.arg(format!("--profile={}", options.profile().unwrap_or("release")));
    command.arg("--manifest-path").arg(package.join("Cargo.toml")).arg("--target-dir").arg(target);
    let output = command.stderr(Stdio::inherit()).output().context(cargo::MISSING)?;
    let messages = String::from_utf8_lossy(&output.stdout);
    match messages.lines().rev().find_map(|line| cargo::artifact(line)?.executable) {
        Some(file) if output.status.success() => Ok(Built { executable: file.into(), _turn: turn }),
        _ => bail!("the project did not build, so nothing was exported"),
    }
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
