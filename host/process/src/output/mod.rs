//! All that the process writes.
//!
//! A process has one standard output and one logger, so this state is global too.

mod kept;
mod logger;
mod text;

pub use kept::kept;
pub use text::short;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use crossbeam_channel::Sender;
use log::Level;
use rekindle::Progress;
pub use rekindle::console::printable;
use rekindle::console::{Console, Format};
use rekindle_tools::Event;
use same_file::Handle;

static CONSOLE: OnceLock<Console> = OnceLock::new();
static LISTENER: OnceLock<Sender<Event>> = OnceLock::new();
/// The game's, or in a supervisor one of its own.
static PROGRESS: OnceLock<Progress> = OnceLock::new();

/// Sends events and log records to standard output, as JSON or as lines for people.
pub fn start(json: bool) -> Result<()> {
    let format = match AutoStream::choice(&io::stdout()) {
        _ if json => Format::Json,
        ColorChoice::Never => Format::Text(text::plain),
        _ => Format::Text(text::coloured),
    };
    let _ = CONSOLE.set(Console::new(format).context("standard output cannot be used")?);
    logger::install()
}

/// Stamps events with the frames of this process's game.
pub fn follow(progress: &Progress) {
    let _ = PROGRESS.set(progress.clone());
}

/// Gives the one listener each event from now on, but of the log records only the errors and the warnings.
#[cfg(feature = "window")]
pub fn listen() -> crossbeam_channel::Receiver<Event> {
    let (sender, events) = crossbeam_channel::unbounded();
    let _ = LISTENER.set(sender);
    events
}

/// Writes an event at once, from any thread.
pub fn emit(event: &Event) {
    let is_mere_log = matches!(event, Event::Log { level, .. } if *level != Level::Error);
    let is_chatter = matches!(event, Event::Log { level, .. } if *level > Level::Warn);
    if let Some(listener) = LISTENER.get().filter(|_| !is_chatter) {
        let _ = listener.send(event.clone());
    }
    // Frames that run unseen have said all this before. Errors and faults still show.
    let is_routine = is_mere_log
        || matches!(event, Event::Loaded { .. } | Event::Reloaded { .. } | Event::Removed { .. });
    if is_routine && PROGRESS.get().is_some_and(Progress::is_seeking) {
        return;
    }
    if let Some(console) = CONSOLE.get() {
        console.write(event, frame());
    }
}

/// The frame that events are stamped with.
pub fn frame() -> u64 {
    PROGRESS.get().map_or(0, Progress::frame)
}

/// Sets that frame, in a process that has no game.
pub fn set_frame(frame: u64) {
    PROGRESS.get_or_init(Progress::default).set_frame(frame);
}

/// Whether an event is on its way out, which takes as long as the reader likes.
pub fn is_writing() -> bool {
    CONSOLE.get().is_some_and(Console::is_writing)
}

/// Whether this is the file that events or errors are written to.
pub fn goes_to(file: &Handle) -> bool {
    let events = CONSOLE.get().map(|console| console.file().and_then(Handle::from_file));
    events.into_iter().chain([Handle::stderr()]).flatten().any(|output| output == *file)
}

/// Whether the reader of the events has gone.
pub fn is_closed() -> bool {
    CONSOLE.get().is_some_and(Console::is_closed)
}

/// Writes a command's result. A reader that wants no more of it is no error.
pub fn print(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

/// As [`print()`], for a result that is written in parts.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output cannot be written"),
    }
}

/// Reports what ends the command, and gives the exit code for it.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    let (style, message) = (text::BAD, printable(&format!("{error:#}")));
    let _ = writeln!(anstream::stderr(), "{style}error:{style:#} {message}");
    ExitCode::FAILURE
}
