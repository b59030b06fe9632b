//! A child's last words: one line of JSON, written without allocating or locking.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::Thread;
use std::time::Duration;

use rekindle::{Activity, BuildStatus, CodeSite, Job};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::output;
use crate::sys::{self, ProcessEnd};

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
    /// The asset that it was at.
    pub asset: Option<Cow<'a, str>>,
}

/// What hangs.
pub enum Stuck {
    /// Whatever the frame thread runs, apart from types' code.
    Frame,
    TypeCode,
    Opening,
    Loader,
    /// The destructors of an old build.
    Cleanup(Thread),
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
    /// The low half of the hash of the build whose code it is, where that is known.
    pub build: Option<u64>,
}

impl Suspect<'static> {
    /// The host's own modules are no suspects.
    fn of(site: Option<&'static CodeSite>, activity: &Activity) -> Option<Self> {
        let site = site?;
        Some(Self {
            module: site.module.as_str().into(),
            what: site.what.as_str().into(),
            leaving: matches!(site.status, BuildStatus::Leaving),
            source: site.path.as_deref()?.into(),
            newcomer: activity.newcomer(site),
            build: None,
        })
    }

    /// A job's code need not be that of the build which is being tried for its file.
    fn of_job(job: Option<Job>, activity: &Activity) -> Option<Self> {
        let (job, suspect) = job.zip(Self::of(job.map(|job| job.site), activity))?;
        let newcomer = suspect.newcomer.filter(|&hash| hash as u64 == job.build);
        let leaving = suspect.newcomer.is_some() && newcomer.is_none();
        Some(Self { newcomer, leaving, build: Some(job.build), ..suspect })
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
    sys::catch_process_ends(&session.stack(), |process_end| {
        let cause = match process_end {
            ProcessEnd::Crash(text) => Cause::Crash(text.into()),
            ProcessEnd::Exit => Cause::Exit,
        };
        write_fault(cause, sys::is_main_thread(), None);
    })
}

/// From now on, a fault is no reason to start again.
pub fn mark_quitting() {
    QUITTING.store(true, SeqCst);
}

/// Reports a hang, and ends the process.
pub(super) fn hang(stuck: &Stuck, limit: Duration) -> ! {
    if REPORTER.get().is_none() {
        // Standard error may be what the game is stuck at.
        std::thread::spawn(move || eprintln!("error: the game had not ended after {limit:?}"));
        std::thread::sleep(Duration::from_millis(100));
        sys::exit_now(1);
    }
    let thread = match stuck {
        Stuck::Frame | Stuck::TypeCode => sys::MAIN_THREAD,
        Stuck::Opening => "rekindle-stage",
        Stuck::Loader => "rekindle-assets",
        Stuck::Cleanup(thread) => thread.name().unwrap_or_default(),
    };
    sys::abandon(thread, || {
        write_fault(Cause::Hang(limit), thread == sys::MAIN_THREAD, Some(stuck))
    })
}

/// After a crash, all that runs is under suspicion. After a hang, only what is `stuck`.
fn write_fault(cause: Cause<'_>, on_main_thread: bool, stuck: Option<&Stuck>) {
    let Some((file, activity)) = REPORTER.get() else { return };
    let type_code = activity.type_code().filter(|_| matches!(stuck, None | Some(Stuck::TypeCode)));
    let current = activity.current().filter(|_| matches!(stuck, None | Some(Stuck::Frame)));
    let opening = activity.opening().filter(|_| matches!(stuck, None | Some(Stuck::Opening)));
    let loading = activity.loading().filter(|_| matches!(stuck, None | Some(Stuck::Loader)));
    let asset = activity.asset();
    let fault = Fault {
        cause,
        frame: output::frame(),
        quitting: QUITTING.load(SeqCst),
        on_main_thread,
        current: Suspect::of_job(type_code, activity).or_else(|| Suspect::of(current, activity)),
        opening: Suspect::of(opening, activity),
        loading: Suspect::of_job(loading, activity),
        asset: asset.as_deref().map(Cow::from),
    };
    let _ = serde_json::to_writer(file, &fault);
}

/// Serialises a path as text, even one that is not.
fn lossy<S: serde::Serializer>(path: &std::path::Path, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&path.display())
}
