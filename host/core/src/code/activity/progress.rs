//! How far a game has got, for other threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// What a logger or a watchdog needs to know of a game's loop. Any thread and any signal handler may
/// read it.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    frame: AtomicU64,
    beats: AtomicU64,
    seeking: AtomicBool,
}

impl Progress {
    /// The frame that is running, or else the last one. Events are stamped with it.
    pub fn frame(&self) -> u64 {
        self.0.frame.load(Relaxed)
    }

    /// Sets what [`frame`](Self::frame) gives.
    pub fn set_frame(&self, frame: u64) {
        self.0.frame.store(frame, Relaxed);
    }

    /// Shows that the frame thread is not stuck: the loop has come round, or a long job has made a step.
    pub fn beat(&self) {
        self.0.beats.store(self.beats() + 1, Relaxed);
    }

    /// How many [beats](Self::beat) there have been.
    pub fn beats(&self) -> u64 {
        self.0.beats.load(Relaxed)
    }

    /// Whether frames run that the player is not to see or hear.
    pub fn is_seeking(&self) -> bool {
        self.0.seeking.load(Relaxed)
    }

    pub(crate) fn set_seeking(&self, seeking: bool) {
        self.0.seeking.store(seeking, Relaxed);
    }
}
