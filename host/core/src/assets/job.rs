//! One load: reading an asset's file, and running its loader.

use std::sync::{PoisonError, Weak};

use rekindle_api::__host::{Attachment, end_sharing, take_attachment};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::changes::digest_of;
use super::file::{MAX_MEBIBYTES, read};
use super::further_files::{self, Load};
use super::loaders::reads;
use super::mods::{Folders, Location};
use crate::asset_path::files_and_parts;
use crate::code::activity::{Activity, BuildStatus, CodeSite, JobCell};
use crate::store::{Asset, Contents, FurtherFiles, Loaded, Loader};

/// Where a loader's bytes come from.
pub enum Origin {
    File { path: String, part: Option<String>, location: Location },
    Code(Contents),
}

impl Origin {
    pub fn of(asset: &Asset, loader: &Loader, folders: &Folders) -> Result<Self, String> {
        if let Some(contents) = &asset.made {
            return Ok(Self::Code(contents.clone()));
        }
        let found = files_and_parts(&asset.path).find(|(file, _)| reads(loader, file));
        let (path, part) = found.unwrap_or((&asset.path, None));
        let location = folders.locate(path)?;
        Ok(Self::File { path: path.into(), part: part.map(Into::into), location })
    }
}

pub struct Job {
    pub ticket: u64,
    pub ty: String,
    pub origin: Origin,
    pub path: String,
    /// Weak, so that a loader which has gone does not run. One that is running holds its code.
    pub loader: Weak<Loader>,
    /// Of the bytes that this loader was last given.
    pub hash: Option<u64>,
    /// What it asked for then, and where to look for such files.
    pub further_files: FurtherFiles,
    pub folders: Folders,
    /// The loaders that it can hand contents on to.
    pub makers: Vec<Weak<Loader>>,
}

impl Job {
    /// The asset's path without any part.
    pub fn file(&self) -> &str {
        match &self.origin {
            Origin::File { path, .. } => path,
            Origin::Code(_) => &self.path,
        }
    }

    pub fn part(&self) -> Option<&str> {
        match &self.origin {
            Origin::File { part, .. } => part.as_deref(),
            Origin::Code(_) => None,
        }
    }
}

pub struct Done {
    pub job: Job,
    pub reading: Reading,
    /// What the loader has asked for, if it ran.
    pub further_files: Option<FurtherFiles>,
}

pub enum Reading {
    Loaded {
        value: Loaded,
        attachment: Option<Attachment>,
        file_hash: u64,
        digest: u64,
    },
    /// The loader's module, the cause, and the hash of the file if it could be read.
    Failed(String, String, Option<u64>),
    /// The files are as they were, or the loader has gone.
    Needless,
}

struct HashedFile {
    bytes: Vec<u8>,
    hash: u64,
}

/// Runs jobs that are all for one file, and were all sent before the first of them begins. So they can share
/// one reading of it.
#[derive(Default)]
pub struct Batch {
    /// Where the file was read from, and what came of that.
    file: Option<(Location, Result<HashedFile, String>)>,
    /// What the loaders of parts have asked for. A later one may use it without asking.
    asked_by_parts: FurtherFiles,
    /// The last further files that were found to be unchanged.
    unchanged: FurtherFiles,
}

impl Batch {
    /// `cell` is where the calling thread notes what it runs.
    pub fn run(&mut self, job: Job, activity: &Activity, cell: &JobCell) -> Done {
        let (reading, further_files) = self.load(&job, activity, cell);
        Done { job, reading, further_files }
    }

    fn load(
        &mut self,
        job: &Job,
        activity: &Activity,
        cell: &JobCell,
    ) -> (Reading, Option<FurtherFiles>) {
        // The asset folder, or the mods, may have changed between two jobs.
        if let Origin::File { location, .. } = &job.origin
            && self.file.as_ref().is_some_and(|(former, _)| former != location)
        {
            *self = Self::default();
        }
        let file = match &job.origin {
            Origin::Code(made) => Ok((&*made.bytes, made.hash)),
            Origin::File { path, location, .. } => {
                let (_, file) = self.file.get_or_insert_with(|| {
                    let file = read(location, path, MAX_MEBIBYTES)
                        .map(|bytes| HashedFile { hash: xxh3_64(&bytes), bytes });
                    (location.clone(), file)
                });
                file.as_ref().map(|file| (&*file.bytes, file.hash))
            }
        };
        let Some(loader) = job.loader.upgrade() else { return (Reading::Needless, None) };
        let module = loader.origin.module.clone();
        let (file, hash) = match file {
            Ok(file) => file,
            Err(cause) => return (Reading::Failed(module, cause.clone(), None), None),
        };
        if Some(hash) == job.hash
            && (self.unchanged == job.further_files
                || further_files::are_unchanged(&job.further_files, &job.folders))
        {
            self.unchanged.clone_from(&job.further_files);
            return (Reading::Needless, None);
        }

        let site =
            CodeSite::intern(&module, CodeSite::LOADER, BuildStatus::Running, loader.origin.path());
        activity.0.asset.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&job.path);
        cell.begin(site, loader.origin.code_hash(), file.len() as u64);
        let (part, makers) = (job.part().map(Into::into), job.makers.clone());
        let load = Load { part, makers, ..Load::of(job.file(), &job.folders) };
        let (loaded, mut asked) = further_files::track(load, || loader.load(file));
        let hash_of_all =
            asked.values().fold(hash, |all, one| xxh3_64_with_seed(&one.to_le_bytes(), all));
        let loaded = loaded.map(|value| match job.origin {
            Origin::Code(_) => (hash, value),
            Origin::File { .. } => (digest_of(value.column(), hash_of_all), value),
        });
        cell.end();
        if job.part().is_some() {
            self.asked_by_parts.append(&mut asked);
            asked.clone_from(&self.asked_by_parts);
        }
        let attachment = take_attachment();
        let reading = match loaded {
            Ok((digest, value)) => Reading::Loaded { value, attachment, file_hash: hash, digest },
            Err(failure) => Reading::Failed(module, failure.to_string(), Some(hash)),
        };
        (reading, Some(asked))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        end_sharing();
    }
}
