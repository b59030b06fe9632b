//! Snapshots at intervals, written off the frame thread.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded};
use rekindle::App;
use rekindle::prelude::Embed;
use serde_json::{Value as Json, json};

/// The game runs so many times as long as a snapshot took before it takes the next, unless more play
/// would be at risk than the saver allows. That keeps snapshots within 1% of the time.
const RESPITE: u32 = 125;
/// Even then, it runs so many times as long.
const LEAST_RESPITE: u32 = 4;

/// How long a saver lets the game run between two snapshots.
pub struct Intervals {
    pub shortest: Duration,
    pub longest: Duration,
}

/// A snapshot, and what is to be done once it is written or has failed.
struct Job {
    snapshot: Result<Vec<u8>>,
    then: Option<Box<dyn FnOnce(Result<()>) + Send>>,
}

pub struct Saver {
    jobs: Sender<Job>,
    /// The memory of a snapshot that has been written. Fresh pages take longer than filling them.
    spare: Receiver<Vec<u8>>,
    intervals: Intervals,
    changed: bool,
    last: Option<Taken>,
    /// Until then, a snapshot at an interval is not read back. Without it, each is.
    trusted_until: Option<Instant>,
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
    pub fn new(
        intervals: Intervals,
        mut write: impl FnMut(&[u8]) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let ((jobs, queue), (written, spare)) = (bounded::<Job>(1), bounded(1));
        std::thread::Builder::new().name("rekindle-save".into()).spawn(move || {
            let mut failing = false;
            for Job { snapshot, then } in queue {
                let outcome = snapshot
                    .and_then(|bytes| write(&bytes).map(|()| drop(written.try_send(bytes))));
                let was_failing = std::mem::replace(&mut failing, outcome.is_err());
                match (then, outcome) {
                    (Some(then), outcome) => then(outcome),
                    (None, Err(error)) if !was_failing => {
                        log::warn!("the game is not being saved: {error:#}");
                    }
                    (None, _) => {}
                }
            }
        })?;
        Ok(Self { jobs, spare, intervals, changed: false, last: None, trusted_until: None })
    }

    pub fn note_change(&mut self) {
        self.changed = true;
    }

    pub fn has_changes(&self) -> bool {
        self.changed
    }

    /// Says whether it took a snapshot. It never waits for the disk.
    pub fn save_if_due(&mut self, app: &mut App, now: Instant) -> bool {
        let rested =
            self.last.as_ref().is_none_or(|last| now >= last.at + self.interval_after(last));
        let due = self.changed && rested && self.jobs.is_empty();
        if due {
            let snapshot = self.take(app);
            let _ = self.jobs.send(Job { snapshot, then: None });
        }
        due
    }

    /// Takes a snapshot, and has `then` called on another thread once that is written.
    pub fn save_and(&mut self, app: &mut App, then: impl FnOnce(Result<()>) + Send + 'static) {
        self.trusted_until = None;
        let snapshot = self.take(app);
        let _ = self.jobs.send(Job { snapshot, then: Some(Box::new(then)) });
    }

    /// Returns once the file is written.
    pub fn save_now(&mut self, app: &mut App) -> Result<()> {
        self.trusted_until = None;
        let snapshot = self.take(app);
        self.write_and_wait(snapshot).context("the game could not be saved")
    }

    /// As [`save_now`](Self::save_now), for a snapshot of another moment.
    pub fn write_now(&mut self, snapshot: Vec<u8>) -> Result<()> {
        self.write_and_wait(Ok(snapshot))
    }

    fn write_and_wait(&self, snapshot: Result<Vec<u8>>) -> Result<()> {
        let (waiter, outcome) = bounded(1);
        let then = Box::new(move |written| drop(waiter.send(written)));
        let _ = self.jobs.send(Job { snapshot, then: Some(then) });
        outcome.recv()?
    }

    fn take(&mut self, app: &mut App) -> Result<Vec<u8>> {
        self.changed = false;
        let readable = self.check_readable(app);
        let (start, mut bytes) = (Instant::now(), self.spare.try_recv().unwrap_or_default());
        bytes.clear();
        let taken = app.host().snapshot_parts(&mut |part| bytes.extend_from_slice(part));
        let (at, cost) = (Instant::now(), start.elapsed());
        crate::supervisor::note_measured();
        let usual_cost = self.last.as_ref().map_or(cost, |last| last.cost.min(cost));
        self.last = Some(Taken { at, cost, usual_cost, frame: app.time.frame, bytes: bytes.len() });
        Ok(readable.and(taken).map(|()| bytes)?)
    }

    /// Reading back is given its own 1% of the time, where the intervals may be shorter than that.
    fn check_readable(&mut self, app: &mut App) -> Result<(), rekindle::Error> {
        let (start, is_hurried) = (Instant::now(), self.intervals.longest < Duration::MAX);
        if self.trusted_until.is_some_and(|until| start < until) {
            return Ok(());
        }
        app.host().check_readable()?;
        self.trusted_until = is_hurried.then(|| start + start.elapsed() * RESPITE);
        Ok(())
    }

    fn interval_after(&self, last: &Taken) -> Duration {
        let Intervals { shortest, longest } = self.intervals;
        (last.usual_cost * RESPITE).clamp(shortest, longest).max(last.usual_cost * LEAST_RESPITE)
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
