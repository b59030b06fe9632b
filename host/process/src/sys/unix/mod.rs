//! What Linux and macOS have in common. `kernel` has the rest.

mod crash;
mod group;
mod process;
mod signals;
mod terminal;

pub use crash::{abandon, catch_process_ends};
pub use group::Group;
pub use kernel::{
    LIBRARY_PATH, is_main_thread, make_room_for_thread_locals, open_files, private_memory,
    read_stack,
};
pub use process::{
    become_command, exit_now, is_output_full, is_short_of_files, join_parent, parent_id,
    sharpen_timers, spawn_child, this_command,
};
pub use signals::{Signals, ask_to_stop, was_asked_to_stop};
pub use terminal::Terminal;

#[cfg(target_os = "linux")]
use super::linux as kernel;
#[cfg(target_os = "macos")]
use super::macos as kernel;
