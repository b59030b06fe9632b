//! Linux with glibc.

mod constructors;
mod destructors;
pub(super) mod elf;
mod elf_bounds;
mod hooks;
mod mapping;
mod objects;
mod signal_stack;
mod signals;
mod stdout_buffer;
mod tombstone;

pub use destructors::run_retired_destructors;
pub use elf::{Contents, inspect};
pub use mapping::Mapping;
pub use objects::locator;
pub(super) use signals::withdraw as withdraw_signal_handlers;
