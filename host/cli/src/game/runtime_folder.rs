//! Puts back what the host keeps in its runtime folder, after a cleaner of `/tmp` has deleted that.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Changed, Game};
use crate::control::Socket;
use crate::sys;

const CHECK_INTERVAL: Duration = Duration::from_millis(500);

pub struct RuntimeFolder {
    due: Instant,
    /// Whether the socket's file may be that of a process which has crashed.
    is_in_doubt: bool,
    /// The socket that has taken the place of a deleted one.
    socket: Option<Socket>,
}

impl RuntimeFolder {
    pub fn new(follows_crash: bool) -> Self {
        Self { due: Instant::now(), is_in_doubt: follows_crash, socket: None }
    }
}

impl Game {
    pub(super) fn mend_runtime_folder(&mut self, now: Instant) {
        if now < self.runtime_folder.due {
            return;
        }
        self.runtime_folder.due = now + CHECK_INTERVAL;
        if self.recovery.as_mut().is_some_and(|recovery| recovery.mend_folder()) {
            self.remember(Changed::Everything);
        }
        let is_in_doubt = std::mem::take(&mut self.runtime_folder.is_in_doubt);
        if (!sys::is_socket(&self.control) || is_in_doubt && sys::connect(&self.control).is_err())
            && let Err(error) = self.listen_again()
        {
            log::debug!("the control socket cannot be made again: {error:#}");
        }
    }

    fn listen_again(&mut self) -> Result<()> {
        self.runtime_folder.socket = None;
        if self.args.control.is_none() {
            rekindle::loader::user_dir()?;
            self.control.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        }
        let socket = Socket::at(self.control.clone())?;
        self.server.accept_from(socket.listener.try_clone()?)?;
        self.runtime_folder.socket = Some(socket);
        Ok(())
    }
}
