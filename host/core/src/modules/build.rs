//! One build of a module, and the ledger of all the code that it has handed over.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Modules;
use super::schedule::{System, SystemBody};
use super::services::{Binding, Service};
use crate::code::activity::{BuildStatus, CodeSite};
use crate::code::{Instance, Origin};
use crate::state::{AssetKey, Declaration, ModuleId, ROOT};
use crate::store::{Contents, Loader};

/// The schedule and the loaders in use are worked out from the running builds' ledgers, so taking
/// a build out of the list undoes all that it did.
#[derive(Default)]
pub struct Ledger {
    /// In the order of adding, and by name.
    systems: Vec<Rc<System>>,
    by_name: FxHashMap<Rc<str>, Rc<System>>,
    /// The unnamed ones that are made from functions, by those functions' names and paths.
    by_function: FxHashMap<Rc<str>, Vec<Rc<System>>>,
    /// How many systems it has added without a name.
    pub unnamed: u32,
    /// Other modules' systems that it has removed or replaced.
    pub removed: HashSet<String>,
    pub replaced: HashMap<String, Rc<SystemBody>>,
    pub froze: bool,
    pub loaders: Vec<Arc<Loader>>,
    /// The assets that its `build` has made.
    pub assets: BTreeMap<AssetKey, Contents>,
    /// Those that it has made since, apart from the state. They go before all others.
    pub transient_assets: BTreeMap<AssetKey, Contents>,
    /// The services that it offers, and those that it calls.
    pub services: Vec<Rc<Service>>,
    pub bindings: Vec<Rc<Binding>>,
    /// The identities of the resources that it has declared persistent.
    pub persistent: Vec<String>,
}

impl Ledger {
    pub fn systems(&self) -> &[Rc<System>] {
        &self.systems
    }

    pub fn system(&self, name: &str) -> Option<&Rc<System>> {
        self.by_name.get(name)
    }

    pub fn made_from(&self, function: &str) -> &[Rc<System>] {
        self.by_function.get(function).map_or(&[], Vec::as_slice)
    }

    pub fn add_system(&mut self, system: &Rc<System>) {
        for name in system.function_names() {
            self.by_function.entry(Rc::clone(name)).or_default().push(Rc::clone(system));
        }
        self.by_name.insert(Rc::clone(&system.name), Rc::clone(system));
        self.systems.push(Rc::clone(system));
    }

    pub fn remove_system(&mut self, system: &Rc<System>) {
        let remove_from = |all: &mut Vec<Rc<System>>| {
            if let Ok(at) = all.binary_search_by_key(&system.added, |other| other.added) {
                all.remove(at);
            }
        };
        for name in system.function_names() {
            remove_from(self.by_function.entry(Rc::clone(name)).or_default());
        }
        self.by_name.remove(&system.name);
        remove_from(&mut self.systems);
    }
}

/// A build's place in module order: linked modules in the order of adding, then plugins by name, and
/// last a moddable game's mods by name, where dependencies do not decide.
/// A module that another has added comes just before that one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub is_mod: bool,
    plugin: Option<String>,
    /// When each of its ancestors and itself were added, and then a number above all those.
    path: Vec<u64>,
}

impl Rank {
    pub fn linked(added: u64) -> Self {
        Self { is_mod: false, plugin: None, path: vec![added, u64::MAX] }
    }

    #[cfg(any(feature = "plugins", feature = "standalone"))]
    pub fn plugin(name: &str) -> Self {
        Self { is_mod: false, plugin: Some(name.into()), path: vec![u64::MAX] }
    }

    #[cfg(feature = "plugins")]
    pub fn of_mod(name: &str) -> Self {
        Self { is_mod: true, ..Self::plugin(name) }
    }

    pub fn child(&self, added: u64) -> Self {
        let mut child = self.clone();
        child.path.insert(self.path.len() - 1, added);
        child
    }

    /// Whether the module itself was added after `mark`.
    pub fn is_since(&self, mark: u64) -> bool {
        self.path.iter().rev().nth(1).is_some_and(|&added| added > mark)
    }

    /// The plugin that it is, or that added it.
    pub fn family(&self) -> Option<&str> {
        self.plugin.as_deref()
    }

