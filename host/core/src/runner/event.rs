//! The events of `--json`, which `docs/cli.md` describes. The command and an exported game write the same.

#![allow(missing_docs)]

use std::path::PathBuf;

use log::{Level, Record};
use serde_json::{Value as Json, json};

use crate::{Change, Fault, Notice};

/// Something that a host reports.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    Ready {
        pid: u32,
        /// An exported game has no socket.
        control: Option<PathBuf>,
    },
    Loaded {
        module: String,
        path: Option<PathBuf>,
        changes: Vec<Change>,
    },
    Reloaded {
        module: String,
        path: Option<PathBuf>,
        pause_ms: f64,
        changes: Vec<Change>,
    },
    Rejected {
        path: PathBuf,
        reason: String,
    },
    Waiting {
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
        level: Level,
        message: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    Panic,
    Crash,
    Hang,
}

/// The first value in which a replay differs from its recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// Its id, unless the value is no entity's.
    pub entity: Option<String>,
    /// As `ctl get` takes it, where it can.
    pub address: String,
    pub recorded: String,
    pub replayed: String,
}

impl FaultKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Panic => "panic",
            Self::Crash => "crash",
            Self::Hang => "hang",
        }
    }

    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Panic => "panicked",
            Self::Crash => "crashed",
            Self::Hang => "hung",
        }
    }
}

impl From<&Notice> for Event {
    fn from(notice: &Notice) -> Self {
        match notice.clone() {
            Notice::Loaded { module, path, changes } => Self::Loaded { module, path, changes },
            Notice::Reloaded { module, path, pause, changes } => {
                let pause_ms = pause.as_micros() as f64 / 1e3;
                Self::Reloaded { module, path, pause_ms, changes }
            }
            Notice::Rejected { path, reason } => Self::Rejected { path, reason },
            Notice::Waiting { path, reason } => Self::Waiting { path, reason },
            Notice::Removed { module } => Self::Removed { module },
        }
    }
}

impl From<&Fault> for Event {
    fn from(fault: &Fault) -> Self {
        let Fault { module, system, message, location, backtrace } = fault.clone();
        Self::Faulted { module, system, kind: FaultKind::Panic, message, location, backtrace }
    }
}

impl Event {
    /// A log record, as said by `module`.
    pub fn log(module: &str, record: &Record<'_>) -> Self {
        Self::Log {
            module: module.into(),
            level: record.level(),
            message: record.args().to_string(),
        }
    }

    /// Its object, without the `frame`.
    pub fn to_json(&self) -> Json {
        let text = |path: &PathBuf| path.display().to_string();
        match self {
            Self::Ready { pid, control: None } => json!({ "event": "ready", "pid": pid }),
            Self::Ready { pid, control: Some(control) } => {
                json!({ "event": "ready", "pid": pid, "control": text(control) })
            }
            Self::Loaded { module, path, changes } => json!({
                "event": "loaded", "module": module, "path": path.as_ref().map(text),
                "changes": itemised(changes),
            }),
            Self::Reloaded { module, path, pause_ms, changes } => json!({
                "event": "reloaded", "module": module, "path": path.as_ref().map(text),
                "pause_ms": pause_ms, "changes": itemised(changes),
            }),
            Self::Rejected { path, reason } => {
                json!({ "event": "rejected", "path": text(path), "reason": reason })
            }
            Self::Waiting { path, reason } => {
                json!({ "event": "waiting", "path": text(path), "reason": reason })
            }
            Self::Removed { module } => json!({ "event": "removed", "module": module }),
            Self::Faulted { module, system, kind, message, location, backtrace } => json!({
                "event": "faulted", "module": module, "system": system, "kind": kind.as_str(),
                "message": message, "location": location, "backtrace": backtrace,
            }),
            Self::Recovered { pid } => json!({ "event": "recovered", "pid": pid }),
            Self::Renewed { pid, reason } => {
                json!({ "event": "renewed", "pid": pid, "reason": reason })
            }
            Self::Replayed { frames, verified } => {
                json!({ "event": "replayed", "frames": frames, "verified": verified })
            }
            Self::Diverged { types, snapshot_frame, difference, hint } => json!({
                "event": "diverged", "types": types, "snapshot_frame": snapshot_frame,
                "difference": difference.as_ref().map(Difference::to_json), "hint": hint,
            }),
            Self::BuildStarted => json!({ "event": "build_started" }),
            Self::BuildFinished { took_ms, diagnostics } => {
                json!({ "event": "build_finished", "took_ms": took_ms, "diagnostics": diagnostics })
            }
            Self::BuildFailed { diagnostics } => {
                json!({ "event": "build_failed", "diagnostics": diagnostics })
            }
            Self::Log { module, level, message } => json!({
                "event": "log", "module": module, "level": level.as_str().to_lowercase(),
                "message": message,
            }),
        }
    }
}

impl Difference {
    fn to_json(&self) -> Json {
        let Self { entity, address, recorded, replayed } = self;
        json!({ "entity": entity, "address": address, "recorded": recorded, "replayed": replayed })
    }
}

fn itemised(changes: &[Change]) -> Json {
    let item = |Change { kind, subject, detail }: &Change| json!({ "kind": kind.as_str(), "subject": subject, "detail": detail });
    changes.iter().map(item).collect()
}
