//! What macOS does in its own way.

mod process;
mod stack;
mod threads;

use std::io;
use std::path::Path;

pub use std::fs::rename as replace_file;

pub use process::{follow_parent, is_same_user, open_files, private_memory, tie_to_parent};
pub use stack::{read_stack, write_stack};
pub use threads::{is_from_hardware, is_main_thread, signal_thread, stack_pointer};

/// The room for a path in a socket's address.
pub const MAX_SOCKET_PATH: usize = 103;

/// The variable with the folders in which the system looks for libraries.
pub const LIBRARY_PATH: &str = "DYLD_FALLBACK_LIBRARY_PATH";

/// macOS gives each library its room when it is loaded.
pub fn make_room_for_thread_locals(_: &mut std::process::Command) {}

/// Calls `f` with a short path that leads to a folder.
pub fn with_short_folder<T>(folder: &Path, f: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    // The user's own temporary folder has a long path itself.
    let short = tempfile::tempdir_in("/tmp")?;
    let link = short.path().join("to");
    std::os::unix::fs::symlink(std::path::absolute(folder)?, &link)?;
    f(&link)
}
