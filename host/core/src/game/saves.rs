//! Saving the game to a file or a slot and loading it, at moments when it is whole.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use rekindle_api::Error;

use super::deferred::Deferred;
use super::{Exclusive, Game};
use crate::migrate::Precedence;
use crate::modules::log_fault;
use crate::player::{Slots, check_slot_name};
use crate::snapshot;
use crate::snapshot::{Snapshot, file};

/// Where a game is saved.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Place {
    File(PathBuf),
    Slot(String),
}

impl Place {
    pub fn slot(name: &str) -> Result<Self, Error> {
        check_slot_name(name).map(|()| Self::Slot(name.into()))
    }

    /// An error in what it holds, with its name.
    fn about(&self, error: &Error) -> Error {
        match self {
            Self::File(path) => file::about(path, error),
            Self::Slot(name) => {
                Error::of(error.kind(), format!("the slot `{name}` cannot be loaded: {error}"))
            }
        }
    }
}

#[derive(Default)]
pub struct Saves {
    pub slots: RefCell<Slots>,
    /// While frames of the past run again, what they have saved. No file is written then.
    repeated: RefCell<Option<HashMap<Place, Vec<u8>>>>,
    /// Set whenever a file is read for a restore.
    pub has_loaded: Cell<bool>,
}

impl Saves {
    pub fn set_repeating(&self, repeating: bool) {
        let mut repeated = self.repeated.borrow_mut();
        *repeated = repeated.take().or_else(|| Some(HashMap::new())).filter(|_| repeating);
    }

    /// Fails if a save there would be refused.
    fn check(&self, place: &Place) -> Result<(), Error> {
        match place {
            Place::File(path) => file::check_place(path),
            Place::Slot(_) if self.repeated.borrow().is_some() => Ok(()),
            Place::Slot(name) => self.slots.borrow().check_place(name),
        }
    }

    fn write(&self, place: &Place, bytes: Vec<u8>) -> Result<(), Error> {
        if let Some(repeated) = &mut *self.repeated.borrow_mut() {
            repeated.insert(place.clone(), bytes);
            return Ok(());
        }
        match place {
            Place::File(path) => Snapshot::write(path, &bytes),
            Place::Slot(name) => self.slots.borrow_mut().write(name, bytes),
        }
    }

    fn read(&self, place: &Place) -> Result<Vec<u8>, Error> {
        self.has_loaded.set(true);
        if let Some(bytes) = self.repeated.borrow().as_ref().and_then(|all| all.get(place)) {
            return Ok(bytes.clone());
        }
        match place {
            Place::File(path) => file::read(path),
            Place::Slot(name) => self.slots.borrow().read(name),
        }
    }

    pub fn delete_slot(&self, name: &str) -> Result<(), Error> {
        if let Some(repeated) = &mut *self.repeated.borrow_mut() {
            repeated.remove(&Place::Slot(name.into()));
            return Ok(());
        }
        self.slots.borrow_mut().delete(name)
    }
}

impl Game {
    /// Gives a snapshot to `out` in parts.
    pub fn snapshot(&self, out: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        snapshot::write(&*self.state()?, self.clock(), out)
    }

    /// `App::save`. Its caller may be borrowing state, so no module's code runs here.
    pub fn request_save(&self, place: Place) -> Result<(), Error> {
        if self.depth.get() == 0 {
            return self.save_now(&place);
        }
        self.saves.check(&place)?;
        self.defer(Deferred::Save(place));
        Ok(())
    }

    /// `App::delete_slot`. It takes its turn among the saves of the same frame.
    pub fn request_deletion(&self, name: &str) -> Result<(), Error> {
        check_slot_name(name)?;
        if self.depth.get() == 0 {
            return self.saves.delete_slot(name);
        }
        self.defer(Deferred::DeleteSlot(name.into()));
        Ok(())
    }

    pub fn save_now(&self, place: &Place) -> Result<(), Error> {
        let mut bytes = Vec::new();
        snapshot::check_readable(&*self.state()?)?;
        self.snapshot(&mut |part| bytes.extend_from_slice(part))?;
        self.saves.write(place, bytes)
    }
}

impl Exclusive<'_> {
    /// Saves with all modules suspended, so that what they hold back is in the state.
    pub fn save_whole(&self, place: &Place) -> Result<(), Error> {
        self.saves.check(place)?;
        self.suspend(&self.modules.all());
        let outcome = self.save_now(place);
        for fault in self.wake_all() {
            if self.report(&fault).is_err() {
                log_fault(&fault);
            }
        }
        outcome
    }

    /// `App::load`. It sees what an earlier `App::save` of the same frame writes.
    pub fn request_load(&self, place: Place) -> Result<(), Error> {
        if !self.is_at_rest() && self.has_deferred_save(&place) {
            self.defer(Deferred::Load(place));
            return Ok(());
        }
        let bytes = self.saves.read(&place)?;
        // The restore comes too late for a menu to tell the player why it has failed.
        if matches!(place, Place::Slot(_)) && !self.is_at_rest() {
            self.rehearse_restore(&bytes).map_err(|error| place.about(&error))?;
        }
        self.request_restore(&bytes).map_err(|error| place.about(&error))
    }

    pub fn load_now(&self, place: &Place) -> Result<(), Error> {
        self.restore(&self.saves.read(place)?, Precedence::Play)
            .map_err(|error| place.about(&error))
    }
}
