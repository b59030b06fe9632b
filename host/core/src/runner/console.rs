//! Writes events to standard output, a line at a time.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::event::Event;

/// How events are written.
pub enum Format {
    /// One JSON object a line.
    Json,
    /// As a function words an event of a frame for people. It may leave one out.
    Text(fn(&Event, u64) -> Option<String>),
}

/// Where a process's events go.
pub struct Console {
    file: Mutex<File>,
    format: Format,
    is_writing: AtomicBool,
    is_closed: AtomicBool,
}

impl Console {
    /// Takes hold of what is standard output now.
    pub fn new(format: Format) -> io::Result<Self> {
        let (is_writing, is_closed) = Default::default();
        Ok(Self { file: Mutex::new(duplicate_stdout()?), format, is_writing, is_closed })
    }

    /// Writes an event at once, from any thread.
    pub fn write(&self, event: &Event, frame: u64) {
        let line = match self.format {
            Format::Json => {
                let mut object = event.to_json();
                object["frame"] = frame.into();
                format!("{object}\n")
            }
            Format::Text(describe) => describe(event, frame).unwrap_or_default(),
        };
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        self.is_writing.store(true, Relaxed);
        // A full disk under a log is no reason to end a game. A reader that has left is.
        if file.write_all(line.as_bytes()).is_err_and(|it| it.kind() == ErrorKind::BrokenPipe) {
            self.is_closed.store(true, Relaxed);
        }
        self.is_writing.store(false, Relaxed);
    }

    /// Whether an event is on its way out, which takes as long as the reader likes.
    pub fn is_writing(&self) -> bool {
        self.is_writing.load(Relaxed)
    }

    /// Whether the reader has gone.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    /// Another handle to the file that events go to.
    pub fn file(&self) -> io::Result<File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner).try_clone()
    }
}

/// Escapes the characters that would steer a terminal.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() && !matches!(letter, '\n' | '\t') {
            safe.extend(letter.escape_default());
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// An unbuffered standard output that [`divert_stdout`] leaves alone.
pub fn duplicate_stdout() -> io::Result<File> {
    system::duplicate_stdout()
}

/// Sends all that is printed from now on, by any library, to standard error.
pub fn divert_stdout() -> io::Result<()> {
    system::divert_stdout()
}

/// Has a program without a console of its own write to the one that it was started from, if any.
pub fn join_parents_console() {
    #[cfg(windows)]
    system::join_parents_console();
}

#[cfg(unix)]
mod system {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsFd;

    pub fn duplicate_stdout() -> io::Result<File> {
        io::stdout().as_fd().try_clone_to_owned().map(File::from)
    }

    pub fn divert_stdout() -> io::Result<()> {
        Ok(rustix::stdio::dup2_stdout(io::stderr())?)
    }
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod system {
    use std::ffi::c_int;
    use std::fs::File;
    use std::io;
    use std::os::windows::io::{AsHandle, AsRawHandle};

    use windows_sys::Win32::Globalization::CP_UTF8;
    use windows_sys::Win32::System::Console::{
        ATTACH_PARENT_PROCESS, AttachConsole, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode,
        STD_OUTPUT_HANDLE, SetConsoleMode, SetConsoleOutputCP, SetStdHandle,
    };

    unsafe extern "C" {
        safe fn _dup2(from: c_int, to: c_int) -> c_int;
    }

    pub fn join_parents_console() {
        // SAFETY: it has no preconditions. It fails if there is no such console, or the process has one.
        unsafe { AttachConsole(ATTACH_PARENT_PROCESS) };
    }

    /// A console is also set to take UTF-8 and colours.
    pub fn duplicate_stdout() -> io::Result<File> {
        let (file, mut mode) = (File::from(io::stdout().as_handle().try_clone_to_owned()?), 0);
        // SAFETY: the handle is open, and `mode` is a place for the answer.
        unsafe {
            if GetConsoleMode(file.as_raw_handle(), &raw mut mode) != 0 {
                SetConsoleMode(file.as_raw_handle(), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
                SetConsoleOutputCP(CP_UTF8);
            }
        }
        Ok(file)
    }

    pub fn divert_stdout() -> io::Result<()> {
        // The C library has taken its own note of the handle. Rust asks for it at each write.
        _dup2(2, 1);
        // SAFETY: standard error stays open.
        match unsafe { SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}
