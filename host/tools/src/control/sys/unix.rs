//! Local sockets that only their owner can use.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Stream};
use std::path::Path;

use super::kernel;

pub fn listen(path: &Path) -> io::Result<Listener> {
    let listener = with_short_path(path, |path| Listener::bind(path))?;
    // Whoever connects before this is turned away by `is_same_user`.
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub fn connect(path: &Path) -> io::Result<Stream> {
    with_short_path(path, |path| Stream::connect(path))
}

/// Reaches a path that is too long for an address by another way to its folder.
fn with_short_path<T>(path: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.as_os_str().len() > kernel::MAX_SOCKET_PATH => {
            kernel::with_short_folder(folder, |folder| open(&folder.join(name)))
        }
        _ => open(path),
    }
}

pub fn is_socket(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.file_type().is_socket())
}

/// Makes `link` another way to `socket`.
pub fn link_socket(socket: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(socket, link)
}
