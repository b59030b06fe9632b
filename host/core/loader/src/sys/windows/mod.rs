//! Windows 10 and later.

mod access;
mod files;
mod hooks;
mod mapping;
mod modules;
mod neighbours;
mod pdb;
mod pe;
mod pe_bounds;
mod slots;
mod threads;

use std::ffi::OsStr;
use std::os::windows::ffi::OsStrExt;

pub use access::{check_private, create_private_dirs, user_id};
pub use files::{
    FileId, changed_at, file_id, is_busy, lock_dir, open_without_blocking, remove_copy,
};
pub use mapping::Mapping;
pub use modules::locator;
pub use neighbours::Neighbours;
pub use pdb::{adapt_copy, look_up_elsewhere};
pub use pe::{Contents, inspect};
pub use threads::run_retired_destructors;

/// The text as Windows takes it.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The result of a call that returns zero when it fails.
fn check(result: windows_sys::core::BOOL) -> std::io::Result<()> {
    if result == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}

/// Windows ends all other threads before it detaches any library, so there is nothing to stop.
pub fn at_exit(_: extern "C" fn()) {}
