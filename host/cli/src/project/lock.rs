//! The versions of other crates that Rekindle was tested with.

use anyhow::{Context, Result};
use cargo_metadata::semver::{Version, VersionReq};
use toml_edit::{DocumentMut, Table};

use super::new::SDK;

/// Cargo has dropped from the lock file all that the project did not use. This puts back the
/// versions that Rekindle was tested with, and cargo drops those that are still unused.
pub fn add_tested_versions(lock: &mut DocumentMut) -> Result<()> {
    let tested =
        SDK.iter().find(|(file, _)| *file == "Cargo.lock").context("it has no lock file")?;
    let tested: DocumentMut = std::str::from_utf8(tested.1)?.parse()?;
    // A locked version would outrank a patch that has had nothing to replace so far.
    let unused = lock.get("patch").and_then(|it| it.get("unused")?.as_array_of_tables());
    let name = |package: &Table| Some(package.get("name")?.as_str()?.to_owned());
    let patched: Vec<_> = unused.into_iter().flatten().map(name).collect();
    let Some(locked) = lock.get_mut("package").and_then(|it| it.as_array_of_tables_mut()) else {
        return Ok(());
    };
    for package in tested["package"].as_array_of_tables().into_iter().flatten() {
        let is_wanted = package.contains_key("source") && !patched.contains(&name(package));
        if is_wanted && !locked.iter().any(|it| is_compatible(it, package)) {
            locked.push(package.iter().map(|(key, item)| (key, item.clone())).collect());
        }
    }
    Ok(())
}

/// Whether two packages of a lock file can stand in for each other.
fn is_compatible(a: &Table, b: &Table) -> bool {
    let text = |package: &Table, key| Some(package.get(key)?.as_str()?.to_owned());
    let accepts = |older, newer| {
        let wanted = VersionReq::parse(&text(older, "version")?).ok()?;
        Some(wanted.matches(&Version::parse(&text(newer, "version")?).ok()?))
    };
    text(a, "name") == text(b, "name")
        && (accepts(a, b) != Some(false) || accepts(b, a) != Some(false))
}
