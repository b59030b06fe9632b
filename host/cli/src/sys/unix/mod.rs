//! What Linux and macOS have in common. `kernel` has the rest.

mod crash;
mod group;
mod process;
mod signals;
mod socket;
mod terminal;

pub use crash::{abandon, catch_mishaps};
pub use group::Group;
pub use kernel::{
    LIBRARY_PATH, is_main_thread, is_same_user, make_room_for_thread_locals, open_files,
    private_memory, read_stack, replace_file,
};
pub use process::{
    become_command, divert_stdout, duplicate_stdout, exit_now, is_output_full, is_short_of_files,
    join_parent, parent_id, sharpen_timers, spawn_child, this_command,
};
pub use signals::{Signals, ask_to_stop, was_asked_to_stop};
pub use socket::{Listener, Stream, connect, is_socket, link_socket, listen};
pub use terminal::Terminal;

#[cfg(target_os = "linux")]
use super::linux as kernel;
#[cfg(target_os = "macos")]
use super::macos as kernel;
