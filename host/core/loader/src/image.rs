//! A library that is mapped into the process.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::retire::{self, Retired};
use crate::{LibraryFile, OpenError, lock, sys};

impl LibraryFile {
    /// Maps the library, binds all its imports and runs its constructors on this thread.
    ///
    /// If those use thread-locals, this thread too must later call
    /// [`run_retired_destructors`](crate::run_retired_destructors), or end.
    ///
    /// # Safety
    /// The library's constructors and destructors must be sound. Once the image is dropped, only
    /// threads that the library started may run its code or read its data.
    pub unsafe fn open(self) -> Result<Image, OpenError> {
        retire::start_unloader()?;
        // SAFETY: `contents` describes the private copy, and the caller vouches for its code.
        let mapping =
            unsafe { sys::Mapping::open(self.copy_path(), &self.contents) }.map_err(|reason| {
                let (copy, source) = (self.copy_path(), self.source());
                OpenError(reason.replace(&*copy.to_string_lossy(), &source.to_string_lossy()))
            })?;
        Ok(Image {
            parts: Some((self, mapping)),
            label: Mutex::new(None),
            keep_empty_maps: AtomicBool::new(false),
        })
    }
}

/// An open library.
///
/// Dropping it runs the library's thread-local destructors for the dropping thread, and waits for
/// nothing. A background thread unloads it when the other threads are done with it.
#[derive(Debug)]
pub struct Image {
    /// Taken by `drop`.
    parts: Option<(LibraryFile, sys::Mapping)>,
    label: Mutex<Option<String>>,
    keep_empty_maps: AtomicBool,
}

impl Image {
    fn parts(&self) -> &(LibraryFile, sys::Mapping) {
        self.parts.as_ref().expect("an image has its parts until it is dropped")
    }

    /// The address of the entry symbol, valid until the image is dropped.
    pub fn entry(&self) -> *const c_void {
        self.parts().1.entry()
    }

    /// Sets the name that warnings and [`lingering`](crate::lingering) use, in place of the file's.
    pub fn set_label(&self, module_name: &str) {
        *lock(&self.label) = Some(module_name.to_owned());
    }

    /// The path that the library came from.
    pub fn source(&self) -> &Path {
        self.parts().0.source()
    }

    /// Whether a thread that the library has started is still running.
    pub fn has_threads(&self) -> bool {
        self.parts().1.usage().counts().own_threads > 0
    }

    /// Lets empty hash maps and sets that this library made outlive it.
    ///
    /// Such a map points at a constant run of `0xFF` bytes in the library. The pages that have one
    /// stay readable for good, with no gap during the unload; where that cannot be arranged, the
    /// whole image stays mapped.
    pub fn keep_empty_maps(&self) {
        self.keep_empty_maps.store(true, Ordering::Relaxed);
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let Some((file, mapping)) = self.parts.take() else { return };
        let module = lock(&self.label).take().unwrap_or_else(|| {
            // It was passed over before it had a module. The warning is left to one that has.
            let name = file.source().file_name().unwrap_or_default().to_string_lossy();
            retire::take_warning(&name);
            name.into_owned()
        });
        let keep_empty_maps = *self.keep_empty_maps.get_mut();
        retire::retire(Retired { module, file, mapping, keep_empty_maps });
    }
}
