//! A module's closures.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;

use rekindle_abi::Status;

use super::failure::check;
use super::{ExclusiveCall, Failure, Origin};

type Call = unsafe extern "C" fn(*mut c_void) -> Status;

/// A system, a condition or a hook.
///
/// It must be called only while its module's instance is there.
pub struct Callback {
    direct: Direct,
    release: Option<Call>,
    running: Cell<bool>,
    origin: Arc<Origin>,
}

/// A callback's two words, for the frame's inner loop.
#[derive(Clone, Copy)]
pub struct Direct {
    call: Call,
    data: *mut c_void,
}

impl Direct {
    /// # Safety
    /// The callback must be alive and not running, and its module's instance must be there.
    #[inline]
    pub unsafe fn call(self) -> Status {
        // SAFETY: the callback is alive and idle, and its module's instance is there.
        unsafe { (self.call)(self.data) }
    }
}

impl Callback {
    /// # Safety
    /// `raw` must have been handed over by a module of this origin.
    pub unsafe fn new(raw: rekindle_abi::Callback, origin: &Arc<Origin>) -> Option<Self> {
        let direct = Direct { call: raw.call?, data: raw.data };
        let origin = Arc::clone(origin);
        Some(Self { direct, release: raw.release, running: Cell::new(false), origin })
    }

    pub fn direct(&self) -> Direct {
        self.direct
    }

    /// Runs it, and gives its answer.
    pub fn call(&self, _: ExclusiveCall<'_>) -> Result<bool, Failure> {
        if self.running.replace(true) {
            return Err(Failure::new("it was called from within itself"));
        }
        // SAFETY: it is alive and not running, and the schedule drops it with its instance.
        let status = unsafe { self.direct.call() };
        self.running.set(false);
        check(status)
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: it is released once, and `origin` still holds its code.
            unsafe { release_logged(release, self.direct.data, &self.origin, "dropping a system") };
        }
    }
}

/// # Safety
/// `data` must be what `release` frees, and must not be used again.
pub unsafe fn release_logged(release: Call, data: *mut c_void, by: &Origin, what: &str) {
    // SAFETY: `data` is what `release` frees, and is not used again.
    if let Err(failure) = check(unsafe { release(data) }) {
        failure.log(&by.module, what);
    }
}
