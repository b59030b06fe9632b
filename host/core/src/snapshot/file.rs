//! Snapshots as files. One is replaced whole or not at all, and only by another.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rekindle_api::{Error, ErrorKind};

use super::format::{MAGIC, MAX_BYTES, VERSION};

const TEMPORARY: (&str, &str) = (".snapshot-", ".tmp");
/// How long the writer of a temporary file may take to lock it.
const TIME_TO_LOCK: Duration = Duration::from_secs(10);

/// An error in a file's content, with the file's name.
pub fn about(path: &Path, error: &Error) -> Error {
    Error::of(error.kind(), format!("{} cannot be loaded: {error}", path.display()))
}

fn not_read(path: &Path, cause: &dyn Display) -> Error {
    about(path, &Error::of(ErrorKind::Io, cause.to_string()))
}

fn not_written(path: &Path, error: &dyn Display) -> Error {
    let path = path.display();
    Error::of(
        ErrorKind::Io,
        format!(
            "the snapshot could not be written to {path}: {error}; any file there is as it was"
        ),
    )
}

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let metadata = fs::metadata(path).map_err(|error| not_read(path, &error))?;
    if !metadata.is_file() {
        return Err(not_read(path, &"it is not a file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(not_read(path, &"it is larger than 16 GiB, which no snapshot is"));
    }
    fs::read(path).map_err(|error| not_read(path, &error))
}

/// Fails if a snapshot may not be written there: the folder is missing, or the file is something else.
pub fn check_place(path: &Path) -> Result<(), Error> {
    resolved(path).and_then(|real| look_at(&real)).map_err(|error| not_written(path, &error))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    resolved(path).and_then(|real| replace(&real, bytes)).map_err(|error| not_written(path, &error))
}

/// As [`write`], and makes any folders on the way.
pub fn write_in_new_folder(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    make_folder_of(path).and_then(|()| write(path, bytes))
}

pub fn make_folder_of(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path.parent().unwrap_or(path)).map_err(|error| not_written(path, &error))
}

/// The file that a path stands for, so that a link stays a link.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

fn look_at(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => {}
        Ok(_) => return Err(io::Error::other("it is not a file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return fs::metadata(path.parent().unwrap_or(path)).map(drop);
        }
        Err(error) => return Err(error),
    }
    let mut start = Vec::new();
    File::open(path)?.take(MAGIC.len() as u64 + 4).read_to_end(&mut start)?;
    let version =
        start.strip_prefix(&MAGIC).map(|rest| rest.first_chunk().copied().map(u32::from_le_bytes));
    match version {
        Some(Some(version)) if version > VERSION => {
            Err(io::Error::other("a newer host has written it; give another name, or delete it"))
        }
        None if !MAGIC.starts_with(&start) => {
            Err(io::Error::other("it is not a snapshot; give another name, or delete it"))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    look_at(path)?;
    let dir = path.parent().unwrap_or(path);
    clear_leftovers(dir);
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY.0)
        .suffix(TEMPORARY.1)
        .make_in(dir, |path| File::create_new(path))?;
    // Not every file system has locks. On one that has none, leftovers stay.
    let _ = file.as_file().lock();
    if let Ok(former) = fs::metadata(path) {
        file.as_file().set_permissions(former.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    // Not every system can sync a folder.
    let _ = File::open(dir).and_then(|dir| dir.sync_all());
    Ok(())
}

/// Deletes the temporary files whose writers were killed.
fn clear_leftovers(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_ours = name
            .to_str()
            .is_some_and(|it| it.starts_with(TEMPORARY.0) && it.ends_with(TEMPORARY.1));
        let Some(metadata) = is_ours.then(|| entry.metadata().ok()).flatten() else { continue };
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
        let has_begun = metadata.len() > 0 || age.is_some_and(|age| age > TIME_TO_LOCK);
        if metadata.is_file()
            && has_begun
            && File::open(entry.path()).is_ok_and(|it| it.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
