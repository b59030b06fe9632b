//! Counts the threads that still need an image.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crate::lock;

/// Advances whenever some thread may have gained destructors to run. No thread has seen the first,
/// so that each makes itself known at its first call.
pub static EPOCH: AtomicU64 = AtomicU64::new(1);

/// Called when a thread lets go of an image that has been retired.
pub static ON_RELEASE: OnceLock<fn()> = OnceLock::new();

/// Makes each thread look through its destructors at its next `run_retired_destructors`.
pub fn advance_epoch() {
    EPOCH.fetch_add(1, Ordering::Release);
}

/// Why a thread needs an image.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Need {
    /// The image started the thread.
    OwnThread,
    /// The thread has destructors of the image yet to run.
    Destructors,
}

#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Counts {
    pub own_threads: usize,
    pub destructors: usize,
    closed: bool,
}

impl Counts {
    fn of(&mut self, need: Need) -> &mut usize {
        match need {
            Need::OwnThread => &mut self.own_threads,
            Need::Destructors => &mut self.destructors,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Usage {
    counts: Mutex<Counts>,
    retired: AtomicBool,
}

impl Usage {
    /// Keeps the image mapped, unless it is too late for that.
    pub fn hold(self: &Arc<Self>, need: Need) -> Option<Hold> {
        let mut counts = lock(&self.counts);
        if counts.closed {
            return None;
        }
        *counts.of(need) += 1;
        Some(Hold { usage: Arc::clone(self), need })
    }

    pub fn counts(&self) -> Counts {
        *lock(&self.counts)
    }

    pub fn retire(&self) {
        self.retired.store(true, Ordering::SeqCst);
    }

    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::SeqCst)
    }

    /// If nothing holds the image, refuses all later holds and returns true.
    pub fn try_close(&self) -> bool {
        let mut counts = lock(&self.counts);
        counts.closed = counts.own_threads == 0 && counts.destructors == 0;
        counts.closed
    }
}

/// Keeps an image mapped until it is dropped.
#[derive(Debug)]
pub(crate) struct Hold {
    usage: Arc<Usage>,
    need: Need,
}

impl Hold {
    pub fn usage(&self) -> &Arc<Usage> {
        &self.usage
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        *lock(&self.usage.counts).of(self.need) -= 1;
        if self.usage.is_retired()
            && let Some(wake) = ON_RELEASE.get()
        {
            wake();
        }
    }
}
