//! Where a host's socket is, and how `ctl` finds it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rekindle::loader::user_dir;

use super::sys::{self, Listener};

/// The socket, or a link to it, in a host's private folder.
const NAME: &str = "control";

/// A listening socket, whose file is removed on drop.
pub struct Socket {
    pub listener: Listener,
    pub path: PathBuf,
}

impl Socket {
    /// Where the host with this private folder and this `--control` listens.
    pub fn path(private: &Path, chosen: Option<&Path>) -> Result<PathBuf> {
        Ok(chosen.map_or_else(|| Ok(private.join(NAME)), std::path::absolute)?)
    }

    pub fn at(path: PathBuf) -> Result<Self> {
        let listener = take_over(&path).with_context(|| {
            format!("cannot listen at {}; give --control another path", path.display())
        })?;
        Ok(Self { listener, path })
    }

    pub fn listen(private: &Path, chosen: Option<&Path>) -> Result<Self> {
        let socket = Self::at(Self::path(private, chosen)?)?;
        if chosen.is_some() {
            sys::link_socket(&socket.path, &private.join(NAME))?;
        }
        Ok(socket)
    }
}

/// Listens at `path`, in place of a dead host's socket and of nothing else.
fn take_over(path: &Path) -> Result<Listener> {
    match sys::listen(path) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {}
        listener => return Ok(listener?),
    }
    if !sys::is_socket(path) {
        bail!("a file that is no socket is in the way");
    }
    match sys::connect(path) {
        Ok(_) => bail!("another program is listening there"),
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
        Err(error) => bail!(error),
    }
    Ok(sys::listen(path)?)
}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The socket of the user's only running host.
pub fn find() -> Result<PathBuf> {
    let mut live: Vec<_> = (fs::read_dir(user_dir()?)?.flatten())
        .filter_map(|folder| dunce::canonicalize(folder.path().join(NAME)).ok())
        .filter(|path| sys::connect(path).is_ok())
        .collect();
    live.sort();
    live.dedup();
    match live.len() {
        0 => bail!("no host is running; start one with `rekindle run`"),
        1 => Ok(live.remove(0)),
        count => {
            let choices: String =
                live.iter().map(|path| format!("\n  --control {}", path.display())).collect();
            bail!("{count} hosts are running; choose one:{choices}")
        }
    }
}
