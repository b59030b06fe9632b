//! The scene files that the game uses. They are read on the frame thread, since their entities are wanted at once.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use super::{Assets, file};
use crate::templates::{FileVersions, Flaw, SceneFile};

const MAX_MEBIBYTES: u64 = 64;
/// How long a file must rest before it is read. Half-way through a save it is empty, which is a scene too.
#[cfg(feature = "plugins")]
const REST: std::time::Duration = std::time::Duration::from_millis(50);

#[derive(Default)]
pub struct SceneFiles {
    files: RefCell<BTreeMap<Rc<str>, File>>,
    /// Those that may have changed, and when they will have rested.
    changed: RefCell<BTreeSet<Rc<str>>>,
    due: Cell<Option<Instant>>,
}

struct File {
    /// What was last read, or why nothing was.
    read: Result<Vec<u8>, String>,
    versions: FileVersions,
}

impl SceneFiles {
    pub fn are_in_use(&self) -> bool {
        !self.files.borrow().is_empty()
    }

    #[cfg(feature = "plugins")]
    pub(super) fn note_change(&self, path: &str) {
        if let Some((path, _)) = self.files.borrow().get_key_value(path) {
            self.changed.borrow_mut().insert(Rc::clone(path));
            self.due.set(Some(Instant::now() + REST));
        }
    }

    pub fn note_changes_to_all(&self) {
        self.changed.borrow_mut().extend(self.files.borrow().keys().cloned());
        self.due.set(self.are_in_use().then(Instant::now));
    }

    /// Whether a file may have changed, and has come to rest.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.due.get().is_some_and(|due| due <= Instant::now())
    }

    /// Notes which files the game uses, each with the version that fits it.
    pub fn keep(&self, used: BTreeMap<Rc<str>, Option<Rc<SceneFile>>>) {
        self.files.borrow_mut().retain(|path, file| {
            let used = used.get(path);
            file.versions.good = used.cloned().flatten().or(file.versions.good.take());
            used.is_some()
        });
    }

    /// Whether a file is in the game as it was last read.
    pub fn is_merged(&self, path: &str) -> bool {
        self.files.borrow().get(path).is_some_and(|File { versions, .. }| {
            matches!(versions, FileVersions { latest: Ok(latest), good: Some(good) } if Rc::ptr_eq(latest, good))
        })
    }

    /// The bytes of such a file.
    pub fn merged_bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.files.borrow().get(path).filter(|_| self.is_merged(path))?.read.clone().ok()
    }
}

impl Assets {
    /// Where an asset's file is. One of a mod that is not in the game is only its path.
    pub fn file_of(&self, path: &str) -> PathBuf {
        self.folders().locate(path).map_or_else(|_| path.into(), |location| location.file)
    }

    fn read_scene_bytes(&self, path: &str) -> Result<Vec<u8>, String> {
        let location = self.folders().locate(path)?;
        file::read(&location, path.trim_end_matches('/'), MAX_MEBIBYTES)
    }

    /// A scene file, which is read unless it has been.
    pub fn scene_file(&self, path: &str) -> FileVersions {
        let mut files = self.scenes.files.borrow_mut();
        let file = files.entry(path.into()).or_insert_with(|| {
            let read = self.read_scene_bytes(path);
            File { versions: FileVersions { latest: parse(path, &read), good: None }, read }
        });
        file.versions.clone()
    }

    /// Reads the files again that may have changed, and gives those that have.
    pub fn read_changed_scenes(&self) -> Vec<Rc<str>> {
        self.scenes.due.set(None);
        self.scenes.changed.take().into_iter().filter(|path| self.read_scene_again(path)).collect()
    }

    /// Tries the files again that could not be read, and says whether anything has come of that.
    pub fn read_missing_scenes(&self) -> bool {
        let files = self.scenes.files.borrow();
        let missing = Vec::from_iter(
            files.iter().filter(|(_, file)| file.read.is_err()).map(|it| Rc::clone(it.0)),
        );
        drop(files);
        missing.iter().filter(|path| self.read_scene_again(path)).count() > 0
    }

    fn read_scene_again(&self, path: &str) -> bool {
        let (read, mut files) = (self.read_scene_bytes(path), self.scenes.files.borrow_mut());
        let Some(file) = files.get_mut(path).filter(|file| file.read != read) else { return false };
        (file.versions.latest, file.read) = (parse(path, &read), read);
        true
    }
}

fn parse(path: &str, read: &Result<Vec<u8>, String>) -> Result<Rc<SceneFile>, Flaw> {
    let bytes = read.as_ref().map_err(|cause| Flaw::of_file(path, cause.clone()))?;
    SceneFile::parse(path, bytes).map(Rc::new)
}
