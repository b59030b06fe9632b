//! The paths of assets, and the numbers that their handles hold.

use std::path::{Component, Path};

use rekindle_api::{Error, ErrorKind};
use xxhash_rust::xxh3::xxh3_64;

/// A path with `/` between its parts and no `.` or `..`, if it stays within the asset folder,
/// or after `name:` within that of a mod. That of a folder ends in `/`.
pub fn normal(path: &str) -> Result<String, Error> {
    let inner = split_mod(path).map_or(path, |(_, inner)| inner);
    let (slashed, mut parts) = (inner.replace('\\', "/"), Vec::new());
    let within = Path::new(&slashed).components().all(|part| match part {
        Component::Normal(name) => {
            parts.push(name.to_string_lossy());
            true
        }
        Component::CurDir => true,
        Component::ParentDir => parts.pop().is_some(),
        Component::RootDir | Component::Prefix(_) => false,
    });
    if !within || parts.is_empty() {
        return Err(Error::of(
            ErrorKind::Invalid,
            format!(
                "the path {path:?} leads out of the asset folder, or to no file in it; give a relative \
             path within that folder"
            ),
        ));
    }
    let end = if slashed.ends_with('/') { "/" } else { "" };
    Ok(path[..path.len() - inner.len()].to_owned() + &parts.join("/") + end)
}

/// Never 0, which refers to nothing.
pub fn id_of(path: &str) -> u64 {
    xxh3_64(path.as_bytes()).max(1)
}

/// A mod's name and the rest of the path, if the path's first part has a colon.
pub fn split_mod(path: &str) -> Option<(&str, &str)> {
    path.split_once(':').filter(|(name, _)| !name.is_empty() && !name.contains(['/', '\\', '#']))
}

/// The ways to read a path as a file and a part of it: first as a whole file, and then split at each `#`.
pub fn files_and_parts(path: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let splits = path.match_indices('#').map(|(at, _)| (&path[..at], Some(&path[at + 1..])));
    [(path, None)].into_iter().chain(splits)
}
