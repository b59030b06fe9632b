//! All that depends on the operating system. A port supplies the names exported here.

#[cfg(not(any(
    all(
        any(target_os = "linux", target_os = "macos"),
        any(target_arch = "x86_64", target_arch = "aarch64")
    ),
    all(windows, target_arch = "x86_64")
)))]
compile_error!("Rekindle loads plugins on Linux and macOS (x86-64, AArch64) and Windows (x86-64)");

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(not(target_os = "macos"))]
mod owners;
#[cfg(unix)]
mod unix;
mod verdicts;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
use linux as images;
#[cfg(target_os = "macos")]
use macos as images;
#[cfg(unix)]
use unix as files;
#[cfg(windows)]
use {windows as files, windows as images};

pub(crate) use files::{
    FileId, Neighbours, adapt_copy, at_exit, changed_at, check_private, create_private_dirs,
    file_id, is_busy, lock_dir, look_up_elsewhere, open_without_blocking, remove_copy, user_id,
};
pub(crate) use images::{Contents, Mapping, inspect, locator, run_retired_destructors};

/// Whether it is the rule here for an old build to leave memory.
pub(crate) const UNLOADS: bool = !cfg!(target_os = "macos");

/// A function in a backtrace.
pub struct Line {
    pub function: String,
    pub source: Option<String>,
}
