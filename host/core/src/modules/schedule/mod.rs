//! Systems, and their order.

mod naming;
mod order;
mod plan;
mod switches;
mod systems;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Duration;

use rekindle_api::Schedule as Phase;

use super::Build;
use crate::code::Callback;
use crate::code::activity::CodeSite;
pub use naming::{MadeFrom, find_system};
pub use order::{ProblemKind, resolve};
pub use plan::Step;
use switches::Switches;
pub use systems::name_taken;

pub const ALL_PHASES: u32 = (1 << Phase::ALL.len()) - 1;

pub struct Constraint {
    other: String,
    before: bool,
    optional: bool,
    standing: Cell<Standing>,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// Its system has never been there, which is an error.
    Unmet,
    Met,
    /// Its system has gone, and a warning has said so.
    Lapsed,
}

impl Constraint {
    pub fn new(other: String, before: bool, optional: bool) -> Self {
        Self { other, before, optional, standing: Cell::new(Standing::Unmet) }
    }
}

/// A system as a module hands it over.
pub struct NewSystem {
    pub name: Option<String>,
    pub made_from: Option<MadeFrom>,
    pub phase: Phase,
    pub priority: i32,
    pub constraints: Vec<Constraint>,
    pub run: Callback,
    pub condition: Option<Callback>,
    pub on_register: Option<Callback>,
    pub on_unregister: Option<Callback>,
}

pub struct System {
    /// The name that it was given, or else one such as `game#2`.
    pub name: Rc<str>,
    is_named: bool,
    made_from: Option<MadeFrom>,
    /// Whether `build` added it.
    pub declared: bool,
    pub phase: Phase,
    priority: i32,
    pub added: u64,
    constraints: Vec<Constraint>,
    pub run: Rc<SystemBody>,
    pub condition: Option<Callback>,
    pub on_register: Option<Callback>,
    pub on_unregister: Option<Callback>,
    /// When its register hook ran, or would have.
    pub registered: Cell<Option<u64>>,
    /// Whether it has left its ledger.
    pub removed: Cell<bool>,
    pub time: Cell<Duration>,
}

impl System {
    pub fn build(&self) -> Option<Rc<Build>> {
        self.run.build.upgrade()
    }
}

/// What a system runs: its own closure, or another module's replacement for it.
pub struct SystemBody {
    pub callback: Callback,
    pub build: Weak<Build>,
    pub site: &'static CodeSite,
}

pub struct Schedule {
    pub plan: RefCell<plan::RunOrder>,
    /// Counts the changes to what may run. The plan is of one such count.
    pub epoch: Cell<u64>,
    /// Where the inner loop ends. It is cleared whenever that must look up from its work.
    pub stop: Cell<usize>,
    /// Whether the plan must be looked at before a phase: it is out of date, or has problems.
    pub unsettled: Cell<bool>,
    /// A bit for each phase that cannot be skipped.
    pub busy: Cell<u32>,
    /// A bit for each phase that is running.
    pub running: Cell<u32>,
    /// Whether there is work to do between frames.
    pub has_work: Cell<bool>,
    pub events: Cell<bool>,
    pub started: Cell<bool>,
    pub timing: Cell<bool>,
    pub log_level: Cell<log::LevelFilter>,
    pub switches: Switches,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            plan: RefCell::default(),
            epoch: Cell::new(1),
            stop: Cell::new(0),
            unsettled: Cell::new(true),
            busy: Cell::new(ALL_PHASES),
            running: Cell::new(0),
            has_work: Cell::new(true),
            events: Cell::new(false),
            started: Cell::new(false),
            timing: Cell::new(false),
            log_level: Cell::new(log::max_level()),
            switches: Switches::default(),
        }
    }
}

impl Schedule {
    /// Called when anything changes that decides which systems run.
    pub fn invalidate(&self) {
        self.epoch.set(self.epoch.get() + 1);
        self.stop.set(0);
        self.unsettled.set(true);
        self.busy.set(ALL_PHASES);
        self.has_work.set(true);
    }

    /// Also lets go of the systems in the plan.
    pub fn clear(&self) {
        self.invalidate();
        drop(self.plan.take());
    }

    pub fn note_work(&self) {
        self.has_work.set(true);
    }

    /// Called when there may be events, which every phase must then take note of.
    #[inline]
    pub fn notice_events(&self) {
        self.events.set(true);
        self.busy.set(ALL_PHASES);
        self.has_work.set(true);
    }

    pub fn is_timing(&self) -> bool {
        self.timing.get()
    }
}
