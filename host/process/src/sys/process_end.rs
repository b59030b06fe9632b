//! The ways in which a process ends unasked.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// How long a dying process may take over its report.
pub const LAST_WORDS: Duration = Duration::from_secs(1);
/// Enough for any stack that is not in runaway recursion.
pub const MAX_FRAMES: usize = 64;

static EXIT_EXPECTED: AtomicBool = AtomicBool::new(false);

/// What is ending the process.
pub enum ProcessEnd {
    /// This thread crashed, in the way described.
    Crash(&'static str),
    /// This thread called `exit`, or returned from `main`.
    Exit,
}

/// From now on, an exit is no fault.
pub fn expect_exit() {
    EXIT_EXPECTED.store(true, Ordering::SeqCst);
}

pub fn is_exit_expected() -> bool {
    EXIT_EXPECTED.load(Ordering::SeqCst)
}
