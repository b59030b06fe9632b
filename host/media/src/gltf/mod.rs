//! Reads glTF 2.0.
//!
//! A `Source` is the file's `json` with the bytes that it refers to. From that comes a `Document`, whose
//! nodes, primitives, skins and materials are checked and unpacked. `flatten` makes one mesh of it.

mod accessors;
mod document;
mod extensions;
mod flatten;
mod json;
mod limits;
mod materials;
mod meshopt;
mod primitive;
mod source;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use rekindle_api::prelude::*;
use rekindle_api::{AssetFiles, Error, log};
use rustc_hash::FxHashMap;

use crate::AssetCache;
use document::Document;
use source::Source;

pub const ENDINGS: &[&str] = &["glb", "gltf"];

/// How a mesh differs from its file. Each note continues a sentence that begins with the file's name.
type Notes = BTreeSet<(log::Level, String)>;

/// The loader of meshes.
pub struct Loader {
    meshes: AssetCache<Mesh>,
    /// The latest notes on each path, so that loading it again does not repeat them.
    told: Mutex<FxHashMap<String, Notes>>,
}

impl Loader {
    pub fn new(meshes: AssetCache<Mesh>) -> Self {
        Self { meshes, told: Mutex::default() }
    }

    pub fn load(&self, file: &[u8], files: &AssetFiles) -> Result<Mesh, Error> {
        let source = Source::open(file, files)?;
        let (key, geometry) = self.meshes.load(&source.identity(), || {
            let mut notes = Notes::new();
            let geometry = flatten::flatten(&Document::read(&source, &mut notes)?)?;
            extensions::note_ignored(&source.json, &mut notes);
            self.tell(files.asset_path(), notes);
            Ok(geometry)
        })?;
        let [min, max] = geometry.bounds();
        Ok(Mesh { key, min, max })
    }

    fn tell(&self, path: String, notes: Notes) {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        let former = told.remove(&path).unwrap_or_default();
        for (level, note) in notes.difference(&former) {
            log::log!(target: "renderer", *level, "`{path}` {note}");
        }
        if !notes.is_empty() {
            told.insert(path, notes);
        }
    }
}
