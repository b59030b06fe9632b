//! A module's code that turns files into values.

use std::ffi::c_void;
use std::sync::Arc;

use rekindle_abi::{Bytes, LoaderDesc, Status};

use super::{Column, Repr};
use crate::code::failure::check;
use crate::code::{Failure, Origin, release_logged};

/// Turns files into assets, on any thread.
pub struct Loader {
    /// The type that it makes.
    pub repr: Arc<Repr>,
    /// In lower case, without the dot.
    pub extensions: Vec<String>,
    pub origin: Arc<Origin>,
    data: *mut c_void,
    load: unsafe extern "C" fn(*mut c_void, Bytes, *mut u8) -> Status,
    release: unsafe extern "C" fn(*mut c_void) -> Status,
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
    /// Whether it takes contents that are made in code.
    pub fn reads_contents(&self) -> bool {
        self.extensions.iter().any(|ending| ending == "*")
    }

    /// # Safety
    /// `raw` must have been handed over by a module of this origin, and make values of `repr`.
    pub unsafe fn new(raw: &LoaderDesc, repr: Arc<Repr>, origin: &Arc<Origin>) -> Self {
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
