//! Snapshots at intervals, written off the frame thread.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Sender, bounded};
use rekindle::{App, Snapshot};
use serde_json::{Value as Json, json};

use crate::supervisor::Session;

/// The game runs at least so many times as long as a snapshot took before it takes the next.
/// That keeps snapshots within 1% of the time, though it goes by the cheaper of the last two.
const RESPITE: u32 = 125;

type Write = fn(&Path, &[u8]) -> Result<()>;
/// A snapshot, and who waits for it to be written.
type Job = (Result<Vec<u8>>, Option<Sender<Result<()>>>);

pub struct Saver {
    jobs: Sender<Job>,
    interval: Duration,
    changed: bool,
    last: Option<Taken>,
}

struct Taken {
    at: Instant,
    cost: Duration,
    /// The lesser of this cost and the one before, since the thread may just have been preempted.
    usual_cost: Duration,
    frame: u64,
    bytes: usize,
}

impl Saver {
    /// For a file that must outlast a power cut.
    pub fn durable(path: PathBuf, interval: Duration) -> Result<Self> {
        Self::new(path, interval, |path, bytes| Ok(Snapshot::write(path, bytes)?))
    }

    /// For a file that need only outlast the process.
    pub fn quick(path: PathBuf, interval: Duration) -> Result<Self> {
        Self::new(path, interval, Session::replace)
    }

    fn new(path: PathBuf, interval: Duration, write: Write) -> Result<Self> {
        let (jobs, queue) = bounded::<Job>(1);
        std::thread::Builder::new().name("rekindle-save".into()).spawn(move || {
            let mut failing = false;
            for (snapshot, waiter) in queue {
                let outcome = snapshot.and_then(|bytes| write(&path, &bytes));
                let was_failing = std::mem::replace(&mut failing, outcome.is_err());
                match (waiter, outcome) {
                    (Some(waiter), outcome) => drop(waiter.send(outcome)),
                    (None, Err(error)) if !was_failing => {
                        log::warn!("the game is not being saved: {error:#}");
                    }
                    (None, _) => {}
                }
            }
        })?;
        Ok(Self { jobs, interval, changed: false, last: None })
    }

    pub fn note_change(&mut self) {
        self.changed = true;
    }

    /// Says whether it took a snapshot. It never waits for the disk.
    pub fn save_if_due(&mut self, app: &App, now: Instant) -> bool {
        let rested =
            self.last.as_ref().is_none_or(|last| now >= last.at + self.interval_after(last));
        let due = self.changed && rested && self.jobs.is_empty();
        if due {
            let snapshot = self.take(app);
            let _ = self.jobs.send((snapshot, None));
        }
        due
    }

    /// Returns once the file is written.
    pub fn save_now(&mut self, app: &App) -> Result<()> {
        let (waiter, outcome) = bounded(1);
        let snapshot = self.take(app);
        let _ = self.jobs.send((snapshot, Some(waiter)));
        outcome.recv()?.context("the game could not be saved")
    }

    fn take(&mut self, app: &App) -> Result<Vec<u8>> {
        let start = Instant::now();
        let snapshot = app.snapshot();
        let (at, bytes) = (Instant::now(), snapshot.as_ref().map_or(0, Vec::len));
        let cost = at - start;
        let usual_cost = self.last.as_ref().map_or(cost, |last| last.cost.min(cost));
        self.last = Some(Taken { at, cost, usual_cost, frame: app.time.frame, bytes });
        self.changed = false;
        Ok(snapshot?)
    }

    fn interval_after(&self, last: &Taken) -> Duration {
        self.interval.max(last.usual_cost * RESPITE)
    }

    /// The last snapshot, for `ctl status`.
    pub fn describe(&self) -> Option<Json> {
        self.last.as_ref().map(|last| {
            json!({
                "frame": last.frame,
                "bytes": last.bytes,
                "pause_ms": last.cost.as_micros() as f64 / 1e3,
                "interval_ms": self.interval_after(last).as_millis() as u64,
            })
        })
    }
}
