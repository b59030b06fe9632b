//! Why a module's code failed, on its way from the thread that it failed on.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::fmt;
use std::sync::Once;

use rekindle_abi::Status;
use rekindle_api::{Error, ErrorKind};

use super::logging::say;

/// What is added to the panic of a crate that finds `log`'s logger set.
const HAS_LOGGER: &str = "; the host has set the logger already, and shows what `log` and `tracing` \
                          are given, so leave this call out or use `try_init().ok()`";

/// A panic in a module's code, or an error that it returned.
#[derive(Clone, Debug, Default)]
pub struct Failure {
    pub message: String,
    pub location: Option<String>,
    pub backtrace: Option<String>,
}

struct Panic {
    failure: Failure,
    /// The module to log it under if no caller collects it. Absent where std has printed it.
    module: Option<String>,
}

thread_local! {
    static REASON: Cell<Option<String>> = const { Cell::new(None) };
    static PANIC: Cell<Option<Panic>> = const { Cell::new(None) };
    /// Whether this is one of the host's threads, where a caller collects each failure.
    static HOSTED: Cell<bool> = const { Cell::new(false) };
    /// Whether an error boundary reports the panics of linked modules, in place of std's hook.
    static QUIET: Cell<bool> = const { Cell::new(false) };
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// Collects the reason of the call that has just failed on this thread.
    #[cold]
    pub fn take() -> Self {
        let reason = REASON.try_with(Cell::take).ok().flatten();
        let message = reason.unwrap_or_else(|| "it failed without giving a reason".into());
        let mut failure = match PANIC.try_with(Cell::take).ok().flatten() {
            Some(panic) if panic.failure.message == message => panic.failure,
            other => {
                other.into_iter().for_each(Panic::log);
                Self::new(message)
            }
        };
        if failure.message.contains("SetLoggerError") && !failure.message.ends_with(HAS_LOGGER) {
            failure.message += HAS_LOGGER;
        }
        failure
    }

    /// Moves a failure of another thread to this one, where its panic is about to go on.
    pub fn carry_over(self) -> Error {
        let error = Error::of(ErrorKind::Fault, &self.message);
        record(Panic { failure: self, module: None });
        error
    }

    /// Reports a failure that has no caller to return to.
    #[cold]
    pub fn log(&self, module: &str, during: &str) {
        let backtrace = self.backtrace.as_ref().map(|text| format!("\n{text}")).unwrap_or_default();
        say!(error, target: module, "{during} failed: {self}{backtrace}");
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.location.iter().try_for_each(|location| write!(f, " (at {location})"))
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure.to_string())
    }
}

impl Panic {
    fn log(self) {
        if let Some(module) = &self.module {
            self.failure.log(module, "its code");
        }
    }
}

/// Whether a module's function said yes, or why it failed.
#[inline]
pub fn check(status: Status) -> Result<bool, Failure> {
    match status {
        Status::OK => Ok(true),
        Status::ABSENT => Ok(false),
        _ => Err(Failure::take()),
    }
}

pub fn set_reason(message: String) {
    let _ = REASON.try_with(|reason| reason.set(Some(message)));
}

/// A plugin's panic has begun.
pub fn panicked(module: String, message: String, location: String, fatal: bool) {
    let fatal = fatal || aborts(&message);
    let failure = Failure { message, location: Some(location), backtrace: plugin_backtrace() };
    let panic = Panic { failure, module: Some(module) };
    if HOSTED.get() && !fatal {
        return record(panic);
    }
    log_uncollected();
    panic.log();
}

/// Whether this is one of the messages with which std gives up unwinding.
fn aborts(message: &str) -> bool {
    message.ends_with("that cannot unwind") || message.ends_with("destructor during cleanup")
}

fn record(panic: Panic) {
    let earlier = PANIC.try_with(|slot| slot.replace(Some(panic)));
    earlier.into_iter().flatten().for_each(Panic::log);
}

/// Logs this thread's last panic, if no one has been told of it.
pub fn log_uncollected() {
    PANIC.try_with(Cell::take).into_iter().flatten().for_each(Panic::log);
}

fn plugin_backtrace() -> Option<String> {
    #[cfg(feature = "plugins")]
    if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
        return Some(rekindle_loader::Backtrace::capture().resolve());
    }
    None
}

/// Marks this thread as one on which the host collects the failures of the code that it calls.
pub fn host_this_thread() {
    HOSTED.set(true);
}

/// Sets whether an error boundary reports this thread's panics, and returns the former setting.
#[inline]
pub fn set_quiet(quiet: bool) -> bool {
    QUIET.replace(quiet)
}

/// Adds to the process's panic hook, to learn where linked modules panic.
pub fn watch_linked_modules() {
    static ONCE: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    ONCE.call_once(|| {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            let message = info.payload_as_str().unwrap_or("a panic without a message");
            let quiet = QUIET.get() && !aborts(message) && cfg!(panic = "unwind");
            if HOSTED.get() {
                let backtrace = quiet.then(Backtrace::capture);
                let backtrace = backtrace.filter(|b| b.status() == BacktraceStatus::Captured);
                let failure = Failure {
                    message: message.to_owned(),
                    location: info.location().map(ToString::to_string),
                    backtrace: backtrace.map(|backtrace| backtrace.to_string()),
                };
                record(Panic { failure, module: quiet.then(|| "rekindle".into()) });
            }
            if !quiet {
                previous(info);
            }
        }));
    });
}

/// Turns a panic of the host's or the embedder's own code into an error.
#[cold]
pub fn caught(payload: &(dyn std::any::Any + Send)) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    set_reason(text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic").into());
    Failure::take().into()
}
