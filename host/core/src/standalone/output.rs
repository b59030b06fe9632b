//! An exported game's events and log.

use std::collections::HashMap;
use std::io;
use std::sync::{Mutex, PoisonError};

use log::{Log, Metadata, Record};

use crate::code::activity::Progress;
use crate::runner::console::{Console, Format, divert_stdout, printable};
use crate::runner::event::Event;

pub struct Output {
    pub console: Console,
    progress: Progress,
    filter: env_filter::Filter,
    /// The linked modules, by the names of their crates.
    modules: Mutex<HashMap<&'static str, &'static str>>,
}

impl Output {
    /// Takes over standard output and the logger, for the rest of the process.
    pub fn start(json: bool, progress: Progress) -> io::Result<&'static Self> {
        let directives = std::env::var("RUST_LOG").unwrap_or_else(|_| crate::USUAL_LOG.into());
        let filter = env_filter::Builder::new().parse(&directives).build();
        let console = Console::new(if json { Format::Json } else { Format::Text(for_players) })?;
        if json {
            divert_stdout()?;
        }
        let output: &Self =
            Box::leak(Box::new(Self { console, progress, filter, modules: Mutex::default() }));
        log::set_max_level(output.filter.filter());
        log::set_logger(output).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(output)
    }

    pub fn emit(&self, event: &Event) {
        // A line that the game is printing is finished first.
        let _turn = io::stdout().lock();
        self.console.write(event, self.progress.frame());
    }

    /// Has a crate's log records appear under its module's name, as a plugin's do.
    pub fn name(&self, krate: &'static str, module: &'static str) {
        self.modules.lock().unwrap_or_else(PoisonError::into_inner).insert(krate, module);
    }

    /// The module that a record with this target is from.
    fn source<'a>(&self, target: &'a str) -> &'a str {
        let krate = target.split("::").next().unwrap_or(target);
        let modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        modules.get(krate).copied().unwrap_or(if krate == "rekindle" { krate } else { target })
    }
}

/// A player is told only of trouble, and of what the game logs.
fn for_players(event: &Event, _frame: u64) -> Option<String> {
    let text = match event {
        Event::Rejected { path, reason } => format!("rejected {}: {reason}", path.display()),
        Event::Waiting { path, reason } => format!("waiting {}: {reason}", path.display()),
        Event::Faulted { module, system, message, .. } => {
            format!("faulted {module} in `{system}`: {message}")
        }
        Event::Log { module, level, message } => {
            format!("{} {module}: {message}", level.as_str().to_lowercase())
        }
        _ => return None,
    };
    // With its further lines indented, no text can pass for another event.
    Some(printable(text.trim_end()).replace('\n', "\n    ") + "\n")
}

impl Log for Output {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let target = self.source(metadata.target());
        self.filter.enabled(&Metadata::builder().level(metadata.level()).target(target).build())
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            self.emit(&Event::log(self.source(record.target()), record));
        }
    }

    fn flush(&self) {}
}
