//! The player's folder for a game: the persistent resources, and the slots.

mod slots;
mod vault;

#[cfg(feature = "events")]
use std::path::PathBuf;

pub use slots::{Slots, check_slot_name};
pub use vault::Vault;

/// The folder that has a folder for each game, unless the system has no place for a user's data.
#[cfg(feature = "events")]
pub fn data_dir() -> Option<PathBuf> {
    match std::env::var_os("REKINDLE_DATA_DIR").filter(|dir| !dir.is_empty()) {
        Some(dir) => std::path::absolute(dir).ok(),
        None => Some(dirs::data_dir()?.join("rekindle")),
    }
}
