//! Modules' code: the owners of pointers into it, how it fails, and which of it is running.
//!
//! Every pointer into a module's code is wrapped here in an owner that holds the module's
//! [`Origin`], and so its library. A library is therefore closed only when nothing points into it.

#![allow(unsafe_code)]

pub mod activity;
mod callback;
pub mod failure;
mod instance;
#[cfg(feature = "plugins")]
mod library;
pub mod logging;
mod service;
mod type_code;
pub mod workers;

use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::code::activity::CodeSite;
pub use callback::{Callback, Direct, release_logged};
pub use failure::Failure;
pub use instance::Instance;
#[cfg(feature = "plugins")]
pub use library::Library;
pub use service::ServiceCode;
pub use type_code::TypeCode;

/// Without the loader there are no libraries.
#[cfg(not(feature = "plugins"))]
pub enum Library {}

#[cfg(not(feature = "plugins"))]
impl Library {
    fn id(&self) -> u64 {
        match *self {}
    }

    fn hash(&self) -> u64 {
        match *self {}
    }

    fn file_hash(&self) -> u64 {
        match *self {}
    }

    fn source(&self) -> &Path {
        match *self {}
    }

    fn crate_name(&self) -> &str {
        match *self {}
    }

    pub fn keep_empty_maps(&self) {}
}

/// Proof that no module on the stack borrows anything of the game, so that any module's systems, hooks and
/// stages may run. It comes from `Game::exclusive`.
#[derive(Clone, Copy)]
pub struct ExclusiveCall<'a>(PhantomData<&'a ()>);

impl ExclusiveCall<'_> {
    /// The caller has been given a whole `App`, or is tearing the game down.
    pub fn begin() -> Self {
        Self(PhantomData)
    }
}

/// Where a module's code is.
pub struct Origin {
    pub module: String,
    pub metadata: rekindle_api::Metadata,
    pub compiler: String,
    pub own_allocator: bool,
    /// Absent for a module that is linked into the host.
    pub library: Option<Arc<Library>>,
    pub bars: Bars,
}

/// What of a paused module's code is kept from running, since it has ended a process. A pause alone
/// stops only systems.
#[derive(Default)]
pub struct Bars {
    loaders: AtomicBool,
    /// Its values are leaked meanwhile.
    drops: AtomicBool,
}

impl Bars {
    /// Bars the code that has this [`what`](CodeSite::what), or with `None` lifts all bars.
    pub fn set(&self, what: Option<&str>) {
        self.loaders.store(what == Some(CodeSite::LOADER), Relaxed);
        self.drops.store(what == Some(CodeSite::DROP), Relaxed);
    }

    /// What [`set`](Self::set) was given.
    pub fn get(&self) -> Option<&'static str> {
        let bars = [(&self.loaders, CodeSite::LOADER), (&self.drops, CodeSite::DROP)];
        bars.into_iter().find(|(bar, _)| bar.load(Relaxed)).map(|(_, what)| what)
    }

    pub fn holds_loaders(&self) -> bool {
        self.loaders.load(Relaxed)
    }
}

impl Origin {
    /// Differs between any two images of this process.
    pub fn image(&self) -> u64 {
        self.library.as_ref().map_or(0, |library| library.id())
    }

    /// Equal for libraries with the same bytes, and 0 for a linked module.
    pub fn code_hash(&self) -> u64 {
        self.library.as_ref().map_or(0, |library| library.hash())
    }

    /// As [`code_hash`](Self::code_hash), but an optimised build differs from its original. So if it
    /// declares anything else, that shows as an edit.
    pub fn file_hash(&self) -> u64 {
        self.library.as_ref().map_or(0, |library| library.file_hash())
    }

    /// The crate that exports it, if it is a plugin.
    pub fn crate_name(&self) -> Option<&str> {
        self.library.as_ref().map(|library| library.crate_name())
    }

    pub fn path(&self) -> Option<&Path> {
        self.library.as_ref().map(|library| library.source())
    }
}
