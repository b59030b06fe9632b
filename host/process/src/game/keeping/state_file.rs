//! The file of `--state`, and the copies that keep what it held before.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};
use rekindle::{App, Embed, Snapshot};

use super::saver::{Intervals, Saver};

const INTERVALS: Intervals = Intervals { shortest: Duration::from_secs(5), longest: Duration::MAX };

pub struct StateFile {
    pub path: PathBuf,
    pub saver: Saver,
    /// Whether the next snapshot does not follow from the one in the file.
    branches: Arc<AtomicBool>,
}

/// The saver's side.
struct Writer {
    path: PathBuf,
    branches: Arc<AtomicBool>,
    /// A hash of the builds that wrote the file, once it is known.
    builds: Option<u64>,
    /// Whether the file has had a copy made in this run.
    has_copy: bool,
}

impl StateFile {
    pub fn new(path: &Path, follows_crash: bool) -> Result<Self> {
        // A plugin may change the working folder, so the path is settled now.
        let (path, branches) = (std::path::absolute(path)?, Arc::default());
        let mut writer = Writer {
            path: path.clone(),
            branches: Arc::clone(&branches),
            builds: None,
            has_copy: follows_crash,
        };
        Ok(Self { path, saver: Saver::new(INTERVALS, move |bytes| writer.write(bytes))?, branches })
    }

    /// Has what the file holds now kept in a copy, since the game has gone elsewhere.
    pub fn note_branch(&self) {
        self.branches.store(true, Relaxed);
    }

    /// Has the saved present follow a migration that the game has been through while in its past.
    pub fn upgrade_present(&mut self, app: &mut App) {
        let mut upgrade = || -> Result<()> {
            let (stored, mut upgraded) = (std::fs::read(&self.path)?, Vec::new());
            app.host().upgrade_snapshot(&stored, &mut |part| upgraded.extend_from_slice(part))?;
            self.saver.write_now(upgraded)
        };
        if let Err(error) = upgrade() {
            log::warn!("{} does not follow this edit: {error:#}", self.path.display());
        }
        self.note_branch();
    }
}

impl Writer {
    fn write(&mut self, snapshot: &[u8]) -> Result<()> {
        let builds = Snapshot::builds_hash(snapshot);
        let branches = self.branches.swap(false, Relaxed);
        if branches || self.builds.is_none() || self.builds != builds {
            Snapshot::check_place(&self.path)?;
            let kept =
                self.keep_former(|former| branches || Snapshot::builds_hash(former) != builds);
            kept.inspect_err(|_| self.branches.store(branches, Relaxed))?;
        }
        Snapshot::write(&self.path, snapshot)?;
        self.builds = builds;
        Ok(())
    }

    /// The first copy of a run is `FILE.bak`, so that many reloads do not push it out. The latest of
    /// any others is `FILE.bak2`.
    fn keep_former(&mut self, differs: impl Fn(&[u8]) -> bool) -> Result<()> {
        let former = match std::fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            former => former.with_context(|| format!("cannot read {}", self.path.display()))?,
        };
        if differs(&former) {
            let copy = self.path.with_added_extension(if self.has_copy { "bak2" } else { "bak" });
            Snapshot::write(copy, &former).context("the former state cannot be kept")?;
            self.has_copy = true;
        }
        Ok(())
    }
}
