//! Modules: their builds, what each has registered, and what the game remembers of them.

mod build;
mod control;
mod lifecycle;
mod records;

use std::cell::{Cell, Ref, RefCell};
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::rc::{Rc, Weak};

pub use build::{Build, Rank};
pub use lifecycle::{fault_of, log_fault};
pub use records::{Cast, Declared, DeclaredEntity, Overruled, Record, Records, SceneBase};

use crate::dependencies::Held;
use crate::game::Game;

/// A module's number, which stays with its name.
pub type ModuleId = u32;

/// The module that stands for the embedder's own code.
pub const ROOT: ModuleId = 0;

#[derive(Default)]
pub struct Modules {
    game: RefCell<Weak<Game>>,
    /// The running builds, in module order. The root is the first.
    builds: RefCell<Vec<Rc<Build>>>,
    /// By name, so that these hold across builds and absences.
    disabled: RefCell<HashSet<String>>,
    /// The modules that are to come in paused, with the reason.
    paused: RefCell<HashMap<String, String>>,
    /// What of their code is to be [barred](crate::boundary::Bars).
    pub barred: RefCell<HashMap<String, String>>,
    /// The modules that wait for a dependency which has gone.
    pub held: RefCell<Vec<Held>>,
    deferred: RefCell<VecDeque<Deferred>>,
    /// Whether builds are being swapped, so that no other swap may begin.
    pub transacting: Cell<bool>,
    /// Whether builds are being started or resumed.
    waking: Cell<bool>,
    /// Counts the changes that a waiting build may have waited for.
    pub epoch: Cell<u64>,
    /// Orders modules and systems by when they were added.
    counter: Cell<u64>,
}

/// What must wait until no frame is running.
pub enum Deferred {
    Reset(Option<String>),
    Restore(Vec<u8>),
    Save(PathBuf),
    Load(PathBuf),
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

    /// A number that is higher than all before.
    pub fn next(&self) -> u64 {
        self.counter.replace(self.counter.get() + 1) + 1
    }
}
