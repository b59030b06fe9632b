//! The dynamic libraries that a program needs, and that a player's system would lack.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::Object;

/// Those that are in `folders`, by the names under which these files ask for them, or another of them does.
pub fn needed_by(files: &[PathBuf], folders: &[PathBuf]) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let (mut found, mut unread) = (BTreeMap::new(), files.to_vec());
    while let Some(file) = unread.pop() {
        let names = imports(&file).with_context(|| format!("{} cannot be read", file.display()))?;
        for name in names {
            let mut places = folders.iter().map(|folder| folder.join(&name));
            if let Some(library) = places.find(|place| place.is_file())
                && found.insert(name, library.clone()).is_none()
            {
                unread.push(library);
            }
        }
    }
    Ok(found)
}

/// The libraries that a file has the system search for. One that it names by a path is not searched for.
fn imports(file: &Path) -> Result<Vec<PathBuf>> {
    let (bytes, mut names) = (std::fs::read(file)?, Vec::new());
    for library in object::File::parse(&*bytes)?.import_libraries()? {
        let name = std::str::from_utf8(library?.name())?.trim_start_matches("@rpath/");
        names.extend((!name.contains('/')).then(|| name.into()));
    }
    Ok(names)
}
