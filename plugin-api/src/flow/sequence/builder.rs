//! Declaring a sequence's steps.

use std::collections::BTreeSet;
use std::panic::Location;

use super::Key;
use super::place::{StepKind, StepOutline};
use super::player::{Action, Player};
use crate::link::callback::{Closure, Condition};
use crate::time::part_way;
use crate::{App, Ease, Reflect, Result, Schedule, SystemBuilder, SystemOutput, Tweenable, Value};

/// Lists the steps of a sequence, and adds it when dropped. From [`App::add_sequence`].
///
/// Each step has a name of its own, by which it is found again after an edit. An error that a step
/// returns has the effect of a panic, and that step runs again once it is mended.
pub struct SequenceBuilder<'a> {
    app: &'a mut App,
    caller: &'static Location<'static>,
    /// Taken when the sequence is added.
    player: Option<Player>,
    names: BTreeSet<String>,
    conditions: Vec<Condition>,
}

impl<'a> SequenceBuilder<'a> {
    pub(super) fn new(
        app: &'a mut App,
        key: Box<dyn Key>,
        caller: &'static Location<'static>,
    ) -> Self {
        let player = Some(Player::new(key));
        Self { app, caller, player, names: BTreeSet::new(), conditions: Vec::new() }
    }

    /// A step that does something once, and takes no time.
    #[track_caller]
    pub fn run<R: SystemOutput>(
        self,
        name: &str,
        mut action: impl FnMut(&mut App) -> R + 'static,
    ) -> Self {
        self.step(name, 0.0, Action::Run(Box::new(move |app| action(app).failure())))
    }

    /// A step that lets time pass.
    #[track_caller]
    pub fn wait(self, name: &str, seconds: f32) -> Self {
        self.step(name, seconds, Action::Wait)
    }

    /// A step that lasts until `condition` holds. That is first asked in the frame after the step is
    /// reached, so one press of a key ends only one such step.
    #[track_caller]
    pub fn wait_until(self, name: &str, condition: impl FnMut(&App) -> bool + 'static) -> Self {
        self.step(name, 0.0, Action::WaitUntil(Box::new(condition)))
    }

    /// A step that moves the value which `target` finds, from what it is when the step begins.
    #[track_caller]
    pub fn tween<T: Reflect + Tweenable>(
        self,
        name: &str,
        seconds: f32,
        ease: Ease,
        mut target: impl FnMut(&mut App) -> Result<&mut T> + 'static,
        to: T,
    ) -> Self {
        // The end is a constant, so only the closure can keep anything.
        let captured = size_of_val(&target);
        let show = move |app: &mut App, from: &mut Option<Value>, share| match target(app) {
            Ok(value) => {
                *value = part_way(&start_of(from, value), &to, share);
                None
            }
            Err(error) => Some(error.to_string()),
        };
        self.step_capturing(name, seconds, Action::Tween(ease, Box::new(show)), captured)
    }

    /// A step that calls `show` in each of its frames, with how much of the way is done. In the last
    /// that is exactly 1.
    #[track_caller]
    pub fn animate<R: SystemOutput>(
        self,
        name: &str,
        seconds: f32,
        ease: Ease,
        mut show: impl FnMut(&mut App, f32) -> R + 'static,
    ) -> Self {
        let show = move |app: &mut App, _: &mut Option<Value>, share| show(app, share).failure();
        self.step(name, seconds, Action::Tween(ease, Box::new(show)))
    }

    /// Has the sequence start again after its last step, at most once in a frame.
    pub fn repeating(mut self) -> Self {
        self.player().repeats = true;
        self
    }

    /// Has the sequence go by real time, whatever the [`TimeScale`](crate::TimeScale).
    pub fn in_real_time(mut self) -> Self {
        self.player().uses_real_time = true;
        self
    }

    /// Has the sequence stand still unless `condition` holds. With several, all must.
    pub fn run_if(mut self, condition: impl FnMut(&App) -> bool + 'static) -> Self {
        self.conditions.push(Condition::new(self.app.access.shared(), condition));
        self
    }

    fn player(&mut self) -> &mut Player {
        self.player.as_mut().expect("it has not been added")
    }

    #[track_caller]
    fn step(self, name: &str, seconds: f32, action: Action) -> Self {
        let captured = match &action {
            Action::Wait => 0,
            Action::Run(closure) => size_of_val(&**closure),
            Action::WaitUntil(closure) => size_of_val(&**closure),
            Action::Tween(_, closure) => size_of_val(&**closure),
        };
        self.step_capturing(name, seconds, action, captured)
    }

    /// Adds a step whose author's closure has captured so many bytes.
    #[track_caller]
    fn step_capturing(mut self, name: &str, seconds: f32, action: Action, captured: usize) -> Self {
        assert!(
            self.names.insert(name.to_owned()),
            "`{}` has two steps called `{name}`; give each its own name",
            self.player().key.name()
        );
        assert!(
            (0.0..=f32::MAX).contains(&seconds),
            "the step `{name}` must last a finite number of seconds, and not a negative one; it has {seconds}"
        );
        if captured != 0 {
            let reason = format!("the step `{name}` has captured values that would start afresh");
            self.app.link().holdings.note(reason);
        }
        let kind = match action {
            Action::Run(_) => StepKind::Run,
            Action::Wait => StepKind::Wait,
            Action::WaitUntil(_) => StepKind::WaitUntil,
            Action::Tween(..) => StepKind::Tween,
        };
        self.player().push(StepOutline { name: name.to_owned(), kind, seconds }, action);
        self
    }
}

/// The value that a tween starts from. It is the target's, unless one of this type is remembered.
fn start_of<T: Reflect + Clone>(remembered: &mut Option<Value>, target: &T) -> T {
    if let Some(Ok(start)) = remembered.as_ref().map(Value::to) {
        return start;
    }
    *remembered = Some(Value::of(target));
    target.clone()
}

impl Drop for SequenceBuilder<'_> {
    fn drop(&mut self) {
        let Some(mut player) = self.player.take().filter(|_| !std::thread::panicking()) else {
            return;
        };
        let name = player.key.name();
        let run = Closure::system(self.app.access.shared(), move |app| player.play(app));
        let mut system = SystemBuilder::new(self.app, Schedule::Update, run, self.caller);
        system.conditions = std::mem::take(&mut self.conditions);
        system.named(name);
    }
}
