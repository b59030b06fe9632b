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
pub use rekindle_tools::control::sys::Listener;
pub use signal::Signal;
pub use system::{
    Group, LIBRARY_PATH, Signals, Terminal, abandon, ask_to_stop, become_command, catch_mishaps,
    exit_now, is_main_thread, is_output_full, is_short_of_files, join_parent,
    make_room_for_thread_locals, open_files, parent_id, private_memory, read_stack, sharpen_timers,
    spawn_child, this_command, was_asked_to_stop,
};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

/// The name that Rust gives the first thread.
pub const MAIN_THREAD: &str = "main";
