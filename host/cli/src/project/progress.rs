//! Waiting for a build's tools, and showing how a long build is getting on.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, select_biased};

/// The age from which a build shows its progress.
const LONG: Duration = Duration::from_secs(1);
/// How long such a build may be silent.
const SILENCE: Duration = Duration::from_secs(5);

/// The build is no longer wanted.
pub struct Stopped;

pub struct Progress<'a> {
    /// Closed when the build is no longer wanted.
    stopped: &'a Receiver<()>,
    show: &'a dyn Fn(String),
    began: Instant,
    /// When the next line is to be shown, at the latest.
    due: Instant,
    unshown: Option<String>,
}

impl<'a> Progress<'a> {
    pub fn new(began: Instant, stopped: &'a Receiver<()>, show: &'a dyn Fn(String)) -> Self {
        Self { stopped, show, began, due: began + LONG, unshown: None }
    }

    /// Notes what the build is doing now.
    pub fn note(&mut self, line: String) {
        self.unshown = Some(line);
    }

    /// Waits for the next message from the tools.
    pub fn next<M>(&mut self, messages: &Receiver<M>) -> Result<M, Stopped> {
        loop {
            let age = self.began.elapsed();
            if age >= LONG && (self.unshown.is_some() || Instant::now() >= self.due) {
                let waiting = || format!("{:>12} for {} s", "Building", age.as_secs());
                (self.show)(self.unshown.take().unwrap_or_else(waiting));
                self.due = Instant::now() + SILENCE;
            }
            select_biased! {
                recv(self.stopped) -> _ => return Err(Stopped),
                recv(messages) -> message => return message.map_err(|_| Stopped),
                default(self.due.saturating_duration_since(Instant::now())) => {}
            }
        }
    }
}
