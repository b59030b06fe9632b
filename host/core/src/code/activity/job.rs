//! Calls that the host makes on data: to a type's code, or to a loader.
//!
//! A system should return within a frame. Such a call takes as long as its data is large, so whoever
//! watches it needs to know that size, and must tell one call from the next.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{CodeSite, SiteCell};

/// A call that is under way.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// Whose code it is, and what that does.
    pub site: &'static CodeSite,
    /// The low half of the hash of the library that has the code.
    pub build: u64,
    /// About how much data it works on.
    pub bytes: u64,
    /// It differs between any two calls on one thread.
    pub serial: u64,
}

/// One thread's job. Only that thread writes it.
#[derive(Debug, Default)]
pub(crate) struct JobCell {
    site: SiteCell,
    build: AtomicU64,
    bytes: AtomicU64,
    serial: AtomicU64,
}

thread_local!(static TYPE_CODE: Arc<JobCell> = Arc::default());

impl JobCell {
    /// Where this thread notes its calls to types' code.
    pub fn for_type_code() -> Arc<Self> {
        TYPE_CODE.with(Arc::clone)
    }

    pub fn get(&self) -> Option<Job> {
        let site = self.site.get()?;
        let [build, bytes, serial] =
            [&self.build, &self.bytes, &self.serial].map(|number| number.load(Relaxed));
        Some(Job { site, build, bytes, serial })
    }

    #[inline]
    pub fn begin(&self, site: &'static CodeSite, build: u64, bytes: u64) {
        self.build.store(build, Relaxed);
        self.bytes.store(bytes, Relaxed);
        self.serial.store(self.serial.load(Relaxed) + 1, Relaxed);
        self.site.set(Some(site));
    }

    #[inline]
    pub fn end(&self) {
        self.site.set(None);
    }
}

/// Runs a call to a type's code as this thread's job. Such code cannot use the game, so these do not
/// nest. While a thread ends, its calls go unnoted.
#[inline]
pub fn as_type_code<R>(
    site: &'static CodeSite,
    build: u64,
    bytes: u64,
    call: impl FnOnce() -> R,
) -> R {
    let _ = TYPE_CODE.try_with(|cell| cell.begin(site, build, bytes));
    let result = call();
    let _ = TYPE_CODE.try_with(|cell| cell.end());
    result
}
