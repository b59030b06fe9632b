//! The thread that reads files and runs loaders.

use std::sync::{PoisonError, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};
use rekindle_api::__host::{Attachment, take_attachment};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::changes::digest_of;
use super::file::{MAX_MEBIBYTES, read};
use super::further_files;
use super::mods::{Folders, Location};
use crate::code::activity::{Activity, BuildStatus, CodeSite, JobCell};
use crate::code::failure;
use crate::store::{FurtherFiles, Loaded, Loader};

/// How long the game's end waits for a load that is under way.
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Job {
    pub ticket: u64,
    pub ty: String,
    pub location: Location,
    pub path: String,
    /// Weak, so that a loader which has gone does not run. One that is running holds its code.
    pub loader: Weak<Loader>,
    /// Of the bytes that this loader was last given.
    pub hash: Option<u64>,
    /// What it asked for then, and where to look for such files.
    pub further_files: FurtherFiles,
    pub folders: Folders,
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
                    let _ = finished.send(run(job, &activity, &activity.0.loader));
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
pub fn run(job: Job, activity: &Activity, cell: &JobCell) -> Done {
    let (reading, further_files) = load(&job, activity, cell);
    Done { job, reading, further_files }
}

fn load(job: &Job, activity: &Activity, cell: &JobCell) -> (Reading, Option<FurtherFiles>) {
    let file = read(&job.location, &job.path, MAX_MEBIBYTES);
    let Some(loader) = job.loader.upgrade() else { return (Reading::Needless, None) };
    let module = loader.origin.module.clone();
    let (hash, file) = match file {
        Ok(file) => (xxh3_64(&file), file),
        Err(cause) => return (Reading::Failed(module, cause, None), None),
    };
    if Some(hash) == job.hash && further_files::are_unchanged(&job.further_files, &job.folders) {
        return (Reading::Needless, None);
    }
    let site =
        CodeSite::intern(&module, CodeSite::LOADER, BuildStatus::Running, loader.origin.path());
    activity.0.asset.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&job.path);
    cell.begin(site, loader.origin.code_hash(), file.len() as u64);
    let (loaded, asked) = further_files::track(&job.path, &job.folders, || loader.load(&file));
    let hash_of_all =
        asked.values().fold(hash, |all, one| xxh3_64_with_seed(&one.to_le_bytes(), all));
    let loaded = loaded.map(|value| (digest_of(value.column(), hash_of_all), value));
    cell.end();
    let attachment = take_attachment();
    let reading = match loaded {
        Ok((digest, value)) => Reading::Loaded { value, attachment, file_hash: hash, digest },
        Err(failure) => Reading::Failed(module, failure.to_string(), Some(hash)),
    };
    (reading, Some(asked))
}
