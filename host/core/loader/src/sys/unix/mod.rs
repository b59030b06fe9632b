//! What Linux and macOS have in common.

mod files;
mod neighbours;
pub(super) mod opened;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;

pub use files::{
    FileId, changed_at, check_private, create_private_dirs, file_id, is_busy, lock_dir,
    open_without_blocking, remove_copy, user_id,
};
pub use neighbours::Neighbours;
pub use opened::at_exit;

use super::Contents;
#[cfg(target_os = "linux")]
use super::linux::elf::inspect_neighbour;
#[cfg(target_os = "macos")]
use super::macos::macho::inspect_neighbour;
use crate::sys::Line;

/// The libraries that a library needs, and where it says to look for them.
#[derive(Debug, Clone)]
pub struct Links {
    pub needed: Vec<String>,
    pub search: Vec<OsString>,
}

/// A private copy serves as it is.
pub fn adapt_copy(_: &File, _: &Contents) -> io::Result<bool> {
    Ok(false)
}

/// All debug information here is DWARF.
pub fn look_up_elsewhere(_: &Path, _: u64) -> Option<Vec<Line>> {
    None
}
