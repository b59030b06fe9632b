//! The process that runs a game, and its supervisor. The `rekindle` command and moddable exports are made of them.
//!
//! Nothing here is API: its users ask for this very version.

#![allow(missing_docs)]

pub mod environment;
mod file_lock;
mod game;
mod launch;
pub mod output;
mod supervisor;
pub mod sys;

pub use game::{Delivery, HostArgs, KeyCommand, Project};
pub use launch::host;
