//! What a player keeps from one run to the next: persistent resources, and saved games in slots.

use std::time::Duration;

use rekindle_abi::tables;

use crate::error::OrPanic;
use crate::link::{Link, answer, call, fetch_list};
use crate::{App, Error, ErrorKind, Reflect};

/// A saved game, from [`App::slots`].
#[derive(Reflect, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slot {
    /// What it was saved as.
    pub name: String,
    /// When, counted from the Unix epoch.
    pub saved_at: Duration,
}

impl Slot {
    #[doc(hidden)]
    pub fn new(name: String, saved_at: Duration) -> Self {
        Self { name, saved_at }
    }
}

fn table(link: &Link) -> Result<&'static tables::Saves, Error> {
    link.host.saves.ok_or_else(|| {
        Error::of(ErrorKind::Unavailable, "this host keeps no saves for players; use a newer one")
    })
}

/// What a player keeps.
impl App {
    /// A resource for progress and options, which the host stores whenever it has changed. Restores, resets,
    /// loops and replays leave it as it is.
    ///
    /// Call this in `build` to declare it. `start` and all later code then find the stored value, here or
    /// as with any resource.
    ///
    /// ```
    /// # use rekindle_api::prelude::*;
    /// #[derive(Reflect, Default)]
    /// struct Progress {
    ///     launches: u32,
    /// }
    ///
    /// fn build(app: &mut App) {
    ///     app.persistent::<Progress>();
    /// }
    ///
    /// fn start(app: &mut App) {
    ///     app.persistent::<Progress>().launches += 1;
    /// }
    /// ```
    #[track_caller]
    pub fn persistent<T: Reflect + Default>(&mut self) -> &mut T {
        self.try_persistent().or_panic()
    }

    /// As [`persistent`](Self::persistent). It fails outside `build` if no module has declared the resource.
    #[track_caller]
    pub fn try_persistent<T: Reflect + Default>(&mut self) -> Result<&mut T, Error> {
        let index = self.link().index::<T>()?;
        if self.link().building.get() || self.resources.get::<T>().is_none() {
            self.resources.init::<T>();
        }
        self.persist(index)?;
        Ok(self.resources.get_mut().expect("the resource has just been inserted"))
    }

    fn persist(&mut self, index: rekindle_abi::TypeIndex) -> Result<(), Error> {
        let table = table(self.link())?;
        self.exclusive(|link| answer(call!(link, table.persist(index)))).map(drop)
    }

    /// As [`save`](Self::save), to a slot in the player's folder for the game. Its name is any text of 1 to 80
    /// bytes.
    pub fn save_slot(&self, name: &str) -> Result<(), Error> {
        let (link, table) = (self.link(), table(self.link())?);
        answer(call!(link, table.save_slot(name))).map(drop)
    }

    /// As [`load`](Self::load), from a slot. A save that this version of the game cannot open is an error with
    /// the cause, also from a system, and stays as it is.
    pub fn load_slot(&mut self, name: &str) -> Result<(), Error> {
        let table = table(self.link())?;
        self.apply_commands();
        self.exclusive(|link| answer(call!(link, table.load_slot(name)))).map(drop)
    }

    /// Deletes a slot, if there is one. From a system, this happens when the frame ends.
    pub fn delete_slot(&self, name: &str) -> Result<(), Error> {
        let (link, table) = (self.link(), table(self.link())?);
        answer(call!(link, table.delete_slot(name))).map(drop)
    }

    /// The slots that hold a save, the newest first. The list changes only between frames, and a menu may ask for
    /// it in each.
    #[track_caller]
    pub fn slots(&self) -> Vec<Slot> {
        let (link, table) = (self.link(), table(self.link()).or_panic());
        fetch_list(|sink| call!(link, table.slots(sink))).or_panic()
    }
}
