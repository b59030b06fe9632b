//! From the host's events to what the window tells.

use std::collections::HashMap;

use crossbeam_channel::Receiver;
use rekindle::{Change, ModuleState, Problem, ProblemState, Runner};
use rekindle_tools::Event;
use rekindle_window::inspector::{Inspector, Message, Tone};

use super::player_news;
use crate::game::Audience;
use crate::output;

pub struct ProblemList {
    events: Receiver<Event>,
    is_for_player: bool,
    /// Until then, plugins that load are no news.
    ready: bool,
    building: bool,
    /// What the compiler said, if the last build failed.
    errors: Option<String>,
    /// Each module's last fault: its bare message, and all that is known.
    faults: HashMap<String, (String, Message)>,
    /// The paths of shaders, each with what is wrong with it.
    shaders: Vec<(String, String)>,
}

fn message(tone: Tone, title: impl Into<String>, detail: impl Into<String>) -> Message {
    Message { tone, title: title.into(), detail: detail.into() }
}

pub fn refusal(error: &anyhow::Error) -> Message {
    message(Tone::Bad, "That did not work", format!("{error:#}"))
}

/// A backtrace as far as it is the plugin's own code. The terminal has the rest.
fn own_frames(backtrace: Option<&str>) -> String {
    let lines = backtrace.unwrap_or_default().split_inclusive('\n');
    lines.take_while(|line| !line.contains(": rekindle_api::link::callback::")).collect()
}

impl ProblemList {
    pub fn new(audience: Audience) -> Self {
        let (events, is_for_player) = (output::listen(), audience != Audience::Developer);
        Self {
            events,
            is_for_player,
            ready: false,
            building: false,
            errors: None,
            faults: HashMap::new(),
            shaders: Vec::new(),
        }
    }

    pub fn is_building(&self) -> bool {
        self.building
    }

    /// Gives notice of the events that have come, and says whether there were any.
    pub fn follow(&mut self, inspector: &mut Inspector) -> bool {
        let count = self.events.len();
        for _ in 0..count {
            let notice = self.events.try_recv().ok().and_then(|event| self.note(event));
            notice.into_iter().for_each(|notice| inspector.notify(notice));
        }
        count > 0
    }

    /// Says whether they differ from the last.
    pub fn set_shader_problems(&mut self, problems: Vec<(String, String)>) -> bool {
        !self.is_for_player && std::mem::replace(&mut self.shaders, problems) != self.shaders
    }

    fn note(&mut self, event: Event) -> Option<Message> {
        let listed =
            |changes: &[Change]| changes.iter().map(|it| format!("{it}\n")).collect::<String>();
        match event {
            _ if self.is_for_player => return player_news::notice_of(event),
            Event::Loaded { module, changes, .. } if self.ready => {
                return Some(message(Tone::Good, format!("Loaded {module}"), listed(&changes)));
            }
            Event::Reloaded { module, pause_ms, changes, .. } => {
                let title = format!("Reloaded {module} in {pause_ms:.1} ms");
                return Some(message(Tone::Good, title, listed(&changes)));
            }
            Event::Merged { path, changes } => {
                let title = format!("Merged {}", path.file_name().unwrap_or_default().display());
                return Some(message(Tone::Good, title, listed(&changes)));
            }
            Event::Removed { module } => {
                return Some(message(Tone::Doubtful, format!("Removed {module}"), ""));
            }
            Event::Log { module, message: text, level: log::Level::Error } => {
                return Some(message(Tone::Bad, format!("An error in {module}"), text));
            }
            Event::Recovered { .. } => {
                self.ready = true;
                return Some(message(Tone::Doubtful, "Recovered from the last checkpoint", ""));
            }
            Event::Renewed { reason, .. } => {
                self.ready = true;
                return Some(message(Tone::Plain, "Going on in a fresh process", reason));
            }
            Event::Faulted { module, system, kind, message: text, location, backtrace } => {
                let did = kind.past_tense_at(location.as_deref());
                let title = format!("{module} {did} in {system}, and is paused");
                let at = location.map(|at| format!("  at {at}\n")).unwrap_or_default();
                let detail = format!("{text}\n{at}\n{}", own_frames(backtrace.as_deref()));
                self.faults.insert(module, (text, message(Tone::Bad, title, detail)));
            }
            Event::Ready { .. } => {
                self.ready = true;
                return Some(message(Tone::Plain, "F1 opens the inspector", ""));
            }
            Event::BuildStarted => self.building = true,
            Event::BuildFinished { .. } => (self.building, self.errors) = (false, None),
            Event::BuildFailed { diagnostics } => {
                (self.building, self.errors) = (false, Some(diagnostics));
            }
            _ => {}
        }
        None
    }

    /// All that is wrong now. It is read from the game, so it goes however that is mended.
    pub fn problems(&self, runner: &mut Runner) -> Vec<Message> {
        let errors = self.errors.iter().map(|text| message(Tone::Bad, "The build failed", text));
        let faults = runner.app.modules().into_iter().filter_map(|module| {
            let ModuleState::Faulted(text) = module.state else { return None };
            Some(match self.faults.get(&module.name) {
                Some((bare, known)) if *bare == text => known.clone(),
                _ => message(Tone::Bad, format!("{} is paused after a fault", module.name), text),
            })
        });
        let file = |Problem { path, state, reason, .. }| {
            let name = path.file_name().unwrap_or_default().display();
            Some(match state {
                _ if self.is_for_player => return None,
                ProblemState::Ignored => return None,
                ProblemState::Waiting => {
                    message(Tone::Doubtful, format!("{name} is waiting"), reason)
                }
                _ => message(Tone::Bad, format!("{name} was rejected"), reason),
            })
        };
        let shader = |(path, cause): &(String, String)| {
            message(Tone::Bad, format!("{path} needs mending"), cause)
        };
        let files = runner.problems().into_iter().filter_map(file);
        errors.chain(faults).chain(files).chain(self.shaders.iter().map(shader)).collect()
    }
}
