//! `rekindle ctl`: the client's end of the control socket.

mod client;
mod text;

pub use client::{CtlArgs, ctl};
