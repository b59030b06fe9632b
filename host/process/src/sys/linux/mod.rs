//! What Linux does in its own way.

mod process;
mod stack;
mod threads;

pub use process::{
    LIBRARY_PATH, follow_parent, make_room_for_thread_locals, open_files, private_memory,
    tie_to_parent,
};
pub use stack::{read_stack, write_stack};
pub use threads::{
    is_from_hardware, is_main_thread, main_threads_blocked_signals, signal_thread, stack_pointer,
};
