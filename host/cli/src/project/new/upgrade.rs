//! `rekindle upgrade`: gives a project the crates of this Rekindle, or a plugin in C its headers.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cargo_metadata::semver::Version;

use super::manifest::Manifest;
use super::plan::Plan;
use super::{SDK, SDK_DIR, engine};
use crate::project::lock::add_tested_versions;

const HEADERS: &str = "plugin-api/include/";

/// Paths within a folder, each with its content.
type Files = Vec<(&'static str, &'static [u8])>;

/// Upgrades the project around `path`. It gives the folder that has the former files, unless they were the same.
pub fn upgrade(path: &Path) -> Result<Option<PathBuf>> {
    let start = dunce::canonicalize(path)
        .with_context(|| format!("there is no project at {}", path.display()))?;
    if start.join("include/rekindle.h").is_file() {
        let headers =
            SDK.iter().filter_map(|&(file, content)| Some((file.strip_prefix(HEADERS)?, content)));
        return replace_headers(&start.join("include"), &headers.collect());
    }
    let root = start.ancestors().find(|dir| dir.join(SDK_DIR).is_dir()).with_context(|| {
        format!(
            "there is no `{SDK_DIR}` in {} or above it; if the project takes Rekindle's crates from elsewhere, raise \
             their versions in its Cargo.toml",
            start.display()
        )
    })?;
    let (sdk, files) =
        (root.join(SDK_DIR), Vec::from_iter(SDK.iter().copied().filter(|it| it.0 != "Cargo.lock")));
    check_not_newer(&sdk)?;
    if has_all(&sdk, &files) {
        return Ok(None);
    }

    let backup = free_name(&sdk);
    fs::rename(&sdk, &backup).with_context(|| format!("{} could not be moved", sdk.display()))?;
    let mut plan = Plan::default();
    files.iter().for_each(|&(file, content)| plan.add(sdk.join(file), content));
    if let Err(error) = plan.write(|| update_manifests(root)) {
        fs::rename(&backup, &sdk).with_context(|| {
            format!("{error:#}, and its former crates are in {}", backup.display())
        })?;
        return Err(error);
    }
    Ok(Some(backup))
}

fn has_all(dir: &Path, files: &Files) -> bool {
    files.iter().all(|(file, content)| fs::read(dir.join(file)).is_ok_and(|it| it == *content))
}

/// As `.rekindle.old`, or with a number if that is taken.
fn free_name(folder: &Path) -> PathBuf {
    let name = |turn: u32| {
        folder.with_added_extension(if turn == 1 { "old".into() } else { format!("old{turn}") })
    };
    (1..).map(name).find(|it| it.symlink_metadata().is_err()).expect("some number is free")
}

fn check_not_newer(sdk: &Path) -> Result<()> {
    let manifest = Manifest::read(sdk.join("Cargo.toml")).ok();
    let text = manifest
        .as_ref()
        .and_then(|it| it.document.get("workspace")?.get("package")?.get("version")?.as_str());
    let own = Version::parse(env!("CARGO_PKG_VERSION"))?;
    match text.and_then(|text| Version::parse(text).ok()) {
        Some(theirs) if theirs > own => {
            bail!("the project has Rekindle {theirs}, and this is {own}; install a later one")
        }
        _ => Ok(()),
    }
}

/// Locks the versions that the new crates were tested with, and optimises those that its engines have gained.
fn update_manifests(root: &Path) -> Result<()> {
    let mut files = vec![Manifest::read(root.join("Cargo.toml"))?];
    engine::optimise_present(&mut files[0])?;
    if root.join("Cargo.lock").is_file() {
        let mut lock = Manifest::read(root.join("Cargo.lock"))?;
        add_tested_versions(&mut lock.document)?;
        files.insert(0, lock);
    }
    Manifest::save_all(&files)
}

/// Any headers of the plugin's own stay where they are.
fn replace_headers(dir: &Path, files: &Files) -> Result<Option<PathBuf>> {
    if has_all(dir, files) {
        return Ok(None);
    }
    let (backup, mut plan) = (free_name(dir), Plan::default());
    for (file, _) in files {
        if let Ok(former) = fs::read(dir.join(file)) {
            plan.add(backup.join(file), former);
        }
    }
    plan.write(|| Ok(()))?;
    for (file, content) in files {
        let path = dir.join(file);
        let written = fs::create_dir_all(path.parent().unwrap_or(dir))
            .and_then(|()| fs::write(&path, content));
        written.with_context(|| {
            format!(
                "{} could not be written; the former headers are in {}",
                path.display(),
                backup.display()
            )
        })?;
    }
    Ok(Some(backup))
}
