//! The thread that reads files and runs loaders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};
use rekindle_api::__host::{Attachment, take_attachment};
use xxhash_rust::xxh3::xxh3_64;

use super::changes::digest_of;
use super::folder::files_in;
use super::mods::Location;
use crate::code::activity::{Activity, BuildStatus, CodeSite, JobCell};
use crate::code::failure;
use crate::store::{Loaded, Loader};

/// How long the game's end waits for a load that is under way.
const FAREWELL: Duration = Duration::from_secs(1);
/// A loader gets the whole of its file in memory.
const MAX_MEBIBYTES: u64 = 4 << 10;

pub struct Job {
    pub ticket: u64,
    pub ty: String,
    pub location: Location,
    pub path: String,
    /// Weak, so that a loader which has gone does not run. One that is running holds its code.
    pub loader: Weak<Loader>,
    /// Of the bytes that this loader was last given.
    pub hash: Option<u64>,
}

pub struct Done {
    pub job: Job,
    pub reading: Reading,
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
    /// The file is as it was, or the loader has gone.
    Needless,
}

pub struct Thread {
    /// `None` only wakes it.
    jobs: Sender<Option<Job>>,
    done: Receiver<Done>,
    /// The thread, and a channel whose end stops it.
    running: Option<(Sender<()>, JoinHandle<()>)>,
    #[cfg(feature = "plugins")]
    _waker: rekindle_loader::RetireGuard,
}

impl Thread {
    pub fn start(activity: Activity) -> Self {
        let ((jobs, queue), (finished, done)) = (unbounded::<Option<Job>>(), unbounded());
        let (stop, stopped) = bounded(0);
        let work = move || {
            failure::host_this_thread();
            failure::set_quiet(true);
            loop {
                #[cfg(feature = "plugins")]
                rekindle_loader::run_retired_destructors();
                let job = select_biased! {
                    recv(stopped) -> _ => return,
                    recv(queue) -> job => job.ok().flatten(),
                };
                if let Some(job) = job {
                    let _ = finished
                        .send(Done { reading: run(&job, &activity, &activity.0.loader), job });
                }
            }
        };
        let thread = std::thread::Builder::new().name("rekindle-assets".into()).spawn(work);
        let thread = thread.expect("the system should have a thread to spare for assets");
        Self {
            #[cfg(feature = "plugins")]
            _waker: {
                let jobs = jobs.clone();
                rekindle_loader::on_retire(move || drop(jobs.send(None)))
            },
            jobs,
            done,
            running: Some((stop, thread)),
        }
    }

    pub fn send(&self, job: Job) {
        let _ = self.jobs.send(Some(job));
    }

    pub fn receive(&self, patience: Duration) -> Option<Done> {
        if patience.is_zero() {
            self.done.try_recv().ok()
        } else {
            self.done.recv_timeout(patience).ok()
        }
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // The results' channel closes as the thread ends. One that is stuck in a loader is left
            // to itself, and holds that loader's code.
            let deadline = Instant::now() + FAREWELL;
            let end =
                std::iter::repeat_with(|| self.done.recv_deadline(deadline).err()).flatten().next();
            if end.is_some_and(|end| end.is_disconnected()) {
                let _ = thread.join();
            }
        }
    }
}

/// `cell` is where the calling thread notes what it runs.
pub fn run(job: &Job, activity: &Activity, cell: &JobCell) -> Reading {
    let file = read(&job.location, &job.path, MAX_MEBIBYTES);
    let Some(loader) = job.loader.upgrade() else { return Reading::Needless };
    let module = loader.origin.module.clone();
    let (hash, file) = match file {
        Ok(file) => (xxh3_64(&file), file),
        Err(cause) => return Reading::Failed(module, cause, None),
    };
    if Some(hash) == job.hash {
        return Reading::Needless;
    }
    let site =
        CodeSite::intern(&module, CodeSite::LOADER, BuildStatus::Running, loader.origin.path());
    activity.0.asset.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&job.path);
    cell.begin(site, loader.origin.code_hash(), file.len() as u64);
    let loaded = loader.load(&file).map(|value| (digest_of(value.column(), hash), value));
    cell.end();
    let attachment = take_attachment();
    match loaded {
        Ok((digest, value)) => Reading::Loaded { value, attachment, file_hash: hash, digest },
        Err(failure) => Reading::Failed(module, failure.to_string(), Some(hash)),
    }
}

fn unreadable(file: &Path, error: &std::io::Error) -> String {
    format!("{} cannot be read: {error}", file.display())
}

/// A file's path without links, unless it leads out of `dir`.
fn resolve(dir: &Path, file: &Path) -> Result<PathBuf, String> {
    let [dir, real] =
        [dir, file].map(|path| path.canonicalize().map_err(|it| unreadable(file, &it)));
    match (real?, dir?) {
        (real, dir) if real.starts_with(&dir) => Ok(real),
        _ => Err("a link leads out of the asset folder; copy the file into it".into()),
    }
}

/// What a folder's loader is given: the paths of its files, sorted, each with a zero after it.
fn list(Location { dir, file, overlays }: &Location, path: &str) -> Result<Vec<u8>, String> {
    let mut files = BTreeSet::new();
    let overlays = overlays.iter().map(|dir| (dir, dir.join(path)));
    for (dir, folder) in overlays.chain([(dir, file.clone())]) {
        if !matches!(folder.try_exists(), Ok(false)) {
            let found = files_in(&resolve(dir, &folder)?, path);
            files.extend(found.map_err(|error| unreadable(&folder, &error))?);
        }
    }
    Ok(String::from_iter(files.into_iter().map(|file| file + "\0")).into_bytes())
}

/// Reads the asset `path`.
pub fn read(location: &Location, path: &str, max_mebibytes: u64) -> Result<Vec<u8>, String> {
    if path.ends_with('/') {
        return list(location, path);
    }
    let Location { dir, file, .. } = location;
    let (real, unreadable) = (resolve(dir, file)?, |error| unreadable(file, &error));
    if !real.is_file() {
        return Err(format!("{} is not a file", file.display()));
    }
    if real.metadata().map_err(unreadable)?.len() > max_mebibytes << 20 {
        let limit = match max_mebibytes {
            ..1024 => format!("{max_mebibytes} MiB"),
            _ => format!("{} GiB", max_mebibytes >> 10),
        };
        return Err(format!("{} has over {limit}; split it up", file.display()));
    }
    std::fs::read(&real).map_err(unreadable)
}
