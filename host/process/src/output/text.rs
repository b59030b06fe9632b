//! Events as lines for people.

use std::fmt::Write;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use log::Level;
use rekindle::Change;
use rekindle_tools::{Difference, Event};

use super::printable;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const QUIET: Style = Style::new().dimmed();

/// The width of the column of labels.
const MARGIN: usize = 9;

/// A label in the margin, with the text beside it.
pub fn plain(event: &Event, frame: u64) -> Option<String> {
    let (_, label, text) = describe(event, frame)?;
    Some(line(Style::new(), label, &text))
}

/// The same, with the label in colour.
pub fn coloured(event: &Event, frame: u64) -> Option<String> {
    let (style, label, text) = describe(event, frame)?;
    Some(line(style, label, &text))
}

fn line(style: Style, label: &str, text: &str) -> String {
    let text = printable(text.trim_end()).replace('\n', &format!("\n{:MARGIN$} ", ""));
    format!("{style}{label:>MARGIN$}{style:#} {text}\n")
}

fn describe(event: &Event, frame: u64) -> Option<(Style, &'static str, String)> {
    Some(match event {
        Event::Ready { pid, .. } => (GOOD, "ready", format!("process {pid}; Ctrl-C quits")),
        Event::Loaded { module, path, changes } => {
            let from = path.as_ref().map(|path| format!(" from {}", short(path)));
            (GOOD, "loaded", listing(format!("{module}{}", from.unwrap_or_default()), changes))
        }
        Event::Reloaded { module, pause_ms, changes, edit, .. } => {
            let wait = edit.map(|it| format!(", {:.2} s after the save", it.total.as_secs_f64()));
            let text = format!("{module} in {pause_ms:.2} ms{}", wait.unwrap_or_default());
            (GOOD, "reloaded", listing(text, changes))
        }
        Event::Merged { path, changes } => (GOOD, "merged", listing(short(path), changes)),
        Event::Optimised { module, .. } => (QUIET, "optimised", module.clone()),
        Event::Rejected { path, reason } => (BAD, "rejected", format!("{}: {reason}", short(path))),
        Event::Waiting { path, reason } => {
            (DOUBTFUL, "waiting", format!("{}: {reason}", short(path)))
        }
        Event::Removed { module } => (DOUBTFUL, "removed", module.clone()),
        Event::Faulted { module, system, kind, message, location, backtrace } => {
            let at = location.as_ref().map(|at| format!(" at {at}")).unwrap_or_default();
            let (did, stack) =
                (kind.past_tense_at(location.as_deref()), backtrace.as_deref().unwrap_or_default());
            (BAD, "faulted", format!("{module} {did} in `{system}`{at}: {message}\n{stack}"))
        }
        Event::Recovered { pid } => {
            (GOOD, "recovered", format!("the game goes on in process {pid}"))
        }
        Event::Renewed { pid, reason } => {
            (GOOD, "renewed", format!("{reason}, so the game goes on in process {pid}"))
        }
        Event::Replayed { frames, verified: true } => {
            (GOOD, "verified", format!("all {frames} frames match the recording"))
        }
        Event::Replayed { frames, .. } => (GOOD, "replayed", format!("{frames} frames")),
        Event::Diverged { types, snapshot_frame, difference, hint } => {
            let later = match (snapshot_frame, difference) {
                (Some(frame), Some(difference)) => {
                    format!("at frame {frame}, {}", in_words(difference))
                }
                (Some(frame), None) => format!("at frame {frame}, all values match"),
                (None, _) => "no snapshot follows that could tell the entity".into(),
            };
            let (types, hint) = (types.join(", "), hint.as_deref().unwrap_or_default());
            (BAD, "diverged", format!("at frame {frame}, in {types}\n{later}\n{hint}"))
        }
        Event::BuildStarted => (QUIET, "building", "the plugins".into()),
        Event::BuildFinished { took_ms, .. } => {
            (QUIET, "built", format!("in {:.2} s", *took_ms as f64 / 1e3))
        }
        Event::BuildFailed { .. } => (BAD, "failed", "nothing was reloaded".into()),
        Event::Log { module, level, message } => {
            let style = match level {
                Level::Error => BAD,
                Level::Warn => DOUBTFUL,
                _ => QUIET,
            };
            (style, level_name(*level), format!("{module}: {message}"))
        }
        _ => return None,
    })
}

fn listing(mut text: String, changes: &[Change]) -> String {
    for change in changes {
        let _ = write!(text, "\n  {change}");
    }
    text
}

/// The path from the working folder, if it is below that.
pub fn short(path: &Path) -> String {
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

fn in_words(Difference { entity, address, recorded, replayed }: &Difference) -> String {
    let entity = entity.as_ref().map(|id| format!(" (entity {id})")).unwrap_or_default();
    format!("{address} is {replayed}, and was {recorded}{entity}")
}
