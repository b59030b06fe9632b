//! All that depends on the operating system. A port supplies the names exported here.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod process_end;
mod signal;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::main_threads_blocked_signals;
pub use process_end::{ProcessEnd, expect_exit};
pub use rekindle_tools::control::sys::Listener;
pub use signal::Signal;
pub use system::{
    Group, LIBRARY_PATH, Signals, Terminal, abandon, ask_to_stop, become_command,
    catch_process_ends, exit_now, is_main_thread, is_output_full, is_short_of_files, join_parent,
    make_room_for_thread_locals, open_files, parent_id, private_memory, read_stack, sharpen_timers,
    spawn_child, this_command, was_asked_to_stop,
};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

/// The name that Rust gives the first thread.
pub const MAIN_THREAD: &str = "main";

/// Whether a library's file is of the system's or the compiler's runtime.
pub fn is_runtime_library(name: &str) -> bool {
    const STEMS: [&str; 11] = [
        "libc.",
        "libm.",
        "libpthread.",
        "libdl.",
        "libgcc_s.",
        "ld-linux",
        "libsystem",
        "kernel",
        "ntdll.",
        "ucrtbase.",
        "msvcrt.",
    ];
    STEMS.iter().any(|stem| name.to_ascii_lowercase().starts_with(stem))
}

/// Only Linux tells another thread of them.
#[cfg(not(target_os = "linux"))]
pub fn main_threads_blocked_signals() -> Option<String> {
    None
}
