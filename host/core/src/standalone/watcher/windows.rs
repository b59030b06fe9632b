//! How a child is stopped and how it ends, on Windows.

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
