//! Requests to stop, and news of children.
#![allow(unsafe_code)]

use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::process::{Child, ExitStatus};
use std::sync::{LazyLock, OnceLock};
use std::{io, ptr, thread};

use crossbeam_channel::{Receiver, Sender, unbounded};
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, SetEvent};
use windows_sys::core::BOOL;

use super::process::wait_for;
use super::{check, own, wide};
use crate::sys::signal::{Signal, Urgency};

static SIGNALS: LazyLock<(Sender<Signal>, Receiver<Signal>)> = LazyLock::new(unbounded);
/// Once it is set, this process's children are to stop.
static STOP: OnceLock<OwnedHandle> = OnceLock::new();

pub struct Signals(Urgency);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        // SAFETY: the handler has the signature that this calls for.
        check(unsafe { SetConsoleCtrlHandler(Some(on_console_event), 1) })?;
        Ok(Self(Urgency::default()))
    }

    pub fn wait(&mut self) -> Signal {
        match SIGNALS.1.recv() {
            Ok(Signal::Child) => Signal::Child,
            _ => self.0.of_next_stop(),
        }
    }
}

/// Windows calls it on a thread of its own.
extern "system" fn on_console_event(event: u32) -> BOOL {
    let _ = SIGNALS.0.send(Signal::Stop);
    // When the console closes, the process has five seconds, or until this returns.
    while ![CTRL_C_EVENT, CTRL_BREAK_EVENT].contains(&event) {
        thread::park();
    }
    1
}

/// Makes a process's event, or opens it if it is there.
fn stop_event(process: u32) -> io::Result<OwnedHandle> {
    let name = wide(format!(r"Local\rekindle-stop-{process}"));
    // SAFETY: the name ends in a zero, and the handle is new.
    unsafe { own(CreateEventW(ptr::null(), 1, 0, name.as_ptr())) }
}

fn send_after(handle: OwnedHandle, signal: Signal) -> io::Result<()> {
    let wait = move || {
        wait_for(&handle, INFINITE);
        let _ = SIGNALS.0.send(signal);
    };
    thread::Builder::new().name("rekindle-signal".into()).spawn(wait).map(drop)
}

/// Starts a child that can be [asked to stop](ask_to_stop), and whose end is a signal.
pub(super) fn with_child(spawn: impl FnOnce() -> io::Result<Child>) -> io::Result<Child> {
    let _ = STOP.set(stop_event(std::process::id())?);
    let child = spawn()?;
    send_after(child.as_handle().try_clone_to_owned()?, Signal::Child)?;
    Ok(child)
}

/// Takes a parent's request to stop as a signal.
pub(super) fn obey(parent: u32) -> io::Result<()> {
    send_after(stop_event(parent)?, Signal::Stop)
}

pub fn ask_to_stop(_: &Child) {
    // SAFETY: the handle is open.
    STOP.get().map(|event| unsafe { SetEvent(event.as_raw_handle()) });
}

/// Whether a process was ended by a request to stop, before it was ready to catch one.
pub fn was_asked_to_stop(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_CONTROL_C_EXIT)
}
