//! Logging that no logger can interrupt.
//!
//! The logger is the embedder's, and may panic. The host logs while it is half-way through moving
//! values or committing a plan, where unwinding would leave memory that modules misread.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs one of the `log` crate's macros, as in `say!(error, target: "rekindle", "{error}")`, and
/// goes on if the logger panics.
macro_rules! say {
    ($macro:ident, $($record:tt)+) => {
        $crate::code::logging::shielded(|| log::$macro!($($record)+))
    };
}
pub(crate) use say;

/// Runs `work`, and goes on if it panics.
pub fn shielded(work: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
        // Even a payload's `Drop` may panic.
        std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    }
}
