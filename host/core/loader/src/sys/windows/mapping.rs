//! Opens a library so that it can be closed, and closes it.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, ptr, slice};

use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
use object::LittleEndian as LE;
use object::pe::ImageTlsDirectory64;
use windows_sys::Win32::System::Diagnostics::Debug::WriteProcessMemory;
use windows_sys::Win32::System::Memory::{PAGE_EXECUTE_READWRITE, VirtualProtect};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::pe::Contents;
use super::threads::{self, Locals, ThreadCallback};
use super::{check, hooks, modules};
use crate::usage::Usage;

/// `mov ecx, 7` and `int 0x29`, which is how Rust and Microsoft's C library abort.
const FAST_FAIL: [u8; 7] = [0xb9, 7, 0, 0, 0, 0xcd, 0x29];
/// `ud2`, which is as long as `int 0x29`.
const ILLEGAL: [u8; 2] = [0x0f, 0x0b];

/// An open library. It stays open for good unless [`close`](Self::close) is called.
#[derive(Debug)]
pub struct Mapping {
    path: PathBuf,
    entry: usize,
    image: Arc<Locals>,
}

impl Mapping {
    /// # Safety
    /// `contents` must describe the file at `path`, which nothing else may change. The library's
    /// code must be sound, and only its own threads may use it once its usage is retired.
    pub unsafe fn open(path: &Path, contents: &Contents) -> Result<Self, String> {
        // SAFETY: the caller vouches for the code that this runs.
        let library = unsafe { Library::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH) };
        let base = library.map_err(|error| explain(&error, path, contents))?.into_raw() as usize;
        // Their threads and slots are not followed.
        contents.needed().iter().for_each(|name| modules::pin(name));
        // SAFETY: the library is mapped at `base`.
        let callbacks = unsafe { thread_callbacks(contents, base) };
        let image = Arc::new(Locals { usage: Arc::default(), base, callbacks });
        hooks::IMAGES.add(base..base + contents.size, Arc::clone(&image));
        // SAFETY: likewise.
        unsafe { redirect(contents, base) }.map_err(|error| {
            format!("its imports cannot be redirected: {error}; let the host call `VirtualProtect`")
        })?;
        Ok(Self { path: path.to_owned(), entry: base + contents.entry, image })
    }

    pub fn entry(&self) -> *const c_void {
        ptr::with_exposed_provenance(self.entry)
    }

    pub fn usage(&self) -> &Arc<Usage> {
        &self.image.usage
    }

    /// Says that the host is done with the library.
    pub fn retire(&self) {
        threads::charge_all(&self.image);
        self.usage().retire();
    }

    /// Unloads the library and checks that it went, or else says why it stays.
    pub fn close(self, contents: &Contents, keep_empty_maps: bool) -> Result<(), String> {
        assert!(self.usage().is_retired() && self.usage().try_close(), "the image is still in use");
        let base = self.image.base;
        if let Some(cause) = contents.unsafe_to_close {
            return Err(cause.to_owned());
        }
        // Its constructors ran before its imports could be redirected.
        if threads::any_began_in(&(base..base + contents.size)) {
            return Err("a thread that its constructors started is running; \
                        start threads in `resume`, and end them in `suspend`"
                .to_owned());
        }
        if super::slots::has_bare_destructor(self.usage()) {
            return Err("it has a fiber-local slot with a destructor, beyond the 32 that can be \
                        followed; give such slots back with `FlsFree` in `suspend`"
                .to_owned());
        }
        if keep_empty_maps {
            // SAFETY: the library is still mapped, and these are its words.
            if unsafe { patch_imports(&contents.dummies, base) }.is_ok() {
                hooks::forget(&self.image);
            }
            return Err("empty hash maps may point into it, and Windows cannot unload only part \
                        of it; share a `BTreeMap` instead, or restart the host now and then"
                .to_owned());
        }
        // SAFETY: the handle came from `into_raw` and is closed once. No thread holds the image,
        // and the caller of `open` promised that nothing else uses it.
        let closed = unsafe { Library::from_raw(base as _) }.close();
        if closed.is_err() || modules::is_loaded(&self.path) {
            return Err(
                "the system's loader keeps it, as it does if the library has pinned itself \
                        or was opened a second time; close other handles to it"
                    .to_owned(),
            );
        }
        hooks::forget(&self.image);
        Ok(())
    }
}

