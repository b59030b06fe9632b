//! Identity and sharing of files.
#![allow(unsafe_code)]

use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_FLAG_DELETE_ON_CLOSE, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandle,
    GetFileInformationByHandleEx,
};

/// How long a writer may take to close a file after its last change, which raises no event.
const CLOSING: Duration = Duration::from_millis(250);
/// How long another process may hold a folder's lock.
const TURN: Duration = Duration::from_secs(10);

/// Tells a file from others, whatever links lead to it: place and index. Zero if it cannot be asked.
pub type FileId = (u64, u64);

pub fn file_id(path: &Path, metadata: &Metadata) -> FileId {
    let mut info = BY_HANDLE_FILE_INFORMATION::default();
    if let Ok(file) = look_at(path) {
        // SAFETY: the handle is open, and `info` is a place for the answer.
        unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut info) };
    }
    let index = u64::from(info.nFileIndexHigh) << 32 | u64::from(info.nFileIndexLow);
    // Shares and virtual drives may give many folders one index, which would look like a loop.
    let folder = metadata.is_dir().then(|| path.canonicalize().ok()).flatten();
    let place = folder.map(|path| BuildHasherDefault::<DefaultHasher>::new().hash_one(path));
    (place.unwrap_or(info.dwVolumeSerialNumber.into()), index)
}

/// When the file's contents or attributes last changed. Unlike its mtime, no usual tool sets this.
pub fn changed_at(path: &Path, _: &Metadata) -> (i64, i64) {
    let mut info = FILE_BASIC_INFO::default();
    if let Ok(file) = look_at(path) {
        let (size, info) = (size_of_val(&info) as u32, (&raw mut info).cast());
        // SAFETY: the handle is open, and `info` is a place of that size for this kind of answer.
        unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, info, size) };
    }
    (info.ChangeTime, 0)
}

/// Opens a file or folder with no right to its contents, which stands in no other program's way.
fn look_at(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// Excludes other callers, in any process, until the result is dropped.
pub fn lock_dir(path: &Path) -> io::Result<impl Sized + use<>> {
    let mut options = File::options();
    options.write(true).create(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    patiently(TURN, || options.open(path.join("turn")))
}

/// Opens for reading, and lets others write, rename and delete meanwhile.
pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    patiently(CLOSING, || File::open(path))
}

/// Whether a file could not be opened because another program has it to itself.
pub fn is_busy(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32)
}

fn patiently(limit: Duration, open: impl Fn() -> io::Result<File>) -> io::Result<File> {
    // Access is also denied to a file that is being deleted.
    let may_pass = |it: &io::Error| is_busy(it) || it.kind() == io::ErrorKind::PermissionDenied;
    let start = Instant::now();
    loop {
        match open() {
            Err(error) if may_pass(&error) && start.elapsed() < limit => {
                std::thread::sleep(Duration::from_millis(2));
            }
            opened => return opened,
        }
    }
}

/// Deletes a private copy, with the folder that it may have to itself.
pub fn remove_copy(path: &Path, private: &Path) {
    let folder = path.parent().filter(|folder| *folder != private);
    if fs::remove_file(path).is_ok()
        && let Some(folder) = folder
    {
        // One at a time, since a library that the copy brought along is still loaded.
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.for_each(|entry| drop(fs::remove_file(entry.path())));
        let _ = fs::remove_dir(folder);
    }
}
