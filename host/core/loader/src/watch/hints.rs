//! The system's file events, reduced to "look now".

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crossbeam_channel::Sender;
use notify::event::{CreateKind, ModifyKind, RemoveKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::listing::Scope;
use crate::lock;
use crate::sys::{self, FileId};

/// What events tell that a listing cannot.
#[derive(Default)]
struct Notes {
    /// Two writes within one tick of the clock leave a file with the same times.
    written: HashSet<PathBuf>,
    /// The folders being watched. One that is removed is struck out, since its watch has ended and
    /// its successor may get the same inode.
    watched: HashMap<PathBuf, FileId>,
}

pub struct Hints {
    /// `None` if the system has no more watchers to give; the poll then works alone.
    watcher: Option<RecommendedWatcher>,
    notes: Arc<Mutex<Notes>>,
    /// The folders that the notify crate knows of, and whether the current listing has met each.
    known: HashMap<PathBuf, bool>,
    has_failed: bool,
}

impl Hints {
    pub fn new(scope: Scope, wake: Sender<()>) -> Self {
        let notes = Arc::new(Mutex::new(Notes::default()));
        let shared = Arc::clone(&notes);
        let handler = move |event: notify::Result<Event>| {
            if event.map_or(true, |event| note(&event, &scope, &shared)) {
                let _ = wake.try_send(());
            }
        };
        // Reads are left out. `ACCESS_CLOSE` is the close after writing, which is the only sign of
        // a linker that writes through a memory map.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let watcher = RecommendedWatcher::new(handler, Config::default().with_event_kinds(kinds))
            .inspect_err(|error| {
                log::warn!(
                    "file events are unavailable ({error}), so changes take up to half a second \
                     to be noticed; raise the system's limit on file watchers"
                );
            });
        Self { watcher: watcher.ok(), notes, known: HashMap::new(), has_failed: false }
    }

    /// Whether each folder that has been met is watched.
    pub fn miss_nothing(&self) -> bool {
        self.watcher.is_some() && !self.has_failed
    }

    /// Makes sure that the folder which is now at this path is watched.
    pub fn watch(&mut self, dir: &Path, metadata: &Metadata) {
        let Some(watcher) = &mut self.watcher else { return };
        // macOS watches whole trees, and takes only a few of them.
        let by_trees = cfg!(target_os = "macos");
        if by_trees
            && !dir.is_symlink()
            && dir.ancestors().skip(1).any(|it| self.known.contains_key(it))
        {
            return;
        }
        let was_known = self.known.insert(dir.to_owned(), true).is_some();
        let id = sys::file_id(dir, metadata);
        if lock(&self.notes).watched.insert(dir.to_owned(), id) == Some(id) {
            return;
        }
        if was_known {
            let _ = watcher.unwatch(dir);
        }
        let mode = if by_trees { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        if let Err(error) = watcher.watch(dir, mode) {
            self.has_failed = true;
            log::debug!("{} is only polled: {error}", dir.display());
        }
    }

    /// Stops watching the folders that were not passed to `watch` since the last call.
    pub fn sweep(&mut self) {
        let Some(watcher) = &mut self.watcher else { return };
        for (dir, _) in self.known.extract_if(|_, met| !std::mem::take(met)) {
            lock(&self.notes).watched.remove(&dir);
            let _ = watcher.unwatch(&dir);
        }
    }

    /// The files that were written to since the last call.
    pub fn take_written(&self) -> HashSet<PathBuf> {
        std::mem::take(&mut lock(&self.notes).written)
    }
}

/// Returns whether the event is worth a new listing.
fn note(event: &Event, scope: &Scope, notes: &Mutex<Notes>) -> bool {
    let renamed = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
    let mut matters = event.need_rescan();
    if matters {
        lock(notes).watched.clear();
    }
    for path in &event.paths {
        if renamed || event.kind.is_remove() {
            matters |= lock(notes).watched.remove(path).is_some();
        }
        if (scope.filter)(path) {
            matters = true;
            // Windows does not say what about a file has changed.
            if matches!(event.kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any)) {
                lock(notes).written.insert(path.clone());
            }
        } else if scope.recursive || scope.mods {
            matters |= (renamed && path.is_dir())
                || event.kind == EventKind::Create(CreateKind::Folder)
                || event.kind == EventKind::Remove(RemoveKind::Folder);
        }
    }
    matters
}
