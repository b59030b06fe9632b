//! Builds and their ledgers, and what follows from a list of them: the order of modules and of systems,
//! and who provides what. Nothing here runs a system, a hook or a stage.

mod arrival;
mod build;
pub mod dependencies;
pub mod schedule;
pub mod services;
mod sorting;
mod standing;

use std::cell::{Cell, Ref, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use rekindle_api::Error;

use crate::state::not_in_build;
pub use arrival::{Arrival, Refusal, Verdict};
pub use build::{Build, Holding, Mark, Rank};
use dependencies::Held;
use schedule::Schedule;
pub use standing::{fault_of, log_fault};

#[derive(Default)]
pub struct Modules {
    /// What each build gets as its [`game`](Build::game).
    pub game: Cell<*const ()>,
    pub schedule: Schedule,
    /// Whether a `build` is running, so that the state's world is a staged one.
    pub building: Cell<bool>,
    /// The running builds, in module order. The root is the first.
    builds: RefCell<Vec<Rc<Build>>>,
    /// By name, so that these hold across builds and absences.
    disabled: RefCell<HashSet<String>>,
    /// The modules that are to come in paused, with the reason.
    paused: RefCell<HashMap<String, String>>,
    /// What of their code is to be [barred](crate::code::Bars).
    pub barred: RefCell<HashMap<String, String>>,
    /// The modules that wait for a dependency which has gone.
    pub held: RefCell<Vec<Held>>,
    /// Whether builds are being swapped, so that no other swap may begin.
    pub transacting: Cell<bool>,
    /// Whether builds are being started or resumed.
    pub waking: Cell<bool>,
    /// Counts the changes that a waiting build may have waited for.
    pub epoch: Cell<u64>,
    /// Orders modules and systems by when they were added.
    counter: Cell<u64>,
    /// In a moddable game, the folder of its own plugins. Any other plugin is a mod.
    pub own_dir: RefCell<Option<std::path::PathBuf>>,
}

impl Modules {
    pub fn builds(&self) -> Ref<'_, Vec<Rc<Build>>> {
        self.builds.borrow()
    }

    /// A copy of the list, for running modules' code while going through it.
    pub fn all(&self) -> Vec<Rc<Build>> {
        self.builds().clone()
    }

    /// Whether a build has removed or replaced other modules' systems, which few do.
    pub fn has_editors(&self) -> bool {
        self.builds().iter().any(|build| {
            let ledger = build.ledger.borrow();
            !ledger.removed.is_empty() || !ledger.replaced.is_empty()
        })
    }

    pub fn root(&self) -> Rc<Build> {
        Rc::clone(&self.builds()[0])
    }

    pub fn find(&self, name: &str) -> Option<Rc<Build>> {
        let builds = self.builds();
        builds.iter().skip(1).find(|build| build.name() == name && !build.doomed.get()).cloned()
    }

    /// A build and those that it has added, at any depth.
    pub fn family(&self, head: &Build) -> Vec<Rc<Build>> {
        self.builds().iter().filter(|build| build.belongs_to(head)).cloned().collect()
    }

    /// Puts another list of builds in place.
    pub fn set(&self, builds: Vec<Rc<Build>>) {
        drop(self.builds.replace(builds));
    }

    /// Fails while a `build` is running. `what` is the call that it has made.
    #[inline]
    pub fn outside_build(&self, what: &str) -> Result<(), Error> {
        if self.building.get() { Err(not_in_build(what)) } else { Ok(()) }
    }

    /// A number that is higher than all before.
    pub fn next(&self) -> u64 {
        self.counter.replace(self.counter.get() + 1) + 1
    }
}
