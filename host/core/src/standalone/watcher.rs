//! Tells a player what has gone wrong, and keeps the game's log.
//!
//! No process can be relied on to tell of its own crash. So the one that the player starts only watches: it runs the
//! same command line in a child, and passes on what that writes, with a copy to the log.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender, bounded};

use super::log_file::LogFile;
use crate::runner::console::printable;
use crate::{Frontend, data_dir};

/// The variable that makes a process the child. It has the watcher's id.
const WATCHER: &str = "REKINDLE_WATCHER";
/// The variable that makes a process show its text, and do nothing else.
const ALERT: &str = "REKINDLE_ALERT";
const LOG: &str = "game.log";
/// The time between looks at the child and at signals.
const GLANCE: Duration = Duration::from_millis(50);
/// The most letters of a message that a box shows. The log has the rest.
const MAX_ALERT: usize = 600;

/// An exported game, as its player meets it.
#[derive(Clone)]
pub struct Watcher {
    name: &'static str,
    /// Whether anybody is there to close a box.
    has_player: bool,
}

#[derive(Clone, Copy)]
enum Stream {
    Output,
    Errors,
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

/// Passes on what a child writes, and the requests to stop, until it has ended.
fn relay(
    child: &mut Child,
    is_stopping: &AtomicBool,
    log: &mut Option<LogFile>,
) -> io::Result<ExitStatus> {
    let (sender, parts) = bounded(0);
    read_on(child.stdout.take().expect("it is piped"), Stream::Output, sender.clone())?;
    read_on(child.stderr.take().expect("it is piped"), Stream::Errors, sender)?;
    // A program that the game has started may keep the pipes open, so silence after its end counts too.
    let mut has_ended = false;
    loop {
        match parts.recv_timeout(GLANCE) {
            Ok((stream, bytes)) => {
                log.iter_mut().for_each(|log| log.write(&bytes));
                let written = match stream {
                    Stream::Output => {
                        io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())
                    }
                    Stream::Errors => io::stderr().write_all(&bytes),
                };
                let has_lost_reader =
                    written.is_err_and(|it| it.kind() == io::ErrorKind::BrokenPipe);
                if has_lost_reader && matches!(stream, Stream::Output) {
                    is_stopping.store(true, Relaxed);
                }
            }
            Err(RecvTimeoutError::Timeout) if !has_ended => has_ended = child.try_wait()?.is_some(),
            Err(_) => return child.wait(),
        }
        if is_stopping.swap(false, Relaxed) && !has_ended {
            system::ask_to_stop(child);
        }
    }
}

fn read_on(
    mut pipe: impl Read + Send + 'static,
    stream: Stream,
    parts: Sender<(Stream, Vec<u8>)>,
) -> io::Result<()> {
    let read = move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) if parts.send((stream, buffer[..length].to_vec())).is_ok() => {}
                _ => return,
            }
        }
    };
    std::thread::Builder::new().spawn(read).map(drop)
}

#[cfg(unix)]
pub(super) mod system {
    use std::os::unix::process::{ExitStatusExt, parent_id};
    use std::process::{Child, ExitCode, ExitStatus};

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGABRT, SIGBUS, SIGHUP, SIGINT, SIGKILL, SIGSEGV, SIGTERM};

    pub const STOP_SIGNALS: &[i32] = &[SIGINT, SIGTERM, SIGHUP];

    pub fn ask_to_stop(child: &Child) {
        let _ = kill_process(Pid::from_child(child), Signal::TERM);
    }

    /// Has this process stop in good order once its parent is killed, if that is the watcher.
    pub fn stop_with(watcher: String) {
        let is_there = move || parent_id().to_string() == watcher;
        if is_there() {
            std::thread::spawn(move || {
                while is_there() {
                    std::thread::sleep(super::GLANCE * 10);
                }
                signal_hook::low_level::raise(SIGTERM)
            });
        }
    }

    pub fn crash_of(status: ExitStatus) -> Option<&'static str> {
        Some(match status.signal().filter(|signal| !STOP_SIGNALS.contains(signal))? {
            SIGSEGV | SIGBUS => "it used memory that is not its own",
            SIGABRT => "it met an error that it cannot recover from",
            SIGKILL => "it was killed, as happens when memory runs out",
            _ => "the system has ended it",
        })
    }

    /// As a shell would give it.
    pub fn exit_code(status: ExitStatus) -> ExitCode {
        (status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8).into()
    }
}

#[cfg(windows)]
pub(super) mod system {
    use std::process::{Child, ExitCode, ExitStatus};

    use signal_hook::consts::{SIGINT, SIGTERM};

    pub const STOP_SIGNALS: &[i32] = &[SIGINT, SIGTERM];

    /// A console tells all its processes of Ctrl-C.
    pub fn ask_to_stop(_: &Child) {}

    /// Without the watcher, the game ends at its next line of output, or when its window is closed.
    pub fn stop_with(_: String) {}

    pub fn crash_of(status: ExitStatus) -> Option<&'static str> {
        const CTRL_C: u32 = 0xC000_013A;

        Some(match status.code()? as u32 {
            ..0x8000_0000 | CTRL_C => return None,
            0xC000_0005 => "it used memory that is not its own",
            0xC000_00FD => "it overflowed its stack",
            _ => "it met an error that it cannot recover from",
        })
    }

    pub fn exit_code(status: ExitStatus) -> ExitCode {
        status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1).into()
    }
}
