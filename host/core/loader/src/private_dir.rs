//! Folders that only this user can write to, and that no dead process leaves behind for long.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crate::sys;

const PREFIX: &str = "private-";
const LOCK_FILE: &str = "lock";

/// Where this process makes its folders, if not in [`user_dir`].
static PARENT: OnceLock<PathBuf> = OnceLock::new();

/// The user's runtime folder: `$REKINDLE_RUNTIME_DIR`, or `rekindle-<uid>` in the temporary folder.
///
/// It is created if need be, for this user alone.
///
/// # Errors
/// If it is a symbolic link, belongs to someone else or can be written to by others.
pub fn user_dir() -> io::Result<PathBuf> {
    let path = match std::env::var_os("REKINDLE_RUNTIME_DIR") {
        Some(path) if !path.is_empty() => PathBuf::from(path),
        _ => std::env::temp_dir().join(format!("rekindle-{}", sys::user_id())),
    };
    secure(&path).map_err(|error| unusable(&path, &error))
}

fn secure(path: &Path) -> io::Result<PathBuf> {
    // Collecting drops a trailing slash, through which even `lstat` follows a link.
    let path: PathBuf = std::path::absolute(path)?.components().collect();
    sys::create_private_dirs(&path)?;
    sys::check_private(&path)?;
    Ok(path)
}

fn unusable(path: &Path, error: &io::Error) -> io::Error {
    let message = format!(
        "cannot keep private files in {}: {error}; \
         set REKINDLE_RUNTIME_DIR to a folder that only you can write to",
        path.display()
    );
    io::Error::new(error.kind(), message)
}

/// A folder for one process's files, removed with all that it holds on the last drop.
///
/// A lock marks it as in use. If the process is killed, the next one to make a folder clears it.
#[derive(Debug)]
pub struct PrivateDir {
    path: PathBuf,
    lock: Mutex<Option<File>>,
}

impl PrivateDir {
    /// Makes a folder in [`user_dir`], and clears those of dead processes.
    pub fn new() -> io::Result<Arc<Self>> {
        Self::within(PARENT.get().cloned().map_or_else(user_dir, Ok)?)
    }

    /// Has [`new`](Self::new) make its folders in another process's folder from now on. No third process
    /// clears them then, so that one can look at them after this one has died.
    pub fn nest_in(parent: &Path) {
        PARENT.get_or_init(|| parent.to_owned());
    }

    /// Like [`new`](Self::new), in `parent`, which is created and checked as [`user_dir`] is.
    pub fn within(parent: impl AsRef<Path>) -> io::Result<Arc<Self>> {
        let parent = parent.as_ref();
        Self::create(parent).map(Arc::new).map_err(|error| unusable(parent, &error))
    }

    fn create(parent: &Path) -> io::Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);

        let parent = secure(parent)?;
        // Without this, another process could take the folder for stale before it is locked.
        let _turn = sys::lock_dir(&parent)?;
        clear_stale(&parent)?;
        let path = loop {
            let number = NEXT.fetch_add(1, Ordering::Relaxed);
            let path = parent.join(format!("{PREFIX}{}-{number}", std::process::id()));
            // Processes in different containers can share an id.
            if !path.try_exists()? {
                break path;
            }
        };
        Ok(Self { lock: Mutex::new(Some(make_locked(&path)?)), path })
    }

    /// Makes the folder again if it has been deleted, as cleaners of the temporary folder do.
    pub fn mend(&self) -> io::Result<()> {
        let mut lock = crate::lock(&self.lock);
        if lock.is_some() && !self.path.join(LOCK_FILE).exists() {
            let _turn = sys::lock_dir(&secure(self.path.parent().unwrap_or(&self.path))?)?;
            *lock = Some(make_locked(&self.path)?);
        }
        Ok(())
    }

    /// The folder's absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes the folder though it is still shared, as it is at exit by an image that lingers.
    ///
    /// Open images run on; nothing more can be staged here.
    pub fn remove_now(&self) {
        // What cannot be removed now is cleared as stale by the next process.
        if fs::remove_dir_all(&self.path).is_err() {
            // Some of Windows' file systems keep a file's name for as long as it is open.
            crate::lock(&self.lock).take();
            let _ = fs::remove_dir_all(&self.path);
        }
        crate::lock(&self.lock).take();
    }
}

impl Drop for PrivateDir {
    fn drop(&mut self) {
        self.remove_now();
    }
}

fn make_locked(dir: &Path) -> io::Result<File> {
    sys::create_private_dirs(dir)?;
    let lock = File::create_new(dir.join(LOCK_FILE))?;
    lock.lock().map(|()| lock)
}

fn clear_stale(parent: &Path) -> io::Result<()> {
    for entry in fs::read_dir(parent)?.flatten() {
        if !entry.file_name().to_str().is_some_and(is_private_name) {
            continue;
        }
        let stale = match File::open(entry.path().join(LOCK_FILE)) {
            Ok(lock) => lock.try_lock().is_ok(),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        if stale {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}

fn is_private_name(name: &str) -> bool {
    name.strip_prefix(PREFIX)
        .and_then(|rest| rest.split_once('-'))
        .is_some_and(|(pid, number)| pid.parse::<u32>().is_ok() && number.parse::<u64>().is_ok())
}
