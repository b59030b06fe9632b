//! How a child is stopped and how it ends, on Linux and macOS.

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
                std::thread::sleep(std::time::Duration::from_millis(500));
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
