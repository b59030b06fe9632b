//! How other threads get the attention of a game's loop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

/// Wakes the loop, from any thread.
#[derive(Clone, Debug)]
pub struct Waker {
    thread: Thread,
    stopping: Arc<AtomicBool>,
}

impl Waker {
    /// For a loop on this thread.
    pub fn for_this_thread() -> Self {
        Self { thread: thread::current(), stopping: Arc::default() }
    }

    /// Has the loop take a turn soon, without running an extra frame.
    pub fn wake(&self) {
        self.thread.unpark();
    }

    /// Ends the game in good order.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.wake();
    }

    /// Whether [`stop`](Self::stop) has been called.
    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    /// Waits for `time`, or until the loop is woken. Call it on the loop's thread.
    pub fn sleep(&self, time: Duration) {
        thread::park_timeout(time);
    }
}
