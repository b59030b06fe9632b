//! Reads an asset's bytes from its file or folder.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::folder::files_in;
use super::mods::Location;

/// A loader gets the whole of a file in memory.
pub const MAX_MEBIBYTES: u64 = 4 << 10;

fn unreadable(file: &Path, error: &std::io::Error) -> String {
    format!("{} cannot be read: {error}", file.display())
}

/// The path within `dir` of a file whose name differs from that of `file` only in case.
fn in_another_case(dir: &Path, file: &Path) -> Option<String> {
    let (mut folder, mut names) = (dir.to_owned(), Vec::new());
    for wanted in file.strip_prefix(dir).ok()? {
        let wanted = wanted.to_str()?;
        let name = if folder.join(wanted).exists() {
            wanted.to_owned()
        } else {
            let folded = wanted.to_lowercase();
            let entries = folder.read_dir().ok()?.flatten();
            let all = entries.filter_map(|entry| entry.file_name().into_string().ok());
            all.filter(|name| name.to_lowercase() == folded).min()?
        };
        folder.push(&name);
        names.push(name);
    }
    folder.exists().then(|| names.join("/"))
}

/// A file's path without links, unless it leads out of `dir`.
fn resolve(dir: &Path, file: &Path) -> Result<PathBuf, String> {
    let cause = |error: std::io::Error| {
        let cause = unreadable(file, &error);
        let is_missing = error.kind() == ErrorKind::NotFound;
        match is_missing.then(|| in_another_case(dir, file)).flatten() {
            Some(real) => format!(
                "{cause}; `{real}` differs only in case, so use that name or rename the file"
            ),
            None => cause,
        }
    };
    let [dir, real] = [dir, file].map(|path| path.canonicalize().map_err(cause));
    match (real?, dir?) {
        (real, dir) if real.starts_with(&dir) => Ok(real),
        _ => Err("a link leads out of the asset folder; copy the file into it".into()),
    }
}

/// What a folder's loader is given: the paths of its files, sorted, each with a zero after it.
fn list(Location { dir, file, overlays }: &Location, path: &str) -> Result<Vec<u8>, String> {
    let mut files = BTreeSet::new();
    let overlays = overlays.iter().map(|dir| (dir, dir.join(path)));
    for (dir, folder) in overlays.chain([(dir, file.clone())]) {
        if !matches!(folder.try_exists(), Ok(false)) {
            let found = files_in(&resolve(dir, &folder)?, path);
            files.extend(found.map_err(|error| unreadable(&folder, &error))?);
        }
    }
    Ok(String::from_iter(files.into_iter().map(|file| file + "\0")).into_bytes())
}

/// Reads the asset `path`.
pub fn read(location: &Location, path: &str, max_mebibytes: u64) -> Result<Vec<u8>, String> {
    if path.ends_with('/') {
        return list(location, path);
    }
    let Location { dir, file, .. } = location;
    let (real, unreadable) = (resolve(dir, file)?, |error| unreadable(file, &error));
    if !real.is_file() {
        return Err(format!("{} is not a file", file.display()));
    }
    if real.metadata().map_err(unreadable)?.len() > max_mebibytes << 20 {
        let limit = match max_mebibytes {
            ..1024 => format!("{max_mebibytes} MiB"),
            _ => format!("{} GiB", max_mebibytes >> 10),
        };
        return Err(format!("{} has over {limit}; split it up", file.display()));
    }
    std::fs::read(&real).map_err(unreadable)
}
