//! A file that has been asked for as a value of some type.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use rekindle_api::__host::Attachment;
use rekindle_api::{AssetInfo, LoadState};
use xxhash_rust::xxh3::xxh3_64;

use super::{Column, Loader};

/// The paths that a loader has asked for besides its asset's own, each with a hash of what it got.
pub type FurtherFiles = BTreeMap<String, u64>;

/// The packed contents that code has made an asset from. They stand in for a file.
#[derive(Clone)]
pub struct Contents {
    pub bytes: Arc<[u8]>,
    pub hash: u64,
    /// Whether the game's state has no trace of them.
    pub is_transient: bool,
}

impl Contents {
    pub fn new(bytes: &[u8]) -> Self {
        Self { bytes: bytes.into(), hash: xxh3_64(bytes), is_transient: false }
    }
}

#[derive(Default)]
pub struct Asset {
    pub path: String,
    /// Present if it is made in code.
    pub made: Option<Contents>,
    /// The last good value.
    pub value: Option<Column>,
    /// What that value's loader keeps outside it.
    pub attachment: Option<Attachment>,
    /// The version of that value, or of the one that a snapshot says the game has seen.
    pub version: u64,
    /// A hash of the value of that version.
    pub digest: u64,
    /// The last version that modules have been told of.
    pub announced: u64,
    /// Why the last try failed.
    pub error: Option<String>,
    /// The request that is under way.
    pub ticket: Option<u64>,
    /// The loader of the last request, and the hash of the last bytes that it was given.
    pub loader: Weak<Loader>,
    pub hash: Option<u64>,
    pub further_files: FurtherFiles,
    pub presence: Presence,
    /// The modules whose running builds have asked for it outside the frames.
    pub preloaders: Vec<u32>,
    /// Whether a module has asked for it since the last sweep.
    pub is_read: Cell<bool>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Presence {
    /// It is loaded, or is to be.
    #[default]
    Kept,
    /// Nothing seemed to need it, so it is loaded only when it is asked for.
    Freed,
    /// The same, and no module can have its handle, so snapshots leave it out.
    Stray,
}

impl Asset {
    pub fn is_transient(&self) -> bool {
        self.made.as_ref().is_some_and(|made| made.is_transient)
    }

    pub fn info(&self) -> AssetInfo {
        let has_value =
            self.value.is_some() || (self.presence != Presence::Kept && self.version > 0);
        let state = match &self.error {
            _ if self.ticket.is_some() => LoadState::Loading,
            Some(error) => LoadState::Failed(error.clone()),
            None if has_value => LoadState::Loaded,
            None => LoadState::Loading,
        };
        AssetInfo::new(self.path.clone(), state, if has_value { self.version } else { 0 })
    }

    pub fn free(&mut self, presence: Presence) {
        let Self { version, digest, announced, .. } = *self;
        let path = std::mem::take(&mut self.path);
        let further_files = std::mem::take(&mut self.further_files);
        let made = self.made.take();
        *self = Self {
            path,
            made,
            further_files,
            version,
            digest,
            announced,
            presence,
            ..Self::default()
        };
    }
}
