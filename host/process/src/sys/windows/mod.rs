//! Windows 10 and later.

mod crash;
mod group;
mod process;
mod signals;
mod stack;
mod terminal;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{HandleOrNull, OwnedHandle};

pub use crash::{abandon, catch_process_ends, is_main_thread};
pub use group::Group;
pub use process::{
    LIBRARY_PATH, become_command, exit_now, is_output_full, is_short_of_files, join_parent,
    make_room_for_thread_locals, open_files, parent_id, private_memory, sharpen_timers,
    spawn_child, this_command,
};
pub use signals::{Signals, ask_to_stop, was_asked_to_stop};
pub use stack::read_stack;
pub use terminal::Terminal;
use windows_sys::Win32::Foundation::HANDLE;

/// The text as Windows takes it.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The result of a call that returns zero when it fails.
fn check(result: windows_sys::core::BOOL) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The result of a call that returns a null handle when it fails.
///
/// # Safety
/// The handle must have no other owner.
#[allow(unsafe_code)]
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: the handle has no other owner.
    unsafe { HandleOrNull::from_raw_handle(handle) }
        .try_into()
        .map_err(|_| io::Error::last_os_error())
}
