//! All that depends on the operating system. A port supplies the names exported here.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod mishap;
mod signal;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use mishap::{Mishap, expect_exit};
pub use signal::Signal;
pub use system::{
    Group, LIBRARY_PATH, Listener, Signals, Stream, Terminal, abandon, ask_to_stop, become_command,
    catch_mishaps, connect, divert_stdout, duplicate_stdout, exit_now, is_main_thread,
    is_output_full, is_same_user, is_short_of_files, is_socket, join_parent, link_socket, listen,
    make_room_for_thread_locals, open_files, parent_id, private_memory, read_stack, replace_file,
    sharpen_timers, spawn_child, this_command, was_asked_to_stop,
};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

/// The name that Rust gives the first thread.
pub const MAIN_THREAD: &str = "main";
