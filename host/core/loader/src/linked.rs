//! The libraries that images link. The system loads each once, whatever becomes of its file.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_128;

use crate::lock;

static LINKED: Mutex<Vec<Linked>> = Mutex::new(Vec::new());

struct Linked {
    path: PathBuf,
    /// The file's length and time when it was last looked at.
    stamp: Option<(u64, SystemTime)>,
    /// Of what the file held then.
    hash: Option<u128>,
}

impl Linked {
    /// Looks at the file, and says whether it has other bytes than before. One that is missing may
    /// only be on its way back.
    fn look(&mut self) -> bool {
        let stamp = self.path.metadata().and_then(|it| Ok((it.len(), it.modified()?))).ok();
        if std::mem::replace(&mut self.stamp, stamp) == stamp {
            return false;
        }
        let Ok(bytes) = std::fs::read(&self.path) else { return false };
        let hash = xxh3_128(&bytes);
        self.hash.replace(hash).is_some_and(|former| former != hash)
    }
}

/// Notes a library that the system has just loaded for an image.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub(crate) fn note(path: PathBuf) {
    let mut library = Linked { path, stamp: None, hash: None };
    library.look();
    lock(&LINKED).push(library);
}

/// The libraries that were loaded for images, and whose files have changed since the last call. Only
/// another process can have their new code. Outside Linux, it finds none.
pub fn take_changed_libraries() -> Vec<PathBuf> {
    let mut all = lock(&LINKED);
    let changed = all.iter_mut().filter_map(|library| library.look().then_some(&library.path));
    changed.map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect()
}
