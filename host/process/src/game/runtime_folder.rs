//! Puts back what the host keeps in its runtime folder, after a cleaner of `/tmp` has deleted that.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use rekindle_tools::DevHost;
use rekindle_tools::control::{Server, Socket, sys};

use super::keeping::Keeper;

const CHECK_INTERVAL: Duration = Duration::from_millis(500);

pub struct RuntimeFolder {
    /// The path of the socket for `ctl`, if there is one.
    pub control: Option<PathBuf>,
    /// Whether the user has put the socket elsewhere than in the runtime folder.
    is_chosen: bool,
    due: Instant,
    /// Whether the socket's file may be that of a process which has crashed.
    is_in_doubt: bool,
    /// The socket that has taken the place of a deleted one.
    socket: Option<Socket>,
}

impl RuntimeFolder {
    pub fn new(control: Option<PathBuf>, is_chosen: bool, follows_crash: bool) -> Self {
        Self { control, is_chosen, due: Instant::now(), is_in_doubt: follows_crash, socket: None }
    }

    pub fn mend(&mut self, host: &mut DevHost, keeper: &mut Keeper, server: &Server, now: Instant) {
        if now < self.due {
            return;
        }
        self.due = now + CHECK_INTERVAL;
        keeper.mend_folder(host);
        let is_in_doubt = std::mem::take(&mut self.is_in_doubt);
        if let Some(control) = self.control.clone()
            && (!sys::is_socket(&control) || is_in_doubt && sys::connect(&control).is_err())
            && let Err(error) = self.listen_again(control, server)
        {
            log::debug!("the control socket cannot be made again: {error:#}");
        }
    }

    fn listen_again(&mut self, control: PathBuf, server: &Server) -> Result<()> {
        self.socket = None;
        if !self.is_chosen {
            rekindle::loader::user_dir()?;
            control.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        }
        let socket = Socket::at(control)?;
        server.accept_from(socket.listener.try_clone()?)?;
        self.socket = Some(socket);
        Ok(())
    }
}
