//! Opens a library so that it can be closed, and closes it.
#![allow(unsafe_code)]

use std::io;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use libloading::os::unix::{Library, RTLD_LAZY};

use super::elf::Contents;
use super::hooks;
use super::objects::{self, Object, page_start};
use super::tombstone::Tombstone;
use super::{signals, stdout_buffer};
use crate::sys::unix::opened::{Advice, Opened, dlopen};

const ADVICE: &Advice = &[
    (
        "No such file",
        "install that library, or put it beside the plugin and link with `-Wl,-rpath,$ORIGIN`",
    ),
    (
        "static TLS block",
        "it has thread-locals of the initial-exec model, as allocators do, whose room is never given \
         back; start the host with more of it, as by GLIBC_TUNABLES=glibc.rtld.optional_static_tls=65536",
    ),
    ("undefined symbol", "link the plugin to the library that defines it"),
    (
        "failed to map segment",
        "if the runtime folder is mounted `noexec`, set REKINDLE_RUNTIME_DIR to another",
    ),
];

pub type Mapping = Opened<Object>;

impl Mapping {
    /// # Safety
    /// `contents` must describe the file at `path`, which nothing else may change. The library's
    /// code must be sound, and only its own threads may use it once its usage is retired.
    pub unsafe fn open(path: &Path, contents: &Contents) -> Result<Self, String> {
        signals::prepare();
        let loaded = contents.foreign_library().map(|_| objects::paths());
        // SAFETY: the caller vouches for the code that this runs.
        let open = || unsafe { dlopen(path, ADVICE) };
        let library = match &contents.constructors {
            Some(constructors) => constructors.hidden(path, open).map_err(|error| {
                format!("its private copy cannot be used: {error}; build or touch the file again")
            })?,
            None => open(),
        }?;
        let object = objects::find(path)
            .ok_or("the system's loader did not list it; check the path of the runtime folder")?;
        let bias = object.bias;
        // SAFETY: the library is mapped at `bias`, and none of its code is running.
        unsafe { redirect_imports(contents, bias) }.map_err(|error| {
            format!("its imports cannot be redirected: {error}; let the host call `mprotect`")
        })?;
        pin_dependencies(contents);
        if let Some(loaded) = loaded {
            let brought_in =
                objects::paths().into_iter().filter(|it| it != path && !loaded.contains(it));
            brought_in.for_each(crate::linked::note);
        }

        let mapping = Self::new(library, bias + contents.entry, object);
        hooks::IMAGES.add(mapping.more.range.clone(), Arc::clone(mapping.usage()));
        if let Some(constructors) = &contents.constructors {
            // SAFETY: they were hidden from `dlopen`, and the caller vouches for them.
            unsafe { constructors.run(bias) };
        }
        Ok(mapping)
    }

    /// Unloads the library and checks that it went, or else says why it stays.
    pub fn close(self, contents: &Contents, keep_empty_maps: bool) -> Result<(), String> {
        assert!(self.usage().is_retired() && self.usage().try_close(), "the image is still in use");
        if let Some(cause) = &contents.unsafe_to_close {
            return Err(cause.clone());
        }
        if !signals::wait_for_handlers() {
            return Err("a signal handler has not returned; do not leave one by `longjmp`".into());
        }
        let result = if contents.no_delete {
            Err("it is marked NODELETE; link it without `-z nodelete`".to_owned())
        } else {
            self.unmap(contents, keep_empty_maps)
        };
        hooks::forget(self.usage());
        result
    }

    fn unmap(&self, contents: &Contents, keep_empty_maps: bool) -> Result<(), String> {
        let Object { path, bias, range } = &self.more;
        // SAFETY: the library is mapped, and no thread holds it.
        unsafe { stdout_buffer::release(path, *bias) };
        let constants = contents.read_only.iter().map(|it| bias + it.start..bias + it.end);
        let tombstone = if keep_empty_maps {
            // SAFETY: the handle is open, and these are its addresses.
            unsafe { Tombstone::prepare(self.handle(), range.clone(), constants) }.map_err(
                |error| {
                    format!(
                        "empty hash maps may point into it, and {error}; \
                         restart the host now and then to free old builds"
                    )
                },
            )?
        } else {
            None
        };
        // SAFETY: `close` took the mapping, no thread holds the image, and the caller of `open`
        // promised that nothing else uses it.
        let closed = unsafe { self.dlclose() };
        if !closed || objects::find(path).is_some() {
            return Err("the system's loader keeps it, as it does if the library has unique C++ \
                        symbols or was opened a second time; compile C++ with `-fno-gnu-unique`, \
                        and close other handles to it"
                .to_owned());
        }
        if let Some(tombstone) = tombstone {
            // SAFETY: the library was just unloaded.
            unsafe { tombstone.raise() };
        }
        Ok(())
    }
}

/// # Safety
/// The library that `contents` describes must be mapped at `bias`, with none of its code running.
unsafe fn redirect_imports(contents: &Contents, bias: usize) -> io::Result<()> {
    // glibc rounds both ends down.
    let relro = page_start(bias + contents.relro.start)..page_start(bias + contents.relro.end);
    let protect = |access| {
        let start = ptr::with_exposed_provenance_mut(relro.start);
        // SAFETY: these pages belong to the library, and stay readable.
        match unsafe { libc::mprotect(start, relro.len(), access) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    };
    protect(libc::PROT_READ | libc::PROT_WRITE)?;
    for &(address, hook) in &contents.imports {
        // SAFETY: staging checked that this is an aligned word in a writable segment, and the hook
        // has the signature of the import.
        unsafe { ptr::with_exposed_provenance_mut::<usize>(bias + address).write(hook) };
    }
    protect(libc::PROT_READ)
}

/// Keeps the libraries that this one needs for good: their threads and keys are not followed.
fn pin_dependencies(contents: &Contents) {
    for name in contents.needed() {
        let flags = RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
        // SAFETY: with `RTLD_NOLOAD` nothing is loaded, so no code runs.
        drop(unsafe { Library::open(Some(name.as_str()), flags) });
    }
}
