//! What is in the watched folders at one moment.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::names::{is_editor_litter, is_library, mod_libraries};
use crate::sys::{self, FileId};

/// The paths in `dirs` that pass `filter`, absolute and sorted. Symbolic links are followed.
///
/// A `recursive` scan enters all folders but hidden ones and caches, which like Cargo's `target`
/// hold a `CACHEDIR.TAG`. Any other scan lists a folder that passes `filter` as it would a file.
pub fn scan(dirs: &[PathBuf], recursive: bool, filter: fn(&Path) -> bool) -> Vec<PathBuf> {
    Scope::new(dirs, recursive, filter).list(&mut |_, _| {}).files.into_keys().collect()
}

/// The libraries in `dirs`, and those of the [mods](crate::mod_folder) in them, absolute and sorted.
pub fn scan_plugins(dirs: &[PathBuf]) -> Vec<PathBuf> {
    Scope::of_plugins(dirs).list(&mut |_, _| {}).files.into_keys().collect()
}

/// Differs whenever a file has been replaced or changed.
#[derive(Clone, PartialEq)]
pub struct Stamp {
    id: FileId,
    /// Left out for a folder, which is no different for what happens inside it.
    version: Option<(u64, Option<SystemTime>, (i64, i64))>,
}

#[derive(Default)]
pub struct Listing {
    pub files: BTreeMap<PathBuf, Stamp>,
    /// The watched folders that do not exist.
    pub missing: Vec<PathBuf>,
    /// Paths that could not be looked at, and so may or may not have changed.
    pub unknown: Vec<PathBuf>,
    /// Whether a file is a link, whose target changes without an event here.
    pub has_links: bool,
}

#[derive(Clone)]
pub struct Scope {
    pub dirs: Vec<PathBuf>,
    pub recursive: bool,
    /// Whether a subfolder's library of its own name counts too.
    pub mods: bool,
    pub filter: fn(&Path) -> bool,
}

impl Scope {
    pub fn new(dirs: &[PathBuf], recursive: bool, filter: fn(&Path) -> bool) -> Self {
        let absolute =
            |dir: &PathBuf| std::path::absolute(Path::new(".").join(dir)).unwrap_or(dir.clone());
        let mut dirs: Vec<_> = dirs.iter().map(absolute).collect();
        dirs.sort();
        dirs.dedup();
        Self { dirs, recursive, mods: false, filter }
    }

    pub fn of_plugins(dirs: &[PathBuf]) -> Self {
        Self { mods: true, ..Self::new(dirs, false, is_library) }
    }

    /// Calls `entering` before it reads each folder.
    pub fn list(&self, entering: &mut dyn FnMut(&Path, &Metadata)) -> Listing {
        let mut walk =
            Walk { scope: self, entering, above: Vec::new(), listing: Listing::default() };
        for dir in &self.dirs {
            match fs::metadata(dir) {
                Ok(metadata) if metadata.is_dir() => walk.enter(dir, &metadata),
                Ok(_) => walk.listing.missing.push(dir.clone()),
                Err(error) => {
                    walk.listing.missing.push(dir.clone());
                    walk.failed(dir, &error);
                }
            }
        }
        walk.listing
    }
}

struct Walk<'a> {
    scope: &'a Scope,
    entering: &'a mut dyn FnMut(&Path, &Metadata),
    /// The folders being read, so that a link back to one is not followed.
    above: Vec<FileId>,
    listing: Listing,
}

impl Walk<'_> {
    fn enter(&mut self, dir: &Path, metadata: &Metadata) {
        let id = sys::file_id(dir, metadata);
        if self.above.contains(&id) {
            return;
        }
        (self.entering)(dir, metadata);
        self.above.push(id);
        let read = fs::read_dir(dir)
            .and_then(|mut entries| entries.try_for_each(|entry| entry.map(|it| self.visit(&it))));
        if let Err(error) = read {
            self.failed(dir, &error);
        }
        self.above.pop();
    }

    fn visit(&mut self, entry: &fs::DirEntry) {
        let path = entry.path();
        let wanted = (self.scope.filter)(&path);
        let may_enter = (self.scope.recursive || self.scope.mods)
            && !entry.file_type().is_ok_and(|it| it.is_file());
        if !wanted && !may_enter {
            return;
        }
        // A link that cannot be followed is listed as itself, so that its reader can say why.
        let own = |error: io::Error| match entry.metadata() {
            Ok(link) if link.is_symlink() && !is_absence(&error) => Ok(link),
            _ => Err(error),
        };
        let metadata = match fs::metadata(&path).or_else(own) {
            Ok(metadata) => metadata,
            Err(error) => return self.failed(&path, &error),
        };
        if self.scope.recursive && metadata.is_dir() {
            let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if !hidden && !path.join("CACHEDIR.TAG").exists() {
                self.enter(&path, &metadata);
            }
        } else if wanted {
            self.listing.has_links |= entry.file_type().is_ok_and(|it| it.is_symlink());
            self.add(path, &metadata);
        } else if self.scope.mods && metadata.is_dir() && !is_editor_litter(&path) {
            // It is not read, since it may be as large as Cargo's `deps`.
            (self.entering)(&path, &metadata);
            for library in mod_libraries(&path) {
                match fs::metadata(&library) {
                    Ok(metadata) => self.add(library, &metadata),
                    Err(error) => self.failed(&library, &error),
                }
            }
        }
    }

    fn add(&mut self, path: PathBuf, metadata: &Metadata) {
        let version = (metadata.len(), metadata.modified().ok(), sys::changed_at(&path, metadata));
        let version = (!metadata.is_dir()).then_some(version);
        let id = sys::file_id(&path, metadata);
        self.listing.files.insert(path, Stamp { id, version });
    }

    fn failed(&mut self, path: &Path, error: &io::Error) {
        if !is_absence(error) {
            self.listing.unknown.push(path.to_owned());
        }
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
