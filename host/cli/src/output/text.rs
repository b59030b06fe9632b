//! What a host reports, as JSON and for people.

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use log::Level;
use rekindle::{Change, Fault, Notice};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::printable;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const QUIET: Style = Style::new().dimmed();

/// The width of the column of labels.
const MARGIN: usize = 9;

#[derive(Serialize, Clone, Debug)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Ready {
        pid: u32,
        #[serde(serialize_with = "lossy")]
        control: PathBuf,
    },
    Loaded {
        module: String,
        path: Option<String>,
        #[serde(serialize_with = "itemised")]
        changes: Vec<Change>,
    },
    Reloaded {
        module: String,
        path: Option<String>,
        pause_ms: f64,
        #[serde(serialize_with = "itemised")]
        changes: Vec<Change>,
    },
    Rejected {
        #[serde(serialize_with = "lossy")]
        path: PathBuf,
        reason: String,
    },
    Waiting {
        #[serde(serialize_with = "lossy")]
        path: PathBuf,
        reason: String,
    },
    Removed {
        module: String,
    },
    Faulted {
        module: String,
        system: String,
        kind: FaultKind,
        message: String,
        location: Option<String>,
        backtrace: Option<String>,
    },
    Recovered {
        pid: u32,
    },
    Renewed {
        pid: u32,
        reason: String,
    },
    Replayed {
        frames: u64,
        verified: bool,
    },
    Diverged {
        types: Vec<String>,
        /// That of the next snapshot in the recording, if the replay leads to one.
        snapshot_frame: Option<u64>,
        difference: Option<Difference>,
        hint: Option<String>,
    },
    BuildStarted,
    BuildFinished {
        took_ms: u64,
        /// Any warnings.
        diagnostics: String,
    },
    BuildFailed {
        diagnostics: String,
    },
    Log {
        module: String,
        #[serde(serialize_with = "lowercase")]
        level: Level,
        message: String,
    },
}

#[derive(Serialize, Clone, Copy, Debug, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    Panic,
    Crash,
    Hang,
}

impl FaultKind {
    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Panic => "panicked",
            Self::Crash => "crashed",
            Self::Hang => "hung",
        }
    }
}

impl Event {
    pub fn from_notice(notice: &Notice) -> Option<Self> {
        let text = |path: Option<PathBuf>| path.map(|path| path.display().to_string());
        Some(match notice.clone() {
            Notice::Loaded { module, path, changes, .. } => {
                Self::Loaded { module, path: text(path), changes }
            }
            Notice::Reloaded { module, path, pause, changes, .. } => {
                let pause_ms = pause.as_micros() as f64 / 1e3;
                Self::Reloaded { module, path: text(path), pause_ms, changes }
            }
            Notice::Rejected { path, reason, .. } => Self::Rejected { path, reason },
            Notice::Waiting { path, reason, .. } => Self::Waiting { path, reason },
            Notice::Removed { module, .. } => Self::Removed { module },
            _ => return None,
        })
    }

    pub fn from_panic(fault: &Fault) -> Self {
        let Fault { module, system, message, location, backtrace, .. } = fault.clone();
        Self::Faulted { module, system, kind: FaultKind::Panic, message, location, backtrace }
    }

    pub(super) fn is_routine(&self) -> bool {
        match self {
            Self::Log { level, .. } => *level != Level::Error,
            Self::Loaded { .. } | Self::Reloaded { .. } | Self::Removed { .. } => true,
            _ => false,
        }
    }

    pub(super) fn to_json(&self, frame: u64) -> String {
        let mut object = json!(self);
        object["frame"] = frame.into();
        format!("{object}\n")
    }

    /// A label in the margin, with the text beside it.
    pub(super) fn to_text(&self, colour: bool) -> String {
        let (style, label, text) = self.describe();
        let style = if colour { style } else { Style::new() };
        let text = printable(text.trim_end()).replace('\n', &format!("\n{:MARGIN$} ", ""));
        format!("{style}{label:>MARGIN$}{style:#} {text}\n")
    }

