//! A module's closures.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;

use rekindle_abi::{Bytes, LoaderDesc, Status};

use super::Origin;
use super::failure::{Failure, check};
use crate::store::{Column, Repr};

type Call = unsafe extern "C" fn(*mut c_void) -> Status;

/// A system, a condition or a hook.
///
/// It must be called only inside an exclusive call, and while its module's instance is there.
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
        // SAFETY: the caller's promise.
        unsafe { (self.call)(self.data) }
    }
}

impl Callback {
    /// # Safety
    /// `raw` must have been handed over by a module of this origin.
    pub(super) unsafe fn new(raw: rekindle_abi::Callback, origin: &Arc<Origin>) -> Option<Self> {
        let direct = Direct { call: raw.call?, data: raw.data };
        let origin = Arc::clone(origin);
        Some(Self { direct, release: raw.release, running: Cell::new(false), origin })
    }

    pub fn direct(&self) -> Direct {
        self.direct
    }

    /// Runs it, and gives its answer.
    pub fn call(&self) -> Result<bool, Failure> {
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
pub(super) unsafe fn release_logged(release: Call, data: *mut c_void, by: &Origin, what: &str) {
    // SAFETY: the caller's promise.
    if let Err(failure) = check(unsafe { release(data) }) {
        failure.log(&by.module, what);
    }
}

/// Turns files into assets, on any thread.
pub struct Loader {
    /// The type that it makes.
    pub repr: Arc<Repr>,
    /// In lower case, without the dot.
    pub extensions: Vec<String>,
    pub origin: Arc<Origin>,
    data: *mut c_void,
    load: unsafe extern "C" fn(*mut c_void, Bytes, *mut u8) -> Status,
    release: Call,
}

// SAFETY: the ABI lets any thread call a loader's functions.
unsafe impl Send for Loader {}
// SAFETY: as above.
unsafe impl Sync for Loader {}

/// What a loader made.
pub struct Loaded(Column);

// SAFETY: the ABI lets a loader's values move between threads.
unsafe impl Send for Loaded {}

impl Loaded {
    pub fn column(&self) -> &Column {
        &self.0
    }

    pub fn into_column(self) -> Column {
        self.0
    }
}

impl Loader {
    /// # Safety
    /// `raw` must have been handed over by a module of this origin, and make values of `repr`.
    pub(super) unsafe fn new(raw: &LoaderDesc, repr: Arc<Repr>, origin: &Arc<Origin>) -> Self {
        // SAFETY: the texts are valid for the call that handed the loader over.
        let extensions = unsafe { raw.extensions.get().iter().map(|ending| ending.text()) };
        let extensions = extensions.map(|e| e.trim_start_matches('.').to_lowercase()).collect();
        let LoaderDesc { data, load, release, .. } = *raw;
        Self { repr, extensions, origin: Arc::clone(origin), data, load, release }
    }

    pub fn load(&self, file: &[u8]) -> Result<Loaded, Failure> {
        let mut column = Column::with_capacity(&self.repr, 1);
        // SAFETY: there is room for one value of the loader's type, which it writes on success.
        unsafe {
            if !check((self.load)(self.data, Bytes::new(file), column.at(0)))? {
                return Err(Failure::new("the loader declined the file"));
            }
            column.set_len(1);
        }
        Ok(Loaded(column))
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        // SAFETY: it is released once, and `origin` still holds its code.
        unsafe { release_logged(self.release, self.data, &self.origin, "dropping a loader") };
    }
}
