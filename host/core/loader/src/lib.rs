//! Libraries as files and as mapped images.
//!
//! A library passes through four steps, none of which knows what is in it:
//!
//! 1. A [`Watcher`] reports that its file may have changed.
//! 2. [`LibraryFile::stage`] copies it into a [`PrivateDir`] and validates the copy, running none
//!    of its code.
//! 3. [`LibraryFile::open`] maps it as an [`Image`].
//! 4. Dropping the image retires it. It leaves the address space once its own threads have ended
//!    and every other thread that used it has called [`run_retired_destructors`].
//!
//! ```no_run
//! use rekindle_loader::{LibraryFile, PrivateDir};
//!
//! let dir = PrivateDir::new()?;
//! let file = LibraryFile::stage(&dir, "plugins/libspinner.so".as_ref(), "rekindle_plugin_")?;
//! // SAFETY: the library is trusted, and nothing that points into it outlives the image.
//! let image = unsafe { file.open() }?;
//! println!("the entry is at {:p}", image.entry());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cleanup;
mod error;
mod file;
mod image;
mod linked;
mod private_dir;
mod retire;
mod sys;
mod trace;
// Only Linux's port needs all of it.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod usage;
mod watch;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cleanup::{Cleanup, cleanups};
pub use error::{FileError, OpenError};
pub use file::{LibraryFile, is_copy_of, needed_by};
pub use image::Image;
pub use linked::take_changed_libraries;
pub use private_dir::{PrivateDir, user_dir};
pub use retire::{
    Lingering, Pile, RetireGuard, lingering, on_retire, pile, run_retired_destructors,
    take_warning, used_up, wait_for_unloads, warned_of,
};
pub use trace::Backtrace;
pub use watch::{
    Change, Watcher, is_editor_draft, is_editor_litter, is_library, is_plugin_of, mod_folder, scan,
    scan_plugins,
};

/// Locks without regard to poison: no critical section in this crate leaves its data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
