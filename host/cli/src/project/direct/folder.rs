//! The folder that the compilers write to, in place of cargo's.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// How many `dev`s can share one target folder before the next leaves all to cargo.
const MAX_FOLDERS: u32 = 64;

/// It is in the target folder, and no other `dev` is using it.
pub struct Folder {
    pub path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn beside(plugin: &Path) -> Option<Self> {
        let all = plugin.with_file_name(".rekindle-direct");
        (0..MAX_FOLDERS).find_map(|number| {
            let path = all.join(number.to_string());
            fs::create_dir_all(&path).ok()?;
            let lock = File::create(path.with_extension("lock")).ok()?;
            lock.try_lock().ok()?;
            let folder = Self { path, _lock: lock };
            folder.clear();
            Some(folder)
        })
    }

    pub fn clear(&self) {
        for file in self.path.read_dir().into_iter().flatten().flatten() {
            let _ = fs::remove_file(file.path());
        }
    }

    /// Moves a library to its place, with any file of debug information, if it has been built here.
    pub fn publish(&self, name: &str, place: &Path) -> io::Result<()> {
        let built = self.path.join(name);
        let debug_information = (built.with_extension("pdb"), place.with_extension("pdb"));
        for (from, to) in [debug_information, (built, place.to_owned())] {
            if from.exists() {
                fs::rename(from, to)?;
            }
        }
        Ok(())
    }
}
