//! Files from the asset folder.

#![allow(unsafe_code)]

pub(crate) mod attachment;
pub(crate) mod contents;
mod files;

use std::any::type_name;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use rekindle_abi::{Bytes, LoaderDesc, Slice, Status, Str};

use crate::error::OrPanic;
use crate::link::callback::{guard, release};
use crate::link::{Access, answer, call, fetch, library, raw_call};
use crate::reflect::code::{Code, Packing};
use crate::reflect::describe::{Described, field};
use crate::reflect::impls::reflect;
use crate::reflect::packed::{Reader, Writer};
use crate::{Component, Error, Reflect};
pub use contents::AssetData;
pub use files::AssetFiles;

/// Loads files from the asset folder, off the frame thread, and again when a file or its loader
/// changes. New values arrive between frames.
pub struct AssetServer(pub(crate) Access);

impl AssetServer {
    /// Makes assets of type `T` from the files with these endings. Where several loaders make one
    /// type from one ending, the last in module order does.
    #[track_caller]
    pub fn add_loader<T, E, F>(&self, extensions: &[&str], loader: F)
    where
        T: Reflect + Send,
        E: fmt::Display,
        F: Fn(&[u8]) -> Result<T, E> + Send + Sync + 'static,
    {
        unsafe extern "C" fn load<T, E: fmt::Display, F: Fn(&[u8]) -> Result<T, E>>(
            data: *mut c_void,
            file: Bytes,
            out: *mut u8,
        ) -> Status {
            // SAFETY: `data` is the box made below, and the host passes bytes and room for a `T`.
            guard(|| unsafe {
                let loaded = (*data.cast::<F>())(file.get());
                library::outcome(loaded.map(|asset| out.cast::<T>().write(asset)))
            })
        }
        let link = self.0.link();
        if size_of::<F>() != 0 {
            link.holdings.note(format!("the loader `{}` captures values", type_name::<F>()));
        }
        let extensions: Vec<_> = extensions.iter().map(|ending| Str::of(ending)).collect();
        let loader = LoaderDesc {
            asset: link.index::<T>().or_panic(),
            extensions: Slice::new(&extensions),
            data: Box::into_raw(Box::new(loader)).cast(),
            load: load::<T, E, F>,
            release: release::<F>,
        };
        // SAFETY: its functions are for the box in `data`, and make the type with that index.
        answer(unsafe { raw_call!(link.assets.add_loader(&loader)) }).or_panic();
    }

    /// As [`add_loader`](Self::add_loader), for files that refer to others. The asset is loaded
    /// again when any file that its loader has asked for is saved.
    ///
    /// ```
    /// # use rekindle_api::{Error, prelude::*};
    /// #[derive(Reflect)]
    /// struct Book(Vec<String>);
    ///
    /// fn build(app: &mut App) {
    ///     // Each line of a book names the file of a chapter.
    ///     app.assets.add_loader_with_files(&["book"], |book, files| {
    ///         let mut chapters = Vec::new();
    ///         for path in String::from_utf8_lossy(book).lines() {
    ///             chapters.push(String::from_utf8_lossy(&files.read(path)?).into_owned());
    ///         }
    ///         Ok::<_, Error>(Book(chapters))
    ///     });
    /// }
    /// ```
    #[track_caller]
    pub fn add_loader_with_files<T, E, F>(&self, extensions: &[&str], loader: F)
    where
        T: Reflect + Send,
        E: fmt::Display,
        F: Fn(&[u8], &AssetFiles) -> Result<T, E> + Send + Sync + 'static,
    {
        self.add_loader(extensions, move |file| loader(file, &AssetFiles::new()));
    }

    /// Makes assets of type `T` from folders, which are loaded by a path that ends in `/`.
    ///
    /// The loader gets the paths of the files at any depth, sorted, and runs again when one comes
    /// or goes. Hidden files are left out, and a folder that is not there is empty.
    #[track_caller]
    pub fn add_folder_loader<T, F>(&self, loader: F)
    where
        T: Reflect + Send,
        F: Fn(Vec<String>) -> T + Send + Sync + 'static,
    {
        self.add_loader(&["/"], move |listing| {
            let paths = |text: &str| text.split_terminator('\0').map(Into::into).collect();
            std::str::from_utf8(listing).map(|text| loader(paths(text)))
        });
    }

    /// Asks for a file, by its path in the asset folder. The same path gives the same handle.
    ///
    /// `name:path` is a file in the `assets` folder of the mod `name`, and `hero.glb#Run` a part of a
    /// file. The name of an asset that is [made in code](Self::insert) works too.
    #[track_caller]
    pub fn load<T: Reflect>(&self, path: &str) -> Handle<T> {
        self.try_load(path).or_panic()
    }

