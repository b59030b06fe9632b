//! The queue of dropped images, and the thread that unloads them.
//!
//! An old build may still be needed: say a system of it made a thread-local on the frame thread, whose
//! destructor is in its code. The image then waits in the queue until that thread calls
//! `run_retired_destructors`, and only then is it unmapped. One that waits for long earns a warning.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use crate::cleanup::as_cleanup;
use crate::usage::{Counts, EPOCH, ON_RELEASE, advance_epoch};
use crate::{LibraryFile, OpenError, lock, sys};

/// How long a retired image may be held before that earns a warning.
const PATIENCE: Duration = Duration::from_secs(3);

const POOLS: &str = ". A crate's global pool, such as rayon's, cannot be ended: make a pool of your \
                     own instead, and keep it in a `Transient`";

type Callback = dyn Fn() + Send + Sync;

static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    started: false,
    exiting: false,
    waiting: Vec::new(),
    closing: false,
    kept: Vec::new(),
    kept_bytes: 0,
    has_retired: false,
    warned_of: BTreeSet::new(),
});
static QUEUE_CHANGED: Condvar = Condvar::new();
static CALLBACKS: Mutex<Vec<Weak<Callback>>> = Mutex::new(Vec::new());
thread_local! {
    static EPOCH_SEEN: Cell<u64> = const { Cell::new(0) };
}

struct Queue {
    started: bool,
    exiting: bool,
    waiting: Vec<Waiting>,
    /// Whether the unloader is at work on an image that it took from `waiting`.
    closing: bool,
    kept: Vec<Lingering>,
    kept_bytes: u64,
    has_retired: bool,
    /// The modules that have had their one warning.
    warned_of: BTreeSet<String>,
}

/// What is left of a dropped image.
pub(crate) struct Retired {
    pub module: String,
    pub file: LibraryFile,
    pub mapping: sys::Mapping,
    pub keep_empty_maps: bool,
}

struct Waiting {
    image: Retired,
    /// `None` once that time has come.
    warn_at: Option<Instant>,
}

impl Waiting {
    fn lingering(&self) -> Option<Lingering> {
        let cause = match self.image.mapping.usage().counts() {
            Counts { own_threads: 0, destructors: 0, .. } => return None,
            Counts { own_threads: 0, destructors, .. } => format!(
                "its thread-local destructors have yet to run on {destructors} of the host's \
                 threads; it goes when they call `run_retired_destructors` or end"
            ),
            Counts { own_threads: 1, .. } => {
                format!("a thread that it started is still running; end it in `suspend`{POOLS}")
            }
            Counts { own_threads, .. } => format!(
                "{own_threads} threads that it started are still running; end them in `suspend`{POOLS}"
            ),
        };
        Some(Lingering { module: self.image.module.clone(), cause, permanent: false })
    }
}

/// An image that was dropped and is still mapped.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lingering {
    /// The image's [label](crate::Image::set_label), or else the name of its source file.
    pub module: String,
    /// What keeps it, and the way out.
    pub cause: String,
    /// Whether it stays until the process ends, whatever its threads do.
    pub permanent: bool,
}

impl Lingering {
    /// Warns, unless an earlier build of the module has. Where every build stays, that is said once.
    fn warn(&self, bytes: u64) {
        let Self { module, cause, .. } = self;
        if take_warning(if sys::UNLOADS { module } else { "" }) {
            let megabytes = bytes as f64 / 1e6;
            log::warn!(
                "an old build of `{module}` stays in memory, at {megabytes:.1} MB for each reload: {cause}"
            );
        }
    }
}

/// Whether a module has yet to be warned of what its old builds cost. It is true only once.
pub fn take_warning(module: &str) -> bool {
    lock(&QUEUE).warned_of.insert(module.to_owned())
}

/// The modules whose warnings have been [taken](take_warning).
pub fn warned_of() -> BTreeSet<String> {
    lock(&QUEUE).warned_of.clone()
}

