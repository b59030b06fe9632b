//! What the module renders, linked and loaded.

mod assets;
#[cfg(target_os = "linux")]
mod device;
mod files;
mod formats;
mod playing;
mod reloads;
mod support;
