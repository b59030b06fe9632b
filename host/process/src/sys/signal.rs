//! What a process is told from outside.

use std::time::{Duration, Instant};

/// One request can arrive twice, as when it is sent to a process and then to its group.
const ECHO: Duration = Duration::from_secs(1);

pub enum Signal {
    /// Ctrl-C, a request to terminate, or the end of the terminal.
    Stop,
    /// The same again, from a user who will wait no longer.
    StopNow,
    /// A child may have ended.
    Child,
}

/// Tells a first request to stop from a later one.
#[derive(Default)]
pub struct Urgency {
    first_stop: Option<Instant>,
}

impl Urgency {
    pub fn of_next_stop(&mut self) -> Signal {
        match self.first_stop.get_or_insert_with(Instant::now).elapsed() < ECHO {
            true => Signal::Stop,
            false => Signal::StopNow,
        }
    }
}
