//! This process's streams and memory, and a second process of the same program.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::process::CommandExt;
pub use std::os::unix::process::parent_id;
use std::process::{Child, Command};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Resource, getrlimit};

use super::kernel;
use crate::sys::Listener;

/// The variable that tells a child the descriptor of its listener.
const LISTENER: &str = "REKINDLE_LISTENER";

/// Waits end on time here as they are.
pub fn sharpen_timers() {}

/// Whether a write to standard output or standard error would have to wait for its reader.
pub fn is_output_full() -> bool {
    let streams = [rustix::stdio::stdout(), rustix::stdio::stderr()];
    let mut streams = streams.map(|stream| PollFd::from_borrowed_fd(stream, PollFlags::OUT));
    poll(&mut streams, Some(&Timespec::default())).is_ok_and(|ready| ready < streams.len())
}

/// Whether the process has used three quarters of the descriptors that it may have.
pub fn is_short_of_files() -> bool {
    let Some(limit) = getrlimit(Resource::Nofile).current else { return false };
    // A new descriptor gets the lowest number that is free.
    io::stdout()
        .as_fd()
        .try_clone_to_owned()
        .map_or(true, |file| file.as_raw_fd() as u64 > limit / 4 * 3)
}

/// This program, with the same arguments.
pub fn this_command() -> io::Result<Command> {
    // The path gives the process its name. Once the file has been replaced, only Linux's link works.
    let program = std::env::current_exe().ok().filter(|path| path.exists());
    let mut command = Command::new(program.unwrap_or_else(|| "/proc/self/exe".into()));
    let mut arguments = std::env::args_os();
    command.arg0(arguments.next().unwrap_or_default()).args(arguments);
    Ok(command)
}

/// Runs a command in this process's place. It returns only if that fails.
pub fn become_command(mut command: Command) -> io::Error {
    command.exec()
}

/// Starts [this program](this_command) again, and hands it any `listener`. The calling thread must
/// outlive the child.
#[allow(unsafe_code)]
pub fn spawn_child(mut command: Command, listener: Option<&Listener>) -> io::Result<Child> {
    let (descriptor, parent) = (listener.map(AsRawFd::as_raw_fd), std::process::id());
    command.env_remove(LISTENER).envs(descriptor.map(|it| (LISTENER, it.to_string())));

    let prepare = move || {
        if let Some(descriptor) = descriptor {
            // SAFETY: `listener` is borrowed until the fork is over, so the child has it open.
            fcntl_setfd(unsafe { BorrowedFd::borrow_raw(descriptor) }, FdFlags::empty())?;
        }
        kernel::tie_to_parent()?;
        if parent_id() == parent { Ok(()) } else { Err(Errno::SRCH.into()) }
    };
    // SAFETY: `prepare` makes only system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(prepare) }.spawn()
}

/// Gives any listener from [`spawn_child`], and has this process end when its parent does, however
/// that happens. Call it once, and only in such a child.
#[allow(unsafe_code)]
pub fn join_parent() -> io::Result<Option<Listener>> {
    kernel::follow_parent()?;
    let Ok(number) = std::env::var(LISTENER) else { return Ok(None) };
    let number = number.parse::<u16>().or(Err(Errno::BADF))?;
    // SAFETY: the parent left this descriptor open for us, and nothing else here knows of it.
    let listener = unsafe { Listener::from_raw_fd(number.into()) };
    fcntl_setfd(&listener, FdFlags::CLOEXEC)?;
    Ok(Some(listener))
}

/// Ends the process without running any more of its code.
pub fn exit_now(code: i32) -> ! {
    signal_hook::low_level::exit(code)
}
