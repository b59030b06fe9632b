//! What the system's loader has mapped.
#![allow(unsafe_code)]

use std::collections::HashSet;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The program, or one of its libraries.
#[derive(Debug)]
pub struct Object {
    pub path: PathBuf,
    /// What to add to an address in the file to get the one in memory.
    pub bias: usize,
    /// From the start of the first segment to the end of the last.
    pub range: Range<usize>,
}

/// Gives the file that is mapped at an address, and what to add to the addresses that it states.
pub fn locator() -> impl Fn(usize) -> Option<(PathBuf, usize)> {
    let mut objects = Vec::new();
    for_each(&mut |object| objects.push(object));
    move |address| {
        let object = objects.iter().find(|object| object.range.contains(&address))?;
        Some((object.path.clone(), object.bias))
    }
}

pub(super) fn find(path: &Path) -> Option<Object> {
    let mut found = None;
    for_each(&mut |object| {
        if object.path.as_os_str() == path.as_os_str() {
            found = Some(object);
        }
    });
    found
}

pub(super) fn paths() -> HashSet<PathBuf> {
    let mut paths = HashSet::new();
    for_each(&mut |object| _ = paths.insert(object.path));
    paths
}

pub(super) fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub(super) fn page_start(address: usize) -> usize {
    address & !(page_size() - 1)
}

fn for_each(mut visit: &mut dyn FnMut(Object)) {
    unsafe extern "C" fn each(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid description, with a name and `dlpi_phnum` headers, and
        // the pointer that `for_each` gave it.
        let (name, bias, headers, visit) = unsafe {
            let info = &*info;
            (
                CStr::from_ptr(info.dlpi_name).to_bytes(),
                info.dlpi_addr as usize,
                std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                &mut *visit.cast::<&mut dyn FnMut(Object)>(),
            )
        };
        let segments = || headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
        let start = segments().map(|it| it.p_vaddr).min().unwrap_or(0) as usize;
        let end = segments().map(|it| it.p_vaddr + it.p_memsz).max().unwrap_or(0) as usize;
        // This link leads to the running program even after a rebuild has replaced its file.
        let name = if name.is_empty() { b"/proc/self/exe" } else { name };
        let range = bias.wrapping_add(start)..bias.wrapping_add(end);
        visit(Object { path: OsStr::from_bytes(name).into(), bias, range });
        0
    }

    // SAFETY: `each` reads the pointer as the type it has here, and only during the call.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visit).cast()) };
}
