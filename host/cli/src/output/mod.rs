//! All that the command writes.
//!
//! A process has one standard output and one logger, so this state is global too.

mod event;
mod logger;

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use crossbeam_channel::Sender;
use same_file::Handle;

pub use event::{Difference, Event, FaultKind, lossy};

use crate::sys;

static STREAM: Mutex<Option<Stream>> = Mutex::new(None);
static LISTENER: OnceLock<Sender<Event>> = OnceLock::new();
static FRAME: AtomicU64 = AtomicU64::new(0);
static WRITING: AtomicBool = AtomicBool::new(false);
static MUTED: AtomicBool = AtomicBool::new(false);
static CLOSED: AtomicBool = AtomicBool::new(false);

struct Stream {
    file: File,
    json: bool,
    colour: bool,
}

/// Sends events and log records to standard output, as JSON or as lines for people.
pub fn start(json: bool) -> Result<()> {
    let file = sys::duplicate_stdout().context("standard output cannot be used")?;
    let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    *STREAM.lock().unwrap_or_else(PoisonError::into_inner) = Some(Stream { file, json, colour });
    logger::install()
}

/// Gives the one listener each event from now on, but of the log records only the errors.
#[cfg(feature = "window")]
pub fn listen() -> crossbeam_channel::Receiver<Event> {
    let (sender, events) = crossbeam_channel::unbounded();
    let _ = LISTENER.set(sender);
    events
}

/// Writes an event at once, from any thread.
pub fn emit(event: &Event) {
    if let Some(listener) = LISTENER.get()
        && !matches!(event, Event::Log { level, .. } if *level > log::Level::Error)
    {
        let _ = listener.send(event.clone());
    }
    if MUTED.load(Relaxed) && event.is_routine() {
        return;
    }
    let mut stream = STREAM.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(Stream { file, json, colour }) = &mut *stream else { return };
    let line = if *json { event.to_json(frame()) } else { event.to_text(*colour) };
    WRITING.store(true, Relaxed);
    // A full disk under a log is no reason to end a game. A reader that has left is.
    if file.write_all(line.as_bytes()).is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        CLOSED.store(true, Relaxed);
    }
    WRITING.store(false, Relaxed);
}

/// Leaves out what frames say that have said it before. Errors and faults still show.
pub fn set_muted(muted: bool) {
    MUTED.store(muted, Relaxed);
}

/// The frame that events are stamped with.
pub fn frame() -> u64 {
    FRAME.load(Relaxed)
}

pub fn set_frame(frame: u64) {
    FRAME.store(frame, Relaxed);
}

/// Whether an event is on its way out, which takes as long as the reader likes.
pub fn is_writing() -> bool {
    WRITING.load(Relaxed)
}

/// Whether this is the file that events or errors are written to.
pub fn goes_to(file: &Handle) -> bool {
    let events = STREAM.lock().unwrap_or_else(PoisonError::into_inner);
    let events = events.as_ref().map(|stream| stream.file.try_clone().and_then(Handle::from_file));
    events.into_iter().chain([Handle::stderr()]).flatten().any(|output| output == *file)
}

/// Whether the reader of the events has gone.
pub fn is_closed() -> bool {
    CLOSED.load(Relaxed)
}

/// Writes a command's result. A reader that wants no more of it is no error.
pub fn print(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

/// As [`print`], for a result that is written in parts.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output cannot be written"),
    }
}

/// Reports what ends the command, and gives the exit code for it.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    let (style, message) = (event::BAD, printable(&format!("{error:#}")));
    let _ = writeln!(anstream::stderr(), "{style}error:{style:#} {message}");
    ExitCode::FAILURE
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

/// A size for people, such as `1.5 MB`.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
