//! Looking into and steering a running host, over a local socket.

mod client;
mod input;
mod protocol;
mod server;
mod socket;
mod text;

pub use client::{CtlArgs, ctl};
pub use input::Gesture;
pub use protocol::{Command, Outcome};
pub use server::{Request, Server};
pub use socket::Socket;
