//! A socket that only its owner can use, on each operating system.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
use linux as kernel;
#[cfg(target_os = "macos")]
use macos as kernel;
#[cfg(windows)]
pub use windows::{Listener, Stream, connect, is_same_user, is_socket, link_socket, listen};
#[cfg(unix)]
pub use {
    kernel::is_same_user,
    unix::{Listener, Stream, connect, is_socket, link_socket, listen},
};
