//! All that calls a module, or that a module calls.
//!
//! Modules call back into the host while it is calling them, so the parts of a [`Game`] are in
//! cells, and none is borrowed while a system, a hook or a stage runs.
//!
//! A call comes in through one of the [`tables`], or from the embedder through [`Host`]. One that only
//! reads or writes values gets the [`Game`]. One that may run other modules' code, or move the state, gets
//! an [`Exclusive`] too. For example, `app.scene.spawn` is of the first kind, since its caller may be
//! borrowing a resource, and `app.add_module` is of the second, since it takes the whole `App`.

mod control;
mod deferred;
mod dependents;
mod editing;
mod embed;
mod frame;
mod hooks;
mod lifecycle;
#[cfg(feature = "plugins")]
mod modding;
mod origins;
mod overrides;
mod parked;
mod persistence;
mod restore;
mod rivalries;
mod saves;
mod scenes;
mod service_calls;
mod tables;
mod taken;
mod time_scale;
mod tooling;
mod transaction;

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Registration, Time, TypeIndex, WorldView};
use rekindle_api::__host::TIME_SCALE;
use rekindle_api::{Error, ErrorKind};

use crate::assets::{AssetAccess, Assets};
use crate::cell_guard::CellGuard;
use crate::code::activity::Activity;
use crate::code::{ExclusiveCall, Instance, failure};
use crate::modules::{Build, Modules};
use crate::notice::{Fault, Notice};
use crate::reconcile::{Overrides, Registrar};
use crate::state::{Clock, State, StateCell};
use crate::store::{EMPTY_VIEW, Repr, World};
use deferred::Deferred;
pub(crate) use embed::with_game;
pub use embed::{Embed, Host};
pub use origins::{Origin, Provenance};
use persistence::Persistence;
use saves::Saves;
#[cfg(feature = "plugins")]
pub use tables::LOOKUP;
use taken::TakenResources;
#[cfg(any(feature = "plugins", feature = "standalone"))]
pub use transaction::Request;

type Listener<T> = RefCell<Option<Box<dyn FnMut(&T)>>>;

/// The host's side of an `App`.
pub struct Game {
    /// What modules read in place.
    view: Rc<Cell<WorldView>>,
    time: Cell<Time>,
    /// Seconds that no fixed step has used yet.
    accumulator: Cell<f64>,
    state: StateCell,
    modules: Modules,
    assets: Assets,
    saves: Saves,
    persistence: Persistence,
    scenes: scenes::Standing,
    rivalries: rivalries::Told,
    taken: TakenResources,
    deferred: RefCell<VecDeque<Deferred>>,
    overrides: RefCell<Overrides>,
    activity: Activity,
    exit_code: Cell<Option<i32>>,
    /// How many times a module has been loaded, reloaded or removed.
    module_changes: Cell<u64>,
    /// Set by every call from a module.
    touched: Cell<bool>,
    /// The number of exclusive calls that are under way.
    depth: Cell<u32>,
    has_fault_handler: Cell<bool>,
    /// The embedder's error boundary.
    fault_handler: Listener<Fault>,
    listener: Listener<Notice>,
}

/// The game, during a call in which no module on the stack borrows anything of it. Only this can run
/// systems, hooks, stages and services, or swap builds. [`Game::exclusive`] makes one.
pub struct Exclusive<'g> {
    game: &'g Game,
    proof: ExclusiveCall<'g>,
}

impl std::ops::Deref for Exclusive<'_> {
    type Target = Game;

    #[inline]
    fn deref(&self) -> &Game {
        self.game
    }
}

impl Exclusive<'_> {
    #[inline]
    fn own_state(&self) -> RefMut<'_, State> {
        self.state.own()
    }
}

/// Held by the embedder's `App`, whose end is the game's.
struct Owner(Rc<Game>);

impl Owner {
    fn new(root: Instance) -> Self {
        failure::host_this_thread();
        failure::watch_linked_modules();
        let view = Rc::new(Cell::new(EMPTY_VIEW));
        let state = State { world: World::new(Rc::clone(&view)), ..State::default() };
        let game = Rc::new(Game {
            view,
            time: Cell::new(Clock::START.time),
            accumulator: Cell::new(0.0),
            state: StateCell::new(state),
            modules: Modules::default(),
            assets: Assets::default(),
            saves: Saves::default(),
            persistence: Persistence::default(),
            scenes: scenes::Standing::default(),
            rivalries: RefCell::default(),
            taken: TakenResources::default(),
            overrides: RefCell::default(),
            activity: Activity::default(),
            exit_code: Cell::new(None),
            module_changes: Cell::new(0),
            deferred: RefCell::default(),
            touched: Cell::new(false),
            depth: Cell::new(0),
            has_fault_handler: Cell::new(false),
            fault_handler: RefCell::default(),
            listener: RefCell::default(),
        });
        game.add_root(root);
        Self(game)
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.tear_down();
    }
}

