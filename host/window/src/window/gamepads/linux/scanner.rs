//! Finds the event devices that have been added to a folder.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Opens a device, and gives it if it is of the wanted kind.
type Open<T> = fn(&Path) -> io::Result<Option<T>>;

pub struct Scanner<T> {
    folder: PathBuf,
    open: Open<T>,
    tried: BTreeMap<PathBuf, Attempt>,
}

#[derive(PartialEq)]
struct Attempt {
    /// A device that is unplugged and plugged in again may get the same name, but another inode.
    inode: u64,
    /// If it could not be opened, when the file was last changed. The player is given access to a new device a moment
    /// after its file appears, and that is such a change.
    failed_as_of: Option<(i64, i64)>,
}

impl<T> Scanner<T> {
    pub fn new(folder: &Path, open: Open<T>) -> Self {
        Self { folder: folder.to_owned(), open, tried: BTreeMap::new() }
    }

    /// The wanted devices that are new since the last call.
    pub fn scan(&mut self) -> Vec<T> {
        // A machine without any device may lack the folder.
        let Ok(entries) = self.folder.read_dir() else { return Vec::new() };
        let is_device =
            |entry: &std::fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"event");
        let mut paths = Vec::from_iter(entries.flatten().filter(is_device).map(|it| it.path()));
        // In the order of their numbers, so that gamepads keep theirs from run to run.
        paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));

        let (mut former, mut found) = (std::mem::take(&mut self.tried), Vec::new());
        for path in paths {
            let Ok(file) = path.metadata() else { continue };
            let (inode, changed) = (file.ino(), (file.ctime(), file.ctime_nsec()));
            let still_holds = |it: &Attempt| {
                it.inode == inode && it.failed_as_of.is_none_or(|then| then == changed)
            };
            let attempt = former.remove(&path).filter(still_holds).unwrap_or_else(|| {
                let outcome = (self.open)(&path);
                let failed_as_of = outcome.is_err().then_some(changed);
                found.extend(outcome.unwrap_or_default());
                Attempt { inode, failed_as_of }
            });
            self.tried.insert(path, attempt);
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// A file says what it is: a pad, something else, or one that is not to be opened.
    fn open(path: &Path) -> io::Result<Option<String>> {
        match fs::read_to_string(path)? {
            text if text == "forbidden" => Err(io::ErrorKind::PermissionDenied.into()),
            text => Ok(Some(text).filter(|text| text.starts_with("pad"))),
        }
    }

    #[test]
    fn each_device_is_found_once_as_soon_as_it_can_be_opened() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("input");
        let mut scanner = Scanner::new(&folder, open);
        assert_eq!(scanner.scan(), [""; 0]);

        fs::create_dir(&folder).unwrap();
        let write = |name: &str, text: &str| fs::write(folder.join(name), text).unwrap();
        write("event10", "pad b");
        write("event9", "pad a");
        write("event1", "keyboard");
        write("event2", "forbidden");
        write("js0", "pad a again");
        assert_eq!(scanner.scan(), ["pad a", "pad b"]);
        assert_eq!(scanner.scan(), [""; 0]);

        // A file's time has coarse steps.
        let time =
            || folder.join("event2").metadata().map(|it| (it.ctime(), it.ctime_nsec())).unwrap();
        let before = time();
        while time() == before {
            write("event2", "pad c");
        }
        write("event9", "pad a, with other rights");
        write("new", "pad d");
        fs::rename(folder.join("new"), folder.join("event10")).unwrap();
        assert_eq!(scanner.scan(), ["pad c", "pad d"]);
    }
}
