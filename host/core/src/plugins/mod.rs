//! From files and linked crates to transactions.

#[cfg(any(feature = "plugins", feature = "standalone"))]
mod admission;
#[cfg(feature = "plugins")]
mod carry_over;
#[cfg(feature = "plugins")]
mod files;
#[cfg(feature = "plugins")]
mod libraries;
#[cfg(feature = "plugins")]
mod linkage;
#[cfg(feature = "standalone")]
mod linked;
#[cfg(feature = "plugins")]
mod optimised;
#[cfg(feature = "plugins")]
mod stager;

#[cfg(feature = "standalone")]
pub use linked::LinkedCrates;
#[cfg(feature = "plugins")]
pub use {
    carry_over::{PluginBuild, Spent},
    libraries::Plugins,
    optimised::Swap,
};
