//! The process that runs a game, and its supervisor. The `rekindle` command and moddable exports are made of them.
//!
//! Nothing here is API: its users ask for this very version.

#![allow(missing_docs)]

pub mod environment;
mod file_lock;
mod game;
mod launch;
pub mod moddable;
pub mod output;
#[cfg(feature = "shipped")]
pub mod shipped;
mod supervisor;
pub mod sys;

pub use game::{Audience, Delivery, HostArgs, Hosting, KeyCommand, Project};
pub use launch::host;
