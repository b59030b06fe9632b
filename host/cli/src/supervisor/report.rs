//! A child's last words: one line of JSON, written without allocating or locking.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use rekindle::{Activity, Doing, Stage};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::output::{self, lossy};
use crate::sys::{self, Mishap};

static REPORTER: OnceLock<(File, Activity)> = OnceLock::new();
static QUITTING: AtomicBool = AtomicBool::new(false);

#[derive(Serialize, Deserialize)]
pub struct Fault<'a> {
    pub cause: Cause<'a>,
    pub frame: u64,
    /// Whether the game was ending anyway.
    pub quitting: bool,
    pub on_main_thread: bool,
    /// What the main thread was running.
    pub current: Option<Suspect<'a>>,
    /// What the thread that opens libraries was running.
    pub opening: Option<Suspect<'a>>,
    /// What the thread that loads assets was running.
    pub loading: Option<Suspect<'a>>,
}

#[derive(Serialize, Deserialize)]
pub enum Cause<'a> {
    Crash(Cow<'a, str>),
    Exit,
    Hang(Duration),
}

/// A plugin's code.
#[derive(Serialize, Deserialize, Clone)]
pub struct Suspect<'a> {
    pub module: Cow<'a, str>,
    pub what: Cow<'a, str>,
    pub leaving: bool,
    /// The plugin's file, with any bytes that are no text replaced.
    #[serde(serialize_with = "lossy")]
    pub source: Cow<'a, Path>,
    /// The hash of a new build of that file that was being tried.
    pub newcomer: Option<u128>,
}

impl Suspect<'static> {
    /// The host's own modules are no suspects.
    fn of(doing: Option<&'static Doing>, activity: &Activity) -> Option<Self> {
        let doing = doing?;
        Some(Self {
            module: doing.module.as_str().into(),
            what: doing.what.as_str().into(),
            leaving: matches!(doing.stage, Stage::Leaving),
            source: doing.path.as_deref()?.into(),
            newcomer: activity.newcomer(doing),
        })
    }
}

impl Fault<'_> {
    pub fn read(report: File) -> Option<Self> {
        serde_json::from_reader(io::BufReader::new(report)).ok()
    }
}

/// Has this process leave a report if it crashes or calls `exit`. Call it on the main thread.
pub fn prepare_report(session: &Session, activity: Activity) -> io::Result<()> {
    let file = File::create(session.report())?;
    REPORTER.get_or_init(|| (file, activity));
    sys::catch_mishaps(&session.stack(), |mishap| {
        let cause = match mishap {
            Mishap::Crash(text) => Cause::Crash(text.into()),
            Mishap::Exit => Cause::Exit,
        };
        write_fault(cause, sys::is_main_thread());
    })
}

/// From now on, a fault is no reason to start again.
pub fn mark_quitting() {
    QUITTING.store(true, SeqCst);
}

/// Reports a hang, and ends the process.
pub(super) fn hang(on_main_thread: bool, timeout: Duration) -> ! {
    sys::abandon(on_main_thread, || write_fault(Cause::Hang(timeout), on_main_thread))
}

fn write_fault(cause: Cause<'_>, on_main_thread: bool) {
    let Some((file, activity)) = REPORTER.get() else { return };
    let fault = Fault {
        cause,
        frame: output::frame(),
        quitting: QUITTING.load(SeqCst),
        on_main_thread,
        current: Suspect::of(activity.current(), activity),
        opening: Suspect::of(activity.opening(), activity),
        loading: Suspect::of(activity.loading(), activity),
    };
    let _ = serde_json::to_writer(file, &fault);
}
