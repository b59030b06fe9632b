//! The log in the player's folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

/// A log that outgrows this becomes the previous one.
const MAX_BYTES: usize = 4 << 20;

/// A game that cannot write it runs all the same.
pub struct LogFile {
    path: PathBuf,
    file: Option<File>,
    bytes: usize,
}

impl LogFile {
    /// Begins a log, and keeps the one that was there as the previous one.
    pub fn begin(path: &Path) -> Self {
        let _ = path.parent().map(fs::create_dir_all);
        let _ = fs::rename(path, path.with_extension("previous.log"));
        Self { path: path.into(), file: File::create(path).ok(), bytes: 0 }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        if self.bytes > MAX_BYTES {
            self.file = None;
            *self = Self::begin(&self.path);
        }
        self.bytes += bytes.len();
        let _ = self.file.as_mut().map(|file| file.write_all(bytes));
    }
}
