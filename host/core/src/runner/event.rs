//! The events of `--json`, which `docs/cli.md` describes. The command and an exported game write the same.

#![allow(missing_docs)]

use std::path::PathBuf;
use std::time::Duration;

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
        /// Present if a save under `dev` has led to it.
        edit: Option<EditTimes>,
    },
    /// An optimised build has taken a module's place, unseen by the game.
    Optimised {
        module: String,
        path: PathBuf,
    },
    /// A scene file has been saved.
    Merged {
        path: PathBuf,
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
        /// Whether rustc was run without cargo.
        direct: bool,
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

/// How long an edit took to come into effect. The rest of the total went by before the build began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EditTimes {
    /// From the save.
    pub total: Duration,
    pub compile: Duration,
    pub link: Duration,
    pub load: Duration,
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

    /// The same, for a fault with this place in the source. An error that code has returned has none.
    pub fn past_tense_at(self, location: Option<&str>) -> &'static str {
        match (self, location) {
            (Self::Panic, None) => "failed",
            _ => self.past_tense(),
        }
    }
}

impl From<&Notice> for Event {
    fn from(notice: &Notice) -> Self {
        match notice.clone() {
            Notice::Loaded { module, path, changes } => Self::Loaded { module, path, changes },
            Notice::Reloaded { module, path, pause, changes } => {
                Self::Reloaded { module, path, pause_ms: milliseconds(pause), changes, edit: None }
            }
            Notice::Merged { path, changes } => Self::Merged { path, changes },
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
            Self::Reloaded { module, path, pause_ms, changes, edit } => {
                let mut event = json!({
                    "event": "reloaded", "module": module, "path": path.as_ref().map(text),
                    "pause_ms": pause_ms, "changes": itemised(changes),
                });
                if let Some(edit) = edit {
                    event["edit"] = edit.to_json();
                }
                event
            }
            Self::Optimised { module, path } => {
                json!({ "event": "optimised", "module": module, "path": text(path) })
            }
            Self::Merged { path, changes } => {
                json!({ "event": "merged", "path": text(path), "changes": itemised(changes) })
            }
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
            Self::BuildFinished { took_ms, diagnostics, direct } => json!({
                "event": "build_finished", "took_ms": took_ms, "diagnostics": diagnostics,
                "direct": direct,
            }),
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

impl EditTimes {
    fn to_json(self) -> Json {
        let [total, compile, link, load] =
            [self.total, self.compile, self.link, self.load].map(milliseconds);
        json!({ "total_ms": total, "compile_ms": compile, "link_ms": link, "load_ms": load })
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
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
