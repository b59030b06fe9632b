//! States, such as the screen that a game is on.
//!
//! A state is a resource, which holds the value that the game is to be in. A [`StateChange`] beside
//! it holds the value that has been entered. Where the two differ, `First` runs these in order:
//! `begin_change`, the `on_exit` systems, `switch_state`, the `on_enter` systems, `end_change`.

use std::any::type_name;
use std::mem::discriminant;

use crate::error::short_type_name;
use crate::{
    App, Commands, Entity, Reflect, Resources, Schedule, SystemBuilder, SystemOutput, Time,
};

/// The priorities of those five.
const BEGIN: i32 = i32::MIN;
const EXIT: i32 = BEGIN + 1;
const SWITCH: i32 = BEGIN + 2;
const ENTER: i32 = BEGIN + 3;
const END: i32 = BEGIN + 4;

/// A component whose entity is despawned, with its descendants, when the game leaves this state.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(name = "rekindle::During")]
pub struct During<S>(pub S);

#[derive(Reflect)]
#[reflect(name = "rekindle::StateChange", default)]
struct StateChange<S> {
    /// The value that has been entered.
    current: Option<S>,
    /// The value that this frame's change leaves.
    left: Option<S>,
    /// Whether `set_state` has asked for a change, even to the current value.
    is_requested: bool,
    stage: Stage,
    /// The frame in which the change runs, until the next one begins.
    frame: Option<u64>,
}

impl<S> Default for StateChange<S> {
    fn default() -> Self {
        Self { current: None, left: None, is_requested: false, stage: Stage::Settled, frame: None }
    }
}

/// How far a change has got. Between frames it is settled, unless a fault has cut it short.
#[derive(Reflect, Clone, Copy, PartialEq)]
#[reflect(name = "rekindle::StateStage")]
enum Stage {
    Settled,
    Leaving,
    Entering,
}

impl<S: Reflect> StateChange<S> {
    #[track_caller]
    fn of(resources: &Resources) -> &Self {
        match resources.get() {
            Some(change) => change,
            None => not_added(type_name::<S>()),
        }
    }

    #[track_caller]
    fn with_wanted(resources: &mut Resources) -> (&mut Self, &mut S) {
        match resources.get_many::<(&mut Self, &mut S)>() {
            Some(both) => both,
            None => not_added(type_name::<S>()),
        }
    }

    fn runs_at(&self, time: &Time) -> bool {
        self.frame == Some(time.frame)
    }
}

#[cold]
#[track_caller]
fn not_added(state: &str) -> ! {
    let state = short_type_name(state);
    panic!("the game has no state `{state}`; add it with `app.add_state` in `build`")
}

/// What stands for some values of the state `S`: one value such as `Screen::Level(2)`, or a variant
/// without its fields such as `Screen::Level`, for all of its values.
///
/// The compiler works out the `Marker`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a state, nor a variant of one",
    note = "a state needs `#[derive(Reflect, Clone, PartialEq)]`",
    note = "a variant stands for all of its values if it has one or two unnamed fields with a `Default`"
)]
pub trait StatePattern<S, Marker>: Clone + 'static {
    /// Whether it stands for this value.
    fn matches(&self, state: &S) -> bool;
}

impl<S: Reflect + Clone + PartialEq> StatePattern<S, ()> for S {
    fn matches(&self, state: &S) -> bool {
        self == state
    }
}

impl<S, A: Default, F: Fn(A) -> S + Clone + 'static> StatePattern<S, (A,)> for F {
    fn matches(&self, state: &S) -> bool {
        discriminant(&self(A::default())) == discriminant(state)
    }
}

impl<S, A: Default, B: Default, F: Fn(A, B) -> S + Clone + 'static> StatePattern<S, (A, B)> for F {
    fn matches(&self, state: &S) -> bool {
        discriminant(&self(A::default(), B::default())) == discriminant(state)
    }
}

/// A condition for `run_if`, which holds while the game is in a state.
pub fn in_state<S: Reflect, M: 'static>(
    state: impl StatePattern<S, M>,
) -> impl Fn(&App) -> bool + Clone + 'static {
    move |app| {
        let change = StateChange::<S>::of(&app.resources);
        change.current.as_ref().is_some_and(|current| state.matches(current))
    }
}

/// States.
impl App {
    /// Declares a state, in `build`. The game enters `initial` in its first frame, and a reload
    /// enters nothing again.
    ///
    /// ```
    /// # use rekindle_api::prelude::*;
    /// #[derive(Reflect, Clone, PartialEq)]
    /// enum Screen {
    ///     Title,
    ///     Level(u32),
    /// }
    ///
    /// # fn walk(_: &mut App) {}
    /// # fn build(app: &mut App) {
    /// app.add_state(Screen::Title);
    /// app.on_enter(Screen::Title, |app| {
    ///     app.scene.spawn("title", (Text::new("Press Space", 48.0), During(Screen::Title)));
    /// });
    /// app.add_system(Schedule::Update, walk).run_if(in_state(Screen::Level));
    /// # }
    /// ```
    #[track_caller]
    pub fn add_state<S: Reflect + Clone + PartialEq>(&mut self, initial: S) -> &mut Self {
        self.insert_resource(initial).init_resource::<StateChange<S>>();
        self.register_type::<During<S>>();
        self.add_system(Schedule::First, begin_change::<S>).priority(BEGIN);
        self.add_system(Schedule::First, switch_state::<S>).priority(SWITCH);
        self.add_system(Schedule::First, end_change::<S>).priority(END);
        self
    }