/// What the [`lingering`] images hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pile {
    /// How many there are.
    pub images: usize,
    /// The size of their files, each of which is kept whole while it is mapped.
    pub bytes: u64,
    /// The threads that they started and that still run.
    pub threads: usize,
}

/// What the [`lingering`] images hold.
pub fn pile() -> Pile {
    let queue = lock(&QUEUE);
    let mut pile = Pile { images: queue.kept.len(), bytes: queue.kept_bytes, threads: 0 };
    for Waiting { image, .. } in &queue.waiting {
        let threads = image.mapping.usage().counts().own_threads;
        if threads > 0 {
            pile.images += 1;
            pile.bytes += image.file.size();
            pile.threads += threads;
        }
    }
    pile
}

/// What dropped images have used up, if that may be why an [`OpenError`] with this text came about. A
/// fresh process would then have room.
pub fn used_up(open_error: &str) -> Option<&'static str> {
    const SCARCE: [(&str, &str); 4] = [
        ("static TLS block", "the room for thread-locals"),
        ("thread keys", "the thread keys"),
        ("annot allocate memory", "the memory or the mappings"),
        ("Too many open files", "the file descriptors"),
    ];
    let found = SCARCE.iter().find(|(words, _)| open_error.contains(words));
    found.filter(|_| lock(&QUEUE).has_retired).map(|&(_, what)| what)
}

/// The dropped images that a thread still holds or that can never be unloaded.
pub fn lingering() -> Vec<Lingering> {
    let queue = lock(&QUEUE);
    let held = queue.waiting.iter().filter_map(Waiting::lingering);
    queue.kept.iter().cloned().chain(held).collect()
}

/// Runs the thread-local destructors that dropped images registered on this thread.
///
/// Every long-lived thread that calls into libraries must call this now and then. With nothing to
/// do, it costs one relaxed load and a comparison. On Windows, a thread that has called it once, or
/// has dropped an image, holds each image that is dropped later until it calls again or ends.
#[inline]
pub fn run_retired_destructors() {
    if EPOCH.load(Ordering::Relaxed) != EPOCH_SEEN.get() {
        catch_up();
    }
}

#[cold]
fn catch_up() {
    EPOCH_SEEN.set(EPOCH.load(Ordering::Acquire));
    as_cleanup(sys::run_retired_destructors);
}

/// Waits until every dropped image is unloaded or known to be permanent; false if time ran out.
///
/// Meanwhile it runs this thread's destructors of those images.
pub fn wait_for_unloads(timeout: Duration) -> bool {
    let start = Instant::now();
    loop {
        run_retired_destructors();
        let queue = lock(&QUEUE);
        if queue.waiting.is_empty() && !queue.closing {
            return true;
        }
        let Some(left) = timeout.checked_sub(start.elapsed()) else { return false };
        if EPOCH.load(Ordering::Relaxed) == EPOCH_SEEN.get() {
            drop(wait(queue, Some(left)));
        }
    }
}

/// Keeps an [`on_retire`] callback registered. A call that has begun may finish after the drop.
#[must_use = "dropping the guard removes the callback"]
pub struct RetireGuard {
    _callback: Arc<Callback>,
}

impl std::fmt::Debug for RetireGuard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RetireGuard").finish_non_exhaustive()
    }
}

/// Calls `f`, on the dropping thread, whenever an image is dropped that has destructors pending on
/// other threads. It should wake those threads, so that they call [`run_retired_destructors`].
pub fn on_retire(f: impl Fn() + Send + Sync + 'static) -> RetireGuard {
    let callback: Arc<Callback> = Arc::new(f);
    let mut callbacks = lock(&CALLBACKS);
    callbacks.retain(|callback| callback.strong_count() > 0);
    callbacks.push(Arc::downgrade(&callback));
    RetireGuard { _callback: callback }
}

