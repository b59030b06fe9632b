//! This process's streams and memory, and a second process of the same program.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::process::{Child, Command};
use std::sync::LazyLock;

use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::Media::timeBeginPeriod;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, INFINITE, OpenProcess, PROCESS_SYNCHRONIZE, TerminateProcess,
    WaitForSingleObject,
};

use super::{check, own, signals};
use crate::sys::Listener;

/// The variable that tells a child the name of its pipe.
const LISTENER: &str = "REKINDLE_LISTENER";

/// The parent's id, and a handle that keeps that id from passing to another process.
static PARENT: LazyLock<Option<(u32, OwnedHandle)>> = LazyLock::new(|| {
    let mut entry =
        PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the handles are new, and `entry` states its own size.
    unsafe {
        let list =
            HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
        let list = OwnedHandle::try_from(list).ok()?;
        check(Process32FirstW(list.as_raw_handle(), &raw mut entry)).ok()?;
        while entry.th32ProcessID != std::process::id() {
            check(Process32NextW(list.as_raw_handle(), &raw mut entry)).ok()?;
        }
        let id = entry.th32ParentProcessID;
        Some((id, own(OpenProcess(PROCESS_SYNCHRONIZE, 0, id)).ok()?))
    }
});

/// The bytes of memory in use that no file backs.
pub fn private_memory() -> Option<u64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: `counters` is a place of that size.
    check(unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &raw mut counters, size) }).ok()?;
    Some(counters.PagefileUsage as u64)
}

/// The files that this process is known to have open. Windows has no documented list of them.
pub fn open_files() -> Vec<String> {
    Vec::new()
}

/// Has waits end within a millisecond of their time, in place of the usual sixteen.
pub fn sharpen_timers() {
    // SAFETY: it has no preconditions, and the process's end undoes it.
    unsafe { timeBeginPeriod(1) };
}

/// The parent's id, or zero once it has ended.
pub fn parent_id() -> u32 {
    PARENT.as_ref().filter(|(_, parent)| !wait_for(parent, 0)).map_or(0, |(id, _)| *id)
}

/// Whether a process ends, or an event is set, within so many milliseconds.
pub(super) fn wait_for(handle: &OwnedHandle, time: u32) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(handle.as_raw_handle(), time) != WAIT_TIMEOUT }
}

/// Starts this program again with the same arguments, and hands it any `listener`.
pub fn spawn_child(mut command: Command, listener: Option<&Listener>) -> io::Result<Child> {
    command.env_remove(LISTENER).envs(listener.map(|it| (LISTENER, &it.name)));
    signals::with_child(|| command.spawn())
}

/// This program, with the same arguments.
pub fn this_command() -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1));
    Ok(command)
}

/// Runs a command, and ends as it does. It returns only if that fails.
pub fn become_command(mut command: Command) -> io::Error {
    match command.status() {
        Ok(status) => exit_now(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// The variable with the folders in which the system looks for libraries.
pub const LIBRARY_PATH: &str = "PATH";

/// Windows gives each library its room when it is loaded.
pub fn make_room_for_thread_locals(_: &mut Command) {}

/// Windows cannot be asked without writing.
pub fn is_output_full() -> bool {
    false
}

/// A process may have millions of handles.
pub fn is_short_of_files() -> bool {
    false
}

/// Gives any listener from [`spawn_child`], and has this process end when its parent does, however
/// that happens. Call it once, and only in such a child.
pub fn join_parent() -> io::Result<Option<Listener>> {
    let (id, parent) = PARENT.as_ref().ok_or(io::ErrorKind::NotFound)?;
    signals::obey(*id)?;
    std::thread::Builder::new().name("rekindle-parent".into()).spawn(move || {
        wait_for(parent, INFINITE);
        exit_now(1)
    })?;
    Ok(std::env::var(LISTENER).ok().map(Listener::joining))
}

/// Ends the process without running any more of its code.
pub fn exit_now(code: i32) -> ! {
    loop {
        // SAFETY: it has no preconditions.
        unsafe { TerminateProcess(GetCurrentProcess(), code as u32) };
    }
}
