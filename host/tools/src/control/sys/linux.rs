//! What Linux does with sockets in its own way.

use std::os::fd::AsRawFd;
use std::path::Path;
use std::{fs, io};

use super::Stream;

/// The room for a path in a socket's address.
pub const MAX_SOCKET_PATH: usize = 107;

/// Calls `f` with a short path that leads to a folder.
pub fn with_short_folder<T>(folder: &Path, f: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let folder = fs::File::open(folder)?;
    f(Path::new(&format!("/proc/self/fd/{}", folder.as_raw_fd())))
}

/// Whether the other end belongs to this process's user.
pub fn is_same_user(stream: &Stream) -> bool {
    let peer = rustix::net::sockopt::socket_peercred(stream);
    peer.is_ok_and(|peer| peer.uid == rustix::process::geteuid())
}
