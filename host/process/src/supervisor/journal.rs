//! What a new child needs, beyond the checkpoint, to go on where the last one was.
//!
//! The child writes it while it lives, and the supervisor between two children.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Session;

/// Older rejections are forgotten, at the cost of one more crash if such a file is still there.
const MAX_REFUSALS: usize = 64;

#[derive(Serialize, Deserialize, Default, Clone, PartialEq)]
pub struct Journal {
    /// Whether `ready` has been sent.
    pub ready: bool,
    /// Whether a child has died or handed over, and none has been ready since.
    pub recovering: bool,
    /// Why it handed over, if it did.
    pub renewal: Option<Renewal>,
    pub paused: bool,
    /// The game's frame number less the number of frames in this run, wrapping.
    pub frame_origin: u64,
    /// The builds that run.
    pub builds: Vec<KeptBuild>,
    /// Builds that are not to be tried again.
    pub refusals: Vec<Refusal>,
    /// The reasons that have been given for files that are rejected or waiting, by path.
    pub problems: BTreeMap<String, String>,
    /// The messages of faulted modules.
    pub faulted: BTreeMap<String, String>,
    /// The code in which each of those has ended a process, if it has.
    pub barred: BTreeMap<String, String>,
    /// The modules that have had their warning about the cost of old builds.
    pub warned_of: BTreeSet<String>,
    pub disabled_modules: Vec<String>,
    pub disabled_systems: Vec<String>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Renewal {
    pub reason: String,
    pub awaited: Awaited,
    /// How many processes in a row have needed it after their very first build.
    pub streak: u32,
}

/// What waits for a fresh process.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq)]
pub enum Awaited {
    Nothing,
    /// New builds do. They replace the running ones there, as at any reload.
    Builds,
    /// New builds do, and those that they replace must not run there.
    BuildsOnly,
}

/// A build whose bytes are in the session's folder, whatever becomes of its file.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct KeptBuild {
    pub module: String,
    pub source: OsString,
    pub hash: u128,
    /// How often it has ended the process since the user last enabled it.
    pub strikes: u32,
    /// Whether it has made way for what is in its file now.
    pub replaced: bool,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Refusal {
    pub hash: u128,
    /// Why it was rejected. A build that the user removed has none.
    pub reason: Option<String>,
}

impl KeptBuild {
    /// Compares as text, which is all that a report has.
    pub fn is_from(&self, source: &Path) -> bool {
        self.source.to_string_lossy() == source.to_string_lossy()
    }
}

impl Journal {
    pub fn read(session: &Session) -> Result<Self> {
        match fs::read(session.journal()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }

    pub fn write(&self, session: &Session) -> Result<()> {
        rekindle_tools::files::replace(&session.journal(), &serde_json::to_vec(self)?)
    }

    /// Sees that a build does not run again.
    pub fn refuse(&mut self, hash: u128, reason: Option<String>) {
        self.builds.retain(|build| build.hash != hash);
        if self.refusals.iter().all(|refusal| refusal.hash != hash) {
            self.refusals.push(Refusal { hash, reason });
        }
        if self.refusals.len() > MAX_REFUSALS
            && let Some(oldest) = self.refusals.iter().position(|it| it.reason.is_some())
        {
            self.refusals.remove(oldest);
        }
    }
}
