//! Which threads are running the destructors of dropped images, for whoever watches for hangs.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::Thread;

use crate::lock;

static CLEANUPS: Mutex<Vec<Cleanup>> = Mutex::new(Vec::new());

/// A thread that is running such destructors.
#[derive(Clone, Debug)]
pub struct Cleanup {
    /// The thread.
    pub thread: Thread,
    /// It differs between any two cleanups.
    pub serial: u64,
}

/// The cleanups that are under way.
pub fn cleanups() -> Vec<Cleanup> {
    lock(&CLEANUPS).clone()
}

pub(crate) fn as_cleanup<R>(work: impl FnOnce() -> R) -> R {
    static NEXT: AtomicU64 = AtomicU64::new(0);

    let serial = NEXT.fetch_add(1, Ordering::Relaxed);
    lock(&CLEANUPS).push(Cleanup { thread: std::thread::current(), serial });
    let result = work();
    lock(&CLEANUPS).retain(|cleanup| cleanup.serial != serial);
    result
}
