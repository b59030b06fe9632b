//! What macOS does in its own way.

mod process;
mod stack;
mod threads;

pub use process::{follow_parent, open_files, private_memory, tie_to_parent};
pub use stack::{read_stack, write_stack};
pub use threads::{is_from_hardware, is_main_thread, signal_thread, stack_pointer};

/// The variable with the folders in which the system looks for libraries.
pub const LIBRARY_PATH: &str = "DYLD_FALLBACK_LIBRARY_PATH";

/// macOS gives each library its room when it is loaded.
pub fn make_room_for_thread_locals(_: &mut std::process::Command) {}
