//! Saving the game to a file and loading it, at moments when it is whole.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rekindle_api::Error;

use super::deferred::Deferred;
use super::{Exclusive, Game};
use crate::migrate::Precedence;
use crate::modules::log_fault;
use crate::snapshot;
use crate::snapshot::{Snapshot, file};

#[derive(Default)]
pub struct Saves {
    /// While frames of the past run again, what they have saved. No file is written then.
    repeated: RefCell<Option<HashMap<PathBuf, Vec<u8>>>>,
    /// Set whenever a file is read for a restore.
    pub has_loaded: Cell<bool>,
}

impl Saves {
    pub fn set_repeating(&self, repeating: bool) {
        let mut repeated = self.repeated.borrow_mut();
        *repeated = repeated.take().or_else(|| Some(HashMap::new())).filter(|_| repeating);
    }
}

impl Game {
    /// Gives a snapshot to `out` in parts.
    pub fn snapshot(&self, out: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        snapshot::write(&*self.state()?, self.clock(), out)
    }

    /// `App::save`. Its caller may be borrowing state, so no module's code runs here.
    pub fn request_save(&self, path: &Path) -> Result<(), Error> {
        if self.depth.get() == 0 {
            return self.save_now(path);
        }
        file::check_place(path)?;
        self.defer(Deferred::Save(path.into()));
        Ok(())
    }

    pub fn save_now(&self, path: &Path) -> Result<(), Error> {
        let mut bytes = Vec::new();
        snapshot::check_readable(&*self.state()?)?;
        self.snapshot(&mut |part| bytes.extend_from_slice(part))?;
        match &mut *self.saves.repeated.borrow_mut() {
            Some(repeated) => drop(repeated.insert(path.into(), bytes)),
            None => Snapshot::write(path, &bytes)?,
        }
        Ok(())
    }

    fn read_save(&self, path: &Path) -> Result<Vec<u8>, Error> {
        self.saves.has_loaded.set(true);
        let repeated = self.saves.repeated.borrow().as_ref().and_then(|all| all.get(path).cloned());
        repeated.map_or_else(|| file::read(path), Ok)
    }
}

impl Exclusive<'_> {
    /// Saves with all modules suspended, so that what they hold back is in the state.
    pub fn save_whole(&self, path: &Path) -> Result<(), Error> {
        file::check_place(path)?;
        self.suspend(&self.modules.all());
        let outcome = self.save_now(path);
        for fault in self.wake_all() {
            if self.report(&fault).is_err() {
                log_fault(&fault);
            }
        }
        outcome
    }

    /// `App::load`. It sees what an earlier `App::save` of the same frame writes.
    pub fn request_load(&self, path: &Path) -> Result<(), Error> {
        if !self.is_at_rest() && self.has_deferred_save() {
            self.defer(Deferred::Load(path.into()));
            return Ok(());
        }
        self.request_restore(&self.read_save(path)?).map_err(|error| file::about(path, &error))
    }

    pub fn load_now(&self, path: &Path) -> Result<(), Error> {
        self.restore(&self.read_save(path)?, Precedence::Play)
            .map_err(|error| file::about(path, &error))
    }
}