impl Game {
    #[cfg(feature = "plugins")]
    pub fn modules(&self) -> &Modules {
        &self.modules
    }

    #[cfg(feature = "plugins")]
    pub fn activity(&self) -> &Activity {
        &self.activity
    }

    pub fn assets(&self) -> AssetAccess<'_> {
        let Self { assets, state, modules, activity, time, .. } = self;
        AssetAccess { assets, state, modules, activity, time }
    }

    pub fn module_changes(&self) -> u64 {
        self.module_changes.get()
    }

    #[inline]
    fn state(&self) -> Result<Ref<'_, State>, Error> {
        self.state.get()
    }

    #[inline]
    fn state_mut(&self) -> Result<RefMut<'_, State>, Error> {
        self.state.get_mut()
    }

    fn register_type(
        &self,
        build: &Build,
        repr: Arc<Repr>,
        why: Registration,
    ) -> Result<TypeIndex, Error> {
        self.note_type(repr.schema.root());
        if repr.name() == TIME_SCALE {
            self.modules.schedule.note_work();
        }
        Registrar { state: &self.state, modules: &self.modules }.register(build, repr, why)
    }

    /// Runs a call during which `caller`, and every build further up the stack, borrows nothing.
    #[inline]
    fn exclusive<R>(&self, caller: &Build, call: impl FnOnce(&Exclusive<'_>) -> R) -> R {
        let _depth = CellGuard::to(&self.depth, self.depth.get() + 1);
        let _calling = CellGuard::to(&caller.calling, true);
        let _quiet = Quiet::to(self.has_fault_handler.get());
        call(&Exclusive { game: self, proof: ExclusiveCall::begin() })
    }

    #[inline]
    fn clock(&self) -> Clock {
        Clock { time: self.time.get(), accumulator: self.accumulator.get() }
    }

    #[inline]
    fn set_clock(&self, clock: Clock) {
        self.time.set(clock.time);
        self.accumulator.set(clock.accumulator);
    }

    fn set_fixed_timestep(&self, seconds: f32) -> Result<(), Error> {
        if !(seconds > 0.0 && seconds.is_finite()) {
            return Err(Error::of(
                ErrorKind::Invalid,
                format!(
                    "the fixed timestep must be a positive, finite number of seconds, not {seconds}"
                ),
            ));
        }
        self.time.set(Time { fixed_delta: seconds, ..self.time.get() });
        Ok(())
    }

    fn has_fault_handler(&self) -> bool {
        self.has_fault_handler.get()
    }

    fn set_fault_handler(&self, boundary: Box<dyn FnMut(&Fault)>) {
        self.fault_handler.replace(Some(boundary));
        self.has_fault_handler.set(true);
    }

    fn set_listener(&self, listener: Box<dyn FnMut(&Notice)>) {
        self.listener.replace(Some(listener));
    }

    /// Gives a fault to the fault handler, or without one to the caller. If the handler panics, the caller
    /// gets that as an error too, so that no frame is left half done.
    fn report(&self, fault: &Fault) -> Result<(), Error> {
        match catch_unwind(AssertUnwindSafe(|| tell(&self.fault_handler, fault))) {
            Ok(true) => Ok(()),
            Ok(false) => Err(Error::of(ErrorKind::Fault, fault.to_string())),
            Err(payload) => Err(failure::caught(&*payload)),
        }
    }

    pub fn notify(&self, notice: &Notice) {
        if matches!(
            notice,
            Notice::Loaded { .. } | Notice::Reloaded { .. } | Notice::Removed { .. }
        ) {
            self.module_changes.update(|count| count + 1);
        }
        tell(&self.listener, notice);
    }
}

fn tell<T>(listener: &Listener<T>, news: &T) -> bool {
    let _quiet = Quiet::to(false);
    listener.borrow_mut().as_mut().map(|listener| listener(news)).is_some()
}

struct Quiet(bool);

impl Quiet {
    #[inline]
    fn to(quiet: bool) -> Self {
        Self(failure::set_quiet(quiet))
    }
}

impl Drop for Quiet {
    #[inline]
    fn drop(&mut self) {
        failure::set_quiet(self.0);
    }
}