/// # Safety
/// The library that `contents` describes must be mapped at `base`.
unsafe fn thread_callbacks(contents: &Contents, base: usize) -> Vec<ThreadCallback> {
    let Some(directory) = contents.thread_directory else { return Vec::new() };
    // SAFETY: staging checked that the directory lies in the image. The list ends in a null, as the
    // system's loader has found when it went through it.
    unsafe {
        let directory = &*ptr::with_exposed_provenance::<ImageTlsDirectory64>(base + directory);
        let list = directory.address_of_call_backs.get(LE) as usize;
        let list = ptr::with_exposed_provenance::<Option<ThreadCallback>>(list);
        (0..)
            .take_while(|_| !list.is_null())
            .map_while(|at| list.add(at).read_unaligned())
            .collect()
    }
}

/// Points the library's imports at their hooks, and has its aborts raise an exception: a fast fail
/// passes by every handler in the process, so that nothing could say who aborted.
///
/// # Safety
/// The library that `contents` describes must be mapped at `base`.
unsafe fn redirect(contents: &Contents, base: usize) -> io::Result<()> {
    // SAFETY: the library is mapped at `base`.
    unsafe { patch_imports(&contents.hooks, base) }?;
    for code in &contents.code {
        let start = base + code.start;
        // SAFETY: staging checked that the section lies in the image, and nothing is changing it.
        let bytes =
            unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(start), code.len()) };
        for offset in memchr::memmem::find_iter(bytes, &FAST_FAIL).collect::<Vec<_>>() {
            // SAFETY: one instruction that never returns takes the place of another.
            unsafe { patch(start + offset + FAST_FAIL.len() - ILLEGAL.len(), &ILLEGAL) }?;
        }
    }
    Ok(())
}

/// # Safety
/// The list must be from the contents of the library that is mapped at `base`.
unsafe fn patch_imports(list: &[(usize, usize)], base: usize) -> io::Result<()> {
    // SAFETY: staging checked that the word lies in the image, and the function has the signature
    // of the import.
    list.iter()
        .try_for_each(|(word, function)| unsafe { patch(base + word, &function.to_ne_bytes()) })
}

/// # Safety
/// The address must be mapped, and have a use for these bytes.
unsafe fn patch(address: usize, bytes: &[u8]) -> io::Result<()> {
    let (place, mut access) = (ptr::with_exposed_provenance_mut::<c_void>(address), 0);
    // SAFETY: the address is mapped. The page loses no access meanwhile, and this way of writing
    // also clears the processor's cache of instructions.
    unsafe {
        check(VirtualProtect(place, bytes.len(), PAGE_EXECUTE_READWRITE, &raw mut access))?;
        let (process, source) = (GetCurrentProcess(), bytes.as_ptr().cast());
        check(WriteProcessMemory(process, place, source, bytes.len(), ptr::null_mut()))?;
        check(VirtualProtect(place, bytes.len(), access, &raw mut access))
    }
}

fn explain(error: &libloading::Error, path: &Path, contents: &Contents) -> String {
    let is_absent = |name: &&String| {
        !modules::is_loaded(name)
            && !path.with_file_name(name).exists()
            && !modules::is_installed(name)
    };
    if let Some(name) = contents.needed().iter().find(is_absent) {
        return format!(
            "it needs {name}, which was not found; put that library beside the plugin or in `PATH`"
        );
    }
    let reason = std::error::Error::source(error).map_or(error.to_string(), ToString::to_string);
    format!(
        "the system's loader refused it: {reason}; see that its constructors do not crash, and \
         that the libraries that it needs are the ones that it was linked to"
    )
}
