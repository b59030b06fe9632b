//! What a child tells its parent, a line at a time, up to its last moment.

use std::fs::File;
use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::Result;
use log::{Level, Log, Metadata, Record};
use rekindle::console;
use rekindle::{Activity, CodeSite};
use rekindle_process::sys::{self, ProcessEnd};
use serde::{Deserialize, Serialize};

use super::describe::Plugin;
use super::report::{Finding, Verdict};

/// Starts a line of plain text, which says how the child is dying.
pub const LAST_WORDS: &str = "!";

static PIPE: OnceLock<File> = OnceLock::new();
static ACTIVITY: OnceLock<Activity> = OnceLock::new();

#[derive(Serialize, Deserialize)]
pub enum Message {
    Step(String),
    Finding(Finding),
    Plugin(Box<Plugin>),
    /// The plugin's code that is running just now.
    Running(Option<String>),
    Done,
}

/// Takes standard output for the messages, and has logs, crashes and exits told.
pub fn connect(activity: Activity, scratch: &Path) -> Result<()> {
    let pipe = console::duplicate_stdout()?;
    PIPE.get_or_init(|| pipe);
    ACTIVITY.get_or_init(|| activity);
    console::divert_stdout()?;
    sys::catch_process_ends(&scratch.join("stack"), say_last_words)?;
    log::set_max_level(log::LevelFilter::Warn);
    log::set_logger(&Logger)?;
    let parent = sys::parent_id();
    std::thread::Builder::new().spawn(move || {
        while sys::parent_id() == parent {
            send(&Message::Running(site().map(|site| site.what.clone())));
            std::thread::sleep(Duration::from_millis(50));
        }
        sys::exit_now(1)
    })?;
    Ok(())
}

pub fn send(message: &Message) {
    static TURN: Mutex<()> = Mutex::new(());

    let line = serde_json::to_string(message).expect("a message is plain data") + "\n";
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    write(line.as_bytes());
}

pub fn find(verdict: Verdict, message: impl ToString) {
    send(&Message::Finding(verdict.because(message)));
}

fn write(bytes: &[u8]) {
    // If the parent has gone, the thread in `connect` is about to end this process.
    let _ = PIPE.get().map(|mut pipe| pipe.write_all(bytes));
}

fn site() -> Option<&'static CodeSite> {
    let activity = ACTIVITY.get()?;
    activity.current().or(activity.opening()).or(activity.loading().map(|job| job.site))
}

fn say_last_words(process_end: ProcessEnd) {
    let (how, cause) = match process_end {
        ProcessEnd::Crash(cause) => ("it crashed", cause),
        ProcessEnd::Exit => ("it ended the process", "call `app.exit` instead"),
    };
    let [open, what, close] = site().map_or(["", "", ""], |site| [" in `", &site.what, "`"]);
    // In one write, so that no other thread's line lands inside it, and without the heap.
    let mut line = Cursor::new([0; 1024]);
    let _ = writeln!(line, "\n{LAST_WORDS}{how}{open}{what:.200}{close}: {cause}");
    write(&line.get_ref()[..line.position() as usize]);
}

struct Logger;

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record<'_>) {
        let (module, message) = (record.target(), record.args());
        match record.module_path().unwrap_or_default() {
            _ if !self.enabled(record.metadata()) => {}
            // A panic with no caller to return to, as in `suspend` or in a `Drop`.
            "rekindle::code::failure" => find(Verdict::Failed, format!("in `{module}`, {message}")),
            // The last step asks for the same.
            "rekindle_loader::retire" => {}
            _ => find(Verdict::Warning, format!("`{module}` logged: {message}")),
        }
    }

    fn flush(&self) {}
}
