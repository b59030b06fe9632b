//! The protocol of `rekindle ctl`, and the local socket that it is spoken over.

mod input;
mod protocol;
mod server;
mod socket;
pub mod sys;

pub use input::{Gesture, Keys};
pub use protocol::{Command, Outcome, Reply};
pub use server::{Request, Server};
pub use socket::{Socket, find};
