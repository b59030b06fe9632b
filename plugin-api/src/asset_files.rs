//! The further files that a loader reads.

#![allow(unsafe_code)]

use std::marker::PhantomData;

use rekindle_abi::{Sink, Str, tables};

use crate::link::{answer, library};
use crate::{Error, ErrorKind};

/// Lets a loader read files besides its asset's own. See
/// [`add_loader_with_files`](crate::AssetServer::add_loader_with_files).
#[derive(Debug)]
pub struct AssetFiles {
    /// The host knows a load by its thread, so this must not reach another.
    thread: PhantomData<*const ()>,
}

impl AssetFiles {
    pub(crate) fn new() -> Self {
        Self { thread: PhantomData }
    }

    /// The path of the asset that is being loaded. It is empty in a host of ABI 1.0.
    pub fn asset_path(&self) -> String {
        let mut path = Vec::new();
        if let Some(table) = library::files() {
            // SAFETY: the sink's buffer outlives the call.
            let _ = unsafe { (table.asset_path)(Sink::to(&mut path)) };
        }
        String::from_utf8_lossy(&path).into_owned()
    }

    /// Reads a file, by its path from the folder that the asset is in, or by a mod's `name:path`.
    ///
    /// The asset is loaded again when that file is saved, also if it could not be read this time.
    /// A path that leads out of the asset folder is refused.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, Error> {
        let table: &tables::Files = library::files().ok_or_else(|| {
            let text = "this host lets no loader read further files; use a newer one";
            Error::of(ErrorKind::Unavailable, text)
        })?;
        let mut bytes = Vec::new();
        // SAFETY: the path and the sink's buffer outlive the call.
        answer(unsafe { (table.read)(Str::of(path), Sink::to(&mut bytes)) })?;
        Ok(bytes)
    }
}
