//! Running a sequence's steps.

use super::Key;
use super::place::{Place, StepOutline};
use crate::time::{has_lasted, share_of};
use crate::{App, Ease, Value};

/// The text of the error that a step has returned, if any.
type Failure = Option<String>;

/// Shows a share of a tween's way. It may remember the value that the way starts from.
type Show = dyn FnMut(&mut App, &mut Option<Value>, f32) -> Failure;

/// A step's code.
pub(super) enum Action {
    Run(Box<dyn FnMut(&mut App) -> Failure>),
    Wait,
    WaitUntil(Box<dyn FnMut(&App) -> bool>),
    Tween(Ease, Box<Show>),
}

/// Where a step stands after a frame.
enum Progress {
    Unfinished,
    /// It has ended, and has left so many of the frame's seconds to the next.
    Finished(f64),
}

/// The system of one sequence.
pub(super) struct Player {
    pub key: Box<dyn Key>,
    pub repeats: bool,
    pub uses_real_time: bool,
    /// These two have an item for each step.
    steps: Vec<StepOutline>,
    actions: Vec<Action>,
}

impl Player {
    pub fn new(key: Box<dyn Key>) -> Self {
        Self { key, repeats: false, uses_real_time: false, steps: Vec::new(), actions: Vec::new() }
    }

    pub fn push(&mut self, step: StepOutline, action: Action) {
        self.steps.push(step);
        self.actions.push(action);
    }

    /// Runs the steps that fit into this frame.
    pub fn play(&mut self, app: &mut App) -> Result<(), String> {
        let Some(place) = self.key.place(&mut app.resources) else { return Ok(()) };
        let mut at = place.locate(&self.steps)?;
        let mut has_started_a_pass = at == 0 && !place.has_begun;
        let delta = if self.uses_real_time { app.real_delta() } else { app.time.delta };
        if delta == 0.0 && at < self.steps.len() {
            return Ok(());
        }

        let mut seconds_left = f64::from(delta);
        loop {
            if at < self.steps.len() {
                let progress = self.run_step(app, at, seconds_left);
                let name = &self.steps[at].name;
                match progress.map_err(|error| format!("in the step `{name}`: {error}"))? {
                    Progress::Unfinished => return Ok(()),
                    Progress::Finished(rest) => (at, seconds_left) = (at + 1, rest),
                }
            }
            let Some(place) = self.place(app) else { return Ok(()) };
            if at < self.steps.len() {
                place.go_to(at);
            } else if self.repeats {
                at = 0;
                place.go_to(at);
                if std::mem::replace(&mut has_started_a_pass, true) {
                    return Ok(());
                }
            } else {
                self.key.stop(&mut app.resources);
                return Ok(());
            }
        }
    }

    /// The sequence's place, unless a step has just stopped it or started it anew.
    fn place<'a>(&self, app: &'a mut App) -> Option<&'a mut Place> {
        self.key.place(&mut app.resources).filter(|place| place.is_among(&self.steps))
    }

    fn run_step(&mut self, app: &mut App, at: usize, delta: f64) -> Result<Progress, String> {
        let seconds = self.steps[at].seconds;
        let Some(place) = self.place(app) else { return Ok(Progress::Unfinished) };
        let had_begun = std::mem::replace(&mut place.has_begun, true);
        place.elapsed += delta;
        let (elapsed, mut from) = (place.elapsed, place.from.clone());
        let by_the_clock = match has_lasted(elapsed, seconds) {
            true => Progress::Finished((elapsed - f64::from(seconds)).clamp(0.0, delta)),
            false => Progress::Unfinished,
        };

        let (failure, progress) = match &mut self.actions[at] {
            Action::Run(action) => (action(app), Progress::Finished(delta)),
            Action::Wait => (None, by_the_clock),
            Action::WaitUntil(holds) => match had_begun && holds(app) {
                true => (None, Progress::Finished(0.0)),
                false => (None, Progress::Unfinished),
            },
            Action::Tween(ease, show) => {
                (show(app, &mut from, ease.at(share_of(elapsed, seconds))), by_the_clock)
            }
        };
        if let Some(place) = self.place(app) {
            place.from = from;
        }
        // The next step is to find what this one has spawned.
        app.apply_commands();
        failure.map_or(Ok(progress), Err)
    }
}
