//! Which module's code is running, for whoever must name the culprit of a crash or a hang.

#![allow(unsafe_code)]

mod job;
mod progress;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

pub use job::Job;
pub(crate) use job::{JobCell, as_type_code};
pub use progress::Progress;

/// Some of a module's code.
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CodeSite {
    /// The module. It is empty while a library is being opened.
    pub module: String,
    /// A system's or a service's name, or a step such as `open`, `build`, `migrate`, `start` or `suspend`.
    pub what: String,
    /// Where the module's build stands.
    pub status: BuildStatus,
    /// The module's file, if it is a plugin.
    pub path: Option<PathBuf>,
}

/// Where a build stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuildStatus {
    /// It is being opened, built or migrated to, and has not been accepted.
    Arriving,
    /// It is the module's present build.
    Running,
    /// It is being taken out.
    Leaving,
}

impl CodeSite {
    /// The `what` of a type's `Drop`.
    pub const DROP: &str = "drop";
    /// The `what` of a loader.
    pub const LOADER: &str = "loader";
    /// The `what` of the host's work on a module's values at a reload.
    pub const MIGRATE: &str = "migrate";

    /// Whether the host is at work here, so that only the [jobs](Job) within it can hang.
    pub fn is_hosts_work(&self) -> bool {
        self.what == Self::MIGRATE
    }

    /// Each distinct value is kept for good, so that a signal handler can read it at any time.
    pub(crate) fn intern(
        module: &str,
        what: &str,
        status: BuildStatus,
        path: Option<&Path>,
    ) -> &'static Self {
        static ALL: LazyLock<Mutex<HashSet<&'static CodeSite>>> = LazyLock::new(Mutex::default);

        let site =
            Self { module: module.into(), what: what.into(), status, path: path.map(Into::into) };
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(&site).copied().unwrap_or_else(|| {
            let kept = &*Box::leak(Box::new(site));
            all.insert(kept);
            kept
        })
    }
}

/// What the host's threads are running. Reading is one atomic load, so any thread and any signal
/// handler may.
#[derive(Clone, Debug, Default)]
pub struct Activity(pub(crate) Arc<Threads>);

#[derive(Debug)]
pub(crate) struct Threads {
    pub frame: Current,
    /// The frame thread's calls to types' code.
    type_code: Arc<JobCell>,
    pub staging: Current,
    pub loader: JobCell,
    /// The path of the asset that the loader was last given.
    pub asset: Mutex<String>,
    progress: Progress,
}

/// The thread that makes this is taken for the frame thread.
impl Default for Threads {
    fn default() -> Self {
        let (frame, staging, loader, asset, progress) = Default::default();
        Self { frame, type_code: JobCell::for_type_code(), staging, loader, asset, progress }
    }
}

impl Activity {
    /// How far the loop has got.
    pub fn progress(&self) -> &Progress {
        &self.0.progress
    }

    /// What the frame thread, and the workers on its behalf, are running.
    pub fn current(&self) -> Option<&'static CodeSite> {
        self.0.frame.get()
    }

    /// The library whose constructors the staging thread is running.
    pub fn opening(&self) -> Option<&'static CodeSite> {
        self.0.staging.get()
    }

    /// The code of a type that the frame thread is running, within what [`current`](Self::current)
    /// gives.
    pub fn type_code(&self) -> Option<Job> {
        self.0.type_code.get()
    }

    /// The loader that the asset thread is running.
    pub fn loading(&self) -> Option<Job> {
        self.0.loader.get()
    }

    /// The path of the asset that is [`loading`](Self::loading). It neither waits nor allocates.
    pub fn asset(&self) -> Option<MutexGuard<'_, String>> {
        self.loading().and_then(|_| self.0.asset.try_lock().ok())
    }

    /// The hash of the new library that is being tried for `site`'s file, if one is. It neither
    /// waits nor allocates.
    pub fn newcomer(&self, site: &CodeSite) -> Option<u128> {
        let is_opening = self.opening().is_some_and(|opening| std::ptr::eq(opening, site));
        let thread = if is_opening { &self.0.staging } else { &self.0.frame };
        let newcomers = thread.newcomers.try_lock().ok()?;
        newcomers.iter().find(|(path, _)| Some(path) == site.path.as_ref()).map(|found| found.1)
    }
}

#[derive(Debug, Default)]
struct SiteCell(AtomicPtr<CodeSite>);

impl SiteCell {
    #[inline]
    fn get(&self) -> Option<&'static CodeSite> {
        // SAFETY: only `set` stores here.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    #[inline]
    fn set(&self, site: Option<&'static CodeSite>) {
        let site = site.map_or(std::ptr::null(), std::ptr::from_ref);
        self.0.store(site.cast_mut(), Ordering::Release);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Current {
    site: SiteCell,
    /// The libraries that the thread is trying, by path and hash.
    newcomers: Mutex<Vec<(PathBuf, u128)>>,
}

impl Current {
    #[inline]
    pub fn get(&self) -> Option<&'static CodeSite> {
        self.site.get()
    }

    #[inline]
    pub fn set(&self, site: Option<&'static CodeSite>) {
        self.site.set(site);
    }

    /// Says which libraries the thread is about to try.
    #[cfg(feature = "plugins")]
    pub fn set_newcomers(&self, newcomers: Vec<(PathBuf, u128)>) {
        *self.newcomers.lock().unwrap_or_else(PoisonError::into_inner) = newcomers;
    }

    /// Runs `work` as `site`.
    pub fn during<R>(&self, site: &'static CodeSite, work: impl FnOnce() -> R) -> R {
        let outer = self.get();
        self.set(Some(site));
        let result = work();
        self.set(outer);
        result
    }
}
