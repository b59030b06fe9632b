//! What a running loader can ask of the host.

#![allow(unsafe_code)]

use std::marker::PhantomData;

use rekindle_abi::{Bytes, Sink, Str, tables};

use crate::link::{answer, library};
use crate::reflect::packed::{pack, unpack};
use crate::{AssetData, Error, ErrorKind, Reflect};

/// Lets a loader read files besides its asset's own, and make meshes and textures. See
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

    /// The path of the file that is being loaded. It is empty in a host of ABI 1.0.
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
        let (table, mut bytes) = (table()?, Vec::new());
        // SAFETY: the path and the sink's buffer outlive the call.
        answer(unsafe { (table.read)(Str::of(path), Sink::to(&mut bytes)) })?;
        Ok(bytes)
    }

    /// The part of the file that is asked for: `Run`, for `hero.glb#Run`.
    pub fn part(&self) -> Option<String> {
        let (table, mut part) = (library::files()?, Vec::new());
        // SAFETY: the sink's buffer outlives the call.
        let is_there = answer(unsafe { (table.part)(Sink::to(&mut part)) }).ok()?;
        is_there.then(|| String::from_utf8_lossy(&part).into_owned())
    }

    /// Makes a mesh, a texture or an animation, for the loader to return.
    ///
    /// ```
    /// # use rekindle_api::prelude::*;
    /// fn build(app: &mut App) {
    ///     // Each byte of such a file is a shade of grey.
    ///     app.assets.add_loader_with_files(&["ramp"], |shades, files| {
    ///         let pixels = shades.iter().map(|&shade| [shade, shade, shade, 255]).collect();
    ///         files.make(&TextureData { width: shades.len() as u32, height: 1, pixels })
    ///     });
    ///     let sky: Handle<Texture> = app.assets.load("sky.ramp");
    /// }
    /// ```
    pub fn make<D: AssetData>(&self, data: &D) -> Result<D::Asset, Error> {
        let (table, ty, contents) = (table()?, D::Asset::type_name(), pack(data));
        let mut asset = Vec::new();
        // SAFETY: the name, the contents and the sink's buffer outlive the call.
        answer(unsafe { (table.make)(Str::of(&ty), Bytes::new(&contents), Sink::to(&mut asset)) })?;
        unpack(&asset)
    }
}

fn table() -> Result<&'static tables::Files, Error> {
    library::files().ok_or_else(|| {
        Error::of(
            ErrorKind::Unavailable,
            "this host gives a loader only its own file; use a newer one",
        )
    })
}
