//! Snapshots: the whole state of a game as bytes. `docs/formats.md` describes them.

mod annex;
mod digest;
pub mod file;
mod format;
mod print;
mod reading;
mod taking;
mod templates;
mod write;

use std::path::Path;

use rekindle_api::{Error, Value};

pub use digest::digest;
pub use format::Contents;
pub use print::Outline;
pub use reading::{emptied, read};
pub use write::{check_readable, write};

/// A snapshot file, outside any game. [`App::save`](crate::App::save) and
/// [`App::load`](crate::App::load) are the usual way to one.
#[derive(Debug)]
pub struct Snapshot {
    bytes: Vec<u8>,
}

impl Snapshot {
    /// Reads a file, and checks that it is a whole snapshot.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let bytes = file::read(path.as_ref())?;
        check(&bytes).map_err(|error| file::about(path.as_ref(), &error))?;
        Ok(Self { bytes })
    }

    /// Checks that these bytes, as from [`App::snapshot`](crate::App::snapshot), are a whole
    /// snapshot.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        check(&bytes).map(|()| Self { bytes })
    }

    /// All that it holds, with the names of types and fields. It needs none of the game's code.
    pub fn to_value(&self) -> Result<Value, Error> {
        self.with_outline(|outline| outline.into_value())?
    }

    /// The same, for a printer that holds only a part at a time.
    #[doc(hidden)]
    pub fn with_outline<R>(&self, print: impl FnOnce(Outline<'_>) -> R) -> Result<R, Error> {
        Ok(print(Contents::of(&self.bytes)?.outline()?))
    }

    /// Writes the bytes of [`App::snapshot`](crate::App::snapshot) to a file. Whatever happens, the
    /// file then holds either all of them or what it held before. A file that is no snapshot, or is
    /// one of a newer host, is refused.
    pub fn write(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Error> {
        file::write(path.as_ref(), bytes)
    }

    /// Fails if [`write`](Self::write) would refuse the file that is there.
    #[doc(hidden)]
    pub fn check_place(path: &Path) -> Result<(), Error> {
        file::check_place(path)
    }

    /// A hash of the libraries that a game had last run when it took these bytes, if they are a snapshot.
    #[doc(hidden)]
    pub fn builds_hash(bytes: &[u8]) -> Option<u64> {
        let modules = Contents::of(bytes).ok()?.annex.modules.into_iter();
        Some(modules.fold(0, |hash, module| hash.wrapping_add(module.scene.declared_by.hash)))
    }
}

/// Checks a snapshot's frame and its table of contents.
pub fn check(bytes: &[u8]) -> Result<(), Error> {
    Contents::of(bytes).map(drop)
}
