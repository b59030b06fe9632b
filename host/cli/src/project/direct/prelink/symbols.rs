//! Finds what a plugin's own code uses of other crates.

use std::collections::{BTreeSet, HashSet};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};

/// The symbols that some of these objects and archives use, and that none of them defines.
pub fn wanted_by(files: &[&str]) -> Option<BTreeSet<String>> {
    let contents: Vec<_> = files.iter().map(std::fs::read).collect::<Result<_, _>>().ok()?;
    let mut objects = Vec::new();
    for bytes in contents.iter().map(Vec::as_slice) {
        let Ok(archive) = ArchiveFile::parse(bytes) else {
            objects.push(bytes);
            continue;
        };
        for member in archive.members() {
            objects.push(member.ok()?.data(bytes).ok()?);
        }
    }

    let (mut used, mut defined) = (HashSet::new(), HashSet::new());
    for bytes in objects {
        for symbol in object::File::parse(bytes).ok()?.symbols().filter(ObjectSymbol::is_global) {
            let names = if symbol.is_undefined() { &mut used } else { &mut defined };
            names.insert(symbol.name().ok()?);
        }
    }
    Some(used.difference(&defined).map(|&name| name.into()).collect())
}
