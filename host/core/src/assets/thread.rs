//! The thread that reads files and runs loaders.

use std::collections::{HashMap, VecDeque};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded, select_biased, unbounded};

use super::job::{Batch, Done, Job};
use crate::code::activity::Activity;
use crate::code::failure;

/// How long the game's end waits for a load that is under way.
const FAREWELL: Duration = Duration::from_secs(1);

/// The jobs that wait, by their files.
#[derive(Default)]
struct Backlog {
    order: VecDeque<String>,
    by_file: HashMap<String, Vec<Job>>,
}

impl Backlog {
    fn add(&mut self, job: Job) {
        let jobs = self.by_file.entry(job.file().into()).or_insert_with_key(|file| {
            self.order.push_back(file.clone());
            Vec::new()
        });
        jobs.push(job);
    }

    /// All that are for the file which has waited longest.
    fn take(&mut self) -> Vec<Job> {
        self.order.pop_front().and_then(|file| self.by_file.remove(&file)).unwrap_or_default()
    }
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
            let mut backlog = Backlog::default();
            loop {
                #[cfg(feature = "plugins")]
                rekindle_loader::run_retired_destructors();
                if backlog.order.is_empty() {
                    select_biased! {
                        recv(stopped) -> _ => return,
                        recv(queue) -> job => job.into_iter().flatten().for_each(|it| backlog.add(it)),
                    }
                }
                queue.try_iter().flatten().for_each(|job| backlog.add(job));
                let mut batch = Batch::default();
                for job in backlog.take() {
                    if stopped.try_recv() == Err(TryRecvError::Disconnected) {
                        return;
                    }
                    let _ = finished.send(batch.run(job, &activity, &activity.0.loader));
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