    /// Adds a system that runs once whenever the game enters a state, at the start of `First`.
    #[track_caller]
    pub fn on_enter<S: Reflect, M: 'static, R: SystemOutput>(
        &mut self,
        state: impl StatePattern<S, M>,
        system: impl FnMut(&mut App) -> R + 'static,
    ) -> SystemBuilder<'_> {
        self.register_type::<StateChange<S>>();
        self.add_system(Schedule::First, system).priority(ENTER).run_if(is_entering(state))
    }

    /// Adds a system that runs once whenever the game leaves a state, while the entities of that
    /// state are still there.
    #[track_caller]
    pub fn on_exit<S: Reflect, M: 'static, R: SystemOutput>(
        &mut self,
        state: impl StatePattern<S, M>,
        system: impl FnMut(&mut App) -> R + 'static,
    ) -> SystemBuilder<'_> {
        self.register_type::<StateChange<S>>();
        self.add_system(Schedule::First, system).priority(EXIT).run_if(is_leaving(state))
    }

    /// The state that the game is in, or before its first frame the one that it will enter.
    ///
    /// # Panics
    /// If no module has added it.
    #[track_caller]
    pub fn state<S: Reflect + Clone>(&self) -> S {
        match StateChange::<S>::of(&self.resources).current.as_ref().or(self.resources.get()) {
            Some(state) => state.clone(),
            None => not_added(type_name::<S>()),
        }
    }

    /// Has the game leave its state and enter this one when the next frame begins, even if the two
    /// are equal. Of several calls in a frame, the last counts.
    ///
    /// # Panics
    /// If no module has added it.
    #[track_caller]
    pub fn set_state<S: Reflect>(&mut self, state: S) {
        let (change, wanted) = StateChange::<S>::with_wanted(&mut self.resources);
        (change.is_requested, *wanted) = (true, state);
    }
}

impl Commands {
    /// As [`App::set_state`], from inside a query.
    #[track_caller]
    pub fn set_state<S: Reflect>(&self, state: S) {
        self.add(move |app| app.set_state(state));
    }
}

fn is_entering<S: Reflect, M: 'static>(
    state: impl StatePattern<S, M>,
) -> impl Fn(&App) -> bool + 'static {
    move |app| {
        let change = StateChange::<S>::of(&app.resources);
        change.runs_at(&app.time)
            && change.stage != Stage::Leaving
            && change.current.as_ref().is_some_and(|current| state.matches(current))
    }
}

fn is_leaving<S: Reflect, M: 'static>(
    state: impl StatePattern<S, M>,
) -> impl Fn(&App) -> bool + 'static {
    move |app| {
        let change = StateChange::<S>::of(&app.resources);
        change.runs_at(&app.time) && change.left.as_ref().is_some_and(|left| state.matches(left))
    }
}

// Several modules may add one state, so each of these three may run twice in a row.

fn begin_change<S: Reflect + Clone + PartialEq>(app: &mut App) {
    let (change, wanted) = StateChange::<S>::with_wanted(&mut app.resources);
    let now = Some(app.time.frame);
    match change.stage {
        Stage::Settled if change.is_requested || change.current.as_ref() != Some(wanted) => {
            (change.left, change.stage, change.frame) =
                (change.current.clone(), Stage::Leaving, now);
        }
        Stage::Settled => (change.left, change.frame) = (None, None),
        // In these two, a fault has cut the change short, and that half of it runs again.
        Stage::Leaving => change.frame = now,
        Stage::Entering => {
            (change.left, change.frame) = (None, now);
            let half_entered = change.current.clone();
            despawn_entities_of(app, half_entered);
        }
    }
}

fn switch_state<S: Reflect + Clone + PartialEq>(app: &mut App) {
    let (change, wanted) = StateChange::<S>::with_wanted(&mut app.resources);
    if change.stage == Stage::Leaving {
        let left = change.current.replace(wanted.clone());
        (change.is_requested, change.stage) = (false, Stage::Entering);
        despawn_entities_of(app, left);
    }
}

fn end_change<S: Reflect>(app: &mut App) {
    let (change, _) = StateChange::<S>::with_wanted(&mut app.resources);
    if change.stage == Stage::Entering {
        change.stage = Stage::Settled;
    }
}

fn despawn_entities_of<S: Reflect + PartialEq>(app: &App, state: Option<S>) {
    for (entity, During(its_state)) in app.scene.query_ref::<(Entity, &During<S>)>() {
        if state.as_ref() == Some(its_state) {
            app.commands.despawn(entity);
        }
    }
}
