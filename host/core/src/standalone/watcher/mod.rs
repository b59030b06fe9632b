//! Tells a player what has gone wrong, and keeps the game's log.
//!
//! No process can be relied on to tell of its own crash. So the one that the player starts only watches: it runs the
//! same command line in a child, and passes on what that writes, with a copy to the log.

mod log_file;
mod relay;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub(super) mod system;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::runner::console::printable;
use crate::{Frontend, data_dir};
use log_file::LogFile;
use relay::relay;

/// The variable that makes a process the child. It has the watcher's id.
const WATCHER: &str = "REKINDLE_WATCHER";
/// The variable that makes a process show its text, and do nothing else.
const ALERT: &str = "REKINDLE_ALERT";
const LOG: &str = "game.log";
/// The most letters of a message that a box shows. The log has the rest.
const MAX_ALERT: usize = 600;

/// An exported game, as its player meets it.
#[derive(Clone)]
pub struct Watcher {
    name: &'static str,
    /// Whether anybody is there to close a box.
    has_player: bool,
}

impl Watcher {
    /// Comes first in `main`. It gives an exit code if this process was only to show a box.
    pub fn begin<F: Frontend>(name: &str) -> Option<ExitCode> {
        crate::runner::console::join_parents_console();
        let text = std::env::var(ALERT).ok()?;
        F::alert(name, &text);
        Some(ExitCode::SUCCESS)
    }

    /// `has_player` is false for a server or a test.
    pub fn new(name: &'static str, has_player: bool) -> Self {
        Self { name, has_player }
    }

    /// The player's folder for the game.
    pub fn folder(&self) -> Option<PathBuf> {
        Some(data_dir()?.join(self.name))
    }

    /// Runs the game in a child, and gives its exit code. In that child, it returns at once with none.
    pub fn watch(&self) -> Option<ExitCode> {
        if let Ok(watcher) = std::env::var(WATCHER) {
            system::stop_with(watcher);
            return None;
        }
        let outcome = self.run_child();
        Some(
            outcome.unwrap_or_else(|error| {
                self.fail(&format!("the game could not be started: {error}"))
            }),
        )
    }

    /// Tells of the error that ends the game, and gives the exit code for it.
    pub fn fail(&self, message: &str) -> ExitCode {
        let _ = writeln!(io::stderr(), "error: {}", printable(message));
        self.alert(&format!("The game cannot go on: {message}"));
        ExitCode::FAILURE
    }

    /// Shows the player a box, from a process of its own, which holds up no frame and outlasts the game.
    pub fn alert(&self, message: &str) {
        let Some(program) = std::env::current_exe().ok().filter(|_| self.has_player) else {
            return;
        };
        let mut text = printable(&String::from_iter(message.chars().take(MAX_ALERT)));
        if let Some(log) = self.folder().map(|dir| dir.join(LOG)).filter(|log| log.is_file()) {
            text += &format!("\n\nThe log is {}", log.display());
        }
        let mut command = Command::new(program);
        command.env(ALERT, text).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        if let Ok(mut child) = command.spawn() {
            std::thread::spawn(move || child.wait());
        }
    }

    fn run_child(&self) -> io::Result<ExitCode> {
        let is_stopping = Arc::new(AtomicBool::new(false));
        for &signal in system::STOP_SIGNALS {
            signal_hook::flag::register(signal, Arc::clone(&is_stopping))?;
        }
        super::catch_full_files()?;
        let mut log = self.folder().map(|dir| LogFile::begin(&dir.join(LOG)));
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).env(WATCHER, std::process::id().to_string());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let status = relay(&mut child, &is_stopping, &mut log)?;

        let Some(cause) = system::crash_of(status) else { return Ok(system::exit_code(status)) };
        let message = format!("the game has crashed: {cause} ({status})");
        let line = format!("error: {message}\n");
        log.iter_mut().for_each(|log| log.write(line.as_bytes()));
        let _ = io::stderr().write_all(line.as_bytes());
        self.alert(&format!("The game has crashed: {cause}."));
        Ok(system::exit_code(status))
    }
}
