//! Opens a library, and closes it where that is both possible and safe.
//!
//! macOS never unloads a library that has thread-locals, as all that use Rust's standard library
//! do. Nor may a copy be changed, in the file or in memory, since it keeps its source's signature.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::Path;

use super::images::locator;
use super::macho::Contents;
use crate::sys::unix::opened::{Advice, Opened, dlopen, explain};

const ADVICE: &Advice = &[
    (
        "Library not loaded",
        "install that library, or put it beside the plugin and link with `-Wl,-rpath,@loader_path`",
    ),
    (
        "code signature",
        "sign it with `codesign --force --sign -`; a host with the hardened runtime also needs \
         the entitlement `com.apple.security.cs.disable-library-validation`",
    ),
    // Its first letter's case depends on the version of macOS.
    ("ymbol not found", "link the plugin to the library that defines it"),
];

/// How many thread keys must be left for a library with thread-locals to be opened.
const SPARE_KEYS: usize = 8;

pub type Mapping = Opened<()>;

impl Mapping {
    /// # Safety
    /// `contents` must describe the file at `path`, which nothing else may change. The library's
    /// code must be sound, and only its own threads may use it once its usage is retired.
    pub unsafe fn open(path: &Path, contents: &Contents) -> Result<Self, String> {
        if contents.has_thread_locals && !has_spare_keys() {
            return Err("old builds have used up the process's thread keys, which macOS never \
                        takes back; restart the host"
                .to_owned());
        }
        // SAFETY: the caller vouches for the code that this runs.
        let library = unsafe { dlopen(path, ADVICE) }?;
        // SAFETY: the entry is only an address.
        let entry = unsafe { library.get::<*const c_void>(contents.entry_name.as_str()) };
        let entry = entry.map_err(|error| explain(&error, ADVICE))?.expose_provenance();
        Ok(Self::new(library, entry, ()))
    }

    /// Unloads the library and checks that it went, or else says why it stays.
    pub fn close(self, contents: &Contents, keep_empty_maps: bool) -> Result<(), String> {
        let stays =
            |cause: &str| Err(format!("{cause}; restart the host now and then to free old builds"));
        if contents.has_thread_locals {
            return stays("macOS never unloads a library that has thread-locals");
        }
        if contents.uses_threads {
            return stays("it may have threads, which cannot be followed on macOS");
        }
        // They would go with it, whatever threads they have.
        let is_systems =
            |name: &str| ["/usr/lib/", "/System/"].iter().any(|it| name.starts_with(it));
        if let Some(name) = contents.needed().iter().find(|name| !is_systems(name)) {
            return stays(&format!("it needs {name}, whose threads cannot be followed on macOS"));
        }
        if keep_empty_maps {
            return stays("empty hash maps may point into it");
        }
        let owner = || locator()(self.entry().addr());
        let before = owner();
        // SAFETY: this call took the mapping. The library has no threads, and the caller of `open`
        // promised that nothing else uses it.
        let closed = unsafe { self.dlclose() };
        if !closed || owner() == before {
            return stays("macOS keeps it, as it does one that has Objective-C or Swift in it");
        }
        Ok(())
    }
}

/// The system's loader takes a key for each library with thread-locals, and ends the process if
/// there is none.
fn has_spare_keys() -> bool {
    let take = |_| {
        let mut key = 0;
        // SAFETY: `key` is a place for the result.
        (unsafe { libc::pthread_key_create(&raw mut key, None) } == 0).then_some(key)
    };
    let keys: Vec<_> = (0..SPARE_KEYS).map_while(take).collect();
    for &key in &keys {
        // SAFETY: the key is live, and nothing else knows it.
        unsafe { libc::pthread_key_delete(key) };
    }
    keys.len() == SPARE_KEYS
}
