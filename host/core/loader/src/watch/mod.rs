//! Watches folders. Listings are the truth; events only say when to take one.

mod hints;
mod listing;
mod names;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};

use hints::Hints;
use listing::{Listing, Scope};
pub use listing::{scan, scan_plugins};
pub use names::{is_editor_draft, is_editor_litter, is_library, is_plugin_of, mod_folder};

/// The time between listings when no event comes.
const POLL: Duration = Duration::from_millis(500);
/// It is longer for folders that are so large that listings would take more than this share of the time:
/// one part in so many with events, and in so many where only listings can tell.
const SHARE_WITH_EVENTS: u32 = 400;
const SHARE_WITHOUT: u32 = 20;
const MOST_A_FILE: Duration = Duration::from_micros(20);
/// How many listings in one `POLL` are taken at once. Later ones wait for `STORM_PAUSE`, so that a
/// file which is written without end does not occupy a core.
const BURST: u32 = 64;
const STORM_PAUSE: Duration = Duration::from_millis(10);

/// What a [`Watcher`] saw. Paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// The file is new or may have changed. It may be half written, and one write may be reported
    /// more than once; the last report comes after the last write.
    Changed(PathBuf),
    /// The file is gone, perhaps only until a tool has put its successor in place.
    Removed(PathBuf),
    /// A watched folder does not exist, and is waited for. Sent once each time that it goes.
    DirMissing(PathBuf),
}

/// Reports changes to the files that [`scan`] would list, from a thread that ends on drop.
#[derive(Debug)]
pub struct Watcher {
    changes: Receiver<Vec<Change>>,
    /// The thread, and a channel whose end stops it.
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Watcher {
    /// Starts watching. Relative paths are resolved now, and the folders need not exist yet.
    ///
    /// # Panics
    /// If no thread can be started.
    pub fn new(dirs: Vec<PathBuf>, recursive: bool, filter: fn(&Path) -> bool) -> Self {
        Self::start(Scope::new(&dirs, recursive, filter))
    }

    /// As [`new`](Self::new), for the files that [`scan_plugins`] would list.
    pub fn of_plugins(dirs: &[PathBuf]) -> Self {
        Self::start(Scope::of_plugins(dirs))
    }

    fn start(scope: Scope) -> Self {
        let (report, changes) = unbounded();
        let (wake, woken) = bounded(1);
        let (stop, stopped) = bounded(0);
        let hints = Hints::new(scope.clone(), wake.clone());
        let thread = std::thread::Builder::new()
            .name("rekindle-watch".into())
            .spawn(move || {
                // Without file events nothing else keeps that channel open, and the wait would spin.
                let _wake = wake;
                run(&scope, hints, &report, &woken, &stopped)
            })
            .expect("the system should have a thread to spare for the watcher");
        Self { changes, running: Some((stop, thread)) }
    }

    /// The batches of changes. The first lists every file as changed, and is the only one that can
    /// be empty.
    pub fn changes(&self) -> &Receiver<Vec<Change>> {
        &self.changes
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn run(
    scope: &Scope,
    mut hints: Hints,
    report: &Sender<Vec<Change>>,
    woken: &Receiver<()>,
    stopped: &Receiver<()>,
) {
    let mut last: Option<Listing> = None;
    let (mut period, mut listings) = (Instant::now(), 0);
    loop {
        let (start, written) = (Instant::now(), hints.take_written());
        let mut listing = scope.list(&mut |dir, metadata| hints.watch(dir, metadata));
        let first = last.is_none();
        let changes = compare(last.take().unwrap_or_default(), &mut listing, &written);
        let (files, is_whole) =
            (listing.files.len(), listing.missing.is_empty() && !listing.has_links);
        last = Some(listing);
        if first || !changes.is_empty() {
            let _ = report.send(changes);
        }
        hints.sweep();
        let cost = start.elapsed();

        if period.elapsed() > POLL {
            (period, listings) = (Instant::now(), 0);
        }
        listings += 1;
        if listings > BURST || (listings > 1 && cost > STORM_PAUSE) {
            std::thread::sleep(STORM_PAUSE.max(cost));
        }
        // A thread that was only preempted must not be deaf for long, so the files have a say too.
        let cost = cost.min(MOST_A_FILE * files as u32);
        let share =
            if hints.miss_nothing() && is_whole { SHARE_WITH_EVENTS } else { SHARE_WITHOUT };
        select_biased! {
            recv(stopped) -> _ => return,
            recv(woken) -> _ => {}
            default(POLL.max(cost * share)) => {}
        }
    }
}

/// Also carries over into `new` the files that it could not look at.
fn compare(old: Listing, new: &mut Listing, written: &HashSet<PathBuf>) -> Vec<Change> {
    let went = new.missing.iter().filter(|dir| !old.missing.contains(dir));
    let mut changes: Vec<_> = went.cloned().map(Change::DirMissing).collect();
    let changed: Vec<_> = (new.files.iter())
        .filter(|&(path, stamp)| old.files.get(path) != Some(stamp) || written.contains(path))
        .map(|(path, _)| Change::Changed(path.clone()))
        .collect();
    for (path, stamp) in old.files {
        if new.files.contains_key(&path) {
            continue;
        }
        if new.unknown.iter().any(|unknown| path.starts_with(unknown)) {
            new.files.insert(path, stamp);
        } else {
            changes.push(Change::Removed(path));
        }
    }
    changes.extend(changed);
    changes
}
