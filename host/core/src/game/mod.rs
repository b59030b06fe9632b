//! The host's side of an `App`.
//!
//! Modules call back into the host while it is calling them, so the parts of a [`Game`] are in
//! cells, and none is borrowed while a system, a hook or a stage runs.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use rekindle_abi::WorldView;
use rekindle_api::Error;

use crate::activity::Activity;
use crate::assets::Assets;
use crate::boundary::{Instance, failure};
use crate::layers::Layers;
use crate::modules::{Build, Modules, Records};
use crate::notice::{Fault, Notice};
use crate::reconcile::Overrides;
use crate::reload::Staging;
use crate::saves::Saves;
use crate::schedule::{Clock, Schedule};
use crate::store::{EMPTY_VIEW, World};
use crate::taken::TakenResources;
use crate::types::Registry;

type Listener<T> = RefCell<Option<Box<dyn FnMut(&T)>>>;

pub struct Game {
    /// What modules read in place.
    pub view: Rc<Cell<WorldView>>,
    pub time: Cell<rekindle_abi::Time>,
    /// Seconds that no fixed step has used yet.
    pub accumulator: Cell<f64>,
    state: RefCell<State>,
    pub modules: Modules,
    pub schedule: Schedule,
    pub assets: Assets,
    pub saves: Saves,
    pub taken: TakenResources,
    pub overrides: RefCell<Overrides>,
    pub activity: Activity,
    pub exit_code: Cell<Option<i32>>,
    /// How many times a module has been loaded, reloaded or removed.
    pub module_changes: Cell<u64>,
    /// Whether a `build` is running, so that the state's world is a staged one.
    pub building: Cell<bool>,
    /// Set by every call from a module.
    pub touched: Cell<bool>,
    /// The number of exclusive calls that are under way.
    pub depth: Cell<u32>,
    has_boundary: Cell<bool>,
    boundary: Listener<Fault>,
    listener: Listener<Notice>,
}

/// All that a snapshot holds, but for the clock.
#[derive(Default)]
pub struct State {
    pub world: World,
    pub types: Registry,
    pub records: Records,
    pub layers: Layers,
    /// While a `build` runs. It then holds the live world.
    pub staging: Option<Box<Staging>>,
}

impl State {
    pub fn swap(&mut self, other: &mut Self) {
        self.world.swap(&mut other.world);
        std::mem::swap(&mut self.types, &mut other.types);
        std::mem::swap(&mut self.records, &mut other.records);
        std::mem::swap(&mut self.layers, &mut other.layers);
    }
}

/// Held by the embedder's `App`, whose end is the game's.
pub struct Owner(pub Rc<Game>);

impl Owner {
    pub fn new(root: Instance) -> Self {
        failure::host_this_thread();
        failure::watch_linked_modules();
        let view = Rc::new(Cell::new(EMPTY_VIEW));
        let state = State { world: World::new(Rc::clone(&view)), ..State::default() };
        let game = Rc::new(Game {
            view,
            time: Cell::new(Clock::START.time),
            accumulator: Cell::new(0.0),
            state: RefCell::new(state),
            modules: Modules::default(),
            schedule: Schedule::default(),
            assets: Assets::default(),
            saves: Saves::default(),
            taken: TakenResources::default(),
            overrides: RefCell::default(),
            activity: Activity::default(),
            exit_code: Cell::new(None),
            module_changes: Cell::new(0),
            building: Cell::new(false),
            touched: Cell::new(false),
            depth: Cell::new(0),
            has_boundary: Cell::new(false),
            boundary: RefCell::default(),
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
    /// It fails in a value's own code, such as its `Drop`, if that has got hold of the `App`.
    #[inline]
    pub fn state(&self) -> Result<Ref<'_, State>, Error> {
        self.state.try_borrow().map_err(|_| in_use())
    }

    #[inline]
    pub fn state_mut(&self) -> Result<RefMut<'_, State>, Error> {
        self.state.try_borrow_mut().map_err(|_| in_use())
    }

    /// The state, inside an exclusive call.
    #[inline]
    pub fn own_state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    #[inline]
    pub fn outside_build(&self, what: &str) -> Result<(), Error> {
        if self.building.get() { Err(not_in_build(what)) } else { Ok(()) }
    }

    /// Runs a call during which `caller`, and every build further up the stack, borrows nothing.
    #[inline]
    pub fn exclusive<R>(&self, caller: &Build, call: impl FnOnce() -> R) -> R {
        let _depth = Setting::to(&self.depth, self.depth.get() + 1);
        let _calling = Setting::to(&caller.calling, true);
        let _quiet = Quiet::to(self.has_boundary.get());
        call()
    }

    pub fn has_boundary(&self) -> bool {
        self.has_boundary.get()
    }

    pub fn set_boundary(&self, boundary: Box<dyn FnMut(&Fault)>) {
        self.boundary.replace(Some(boundary));
        self.has_boundary.set(true);
    }

    pub fn set_listener(&self, listener: Box<dyn FnMut(&Notice)>) {
        self.listener.replace(Some(listener));
    }

    /// Gives a fault to the error boundary, or without one to the caller. So goes a panic of the
    /// boundary, which then leaves no frame half-way.
    pub fn report(&self, fault: &Fault) -> Result<(), Error> {
        match catch_unwind(AssertUnwindSafe(|| tell(&self.boundary, fault))) {
            Ok(true) => Ok(()),
            Ok(false) => Err(Error::new(fault.to_string())),
            Err(payload) => Err(failure::caught(&*payload)),
        }
    }

    pub fn notify(&self, notice: &Notice) {
        if !matches!(notice, Notice::Rejected { .. } | Notice::Waiting { .. }) {
            self.module_changes.update(|count| count + 1);
        }
        tell(&self.listener, notice);
    }
}

fn tell<T>(listener: &Listener<T>, news: &T) -> bool {
    let _quiet = Quiet::to(false);
    listener.borrow_mut().as_mut().map(|listener| listener(news)).is_some()
}

#[cold]
fn in_use() -> Error {
    Error::new("the game cannot be used while it drops, packs or unpacks a value")
}

#[cold]
pub fn not_in_build(what: &str) -> Error {
    Error::new(format!(
        "{what} is not allowed in `build`, which only declares and runs again at each reload; do it \
         in `start`"
    ))
}

/// Gives a cell another value until this is dropped.
pub struct Setting<'a, T: Copy>(&'a Cell<T>, T);

impl<'a, T: Copy> Setting<'a, T> {
    #[inline]
    pub fn to(cell: &'a Cell<T>, value: T) -> Self {
        Self(cell, cell.replace(value))
    }
}

impl<T: Copy> Drop for Setting<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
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
