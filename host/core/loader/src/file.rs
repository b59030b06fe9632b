//! Staging: a private, validated copy of a library, none of whose code has run.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use xxhash_rust::xxh3::Xxh3Default;

use crate::{FileError, PrivateDir, sys};

/// A larger file is not even copied.
const MAX_GIBIBYTES: u64 = 8;

/// Small enough to stay in the processor's cache between being read, hashed and written.
const CHUNK: usize = 128 * 1024;

/// A validated private copy of a library, deleted when this or its [`Image`](crate::Image) is gone.
#[derive(Debug)]
pub struct LibraryFile {
    copy: PrivateCopy,
    source: PathBuf,
    hash: u128,
    size: u64,
    pub(crate) contents: sys::Contents,
}

impl LibraryFile {
    /// Copies the library at `path` into `dir` and validates the copy, without running any of it.
    ///
    /// The library must export exactly one data symbol that starts with `entry_prefix`.
    pub fn stage(
        dir: &Arc<PrivateDir>,
        path: &Path,
        entry_prefix: &str,
    ) -> Result<Self, FileError> {
        Self::stage_as(dir, path, path, entry_prefix)
    }

    /// Like [`stage`](Self::stage), with the bytes of `file` standing in for those of `source`.
    ///
    /// Messages name `source`, and `$ORIGIN` finds its neighbours. It need not exist.
    pub fn stage_as(
        dir: &Arc<PrivateDir>,
        file: &Path,
        source: &Path,
        entry_prefix: &str,
    ) -> Result<Self, FileError> {
        let mut input = open_regular(file)?;
        if input.metadata().is_ok_and(|it| it.len() > MAX_GIBIBYTES << 30) {
            return Err(FileError::Invalid(format!(
                "it has over {MAX_GIBIBYTES} GiB; build it with less debug information"
            )));
        }
        let name = unique_name(source);
        let mut copy = PrivateCopy { path: dir.path().join(&name), dir: Arc::clone(dir) };
        let uncopied = |error: io::Error| {
            FileError::Invalid(format!(
                "the file could not be copied into {}: {error}; \
                 make room there, or set REKINDLE_RUNTIME_DIR to another folder",
                dir.path().display()
            ))
        };

        dir.mend().map_err(uncopied)?;
        let mut output = File::create_new(&copy.path).map_err(uncopied)?;
        let before = version(&input)?;
        let mut hash = copy_and_hash(&mut input, &mut output, uncopied)?;
        if version(&input)? != before {
            return Err(FileError::Incomplete("the file changed while it was read".into()));
        }

        let contents = sys::inspect(&output, entry_prefix)?;
        if sys::adapt_copy(&output, &contents).map_err(uncopied)? {
            output.rewind().map_err(uncopied)?;
            hash = copy_and_hash(&mut output, &mut io::sink(), uncopied)?;
        }
        let neighbours = sys::Neighbours::find(&contents, source)?;
        if let Some(folder) = neighbours.mirror(dir.path()).map_err(uncopied)? {
            let path = folder.join(name);
            fs::rename(&copy.path, &path).map_err(uncopied)?;
            copy.path = path;
        }
        let size = output.metadata().map_err(uncopied)?.len();
        Ok(Self { copy, source: source.to_owned(), hash, size, contents })
    }

    /// The XXH3 hash of the private copy's bytes.
    pub fn hash(&self) -> u128 {
        self.hash
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// The path that the library came from, as it was given.
    pub fn source(&self) -> &Path {
        &self.source
    }

    /// The private copy. It can be linked, or staged again with the same hash.
    pub fn copy_path(&self) -> &Path {
        &self.copy.path
    }

    /// The entry symbol's whole name.
    pub fn entry_name(&self) -> &str {
        &self.contents.entry_name
    }

    /// Up to 16 of the entry's first bytes, as the file has them. Pointers are not yet filled in.
    pub fn entry_bytes(&self) -> &[u8] {
        &self.contents.entry_bytes
    }
}

/// Deletes the file on drop, and keeps its folder until then.
#[derive(Debug)]
struct PrivateCopy {
    path: PathBuf,
    dir: Arc<PrivateDir>,
}

impl Drop for PrivateCopy {
    fn drop(&mut self) {
        sys::remove_copy(&self.path, self.dir.path());
    }
}

/// A name that this process has never used, since the system's loader knows libraries by name.
fn unique_name(source: &Path) -> OsString {
    static NEXT: AtomicU64 = AtomicU64::new(1);

    let number = NEXT.fetch_add(1, Ordering::Relaxed);
    format!("{}{number}.{}", copies_prefix(source), std::env::consts::DLL_EXTENSION).into()
}

fn copies_prefix(source: &Path) -> String {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    // A long name must leave room for the number, and the loader would expand a `$`.
    let stem: String = stem.chars().filter(|&c| c != '$').take(48).collect();
    stem + ".build-"
}

/// Whether a private copy is named after this source.
pub fn is_copy_of(copy: &Path, source: &Path) -> bool {
    copy.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&copies_prefix(source)))
}

/// The names of the libraries that a plugin links.
pub fn needed_by(plugin: &Path, entry_prefix: &str) -> Result<Vec<String>, FileError> {
    Ok(sys::inspect(&open_regular(plugin)?, entry_prefix)?.needed().to_vec())
}

fn open_regular(path: &Path) -> Result<File, FileError> {
    let check = |metadata: io::Result<fs::Metadata>| {
        let what = match metadata.map_err(unreadable)? {
            metadata if metadata.is_file() => return Ok(()),
            metadata if metadata.is_dir() => "a folder",
            _ => "a pipe, socket or device",
        };
        Err(FileError::Invalid(format!("this is {what}, not a library; rename or remove it")))
    };
    // Before, because opening a device has effects; after, because the path may have changed.
    check(fs::metadata(path))?;
    let file = sys::open_without_blocking(path).map_err(unreadable)?;
    check(file.metadata())?;
    Ok(file)
}

fn version(file: &File) -> Result<impl PartialEq + use<>, FileError> {
    let metadata = file.metadata().map_err(unreadable)?;
    Ok((metadata.len(), metadata.modified().ok()))
}

fn copy_and_hash(
    input: &mut File,
    output: &mut impl Write,
    uncopied: impl Fn(io::Error) -> FileError,
) -> Result<u128, FileError> {
    let mut hasher = Xxh3Default::new();
    let mut buffer = vec![0; CHUNK];
    loop {
        let chunk = match input.read(&mut buffer) {
            Ok(0) => return Ok(hasher.digest128()),
            Ok(length) => &buffer[..length],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(unreadable(error)),
        };
        hasher.update(chunk);
        output.write_all(chunk).map_err(&uncopied)?;
    }
}

fn unreadable(error: io::Error) -> FileError {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => FileError::Gone,
        _ if sys::is_busy(&error) => {
            FileError::Incomplete("another program has the file to itself".into())
        }
        _ => FileError::Invalid(format!(
            "the file cannot be read: {error}; check its permissions and any links to it"
        )),
    }
}
