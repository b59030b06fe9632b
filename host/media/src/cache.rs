//! What the loaders have made, and what is built in.
//!
//! The game's value of each is plain, and has only a key to what is kept here.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rekindle_api::__host::Attached;
use rekindle_api::Error;
use rekindle_api::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::tree::Tree;
use crate::{FontFile, Geometry, Map, MapKind, Picture, shapes};

/// One version of an asset.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Version {
    BuiltIn(usize),
    Loaded(u64),
    Placeholder,
    /// A texture that a camera draws, by a number of the renderer's.
    Drawn(u64),
}

type BuiltIn<T> = (Handle<T>, fn() -> <T as Asset>::Data);

pub trait Asset: Reflect + Copy {
    type Data: Attached + 'static;
    const BUILT_IN: &[BuiltIn<Self>];

    fn key(&self) -> u64;
    fn placeholder() -> Self::Data;
}

impl Asset for Mesh {
    type Data = Geometry;
    const BUILT_IN: &[BuiltIn<Self>] = &[
        (Self::CUBE, shapes::cube),
        (Self::SPHERE, shapes::sphere),
        (Self::CYLINDER, shapes::cylinder),
        (Self::CONE, shapes::cone),
        (Self::CAPSULE, shapes::capsule),
        (Self::TORUS, shapes::torus),
        (Self::PLANE, shapes::plane),
        (Self::QUAD, shapes::quad),
    ];

    fn key(&self) -> u64 {
        self.key
    }

    fn placeholder() -> Geometry {
        let mut cube = shapes::cube();
        cube.parts[0].material.maps[MapKind::Color as usize] =
            Some(Map::of(Picture::placeholder()));
        cube
    }
}

impl Asset for Texture {
    type Data = Picture;
    const BUILT_IN: &[BuiltIn<Self>] =
        &[(Handle::NONE, Picture::white), (Self::DISC, Picture::disc), (Self::GLOW, Picture::glow)];

    fn key(&self) -> u64 {
        self.key
    }

    fn placeholder() -> Picture {
        Picture::placeholder()
    }
}

impl Asset for Font {
    type Data = FontFile;
    const BUILT_IN: &[BuiltIn<Self>] = &[
        (Handle::NONE, Self::placeholder),
        (Self::MONOSPACE, || FontFile::built_in(epaint_default_fonts::HACK_REGULAR)),
    ];

    fn key(&self) -> u64 {
        self.key
    }

    fn placeholder() -> FontFile {
        FontFile::built_in(epaint_default_fonts::UBUNTU_LIGHT)
    }
}

impl Attached for FontFile {}

impl Asset for Model {
    type Data = Tree;
    const BUILT_IN: &[BuiltIn<Self>] = &[];

    fn key(&self) -> u64 {
        self.key
    }

    fn placeholder() -> Tree {
        Tree::default()
    }
}

/// What the loaders have made of one kind of asset. Clones are the same cache.
#[derive(Clone)]
pub struct AssetCache<T: Asset>(Arc<Mutex<Contents<T>>>);

struct Contents<T: Asset> {
    /// By the hash of the file. The host holds each for as long as it has an asset with that key.
    loaded: FxHashMap<u64, Weak<T::Data>>,
    warned: FxHashSet<Handle<T>>,
}

impl<T: Asset> Default for AssetCache<T> {
    fn default() -> Self {
        let (loaded, warned) = Default::default();
        Self(Arc::new(Mutex::new(Contents { loaded, warned })))
    }
}

impl<T: Asset> AssetCache<T> {
    fn lock(&self) -> MutexGuard<'_, Contents<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A file's key and what `read` makes of it. Bytes that are here already are not read again.
    pub(crate) fn load(
        &self,
        file: &[u8],
        read: impl FnOnce() -> Result<T::Data, Error>,
    ) -> Result<(u64, Arc<T::Data>), Error> {
        let key = xxh3_64(file);
        let known = self.lock().loaded.get(&key).and_then(Weak::upgrade);
        let data = known.map_or_else(|| read().map(Arc::new), Ok)?;
        let loaded = &mut self.lock().loaded;
        if loaded.len() == loaded.capacity() {
            loaded.retain(|_, data| data.strong_count() > 0);
        }
        loaded.insert(key, Arc::downgrade(&data));
        rekindle_api::__host::attach_to_asset(data.clone());
        Ok((key, data))
    }

    /// What to show for a handle. There is nothing while its file is read for the first time.
    pub fn version(&self, app: &App, handle: Handle<T>) -> Option<Version> {
        if let Some(at) = T::BUILT_IN.iter().position(|built_in| built_in.0 == handle) {
            return Some(Version::BuiltIn(at));
        }
        if let Some(key) = app.assets.get(handle).map(T::key) {
            return Some(Version::Loaded(key));
        }
        let cause = match app.assets.state(handle) {
            LoadState::Loading if !self.lock().warned.contains(&handle) => return None,
            LoadState::Failed(cause) => cause,
            _ => format!("{handle:?} is no `{}` of this game, or has been freed", T::type_name()),
        };
        if self.lock().warned.insert(handle) {
            warn!(target: "renderer", "a placeholder shows, since {cause}");
        }
        Some(Version::Placeholder)
    }

    /// Whether the game may still come to show this version.
    pub fn has(&self, version: Version) -> bool {
        match version {
            Version::Loaded(key) => {
                self.lock().loaded.get(&key).is_some_and(|it| it.strong_count() > 0)
            }
            Version::Drawn(_) => false,
            Version::BuiltIn(_) | Version::Placeholder => true,
        }
    }

    pub fn data(&self, version: Version) -> Arc<T::Data> {
        let found = match version {
            Version::BuiltIn(at) => Some(Arc::new(T::BUILT_IN[at].1())),
            Version::Loaded(key) => self.lock().loaded.get(&key).and_then(Weak::upgrade),
            Version::Placeholder | Version::Drawn(_) => None,
        };
        found.unwrap_or_else(|| Arc::new(T::placeholder()))
    }
}
