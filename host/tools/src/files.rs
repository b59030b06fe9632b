//! Files that a process leaves for the next.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};

/// Writes a file whole or not at all. It need only outlast the process, and not a power cut.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_extension("draft");
    let written = fs::write(&draft, bytes).and_then(|()| put_in_place(&draft, path));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// At a rename over another file, ext4 starts writing the new one out, which takes milliseconds and
/// wears the disk. At an exchange it does not.
fn put_in_place(draft: &Path, path: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};

        if renameat_with(CWD, draft, CWD, path, RenameFlags::EXCHANGE).is_ok() {
            return fs::remove_file(draft);
        }
    }
    fs::rename(draft, path)
}
