//! A library that `dlopen` has opened.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use crate::usage::Usage;

/// A part of the system's reason for refusing a library, and the way out.
pub type Advice = [(&'static str, &'static str)];

/// It stays open for good unless it is closed. `T` is what else a port keeps of it.
#[derive(Debug)]
pub struct Opened<T> {
    handle: usize,
    entry: usize,
    usage: Arc<Usage>,
    #[cfg_attr(target_os = "macos", expect(dead_code))]
    pub(in crate::sys) more: T,
}

impl<T> Opened<T> {
    pub(in crate::sys) fn new(library: Library, entry: usize, more: T) -> Self {
        Self { handle: library.into_raw().expose_provenance(), entry, usage: Arc::default(), more }
    }

    pub fn entry(&self) -> *const c_void {
        ptr::with_exposed_provenance(self.entry)
    }

    pub fn usage(&self) -> &Arc<Usage> {
        &self.usage
    }

    /// Says that the host is done with the library.
    pub fn retire(&self) {
        self.usage.retire();
        #[cfg(target_os = "linux")]
        crate::sys::linux::withdraw_signal_handlers(&self.usage);
    }

    /// What `dlopen` returned.
    pub(in crate::sys) fn handle(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.handle)
    }

    /// Says whether the system took the handle back. The library may stay all the same.
    ///
    /// # Safety
    /// Nothing may use the library or the handle again.
    pub(in crate::sys) unsafe fn dlclose(&self) -> bool {
        // SAFETY: the handle came from `into_raw`, and the caller promises the rest.
        unsafe { Library::from_raw(self.handle()) }.close().is_ok()
    }
}

/// Binds all of a library's imports, and shows its exports to no other.
///
/// # Safety
/// The code that this runs must be sound.
pub unsafe fn dlopen(path: &Path, advice: &Advice) -> Result<Library, String> {
    // SAFETY: the caller answers for the constructors that this runs.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map_err(|it| explain(&it, advice))
}

pub fn explain(error: &libloading::Error, advice: &Advice) -> String {
    let reason = std::error::Error::source(error).map_or(error.to_string(), ToString::to_string);
    let way_out = match advice.iter().find(|(part, _)| reason.contains(part)) {
        Some((_, way_out)) => way_out,
        None => "build the plugin and the libraries that it needs on this system",
    };
    format!("the system's loader refused it: {reason}; {way_out}")
}

/// Has `exit` call `handler` before it runs the destructors of the open libraries.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is part of this image, which runs it at the latest when it is unloaded.
    unsafe { libc::atexit(handler) };
}