pub(crate) fn retire(image: Retired) {
    let usage = Arc::clone(image.mapping.usage());
    image.mapping.retire();
    advance_epoch();
    run_retired_destructors();
    let mut queue = lock(&QUEUE);
    queue.has_retired = true;
    queue.waiting.push(Waiting { image, warn_at: Some(Instant::now() + PATIENCE) });
    drop(queue);
    QUEUE_CHANGED.notify_all();
    if usage.counts().destructors > 0 {
        let callbacks: Vec<_> = lock(&CALLBACKS).iter().filter_map(Weak::upgrade).collect();
        for callback in callbacks {
            callback();
        }
    }
}

/// Called before each open, so that dropping an image never has to start a thread.
pub(crate) fn start_unloader() -> Result<(), OpenError> {
    let mut queue = lock(&QUEUE);
    if !queue.started {
        ON_RELEASE.get_or_init(|| wake_unloader);
        std::thread::Builder::new().name("rekindle-unload".into()).spawn(unload_forever).map_err(
            |error| {
                OpenError(format!(
                    "the thread that unloads libraries could not start: {error}; \
                     raise the limit on threads"
                ))
            },
        )?;
        queue.started = true;
        sys::at_exit(stop_unloader);
    }
    Ok(())
}

/// While a process exits, the system's loader runs every library's destructors and unloads none.
extern "C" fn stop_unloader() {
    let mut queue = lock(&QUEUE);
    queue.exiting = true;
    // The exit may have come from a destructor that the unloader is running.
    drop(QUEUE_CHANGED.wait_timeout_while(queue, PATIENCE, |queue| queue.closing));
}

fn wake_unloader() {
    // Taking the lock keeps the signal from falling between the unloader's look and its wait.
    drop(lock(&QUEUE));
    QUEUE_CHANGED.notify_all();
}

fn unload_forever() {
    let mut queue = lock(&QUEUE);
    while !queue.exiting {
        let now = Instant::now();
        let is_free = |waiting: &Waiting| waiting.image.mapping.usage().try_close();
        let is_overdue = |waiting: &&mut Waiting| waiting.warn_at.is_some_and(|at| at <= now);
        if let Some(index) = queue.waiting.iter().position(is_free) {
            let waiting = queue.waiting.remove(index);
            queue.closing = true;
            drop(queue);
            let bytes = waiting.image.file.size();
            let kept = unload(waiting.image);
            queue = lock(&QUEUE);
            if let Some(kept) = kept {
                queue.kept.push(kept);
                queue.kept_bytes += bytes;
            }
            queue.closing = false;
            QUEUE_CHANGED.notify_all();
        } else if let Some(waiting) = queue.waiting.iter_mut().find(is_overdue) {
            if let Some(lingering) = waiting.lingering() {
                waiting.warn_at = None;
                let bytes = waiting.image.file.size();
                drop(queue);
                lingering.warn(bytes);
                queue = lock(&QUEUE);
            }
        } else {
            let next = queue.waiting.iter().filter_map(|waiting| waiting.warn_at).min();
            queue = wait(queue, next.map(|at| at - now));
        }
    }
}

fn unload(Retired { module, file, mapping, keep_empty_maps }: Retired) -> Option<Lingering> {
    let cause = as_cleanup(|| mapping.close(&file.contents, keep_empty_maps)).err()?;
    let kept = Lingering { module, cause, permanent: true };
    kept.warn(file.size());
    Some(kept)
}

fn wait(queue: MutexGuard<'_, Queue>, limit: Option<Duration>) -> MutexGuard<'_, Queue> {
    match limit {
        Some(limit) => {
            QUEUE_CHANGED.wait_timeout(queue, limit).unwrap_or_else(PoisonError::into_inner).0
        }
        None => QUEUE_CHANGED.wait(queue).unwrap_or_else(PoisonError::into_inner),
    }
}
