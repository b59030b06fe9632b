//! Keeps persistent resources apart from all that replaces the game's state.
//!
//! Such a resource lives in the state like any other, so reloads migrate it and tools see it. The [`Vault`] has
//! the player's copy. Values go there as the game runs, and come from there when a module declares their type.
//!
//! Frames of the past must find the values that they had, so going back puts those into the state. The game is
//! then *in the past*: nothing goes to the vault, and it all comes back from there when the present goes on.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;

use rekindle_abi::TypeIndex;
use rekindle_api::{Error, ErrorKind};

use super::Exclusive;
use crate::code::logging::say;
use crate::modules::Build;
use crate::player::Vault;
use crate::reconcile::upgrade_resources;
use crate::snapshot::emptied;
use crate::state::{Detached, State};

#[derive(Default)]
pub struct Persistence {
    vault: RefCell<Vault>,
    /// The identities of the types that the running builds have declared, and that have been brought in.
    declared: RefCell<BTreeSet<String>>,
    is_in_past: Cell<bool>,
    /// The values that a restore or a reset is about to replace.
    carried: RefCell<Vec<Detached>>,
}

impl Exclusive<'_> {
    /// `App::persistent`.
    pub fn persist(&self, build: &Build, ty: TypeIndex) -> Result<(), Error> {
        let name = self.state()?.types[ty].name.clone();
        let is_declared = self.persistence.declared.borrow().contains(&name);
        if self.modules.building.get() {
            build.ledger.borrow_mut().persistent.push(name);
        } else if !is_declared && build.is_root() {
            build.ledger.borrow_mut().persistent.push(name);
            self.bring_in_persistent();
        } else if !is_declared {
            let message = format!(
                "no module has declared `{name}` persistent; call `app.persistent` for it in `build` too"
            );
            return Err(Error::of(ErrorKind::NotAllowed, message));
        }
        Ok(())
    }

    pub fn open_persistent(&self, dir: &Path) {
        self.persistence.vault.replace(Vault::open(dir));
        self.persistence.declared.take();
        self.bring_in_persistent();
    }

    fn live_persistent(&self) -> Vec<Detached> {
        let (state, declared) = (self.own_state(), self.persistence.declared.borrow());
        let detach = |name: &String| {
            state.detach(state.types.find(name)?).unwrap_or_else(|error| {
                let mut vault = self.persistence.vault.borrow_mut();
                vault.complain(&format!("`{name}` cannot be stored: {error}"));
                vault.get(name).cloned()
            })
        };
        declared.iter().filter_map(detach).collect()
    }

    /// Brings the vault up to date, unless the game is in the past.
    fn note_persistent(&self) {
        if !self.persistence.is_in_past.get() && !self.persistence.declared.borrow().is_empty() {
            let live = self.live_persistent();
            self.persistence.vault.borrow_mut().update(&self.persistence.declared.borrow(), live);
        }
    }

    /// Begins to write what has changed, on another thread, and says whether anything had.
    pub fn store_persistent_later(&self) -> bool {
        self.note_persistent();
        self.persistence.vault.borrow_mut().begin_write()
    }

    pub fn store_persistent(&self) -> Result<(), Error> {
        self.note_persistent();
        self.persistence.vault.borrow_mut().write()
    }

    pub(super) fn finish_persistent(&self) {
        if let Err(error) = self.store_persistent() {
            say!(error, target: "rekindle", "{error}");
        }
    }

    /// A transaction's step before it commits. `carries` says that it would replace values that are to stay.
    pub(super) fn put_persistent_aside(&self, carries: bool) {
        self.note_persistent();
        if carries {
            self.persistence.carried.replace(self.live_persistent());
        }
    }

    /// A transaction's step before modules start and resume: the values that were put aside come back, and those of
    /// newly declared types come from the vault.
    pub(super) fn bring_in_persistent(&self) {
        self.attach_all(self.persistence.carried.take().iter());
        let mut declared = BTreeSet::new();
        for build in self.modules.builds().iter() {
            declared.extend(build.ledger.borrow().persistent.iter().cloned());
        }
        let new = &declared - &self.persistence.declared.replace(declared.clone());
        if !new.is_empty() || self.persistence.is_in_past.get() {
            self.upgrade_vault();
            let vault = self.persistence.vault.borrow();
            self.attach_all(new.iter().filter_map(|name| vault.get(name)));
        }
    }

    /// Migrates the vault's values to the running builds. What fits nowhere is parked, since a player who is refused
    /// here could not start the game.
    fn upgrade_vault(&self) {
        let mut vault = self.persistence.vault.borrow_mut();
        if vault.is_empty() {
            return;
        }
        let mut state = emptied(&self.own_state());
        let (builds, overrides) = (self.modules.all(), self.overrides.borrow());
        let upgraded = vault.put_into(&mut state).and_then(|()| {
            let changes =
                upgrade_resources(&mut state, &builds, &overrides, &self.activity.0.frame)?;
            Ok((state.detach_all()?, changes))
        });
        state.world.mark_as_copied();
        match upgraded {
            Ok((values, changes)) => {
                vault.replace_all(values);
                for change in changes.iter().filter(|_| !self.persistence.is_in_past.get()) {
                    say!(info, target: "rekindle", "in the stored progress, {change}");
                }
            }
            Err(error) => vault.give_up(&self.persistence.declared.borrow(), &error),
        }
    }

    fn attach_all<'a>(&self, values: impl Iterator<Item = &'a Detached>) {
        for value in values {
            let outcome = self.own_state().attach(value);
            if let Err(error) = outcome {
                say!(error, target: "rekindle", "`{}` starts afresh: {error}", value.name());
            }
        }
    }

    /// Takes the persistent resources out of a save, since they are not to be restored.
    pub(super) fn strip_persistent(&self, state: &mut State) {
        for name in self.persistence.declared.borrow().iter() {
            state.forget_resource(name);
        }
    }

    pub(super) fn enter_past(&self) {
        self.persistence.is_in_past.set(true);
    }

    /// Ends the past, and says whether that has changed a value.
    pub fn return_to_present(&self) -> bool {
        if !self.persistence.is_in_past.take() {
            return false;
        }
        let (live, vault) = (self.live_persistent(), self.persistence.vault.borrow());
        let declared = self.persistence.declared.borrow();
        let stored = declared.iter().filter_map(|name| vault.get(name));
        let changed = Vec::from_iter(stored.filter(|value| !live.contains(value)));
        self.attach_all(changed.iter().copied());
        !changed.is_empty()
    }
}
