//! Requests to stop, and news of children.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use rustix::process::{Pid, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use crate::sys::signal::{Signal, Urgency};

pub struct Signals {
    source: signal_hook::iterator::Signals,
    urgency: Urgency,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        let source = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGCHLD])?;
        // With this caught, a write past `ulimit -f` fails as it does on a full disk.
        signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default())?;
        if !ignores_hangups() {
            source.add_signal(SIGHUP)?;
        }
        Ok(Self { source, urgency: Urgency::default() })
    }

    pub fn wait(&mut self) -> Signal {
        match self.source.forever().next() {
            Some(SIGCHLD) => Signal::Child,
            _ => self.urgency.of_next_stop(),
        }
    }
}

/// Whether the process runs under `nohup`.
#[allow(unsafe_code)]
fn ignores_hangups() -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only asks.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn ask_to_stop(child: &Child) {
    use rustix::process::Signal;

    // The second is for a child that has been suspended.
    for signal in [Signal::TERM, Signal::CONT] {
        let _ = kill_process(Pid::from_child(child), signal);
    }
}

/// Whether a process was ended by a request to stop, before it was ready to catch one.
pub fn was_asked_to_stop(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(SIGINT | SIGTERM | SIGHUP))
}