    /// As [`load`](Self::load). It fails if the path leads out of the asset folder.
    #[track_caller]
    pub fn try_load<T: Reflect>(&self, path: &str) -> Result<Handle<T>, Error> {
        let (link, mut id) = (self.0.link(), 0);
        let index = link.index::<T>()?;
        answer(call!(link.assets.load(index, path, &mut id))).map(|_| Handle::new(id))
    }

    /// An asset's last good version, once there is one.
    #[track_caller]
    pub fn get<T: Reflect>(&self, handle: Handle<T>) -> Option<&T> {
        let (link, mut asset) = (self.0.link(), std::ptr::null());
        let index = link.index::<T>().or_panic();
        answer(call!(link.assets.get(index, handle.id, &mut asset))).or_panic();
        // SAFETY: the host gives a `T` or null, and replaces it only in calls that need the whole
        // `App`.
        unsafe { asset.cast::<T>().as_ref() }
    }

    /// An asset's path, state and version, unless the handle refers to nothing.
    #[track_caller]
    pub fn info<T: Reflect>(&self, handle: Handle<T>) -> Option<AssetInfo> {
        let link = self.0.link();
        let index = link.index::<T>().or_panic();
        fetch(|sink| call!(link.assets.info(index, handle.id, sink))).or_panic()
    }

    /// How far an asset has got.
    #[track_caller]
    pub fn state<T: Reflect>(&self, handle: Handle<T>) -> LoadState {
        self.info(handle).map_or(LoadState::Unknown, |info| info.state)
    }
}

/// How far an asset has got.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LoadState {
    /// The handle refers to nothing.
    Unknown,
    /// Its file is being read, for the first time or again.
    Loading,
    /// It is as its file says.
    Loaded,
    /// The last try failed for this reason. Any earlier version is still there.
    Failed(String),
}

/// What is known of an asset.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AssetInfo {
    /// Its path in the asset folder.
    pub path: String,
    /// How far it has got.
    pub state: LoadState,
    /// It is 0 until there is a value, and rises whenever that value changes. Loading the same
    /// value again, as after a reload, a restore or a restart with a snapshot, leaves it as it is.
    pub version: u64,
}

impl AssetInfo {
    #[doc(hidden)]
    pub fn new(path: String, state: LoadState, version: u64) -> Self {
        Self { path, state, version }
    }
}

/// The event that says that an asset has another value than before, because its file or its loader
/// was edited. An asset's first value is no change.
///
/// ```
/// # use rekindle_api::prelude::*;
/// # #[derive(Reflect)] struct Level;
/// # fn rebuild(_: &mut App) {}
/// fn follow_level(app: &mut App) {
///     let level: Handle<Level> = app.assets.load("cave.level");
///     if app.events.read::<AssetChanged>().iter().any(|change| change.is(level)) {
///         rebuild(app);
///     }
/// }
/// ```
#[derive(Reflect, Clone, Debug, PartialEq)]
#[reflect(name = "rekindle::AssetChanged")]
#[non_exhaustive]
pub struct AssetChanged {
    /// Its path in the asset folder.
    pub path: String,
    /// The identity of its type.
    pub asset_type: String,
    /// Its [version](AssetInfo::version) now.
    pub version: u64,
    id: u64,
}

impl AssetChanged {
    #[doc(hidden)]
    pub fn new(path: String, asset_type: String, version: u64, id: u64) -> Self {
        Self { path, asset_type, version, id }
    }

    /// Whether it is about the asset that a handle refers to.
    pub fn is<T: Reflect>(&self, handle: Handle<T>) -> bool {
        self.id == handle.id && self.asset_type == T::type_name()
    }
}

/// Refers to an asset, across reloads and snapshots. The default refers to nothing.
#[repr(transparent)]
pub struct Handle<T> {
    id: u64,
    asset: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    /// Refers to nothing.
    pub const NONE: Self = Self::new(0);

    pub(crate) const fn new(id: u64) -> Self {
        Self { id, asset: PhantomData }
    }
}

reflect! {
    [T: Reflect] Handle<T>, format!("Handle<{}>", T::type_name()),
    |schema| {
        Described::structure(vec![field("id", &[], schema.node::<u64>(), 0)])
            .defaulting(Some(|out| Self::NONE.encode(out)))
            .whole()
    },
    |value, out| value.id.encode(out),
    |input| u64::decode(input).map(Self::new),
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Handle<T> {}

impl<T> std::hash::Hash for Handle<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({:016x})", self.id)
    }
}
