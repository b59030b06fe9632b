//! Resets, restores, saves and loads, which wait until no frame is running.

use rekindle_api::Error;

use super::saves::Place;
use super::{Exclusive, Game};
use crate::code::logging::say;
use crate::migrate::Precedence;
use crate::snapshot;

/// What must wait until no frame is running.
pub enum Deferred {
    Reset(Option<String>),
    Restore(Vec<u8>),
    Save(Place),
    Load(Place),
    DeleteSlot(String),
}

impl Game {
    /// Whether a call comes from the embedder between frames, so that no module is on the stack.
    pub fn is_at_rest(&self) -> bool {
        self.depth.get() == 1
    }

    pub fn defer(&self, work: Deferred) {
        self.deferred.borrow_mut().push_back(work);
        self.modules.schedule.note_work();
    }

    pub fn has_deferred(&self) -> bool {
        !self.deferred.borrow().is_empty()
    }

    /// Whether a save waits that may change what is at this place. A file has many names.
    pub fn has_deferred_save(&self, place: &Place) -> bool {
        self.deferred.borrow().iter().any(|work| match work {
            Deferred::Save(other) => other == place || matches!(place, Place::File(_)),
            _ => false,
        })
    }
}

impl Exclusive<'_> {
    /// Writes the saves that were asked for, now that the game ends and its modules are suspended.
    pub fn finish_saves(&self) {
        for work in self.deferred.take() {
            let outcome = match work {
                Deferred::Save(place) => self.save_now(&place),
                Deferred::DeleteSlot(name) => self.saves.delete_slot(&name),
                _ => Ok(()),
            };
            if let Err(error) = outcome {
                say!(error, target: "rekindle", "the game could not be saved: {error}");
            }
        }
    }

    pub fn request_reset(&self, name: Option<String>) -> Result<bool, Error> {
        if name.as_ref().is_some_and(|name| self.modules.find(name).is_none()) {
            return Ok(false);
        }
        match self.is_at_rest() {
            true => self.reset(name.as_deref())?,
            false => self.defer(Deferred::Reset(name)),
        }
        Ok(true)
    }

    pub fn request_restore(&self, bytes: &[u8]) -> Result<(), Error> {
        if self.is_at_rest() {
            return self.restore(bytes, Precedence::Play);
        }
        snapshot::check(bytes).map(|()| self.defer(Deferred::Restore(bytes.into())))
    }

    /// Does what systems asked for. What that asks for in turn waits for the next time.
    pub fn run_deferred(&self) {
        for work in self.deferred.take() {
            let (what, outcome) = match work {
                Deferred::Reset(name) => ("reset", self.reset(name.as_deref())),
                Deferred::Restore(bytes) => ("restored", self.restore(&bytes, Precedence::Play)),
                Deferred::Save(place) => ("saved", self.save_whole(&place)),
                Deferred::Load(place) => ("restored", self.load_now(&place)),
                Deferred::DeleteSlot(name) => ("deleted", self.saves.delete_slot(&name)),
            };
            if let Err(error) = outcome {
                say!(error, target: "rekindle", "the game could not be {what}: {error}");
            }
        }
    }
}