    fn describe(&self) -> (Style, &'static str, String) {
        match self {
            Self::Ready { pid, .. } => (GOOD, "ready", format!("process {pid}; Ctrl-C quits")),
            Self::Loaded { module, path, changes } => {
                let from = path.as_ref().map(|path| format!(" from {}", short(path.as_ref())));
                (GOOD, "loaded", listing(format!("{module}{}", from.unwrap_or_default()), changes))
            }
            Self::Reloaded { module, pause_ms, changes, .. } => {
                (GOOD, "reloaded", listing(format!("{module} in {pause_ms:.2} ms"), changes))
            }
            Self::Rejected { path, reason } => {
                (BAD, "rejected", format!("{}: {reason}", short(path)))
            }
            Self::Waiting { path, reason } => {
                (DOUBTFUL, "waiting", format!("{}: {reason}", short(path)))
            }
            Self::Removed { module } => (DOUBTFUL, "removed", module.clone()),
            Self::Faulted { module, system, kind, message, location, backtrace } => {
                let at = location.as_ref().map(|at| format!(" at {at}")).unwrap_or_default();
                let (did, stack) = (kind.past_tense(), backtrace.as_deref().unwrap_or_default());
                (BAD, "faulted", format!("{module} {did} in `{system}`{at}: {message}\n{stack}"))
            }
            Self::Recovered { pid } => {
                (GOOD, "recovered", format!("the game goes on in process {pid}"))
            }
            Self::Renewed { pid, reason } => {
                (GOOD, "renewed", format!("{reason}, so the game goes on in process {pid}"))
            }
            Self::Replayed { frames, verified: true } => {
                (GOOD, "verified", format!("all {frames} frames match the recording"))
            }
            Self::Replayed { frames, .. } => (GOOD, "replayed", format!("{frames} frames")),
            Self::Diverged { types, snapshot_frame, difference, hint } => {
                let later = match (snapshot_frame, difference) {
                    (Some(frame), Some(difference)) => format!("at frame {frame}, {difference}"),
                    (Some(frame), None) => format!("at frame {frame}, all values match"),
                    (None, _) => "no snapshot follows that could tell the entity".into(),
                };
                let (types, hint) = (types.join(", "), hint.as_deref().unwrap_or_default());
                (
                    BAD,
                    "diverged",
                    format!("at frame {}, in {types}\n{later}\n{hint}", super::frame()),
                )
            }
            Self::BuildStarted => (QUIET, "building", "the plugins".into()),
            Self::BuildFinished { took_ms, .. } => {
                (QUIET, "built", format!("in {:.2} s", *took_ms as f64 / 1e3))
            }
            Self::BuildFailed { .. } => (BAD, "failed", "nothing was reloaded".into()),
            Self::Log { module, level, message } => {
                let style = match level {
                    Level::Error => BAD,
                    Level::Warn => DOUBTFUL,
                    _ => QUIET,
                };
                (style, level_name(*level), format!("{module}: {message}"))
            }
        }
    }
}

fn listing(mut text: String, changes: &[Change]) -> String {
    for change in changes {
        let _ = write!(text, "\n  {change}");
    }
    text
}

/// The path from the working folder, if it is below that.
fn short(path: &Path) -> String {
    let here = std::env::current_dir().ok();
    let below = here.and_then(|here| path.strip_prefix(here).ok());
    below.filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(path).display().to_string()
}

fn level_name(level: Level) -> &'static str {
    match level {
        Level::Error => "error",
        Level::Warn => "warn",
        Level::Info => "info",
        Level::Debug => "debug",
        Level::Trace => "trace",
    }
}

/// Serialises a path as text, even one that is not.
pub fn lossy<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&path.display())
}

fn lowercase<S: Serializer>(level: &Level, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(level_name(*level))
}

fn itemised<S: Serializer>(changes: &[Change], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(changes.iter().map(|Change { kind, subject, detail, .. }| {
        json!({ "kind": kind.as_str(), "subject": subject, "detail": detail })
    }))
}

/// The first value in which a replay differs from its recording.
#[derive(Serialize, Clone, Debug)]
pub struct Difference {
    /// Its id, unless the value is no entity's.
    pub entity: Option<String>,
    /// As `ctl get` takes it, where it can.
    pub address: String,
    pub recorded: String,
    pub replayed: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entity, address, recorded, replayed } = self;
        write!(out, "{address} is {replayed}, and was {recorded}")?;
        entity.iter().try_for_each(|id| write!(out, " (entity {id})"))
    }
}
