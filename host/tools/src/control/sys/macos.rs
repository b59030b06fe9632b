//! What macOS does with sockets in its own way.

use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use super::Stream;

/// The room for a path in a socket's address.
pub const MAX_SOCKET_PATH: usize = 103;

/// Calls `f` with a short path that leads to a folder.
pub fn with_short_folder<T>(folder: &Path, f: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    // The user's own temporary folder has a long path itself.
    let short = tempfile::tempdir_in("/tmp")?;
    let link = short.path().join("to");
    std::os::unix::fs::symlink(std::path::absolute(folder)?, &link)?;
    f(&link)
}

/// Whether the other end belongs to this process's user.
#[allow(unsafe_code)]
pub fn is_same_user(stream: &Stream) -> bool {
    let (mut user, mut group) = (0, 0);
    // SAFETY: the descriptor is open, and both are places for the answer.
    let known = unsafe { libc::getpeereid(stream.as_raw_fd(), &raw mut user, &raw mut group) } == 0;
    known && user == rustix::process::geteuid().as_raw()
}
