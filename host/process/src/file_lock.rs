//! Keeps two hosts from writing one file.
//!
//! A snapshot replaces its file, so the lock is on another: `.NAME.lock`, beside it.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use same_file::Handle;

/// It is released, and its file removed, on drop.
pub struct FileLock {
    path: PathBuf,
    _file: Handle,
}

impl FileLock {
    /// Fails if another host has the lock. Where none can be made, as in a folder that does not
    /// exist, there is none, and writing the file will tell what is wrong.
    pub fn take(guarded: &Path) -> Result<Option<Self>> {
        let real = guarded.canonicalize().or_else(|_| std::path::absolute(guarded))?;
        let name = OsString::from_iter([
            ".".as_ref(),
            real.file_name().unwrap_or_default(),
            ".lock".as_ref(),
        ]);
        let path = real.with_file_name(name);
        loop {
            let Ok(file) = File::options().append(true).create(true).read(true).open(&path) else {
                return Ok(None);
            };
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    bail!(
                        "another host is using {}; end that one, or give another name",
                        guarded.display()
                    )
                }
                Err(TryLockError::Error(_)) => return Ok(None),
            }
            // Its last holder may have removed the file between the two steps above.
            let file = Handle::from_file(file)?;
            if Handle::from_path(&path).is_ok_and(|there| there == file) {
                return Ok(Some(Self { path, _file: file }));
            }
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