    /// When it or its first ancestor was added. Plugins count as last.
    pub fn added(&self) -> u64 {
        if self.plugin.is_some() { u64::MAX } else { self.path[0] }
    }
}

/// Something that a build keeps for itself, outside the game's state.
#[derive(PartialEq)]
pub struct Holding {
    /// What to tell the user if another build does not have the same.
    pub reason: String,
    /// `None` if no other build can.
    pub bytes: Option<Vec<u8>>,
}

/// How much a build had registered at some moment.
#[derive(Clone, Copy)]
pub struct Mark {
    pub counter: u64,
    pub loaders: usize,
    pub services: usize,
}

pub struct Build {
    pub ledger: RefCell<Ledger>,
    pub instance: Instance,
    /// The address of its game, which only the tables read.
    pub game: *const (),
    this: Weak<Self>,
    pub id: ModuleId,
    pub rank: Rank,
    /// The modules that added it, directly or not.
    pub ancestors: Vec<ModuleId>,
    /// What its `build` declared.
    pub declaration: OnceCell<Declaration>,
    pub reloads: Cell<u64>,
    pub enabled: Cell<bool>,
    pub fault: RefCell<Option<String>>,
    /// Whether it has been resumed and not suspended since.
    pub awake: Cell<bool>,
    /// Set if `resume` added to the ledger, so that it cannot simply run again.
    pub grew_in_resume: Cell<Option<Mark>>,
    /// Whether `start` did.
    pub grew_in_start: Cell<bool>,
    /// Whether it is in an exclusive call, and so on the stack.
    pub calling: Cell<bool>,
    /// Whether it is to be removed as soon as it is off the stack.
    pub doomed: Cell<bool>,
    /// Whether it has left the list of running builds.
    pub gone: Cell<bool>,
    /// Whether it came in by force, which also holds for the types that it first uses later.
    pub forced: Cell<bool>,
    /// Collects its answer while it is asked what it holds.
    pub holdings: RefCell<Vec<Holding>>,
}

impl Build {
    pub fn new(
        modules: &Modules,
        instance: Instance,
        id: ModuleId,
        rank: Rank,
        ancestors: Vec<ModuleId>,
    ) -> Rc<Self> {
        let enabled = !modules.disabled.borrow().contains(&instance.origin.module);
        Rc::new_cyclic(|this| Self {
            ledger: RefCell::default(),
            instance,
            game: modules.game.get(),
            this: this.clone(),
            id,
            rank,
            ancestors,
            declaration: OnceCell::new(),
            reloads: Cell::new(0),
            enabled: Cell::new(enabled),
            fault: RefCell::default(),
            awake: Cell::new(false),
            grew_in_resume: Cell::new(None),
            grew_in_start: Cell::new(false),
            calling: Cell::new(false),
            doomed: Cell::new(false),
            gone: Cell::new(false),
            forced: Cell::new(false),
            holdings: RefCell::default(),
        })
    }

    /// What it has registered by now. `counter` is from [`Modules::next`].
    pub fn mark(&self, counter: u64) -> Mark {
        let ledger = self.ledger.borrow();
        Mark { counter, loaders: ledger.loaders.len(), services: ledger.services.len() }
    }

    pub fn weak(&self) -> Weak<Self> {
        self.this.clone()
    }

    pub fn name(&self) -> &str {
        &self.origin().module
    }

    pub fn origin(&self) -> &Arc<Origin> {
        &self.instance.origin
    }

    pub fn is_root(&self) -> bool {
        self.id == ROOT
    }

    /// Whether it is `head`, or was added by that module.
    pub fn belongs_to(&self, head: &Self) -> bool {
        self.id == head.id || self.ancestors.contains(&head.id)
    }

    pub fn is_faulted(&self) -> bool {
        self.fault.borrow().is_some()
    }

    /// Whether its systems may run.
    pub fn is_running(&self) -> bool {
        let there = !self.doomed.get() && !self.gone.get();
        there && self.awake.get() && self.enabled.get() && !self.is_faulted()
    }

    pub fn site(&self, what: &str, status: BuildStatus) -> &'static CodeSite {
        CodeSite::intern(self.name(), what, status, self.origin().path())
    }
}
