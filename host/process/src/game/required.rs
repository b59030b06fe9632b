//! `--require`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rekindle::{App, ModuleState, nearest};

/// The time between checks, when no event gives a reason for one.
const INTERVAL: Duration = Duration::from_millis(250);

/// The modules that the game ends without.
pub struct Required {
    names: Vec<String>,
    due: Instant,
}

impl Required {
    pub fn new(names: Vec<String>) -> Self {
        Self { names, due: Instant::now() }
    }

    /// Has the next check made without delay.
    pub fn note_change(&mut self) {
        self.due = Instant::now();
    }

    /// Fails if a check is due and one of the modules is not running.
    pub fn check(&mut self, app: &App, now: Instant) -> Result<()> {
        if self.names.is_empty() || now < self.due {
            return Ok(());
        }
        self.due = now + INTERVAL;
        let modules = app.modules();
        for name in &self.names {
            let reason = match modules.iter().find(|it| it.name == *name).map(|it| &it.state) {
                Some(ModuleState::Running) => continue,
                Some(ModuleState::Faulted(message)) => format!("has faulted: {message}"),
                Some(_) => "is disabled".to_owned(),
                None => {
                    format!("is not loaded{}", nearest(name, modules.iter().map(|it| &it.name)))
                }
            };
            bail!("the required module `{name}` {reason}");
        }
        Ok(())
    }
}
