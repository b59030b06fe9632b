//! Reads glTF 2.0.
//!
//! A `Source` is the file's `json` with the bytes that it refers to. From that comes a `Document`, whose
//! nodes, primitives, skins and materials are checked and unpacked. `flatten` makes one mesh of it, or of one of
//! its `parts`. A model's `nodes` and its `animations` need no document.

mod accessors;
mod animations;
mod document;
mod extensions;
mod flatten;
mod json;
mod limits;
mod materials;
mod meshopt;
mod names;
mod nodes;
mod parts;
mod pictures;
mod primitive;
mod rigging;
mod source;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use rekindle_api::__host::{pack, share_between_parts};
use rekindle_api::prelude::*;
use rekindle_api::{AssetFiles, Error, log};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::{AssetCache, Geometry, contents};
use animations::Animations;
use document::{Document, Scope};
use parts::Parts;
use source::Source;

pub const ENDINGS: &[&str] = &["glb", "gltf"];

/// How a mesh differs from its file. Each note continues a sentence that begins with the file's name.
type Notes = BTreeSet<(log::Level, String)>;

/// What one reading of a file leaves for the next.
#[derive(Default)]
struct Memory {
    /// The next does not repeat these.
    notes: Notes,
    last_good: pictures::LastGood,
}

pub struct MeshLoader {
    meshes: AssetCache<Mesh>,
    memories: Mutex<FxHashMap<(String, Scope), Memory>>,
}

impl MeshLoader {
    pub fn new(meshes: AssetCache<Mesh>) -> Self {
        Self { meshes, memories: Mutex::default() }
    }

    pub fn load(&self, file: &[u8], files: &AssetFiles) -> Result<(u64, Arc<Geometry>), Error> {
        let Some(part) = files.part() else {
            let source = Source::open(file, files)?;
            let read = || flatten::scene(&self.read(&source, files, Scope::Scene)?);
            return self.meshes.load(&source.identity(), read);
        };
        let shared = share_between_parts(|| {
            let source = Source::open(file, files)?;
            let document = self.read(&source, files, Scope::Everything)?;
            Ok::<_, Error>((xxh3_64(&source.identity()), Parts::new(source.json, document)))
        });
        let (identity, parts) = (*shared).as_ref().map_err(Error::clone)?;
        self.meshes.load(&pack(&(*identity, part.clone())), || parts.mesh(&part))
    }

    fn read(
        &self,
        source: &Source<'_>,
        files: &AssetFiles,
        scope: Scope,
    ) -> Result<Document, Error> {
        let (mut memories, path) =
            (self.memories.lock().unwrap_or_else(PoisonError::into_inner), files.asset_path());
        let former = memories.entry((path.clone(), scope)).or_default();
        let mut memory = Memory { notes: Notes::new(), last_good: former.last_good.clone() };
        let document = Document::read(source, scope, &mut memory)?;
        extensions::note_ignored(&source.json, &mut memory.notes);
        for (level, note) in memory.notes.difference(&former.notes) {
            log::log!(target: "renderer", *level, "`{path}` {note}");
        }
        *former = memory;
        Ok(document)
    }
}

pub fn model(file: &[u8], files: &AssetFiles, models: &AssetCache<Model>) -> Result<Model, Error> {
    let (path, part) = (files.asset_path(), files.part());
    let identity = pack(&(xxh3_64(file), path.clone(), part.clone()));
    let read = || nodes::tree(&source::json_of(file)?, &path, part.as_deref());
    models.load(&identity, read).map(|(key, _)| Model { key })
}

pub fn animation(file: &[u8], files: &AssetFiles) -> Result<Animation, Error> {
    let read = || Source::open(file, files).map(|source| Animations::read(&source));
    let part = files.part();
    let all = if part.is_some() { share_between_parts(read) } else { read().into() };
    (*all).as_ref().map_err(Error::clone)?.find(part.as_deref()).map(contents::animation)
}
